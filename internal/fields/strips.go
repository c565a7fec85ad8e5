package fields

// This file cuts an ordinary loop along a row of a field at the borders of its blocks:
//
//	for j in lo..hi { f.At(i, j) }  =>  for q { for r < 8 { if lo <= 8*q+r < hi { f.At(i, 8*q+r) } } }
//
// The iterations keep their order. As in a loop over the active cells, a block is
// then looked up once, and a CPU's vector lanes are neighbours in memory.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/poly"
)

// leastStrip is the fewest cells that repay a loop.
const leastStrip = 4

// A strip is the cells of a row within one block. A loop's counter plus shift is their coordinate, less the offset.
type strip struct {
	side  int64
	shift poly.Poly
}

// mayStrip looks at a loop before its operations are expanded. A schedule names the loops of the source.
func (b *binder) mayStrip(loop *ir.Op) bool {
	return loop.Code == ir.For && b.machine.VectorBytes > 0 && !b.machine.GPU && !b.hasDirective("grad") && !b.hasDirective("schedule") &&
		!loop.HasLoop() && loop.Effects()&ir.Jumps == 0 && loop.Index().Type == ir.I64 && (!isPromised(loop) || !b.maySum(loop))
}

// stripOf picks the blocks that a loop should follow: those that it writes, or else the middle ones that it reads.
func (b *binder) stripOf(loop *ir.Op) (s strip, ok bool) {
	accesses, loops := accessesIn(loop), loop.Body().Loops(nil)
	moves := func(p poly.Poly) bool { return p.Mentions(loops[0].Defines) }
	isWindow := moves(b.polys.Of(loop.Args[0])) && moves(b.polys.Of(loop.Args[1])) // and so likely to be short
	if isWindow || anyOn(nil, accesses, doubts) {                                  // whose turns are numbered in a rectangle
		return s, false
	}
	var reads []strip
	for _, a := range accesses {
		for axis, x := range a.symbol.Args {
			side := int64(rowSide(a.field.Layout, axis))
			shift := b.polys.Of(x).Sub(poly.Atom(loop.Index()))
			switch {
			case side < leastStrip || loop.IsShort(side) || moves(shift):
			case a.Code == ir.Store:
				return strip{side, shift}, true
			default:
				reads = append(reads, strip{side, shift})
			}
		}
	}
	if reads == nil {
		return s, false
	}
	constant := func(s strip) int { n, _ := s.shift.Constant(); return int(n) }
	slices.SortStableFunc(reads, func(s, t strip) int { return constant(s) - constant(t) })
	return reads[len(reads)/2], true
}

// rowSide returns the side of the least blocks on an axis, or 0 if nothing divides it.
func rowSide(plan *layout.Plan, axis int) int {
	for _, d := range plan.Leaf {
		if d.Axis == axis && d.Step == 1 && d.Base < plan.Extent[axis] && plan.Activity != layout.Dynamic {
			return d.Base
		}
	}
	return 0
}

// cutIntoStrips returns the results of the loops that take the place of one.
func (b *binder) cutIntoStrips(at *ir.Builder, loop *ir.Op, s strip) state {
	const endless = 1 << 62
	lo, side := loop.Args[0], at.Int(s.side)
	start := at.Add(lo, s.shift.Emit(at))
	skipped := at.Apply(ir.Rem, at.Add(at.Apply(ir.Rem, start, side), side), side)
	trips := at.Convert(ir.I64, at.WithInt(ir.Min, at.Convert(ir.U64, at.Trips(lo, loop.Args[1])), endless))
	first, end := at.Apply(ir.Div, at.Sub(start, skipped), side), at.Add(skipped, trips)
	strips := at.Apply(ir.Div, at.WithInt(ir.Add, end, s.side-1), side)
	return like(at, loop, at.Int(0), strips, loop.Args[2:], func(n *ir.Value, carried state) state {
		passed := at.Mul(n, side)
		within := func(v *ir.Value) *ir.Value { return at.Min(at.Max(at.Sub(v, passed), at.Int(0)), side) }
		block := at.Convert(ir.I64, at.Convert(ir.I32, at.Add(first, n))) // exact for any cell that passes its check
		return s.walk(at, loop, within(skipped), within(end), carried, func(r *ir.Value, carried state) state {
			counter := at.Add(at.Add(at.Sub(lo, skipped), passed), r)
			results := at.Inline(loop.Body(), append([]*ir.Value{counter}, carried...)...)
			b.respell(at.Block, b.polys.Of(counter).Add(s.shift), poly.Atom(block).Scale(s.side).Add(poly.Atom(r)))
			return results
		})
	})
}

// walk builds the loop over some cells of a strip. A short strip is taken whole, under a mask.
func (s strip) walk(b *ir.Builder, loop *ir.Op, from, to *ir.Value, initial state, body func(*ir.Value, state) state) state {
	if lanesFor(int(s.side)) == 0 {
		return like(b, loop, from, to, initial, body)
	}
	return like(b, loop, b.Int(0), b.Int(s.side), initial, func(r *ir.Value, carried state) state {
		b.Block.Parent.Lanes = lanesFor(int(s.side))
		return b.If(b.And(b.Le(from, r), b.Lt(r, to)), func() state { return body(r, carried) }, func() state { return carried })
	})
}

// respell writes the coordinates in a block that are near x in terms of its other form.
func (b *binder) respell(block *ir.Block, x, other poly.Poly) {
	for _, op := range block.Find(func(op *ir.Op) bool { return op.IsMath(cellAt) || op.IsMath(flagAt) || op.IsMath(releaseAt) }) {
		for axis, v := range op.Args {
			if n, constant := b.polys.Of(v).Sub(x).Int(); constant && isNear(n) {
				b.f.Before(op, func(at *ir.Builder) { op.Args[axis] = other.Add(poly.Const(n)).Emit(at) })
			}
		}
	}
}
