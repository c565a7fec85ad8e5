package schedule

// This file infers bounds: which iterations of a producer's loop one iteration
// of a consumer's loop needs. Each counter in a subscript gives way to each of
// its bounds, innermost first, and what holds for all the reads remains:
//
//	t[y+dy], y = 32*y0+y1, y1 < min(32, h-32*y0), dy < 3  =>  32*y0 .. min(32*y0+33, h+1)

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxLimits is the most bounds that are kept for one side of a subscript.
const maxLimits = 16

// A window is a range of a producer's loop that moves with a consumer's loop.
type window struct {
	start  poly.Poly
	lasts  []poly.Poly // no counter past any of these is needed
	length poly.Poly   // at most; it stays the same as the window moves
}

// A need is a value of a producer's counter, and the read that needs it.
type need struct {
	counter poly.Poly
	read    *ir.Op
	*prover
}

// windowOver returns the window that holds all the needs of an iteration of
// consumer, or nil if no window moves.
func windowOver(consumer *ir.Op, needs []need) *window {
	starts, lasts := commonLimits(consumer, needs, -1), commonLimits(consumer, needs, 1)
	scope := needs[0].Scope
	isCounter := func(v *ir.Value) bool { return depend.IsCounter(v) && scope.Varies(v) }
	var best *window
	for _, negated := range starts {
		for _, last := range lasts {
			w := &window{negated.Scale(-1), lasts, last.Add(negated).Add(one)}
			if w.start.Mentions(scope.Varies) && !w.length.Mentions(isCounter) && (best == nil || w.isSimplerThan(best)) {
				best = w
			}
		}
	}
	return best
}

func (w *window) isSimplerThan(other *window) bool {
	_, terms := w.length.Constant()
	_, others := other.length.Constant()
	return len(terms) < len(others)
}

// commonLimits returns upper bounds on sign times every need.
func commonLimits(consumer *ir.Op, needs []need, sign int64) (limits []poly.Poly) {
	var clamped []need
	for i, n := range needs {
		free := unclamped(n.Scope, n.counter, consumer.Defines)
		if !free.Equal(n.counter) {
			clamped = append(clamped, n)
		}
		if own := upperLimits(n.Scope, consumer, n.read, free.Scale(sign)); i == 0 {
			limits = own
		} else {
			limits = joinLimits(limits, own)
		}
	}
	return slices.DeleteFunc(limits, func(limit poly.Poly) bool {
		return slices.ContainsFunc(clamped, func(n need) bool { return !n.proves(n.read.Block, limit.Sub(n.counter.Scale(sign))) })
	})
}

// joinLimits returns the greater of each two bounds that differ by a constant.
func joinLimits(these, those []poly.Poly) (joined []poly.Poly) {
	for _, this := range these {
		for _, that := range those {
			if more, ok := that.Sub(this).Int(); ok {
				joined = append(joined, this.Add(poly.Const(max(more, 0))))
				break
			}
		}
	}
	return joined
}

// upperLimits returns bounds on p, a value at read, that are known when an iteration of consumer starts.
func upperLimits(scope *depend.Scope, consumer, read *ir.Op, p poly.Poly) []poly.Poly {
	limits := []poly.Poly{p}
	for _, loop := range slices.Backward(loopsFrom(consumer, read)[1:]) {
		var wider []poly.Poly
		for _, limit := range limits {
			coef, rest, linear := limit.Linear(loop.Index())
			switch slope, constant := coef.Int(); {
			case !linear || !constant:
				continue
			case slope > 0:
				limit = rest.Add(scope.Poly(loop.Args[1]).Sub(one).Scale(slope))
			case slope < 0:
				limit = rest.Add(scope.Poly(loop.Args[0]).Scale(slope))
			}
			wider = appendChoices(wider, scope, consumer, limit)
		}
		limits = wider
	}
	late := func(v *ir.Value) bool { return v != consumer.Index() && consumer.Defines(v) }
	return slices.DeleteFunc(limits, func(limit poly.Poly) bool { return limit.Mentions(late) })
}

// appendChoices appends limit, with each minimum that it adds and each maximum
// that it subtracts replaced by either argument, if consumer computes them or they are a tile's size.
func appendChoices(limits []poly.Poly, scope *depend.Scope, consumer *ir.Op, limit poly.Poly) []poly.Poly {
	if len(limits) == maxLimits {
		return limits
	}
	for _, t := range limit {
		if v := extremum(t, ir.Min); v != nil && (consumer.Defines(v) || isTileSize(v)) {
			for _, arg := range v.Def.Args {
				limits = appendChoices(limits, scope, consumer, limit.Add(scope.Poly(arg).Sub(poly.Atom(v)).Scale(t.Coef)))
			}
			return limits
		}
	}
	return append(limits, limit)
}

func isTileSize(v *ir.Value) bool { return v.Is(ir.Min) && (v.Arg(0).IsConst() || v.Arg(1).IsConst()) }

// extremum returns t's only atom if t adds one that code gives, Min or Max, or subtracts the other kind.
func extremum(t poly.Term, code ir.Code) *ir.Value {
	if len(t.Atoms) != 1 || t.Atoms[0].Type != ir.I64 {
		return nil
	}
	if v := t.Atoms[0]; (v.Is(ir.Min) || v.Is(ir.Max)) && v.Is(code) == (t.Coef > 0) {
		return v
	}
	return nil
}

// unclamped returns p with u in place of each min(u, c) and max(u, c), where only u varies.
func unclamped(scope *depend.Scope, p poly.Poly, varies func(*ir.Value) bool) poly.Poly {
	return p.Substitute(func(v *ir.Value) poly.Poly {
		if v.Type == ir.I64 && (v.Is(ir.Min) || v.Is(ir.Max)) {
			for k, arg := range v.Def.Args {
				if varies(arg) && !varies(v.Arg(1-k)) {
					return unclamped(scope, scope.Poly(arg), varies)
				}
			}
		}
		return poly.Atom(v)
	})
}
