package schedule

// This file splits the borders off a loop, so that the interior needs neither
// their tests nor their clamped or wrapped indices, and reads whole vectors:
//
//	for x in 0..w { a[max(x-1, 0)] + a[(x+1)%w] }
//	=>  for x in 1..w-1 { a[x-1] + a[x+1] }; for the other x { as before }

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

// An interior is the iterations of a loop in which some operations are simple.
type interior struct {
	*depend.Scope
	loop   *ir.Op
	facts  []poly.Poly // bounds on the counter
	simple map[*ir.Op]poly.Poly
}

func (s *scheduler) peel(loop *ir.Op) error {
	if err := s.renumberable(loop); err != nil {
		return err
	}
	if err := s.independent(loop); err != nil {
		return err
	}
	in := s.interiorOf(loop)
	if in == nil {
		return fmt.Errorf("nothing in loop %s tests, clamps or wraps %[1]s near its bounds", loop.Name)
	}
	in.Commit()
	s.f.After(loop, in.emitBorders(s))
	// The back end cannot see that the borders are short, and might give the lanes to an outer loop for their sake.
	for _, outer := range loopsAround(loop) {
		outer.Lanes = max(outer.Lanes, 1)
	}
	for _, op := range slices.Collect(loop.Nested()) {
		if value, ok := in.simple[op]; ok {
			s.replace(op, func(b *ir.Builder) []*ir.Value {
				if op.Result().Type == ir.Bool {
					return []*ir.Value{b.Func.Bool(len(value) > 0)}
				}
				return []*ir.Value{value.Emit(b)}
			})
		}
	}
	return nil
}

// emitBorders narrows the loop to the interior, and returns what emits the rest.
func (in *interior) emitBorders(s *scheduler) func(b *ir.Builder) {
	loop := in.loop
	lo, hi := loop.Args[0], loop.Args[1]
	s.f.Before(loop, func(b *ir.Builder) {
		from, to := limits(b, in.facts, loop.Index(), poly.Atom)
		if from != nil {
			loop.Args[0] = b.Max(lo, from)
		}
		if to != nil {
			loop.Args[1] = b.Min(hi, to)
		}
	})
	return func(b *ir.Builder) {
		from, to := b.Min(loop.Args[0], hi), b.Max(loop.Args[0], loop.Args[1])
		sides := b.Each(b.Int(0), b.Int(2), func(side *ir.Value) {
			first := b.Eq(side, b.Int(0))
			bounds := []*ir.Value{b.Select(first, lo, to), b.Select(first, from, hi)}
			border := ir.NewCloner(b).Op(loop)
			border.Args, border.Lanes, border.Flags = bounds, 1, ir.Independent
			rename(border, loop.Name+"_border", loopsAround(loop))
		})
		rename(sides, loop.Name+"_side", loopsAround(loop))
	}
}

// interiorOf returns nil if no operation of loop is simpler away from its bounds.
func (s *scheduler) interiorOf(loop *ir.Op) *interior {
	in := &interior{loop: loop, simple: map[*ir.Op]poly.Poly{}}
	for op := range loop.Nested() {
		if slices.Contains([]ir.Code{ir.Min, ir.Max, ir.Rem, ir.Lt, ir.Le, ir.Eq, ir.Ne}, op.Code) && op.Args[0].Type == ir.I64 {
			if in.Scope == nil {
				in.Scope = s.deps.Within(loop)
			}
			in.simplify(op)
		}
	}
	if len(in.simple) == 0 {
		return nil
	}
	return in
}

// valueOf returns the polynomial that v has in the interior.
func (in *interior) valueOf(v *ir.Value) poly.Poly {
	return in.Poly(v).Substitute(func(atom *ir.Value) poly.Poly {
		if value, ok := in.simple[atom.Def]; ok {
			return value
		}
		return poly.Atom(atom)
	})
}

func (in *interior) moves(p poly.Poly) bool {
	return p.Mentions(func(v *ir.Value) bool { return v == in.loop.Index() })
}

// mayWrap reports whether x or y has a part that neither their difference nor
// the loop's bounds limit. Their difference then says nothing of their order.
func (in *interior) mayWrap(x, y poly.Poly) bool {
	own, _ := in.Bounds(in.loop)
	limited := append(slices.Clip(own), x.Sub(y))
	return slices.Concat(x, y).Mentions(func(v *ir.Value) bool {
		return !slices.ContainsFunc(limited, func(p poly.Poly) bool { return p.Mentions(func(u *ir.Value) bool { return u == v }) })
	})
}

// simplify narrows the interior to where op has a simple value. A true comparison has the value 1.
func (in *interior) simplify(op *ir.Op) {
	x, y := in.valueOf(op.Args[0]), in.valueOf(op.Args[1])
	if in.moves(x) == in.moves(y) || in.mayWrap(x, y) {
		return
	}
	switch op.Code {
	case ir.Min, ir.Max:
		if in.moves(y) {
			x, y = y, x
		}
		if slack := y.Sub(x); op.Code == ir.Min {
			in.assume(op, x, slack)
		} else {
			in.assume(op, x, slack.Scale(-1))
		}
	case ir.Rem:
		if in.moves(y) {
			return
		}
		// The dividend is the index itself, or has the divisor added to keep it positive.
		_ = in.assume(op, x, x, depend.Below(x, y)) || in.assume(op, x.Sub(y), x.Sub(y), depend.Below(x.Sub(y), y))
	case ir.Lt:
		_ = in.assume(op, one, depend.Below(x, y)) || in.assume(op, nil, x.Sub(y))
	case ir.Le:
		_ = in.assume(op, one, y.Sub(x)) || in.assume(op, nil, depend.Below(y, x))
	case ir.Eq:
		_ = in.assume(op, nil, depend.Below(x, y)) || in.assume(op, nil, depend.Below(y, x))
	case ir.Ne:
		_ = in.assume(op, one, depend.Below(x, y)) || in.assume(op, one, depend.Below(y, x))
	}
}

// assume gives op a value where the facts hold, unless that would leave out more than a border.
func (in *interior) assume(op *ir.Op, value poly.Poly, facts ...poly.Poly) bool {
	var bounds []poly.Poly
	for _, fact := range facts {
		worst := upperLimits(in.Scope, in.loop, op, fact.Scale(-1))
		if len(worst) == 0 || !in.isBorder(worst[0].Scale(-1)) {
			return false
		}
		bounds = append(bounds, worst[0].Scale(-1))
	}
	for _, bound := range bounds {
		in.facts = tighten(in.facts, bound)
	}
	in.simple[op] = value
	return true
}

// tighten adds fact to facts, in place of one that differs from it by a constant.
func tighten(facts []poly.Poly, fact poly.Poly) []poly.Poly {
	for i, other := range facts {
		if more, alike := other.Sub(fact).Int(); alike {
			facts[i] = other.Sub(poly.Const(max(more, 0)))
			return facts
		}
	}
	return append(facts, fact)
}

// maxBorder is the most iterations at an end of a loop that count as its border.
const maxBorder = 16

// isBorder reports whether fact bounds the counter just inside one of the loop's own bounds.
// The radius of an inner loop may come on top.
func (in *interior) isBorder(fact poly.Poly) bool {
	step, _ := factor(fact, in.loop.Index())
	own, _ := in.Bounds(in.loop)
	foreign := func(v *ir.Value) bool {
		return !slices.ContainsFunc(loopsIn(in.loop), func(inner *ir.Op) bool {
			_, isPart := ranges.Divisor(v) // such as half of a filter's length
			is := func(u *ir.Value) bool {
				return u == v || isPart && in.Poly(v.Arg(0)).Mentions(func(whole *ir.Value) bool { return whole == u })
			}
			trips := in.tripsOf(inner)
			spansLoop := func(bound poly.Poly) bool { return bound.Mentions(is) && !trips.Sub(bound).Mentions(is) }
			return !in.loop.Defines(v) && trips.Mentions(is) && trips.Sub(in.Trips(in.loop)).Mentions(is) && !slices.ContainsFunc(own, spansLoop)
		})
	}
	stride := max(step, -step)
	isNear := slices.ContainsFunc(own, func(bound poly.Poly) bool {
		width, radius := bound.Scale(stride).Sub(fact).Constant()
		return -maxNumber < width && width <= maxBorder && !radius.Mentions(foreign)
	})
	if stride <= 1 || stride > maxBorder {
		return stride == 1 && isNear
	}
	// A strided window's source has a size of its own, which shows as the far end of a test whose near end is a border.
	isNearEnd := func(other poly.Poly) bool { n, _ := factor(other, in.loop.Index()); return n == stride }
	return (isNear || step < 0 && slices.ContainsFunc(in.facts, isNearEnd)) && in.expectModest(fact)
}

// expectModest guards a fact against overflow, which a multiple of the counter could otherwise meet.
func (in *interior) expectModest(fact poly.Poly) bool {
	_, rest := factor(fact, in.loop.Index())
	limit := poly.Const(1 << 35) // the largest power of two that a guard can hold
	return in.ExpectModest() && in.Expect(in.loop.Block, limit.Add(rest)) && in.Expect(in.loop.Block, limit.Sub(rest))
}

// tripsOf returns those of an inner loop. For one over a window that was sliced
// from a clamped start, they are those that it has where the clamp is idle.
func (in *interior) tripsOf(inner *ir.Op) poly.Poly {
	return in.Trips(inner).Substitute(func(v *ir.Value) poly.Poly {
		isStart := func(a *depend.Access) bool { return a.Offset.Mentions(func(u *ir.Value) bool { return u == v }) }
		if v.Is(ir.Max) && v.Arg(1).IsInt(0) && slices.ContainsFunc(in.In(inner), isStart) {
			return in.Poly(v.Arg(0))
		}
		return poly.Atom(v)
	})
}
