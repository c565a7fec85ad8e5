package guards

// This file keeps formulas about entry values short, in conjunctive normal form.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	maxClauses = 16 // for one check
	maxGuards  = 192
)

// A literal says that cond has the given truth, or with no cond, that poly is not negative.
type literal struct {
	poly  poly.Poly
	cond  *ir.Value
	truth bool
}

// A clause holds if one of its literals does.
type clause []literal

// A formula holds if all its clauses do. It is unknown if no fair one was found.
type formula struct {
	clauses []clause
	unknown bool
}

func unknown() formula { return formula{unknown: true} }

func (f formula) always() bool { return !f.unknown && len(f.clauses) == 0 }

func (f formula) possible() bool {
	return !f.unknown && !slices.ContainsFunc(f.clauses, func(c clause) bool { return len(c) == 0 })
}

// signOf returns 1 if p is never negative, -1 if it is never positive, and
// otherwise 0. If bold, it may add guards that sizes are not negative.
func (h *hoister) signOf(p poly.Poly, bold bool) int {
	var assumed []*ir.Value
	for _, t := range p {
		if t.Coef < 0 != (p[0].Coef < 0) {
			return 0
		}
		for _, atom := range t.Atoms {
			if h.rangeOf(atom).Lo >= 0 {
				continue
			}
			if !h.sizes[atom] || !bold && !h.terms.has(atom) && !h.factors.has(atom) {
				return 0
			}
			assumed = append(assumed, atom)
		}
	}
	for _, atom := range assumed {
		h.terms.add([]*ir.Value{atom})
	}
	if len(p) > 0 && p[0].Coef < 0 {
		return -1
	}
	return 1
}

func (h *hoister) implies(x, y literal) bool {
	if x.cond != nil || y.cond != nil {
		return x.cond == y.cond && x.truth == y.truth
	}
	return outweighs(y.poly, -1, x.poly, 0) && (x.poly.Equal(y.poly) || h.signOf(y.poly.Sub(x.poly), false) > 0)
}

// outweighs reports, without computing it, whether p + sign*q + n has no negative coefficient.
func outweighs(p poly.Poly, sign int64, q poly.Poly, n int64) bool {
	coef := func(p poly.Poly, atoms []*ir.Value) int64 {
		for _, t := range p {
			if slices.Equal(t.Atoms, atoms) {
				return t.Coef
			}
		}
		return 0
	}
	for _, terms := range [2]poly.Poly{p, q} {
		for _, t := range terms {
			if len(t.Atoms) > 0 && coef(p, t.Atoms)+sign*coef(q, t.Atoms) < 0 {
				return false
			}
		}
	}
	return coef(p, nil)+sign*coef(q, nil)+n >= 0
}

// or returns x || y without needless literals, and whether that always holds.
func (h *hoister) or(x, y clause) (either clause, always bool) {
	either = slices.Clone(x)
	for _, l := range y {
		if n, _ := l.poly.Constant(); l.cond == nil {
			if sign := h.signOf(l.poly, false); sign > 0 {
				return nil, true
			} else if sign < 0 && n < 0 {
				continue
			}
		}
		if slices.ContainsFunc(either, func(other literal) bool { return h.covers(l, other) }) {
			return nil, true
		}
		if !slices.ContainsFunc(either, func(other literal) bool { return h.implies(l, other) }) {
			either = append(slices.DeleteFunc(either, func(other literal) bool { return h.implies(other, l) }), l)
		}
	}
	return either, false
}

// covers reports whether x or y must hold.
func (h *hoister) covers(x, y literal) bool {
	if x.cond != nil || y.cond != nil {
		return x.cond == y.cond && x.truth != y.truth
	}
	return outweighs(x.poly, 1, y.poly, 1) && h.signOf(x.poly.Add(y.poly).Add(poly.Const(1)), false) > 0
}

func (h *hoister) entails(x, y clause) bool {
	unmatched := func(l literal) bool {
		return !slices.ContainsFunc(y, func(other literal) bool { return h.implies(l, other) })
	}
	// Conditions are the quickest to compare, and the last literal is the most telling.
	return !slices.ContainsFunc(x, func(l literal) bool { return l.cond != nil && unmatched(l) }) &&
		(len(x) == 0 || !unmatched(x[len(x)-1]) && !slices.ContainsFunc(x, unmatched))
}

// and adds more to clauses, keeping none that another implies.
func (h *hoister) and(clauses, more []clause) []clause {
	for _, c := range more {
		if !slices.ContainsFunc(clauses, func(other clause) bool { return h.entails(other, c) }) {
			clauses = append(slices.DeleteFunc(clauses, func(other clause) bool { return h.entails(c, other) }), c)
		}
	}
	return clauses
}

func (h *hoister) both(x, y formula) formula {
	clauses := h.and(x.clauses, y.clauses)
	h.overgrown = h.overgrown || len(clauses) > maxClauses
	return formula{clauses, x.unknown || y.unknown || len(clauses) > maxClauses}
}

// either gives up one side if that is unknown. Once a claim has grown too long, it keeps
// just the shorter side, in which more has cancelled: that is what the source tests.
func (h *hoister) either(x, y formula) formula {
	switch {
	case x.unknown:
		return y
	case y.unknown:
		return x
	case h.overgrown && x.possible() && len(x.clauses) < len(y.clauses):
		return x
	case h.overgrown && y.possible():
		return y
	}
	var result formula
	for _, first := range x.clauses {
		for _, second := range y.clauses {
			if c, always := h.or(first, second); !always {
				result = h.both(result, formula{clauses: []clause{c}})
			}
		}
	}
	return result
}
