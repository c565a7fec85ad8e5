package autodiff

// This file finds the boxes that gathers run over. The inner loop of a triangle
// is widened to a box, and tested. Conditions on counters narrow the box again,
// which keeps the rows of its cells apart and the rare pieces of an index thin.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

type interval struct{ lo, hi *ir.Value }

func (x interval) holds(b *ir.Builder, i *ir.Value) *ir.Value {
	return b.And(b.Le(x.lo, i), b.Lt(i, x.hi))
}

func (x interval) trips(b *ir.Builder) *ir.Value { return b.Trips(x.lo, x.hi) }

// isRectangular reports whether loop has the same bounds all through the nest.
func (s *supply) isRectangular(loop *ir.Op) bool {
	return loop.Code == ir.For && !slices.ContainsFunc(loop.Args[:2], s.nest.Defines)
}

// isSide reports whether loop fills a good part of a box: one bound at most moves, and with counters only.
func (s *supply) isSide(loop *ir.Op) bool {
	if loop.Code != ir.For || s.nest.Defines(loop.Args[0]) && s.nest.Defines(loop.Args[1]) {
		return false
	}
	return !slices.ContainsFunc(loop.Args[:2], func(bound *ir.Value) bool {
		_, ok := s.extreme(s.Poly(bound), 1, s.isRectangular)
		return !ok || s.isLost(bound)
	})
}

// extreme returns the greatest value of p, or with a negative sign the least, as some of the nest's loops run.
func (s *supply) extreme(p poly.Poly, sign int64, runs func(*ir.Op) bool) (bound poly.Poly, ok bool) {
	for _, term := range p {
		if !slices.ContainsFunc(term.Atoms, s.nest.Defines) {
			bound = bound.Add(poly.Poly{term})
			continue
		}
		loop := depend.CountedBy(term.Atoms[0])
		if len(term.Atoms) > 1 || loop == nil || !s.isRectangular(loop) || !runs(loop) {
			return nil, false
		}
		end := s.Poly(loop.Args[0])
		if term.Coef*sign > 0 {
			end = s.Poly(loop.Args[1]).Add(poly.Const(-1))
		}
		bound = bound.Add(end.Scale(term.Coef))
	}
	return bound, true
}

// side emits the range of a loop's counter over the whole nest.
func (s *supply) side(b *ir.Builder, loop *ir.Op) interval {
	end := func(k int, sign int64) *ir.Value {
		if !s.nest.Defines(loop.Args[k]) {
			return loop.Args[k]
		}
		bound, _ := s.extreme(s.Poly(loop.Args[k]), sign, s.isRectangular)
		return bound.Emit(b)
	}
	return interval{end(0, -1), end(1, 1)}
}

// A guard is something within the nest that an update must pass: an arm of a branch, or the body of a triangle.
type guard struct{ *ir.Block }

func (s *supply) guardsOf(op *ir.Op) (guards []guard) {
	for ; op != s.nest; op = op.Parent() {
		if !s.isRectangular(op.Parent()) {
			guards = append(guards, guard{op.Block})
		}
	}
	slices.Reverse(guards)
	return guards
}

func (g guard) operands() []*ir.Value { return g.Parent.Args[:min(len(g.Parent.Args), 2)] }

// passes emits whether the guard lets a point through.
func (s *supply) passes(b *ir.Builder, g guard, at point) *ir.Value {
	args := mapped(g.operands(), func(v *ir.Value) *ir.Value { return s.value(b, v, at) })
	switch {
	case g.Parent.Code == ir.For:
		return interval{args[0], args[1]}.holds(b, at[g.Parent.Index()])
	case g.Block == g.Parent.Body():
		return args[0]
	}
	return b.Not(args[0])
}

// narrowed returns x, less what conditions keep all terms from. It is the range of
// a summed loop, or of the cells along an owner.
func (g *gathering) narrowed(b *ir.Builder, loop *ir.Op, x interval) interval {
	if !slices.ContainsFunc(g.updates, func(update *ir.Op) bool { return g.guardsOf(update) != nil }) {
		return x
	}
	for _, bound := range g.commonLimits(loop, 1) {
		x.lo = b.Max(x.lo, bound.Scale(-1).Emit(b))
	}
	for _, bound := range g.commonLimits(loop, -1) {
		x.hi = b.Min(x.hi, bound.Add(poly.Const(1)).Emit(b))
	}
	return x
}

// commonLimits returns the limits that hold for all terms.
func (g *gathering) commonLimits(loop *ir.Op, sign int64) []poly.Poly {
	common := g.limitsOf(g.terms[0], loop, sign)
	for _, t := range g.terms[1:] {
		var loosened []poly.Poly
		for _, limit := range g.limitsOf(t, loop, sign) {
			if i, more := alike(common, limit); i >= 0 {
				loosened = append(loosened, common[i].Add(poly.Const(max(more, 0))))
			}
		}
		common = loosened
	}
	return common
}

// alike finds the polynomial that p exceeds by a constant, or returns -1.
func alike(list []poly.Poly, p poly.Poly) (index int, more int64) {
	for i, q := range list {
		if n, ok := p.Sub(q).Int(); ok {
			return i, n
		}
	}
	return -1, 0
}

// limitsOf lists sizes r for which sign*i + r >= 0 wherever a term runs. With an
// owner's loop, i is the cell.
func (g *gathering) limitsOf(t term, loop *ir.Op, sign int64) (limits []poly.Poly) {
	for _, fact := range g.Domain(t.update.Block) {
		step, rest, linear := fact.Substitute(func(v *ir.Value) poly.Poly { return g.inCells(t, v) }).Linear(loop.Index())
		if !linear || !step.Equal(poly.Const(sign)) {
			continue
		}
		limit, ok := g.extreme(rest, 1, func(other *ir.Op) bool { return slices.Contains(g.summed, other) })
		if !ok || limit.Mentions(func(v *ir.Value) bool { return !g.isSize(v) }) {
			continue
		}
		if i, more := alike(limits, limit); i < 0 {
			limits = append(limits, limit)
		} else if more < 0 {
			limits[i] = limit
		}
	}
	return limits
}

// inCells returns what v is for a term, if each owner's counter stands for the cell.
func (g *gathering) inCells(t term, v *ir.Value) poly.Poly {
	if n, ok := t.fixed[v]; ok {
		return poly.Const(n)
	}
	p := poly.Atom(v)
	for k, o := range g.owners {
		if o.loop.Index() != v {
			continue
		}
		if p = p.Sub(poly.Const(t.shifts[k])); o.window != nil {
			p = p.Sub(poly.Atom(o.window.Index()).Scale(o.slide))
		}
	}
	return p
}

// isSize reports whether v bounds a loop of the gather, so that adding a little to it cannot overflow.
func (g *gathering) isSize(v *ir.Value) bool {
	return slices.ContainsFunc(g.loopsOf(g.updates[0].Block), func(loop *ir.Op) bool {
		return slices.Concat(g.Poly(loop.Args[0]), g.Poly(loop.Args[1])).Mentions(func(u *ir.Value) bool { return u == v })
	})
}
