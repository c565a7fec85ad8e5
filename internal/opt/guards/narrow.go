package guards

// This file adds guards that are not needed for safety, but settle how wide some
// arithmetic must be: an int32 index may be widened, and a counter or a weight narrowed.

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

// isNarrowIndex reports whether v widens int32 arithmetic, which may wrap.
func isNarrowIndex(v *ir.Value) bool {
	return v.Is(ir.Convert) && v.Arg(0).Type == ir.I32 && isRingOperation(v.Arg(0))
}

func isRingOperation(v *ir.Value) bool { return v.Is(ir.Add) || v.Is(ir.Sub) || v.Is(ir.Mul) }

// unwrapped returns the int32 v as a polynomial, which is right modulo 2^32.
func (h *hoister) unwrapped(v *ir.Value, depth int) poly.Poly {
	switch {
	case v.IsConst():
		return h.polys.Of(v)
	case v.Is(ir.Convert) && v.Arg(0).Type == ir.I64:
		return h.polys.Of(v.Arg(0))
	case depth == 0 || !isRingOperation(v):
		return poly.Atom(v)
	}
	x, y := h.unwrapped(v.Arg(0), depth-1), h.unwrapped(v.Arg(1), depth-1)
	switch {
	case v.Is(ir.Add):
		return x.Add(y)
	case v.Is(ir.Sub):
		return x.Sub(y)
	case len(x)*len(y) > maxTerms:
		return poly.Atom(v)
	}
	return x.Mul(y)
}

// hoistWidened hoists a Bounds of a narrow index, and shows that nothing in that wraps.
func (h *hoister) hoistWidened(check *ir.Op, c context) bool {
	index := check.Args[0]
	p, limit := h.unwrapped(index.Arg(0), 6), poly.Atom(h.builder.Int(math.MaxInt32))
	ok := h.require(c, func(d *domain) formula {
		return h.both(h.within(p, check.Args[1], 1, d), h.nonNegative(limit.Sub(p), d))
	})
	if ok && index.Def.Block == check.Block && !h.has(index) {
		h.widened[check] = p
	}
	return ok
}

// widen computes in 64 bits the indices that hoistWidened has vouched for.
func (p *placer) widen() {
	if len(p.widened) == 0 {
		return
	}
	with := map[*ir.Value]*ir.Value{}
	ir.Rewrite(p.f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		index, vouched := p.widened[op]
		if vouched {
			with[op.Args[0]] = index.Emit(b)
		}
		for i, arg := range op.Args {
			if v, ok := with[arg]; ok {
				op.Args[i] = v
			}
		}
		return nil, vouched
	})
}

// invite asks for entry values to be small where that lets a vector unit do op in
// 32 bits or fewer.
func (h *hoister) invite(op *ir.Op) {
	if !op.Code.IsArithmetic() || op.Args[0].Type != ir.I64 {
		return
	}
	switch t := op.Result().Type; {
	case t.IsFloat():
		h.limitCounters(op.Args[0])
	case t.IsInt() && t.Size() <= 2:
		h.limitWeights(op.Args[0], false)
	case t == ir.Bool:
		h.limitWeights(op.Args[0], true)
		h.limitWeights(op.Args[1], true)
	}
}

// limitCounters is for a value that becomes a float.
func (h *hoister) limitCounters(v *ir.Value) {
	if p := h.polys.Of(v); p.Mentions(h.isCounter) && !h.facts.Of(v).Fits(ir.I32) {
		magnitude, _ := h.magnitude(p)
		for _, t := range magnitude {
			if len(t.Atoms) == 1 {
				h.factors.add(t.Atoms)
			}
		}
	}
}

// A mixture is an expression in bytes from memory and in entry values, such as
// (a*alpha + b*(255-alpha)) / 255.
type mixture struct {
	weights  []*ir.Value
	hasBytes bool
	ordered  bool // some operation needs more than the low bits
	budget   int
}

// limitWeights takes the entry values in a mixture to be small, as pixel weights are.
func (h *hoister) limitWeights(v *ir.Value, ordered bool) {
	m := mixture{ordered: ordered, budget: 48}
	if h.has(v) || !h.mixes(v, &m) || !m.hasBytes || !m.ordered {
		return
	}
	for _, weight := range m.weights {
		for _, t := range h.polys.Of(weight) {
			for i := range t.Atoms {
				h.weights.add(t.Atoms[i : i+1])
			}
		}
	}
}

func (h *hoister) mixes(v *ir.Value, m *mixture) bool {
	switch m.budget--; {
	case v.Type == ir.Bool:
		return true
	case h.has(v):
		m.weights = append(m.weights, v)
		return true
	case v.Is(ir.Convert) && v.Arg(0).Is(ir.Load):
		m.hasBytes = true
		return h.facts.Of(v).Within(ranges.Range{Lo: math.MinInt8, Hi: math.MaxUint8})
	case m.budget < 0 || v.Def == nil || !v.Def.Code.IsArithmetic() || v.Type != ir.I64 || v.Is(ir.Xor) || v.Is(ir.Rem):
		return false // the last two suggest a hash, whose constants are large
	}
	m.ordered = m.ordered || !ranges.KeepsLowBits(v.Def.Code)
	return !slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return !h.mixes(arg, m) })
}
