package guards

// This file turns what a check claims into a formula about entry values.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

const (
	maxSteps   = 256 // of elimination, for one check
	maxClauses = 16  // for one check
	maxGuards  = 192

	// An index that is only known to lie in a range is taken to reach both its
	// ends, if they are this close. That suits bytes and masks, but not a uint16.
	maxSpread = 1<<16 - 2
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
	return formula{clauses, x.unknown || y.unknown || len(clauses) > maxClauses}
}

// either gives up one side if that is unknown.
func (h *hoister) either(x, y formula) formula {
	switch {
	case x.unknown:
		return y
	case y.unknown:
		return x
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

// claim returns a formula under which check passes throughout d.
func (h *hoister) claim(check *ir.Op, d *domain) formula {
	if check.Code == ir.Bounds {
		return h.within(check.Args[0], check.Args[1], 1, d)
	}
	return h.holds(check.Args[0], true, d)
}

// within claims 0 <= x and x + gap <= y. Then x equals its polynomial, whatever
// overflowed on the way.
func (h *hoister) within(x, y *ir.Value, gap int64, d *domain) formula {
	p := h.poly(x)
	upper := h.nonNegative(h.exact(y, d).Sub(p).Sub(poly.Const(gap)), d)
	if !upper.possible() {
		return upper
	}
	return h.both(upper, h.nonNegative(p, d))
}

func (h *hoister) holds(cond *ir.Value, truth bool, d *domain) formula {
	x, y, gap, isOrder := ranges.Ordering(cond, truth)
	switch {
	case isOrder && !x.Type.IsSigned() && (!h.has(cond) || h.facts.Of(y).Lo >= 0):
		return h.within(x, y, gap, d)
	case h.has(cond):
		return formula{clauses: []clause{{{cond: cond, truth: truth}}}}
	case isOrder:
		return h.nonNegative(h.exact(y, d).Sub(h.exact(x, d)).Sub(poly.Const(gap)), d)
	case cond.Is(ir.Not):
		return h.holds(cond.Arg(0), !truth, d)
	case cond.Is(ir.And) && truth, cond.Is(ir.Or) && !truth:
		return h.both(h.holds(cond.Arg(0), truth, d), h.holds(cond.Arg(1), truth, d))
	case cond.Is(ir.Ne) && truth && cond.Arg(0).Type.IsSigned() && cond.Arg(1).IsInt(0): // a divisor, such as i+k
		return h.nonNegative(h.exact(cond.Arg(0), d).Sub(poly.Const(1)), d)
	}
	return unknown()
}

// nonNegative returns a formula under which p >= 0 throughout d.
func (h *hoister) nonNegative(p poly.Poly, d *domain) formula {
	if h.steps--; h.steps < 0 || !tame(p) {
		return unknown()
	}
	if h.signOf(p, false) > 0 {
		return formula{}
	}
	atom := h.innermost(p)
	if atom == nil {
		if h.signOf(p, true) > 0 {
			return formula{}
		}
		c, _ := h.or(nil, clause{{poly: p}})
		return formula{clauses: []clause{c}}
	}
	if r, ok := h.rows[atom]; ok {
		return h.overRows(p, r.counter, d)
	}
	coef, rest, linear := p.Linear(atom)
	if !linear {
		return unknown()
	}
	g := goal{atom, coef, rest}
	if sign := h.signOf(coef, true); sign != 0 {
		return h.atEnd(g, int64(sign), d)
	}
	return h.both(h.atEnd(g, 1, d), h.atEnd(g, -1, d))
}

// A goal is to show that coef*atom + rest is not negative.
type goal struct {
	atom       *ir.Value
	coef, rest poly.Poly
}

// at returns the goal's polynomial where b is tight, scaled to stay whole.
func (g goal) at(b bound) poly.Poly {
	scale := abs(b.coef)
	// An integer above -1 is not negative, so the scaled one may fall short by scale-1.
	return g.rest.Scale(scale).Add(g.coef.Mul(b.rest).Scale(-b.coef / scale)).Add(poly.Const(scale - 1))
}

// atEnd claims g at the least value of its atom if side is 1, and at the greatest if it is -1.
func (h *hoister) atEnd(g goal, side int64, d *domain) formula {
	result, doubtful := unknown(), false
	for _, b := range d.bounds {
		if b.atom == g.atom && b.coef*side > 0 {
			f := h.nonNegative(g.at(b), d)
			result, doubtful = h.either(result, f), doubtful || f.unknown
		}
	}
	switch {
	case result.always():
		return result
	case !h.isCounter(g.atom):
		return h.either(result, h.byDefinition(g, side, d))
	case doubtful: // data may stop the counter short of its other bounds
		return unknown()
	}
	return result
}

// byDefinition is atEnd by the bounds that an operation puts on its result.
func (h *hoister) byDefinition(g goal, side int64, d *domain) formula {
	v := g.atom
	// near claims g where scale*v is x+offset.
	near := func(scale int64, x poly.Poly, offset int64) formula {
		if x = x.Add(poly.Const(offset)); !tame(x) {
			return unknown()
		}
		return h.nonNegative(g.at(bound{v, side * scale, x.Scale(-side)}), d)
	}
	arg := func(i int) poly.Poly { return h.exact(v.Arg(i), d) }
	switch n, divides := ranges.Divisor(v); {
	case h.facts.IsCopy(v):
		return near(1, arg(0), 0)
	case !v.Type.IsSigned():
	case v.Is(ir.Min) && side < 0, v.Is(ir.Max) && side > 0:
		return h.either(near(1, arg(0), 0), near(1, arg(1), 0))
	case v.Is(ir.Min), v.Is(ir.Max):
		return h.both(near(1, arg(0), 0), near(1, arg(1), 0))
	case divides && h.onCountersOnly(v, 8):
		end := near(n, arg(0), min(0, side*(1-n)))
		if v.Is(ir.Div) {
			end = h.both(end, h.nonNegative(arg(0), d))
		}
		return end
	case v.Is(ir.Rem) && side > 0 && h.facts.Of(v).Lo < 0:
		return h.both(near(1, nil, 0), h.nonNegative(arg(0), d))
	case v.Is(ir.Rem) && side < 0:
		return h.both(near(1, arg(1), -1), h.nonNegative(arg(1).Sub(poly.Const(1)), d))
	}
	if v.Is(ir.And) && side < 0 && h.has(v.Arg(1)) && v.Type.IsSigned() {
		return h.both(near(1, arg(1), 0), h.nonNegative(arg(1), d))
	}
	if v.Is(ir.And) && side > 0 && h.has(v.Arg(1)) && v.Type.IsSigned() {
		return h.both(near(1, nil, 0), h.nonNegative(arg(1), d))
	}
	switch r := h.facts.Of(v); {
	case uint64(r.Hi-r.Lo) > maxSpread:
		if side > 0 && r.Lo >= 0 && near(1, nil, 0).always() {
			return formula{}
		}
		return unknown()
	case side > 0:
		return near(1, nil, r.Lo)
	default:
		return near(1, nil, r.Hi)
	}
}
