package cpu

// This file reshapes the offsets in loops to fit addressing modes:
//
//	load p, (y*w + i)*4 + 8  =>  q = addr p, y*w*4;  load q, i*4 + 8
//	load p, i*n*4            =>  load p, k, where the loop adds n*4 to k
//
// A later clean-up moves q out of the loop. Where that would make more pointers
// than there are registers, each access instead steps on from the one before.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A counter is a carried value that always equals its loop's index times stride.
type counter struct {
	stride poly.Poly
	value  *ir.Value
}

type addresser struct {
	polys    poly.Cache
	aliases  *alias.Analysis
	counters map[*ir.Op][]counter
	walks    map[walk]*step
}

// ShapeAddresses is the pass.
func ShapeAddresses(f *ir.Func) {
	a := addresser{polys: poly.Cache{}, aliases: alias.Analyze(f), counters: map[*ir.Op][]counter{}}
	a.walks = a.findWalks(f)
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if IsAddressed(op) {
			a.access(b, op)
		} else if op.Code == ir.For {
			a.addCounters(b, op)
			a.cancelBound(op)
		}
		return nil, false
	})
}

// cancelBound turns an end such as (start + n) - start, the length of a row, into n.
func (a *addresser) cancelBound(loop *ir.Op) {
	if end := a.polys.Of(loop.Args[1]); len(end) == 1 && end[0].Coef == 1 && len(end[0].Atoms) == 1 && end[0].Atoms[0].Type == ir.I64 {
		loop.Args[1] = end[0].Atoms[0]
	}
}

// IsAddressed reports whether op's first arguments are a base and an offset.
func IsAddressed(op *ir.Op) bool {
	return slices.Contains([]ir.Code{ir.Load, ir.Store, ir.Gather, ir.Scatter, ir.Compress, ir.CompareSwap, ir.Prefetch}, op.Code)
}

// mayBeCollected reports whether only the kernel's own pointer keeps the array
// alive. That pointer must then stay within the array, which Addr's need not.
func (a *addresser) mayBeCollected(ptr *ir.Value) bool {
	return slices.ContainsFunc(a.aliases.Origins(ptr), func(v *ir.Value) bool { return v.Is(ir.Alloc) && v.Def.Has(ir.Escapes) })
}

// maxPointers is how many pointers into one array a block keeps.
const maxPointers = 8

// A walk is the accesses of one block to one array.
type walk struct {
	block *ir.Block
	base  *ir.Value
}

// A step is where a walk has got to.
type step struct {
	pointer *ir.Value
	offset  poly.Poly
}

// findWalks returns those that visit many places whose distances are not constant.
func (a *addresser) findWalks(f *ir.Func) map[walk]*step {
	places, walks := map[walk][]poly.Poly{}, map[walk]*step{}
	for op := range f.Body.All() {
		if !IsAddressed(op) || op.EnclosingLoop() == nil {
			continue
		}
		w := walk{op.Block, op.Args[0]}
		if _, offset := a.polys.Of(op.Args[1]).Constant(); walks[w] == nil && !slices.ContainsFunc(places[w], offset.Equal) {
			if places[w] = append(places[w], offset); len(places[w]) > maxPointers && isEven(places[w]) && !a.mayBeCollected(w.base) {
				walks[w] = &step{}
			}
		}
	}
	return walks
}

// isEven reports whether the latest places are evenly spaced.
func isEven(places []poly.Poly) bool {
	last := places[len(places)-3:]
	return last[2].Sub(last[1]).Equal(last[1].Sub(last[0]))
}

// stepTo emits the pointer for an offset. The first step of a walk is left to the caller.
func (s *step) stepTo(b *ir.Builder, offset poly.Poly, first func() *ir.Value) *ir.Value {
	if s.pointer == nil {
		s.pointer = first()
	} else if distance := offset.Sub(s.offset); len(distance) > 0 {
		s.pointer = b.Value(ir.Addr, ir.Ptr, s.pointer, distance.Emit(b))
	}
	s.offset = offset
	return s.pointer
}

func (a *addresser) access(b *ir.Builder, op *ir.Op) {
	loop := op.EnclosingLoop()
	if loop == nil {
		return
	}
	disp, offset := a.polys.Of(op.Args[1]).Constant()
	if s := a.walks[walk{op.Block, op.Args[0]}]; s != nil {
		op.Args[0] = s.stepTo(b, offset, func() *ir.Value {
			base, index := a.split(b, loop, op.Args[0], offset)
			return b.Value(ir.Addr, ir.Ptr, base, index)
		})
		op.Args[1] = b.Int(disp)
		return
	}
	base, index := a.split(b, loop, op.Args[0], offset)
	op.Args[0], op.Args[1] = base, b.Add(index, b.Int(disp))
}

// split moves the part of an offset that the loop does not change into the pointer.
func (a *addresser) split(b *ir.Builder, loop *ir.Op, base *ir.Value, offset poly.Poly) (pointer, index *ir.Value) {
	varying, fixed := offset.Partition(loop.Defines)
	switch index = a.index(b, loop, varying); {
	case len(fixed) == 0:
		return base, index
	case loop.Defines(base) || a.mayBeCollected(base):
		return base, b.Add(index, fixed.Emit(b))
	}
	if outer := loop.EnclosingLoop(); outer != nil && !outer.Defines(base) { // so that a row costs each pointer one addition
		if row, rest := fixed.Partition(outer.Defines); len(row) > 0 {
			if len(rest) > 0 {
				base = b.Value(ir.Addr, ir.Ptr, base, rest.Emit(b))
			}
			return b.Value(ir.Addr, ir.Ptr, base, a.index(b, outer, row)), index
		}
	}
	return b.Value(ir.Addr, ir.Ptr, base, fixed.Emit(b)), index
}

func (a *addresser) index(b *ir.Builder, loop *ir.Op, varying poly.Poly) *ir.Value {
	if loop.Code == ir.For && len(varying) > 0 {
		stride, rest, ok := varying.Linear(loop.Index())
		if n, _ := stride.Int(); ok && len(rest) == 0 && !stride.Mentions(loop.Defines) && (!isScale(n) || len(stride) > 1) {
			return a.counter(b, loop, stride)
		}
	}
	for scale := int64(8); ; scale /= 2 {
		if index, ok := varying.Div(scale); ok {
			return b.Mul(index.Emit(b), b.Int(scale))
		}
	}
}

func isScale(n int64) bool { return n == 1 || n == 2 || n == 4 || n == 8 }

func (a *addresser) counter(b *ir.Builder, loop *ir.Op, stride poly.Poly) *ir.Value {
	for _, c := range a.counters[loop] {
		if c.stride.Equal(stride) {
			return c.value
		}
	}
	value := b.Func.AddParam(loop.Body(), ir.I64)
	a.counters[loop] = append(a.counters[loop], counter{stride, value})
	return value
}

func (a *addresser) addCounters(b *ir.Builder, loop *ir.Op) {
	body := loop.Body()
	for _, c := range a.counters[loop] {
		stride := c.stride.Emit(b)
		loop.Args = append(slices.Clip(loop.Args), b.Mul(loop.Args[0], stride))
		b.Func.AddResult(loop, ir.I64)
		if end, step := body.Terminator(), b.WithInt(ir.Mul, stride, loop.Imm); end.Code == ir.Yield {
			body.Ops = body.Ops[:len(body.Ops)-1]
			inside := ir.Builder{Func: b.Func, Block: body, Pos: loop.Pos}
			end.Args = append(slices.Clip(end.Args), inside.Add(c.value, step))
			body.Append(end)
		}
	}
}
