package vector

// This file guesses a carried value in all lanes at once. The body then checks
// the guess, as each lane must leave what the next was given; if one does not, the
// step goes lane by lane. So a guess may ignore overflow and rounding.
//
// In a dynamic program, an iteration takes v to max(v+a, c), and two of those
// make another: a scan of (a, c) gives all lanes. Running the body on a very low
// and a very high v shows c and a.
//
// A hash takes v to a*v + c, and those compose too. Running the body
// on 0 and 1 shows c and a. As integers wrap, that guess is always right.
//
// A float sum that stays between two powers of two rounds every term to a
// multiple of one unit. Adding the terms to any number in that range shows those
// multiples, and their sums are exact in any order.

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
)

// A shape says by which operations a carried value becomes its next.
type shape struct {
	isDelay  bool // none: the next does not need it
	isOdd    bool // one that is not listed here
	isFloat  bool
	isSigned bool // and so wide that a very high and a very low value are far from any real one
	moves    bool // sums, or a choice that may drop it
	scales   bool // integers only
	fuses    bool
	min, max bool
}

// isLinear reports whether an integer goes to a*v + c, for some other a than 0 and 1.
func (s shape) isLinear() bool { return s.scales && !s.min && !s.max }

func (s shape) isGuessable() bool {
	switch {
	case s.isOdd || s.min && s.max:
		return false
	case s.isFloat:
		return s.moves && !s.min && !s.max
	}
	return s.isLinear() || s.isSigned && !s.scales && (s.moves || s.min || s.max)
}

// scanCycles estimates one level of the scan, for one register.
func (s shape) scanCycles() float64 {
	switch {
	case s.isLinear():
		return 3
	case s.moves:
		return 2
	}
	return 1
}

func (r *relay) shapeOf(k int) shape {
	t, own := r.param(k).Type, slots(1)<<k
	s := shape{isDelay: r.needs[r.next(k)]&own == 0, isFloat: t.IsFloat(), isOdd: t.IsBool(), isSigned: t == ir.I32 || t == ir.I64}
	needs := func(v *ir.Value) bool { return r.needs[v]&own != 0 }
	for op := range (&ir.Block{Ops: r.leadingTo(own)}).All() {
		switch first := slices.IndexFunc(op.Args, needs); {
		case op.Code == ir.If || op.Code == ir.Select:
			s.moves, s.isOdd = true, s.isOdd || first == 0
		case op.Regions != nil || op.Code == ir.Break:
			s.isOdd = true
		case first < 0 || op.Code == ir.Yield:
		case op.Code == ir.Min || op.Code == ir.Max:
			s.min, s.max = s.min || op.Code == ir.Min, s.max || op.Code == ir.Max
		case op.Code == ir.Add && !needs(op.Args[1-first]), op.Code == ir.Sub && !needs(op.Args[1]), op.Code == ir.FMA && first == 2:
			s.moves, s.fuses = true, s.fuses || op.Code == ir.FMA
		case t.IsInt() && (op.Code == ir.Add || op.Code == ir.Sub || op.Code == ir.Mul && !needs(op.Args[1-first]) || op.Code == ir.Shl && !needs(op.Args[1])):
			s.scales = true
		default:
			s.isOdd = true
		}
	}
	return s
}

// A float sum is guessed only in a long loop, as a small one keeps passing
// powers of two. A fused one is slower to wait for, so it gains sooner.
const fewestFusedTerms, fewestTerms = 512, 8192

// fewestTrips returns the length from which the loop's steps beat its scalar form.
func (v *vectorizer) fewestTrips() int64 {
	switch {
	case !v.relay.isFloatSums() || v.relayPays(v.loop.Lanes):
		return int64(v.loop.Lanes)
	case v.relay.fuses():
		return fewestFusedTerms
	}
	return fewestTerms
}

// isFloatSums reports whether the loop carries only float sums, and few enough
// that guessing each in turn is faster than waiting for all at once.
func (r *relay) isFloatSums() bool {
	return (len(r.chains) == 1 || len(r.chains) == 2 && r.fuses()) &&
		!slices.ContainsFunc(r.chains, func(c chain) bool { return !c.shape.isFloat || !c.shape.isGuessable() })
}

func (r *relay) fuses() bool {
	return slices.ContainsFunc(r.chains, func(c chain) bool { return c.shape.fuses })
}

// mayBeLongSum reports whether the loop is a float sum that guessing could speed up.
func (v *vectorizer) mayBeLongSum() bool {
	trips, isConstant := v.loop.ConstantTrips()
	return v.relay.isFloatSums() && v.narrow >= 4 && v.isContiguous() && !cost.HasDataBounds(v.loop) && (!isConstant || trips >= fewestTerms)
}

// anchorsOf returns, for each float, the middle of the two powers of two around it.
func anchorsOf(b *ir.Builder, values tuple) tuple {
	anchors := slices.Clone(values)
	for k, x := range values {
		if t := x.Type; t.IsFloat() {
			bits := b.Bitcast(t.Unsigned().Elem(), x)
			power := b.And(bits, b.Func.Const(bits.Type, t.FromFloat(math.Inf(-1))))
			anchors[k] = b.Bitcast(t.Elem(), b.Or(power, b.Func.Const(bits.Type, t.FromFloat(1.5)^t.FromFloat(1))))
		}
	}
	return anchors
}

// guess gives a chain's value to each lane, and returns it and its anchor after the last.
func (w *widener) guess(c chain, first, anchor *ir.Value) (next, nextAnchor *ir.Value) {
	k := c.list()[0]
	param := w.relay.param(k)
	run := func(before *ir.Value) *ir.Value {
		w.values[param] = before
		w.run(c.ops)
		return w.vector(w.relay.next(k))
	}
	if c.shape.isLinear() {
		return w.handOn(k, first, w.solveLinear(first, run)), anchor
	}
	var after *ir.Value
	if c.shape.isFloat {
		sums := runningSums(w.Builder, w.Sub(run(anchor), anchor))
		after = w.Add(first, sums)
		w.handOn(k, first, after)
		next = w.Add(first, w.Shuffle(w.lanes, always(w.lanes-1), sums)) // sooner than the last lane of after
	} else {
		after = w.guessExtremes(c.shape, first, run)
		next = w.handOn(k, first, after)
	}
	before, bits := w.get(param), first.Type.Signed().Elem()
	wrong := w.Ne(w.Bitcast(bits, run(before)), w.Bitcast(bits, after))
	found := w.Rarely(w.Value(ir.Any, ir.Bool, wrong), func() tuple {
		before, after := w.chainByLanes(c, one(first))
		return slices.Concat(before, after, anchorsOf(w.Builder, after))
	}, func() tuple { return tuple{before, next, anchor} })

	w.values[param] = found[0]
	return found[1], found[2]
}

func (w *widener) solveLinear(first *ir.Value, run func(*ir.Value) *ir.Value) *ir.Value {
	zero, unit := w.Func.Zero(first.Type), w.Func.Int(first.Type, 1)
	c := run(zero)
	steps := sklansky(w.Builder, tuple{w.Sub(run(unit), c), c}, tuple{unit, zero}, func(x, y tuple) tuple {
		return tuple{w.Mul(x[0], y[0]), w.Add(w.Mul(x[1], y[0]), y[1])}
	})
	return w.Add(w.Mul(first, steps[0]), steps[1])
}

func (w *widener) guessExtremes(s shape, first *ir.Value, run func(*ir.Value) *ir.Value) *ir.Value {
	t, extreme := first.Type, ir.Max
	far := int64(1) << (t.Bits() - 2 - log2(w.lanes)) // all lanes together may move by that, and not overflow
	if s.min {
		extreme, far = ir.Min, -far
	}
	high, low, zero := w.Func.Int(t, far), w.Func.Int(t, -far), w.Func.Zero(t)
	if !s.moves {
		return w.Apply(extreme, first, sklansky(w.Builder, one(run(low)), one(low), func(x, y tuple) tuple { return one(w.Apply(extreme, x[0], y[0])) })[0])
	}
	steps := sklansky(w.Builder, tuple{w.Sub(run(high), high), run(low)}, tuple{zero, low}, func(x, y tuple) tuple {
		return tuple{w.Add(x[0], y[0]), w.Apply(extreme, w.Add(x[1], y[0]), y[1])}
	})
	return w.Apply(extreme, w.Add(first, steps[0]), steps[1])
}
