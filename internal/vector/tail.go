package vector

// This file decides how a plain loop ends, as its length is seldom a multiple of its step.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

func (v *vectorizer) loopWithoutTotals(b *ir.Builder) {
	lo, hi, lanes := v.loop.Args[0], v.loop.Args[1], v.loop.Lanes
	do := func(w *widener, _ []*ir.Value) []*ir.Value { return w.region(v.loop.Body()) }
	switch {
	case v.isMostlyMasked() || v.masksWell():
		lo, _ = v.streamingSteps(b, v.narrow, nil, do)
		end, _ := v.wholeSteps(b, lanes, lo, hi, nil, do)
		v.maskedSteps(b, v.narrow, end, hi, nil, do)
		return
	case v.isRepeatable(): // the last vector overlaps the one before
		trips := b.Trips(lo, hi)
		covered := b.Select(b.Lt(trips, b.Int(int64(lanes))), b.Int(0), trips)
		b.Each(b.Int(0), covered, func(k *ir.Value) {
			i := b.Add(lo, b.Min(k, b.WithInt(ir.Sub, trips, int64(lanes))))
			do(v.newWidener(b, lanes, i, allLanes(b, lanes)), nil)
		}).Imm = int64(lanes)
		lo = b.Add(lo, covered)
	default:
		lo, _ = v.wholeSteps(b, lanes, lo, hi, nil, do)
	}
	if short := v.shortLanes(); short > 0 {
		lo, _ = v.wholeSteps(b, short, lo, hi, nil, do)
	}
	b.Each(lo, hi, func(i *ir.Value) { b.Inline(v.loop.Body(), i) })
}

// masksWell reports whether a masked tail beats narrower vectors and scalar code.
func (v *vectorizer) masksWell() bool {
	const stallCycles = 15
	scalar, masked := cycles(v.loop.Body()), 0.0
	for _, op := range v.loop.Find(v.isVectorAccess) {
		if !v.isAdjacent(op) || !v.hasMaskedAccess(op.AccessType()) {
			masked += 1.5 * float64(v.narrow)
		}
	}
	// A masked store is not forwarded to the next run's load.
	if v.loop.EnclosingLoop() != nil && !v.isRepeatable() {
		masked += stallCycles
	}
	if v.reloadsItsStores() && !hasLoop(v.loop) {
		return false
	}
	return hasLoop(v.loop) || masked < scalar*float64(v.narrow/4+1)
}

// largeBody, in cycles, is not worth another copy for a small gain.
const largeBody = 60

// reloadsItsStores reports whether the next run of the loop is sure to read what this one writes.
func (v *vectorizer) reloadsItsStores() bool {
	outer := v.loop.EnclosingLoop()
	if outer == nil || v.isRepeatable() {
		return false
	}
	moves := func(atom *ir.Value) bool { return outer.Defines(atom) && !v.isIndex(atom) }
	return slices.ContainsFunc(v.loop.Body().Ops, func(op *ir.Op) bool {
		return op.Code == ir.Store && !v.isPrivate(op.Args[0]) && !v.polys.Of(op.Args[1]).Mentions(moves)
	})
}

// shortLanes returns the width of the unmasked steps that a scalar tail starts
// with, or 0 if they would not pay for their code.
func (v *vectorizer) shortLanes() int {
	lanes := max(4, v.narrow/4)
	for _, g := range v.groups {
		lanes = max(lanes, floorPowerOfTwo(len(g.members)))
	}
	if lanes >= v.loop.Lanes || cycles(v.loop.Body()) > largeBody {
		return 0
	}
	return lanes
}

// isRepeatable reports whether running an iteration twice does no harm.
func (v *vectorizer) isRepeatable() bool {
	var read, written []*ir.Value
	for op := range v.loop.Nested() {
		if !op.IsAccess() || v.isPrivate(op.Args[0]) {
			continue
		}
		if op.Code != ir.Store && !slices.Contains(read, op.Args[0]) {
			read = append(read, op.Args[0])
		}
		if op.Code != ir.Load && !slices.Contains(written, op.Args[0]) {
			written = append(written, op.Args[0])
		}
	}
	return !slices.ContainsFunc(read, func(p *ir.Value) bool {
		return slices.ContainsFunc(written, func(q *ir.Value) bool { return v.aliases.MayAlias(p, q) })
	})
}
