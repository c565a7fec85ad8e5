package threads

// This file evaluates loop bounds ahead of time. For a bound that depends on
// outer counters, it takes the worst of their ranges.

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

type limitKey struct {
	v     *ir.Value
	upper bool
}

type limit struct {
	poly.Poly
	known bool
}

// early computes v now, or returns nil if it depends on memory or on a loop.
func (e *estimator) early(v *ir.Value) *ir.Value {
	if v.IsConst() || e.ready(v) {
		return v
	}
	copied, ok := e.copies[v]
	if ok || v.Def == nil || !v.Def.Code.IsArithmetic() && !v.Is(ir.Param) {
		return copied
	}
	e.copies[v] = nil
	cloner := ir.NewCloner(e.b)
	for _, arg := range v.Def.Args {
		if copied = e.early(arg); copied == nil {
			return nil
		}
		cloner.Bind([]*ir.Value{arg}, copied)
	}
	e.copies[v] = cloner.Op(v.Def).Result()
	return e.copies[v]
}

// bound returns a limit of p. It takes factors to be positive, as sizes and strides are.
func (e *estimator) bound(p poly.Poly, upper bool) limit {
	sum := limit{known: true}
	for _, term := range p {
		sum.Poly = sum.Add(poly.Poly{term}.Substitute(func(atom *ir.Value) poly.Poly {
			key := limitKey{atom, upper == (term.Coef > 0)}
			l, ok := e.limits[key]
			if !ok {
				l = e.boundAtom(atom, key.upper)
				e.limits[key] = l
			}
			sum.known = sum.known && l.known
			return l.Poly
		}))
	}
	return sum
}

func (e *estimator) boundAtom(v *ir.Value, upper bool) limit {
	if early := e.early(v); early != nil {
		return limit{poly.Atom(early), true}
	}
	of := func(v *ir.Value) limit { return e.bound(e.polys.Of(v), upper) }
	apply := func(x, y poly.Poly) limit {
		return limit{e.polys.Of(e.b.Apply(v.Def.Code, x.Emit(e.b), y.Emit(e.b))), true}
	}
	switch {
	case v.Def == nil:
		if loop := v.Block().Parent; loop.Code.IsCounted() && v == v.Block().Params[0] && v.Type == ir.I64 {
			return of(loop.Args[bit(upper)])
		}
	case v.Type != ir.I64 && v.Type != ir.U64:
	case upper && v.Is(ir.Convert) && v.Arg(0).Is(ir.Min) && v.Arg(0).Type == ir.I32: // the length of a tile, narrowed
		for _, arg := range v.Arg(0).Def.Args {
			if most := e.early(arg); most != nil {
				return limit{e.polys.Of(e.b.Convert(ir.I64, most)), true}
			}
		}
	case v.Is(ir.Min) || v.Is(ir.Max):
		x, y := of(v.Arg(0)), of(v.Arg(1))
		switch {
		case x.known && y.known:
			return apply(x.Poly, y.Poly)
		case v.Is(ir.Min) == upper && x.known:
			return x
		case v.Is(ir.Min) == upper:
			return y
		}
	case v.Is(ir.Shr) || v.Is(ir.Div):
		if x, by := of(v.Arg(0)), e.early(v.Arg(1)); x.known && by != nil {
			return apply(x.Poly, e.polys.Of(by))
		}
	case v.Is(ir.Select):
		if x, y := of(v.Arg(1)), of(v.Arg(2)); x.known && y.known {
			return limit{e.polys.Of(e.b.Apply([]ir.Code{ir.Min, ir.Max}[bit(upper)], x.Emit(e.b), y.Emit(e.b))), true}
		}
	}
	return limit{}
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
