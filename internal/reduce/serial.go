package reduce

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// Serial emits a Reduce or a Scan as For loops that run its iterations one at a
// time, in order, and returns its results. It copies op's regions.
func Serial(b *ir.Builder, op *ir.Op) Tuple {
	switch {
	case op.Code == ir.Scan && op.Has(ir.Exact):
		return exactScan(b, op)
	case op.Code == ir.Scan:
		return shapedScan(b, op)
	case op.Has(ir.Exact):
		return Chain(b, op, op.Args[0], op.Args[1], Identities(op))
	case op.Has(ir.Ordered):
		return Blocks(b, op, func(start, end *ir.Value) Tuple { return Chain(b, op, start, end, Identities(op)) })
	}
	return Blocks(b, op, func(start, end *ir.Value) Tuple { return blockInLanes(b, op, start, end) })
}

// Chain emits iterations lo..hi of a Reduce on one set of accumulators.
func Chain(b *ir.Builder, op *ir.Op, lo, hi *ir.Value, initial Tuple) Tuple {
	return named(op, b.For(lo, hi, initial, func(i *ir.Value, acc Tuple) Tuple { return Step(b, op, i, acc) }))
}

// Step emits iteration i of a Reduce.
func Step(b *ir.Builder, op *ir.Op, i *ir.Value, acc Tuple) Tuple {
	return b.Inline(op.Body(), append(Tuple{i}, acc...)...)
}

func named(op, loop *ir.Op) Tuple {
	loop.Name = op.Name
	return loop.Results
}

func blockInLanes(b *ir.Builder, op *ir.Op, start, end *ir.Value) Tuple {
	lanes := NewArray(b, "lanes", op.Results, b.Int(ir.ReduceLanes))
	used := b.WithInt(ir.Min, b.Sub(end, start), ir.ReduceLanes)
	b.Each(b.Int(0), used, func(l *ir.Value) { lanes.Store(l, Identities(op)) })
	named(op, b.Each(start, end, func(i *ir.Value) {
		lane := b.WithInt(ir.And, b.Sub(i, start), ir.ReduceLanes-1)
		lanes.Store(lane, Step(b, op, i, lanes.Load(lane)))
	}))
	return FoldLanes(b, op, lanes, b.Int(0), used)
}

// Initial returns the running totals before a Scan's first iteration.
func Initial(op *ir.Op) Tuple { return op.Args[2+len(op.Results):] }

func exactScan(b *ir.Builder, op *ir.Op) Tuple {
	return named(op, b.For(op.Args[0], op.Args[1], Initial(op), func(i *ir.Value, before Tuple) Tuple {
		after := Combine(b, op, before, b.Inline(op.Regions[2], i))
		b.Inline(op.Body(), slices.Concat(Tuple{i}, before, after)...)
		return after
	}))
}

// EachSpan emits a loop over the spans of a constant size that cover lo..hi.
func EachSpan(b *ir.Builder, lo, hi *ir.Value, size int64, initial Tuple, body func(start, end *ir.Value, carried Tuple) Tuple) Tuple {
	return b.For(b.Int(0), Spans(b, b.Trips(lo, hi), size), initial, func(k *ir.Value, carried Tuple) Tuple {
		start, end := Span(b, lo, hi, k, b.Int(size))
		return body(start, end, carried)
	}).Results
}

// shapedScan needs one element at a time, so it keeps the totals of the
// group's finished spans on a stack, as Pairwise does. Element k's Sklansky
// prefix takes in every entry, the latest first.
func shapedScan(b *ir.Builder, op *ir.Op) Tuple {
	n := len(op.Results)
	spans := NewArray(b, "spans", op.Results, b.Int(int64(bits.Len(ir.ReduceLanes))))
	takeIn := func(x Tuple, top, count *ir.Value) Tuple {
		return b.For(b.Int(0), count, x, func(j *ir.Value, x Tuple) Tuple {
			return Combine(b, op, spans.Load(b.Sub(b.WithInt(ir.Sub, top, 1), j)), x)
		}).Results
	}
	return EachSpan(b, op.Args[0], op.Args[1], ir.ReduceBlock, Initial(op), func(lo, hi *ir.Value, blocks Tuple) Tuple {
		// Both loops carry the running totals, then the sum within the block.
		return EachSpan(b, lo, hi, ir.ReduceLanes, slices.Concat(blocks, Identities(op)), func(start, end *ir.Value, state Tuple) Tuple {
			groups := state[n:]
			return named(op, b.For(start, end, state, func(i *ir.Value, state Tuple) Tuple {
				k := b.Sub(i, start)
				height, finished := b.Apply(ir.PopCount, k), b.Apply(ir.TrailingZeros, b.Not(k))
				below := b.Sub(height, finished)
				span := takeIn(b.Inline(op.Regions[2], i), height, finished)
				spans.Store(below, span)
				inBlock := Combine(b, op, groups, takeIn(span, below, below))
				after := Combine(b, op, blocks, inBlock)
				b.Inline(op.Body(), slices.Concat(Tuple{i}, state[:n], after)...)
				return slices.Concat(after, inBlock)
			}))
		})[:n]
	})
}
