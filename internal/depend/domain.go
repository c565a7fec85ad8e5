package depend

// This file says what is known where a block runs: the bounds of the loops
// around it and the affine conditions of the branches that lead to it.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// These keep long chains of else-ifs and of && from slowing every test within them.
const (
	maxFacts     = 32
	maxConjuncts = 8
)

// Domain returns polynomials that are at least zero wherever b runs, outermost first.
func (s *Scope) Domain(b *ir.Block) []poly.Poly {
	facts, known := s.domains[b]
	if known || b.Parent == nil {
		return facts
	}
	op := b.Parent
	facts = slices.Clip(s.Domain(op.Block))
	if op.Code.IsCounted() {
		bounds, _ := s.Bounds(op)
		facts = append(facts, bounds...)
		// Unopened, a bound relates the counter to other uses of that very value.
		if op.Args[1].Is(ir.Min) {
			facts = append(facts, Below(poly.Atom(op.Index()), s.Poly(op.Args[1])))
		}
	} else if op.Code == ir.If && len(facts) < maxFacts {
		facts = append(facts, s.implied(op.Args[0], b == op.Regions[0], facts, maxConjuncts)...)
	}
	s.domains[b] = facts
	return facts
}

// Below returns what is at least zero just if x < y.
func Below(x, y poly.Poly) poly.Poly {
	return poly.Sum(slices.Concat(y, x.Scale(-1), poly.Poly{{Coef: -1}})...)
}

// implied returns what follows from cond having the given value.
func (s *Scope) implied(cond *ir.Value, value bool, known []poly.Poly, depth int) []poly.Poly {
	if cond.Def == nil || !cond.Def.Code.IsArithmetic() || depth == 0 {
		return nil
	}
	code, args := cond.Def.Code, cond.Def.Args
	switch {
	case code == ir.Not:
		return s.implied(args[0], !value, known, depth-1)
	case code == ir.And && value, code == ir.Or && !value:
		return append(s.implied(args[0], value, known, depth/2), s.implied(args[1], value, known, depth/2)...)
	case args[0].Type != ir.I64:
		return nil
	}
	x, y := s.Poly(args[0]), s.Poly(args[1])
	switch {
	case mayWrap(x, known) || mayWrap(y, known):
	case code == ir.Lt && value:
		return []poly.Poly{Below(x, y)}
	case code == ir.Le && value:
		return []poly.Poly{y.Sub(x)}
	case code == ir.Lt:
		return []poly.Poly{x.Sub(y)}
	case code == ir.Le:
		return []poly.Poly{Below(y, x)}
	case code == ir.Eq && value, code == ir.Ne && !value:
		return []poly.Poly{x.Sub(y), y.Sub(x)}
	}
	return nil
}

// mayWrap reports whether p computes with anything but the counters and sizes of
// the loops around it. Code may well test such arithmetic for overflow.
func mayWrap(p poly.Poly, known []poly.Poly) bool {
	if len(p) == 1 && p[0].Coef == 1 && len(p[0].Atoms) == 1 {
		return false
	}
	return p.Mentions(func(v *ir.Value) bool {
		bounds := func(fact poly.Poly) bool {
			return fact.Mentions(func(u *ir.Value) bool { return u == v }) && fact.Mentions(IsCounter)
		}
		return !slices.ContainsFunc(known, bounds)
	})
}

// At returns the system of what is known wherever b runs.
func (s *Scope) At(b *ir.Block) *System {
	system := s.NewSystem()
	system.Assume(s.Domain(b)...)
	return system
}
