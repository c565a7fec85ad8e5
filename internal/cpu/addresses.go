package cpu

// This file reshapes the offsets in loops to fit addressing modes:
//
//	load p, (y*w + i)*4 + 8  =>  q = addr p, y*w*4;  load q, i*4 + 8
//	load p, i*n*4            =>  load p, k, where the loop adds n*4 to k
//
// A later clean-up moves q out of the loop.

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
}

// ShapeAddresses is the pass.
func ShapeAddresses(f *ir.Func) {
	a := addresser{poly.Cache{}, alias.Analyze(f), map[*ir.Op][]counter{}}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		switch op.Code {
		case ir.Load, ir.Store, ir.Gather, ir.Scatter, ir.Compress, ir.Prefetch:
			a.access(b, op)
		case ir.For:
			a.addCounters(b, op)
		}
		return nil, false
	})
}

// mayBeCollected reports whether only the kernel's own pointer keeps the array
// alive. That pointer must then stay within the array, which Addr's need not.
func (a *addresser) mayBeCollected(ptr *ir.Value) bool {
	return slices.ContainsFunc(a.aliases.Origins(ptr), func(v *ir.Value) bool { return v.Is(ir.Alloc) && v.Def.Has(ir.Escapes) })
}

func (a *addresser) access(b *ir.Builder, op *ir.Op) {
	loop := op.Parent()
	for loop != nil && !loop.Code.IsLoop() {
		loop = loop.Parent()
	}
	if loop == nil {
		return
	}
	disp, offset := a.polys.Of(op.Args[1]).Constant()
	varying, fixed := offset.Partition(loop.Defines)
	index := a.index(b, loop, varying)
	switch base := op.Args[0]; {
	case len(fixed) == 0:
	case loop.Defines(base) || a.mayBeCollected(base):
		index = b.Add(index, fixed.Emit(b))
	default:
		op.Args[0] = b.Value(ir.Addr, ir.Ptr, base, fixed.Emit(b))
	}
	op.Args[1] = b.Add(index, b.Int(disp))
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
