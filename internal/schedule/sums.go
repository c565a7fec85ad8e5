package schedule

// These tactics are for sums that fill vectors by themselves, but end in a fold
// of the lanes that costs as much as a short sum does. Several at a time share
// their loads and their folds:
//
//	for q { for p { d = Σ (a[q][k] - b[p][k])²; keep(q, p, d) } }
//	=>  for q by 4 { for p { d0, d1, d2, d3 = Σ ...; keep(q, p, d0); keep(q+1, p, d1); ... } }

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

const (
	// maxJammedSums is limited by the general registers, as each sum needs a pointer.
	maxJammedSums = 8
	// maxJammedSize, in operations, keeps the copies quick to compile.
	maxJammedSize = 600
	// shortestNarrowDot fills the shortest vector with bytes.
	shortestNarrowDot = 16
)

// jamSums takes a reduction with an operand that is the same for all rows.
func (s *scheduler) jamSums(c *core) {
	rows := c.innermost(func(loop *ir.Op) bool {
		return isFree(loop) && slices.ContainsFunc(c.accesses, func(op *ir.Op) bool { return c.gait(op, loop) == still && c.gait(op, c.leaf) != still })
	})
	// Unrolled, a short sum of bytes would lose its instructions.
	if trips, _ := c.leaf.ConstantTrips(); trips == shortestNarrowDot && c.isNarrowDot() && c.isRowSum(c.innermost(isFree)) {
		s.issue(c.store, "vectorize", c.leaf, trips)
	}
	if !c.isRowSum(rows) {
		return
	}
	registers := len(c.leaf.Results) * max(ir.ReduceLanes/s.lanes(c), 1)
	if !c.isShaped() {
		registers = 2 * len(c.leaf.Results)
	}
	n := min(min(s.machine.VectorRegisters-spareRegisters, maxSums)/registers, maxJammedSums, maxJammedSize/rows.Size())
	if n > 1 {
		s.issue(c.store, "jam", rows, 1<<(bits.Len(uint(n))-1))
	}
}

// isRowSum reports whether the leaf is a reduction of one length, which lanes
// read best along its own loop, and not across rows.
func (c *core) isRowSum(rows *ir.Op) bool {
	trips, constant := c.leaf.ConstantTrips()
	isRow := func(op *ir.Op) bool { return c.gait(op, c.leaf) != still && c.gait(op, rows) >= near }
	return rows != nil && c.leaf.Code == ir.Reduce && !c.leaf.Has(ir.Ordered) && (!constant || trips >= shortestNarrowDot) &&
		c.count(c.leaf, far) == 0 && slices.ContainsFunc(c.accesses, isRow) && rows.Effects()&ir.Allocates == 0 &&
		!slices.ContainsFunc(c.loops[slices.Index(c.loops, rows)+1:], func(loop *ir.Op) bool { return !rectangular(rows, loop) })
}
