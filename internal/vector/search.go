package vector

// This file speeds up loops that only read and may end early. Vectors skip the
// iterations in which nothing happens, and the scalar loop takes over from the
// first vector in which something might:
//
//	for i in lo..hi { if a[i] != b[i] { return i } }
//	=>  for start in lo..hi by lanes { if any(a[start:] != b[start:]) { break } }
//	    for i in start..hi { ... as before ... }
//
// Lanes past the one that ends the loop run too. A load that is not safe for
// them still has its check, which here only ends the skipping. If its index is
// linear, the skipping ends before the check could fail.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/reduce"
)

// scout returns a Reduce, outside the function, that finds whether any iteration
// of a search would leave or fault. What its bounds need is emitted outside.
func scout(outside *ir.Builder, loop *ir.Op) *ir.Op {
	f := outside.Func
	b := detached(f, loop)
	copied, flag := b.Emit(ir.Reduce, []ir.Type{ir.Bool}, loop.Args[0], loop.Args[1], f.Bool(false)), []ir.Type{ir.Bool}
	copied.Imm, copied.Flags, copied.Lanes, copied.Name = 1, ir.Exact, loop.Lanes, loop.Name
	b.Region(copied, []ir.Type{ir.I64, ir.Bool}, func(params []*ir.Value) []*ir.Value {
		return one(b.Or(params[1], b.Scope(flag, func(*ir.Op) []*ir.Value {
			b.Inline(loop.Body(), params[0])
			return one(f.Bool(false))
		}).Result()))
	})
	b.Region(copied, slices.Repeat(flag, 2), func(params []*ir.Value) []*ir.Value { return one(b.Or(params[0], params[1])) })
	scope := copied.Body().Ops[0]
	limitByBounds(outside, copied)
	reduce.StopAtEvents(f, scope)
	return copied
}

// detached returns a builder whose code is as if beside loop, but is in no function.
func detached(f *ir.Func, loop *ir.Op) *ir.Builder {
	return &ir.Builder{Func: f, Block: &ir.Block{Parent: loop.Block.Parent}, Pos: loop.Pos}
}

// limitByBounds drops the checks of linear indices from a scout, and ends it where the first would fail.
func limitByBounds(b *ir.Builder, scout *ir.Op) {
	polys, lo := poly.Cache{}, scout.Args[0]
	for op := range scout.Nested() {
		if op.Code != ir.Bounds || op.Args[0].Type != ir.I64 || scout.Defines(op.Args[1]) {
			continue
		}
		coef, rest, linear := polys.Of(op.Args[0]).Linear(scout.Index())
		stride, steady := coef.Int()
		if !linear || !steady || stride == 0 || stride != int64(int32(stride)) || rest.Mentions(scout.Defines) {
			continue
		}
		if shift, _ := rest.Constant(); shift*stride < 0 && op.Parent().Code == ir.If {
			continue // as in "i > 0 && a[i-1] > a[i]", which would skip nothing
		}
		first, length := rest.Add(polys.Of(lo).Scale(stride)).Emit(b), op.Args[1]
		room := first
		if stride > 0 {
			room = b.WithInt(ir.Sub, b.Sub(length, first), 1)
		}
		code, by := ir.Div, max(stride, -stride)
		if by&(by-1) == 0 {
			code, by = ir.Shr, int64(log2(int(by)))
		}
		trips := b.WithInt(ir.Add, b.WithInt(code, room, by), 1)
		trips = b.Select(b.Below(first, length), trips, b.Int(0))
		scout.Args[1] = b.Add(lo, b.Min(trips, b.Trips(lo, scout.Args[1])))
		op.Remove()
	}
}

// skip emits the vector steps of a scout, and moves the search's start past them.
func (t target) skip(b *ir.Builder, search *ir.Op) {
	lo, hi := search.Args[0], search.Args[1]
	start := b.Scope([]ir.Type{ir.I64}, func(scope *ir.Op) []*ir.Value {
		b.When(b.Lt(b.Trips(lo, hi), b.Int(int64(search.Lanes))), func() { b.Break(scope, lo) })
		v := t.newVectorizer(normalize(b.Func, scout(b, search)))
		end, _ := v.wholeSteps(b, v.loop.Lanes, lo, v.loop.Args[1], nil, func(w *widener, _ []*ir.Value) []*ir.Value {
			b.When(b.Value(ir.Any, ir.Bool, w.region(v.loop.Body(), w.noLanes())[0]), func() { b.Break(scope, w.index) })
			return nil
		})
		return one(end)
	})
	search.Args, search.Lanes = slices.Concat(start.Results, search.Args[1:]), 0
}
