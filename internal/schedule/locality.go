package schedule

// These tactics make loops walk along cache lines rather than across them.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

const (
	// stripBytes is long enough for the prefetcher, and leaves a strip of sums in the first cache.
	stripBytes = 2048
	// jammedRows is how many rows share one pass over a vector.
	jammedRows = 4
	// columnVectors is how many vectors of columns are summed at once, to hide the latency.
	columnVectors = 4
	// transposedRun is how many elements of each row a tile of a transposition
	// writes. It reads as many cache lines, whose neighbours the next tile wants.
	transposedRun = 1024
	// maxTransposed is the most loads that are transposed in registers at a time.
	maxTransposed = 8
)

// walkRows turns a walk down columns into one along rows. If each column is a
// sum or a recurrence, the back end runs a panel of them together; moving the
// panels outwards then keeps each in the cache, and gives it to one thread.
func (s *scheduler) walkRows(c *core) {
	leaf, along := c.leaf, c.leaf.Parent()
	if len(c.loops) < 2 || !isFree(along) || isShort(along) || c.isShaped() ||
		c.count(along, far) > 0 || c.count(along, unit) == 0 || c.count(leaf, far) == 0 {
		return
	}
	s.attempt(leaf, func() bool {
		if isFree(leaf) {
			return s.lift(c, leaf, along)
		}
		width := columnVectors * s.lanes(c)
		if len(c.loops) < 3 || isFree(along.Parent()) || !s.issue(c.store, "split", along, width) {
			return false
		}
		panels := along.Parent()
		return s.issue(c.store, "interchange", panels.Parent(), panels) && isFree(panels) && s.issue(c.store, "vectorize", along, width)
	})
}

// sumRowsTogether gives each lane a row whose sum must keep its order. A few
// elements of each row are loaded together and transposed in registers.
func (s *scheduler) sumRowsTogether(c *core) {
	const laneBytes = 4 // so float64 takes two registers, which hides more latency
	leaf, rows := c.leaf, c.leaf.Parent()
	if len(c.loops) < 2 || !isFree(rows) || isShort(rows) || !c.isOrderedSum() || len(loopsIn(leaf)) > 0 || len(storesIn(leaf)) > 1 {
		return
	}
	matrices := 0
	for _, op := range c.accesses {
		switch across := c.gait(op, rows); {
		case op.Args[0].Is(ir.Load) && across != still:
			return // lanes cannot have different slices
		case across == far && c.gait(op, leaf) == unit:
			matrices++
		case across == far && c.gait(op, leaf) != still:
			return
		}
	}
	if matrices > 0 && matrices <= 2 {
		s.attempt(leaf, func() bool {
			return s.issue(c.store, "vectorize", rows, s.machine.VectorBytes/laneBytes) &&
				s.issue(c.store, "unroll", leaf, min(s.lanes(c), maxTransposed/matrices))
		})
	}
}

// addRowsTogether takes a loop that adds row after row into one vector, and has
// each pass over a strip of that vector add several rows.
func (s *scheduler) addRowsTogether(c *core) {
	leaf, rows := c.leaf, c.leaf.Parent()
	if len(c.loops) < 2 || isShort(rows) || !isFree(leaf) || c.gait(c.store, leaf) != unit || !c.sums(rows) || !rectangular(rows, leaf) ||
		slices.ContainsFunc(c.accesses, func(op *ir.Op) bool { return op.Code == ir.Store && addressUses(op, rows) }) {
		return
	}
	s.attempt(leaf, func() bool {
		if !s.isolate(c, rows, leaf) {
			return false
		}
		if !slices.ContainsFunc(loopsAround(rows), isFree) {
			s.issue(c.store, "split", leaf, stripBytes/c.store.AccessType().Size())
			if !s.issue(c.store, "interchange", rows, leaf.Parent()) {
				return false
			}
		}
		return jammable(s.deps.Within(rows), rows) && s.issue(c.store, "unroll", rows, jammedRows)
	})
}

// tileTransposition tiles a nest that reads along one loop and writes along the
// other. Within a tile, squares of one vector a side are transposed in registers.
func (s *scheduler) tileTransposition(c *core) {
	writes := c.innermost(func(loop *ir.Op) bool { return isFree(loop) && c.gait(c.store, loop) == unit })
	if writes == nil || !isFree(c.leaf) {
		return
	}
	reads := c.innermost(func(loop *ir.Op) bool {
		return isFree(loop) && c.gait(c.store, loop) == far && slices.ContainsFunc(c.accesses, func(op *ir.Op) bool {
			return c.gait(op, loop) == unit && c.gait(op, writes) == far
		})
	})
	if reads == nil || reads != c.leaf && writes != c.leaf {
		return
	}
	outer, lanes := reads, s.lanes(c)
	sides := []any{lanes, transposedRun}
	if outer == c.leaf {
		outer, sides = writes, []any{transposedRun, lanes}
	}
	s.attempt(c.leaf, func() bool {
		// Any loops between the two go outside them.
		for _, loop := range c.loops[slices.Index(c.loops, outer)+1 : len(c.loops)-1] {
			if !s.lift(c, loop, outer) {
				return false
			}
		}
		if !s.isolate(c, outer, c.leaf) || !s.issue(c.store, "tile", outer, c.leaf, sides[0], sides[1]) {
			return false
		}
		across := outer.Parent()
		if !s.lift(c, reads, writes) || !s.issue(c.store, "vectorize", writes, lanes) || !s.issue(c.store, "unroll", reads, min(lanes, maxTransposed)) {
			return false
		}
		if down := across.Parent(); !slices.ContainsFunc(loopsAround(down), isFree) {
			s.issue(c.store, "coalesce", down, across) // so that threads have enough tiles to share
		}
		return true
	})
}
