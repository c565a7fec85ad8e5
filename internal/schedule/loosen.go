package schedule

// These tactics find parallel loops where the source has none.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// splitAtPivots frees the loops that are held back by one of their iterations.
func (s *scheduler) splitAtPivots(nest *ir.Op) {
	if nest.Size() > maxCoreSize/4 {
		return // each pivot makes three copies
	}
	for _, loop := range slices.Backward(loopsIn(nest)) {
		if store := storeIn(loop); store != nil && loop.Code == ir.For && !loop.Has(ir.Independent) && !isShort(loop) && addressUses(store, loop) {
			s.issue(store, "pivot", loop)
		}
	}
}

// separateSums cuts a sum that must keep its order away from the statements
// that keep the loop around it in order. Several such sums can then advance at once.
func (s *scheduler) separateSums(c *core) {
	outer := c.leaf.Parent()
	if len(c.loops) < 2 || !c.isOrderedSum() || c.innermost(isFree) != nil || len(storesIn(outer)) < 2 || !addressUses(c.store, outer) {
		return
	}
	s.attempt(outer, func() bool {
		others := slices.DeleteFunc(storesIn(c.leaf), func(op *ir.Op) bool { return op == c.store })
		switch {
		case len(others) > 0 && len(c.leaf.Results) > 0:
			s.issue(others[0], "fission", c.leaf)
		case len(others) > 0:
			s.issue(c.store, "fission", c.leaf)
		}
		return s.issue(c.store, "fission", outer) && isFree(outer)
	})
}

// triangleRows is how many rows of a triangular solve are taken at a time.
const triangleRows = 16

// blockTriangle takes rows that depend on those before them, as in a triangular
// solve or a factorisation, a block at a time. What a block needs of earlier
// blocks is a rectangle of independent sums, for the other tactics.
func (s *scheduler) blockTriangle(c *core) {
	rows := c.leaf.Parent()
	if len(c.loops) < 2 || !c.isOrderedSum() || isFree(rows) || len(rows.Results) > 0 || rectangular(rows, c.leaf) ||
		c.gait(c.store, rows) == still || rows.Size() > maxCoreSize/4 {
		return
	}
	s.attempt(rows, func() bool {
		return s.issue(c.store, "split", rows, triangleRows) && s.issue(c.store, "partition", c.leaf, rows) &&
			s.issue(c.store, "fission", rows, c.leaf) && isFree(rows)
	})
}

// privatizeScratch frees the outermost loop that only reused arrays keep in order.
func (s *scheduler) privatizeScratch(nest *ir.Op) {
	if nest.Size() > maxCoreSize {
		return
	}
	for _, loop := range append([]*ir.Op{nest}, loopsIn(nest)...) {
		if loop.Code != ir.For || loop.Has(ir.Independent) || isLeaf(loop) || slices.ContainsFunc(loopsAround(loop), isFree) {
			continue
		}
		// A time loop reuses all that it writes, and has nothing to gain.
		reused := slices.DeleteFunc(storesIn(loop), func(op *ir.Op) bool { return addressUses(op, loop) })
		if len(reused) == 0 || len(reused) == len(storesIn(loop)) {
			continue
		}
		s.attempt(loop, func() bool {
			for _, store := range reused {
				if !loop.Defines(store.Args[0]) && !s.issue(store, "privatize", loop) {
					return false
				}
			}
			return isFree(loop)
		})
	}
}

// eliminationSteps is how many steps of an elimination update the rest of the matrix together.
const eliminationSteps = 16

// blockElimination takes a loop whose every step updates the rows and columns
// after it, as in Gaussian elimination, a few steps at a time. What lies beyond
// those steps is then updated by a contraction, for that tactic to block.
func (s *scheduler) blockElimination(c *core) {
	if len(c.loops) < 3 {
		return
	}
	columns, rows := c.leaf, c.leaf.Parent()
	steps := rows.Parent()
	if !isFree(columns) || !isFree(rows) || len(steps.Results) > 0 || !c.sums(steps) || steps.Size() > maxCoreSize/4 ||
		rectangular(steps, rows) || c.shared(rows, columns) == nil {
		return
	}
	s.attempt(steps, func() bool {
		return s.issue(c.store, "split", steps, eliminationSteps) && s.issue(c.store, "partition", rows, steps) &&
			(rectangular(steps, columns) || s.issue(c.store, "partition", columns, steps)) &&
			s.issue(c.store, "fission", rows, columns) && s.issue(c.store, "fission", steps, rows)
	})
}

// separateRowSums cuts a sum of rows away from what computes each row's factor.
// On a GPU, both are then single launches, where each row took several.
func (s *scheduler) separateRowSums(c *core) {
	leaf, rows := c.leaf, c.leaf.Parent()
	if len(c.loops) < 2 || !isFree(leaf) || isFree(rows) || !c.sums(rows) || !rectangular(rows, leaf) {
		return
	}
	s.attempt(leaf, func() bool {
		return companion(s.deps.Within(rows), rows, leaf) != nil && s.issue(c.store, "fission", rows, leaf)
	})
}

// sinkSums moves the loops that a core sums over, as many as it can, inside those that are
// parallel. On a GPU, the nest is then one launch and the sums are in registers.
func (s *scheduler) sinkSums(c *core) {
	rank := func(loop *ir.Op) int {
		if isFree(loop) {
			return 0
		}
		return 1
	}
	for top, loop := range c.loops {
		loops := c.loops[top:]
		if c.sums(loop) && loop.Size() <= maxCoreSize && slices.ContainsFunc(loops, isFree) &&
			s.attempt(c.leaf, func() bool { return s.order(c, loops, rank) }) {
			s.promoteWithin(loopsAround(c.store)[0])
			return
		}
	}
}
