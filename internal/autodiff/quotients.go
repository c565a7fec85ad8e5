package autodiff

// This file splits a loop whose counter is divided to find a cell, as in
// upsampling or in a flat loop over a grid. The quotient and the remainder
// become counters, so the cell is affine and can be gathered:
//
//	for i { d[i/m] += v }  =>  for q { for r < m { if q*m+r is in range { d[q] += v } } }

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// splitQuotients reports whether there was such a loop.
func (s *supply) splitQuotients() bool {
	var divisions []*ir.Op // one for each loop
	for _, a := range s.Accesses {
		for _, term := range a.Offset {
			for _, v := range term.Atoms {
				if a.Op.Code == ir.Update && s.dividesCounter(v) && !slices.ContainsFunc(divisions, func(op *ir.Op) bool { return op.Args[0] == v.Arg(0) }) {
					divisions = append(divisions, v.Def)
				}
			}
		}
	}
	for _, op := range divisions {
		s.splitBy(depend.CountedBy(op.Args[0]), op.Args[1])
	}
	return divisions != nil
}

// dividesCounter reports whether v is the quotient or remainder of a counter that is not negative.
func (s *supply) dividesCounter(v *ir.Value) bool {
	if !v.Is(ir.Div) && !v.Is(ir.Rem) || !s.nest.Defines(v.Arg(0)) || s.nest.Defines(v.Arg(1)) {
		return false
	}
	loop := depend.CountedBy(v.Arg(0))
	if loop == nil || !s.independent[loop] || len(loop.Results) > 0 || !s.isRectangular(loop) {
		return false
	}
	lo, ok := loop.Args[0].Int()
	return ok && lo >= 0
}

// splitBy keeps the loop, as that over the quotients.
func (s *supply) splitBy(loop *ir.Op, divisor *ir.Value) {
	var size, sign *ir.Value
	whole, old := interval{loop.Args[0], loop.Args[1]}, loop.Body()
	s.f.Before(s.nest, func(b *ir.Builder) {
		end := b.WithInt(ir.Max, whole.hi, 1)
		sign = b.Select(b.Lt(divisor, b.Int(0)), b.Int(-1), b.Int(1))
		size = b.Mul(divisor, sign)
		if n, ok := size.Int(); !ok || n < 1 || n > shortLoop {
			size = b.Select(b.Lt(b.Int(0), size), b.Min(size, end), end) // any greater gives a quotient of 0 too
		}
		loop.Args[0], loop.Args[1] = b.Apply(ir.Div, whole.lo, size), b.WithInt(ir.Add, b.Apply(ir.Div, b.WithInt(ir.Sub, end, 1), size), 1)
	})
	loop.Regions = nil
	b := &ir.Builder{Func: s.f, Pos: loop.Pos}
	b.Region(loop, []ir.Type{ir.I64}, func(q []*ir.Value) []*ir.Value {
		inner := b.Each(b.Int(0), size, func(r *ir.Value) {
			i := b.Add(b.Mul(q[0], size), r)
			with := map[*ir.Value]*ir.Value{old.Params[0]: i}
			for _, op := range old.Find(func(op *ir.Op) bool { return slices.Equal(op.Args, []*ir.Value{old.Params[0], divisor}) }) {
				switch op.Code {
				case ir.Div:
					with[op.Result()] = b.Mul(q[0], sign)
				case ir.Rem:
					with[op.Result()] = r
				}
			}
			old.Substitute(with)
			b.When(whole.holds(b, i), func() { b.Block.Append(old.Ops...) })
		})
		inner.Name, inner.Flags, s.independent[inner] = loop.Name, loop.Flags, true
		return nil
	})
}
