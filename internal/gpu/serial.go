package gpu

// This file shapes the loops that stay within one thread.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	smallLoop = 24            // operations in a loop that spends much of its time on counting
	longBatch = 4 * batchSize // for a thread that may have few others to hide its waits
)

// Serialize turns the reductions and scans within a thread into plain loops. It
// also takes most of the tests out of small searches.
func Serialize(f *ir.Func, m machine.Machine) {
	l, rereading := newLowering(f, m), map[*ir.Op]bool{}
	for op := range f.Body.All() {
		if isChain(op) && enclosing(op, ir.Grid) != nil && l.rereads(op) {
			rereading[op] = true
		}
	}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if !op.Code.IsCounted() || enclosing(op, ir.Grid) == nil {
			return nil, false
		}
		switch l.b = b; {
		case op.Code == ir.For && isSearch(op):
			l.runAhead(op)
			return nil, false
		case rereading[op]:
			return l.inOrder(op, batchSize), true
		case isChain(op) && l.isWalk(op) && rereading[op.Parent()]:
			return l.inOrder(op, batchSize/2), true
		case isChain(op) && l.isWalk(op):
			return l.inOrder(op, walkBatch(op)), true
		case op.Code == ir.For:
			return nil, false
		case op.Code == ir.Reduce && op.Has(ir.Independent) && !op.Has(ir.Exact|ir.Ordered) && op.Effects()&^ir.Reads == 0:
			return l.laneByLane(op), true
		}
		return reduce.Serial(b, op), true
	})
}

// SmallSize is the most iterations of a loop that is worth unrolling.
const SmallSize = 64

// UnrolledTrips returns how many iterations a loop may have and still be better
// unrolled, on a GPU's own account. That is for a sum within one thread, unless
// two parallel loops around it could make a register tile, which needs the loop.
func UnrolledTrips(loop *ir.Op) int64 {
	axes := 0
	for outer := loop.Parent(); outer != nil; outer = outer.Parent() {
		if outer.Code == ir.For && outer.IsParallel() {
			axes++
		}
	}
	if loop.Code != ir.For || len(loop.Results) == 0 || axes != 1 {
		return 0
	}
	return SmallSize
}

// isChain reports whether loop may simply run in order.
func isChain(loop *ir.Op) bool {
	return loop.Code == ir.For || loop.Code == ir.Reduce && loop.Has(ir.Exact)
}

func walkBatch(loop *ir.Op) int64 {
	switch size := loop.Size(); {
	case size <= smallLoop/2:
		return longBatch
	case size > 2*smallLoop && loop.Code == ir.For:
		return batchSize / 2
	}
	return batchSize
}

// isSearch reports whether loop is only a little arithmetic, with tests that leave it.
func isSearch(loop *ir.Op) bool {
	ops := loop.Body().Ops
	return loop.Effects() == ir.Jumps && loop.Size() <= smallLoop && ops[len(ops)-1].Code == ir.Yield &&
		!slices.ContainsFunc(ops[:len(ops)-1], func(op *ir.Op) bool { return !op.IsPure() && !isExit(op) })
}

func isExit(op *ir.Op) bool {
	return op.Code == ir.If && len(op.Results) == 0 && op.Regions[0].Breaks() &&
		op.Regions[1].Ops[0].Code == ir.Yield
}

// runAhead does batches of a search's iterations with one test for each, up to
// the batch that would leave. The loop itself then starts there.
func (l *lowering) runAhead(loop *ir.Op) {
	b, lo, initial := l.b, loop.Args[0], loop.Args[2:]
	batches := shiftDown(b, b.Trips(lo, loop.Args[1]), batchSize)
	start := func(batch *ir.Value) *ir.Value { return b.Add(lo, b.WithInt(ir.Mul, batch, batchSize)) }
	reached := b.Scope(append([]ir.Type{ir.I64}, ir.Types(initial)...), func(ahead *ir.Op) tuple {
		all := b.For(b.Int(0), batches, initial, func(batch *ir.Value, before tuple) tuple {
			leaves, carried := l.f.Bool(false), before
			for k := range int64(batchSize) {
				c := ir.NewCloner(b)
				carried = c.Inline(without(loop.Body(), isExit), append(tuple{b.WithInt(ir.Add, start(batch), k)}, carried...)...)
				for _, exit := range loop.Body().Ops {
					if isExit(exit) {
						leaves = b.Or(leaves, c.Value(exit.Args[0]))
					}
				}
			}
			b.When(leaves, func() { b.Break(ahead, append(tuple{batch}, before...)...) })
			return carried
		})
		return append(tuple{batches}, all.Results...)
	}).Results
	// The bound changes nothing, but shows how small the counter is.
	loop.Args[0] = b.Max(b.Min(start(reached[0]), loop.Args[1]), lo)
	copy(initial, reached[1:])
}

// inBatches emits a loop over the steps below count >= 0, size at a time, and
// then loops with smaller batches, down to one.
func (l *lowering) inBatches(count *ir.Value, size int64, carried tuple, run func(steps, carried tuple) tuple) tuple {
	b, done := l.b, l.b.Int(0)
	for ; ; size = max(size/batchSize, 1) {
		batches := shiftDown(b, count, size)
		carried = b.For(shiftDown(b, done, size), batches, carried, func(batch *ir.Value, carried tuple) tuple {
			steps := make(tuple, size)
			for k := range steps {
				steps[k] = b.WithInt(ir.Add, b.WithInt(ir.Mul, batch, size), int64(k))
			}
			return run(steps, carried)
		}).Results
		if size == 1 {
			return carried
		}
		done = b.WithInt(ir.And, count, -size)
	}
}

// laneByLane emits a Reduce in one thread, for a body that may run in any order.
// One lane is finished before the next begins, so that it can stay in registers.
// Folding by halves is combining pairwise, with the lanes' numbers reversed.
func (l *lowering) laneByLane(op *ir.Op) tuple {
	b := l.b
	return reduce.Blocks(b, op, func(start, end *ir.Value) tuple {
		levels := reduce.CeilLog(b, b.WithInt(ir.Min, b.Sub(end, start), ir.ReduceLanes))
		return reduce.Pairwise(b, op, b.Apply(ir.Shl, b.Int(1), levels), func(k *ir.Value) tuple {
			lane := b.Int(0)
			for bit := int64(1); bit < ir.ReduceLanes; bit *= 2 {
				lane = b.Add(b.WithInt(ir.Mul, lane, 2), b.Convert(ir.I64, b.Ne(b.WithInt(ir.And, k, bit), b.Int(0))))
			}
			return l.lane(op, b.Add(start, b.Apply(ir.Shr, lane, b.Sub(reduce.CeilLog(b, b.Int(ir.ReduceLanes)), levels))), end)
		})
	})
}

// lane emits the iterations of a block's lane, the first of which is given.
func (l *lowering) lane(op *ir.Op, first, end *ir.Value) tuple {
	b := l.b
	count := b.WithInt(ir.And, reduce.Spans(b, b.Trips(first, end), ir.ReduceLanes), 1<<16-1) // which shows that it is small
	batch := inFlight(op, op.Body())
	if batch > 1 {
		batch = walkBatch(op)
	}
	return l.inSteps(op, first, count, ir.ReduceLanes, batch, reduce.Identities(op))
}

// isSources is false of the compiler's own loops, which have no name or stand at the kernel's place.
func (l *lowering) isSources(loop *ir.Op) bool { return loop.Name != "" && loop.Pos != l.f.Pos }

// isWalk reports whether loop is a small one of the source's, which reads its way
// along an array. In batches, its loads overlap, and may merge.
func (l *lowering) isWalk(loop *ir.Op) bool {
	return l.isSources(loop) && loop.Effects() == ir.Reads && loop.Size() <= 4*smallLoop && !isShort(loop) && !loop.HasLoop() &&
		slices.ContainsFunc(loop.Find(isAccess), func(op *ir.Op) bool {
			s := l.stride(op, loop)
			return s.known && !s.isZero()
		})

}

// rereads reports whether loop is one of the source's whose iterations all read the
// same row in a loop within, as in a search for the nearest of some points. In
// batches, they share those loads.
func (l *lowering) rereads(loop *ir.Op) bool {
	if !l.isSources(loop) || loop.Effects() != ir.Reads || isShort(loop) || loop.Size() > 4*smallLoop || len(loop.Results) > batchSize {
		return false
	}
	late := dependents(loop.Body())
	return slices.ContainsFunc(loop.Body().Ops, func(inner *ir.Op) bool {
		return isChain(inner) && l.isWalk(inner) && !late[inner] && !slices.ContainsFunc(inner.Args[:2], func(v *ir.Value) bool { return l.follows(v, loop) }) &&
			slices.ContainsFunc(inner.Find(isAccess), func(op *ir.Op) bool { return l.stride(op, loop).isZero() })
	})
}

func (l *lowering) inOrder(loop *ir.Op, batch int64) tuple {
	return l.inSteps(loop, loop.Args[0], l.b.Trips(loop.Args[0], loop.Args[1]), 1, batch, loop.Args[2:])
}

// inSteps emits count iterations of a loop that only reads, a stride apart, jammed in batches.
func (l *lowering) inSteps(loop *ir.Op, first, count *ir.Value, stride, batch int64, initial tuple) tuple {
	b := l.b
	return l.inBatches(count, batch, initial, func(steps, carried tuple) tuple {
		p := points{indices: tuple{loop.Index()}}
		for _, step := range steps {
			p.values = append(p.values, tuple{b.Add(first, b.WithInt(ir.Mul, step, stride))})
		}
		j := l.start(loop, loop.Body(), p, nil)
		for k := range steps {
			carried = j.rest(k, carried)
		}
		return carried
	})
}
