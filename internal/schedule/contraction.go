package schedule

// This tactic blocks contractions: sums of products, such as matrix products and
// convolutions, in which some operand is the same for every row of the result.
//
//	for each panel of columns, a few vectors wide
//		pack the panel of the shared operand
//		for each few rows, jammed
//			for the columns, in vectors
//				the sums, in registers and in their own order
//
// Each vector that is loaded then serves all the rows, and the panel stays in
// the cache for all of them. A sum that is a parallel reduction has lanes of its
// own, so that is the vectorised loop instead.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
)

const (
	// maxSums, in vector registers, hides the latency twice over. More rows
	// would run out of general registers, as each needs a pointer.
	maxSums = 16
	// spareRegisters hold the operands.
	spareRegisters = 4
	// Blocks of rows give threads more to share than panels alone would, but each packs
	// its panels again. That is negligible with the most rows, and costs 6% with the fewest.
	fewestBlockRows, mostBlockRows = 256, 1024
)

func (s *scheduler) blockContraction(c *core) {
	if rows, columns := c.contraction(); rows != nil {
		s.attempt(c.leaf, func() bool { return s.arrange(c, rows, columns) && s.blockPanels(c, rows, columns) })
	}
}

// contraction returns nils unless the core is one, in which all rows take the same steps.
func (c *core) contraction() (rows, columns *ir.Op) {
	if c.innermost(c.sums) == nil {
		return nil, nil
	}
	if columns = c.innermost(func(loop *ir.Op) bool { return isFree(loop) && c.gait(c.store, loop).isClose() }); columns == nil {
		return nil, nil
	}
	rows = c.innermost(func(loop *ir.Op) bool { return loop != columns && isFree(loop) && c.shared(loop, columns) != nil })
	differs := func(op *ir.Op) bool {
		return op.Code == ir.If && op.HasLoop() && uses(op.Args[0], rows) || op.Code.IsCounted() && cost.HasDataBounds(op) && !rectangular(rows, op)
	}
	if rows == nil || c.leaf.Contains(differs) || slices.ContainsFunc(c.loops, differs) {
		return nil, nil
	}
	return rows, columns
}

func (s *scheduler) blockPanels(c *core, rows, columns *ir.Op) bool {
	width, packed := s.panelWidth(c), []string(nil)
	vector, lanes, most := columns, width, maxSums
	if c.isShaped() || c.isNarrowDot() {
		vector, lanes, most = c.leaf, ir.ReduceLanes, jammedRows
	}
	jam := func() {
		registers := max(lanes/s.lanes(c), 1) * max(len(c.leaf.Results), len(storesIn(c.leaf)), 1)
		if n := min(min(s.machine.VectorRegisters-spareRegisters, maxSums)/registers, most); n > 1 {
			s.issue(c.store, "unroll", rows, n)
		}
	}
	if vector == columns && c.isThinUpdate(rows, columns) && s.issue(c.store, "vectorize", columns, width) {
		jam()
		return true
	}
	for _, load := range c.shared(rows, columns) {
		if c.worthPacking(load, vector) && !slices.Contains(packed, sliceName(load)) {
			packed = append(packed, sliceName(load))
		}
	}
	blocks := packed != nil && rectangular(rows, columns) && !slices.ContainsFunc(loopsAround(rows), isFree) &&
		s.issue(c.store, "split", rows, s.blockRows())
	if !s.issue(c.store, "split", columns, width) {
		return false
	}
	panels := columns.Parent()
	if !s.issue(c.store, "interchange", rows, panels) || !c.isNarrowDot() && !s.issue(c.store, "vectorize", vector, lanes) {
		return false
	}
	copied := panels
	if packed != nil && vector == columns && s.segmentSum(c, rows, width*len(packed)) {
		copied = rows.Parent()
	}
	for _, slice := range packed {
		s.attempt(panels, func() bool { return s.issue(c.store, "cache", slice, copied) })
	}
	jam()
	if blocks {
		s.issue(c.store, "coalesce", panels.Parent(), panels)
	}
	return true
}

// isThinUpdate reports whether a matrix takes in a few of its own rows, as in an elimination.
// Its own traffic then counts most, and that is cheapest along whole rows.
func (c *core) isThinUpdate(rows, columns *ir.Op) bool {
	const fewTerms = 32
	sums := loopsIn(columns)
	if len(sums) != 1 {
		return false
	}
	terms, bounded := mostTrips(sums[0])
	isOther := func(load *ir.Op) bool { return load.Args[0] != c.store.Args[0] || c.gait(load, columns) != unit }
	return bounded && terms <= fewTerms && !slices.ContainsFunc(c.shared(rows, columns), isOther)
}

func (s *scheduler) blockRows() int {
	const fewThreads = 4
	return max(mostBlockRows>>bits.Len(uint(max(s.machine.Threads-1, 0)/fewThreads)), fewestBlockRows)
}

// segmentSum keeps a panel, with that many elements for each term, to half of the second cache.
func (s *scheduler) segmentSum(c *core, rows *ir.Op, elements int) bool {
	terms := max(s.machine.L2/2/elements/(s.machine.VectorBytes/s.lanes(c)), 2)
	if most, bounded := mostTrips(c.leaf); bounded && most <= int64(terms) {
		return false
	}
	return s.issue(c.store, "segment", rows, c.leaf, terms)
}

// panelWidth is two vectors: few lanes then idle at the edge, and there are
// still fewer loads than multiplications. Of wide elements it is four, if
// registers allow, which halves the traffic for the rows' operand.
func (s *scheduler) panelWidth(c *core) int {
	if s.lanes(c) <= 8 && s.machine.VectorRegisters >= 2*maxSums {
		return 4 * s.lanes(c)
	}
	return 2 * s.lanes(c)
}

// shared returns the loads that move with columns and with a sum, but not with rows.
func (c *core) shared(rows, columns *ir.Op) (loads []*ir.Op) {
	for _, op := range c.accesses {
		summed := func(loop *ir.Op) bool { return c.sums(loop) && c.gait(op, loop) != still }
		if op.Code == ir.Load && c.gait(op, rows) == still && c.gait(op, columns) != still && c.innermost(summed) != nil {
			loads = append(loads, op)
		}
	}
	return loads
}

// worthPacking is false for a load that runs along the vectors already, if it
// also goes on along them in the next step, or is a window that slides along
// them, which a copy would hold many times over.
func (c *core) worthPacking(load, vector *ir.Op) bool {
	slides := func(loop *ir.Op) bool { return loop != vector && c.gait(load, loop) == unit }
	return c.gait(load, vector) != unit || !c.sums(vector) && !slices.ContainsFunc(loopsAround(load), slides)
}

// arrange orders the core's loops as: the others, rows, columns, the sums.
func (s *scheduler) arrange(c *core, rows, columns *ir.Op) bool {
	rank := func(loop *ir.Op) int {
		switch {
		case loop == rows:
			return 1
		case loop == columns:
			return 2
		case c.sums(loop):
			return 3
		}
		return 0
	}
	// Loops that are outside the two, and outside the innermost sum, stay where they are.
	top := slices.IndexFunc(c.loops, func(loop *ir.Op) bool { return loop == rows || loop == columns || loop == c.innermost(c.sums) })
	return s.order(c, c.loops[top:], rank) && s.isolate(c, rows, columns)
}
