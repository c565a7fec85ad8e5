package guards

// This file describes the iterations in which a point of the kernel is reached.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

const (
	maxCases  = 8
	maxBounds = 32
)

// A context is a union of domains.
type context struct {
	cases      []domain
	magnitudes []poly.Poly // of the cases that were found to be empty
	inLoop     bool
	vague      int // conditions on the counters that cases leaves out, so that guards would ask too much
}

// A domain is a conjunction. It is extended by copying.
type domain struct {
	bounds     []bound
	scaled     []poly.Poly // not negative, but with a factor on the innermost atom that is no constant
	escapes    clause      // about entry values: if it holds, the domain is empty
	magnitudes []poly.Poly // must not overflow, for all this to be true
}

// A bound says that coef*atom + rest is not negative. The atom is the innermost one.
type bound struct {
	atom *ir.Value
	coef int64
	rest poly.Poly
}

// enter returns the context in b, given that of the operation that owns it.
func (h *hoister) enter(b *ir.Block, c context) context {
	op := b.Parent
	switch {
	case op == nil || op.Code == ir.Scope:
		return c
	case op.Code == ir.If:
		return h.assume(c, op.Args[0], b == op.Regions[0])
	case op.Code == ir.Loop || len(op.Regions) > 1 && b == op.Regions[1]:
		c.inLoop = true
		return c
	}
	index, lo, hi := b.Params[0], op.Args[0], op.Args[1]
	first, okFirst := h.magnitudeOf(lo, ir.Max)
	last, okLast := h.magnitudeOf(hi, ir.Min)
	if h.counters[index] = nil; okFirst && okLast {
		h.counters[index] = first.Add(last).Add(poly.Const(1))
	}
	c = h.ordered(h.ordered(c, lo, index, 0), index, hi, 1)
	c.inLoop = true
	for inner := range b.All() {
		if h.isCountedExit(inner, op) {
			c.vague++ // it may spare later iterations, which no bound says
		}
	}
	return c
}

// isCountedExit reports whether op is a branch out of loop that depends on counters alone.
func (h *hoister) isCountedExit(op, loop *ir.Op) bool {
	return op.Code == ir.If && h.onCountersOnly(op.Args[0], 8) && !h.has(op.Args[0]) &&
		slices.ContainsFunc(op.Regions, func(arm *ir.Block) bool {
			target := arm.Terminator().Target
			return target != nil && !loop.Encloses(target.Block)
		})
}

// pass returns the context after op.
func (h *hoister) pass(op *ir.Op, c context) context {
	for k, arm := range op.Regions {
		if op.Code != ir.If || arm.Terminator().Code != ir.Break {
			continue
		}
		_, _, _, isOrder := ranges.Ordering(op.Args[0], true)
		if loop := op.Parent(); isOrder && loop != nil && loop.Code.IsCounted() && h.isCountedExit(op, loop) {
			c.vague--
		}
		c = h.assume(c, op.Args[0], k == 1)
	}
	return c
}

// onCountersOnly reports whether v is computed from counters and entry values.
func (h *hoister) onCountersOnly(v *ir.Value, depth int) bool {
	if h.has(v) || h.isCounter(v) {
		return true
	}
	return depth > 0 && v.Def != nil && v.Def.IsPure() &&
		!slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return !h.onCountersOnly(arg, depth-1) })
}

// assume narrows c to where cond has the given truth. What depends on data is
// taken to be possible in every iteration.
func (h *hoister) assume(c context, cond *ir.Value, truth bool) context {
	x, y, gap, isOrder := ranges.Ordering(cond, truth)
	isEquality := (cond.Is(ir.Eq) || cond.Is(ir.Ne)) && cond.Arg(0).Type.IsInt()
	switch {
	case h.has(cond):
		return c.each(func(d *domain) bool { return h.escape(d, literal{cond: cond, truth: !truth}) })
	case cond.Is(ir.Not):
		return h.assume(c, cond.Arg(0), !truth)
	case cond.Is(ir.And) && truth, cond.Is(ir.Or) && !truth:
		return h.assume(h.assume(c, cond.Arg(0), truth), cond.Arg(1), truth)
	case isOrder:
		return h.compared(c, x, y, gap)
	case isEquality && isMultiplied(cond.Arg(0)) && cond.Is(ir.Eq) == truth: // a stage that a short transform lacks
	case !h.onCountersOnly(cond, 8):
		return c
	case isEquality && cond.Is(ir.Eq) == truth:
		return h.compared(h.compared(c, cond.Arg(0), cond.Arg(1), 0), cond.Arg(1), cond.Arg(0), 0)
	case isEquality:
		return c.union(h.compared(c, cond.Arg(0), cond.Arg(1), 1), h.compared(c, cond.Arg(1), cond.Arg(0), 1))
	case cond.Is(ir.And), cond.Is(ir.Or):
		return c.union(h.assume(c, cond.Arg(0), truth), h.assume(c, cond.Arg(1), truth))
	case isFloatComparison(cond): // geometry, which seldom protects an index
		return c
	}
	c.vague++
	return c
}

func isFloatComparison(v *ir.Value) bool {
	return v.Def != nil && len(v.Def.Args) == 2 && v.Arg(0).Type.IsFloat()
}

// each returns c with change applied to every case. It drops those for which change returns false.
func (c context) each(change func(*domain) bool) context {
	cases := make([]domain, 0, len(c.cases))
	for _, d := range c.cases {
		if change(&d) {
			cases = append(cases, d)
		} else {
			c.magnitudes = slices.Concat(c.magnitudes, d.magnitudes)
		}
	}
	c.cases = cases
	return c
}

// union joins two parts of c.
func (c context) union(x, y context) context {
	if c.vague = max(x.vague, y.vague); len(x.cases)+len(y.cases) > maxCases {
		c.vague++
	} else {
		c.cases, c.magnitudes = slices.Concat(x.cases, y.cases), slices.Concat(x.magnitudes, y.magnitudes[len(c.magnitudes):])
	}
	return c
}

// compared narrows c to where the source's x + gap <= y holds.
func (h *hoister) compared(c context, x, y *ir.Value, gap int64) context {
	opaque := func(v *ir.Value) bool { return !h.has(v) && !h.isCounter(v) }
	usable := h.facts.Of(y).Ordered(y.Type)
	if (!usable || h.poly(x).Mentions(opaque) || h.poly(y).Mentions(opaque)) && h.onCountersOnly(x, 8) && h.onCountersOnly(y, 8) {
		c.vague++
	}
	if !usable {
		return c
	}
	if !h.facts.Of(x).Ordered(x.Type) {
		c = h.ordered(c, h.f.Zero(ir.I64), x, 0)
	}
	return h.ordered(c, x, y, gap)
}

// ordered narrows c to where x + gap <= y, both taken as signed.
func (h *hoister) ordered(c context, x, y *ir.Value, gap int64) context {
	if h.splits(x, ir.Max) {
		return h.ordered(h.ordered(c, x.Arg(0), y, gap), x.Arg(1), y, gap)
	}
	if h.splits(y, ir.Min) {
		return h.ordered(h.ordered(c, x, y.Arg(0), gap), x, y.Arg(1), gap)
	}
	return c.each(func(d *domain) bool {
		p, q := h.exact(x, d), h.exact(y, d)
		return h.constrain(d, q.Sub(p).Sub(poly.Const(gap)))
	})
}

// splits reports whether v is a Min or Max, as code says, that is best seen as two bounds.
func (h *hoister) splits(v *ir.Value, code ir.Code) bool {
	return v.Is(code) && v.Type.IsSigned() && !h.has(v) && (!v.Arg(0).Is(code) || !v.Arg(1).Is(code))
}

// constrain adds p >= 0 to d, with what follows for outer atoms. It returns
// false if that leaves d empty.
func (h *hoister) constrain(d *domain, p poly.Poly) bool {
	atom := h.innermost(p)
	if !tame(p) || len(d.bounds) >= maxBounds {
		return true
	}
	if atom == nil {
		return h.escape(d, literal{poly: p.Scale(-1).Sub(poly.Const(1))})
	}
	coef, rest, linear := p.Linear(atom)
	n, constant := coef.Int()
	if !linear || !constant {
		d.scaled = append(slices.Clip(d.scaled), p)
		return true
	}
	others := d.bounds
	for _, other := range others {
		if other.atom == atom && other.coef == n && h.signOf(rest.Sub(other.rest), false) > 0 {
			return true
		}
	}
	d.bounds = append(slices.Clip(d.bounds), bound{atom, n, rest})
	for _, other := range others {
		if other.atom == atom && other.coef*n < 0 && !h.constrain(d, rest.Scale(abs(other.coef)).Add(other.rest.Scale(abs(n)))) {
			return false
		}
	}
	return true
}

// escape notes that d is empty if l holds. It returns false if l always does.
func (h *hoister) escape(d *domain, l literal) bool {
	if l.cond == nil && !h.computable(clause{l}) {
		return true
	}
	escapes, always := h.or(d.escapes, clause{l})
	d.escapes = escapes
	return !always
}

func abs(n int64) int64 { return max(n, -n) }
