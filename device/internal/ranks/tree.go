package ranks

// This file cuts the fixed shape of ir.Reduce at the borders of shares, so that the
// number of ranks never changes a bit.
//
// A rank reduces its whole blocks as a few complete subtrees. A block that straddles
// a border goes on where it was left: its lanes' accumulators are passed to the next
// rank. Then all ranks gather the subtrees' totals, and finish the tree.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/distribute"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

type treeWorker struct {
	*launch
	totals []uint64 // of this rank's subtrees, in order
	baton  []uint64 // when ranks take turns: the lanes of the unfinished block
}

// A subtree is a power of two of blocks, from a multiple of that. The loop's end may cut it short.
type subtree struct{ first, blocks int64 }

// A cutShare is a share as the tree sees it.
type cutShare struct {
	head, tail ranges.Range // in a block that an earlier rank has begun, and in one that a later rank ends
	endsHead   bool
	whole      []subtree
}

func (t *treeWorker) iterations(s subtree) ranges.Range {
	return ranges.From(t.Lo+s.first*ir.ReduceBlock, s.blocks*ir.ReduceBlock).Clip(ranges.Range{Lo: t.Lo, Hi: t.Hi - 1})
}

func (t *treeWorker) blockOf(iteration int64) subtree {
	return subtree{(iteration - t.Lo) / ir.ReduceBlock, 1}
}

func (t *treeWorker) cutShare(s ranges.Range) cutShare {
	c := cutShare{head: ranges.From(0, 0), tail: ranges.From(0, 0)}
	if block := t.iterations(t.blockOf(s.Lo)); block.Lo < s.Lo {
		c.head, c.endsHead = block.Clip(s), block.Hi <= s.Hi
		s.Lo = c.head.Hi + 1
	}
	for !s.IsEmpty() {
		next := t.blockOf(s.Lo)
		if !t.iterations(next).Within(s) {
			c.tail = s
			break
		}
		for next.first&next.blocks == 0 && t.iterations(next).Hi < s.Hi && t.iterations(subtree{next.first, 2 * next.blocks}).Within(s) {
			next.blocks *= 2
		}
		c.whole, s.Lo = append(c.whole, next), t.iterations(next).Hi+1
	}
	return c
}

// finished returns the subtrees whose totals the rank of a share finds.
func (t *treeWorker) finished(s share) []subtree {
	c := t.cutShare(s.Range)
	if c.endsHead {
		return slices.Insert(c.whole, 0, t.blockOf(s.Lo))
	}
	return c.whole
}

func (t *treeWorker) freshLanes() []uint64 { return slices.Repeat(t.Initial, int(t.Width)) }

// work starts with the tail, so that the next rank has its lanes long before it needs them.
func (t *treeWorker) work() error {
	c := t.cutShare(t.placed.all.Range)
	steps := []func(cutShare) error{t.runTail, t.runWhole, t.runHead}
	if t.placed.inTurns {
		slices.Reverse(steps)
	}
	err := t.finish()
	for _, step := range steps {
		if err == nil {
			err = step(c)
		}
	}
	if err == nil {
		t.net.Wait()
	}
	return err
}

func (t *treeWorker) runTail(c cutShare) error {
	if c.tail.IsEmpty() {
		return nil
	}
	return t.runLanes(c.tail, t.freshLanes(), false, true)
}

func (t *treeWorker) runWhole(c cutShare) error {
	for _, s := range c.whole {
		if err := t.run(t.Task, t.placed.all, t.iterations(s)); err != nil {
			return err
		}
		t.totals = append(t.totals, t.record.Results()...)
	}
	return nil
}

func (t *treeWorker) runHead(c cutShare) error {
	if c.head.IsEmpty() {
		return nil
	}
	state := t.freshLanes()
	copy(state, t.baton)
	if err := t.runLanes(c.head, state, true, !c.endsHead); err != nil || !c.endsHead {
		return err
	}
	lanes := slices.Collect(slices.Chunk(state, len(t.Initial)))
	for half := len(lanes) / 2; half > 0; half /= 2 {
		for lane := range half {
			var err error
			if lanes[lane], err = t.combine(lanes[lane], lanes[lane+half]); err != nil {
				return err
			}
		}
	}
	t.totals = slices.Concat(lanes[0], t.totals)
	return nil
}

// runLanes runs part of a block. Long iterations go a few lanes at a time, so that
// the ranks of one block work side by side, each a step behind the one before.
func (t *treeWorker) runLanes(iterations ranges.Range, state []uint64, receives, sends bool) error {
	p, group, n := t.placed, t.Width, int64(len(t.Initial))
	if p.inTurns {
		t.baton, receives, sends = state, false, false
	} else if t.Long {
		group = min(1<<(bits.Len64(uint64(t.threads))-1), group)
	}
	for first := int64(0); first < t.Width; first += group {
		accumulators := bytesOf(state[first*n : (first+group)*n])
		if receives {
			t.net.Receive(p.shares[p.mine-1].rank, accumulators)
			t.net.Wait()
		}
		t.record.SetLanes(state, t.iterations(t.blockOf(iterations.Lo)).Lo, first, first+group)
		if err := t.run(t.Lanes, p.all, iterations); err != nil {
			return err
		}
		if sends {
			t.send(p.shares[p.mine+1].rank, slices.Clone(accumulators)) // the next run may rewrite all of state
		}
	}
	return nil
}

func (t *treeWorker) handOver(from int) {
	if t.baton == nil {
		t.baton = t.freshLanes()
	}
	t.baton = t.broadcast(from, t.baton)
}

// results works as a binary counter does: a subtree takes in its left sibling, if that is on the stack.
func (t *treeWorker) results() (distribute.Tuple, error) {
	n, most := len(t.Initial), 0
	finished := make([][]subtree, len(t.placed.shares))
	for k, s := range t.placed.shares {
		finished[k] = t.finished(s)
		most = max(most, len(finished[k]))
	}
	all := t.allGather(append(t.totals, make([]uint64, most*n-len(t.totals))...))
	type entry struct {
		subtree
		total distribute.Tuple
	}
	var stack []entry
	for k, s := range t.placed.shares {
		for i, next := range finished[k] {
			e := entry{next, all[(s.rank*most+i)*n:][:n]}
			isLast := t.iterations(next).Hi == t.Hi-1
			for top := len(stack) - 1; top >= 0 && (isLast || e.first&e.blocks != 0); top-- {
				total, err := t.combine(stack[top].total, e.total)
				if err != nil {
					return nil, err
				}
				e, stack = entry{subtree{stack[top].first, 2 * stack[top].blocks}, total}, stack[:top]
			}
			stack = append(stack, e)
		}
	}
	return stack[0].total, nil
}
