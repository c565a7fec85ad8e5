package vector

// This file vectorises Reduce and Scan, keeping their fixed shapes.

import (
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// A tuple holds a vector for each accumulator.
type tuple = reduce.Tuple

func splatAll(b *ir.Builder, scalars tuple, lanes int) tuple {
	vectors := make(tuple, len(scalars))
	for i, x := range scalars {
		vectors[i] = b.Splat(x, lanes)
	}
	return vectors
}

// shuffleAll shuffles the matching members of the tuples.
func shuffleAll(b *ir.Builder, lanes int, pick func(l int) int, tuples ...tuple) tuple {
	result := make(tuple, len(tuples[0]))
	for i, like := range tuples[0] {
		var sources []*ir.Value
		for _, t := range tuples {
			sources = append(sources, asNumbers(b, t[i]))
		}
		result[i] = asType(b, like.Type, b.Shuffle(lanes, pick, sources...))
	}
	return result
}

func from(start int) func(l int) int { return func(l int) int { return start + l } }

func always(lane int) func(l int) int { return func(int) int { return lane } }

func (v *vectorizer) combine(b *ir.Builder, x, y tuple) tuple {
	lanes := x[0].Type.Lanes()
	if lanes == 1 {
		return reduce.Combine(b, v.loop, x, y)
	}
	return v.newWidener(b, lanes, nil, allLanes(b, lanes)).region(v.loop.Regions[1], slices.Concat(x, y)...)
}

// accumulate emits the body of a Reduce.
func (w *widener) accumulate(acc tuple) tuple {
	if w.products == nil {
		mask := w.mask
		return w.SelectAll(mask, w.region(w.loop.Body(), acc...), acc)
	}
	w.region(w.loop.Body(), splatAll(w.Builder, reduce.Identities(w.loop), w.lanes)...)
	return w.addProducts(acc)
}

func (v *vectorizer) reduction(b *ir.Builder) tuple {
	op := v.loop
	if trips, _ := op.ConstantTrips(); trips == int64(op.Lanes) {
		return v.reduceBlock(b, op.Args[0], op.Args[1])
	}
	return v.unlessShort(b, func() tuple {
		if op.Has(ir.Exact) {
			return v.reduceBlock(b, op.Args[0], op.Args[1])
		}
		return reduce.Blocks(b, op, func(lo, hi *ir.Value) tuple { return v.reduceBlock(b, lo, hi) })
	})
}

// accumulators emits the identities, in as many lanes as the shape has, or for an exact Reduce, as a step fills.
func (v *vectorizer) accumulators(b *ir.Builder) tuple {
	if v.loop.Has(ir.Exact) {
		return splatAll(b, reduce.Identities(v.loop), v.loop.Lanes/v.productLanes)
	}
	return splatAll(b, reduce.Identities(v.loop), ir.ReduceLanes)
}

// reduceStep takes the first lanes of the accumulators and, if it is narrower than they are,
// puts them back last. The fold by halves pairs the same lanes however far they
// have been rotated, so nothing needs to undo that.
func (w *widener) reduceStep(acc tuple) tuple {
	lanes, width := w.lanes/w.productLanes, acc[0].Type.Lanes()
	if lanes >= width {
		return w.accumulate(acc)
	}
	return shuffleAll(w.Builder, width, from(lanes), acc, w.accumulate(shuffleAll(w.Builder, lanes, from(0), acc)))
}

// reduceBlock emits the total of iterations lo..hi, which are one block unless the Reduce is exact.
func (v *vectorizer) reduceBlock(b *ir.Builder, lo, hi *ir.Value) tuple {
	end, acc := v.fillLanes(b, lo, hi, v.accumulators(b))
	return v.scalarTail(b, end, hi, v.foldByHalves(b, acc))
}

func (v *vectorizer) scalarTail(b *ir.Builder, lo, hi *ir.Value, totals tuple) tuple {
	if lo == hi {
		return totals
	}
	return reduce.Chain(b, v.loop, lo, hi, totals)
}

// fillLanes adds iterations from lo on to acc, and says where it stopped: at hi, unless the Reduce is exact.
func (v *vectorizer) fillLanes(b *ir.Builder, lo, hi *ir.Value, acc tuple) (*ir.Value, tuple) {
	op, do := v.loop, (*widener).reduceStep
	if trips, _ := op.ConstantTrips(); trips == int64(op.Lanes) {
		return hi, do(v.newWidener(b, op.Lanes, lo, allLanes(b, op.Lanes)), acc)
	}
	end, acc := v.wholeSteps(b, op.Lanes, lo, hi, acc, do)
	switch {
	case v.endsByLanes():
		acc = v.scalarSteps(b, end, hi, acc)
	case op.Has(ir.Exact) && !v.endsMasked():
		if op.Lanes > v.narrow && !hasLoop(op) {
			end, acc = v.wholeSteps(b, v.narrow, end, hi, acc, do)
		}
		return end, acc
	case op.Lanes <= 2*v.narrow && !v.isMostlyMasked() && v.hasMaskedAccess(ir.F32) && !hasLoop(op) && v.isContiguous():
		acc = v.lastStep(b, end, hi, acc, do)
	case cost.HasDataBounds(op) && v.hasMaskedAccess(ir.F32) && !hasLoop(op) && v.isContiguous(): // wide steps mispredict least
		acc = v.maskedSteps(b, min(op.Lanes, v.narrow*cacheLine/v.machine.VectorBytes), end, hi, acc, do)
	default:
		acc = v.maskedSteps(b, v.narrow, end, hi, acc, do)
	}
	return hi, acc
}

// endsByLanes reports whether the tail of a shaped Reduce goes through memory, for want of masked loads.
func (v *vectorizer) endsByLanes() bool {
	return !v.loop.Has(ir.Exact) && !v.hasMaskedAccess(ir.F32) && !v.endsMasked() && !slices.Contains(ir.Types(v.loop.Results), ir.Bool)
}

// scalarSteps runs fewer iterations than acc has lanes, each on its own lane in
// memory. It is the tail of a Reduce on a machine that has no masked loads.
func (v *vectorizer) scalarSteps(b *ir.Builder, lo, hi *ir.Value, acc tuple) tuple {
	arrays, result := make([]laneArray, len(acc)), make(tuple, len(acc))
	for k := range acc {
		arrays[k] = spread(b, acc[k])
	}
	b.Each(b.Int(0), b.Trips(lo, hi), func(lane *ir.Value) {
		var old tuple
		for _, a := range arrays {
			old = append(old, a.get(lane))
		}
		for k, x := range reduce.Step(b, v.loop, b.Add(lo, lane), old) {
			arrays[k].set(lane, x)
		}
	})
	for k, a := range arrays {
		result[k] = a.vector()
	}
	return result
}

// scan carries, in every lane, the running totals and then the sum within the block.
func (v *vectorizer) scan(b *ir.Builder) tuple {
	if onlyCounts(v.loop) {
		return v.countingScan(b)
	}
	op, lanes, n := v.loop, v.loop.Lanes, len(v.loop.Results)
	identities := splatAll(b, reduce.Identities(op), lanes)
	last := func(t tuple) tuple { return shuffleAll(b, lanes, always(lanes-1), t) }
	block := func(lo, hi *ir.Value, initial tuple) tuple {
		blocks := splatAll(b, initial, lanes)
		do := func(w *widener, carried tuple) tuple {
			total, groups := carried[:n], carried[n:]
			within := sklansky(b, b.SelectAll(w.mask, w.region(op.Regions[2]), identities), identities, func(x, y tuple) tuple { return v.combine(b, x, y) })
			var after, next tuple
			if op.Has(ir.Exact) {
				after, next = v.combine(b, total, within), v.combine(b, total, last(within))
			} else {
				groups = v.combine(b, groups, within)
				after = v.combine(b, blocks, groups)
				next, groups = last(after), last(groups)
			}
			w.region(op.Body(), slices.Concat(shuffleAll(b, lanes, from(lanes-1), total, after), after)...)
			return slices.Concat(next, groups)
		}
		var end *ir.Value
		carried := slices.Concat(blocks, identities)
		if op.Has(ir.Exact) {
			end, carried = v.streamingSteps(b, lanes, carried, do)
		} else {
			end, carried = v.wholeSteps(b, lanes, lo, hi, carried, do)
		}
		return shuffleAll(b, 1, always(0), v.maskedSteps(b, lanes, end, hi, carried, do)[:n])
	}
	if op.Has(ir.Exact) {
		return block(op.Args[0], op.Args[1], reduce.Initial(op))
	}
	return reduce.EachSpan(b, op.Args[0], op.Args[1], ir.ReduceBlock, reduce.Initial(op), block)
}

// sklansky scans across the lanes: at each level, the upper half of every span
// takes in the last lane of the lower half, and the lower half an identity.
func sklansky(b *ir.Builder, x, identities tuple, combine func(x, y tuple) tuple) tuple {
	lanes := x[0].Type.Lanes()
	for half := 1; half < lanes; half *= 2 {
		x = combine(shuffleAll(b, lanes, func(l int) int {
			if l&half == 0 {
				return lanes + l
			}
			return l&^(half-1) - 1
		}, x, identities), x)
	}
	return x
}
