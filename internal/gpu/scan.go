package gpu

// This file lowers a Scan. A warp is just the Sklansky network of the fixed
// shape, and takes a block at a time. Over the whole device there are three
// grids: one totals each block, one turns the totals into what precedes each
// block, and one scans the blocks again from there.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

func (l *lowering) scan(op *ir.Op) tuple {
	b, lo, hi := l.b, op.Args[0], op.Args[1]
	perSpan := b.WithInt(ir.Min, b.WithInt(ir.Mul, reduce.Spans(b, l.treeLimit(op, ir.ReduceBlock/warpSize), warpSize), ir.ReduceBlock), maxThreads)
	trips := b.Trips(lo, hi)
	running := reduce.NewArray(b, "running total", op.Results, b.Int(1))
	l.f.Remarkf(op.Pos, "runs on the GPU as a scan")
	b.Each(b.Int(0), ceilDiv(b, trips, perSpan), func(k *ir.Value) {
		start, end := reduce.Span(b, lo, hi, k, perSpan)
		initial := l.provided(b.Lt(b.Int(0), k), reduce.Initial(op), func() tuple { return running.Load(b.Int(0)) })
		once := b.And(l.f.Bool(l.termsPerThread(op) > 0), b.Le(b.Int(int64(l.Threads)), b.Sub(end, start)))
		l.either(once, func() { l.scanOnce(op, start, end, initial, running) }, func() { l.scanSpan(op, start, end, initial, running) })
	})
	return l.provided(b.Lt(lo, hi), reduce.Initial(op), func() tuple { return running.Load(b.Int(0)) })
}

func (l *lowering) scanSpan(op *ir.Op, start, end *ir.Value, initial tuple, running reduce.Array) {
	b := l.b
	count := reduce.Spans(b, b.Sub(end, start), ir.ReduceBlock)
	totals := reduce.NewArray(b, "totals", op.Results, count)
	l.teamGrid(count, warpSize, func(t team, k *ir.Value) {
		t.position = func(*ir.Value) *ir.Value { return b.Int(-1) } // the last grid meets the same faults, in order
		from, to := reduce.Span(b, start, end, k, b.Int(ir.ReduceBlock))
		total, _ := t.scanBlock(op, from, to, nil)
		b.When(t.leads(), func() { totals.Store(k, total) })
	})
	l.chainTotals(op, totals, count, initial, running)
	l.teamGrid(count, warpSize, func(t team, k *ir.Value) {
		t.position = func(i *ir.Value) *ir.Value { return b.Sub(i, start) }
		from, to := reduce.Span(b, start, end, k, b.Int(ir.ReduceBlock))
		t.scanBlock(op, from, to, totals.Load(k))
	})
}

// chainTotals replaces each total by the running total before it, and stores the
// last in running. The fixed shape takes them one by one; an Exact scan lets
// each thread of a group take a run of them.
func (l *lowering) chainTotals(op *ir.Op, totals reduce.Array, count *ir.Value, initial tuple, running reduce.Array) {
	b, size := l.b, int64(1)
	if op.Has(ir.Exact) {
		size = int64(l.GroupThreads)
	}
	perThread := reduce.Spans(b, count, size)
	l.grid(b.Int(size), size, func(th thread) {
		t, before := team{lowering: l, size: size, lane: th.local}, initial
		from, to := reduce.Span(b, b.Int(0), count, t.lane, perThread)
		if size > 1 {
			own := l.chain(op, totals, from, to, reduce.Identities(op), func(*ir.Value, tuple) {})
			earlier := t.from(b.WithInt(ir.Sub, t.lane, 1), t.sklansky(op, own))
			before = l.b.SelectAll(t.leads(), initial, reduce.Combine(b, op, initial, earlier))
		}
		after := l.chain(op, totals, from, to, before, totals.Store)
		l.when(b.Eq(t.lane, b.Int(size-1)), func() { running.Store(b.Int(0), after) })
	})
}

// chain adds up totals from..to in order, showing visit the sum before each.
func (l *lowering) chain(op *ir.Op, totals reduce.Array, from, to *ir.Value, sum tuple, visit func(k *ir.Value, before tuple)) tuple {
	b := l.b
	return l.inBatches(b.Trips(from, to), longBatch, sum, func(steps, sum tuple) tuple {
		terms := make([]tuple, len(steps))
		for k, step := range steps {
			terms[k] = totals.Load(b.Add(from, step))
		}
		for k, step := range steps {
			visit(b.Add(from, step), sum)
			sum = reduce.Combine(b, op, sum, terms[k])
		}
		return sum
	})
}

// sklansky emits the inclusive scan of x across the team.
func (t team) sklansky(op *ir.Op, x tuple) tuple {
	b := t.b
	for bit := int64(1); bit < t.size; bit *= 2 {
		near, _ := t.part(min(max(2*bit, warpSize), t.size))
		lower := near.from(b.WithInt(ir.Or, b.WithInt(ir.And, near.lane, -2*bit), bit-1), x)
		x = t.b.SelectAll(b.Eq(b.WithInt(ir.And, t.lane, bit), b.Int(0)), x, reduce.Combine(b, op, lower, x))
	}
	return x
}

// terms emits the values to scan for count iterations from i on, a warp apart.
// Those from hi on are the identities.
func (t team) terms(op *ir.Op, i, hi *ir.Value, count int64) (terms []tuple, failed *ir.Value) {
	b, region, identities := t.b, op.Regions[2], reduce.Identities(op)
	none := slices.Clip(slices.Repeat(identities, int(count)))
	all := t.provided(b.Lt(i, hi), append(none, t.f.Bool(false)), func() tuple {
		p := t.strided(region, i, b.Sub(hi, i), count)
		position := func(*ir.Value) *ir.Value { return t.position(i) }
		all, failed := t.batch(termsOf(op), region, p, none, position, func(j *jam) (all tuple) {
			for k, valid := range p.valid {
				all = append(all, t.b.SelectAll(valid, j.rest(k, nil), identities)...)
			}
			return all
		})
		return append(slices.Clip(all), failed)
	})
	return slices.Collect(slices.Chunk(all[:len(none)], len(identities))), all[len(none)]
}

// termsOf returns a stand-in for op that has only the region that gives its terms.
func termsOf(op *ir.Op) *ir.Op { return &ir.Op{Code: ir.Scope, Regions: op.Regions[2:]} }

// termsInFlight is one if a term may fault, since the sums before that term are
// still needed, and without warps, where each term costs a dozen barriers.
func (l *lowering) termsInFlight(op *ir.Op) int64 {
	if terms := termsOf(op); l.Warp > 0 && !mayFault(terms) && batchSize*op.Size() <= maxStream {
		return inFlight(terms, op.Regions[2])
	}
	return 1
}

// scanBlock emits a block's scan, and returns the sum within it. Given the
// running total before the block, it runs the scan's body too.
func (t team) scanBlock(op *ir.Op, lo, hi *ir.Value, blocks tuple) (total tuple, failed *ir.Value) {
	b, n, count := t.b, len(op.Results), t.termsInFlight(op)
	rounds := reduce.Spans(b, b.Sub(hi, lo), count*warpSize)
	initial := append(slices.Clip(reduce.Identities(op)), t.f.Bool(false))
	results := b.For(b.Int(0), rounds, initial, func(round *ir.Value, carried tuple) tuple {
		groups := carried[:n]
		first := b.Add(b.Add(lo, b.WithInt(ir.Mul, round, count*warpSize)), t.lane)
		terms, failed := t.terms(op, first, hi, count)
		failed = b.Or(failed, carried[n])
		for k, term := range terms {
			within := reduce.Combine(b, op, groups, t.sklansky(op, term))
			if blocks != nil {
				failed = t.scanBody(op, b.WithInt(ir.Add, first, int64(k)*warpSize), hi, blocks, groups, within, failed)
			}
			groups = t.from(b.Int(warpSize-1), within)
		}
		return append(groups, failed)
	}).Results
	return results[:n], results[n]
}

func usesBefore(op *ir.Op) bool {
	before := op.Body().Params[1:][:len(op.Results)]
	return op.Contains(func(user *ir.Op) bool {
		return slices.ContainsFunc(user.Args, func(v *ir.Value) bool { return slices.Contains(before, v) })
	})
}

// scanBody runs iteration i, if it is below hi. Within is the block's sum up to
// and including it, and groups the sum before the first lane.
func (t team) scanBody(op *ir.Op, i, hi *ir.Value, blocks, groups, within tuple, failed *ir.Value) *ir.Value {
	b, before := t.b, blocks
	if usesBefore(op) {
		before = reduce.Combine(b, op, blocks, t.b.SelectAll(t.leads(), groups, t.from(b.WithInt(ir.Sub, t.lane, 1), within)))
	}
	return t.provided(b.And(b.Lt(i, hi), b.Not(failed)), tuple{failed}, func() tuple {
		_, failed := t.attempt(op, func() *ir.Value { return t.position(i) }, nil, func() tuple {
			return b.Inline(op.Body(), slices.Concat(tuple{i}, before, reduce.Combine(b, op, blocks, within))...)
		})
		return tuple{failed}
	})[0]
}

// scanRow emits all of iterations lo..hi in one warp. The results are those of the monoid.
func (t team) scanRow(op *ir.Op, lo, hi *ir.Value) tuple {
	b, n := t.b, len(op.Results)
	initial := append(slices.Clip(reduce.Initial(op)), t.f.Bool(false))
	results := reduce.EachSpan(b, lo, hi, ir.ReduceBlock, initial, func(start, end *ir.Value, carried tuple) tuple {
		total, failed := t.scanBlock(op, start, end, carried[:n])
		return append(reduce.Combine(b, op, carried[:n], total), b.Or(failed, carried[n]))
	})
	if !mayFault(op) {
		return results[:n]
	}
	m := t.monoid(op)
	failed := t.broadcast(t.halves(m, []tuple{slices.Clip(reduce.Identities(op))}, results[n])[n:])
	return append(results[:n:n], failed...)
}
