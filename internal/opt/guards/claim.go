package guards

// This file turns what a check claims into a formula about entry values.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

const (
	maxSteps = 256 // of elimination, for one check

	// An index that is only known to lie in a range is taken to reach both its
	// ends, if they are this close. That suits bytes and masks, but not a uint16.
	maxSpread = 1<<16 - 2
)

// within claims 0 <= p and p + gap <= y. Then p equals the value that it stands
// for, whatever overflowed on the way.
func (h *hoister) within(p poly.Poly, y *ir.Value, gap int64, d *domain) formula {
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
		return h.within(h.poly(x), y, gap, d)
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
	if !linear || isMultiplied(atom) {
		return unknown()
	}
	for _, known := range d.scaled {
		if slack := p.Sub(known); !slack.Mentions(func(v *ir.Value) bool { return v == atom }) { // as in: if i-j*step >= 0 { a[i-j*step] }
			if f := h.nonNegative(slack, d); f.possible() {
				return f
			}
		}
	}
	g := goal{atom, coef, rest}
	if sign := h.signOf(coef, true); sign != 0 {
		return h.atEnd(g, int64(sign), d)
	}
	return h.both(h.atEnd(g, 1, d), h.atEnd(g, -1, d))
}

// isMultiplied reports whether a loop multiplies or divides v in each iteration.
// It then takes few of the values between its bounds.
func isMultiplied(v *ir.Value) bool {
	param := v
	if v.Is(ir.Max) {
		param = v.Arg(0)
	}
	if param.Def != nil || param.IsConst() || param.Block().Parent.Code != ir.Loop {
		return false
	}
	end := param.Block().Terminator()
	if end.Code != ir.Yield {
		return false
	}
	next := end.Args[slices.Index(param.Block().Params, param)]
	return (next.Is(ir.Mul) || next.Is(ir.Shl) || next.Is(ir.Div) || next.Is(ir.Shr)) && next.Arg(0) == v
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
	case v.Is(ir.Div) && h.has(v.Arg(1)) && h.onCountersOnly(v, 8):
		valid := h.both(h.nonNegative(arg(0), d), h.nonNegative(arg(1).Sub(poly.Const(1)), d))
		if side > 0 {
			return h.both(valid, near(1, nil, 0))
		}
		top, ok := h.greatest(arg(0))
		if !ok {
			return unknown()
		}
		d.magnitudes = append(slices.Clip(d.magnitudes), top)
		return h.both(h.both(valid, h.nonNegative(top.Sub(arg(0)), d)), near(1, poly.Atom(h.quotient(top, v.Arg(1))), 0))
	case v.Is(ir.Rem) && side > 0 && h.facts.Of(v).Lo < 0:
		return h.both(near(1, nil, 0), h.nonNegative(arg(0), d))
	case v.Is(ir.Rem) && side < 0:
		return h.both(near(1, arg(1), -1), h.nonNegative(arg(1).Sub(poly.Const(1)), d))
	case v.Is(ir.And) && h.has(v.Arg(1)) && side > 0:
		return h.both(near(1, nil, 0), h.nonNegative(arg(1), d))
	case v.Is(ir.And) && h.has(v.Arg(1)):
		return h.both(near(1, arg(1), 0), h.nonNegative(arg(1), d))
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

// greatest guesses the greatest value of p, taking it to grow with every counter.
func (h *hoister) greatest(p poly.Poly) (top poly.Poly, ok bool) {
	for atom := h.innermost(p); atom != nil; atom = h.innermost(p) {
		coef, rest, linear := p.Linear(atom)
		if !linear || !h.isCounter(atom) || !tame(p) {
			return nil, false
		}
		p = coef.Mul(h.poly(atom.Block().Parent.Args[1]).Sub(poly.Const(1))).Add(rest)
	}
	return p, h.computable(clause{{poly: p}})
}

// quotient emits p / y at entry.
func (h *hoister) quotient(p poly.Poly, y *ir.Value) *ir.Value {
	key := fmt.Sprint(p, "/", y)
	if h.emitted[key] == nil {
		h.emitted[key] = h.builder.Emit(ir.Div, []ir.Type{ir.I64}, p.Emit(h.builder), h.builder.Convert(ir.I64, y)).Result()
	}
	return h.emitted[key]
}
