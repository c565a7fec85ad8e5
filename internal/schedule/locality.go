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
	// readsPerPacking is how many passes over a matrix repay transposing it.
	readsPerPacking = 32
	// transposedRun is how many elements of each row a tile of a transposition
	// writes. It reads as many cache lines, whose neighbours the next tile wants.
	transposedRun = 1024
	// maxTransposed is the most loads that are transposed in registers at a time.
	maxTransposed = 16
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

// addRowsTogether takes a loop that adds row after row into one vector, and has
// each pass over a strip of that vector add several rows.
func (s *scheduler) addRowsTogether(c *core) {
	leaf, rows := c.leaf, c.leaf.Parent()
	if len(c.loops) < 2 || isShort(rows) || !isFree(leaf) || c.gait(c.store, leaf) != unit || !c.sums(rows) || !rectangular(rows, leaf) ||
		rows.Size() > maxCoreSize || slices.ContainsFunc(c.accesses, func(op *ir.Op) bool { return op.Code == ir.Store && addressUses(op, rows) }) {
		return
	}
	s.attempt(leaf, func() bool {
		if companion(s.deps.Within(rows), rows, leaf) != nil && !s.issue(c.store, "fission", rows, leaf) {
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

// packRecords takes a loop over rows that are each read many times, such as
// points that are compared with every centre. It transposes the rows once, so
// that each lane can have a row and still read whole vectors.
func (s *scheduler) packRecords(c *core) {
	searches := func(loop *ir.Op) bool { return loop != c.leaf && loop.Has(ir.Independent) && loop.Has(ir.Exact) }
	if c.isOrderedSum() && !s.packRows(c, c.innermost(isFree)) && !s.packRows(c, c.innermost(searches)) {
		s.copyRow(c)
	}
}

// copyRow is for a sum over rows that make slices of their own. A copy of the row
// is one more, so that if each lane has a row, the lanes' elements lie side by side.
func (s *scheduler) copyRow(c *core) {
	rows := c.loops[0]
	if rows == c.leaf || rows.Code != ir.Reduce || !rows.Has(ir.Independent) || rows.Effects()&ir.Allocates == 0 {
		return
	}
	for _, load := range c.accesses {
		isStill := func(loop *ir.Op) bool { return c.gait(load, loop) == still }
		if load.Code == ir.Load && c.gait(load, rows) >= near && c.gait(load, c.leaf) == unit && c.innermost(isStill) != nil {
			if s.attempt(rows, func() bool { return s.issue(c.store, "cache", sliceName(load), rows) }) {
				s.manual[sliceName(c.store)] = true // lanes for an inner loop would rule those out
			}
		}
	}
}

func (s *scheduler) packRows(c *core, rows *ir.Op) bool {
	if rows == nil || rows.Effects()&ir.Allocates != 0 {
		return false
	}
	width := columnVectors * s.lanes(c)
	for _, load := range c.accesses {
		again := c.innermost(func(loop *ir.Op) bool { return c.gait(load, loop) == still })
		if again == nil || c.gait(load, rows) < near || c.gait(load, c.leaf) == still {
			continue
		}
		// If the rows are read again at once, one vector of them is enough to pack.
		tiled, n := rows, width
		if !rows.Encloses(again.Block) {
			tiled, n = again, readsPerPacking
		}
		if s.attempt(rows, func() bool {
			return s.issue(c.store, "split", tiled, n) && s.issue(c.store, "vectorize", rows, width) &&
				s.issue(c.store, "cache", sliceName(load), tiled.Parent())
		}) {
			s.packOthers(c, load, rows, tiled)
			return true
		}
	}
	return false
}

// packOthers packs the slices that are read as packed is.
func (s *scheduler) packOthers(c *core, packed, rows, tiled *ir.Op) {
	done := []string{sliceName(packed)}
	for _, op := range c.accesses {
		again := tiled == rows || !addressUses(op, tiled)
		if op.Code == ir.Load && again && !op.Args[0].Is(ir.Alloc) && !slices.Contains(done, sliceName(op)) && addressUses(op, rows) && addressUses(op, c.leaf) &&
			c.innermost(func(loop *ir.Op) bool { return !addressUses(op, loop) }) != nil {
			done = append(done, sliceName(op))
			s.attempt(rows, func() bool { return s.issue(c.store, "cache", sliceName(op), tiled.Parent()) })
		}
	}
}

// maxChannels is the longest loop that is taken to run over the parts of an element.
const maxChannels = 16

// joinChannels coalesces loops over the channels of pixels with those over the
// pixels, where that gives one contiguous run.
func (s *scheduler) joinChannels(nest *ir.Op) {
	for _, inner := range slices.Backward(loopsIn(nest)) {
		if inner.IsShort(maxChannels) {
			s.joinIfEven(inner)
		}
	}
}

// joinRows makes one run of rows that follow each other, so that short ones fill vectors too.
func (s *scheduler) joinRows(c *core) {
	for k := len(c.loops) - 1; k > 0 && s.joinIfEven(c.loops[k]); {
		k--
	}
}

func (s *scheduler) joinIfEven(inner *ir.Op) bool {
	outer, store := inner.Parent(), storeIn(inner)
	if store == nil || !isFree(outer) || !isFree(inner) {
		return false
	}
	_, only := evenUses(s.deps.Within(outer), outer, inner)
	return only && s.issue(store, "coalesce", outer, inner)
}
