package vector

// This file decides how a plain loop ends, as its length is seldom a multiple of its step.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

func (v *vectorizer) loopWithoutTotals(b *ir.Builder) {
	lo, hi := v.loop.Args[0], v.loop.Args[1]
	if !v.updatesRows() {
		v.tail(b, v.head(b))
		return
	}
	spare := b.WithInt(ir.Sub, b.Trips(lo, hi), int64(v.narrow))
	b.Rarely(b.Lt(spare, b.Int(0)), func() tuple { v.tail(b, lo); return nil }, func() tuple { v.overlappingSteps(b, spare); return nil })
}

func plainStep(w *widener, _ tuple) tuple { return w.region(w.loop.Body()) }

// head emits the whole steps, and returns the index after them.
func (v *vectorizer) head(b *ir.Builder) *ir.Value {
	lo, hi, lanes := v.loop.Args[0], v.loop.Args[1], v.loop.Lanes
	switch {
	case v.endsMasked():
		end, _ := v.streamingSteps(b, v.narrow, nil, plainStep)
		return end
	case v.isRepeatable(): // the last vector overlaps the one before
		trips := b.Trips(lo, hi)
		covered := b.Select(b.Lt(trips, b.Int(int64(lanes))), b.Int(0), trips)
		b.Each(b.Int(0), covered, func(k *ir.Value) {
			i := b.Add(lo, b.Min(k, b.WithInt(ir.Sub, trips, int64(lanes))))
			plainStep(v.newWidener(b, lanes, i, allLanes(b, lanes)), nil)
		}).Imm = int64(lanes)
		return b.Add(lo, covered)
	}
	end, _ := v.wholeSteps(b, lanes, lo, hi, nil, plainStep)
	return end
}

// tail emits the iterations from lo on, which do not fill a step.
func (v *vectorizer) tail(b *ir.Builder, lo *ir.Value) {
	hi := v.loop.Args[1]
	if v.endsMasked() {
		v.maskedTail(b, lo)
		return
	}
	if short := v.shortLanes(); short > 0 {
		lo, _ = v.wholeSteps(b, short, lo, hi, nil, plainStep)
	}
	b.Each(lo, hi, func(i *ir.Value) { b.Inline(v.loop.Body(), i) })
}

// maskedTail covers the iterations from lo on. Without mask registers a masked store is
// slow, so where it can, the last vector overlaps the one before instead.
func (v *vectorizer) maskedTail(b *ir.Builder, lo *ir.Value) {
	hi, lanes := v.loop.Args[1], v.tailLanes()
	masked := func() tuple { return v.maskedSteps(b, lanes, lo, hi, nil, plainStep) }
	if v.machine.VectorBytes >= maskRegisterBytes || v.isMostlyMasked() || v.loop.EnclosingLoop() == nil || !v.isRepeatable() || hasLoop(v.loop) {
		masked()
		return
	}
	last := b.WithInt(ir.Sub, hi, int64(lanes))
	b.Rarely(b.Lt(b.Trips(v.loop.Args[0], hi), b.Int(int64(lanes))), masked, func() tuple {
		return v.steps(b, lanes, lo, b.Trips(lo, hi), nil, func(i, _ *ir.Value, _ tuple) tuple {
			return plainStep(v.newWidener(b, lanes, b.Min(i, last), allLanes(b, lanes)), nil)
		})
	})
}

// tailLanes fills one register with the widest type, where the masked accesses allow it.
func (v *vectorizer) tailLanes() int {
	widest := 1
	for x := range v.needed {
		widest = max(widest, x.Type.Size())
	}
	if v.narrow*widest > v.machine.VectorBytes && v.narrow > 4 && v.isContiguous() && !hasLoop(v.loop) {
		return v.narrow / 2
	}
	return v.narrow
}

// updatesRows reports whether the loop is a small one that changes row after
// row in place, and does all its reading of an array before it writes.
func (v *vectorizer) updatesRows() bool {
	const smallBody, wideVector = 12, 32 // cycles, bytes
	_, isConstant := v.loop.ConstantTrips()
	if isConstant || v.loop.EnclosingLoop() == nil || !v.loop.Has(ir.Independent) || v.loop.Effects() != ir.Reads|ir.Writes || v.loop.HasLoop() ||
		v.machine.VectorBytes < wideVector || cycles(v.loop.Body()) > smallBody || !v.isContiguous() || v.isRepeatable() || v.reloadsItsStores() {
		return false
	}
	stores := v.loop.Find((*ir.Op).IsWrite)
	return !slices.ContainsFunc(stores, func(store *ir.Op) bool {
		later := &ir.Block{Ops: store.Block.Ops[store.Position()+1:]}
		return store.Code != ir.Store || store.Block != v.loop.Body() || !v.varies(store.Args[1]) || v.mayStream(store) ||
			later.Contains(func(op *ir.Op) bool { return op.Code == ir.Load && v.aliases.MayAlias(op.Args[0], store.Args[0]) })
	})
}

// overlappingSteps covers one vector and some spare iterations without a tail. The last step
// overlaps the one before, so it is computed first and stored last.
func (v *vectorizer) overlappingSteps(b *ir.Builder, spare *ir.Value) {
	lo, lanes, emitted := v.loop.Args[0], v.narrow, len(b.Block.Ops)
	step := func(i, _ *ir.Value, _ tuple) tuple {
		return plainStep(v.newWidener(b, lanes, i, allLanes(b, lanes)), nil)
	}
	step(b.Add(lo, spare), nil, nil)
	held := slices.DeleteFunc(slices.Clone(b.Block.Ops[emitted:]), func(op *ir.Op) bool { return op.Code != ir.Store })
	for _, op := range held {
		op.Remove()
	}
	v.steps(b, lanes, lo, spare, nil, step)
	b.Block.Append(held...)
}

func (v *vectorizer) endsMasked() bool { return v.isMostlyMasked() || v.masksWell() }

// masksWell reports whether a masked tail beats narrower vectors and scalar code.
func (v *vectorizer) masksWell() bool {
	const stallCycles, maskShuffleCycles = 15, 3
	scalar, masked := cycles(v.loop.Body()), 0.0
	for _, op := range v.loop.Find(v.isVectorAccess) {
		switch g := v.groups[op]; {
		case !v.hasMaskedAccess(op.AccessType()):
			masked += 1.5 * float64(v.narrow)
		case v.isAdjacent(op):
		case v.readsWindows(op, false), g != nil && g.dense:
			masked += maskShuffleCycles
		default:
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
