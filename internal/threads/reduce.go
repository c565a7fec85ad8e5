package threads

// This file cuts reductions and scans along the seams of their fixed shapes,
// so that the number of threads never changes a bit.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// chunksPerThread leaves room for threads that start late or run slowly.
const chunksPerThread, maxChunks = 8, 1024

func (s *splitter) reduction(op *ir.Op, work, shared *ir.Value) reduce.Tuple {
	// A chunk is a power of two of blocks, and so a subtree of the whole.
	lo, hi := op.Args[0], op.Args[1]
	trips := s.Trips(lo, hi)
	mostBits := int64(bits.Len(uint(min(s.machine.Threads*chunksPerThread, maxChunks) - 1)))
	least := int64(ir.ReduceBlock)
	if op.Has(ir.Exact) {
		least = int64(max(op.Lanes, 1))
	}
	cut := s.If(shared, func() []*ir.Value {
		span := s.WithInt(ir.Or, s.WithInt(ir.Shr, trips, mostBits), least-1)
		sizeBits := s.Sub(s.Int(64), s.Apply(ir.LeadingZeros, span))
		size := s.Apply(ir.Shl, s.Int(1), sizeBits)
		return []*ir.Value{size, s.Apply(ir.Shr, s.Add(trips, s.WithInt(ir.Sub, size, 1)), sizeBits)}
	}, func() []*ir.Value { return []*ir.Value{trips, s.Int(1)} })
	size, count := cut[0], cut[1]

	totals := reduce.NewArray(s.Builder, "totals", op.Results, s.Int(1<<mostBits))
	s.forkEach(count, work, shared, func(k *ir.Value) {
		start, end := reduce.Span(s.Builder, lo, s.Add(lo, trips), k, size)
		totals.Store(k, s.piece(op, start, end).Results)
	})
	return reduce.Pairwise(s.Builder, op, count, totals.Load)
}

// isShapedNest reports whether op is a Reduce whose iterations are long, and so
// may be too few to fill the blocks that it could otherwise be cut into.
func isShapedNest(op *ir.Op) bool {
	return op.Code == ir.Reduce && !op.Has(ir.Exact|ir.Ordered) && op.Lanes <= 1 && op.HasLoop() && !op.MayPanic() // then it matters which iteration is first
}

// reductionByLanes makes each lane of each block a piece of work.
func (s *splitter) reductionByLanes(op *ir.Op, work *ir.Value) reduce.Tuple {
	b, lo, hi := s.Builder, op.Args[0], op.Args[1]
	blocks := reduce.Spans(b, b.Trips(lo, hi), ir.ReduceBlock)
	count := s.WithInt(ir.Mul, blocks, ir.ReduceLanes)
	lanes := reduce.NewArray(b, "lanes", op.Results, count)
	s.forkEach(count, work, s.Func.Bool(true), func(k *ir.Value) {
		start, end := reduce.Span(b, lo, hi, s.WithInt(ir.Div, k, ir.ReduceLanes), s.Int(ir.ReduceBlock))
		first := s.Add(start, s.WithInt(ir.And, k, ir.ReduceLanes-1))
		steps := reduce.Spans(b, b.Trips(first, end), ir.ReduceLanes)
		lanes.Store(k, s.For(s.Int(0), steps, reduce.Identities(op), func(step *ir.Value, acc reduce.Tuple) reduce.Tuple {
			return reduce.Step(b, op, s.Add(first, s.WithInt(ir.Mul, step, ir.ReduceLanes)), acc)
		}).Results)
	})
	return reduce.Pairwise(b, op, blocks, func(k *ir.Value) reduce.Tuple {
		return reduce.FoldLanes(b, op, lanes, s.WithInt(ir.Mul, k, ir.ReduceLanes), s.Int(ir.ReduceLanes))
	})
}

// shapedScanThreads is the fewest on which a float scan gains, as both its passes are scans.
const shapedScanThreads = 4

// scanBlock returns the iterations in a piece of a Scan.
func (s *splitter) scanBlock(op *ir.Op) int64 {
	if op.Has(ir.Exact) && s.threshold > 0 {
		return 16 * ir.ReduceBlock
	}
	return ir.ReduceBlock
}

// scanRound returns the iterations that are scanned at a time, so that the
// second pass finds them in each thread's cache.
func (s *splitter) scanRound(op *ir.Op) int64 {
	const bytesEach = 8
	return max(1<<bits.Len(uint(s.machine.Threads*s.machine.L2/bytesEach-1)), 2*s.scanBlock(op))
}

// scan finds the total of each block, adds those up in order, and then scans
// each block from the total before it.
func (s *splitter) scan(op *ir.Op, work *ir.Value) reduce.Tuple {
	b, always, size := s.Builder, s.Func.Bool(true), s.scanBlock(op)
	totals := reduce.NewArray(b, "totals", op.Results, s.Int(s.scanRound(op)/size))
	return reduce.EachSpan(b, op.Args[0], op.Args[1], s.scanRound(op), reduce.Initial(op), func(lo, hi *ir.Value, before reduce.Tuple) reduce.Tuple {
		blocks := reduce.Spans(b, s.Sub(hi, lo), size)
		s.forkEach(blocks, work, always, func(k *ir.Value) {
			start, end := reduce.Span(b, lo, hi, k, s.Int(size))
			totals.Store(k, s.total(op, start, end))
		})
		after := s.For(s.Int(0), blocks, before, func(k *ir.Value, before reduce.Tuple) reduce.Tuple {
			total := totals.Load(k)
			totals.Store(k, before)
			return reduce.Combine(b, op, before, total)
		})
		s.forkEach(blocks, work, always, func(k *ir.Value) {
			start, end := reduce.Span(b, lo, hi, k, s.Int(size))
			initial := totals.Load(k)
			copy(reduce.Initial(s.piece(op, start, end)), initial)
		})
		return after.Results
	})
}

// total emits what iterations lo..hi of a Scan add to its running totals.
func (s *splitter) total(op *ir.Op, lo, hi *ir.Value) reduce.Tuple {
	if !op.Has(ir.Exact) || op.Has(ir.Ordered) {
		piece := s.piece(op, lo, hi)
		copy(reduce.Initial(piece), reduce.Identities(op))
		body := piece.Body()
		body.Ops = body.Ops[len(body.Ops)-1:]
		return piece.Results
	}
	types, n := ir.Types(op.Results), len(op.Results)
	sum := s.Emit(ir.Reduce, types, append(reduce.Tuple{lo, hi}, reduce.Identities(op)...)...)
	sum.Imm, sum.Flags, sum.Lanes, sum.Name = 1, op.Flags, op.Lanes, op.Name
	s.Region(sum, append([]ir.Type{ir.I64}, types...), func(params reduce.Tuple) reduce.Tuple {
		return reduce.Combine(s.Builder, op, params[1:], s.Inline(op.Regions[2], params[0]))
	})
	s.Region(sum, slices.Repeat(types, 2), func(params reduce.Tuple) reduce.Tuple {
		return reduce.Combine(s.Builder, op, params[:n], params[n:])
	})
	return sum.Results
}
