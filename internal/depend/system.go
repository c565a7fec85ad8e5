package depend

// This file turns polynomials into integer sets. Each product of atoms becomes
// a variable of its own, which can only add points. Atoms such as min(n, 32)
// and i/2 bring the constraints that define them.

import (
	"slices"

	"github.com/weft-go/weft/internal/intset"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	// maxCoefficient is past any real stride. Larger ones belong to hashes,
	// which do wrap around, so constraints that have them are left out.
	maxCoefficient = 1 << 36
	// maxDefined is the number of variables after which atoms stay opaque.
	maxDefined = 40
)

// A System is a conjunction of constraints on values.
type System struct {
	scope     *Scope
	set       intset.Set
	monomials [][]*ir.Value // by variable; 0 is the constant
}

// NewSystem returns a system without constraints.
func (s *Scope) NewSystem() *System { return &System{scope: s, monomials: [][]*ir.Value{nil}} }

// Assume adds that each polynomial is at least zero.
func (s *System) Assume(facts ...poly.Poly) {
	for _, p := range facts {
		s.set.AtLeastZero(s.expr(p))
	}
}

func (s *System) assumeZero(p poly.Poly) { s.set.Zero(s.expr(p)) }

// With returns a copy of s in which each polynomial is at least zero too.
func (s *System) With(facts ...poly.Poly) *System {
	copied := &System{s.scope, s.set.Clone(), slices.Clip(s.monomials)}
	copied.Assume(facts...)
	return copied
}

// Possible reports whether s may have a solution at which each polynomial is at least zero.
func (s *System) Possible(facts ...poly.Poly) bool {
	empty, err := s.With(facts...).set.Empty()
	return err != nil || !empty
}

// Proves reports whether p is at least zero at every solution.
func (s *System) Proves(p poly.Poly) bool {
	if n, ok := p.Int(); ok && n >= 0 {
		return true
	}
	return !s.Possible(Below(p, nil))
}

// Project returns polynomials, in the atoms that keep accepts, that are at
// least zero at every solution.
func (s *System) Project(keep func(*ir.Value) bool) (facts []poly.Poly) {
	rows, _, _ := s.set.Project(func(v int) bool { // if that is too hard, no rows is still true
		return all(s.monomials[v], func(atom *ir.Value) bool { return atom.ID >= 0 && atom.ID&twinBit == 0 && keep(atom) })
	})
	for _, row := range rows {
		var terms poly.Poly
		for v, c := range row {
			terms = append(terms, poly.Term{Coef: c, Atoms: s.monomials[v]})
		}
		facts = append(facts, poly.Sum(terms...))
	}
	return facts
}

func all[T any](list []T, matches func(T) bool) bool {
	return !slices.ContainsFunc(list, func(x T) bool { return !matches(x) })
}

// expr returns p over the set's variables, or zero if p is not to be trusted.
func (s *System) expr(p poly.Poly) intset.Expr {
	if !tame(p) {
		return nil
	}
	e := make(intset.Expr, len(s.monomials), len(s.monomials)+len(p))
	for _, t := range p {
		v := s.variable(t.Atoms)
		e = append(e, make(intset.Expr, len(s.monomials)-len(e))...)
		e[v] = t.Coef
	}
	return e
}

func tame(p poly.Poly) bool {
	return all(p, func(t poly.Term) bool { return -maxCoefficient < t.Coef && t.Coef < maxCoefficient })
}

func (s *System) variable(atoms []*ir.Value) int {
	v := slices.IndexFunc(s.monomials, func(m []*ir.Value) bool { return slices.Equal(m, atoms) })
	if v < 0 {
		v, s.monomials = s.set.NewVar(), append(s.monomials, atoms)
		if len(atoms) == 1 && atoms[0].Def != nil && v < maxDefined {
			s.define(atoms[0])
		}
	}
	return v
}

// define adds what the operation that gives atom says about it.
func (s *System) define(atom *ir.Value) {
	self, def := poly.Atom(atom), atom.Def
	of := func(v *ir.Value) poly.Poly { return s.scope.beside(atom, s.scope.Poly(v)) }
	arg := func(i int) poly.Poly { return of(def.Args[i]) }
	if x, n, ok := asFloorDiv(atom); ok {
		s.defineRemainder(of(x).Sub(self.Scale(n)), n, true)
		return
	}
	var n int64 // a constant second argument
	if len(def.Args) == 2 && def.Args[1].IsConst() {
		n = int64(def.Args[1].Bits)
	}
	switch code, signed := def.Code, atom.Type == ir.I64; {
	case code == ir.Min && signed:
		s.Assume(arg(0).Sub(self), arg(1).Sub(self))
	case code == ir.Max && signed:
		s.Assume(self.Sub(arg(0)), self.Sub(arg(1)))
	case code == ir.And && signed && n > 0 && n < maxCoefficient && n&(n+1) == 0:
		s.defineDivision(ir.Rem, self, arg(0), n+1, true)
	case code == ir.And && n > 0:
		s.Assume(self, poly.Const(n).Sub(self))
	case code == ir.Convert && def.Args[0].Type.IsInt() && def.Args[0].Type.Size() <= 2:
		least, greatest := def.Args[0].Type.Limits()
		s.Assume(self.Sub(poly.Const(int64(least))), poly.Const(int64(greatest)).Sub(self))
	case code == ir.Shr && 0 < n && n < 32 && s.Proves(arg(0)):
		s.defineRemainder(arg(0).Sub(self.Scale(1<<n)), 1<<n, true)
	case (code == ir.Div || code == ir.Rem) && 0 < n && n < maxCoefficient:
		if natural := s.Proves(arg(0)); natural || signed {
			s.defineDivision(code, self, arg(0), n, natural)
		}
	}
}

// defineDivision follows Go, whose remainder has the dividend's sign.
func (s *System) defineDivision(code ir.Code, self, dividend poly.Poly, divisor int64, natural bool) {
	if code == ir.Div {
		s.defineRemainder(dividend.Sub(self.Scale(divisor)), divisor, natural)
		return
	}
	s.defineRemainder(self, divisor, natural)
	s.assumeZero(dividend.Sub(self).Sub(s.scope.unknown().Scale(divisor)))
}

func (s *System) defineRemainder(r poly.Poly, divisor int64, natural bool) {
	s.Assume(Below(r, poly.Const(divisor)))
	if natural {
		s.Assume(r)
	} else {
		s.Assume(Below(poly.Const(-divisor), r))
	}
}
