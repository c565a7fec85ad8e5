package schedule

// This file derives loop bounds from affine constraints. A fact is a
// polynomial that is at least zero.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// rectangular reports whether inner has the same bounds in every iteration of outer.
func rectangular(outer, inner *ir.Op) bool {
	return invariant(outer, inner.Args[0]) && invariant(outer, inner.Args[1])
}

// affineBounds returns loop's bounds, in counters and in what can be computed before nest, the scope.
func affineBounds(scope *depend.Scope, nest, loop *ir.Op) ([]poly.Poly, error) {
	facts, affine := scope.Bounds(loop)
	late := func(v *ir.Value) bool { return !depend.IsCounter(v) && !invariant(nest, v) }
	if !affine || slices.ContainsFunc(facts, func(fact poly.Poly) bool { return fact.Mentions(late) }) {
		return nil, fmt.Errorf("the bounds of loop %s are not affine", loop.Name)
	}
	return facts, nil
}

// factor returns the coefficient of counter in an affine fact, and the rest.
func factor(fact poly.Poly, counter *ir.Value) (int64, poly.Poly) {
	coef, rest, _ := fact.Linear(counter)
	n, _ := coef.Int()
	return n, rest
}

// about splits facts into those that mention counter and the others.
func about(facts []poly.Poly, counter *ir.Value) (with, without []poly.Poly) {
	for _, fact := range facts {
		if c, _ := factor(fact, counter); c != 0 {
			with = append(with, fact)
		} else {
			without = append(without, fact)
		}
	}
	return with, without
}

// eliminate returns what facts say without counter. If exact, wherever the
// result holds, some counter makes facts hold.
func eliminate(facts []poly.Poly, counter *ir.Value) (shadow []poly.Poly, exact bool) {
	bounds, shadow := about(facts, counter)
	exact = true
	for _, lower := range bounds {
		for _, upper := range bounds {
			a, _ := factor(lower, counter)
			if b, _ := factor(upper, counter); a > 0 && b < 0 {
				shadow, exact = append(shadow, lower.Scale(-b).Add(upper.Scale(a))), exact && min(a, -b) == 1
			}
		}
	}
	return shadow, exact
}

// essential returns the bounds on counter among facts, but for those that follow
// from the others and from what is known. It keeps one on each side, and the constant ones, which say how
// large a tile can be.
func essential(known *depend.System, facts []poly.Poly, counter *ir.Value) []poly.Poly {
	bounds, _ := about(facts, counter)
	for i := len(bounds) - 1; i >= 0; i-- {
		others := slices.Delete(slices.Clone(bounds), i, i+1)
		c, rest := factor(bounds[i], counter)
		_, constant := rest.Int()
		standsIn := func(other poly.Poly) bool {
			d, rest := factor(other, counter)
			_, alike := rest.Int()
			return c*d > 0 && (alike || !constant)
		}
		if slices.ContainsFunc(others, standsIn) && known.With(others...).Proves(bounds[i]) {
			bounds = others
		}
	}
	return bounds
}

// limits emits the bounds of a loop over the counters for which facts hold, with
// each atom replaced by its image. Facts must bound counter on both sides.
func limits(b *ir.Builder, facts []poly.Poly, counter *ir.Value, image func(*ir.Value) poly.Poly) (lo, hi *ir.Value) {
	value := func(p poly.Poly) *ir.Value { return p.Substitute(image).Emit(b) }
	join := func(code ir.Code, x, y *ir.Value) *ir.Value {
		if x == nil {
			return y
		}
		return b.Apply(code, x, y)
	}
	for _, fact := range facts {
		if c, rest := factor(fact, counter); c > 0 {
			lo = join(ir.Max, lo, depend.FloorDiv(b, value(poly.Const(c-1).Sub(rest)), c))
		} else if c < 0 {
			hi = join(ir.Min, hi, depend.FloorDiv(b, value(rest.Sub(poly.Const(c))), -c))
		}
	}
	return lo, hi
}

// span returns the constants between which loop's counter stays, if its bounds show them.
func span(scope *depend.Scope, loop *ir.Op) (lo, hi int64, ok bool) {
	facts, _ := scope.Bounds(loop)
	return constantLimits(facts, loop.Index())
}

func constantLimits(facts []poly.Poly, counter *ir.Value) (lo, hi int64, ok bool) {
	var los, his []int64
	for _, fact := range facts {
		c, rest := factor(fact, counter)
		if n, constant := rest.Int(); constant && c == 1 {
			los = append(los, -n)
		} else if constant && c == -1 {
			his = append(his, n+1)
		}
	}
	if los == nil || his == nil {
		return 0, 0, false
	}
	return slices.Max(los), slices.Min(his), true
}

// tripsOf emits how often loop runs. The plain difference of its bounds might wrap.
func tripsOf(b *ir.Builder, loop *ir.Op) *ir.Value { return b.Trips(loop.Args[0], loop.Args[1]) }

// allHold emits the test that each fact is at least zero.
func allHold(b *ir.Builder, facts []poly.Poly) *ir.Value {
	all := b.Func.Bool(true)
	for _, fact := range facts {
		all = b.And(all, b.Le(b.Int(0), fact.Emit(b)))
	}
	return all
}
