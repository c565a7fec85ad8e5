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
	// transposeTile is the side, in cache lines, of the tiles of a transposition.
	transposeTile = 4
)

// walkRows turns a walk down columns into one along rows. If the columns are
// sums or recurrences, strips of them advance together, and threads get strips.
func (s *scheduler) walkRows(c *core) {
	leaf := c.leaf
	along := c.innermost(func(loop *ir.Op) bool { return isFree(loop) && c.count(loop, far) == 0 && c.count(loop, unit) > 0 })
	if along == nil || along != leaf.Parent() || c.count(leaf, far) == 0 || leaf.Code == ir.Reduce && !leaf.Has(ir.Exact) {
		return
	}
	if isFree(leaf) {
		s.lift(c, leaf, along)
	} else if s.issue(c.store, "split", along, stripBytes/c.store.AccessType().Size()) {
		s.lift(c, leaf, along)
	}
}

// addRowsTogether takes a loop that adds row after row into one vector, and has
// each pass over a strip of that vector add several rows.
func (s *scheduler) addRowsTogether(c *core) {
	leaf, rows := c.leaf, c.leaf.Parent()
	if len(c.loops) < 2 || isShort(rows) || !isFree(leaf) || c.gait(c.store, leaf) != unit || !c.sums(rows) || !rectangular(rows, leaf) {
		return
	}
	if companion(s.deps.Within(rows), rows, leaf) != nil {
		return
	}
	if !slices.ContainsFunc(loopsAround(rows), isFree) && s.issue(c.store, "split", leaf, stripBytes/c.store.AccessType().Size()) {
		s.issue(c.store, "interchange", rows, leaf.Parent())
	}
	s.issue(c.store, "unroll", rows, jammedRows)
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
	if outer == c.leaf {
		outer = writes
	}
	// Any loops between the two go outside them.
	for _, loop := range c.loops[slices.Index(c.loops, outer)+1 : len(c.loops)-1] {
		if !s.lift(c, loop, outer) {
			return
		}
	}
	side := transposeTile * cacheLine / c.store.AccessType().Size()
	if !s.isolate(c, outer, c.leaf) || !s.issue(c.store, "tile", outer, c.leaf, side, side) || !s.lift(c, reads, writes) {
		return
	}
	if s.issue(c.store, "vectorize", writes, lanes) {
		s.issue(c.store, "unroll", reads, min(lanes, maxTransposed))
	}
}

// maxTransposed keeps a square of bytes from filling all the registers.
const maxTransposed = 16
