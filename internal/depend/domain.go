package depend

// This file says what is known where a block runs: the bounds of the loops
// around it and the affine conditions of the branches that lead to it.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxConditions keeps a long chain of else-ifs from slowing every test in it.
const maxConditions = 8

// Domain returns polynomials that are at least zero wherever b runs, outermost first.
func (s *Scope) Domain(b *ir.Block) []poly.Poly {
	var facts []poly.Poly
	for conditions := 0; b.Parent != nil; b = b.Parent.Block {
		switch op := b.Parent; {
		case op.Code.IsCounted():
			bounds, _ := s.Bounds(op)
			facts = append(facts, bounds...)
		case op.Code == ir.If && conditions < maxConditions:
			facts = append(facts, s.implied(op.Args[0], b == op.Regions[0], maxConditions)...)
			conditions++
		}
	}
	slices.Reverse(facts)
	return facts
}

// Below returns what is at least zero just if x < y.
func Below(x, y poly.Poly) poly.Poly { return y.Sub(x).Sub(poly.Const(1)) }

// implied returns what follows from cond having the given value.
func (s *Scope) implied(cond *ir.Value, value bool, depth int) []poly.Poly {
	if cond.Def == nil || !cond.Def.Code.IsArithmetic() || depth == 0 {
		return nil
	}
	code, args := cond.Def.Code, cond.Def.Args
	switch {
	case code == ir.Not:
		return s.implied(args[0], !value, depth-1)
	case code == ir.And && value, code == ir.Or && !value:
		return append(s.implied(args[0], value, depth/2), s.implied(args[1], value, depth/2)...)
	case args[0].Type != ir.I64:
		return nil
	}
	x, y := s.Poly(args[0]), s.Poly(args[1])
	switch {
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

// At returns the system of what is known wherever b runs.
func (s *Scope) At(b *ir.Block) *System {
	system := s.NewSystem()
	system.Assume(s.Domain(b)...)
	return system
}
