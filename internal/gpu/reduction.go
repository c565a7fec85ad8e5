package gpu

// This file lowers a Reduce over the whole device. Each group totals a chunk of
// blocks, and further grids combine the totals. Chunks, and the spans that one
// launch takes, are powers of two, so each is a subtree of the fixed tree.

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	maxSpans       = 1 << 24 // 2^54 iterations, with spans of the usual size
	maxPrecomputed = 1 << 22 // iterations whose values wait in memory
)

func (l *lowering) reduction(op *ir.Op) tuple {
	b, lo, hi := l.b, op.Args[0], op.Args[1]
	lanes, iterations := blockShape(op)
	chunk := groupSize / lanes * iterations
	most, threads, heavy := int64(maxThreads), l.treeLimit(op, chunk/groupSize), heavyPart(op)
	if heavy != nil { // which is split by itself
		most, threads = maxPrecomputed, l.threadLimit(op)
	}
	groups := b.WithInt(ir.Min, reduce.Spans(b, threads, groupSize), most/chunk)
	trips, perSpan := b.Trips(lo, hi), b.WithInt(ir.Mul, groups, chunk)
	needed := ceilDiv(b, trips, perSpan)
	spans := b.WithInt(ir.Min, needed, maxSpans)
	// The totals of span k start at k, and end up there.
	totals := reduce.NewArray(b, "totals", op.Results, b.Add(spans, b.Min(groups, reduce.Spans(b, trips, chunk))))
	l.f.Remarkf(op.Pos, "runs on the GPU as a reduction by the fixed tree")
	b.Each(b.Int(0), spans, func(k *ir.Value) {
		start, end := reduce.Span(b, lo, hi, k, perSpan)
		inSpan := b.Sub(end, start)
		op, count := op, reduce.Spans(b, inSpan, chunk)
		if heavy != nil {
			parts := newFission(op, heavy)
			producer, consumer := l.distribute(op, parts, reduce.NewArray(b, "terms", parts.crossing, inSpan), start, end)
			l.nest(producer)
			op = consumer
		}
		l.teamGrid(count, groupSize, func(t team, group *ir.Value) {
			t.position = func(i *ir.Value) *ir.Value { return b.Sub(i, start) }
			from, length := piece(b, start, inSpan, group, chunk)
			total := t.reduce(op, op, from, length, b.Int(1))
			b.When(t.leads(), func() { totals.Store(b.Add(k, group), total) })
		})
		l.combineTotals(op, totals, k, count)
	})
	b.Check(ir.OverflowFault, b.Eq(needed, spans))
	l.combineTotals(op, totals, b.Int(0), spans)
	return l.provided(b.Lt(lo, hi), reduce.Identities(op), func() tuple { return totals.Load(b.Int(0)) })
}

// combineTotals combines count totals from first on, into the first. Each grid
// leaves what a group makes in the place of the group's first total.
func (l *lowering) combineTotals(op *ir.Op, totals reduce.Array, first, count *ir.Value) {
	b := l.b
	l.levels(count, groupSize*batchSize, func(count, apart, groups *ir.Value) {
		l.teamGrid(groups, groupSize, func(t team, group *ir.Value) {
			place := func(k *ir.Value) *ir.Value { return b.Add(first, b.Mul(k, apart)) }
			mine := b.WithInt(ir.Mul, b.Add(b.WithInt(ir.Mul, group, groupSize), t.lane), batchSize)
			total := t.pairwise(op, 1, l.subtree(op, mine, count, batchSize, func(k *ir.Value) tuple { return totals.Load(place(k)) }))
			b.When(t.leads(), func() { totals.Store(place(mine), total) })
		})
	})
}

// levels emits a host loop up a tree over count totals. At each level they lie
// some way apart, and combine makes one of each group of the given size.
func (l *lowering) levels(count *ir.Value, size int64, combine func(count, apart, groups *ir.Value)) {
	b := l.b
	b.Loop(nil, tuple{count, b.Int(1)}, func(levels *ir.Op, carried tuple) tuple {
		count, apart := carried[0], carried[1]
		b.When(b.Le(count, b.Int(1)), func() { b.Break(levels) })
		groups := reduce.Spans(b, count, size)
		combine(count, apart, groups)
		return tuple{groups, b.WithInt(ir.Mul, apart, size)}
	})
}

// subtree emits the pairwise combination of size totals from first on. Those from count on are the identities.
func (l *lowering) subtree(op *ir.Op, first, count *ir.Value, size int, load func(k *ir.Value) tuple) tuple {
	b, level := l.b, make([]tuple, size)
	for k := range level {
		at := b.WithInt(ir.Add, first, int64(k))
		level[k] = l.b.SelectAll(b.Lt(at, count), load(b.Min(at, b.WithInt(ir.Sub, count, 1))), reduce.Identities(op))
	}
	for ; len(level) > 1; level = level[2:] {
		level = append(level, reduce.Combine(b, op, level[0], level[1]))
	}
	return level[0]
}

// heavyPart returns the operations of a Reduce's body that are better run
// beforehand, or nil. The fixed tree has one lane for 32 iterations, which is too
// little parallelism when each iteration is a loop.
func heavyPart(op *ir.Op) []*ir.Op {
	if !op.Contains(isLongLoop) {
		return nil
	}
	if op.Has(ir.Exact) {
		return op.Body().Ops
	}
	return earlyPart(op)
}
