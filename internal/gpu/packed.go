package gpu

// This file speeds up short rows that lie end to end, as in a sparse matrix:
//
//	for i { s = reduce start[i] <= p < start[i+1] { acc + val[p]*x[col[p]] }; S }
//
// A warp takes 32 rows. What their loops load does not depend on the row, so the
// warp fetches it for a stretch of rows at once, into shared memory, with every
// lane busy and on adjacent elements. Each lane then adds up its own row. A row
// that is long, or meets a fault, goes to the backlog, where faults are reported.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	windowBytes = 4 << 10 // of shared memory, for a warp
	packedGroup = 2 * warpSize
)

// A packing is the loop of each row, in two parts: what follows only its counter, and the rest.
type packing struct {
	sum    *ir.Op
	parts  fission
	window int64 // iterations; a row that fits is one block of the fixed tree
}

// findPacking returns nil unless the rows lie end to end, and have just one reduction of that kind.
func (n *nest) findPacking(loops []*ir.Op) *packing {
	sum := loops[0]
	if len(n.loops) > 1 || len(loops) > 1 || sum.Code != ir.Reduce || sum.Has(ir.Ordered) || sum.Effects()&^(ir.Reads|ir.Faults) != 0 ||
		n.inner.Effects()&ir.Allocates != 0 || !n.startsWhereLastEnds(sum) || !n.combinesAlike(sum) {
		return nil
	}
	var fetching []*ir.Op
	for _, op := range sum.Body().Ops {
		if op.Code != ir.Yield && !slices.ContainsFunc(op.Inputs(), func(v *ir.Value) bool {
			return n.inner.Defines(v) && v != sum.Index() && !slices.Contains(fetching, v.Def)
		}) {
			fetching = append(fetching, op)
		}
	}
	parts, bytes := newFission(sum, fetching), 0
	for _, v := range parts.crossing {
		bytes += v.Type.Size()
	}
	if bytes == 0 || bytes > windowBytes/(2*shortRow) || len(parts.second)*ir.ReduceLanes > maxStream ||
		slices.Contains(ir.Types(append(usedBy(parts.second, n.inner.Body().Ops), parts.crossing...)), ir.Ptr) ||
		slices.ContainsFunc(parts.second, func(op *ir.Op) bool { return op.Effects() != 0 || op.Regions != nil }) {
		return nil
	}
	return &packing{sum, parts, min(windowBytes/int64(bytes), ir.ReduceBlock)}
}

// startsWhereLastEnds reports whether a loop's bounds are one row's and the next's elements of an array.
func (n *nest) startsWhereLastEnds(loop *ir.Op) bool {
	lo, hi := loop.Args[0], loop.Args[1]
	for lo.Is(ir.Convert) && hi.Is(ir.Convert) && lo.Type == hi.Type {
		lo, hi = lo.Arg(0), hi.Arg(0)
	}
	if !lo.Is(ir.Load) || !hi.Is(ir.Load) || lo.Type != hi.Type || lo.Arg(0) != hi.Arg(0) {
		return false
	}
	step := n.stride(lo.Def, n.inner)
	return step.isClose() && n.polys.Of(lo.Arg(1)).Add(step.Poly).Equal(n.polys.Of(hi.Arg(1))) && !n.overwrites(n.inner, lo.Arg(0))
}

// A convoy is a warp with a row for each lane.
type convoy struct {
	backlog
	*packing
	warp   team
	terms  reduce.Array // the warp's window
	faults reduce.Array // a flag, that a fetch has met one

	row    *ir.Cloner
	lo, hi *ir.Value
}

// inConvoys emits the first grid for rows that have a packing.
func (w backlog) inConvoys(p *packing) {
	b, size := w.b, int64(packedGroup)
	// With few rows, those that a warp took in turn would better have a warp each.
	longest := b.Select(b.Lt(w.numbered, b.Int(int64(w.Threads/4))), b.Int(shortRow), b.Int(p.window))
	w.grid(w.numbered, size, func(th thread) {
		warp, k := team{lowering: w.lowering, size: size, lane: th.local}.part(warpSize)
		warp.position = func(*ir.Value) *ir.Value { return b.Int(-1) }
		pitch := p.window + batchSize // a lane reads whole batches
		c := convoy{backlog: w, packing: p, warp: warp}
		c.terms = sharedArray(b, "terms", p.parts.crossing, pitch*size/warpSize).From(b.WithInt(ir.Mul, k, pitch))
		c.faults = sharedArray(b, "faults", tuple{w.f.Bool(false)}, size/warpSize).From(k)
		c.run(b.Min(th.global, b.WithInt(ir.Sub, w.numbered, 1)), b.Lt(th.global, w.numbered), longest)
	})
}

func (c convoy) run(number, exists, longest *ir.Value) {
	b, ops := c.b, c.inner.Body().Ops
	at := slices.Index(ops, c.sum)
	offsets, _ := c.point(b, number)
	c.row = ir.NewCloner(b)
	c.row.Bind(c.indices(), c.corner(c.box, offsets, c.plain().copies)...)
	used := usedBy(ops[at:], ops[:at])
	values, failed := c.attempt(standIn(ops[:at]), func() *ir.Value { return b.Int(-1) }, c.f.Zeros(used), func() tuple {
		for _, op := range ops[:at] {
			c.row.Op(op)
		}
		return c.row.Values(used)
	})
	c.row.Bind(used, values...)
	c.lo, c.hi = c.row.Value(c.sum.Args[0]), c.row.Value(c.sum.Args[1])
	short := b.Le(b.Convert(ir.U64, b.Sub(c.hi, c.lo)), b.Convert(ir.U64, longest))
	totals, done := c.stretches(b.And(b.And(exists, b.Not(failed)), b.And(b.Le(c.lo, c.hi), short)))
	c.row.Bind(c.sum.Results, totals...)
	c.either(done, func() {
		c.attempt(standIn(ops[at+1:]), func() *ir.Value { return b.Mul(c.position(b, offsets), c.positions) }, nil, func() tuple {
			return c.row.Inline(&ir.Block{Ops: ops[at+1:]})
		})
	}, func() {
		b.When(exists, func() { c.postpone(number, b.Trips(c.lo, c.hi)) })
	})
}

// stretches adds up the rows that suit, as many at a time as are adjacent and fit the window.
func (c convoy) stretches(suits *ir.Value) (totals tuple, done *ir.Value) {
	b, warp, none := c.b, c.warp, append(tuple{c.f.Bool(false)}, reduce.Identities(c.sum)...)
	b.When(warp.leads(), func() { c.faults.Store(b.Int(0), none[:1]) })
	results := b.Loop(ir.Types(none), append(tuple{c.f.Zero(ir.I32)}, none...), func(loop *ir.Op, carried tuple) tuple {
		first, state := b.Convert(ir.I64, carried[0]), carried[1:]
		b.When(b.Le(b.Int(warpSize), first), func() { b.Break(loop, state...) })
		start := warp.from(first, tuple{c.lo})[0]
		fits := b.Or(b.Lt(warp.lane, first), b.And(suits, b.Le(b.Sub(c.hi, start), b.Int(c.window))))
		next := b.Convert(ir.I64, warp.all(ir.Min, b.Convert(ir.I32, b.Select(fits, b.Int(warpSize), warp.lane))))
		state = c.provided(b.Lt(first, next), state, func() tuple {
			mine := b.And(b.Le(first, warp.lane), b.Lt(warp.lane, next))
			totals, ok := c.stretch(start, warp.from(b.WithInt(ir.Sub, next, 1), tuple{c.hi})[0], mine)
			return c.b.SelectAll(mine, append(tuple{ok}, totals...), state)
		})
		return append(tuple{b.Convert(ir.I32, b.Max(next, b.WithInt(ir.Add, first, 1)))}, state...)
	}).Results
	return results[1:], results[0]
}

// stretch fetches iterations start..end, and adds up the rows that they make.
func (c convoy) stretch(start, end, mine *ir.Value) (totals tuple, ok *ir.Value) {
	b := c.b
	small := func(v *ir.Value) *ir.Value {
		return b.Convert(ir.I64, b.WithInt(ir.And, b.Convert(ir.I32, v), 1<<16-1))
	}
	producer, _ := c.distribute(c.sum, c.parts, c.terms, start, end)
	c.markStreams(producer)
	barrier(b, warpSize)
	_, failed := c.warp.sweep(producer, start, small(b.Sub(end, start)), 1)
	c.when(failed, func() { c.faults.Store(b.Int(0), tuple{failed}) })
	barrier(b, warpSize)

	offset, length := small(b.Select(mine, b.Sub(c.lo, start), b.Int(0))), small(b.Select(mine, b.Sub(c.hi, c.lo), b.Int(0)))
	isLong := b.Lt(b.Int(ir.ReduceLanes), length)
	totals = c.inLane(start, offset, b.Select(isLong, b.Int(0), length))
	return c.inWarp(start, offset, length, isLong, totals), b.Not(c.faults.Load(b.Int(0))[0])
}

// step emits the rest of the iteration at an offset in the window, for a row with the given values.
func (c convoy) step(start, offset *ir.Value, own, accumulators tuple) tuple {
	cloner := ir.NewCloner(c.b)
	cloner.Bind(c.ownValues(), own...)
	cloner.Bind(c.parts.crossing, c.terms.Load(offset)...)
	return cloner.Inline(&ir.Block{Params: c.sum.Body().Params, Ops: c.parts.second}, append(tuple{c.b.Add(start, offset)}, accumulators...)...)
}

// ownValues lists what the second part uses of its row.
func (c convoy) ownValues() (values tuple) {
	for _, op := range c.parts.second {
		for _, v := range op.Args {
			if c.inner.Defines(v) && v.Block() == c.inner.Body() && !slices.Contains(values, v) {
				values = append(values, v)
			}
		}
	}
	return values
}

// inLane emits the total of a row with at most one iteration for each lane of the fixed tree.
func (c convoy) inLane(start, offset, length *ir.Value) tuple {
	b, identities := c.b, reduce.Identities(c.sum)
	var lanes []tuple
	for first := int64(0); first < ir.ReduceLanes; first += batchSize {
		batch := c.provided(b.Lt(b.Int(first), length), slices.Repeat(identities, batchSize), func() (batch tuple) {
			for k := first; k < first+batchSize; k++ {
				term := c.step(start, b.WithInt(ir.Add, offset, k), c.row.Values(c.ownValues()), identities)
				batch = append(batch, c.b.SelectAll(b.Lt(b.Int(k), length), term, identities)...)
			}
			return batch
		})
		lanes = slices.AppendSeq(lanes, slices.Chunk(batch, len(identities)))
	}
	return team{lowering: c.lowering, size: 1}.halves(c.sum, lanes, nil)
}

// inWarp replaces the totals of the longer rows, which the warp takes in turn.
func (c convoy) inWarp(start, offset, length, isLong *ir.Value, totals tuple) tuple {
	b, warp := c.b, c.warp
	waiting := warp.all(ir.Or, b.Apply(ir.Shl, b.Convert(ir.U32, isLong), b.Convert(ir.U32, warp.lane)))
	return b.Loop(ir.Types(totals), append(tuple{waiting}, totals...), func(loop *ir.Op, carried tuple) tuple {
		waiting, totals := carried[0], carried[1:]
		b.When(b.Eq(waiting, c.f.Zero(ir.U32)), func() { b.Break(loop, totals...) })
		owner := b.Convert(ir.I64, b.Convert(ir.I32, b.Apply(ir.TrailingZeros, waiting)))
		span, own := warp.from(owner, tuple{b.Convert(ir.I32, offset), b.Convert(ir.I32, length)}), warp.from(owner, c.row.Values(c.ownValues()))
		first := b.Add(b.Convert(ir.I64, span[0]), warp.lane)
		rounds := reduce.Spans(b, b.Sub(b.Convert(ir.I64, span[1]), warp.lane), warpSize)
		lane := b.For(b.Int(0), rounds, reduce.Identities(c.sum), func(round *ir.Value, accumulators tuple) tuple {
			return c.step(start, b.Add(first, b.WithInt(ir.Mul, round, warpSize)), own, accumulators)
		}).Results
		total := warp.broadcast(warp.halves(c.sum, []tuple{slices.Clip(lane)}, nil))
		return append(tuple{b.And(waiting, b.WithInt(ir.Sub, waiting, 1))}, c.b.SelectAll(b.Eq(warp.lane, owner), total, totals)...)
	}).Results
}
