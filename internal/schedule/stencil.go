package schedule

// These tactics are for stencils that fusion has left: one that is iterated is
// tiled in time, and each sweep loses its borders or takes several rows at once.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

const (
	// rowBytes is a guess at a long row. Each sweep of a band keeps one of each of two arrays in the second cache.
	rowBytes = 12 << 10
	// A stencil with three dimensions runs in blocks of this many planes and rows.
	blockPlanes, blockRows = 4, 24
	// A tile of a wavefront is long enough to repay a thread, and small enough that a wave has several.
	waveRows, waveColumns = 24, 256
	// On a GPU, a warp runs the waves within a square tile.
	warpTile = 32
)

func (s *scheduler) scheduleStencils(nest *ir.Op) {
	most := 2 * stencilRows
	if !isFree(nest) {
		s.tileInTime(nest)
		most = stencilRows // a block has no more
	}
	for _, loop := range append([]*ir.Op{nest}, longLoops(nest)...) {
		if loops := spine(loop); len(loops) == 2 && !isSpine(loop.Parent()) {
			s.jamRows(loop, most)
		}
	}
	s.peelBorders(nest)
}

// tileInTime tiles a loop around several sweeps that go over the same cells in every step.
func (s *scheduler) tileInTime(time *ir.Op) {
	store, depth, sweeps := storeIn(time), 0, 0
	for _, op := range time.Body().Work() {
		if !op.Code.IsLoop() {
			continue
		}
		loops := spine(op)
		if loops == nil || isShort(op) {
			return
		}
		depth, sweeps = max(depth, len(loops)), sweeps+1
	}
	if store == nil || sweeps < 2 || time.Code != ir.For {
		return
	}
	isTime := func(v *ir.Value) bool { return v == time.Index() }
	inSweep := func(v *ir.Value) bool { return !isTime(v) && time.Defines(v) }
	drifts := func(a *depend.Access) bool {
		return a.Offset.Mentions(isTime) && a.Offset.Mentions(inSweep) || a.Base.Is(ir.Load) && uses(a.Base, time)
	}
	if slices.ContainsFunc(s.deps.Within(time).Accesses, drifts) {
		return
	}
	steps := func(bytesPerSweep int) int { return max(s.machine.L2/bytesPerSweep/sweeps, 2) }
	switch depth {
	case 1:
		block := 1 << bits.Len(uint(s.machine.L1/10/store.AccessType().Size()))
		s.issue(store, "time_tile", time, max(block/rowsPerReach/sweeps, 2), block)
	case 2:
		s.issue(store, "time_tile", time, steps(2*rowBytes), stencilRows)
	default:
		_ = s.issue(store, "time_tile", time, steps(5*rowBytes), blockPlanes, blockRows) || s.issue(store, "time_tile", time, 2, 1)
	}
}

// runInWaves gives a nest in which neither of the inner two loops is independent a wavefront.
func (s *scheduler) runInWaves(c *core) {
	columns, rows := c.leaf, c.leaf.Parent()
	ordered := func(loop *ir.Op) bool {
		return loop.Code == ir.For && len(loop.Results) == 0 && !isShort(loop) && !loop.Has(ir.Independent)
	}
	if len(c.loops) < 2 || !ordered(rows) || !ordered(columns) || !rectangular(rows, columns) || len(longLoops(rows)) > 1 ||
		c.gait(c.store, columns) != unit || slices.ContainsFunc(c.loops, isFree) {
		return
	}
	args := []any{rows, columns, waveRows, waveColumns}
	if s.machine.GPU {
		args = []any{rows, columns, warpTile, warpTile, 1}
	} else if c.waitsForNeighbour() {
		args = append(args, 1)
	}
	s.attempt(rows, func() bool { return s.isolate(c, rows, columns) && s.issue(c.store, "wavefront", args...) })
}

// waitsForNeighbour reports whether the way from the cell to the left to the
// core's own takes much longer than all the core's work would.
func (c *core) waitsForNeighbour() bool {
	var neighbours []*ir.Value
	busy := 0.0
	for op := range c.leaf.Nested() {
		if busy += cost.Cycles(op); op.Code == ir.Load && op.Args[0] == c.store.Args[0] {
			if back, near := c.polys.Of(c.store.Args[1]).Sub(c.polys.Of(op.Args[1])).Int(); near && back > 0 {
				neighbours = append(neighbours, op.Result())
			}
		}
	}
	delay, waits := cost.Delays(c.leaf.Body(), neighbours, cost.Latency)[c.store.Stored()]
	return waits && cost.Latency(neighbours[0].Def)+delay > 2*busy
}

// jamRows has a stencil take several rows at a time.
func (s *scheduler) jamRows(rows *ir.Op, most int) {
	if n := s.rowsToJam(rows, most); n > 1 {
		store := storeIn(rows)
		s.issueToCopy(store, "unroll", rows, n)
		s.manual[sliceName(store)] = true
	}
}

// peelBorders peels each loop within nest that runs along a row.
func (s *scheduler) peelBorders(nest *ir.Op) {
	for _, loop := range append([]*ir.Op{nest}, longLoops(nest)...) {
		store := storeIn(loop)
		if store == nil || !isFree(loop) || slices.ContainsFunc(longLoops(loop), isFree) || loop.Size() > maxFusedSize {
			continue
		}
		if trips, constant := loop.ConstantTrips(); !constant || trips > maxBorder {
			if in := s.interiorOf(loop); in != nil && !s.prefersMasks(in) {
				s.issueToCopy(store, "peel", loop)
			}
		}
	}
}

// prefersMasks reports whether a loop only tests for its borders, and has the columns of a
// contraction. Its rows then share the masks, where scalar borders would take most of the time.
func (s *scheduler) prefersMasks(in *interior) bool {
	for op := range in.simple {
		if !op.Code.IsComparison() {
			return false
		}
	}
	for c := range s.coresOf(in.loop) {
		if _, columns := c.contraction(); columns == in.loop {
			return true
		}
	}
	return false
}

// issueToCopy is issue for a nest that may be one of several copies of a
// statement. In a directive, one command serves them all.
func (s *scheduler) issueToCopy(store *ir.Op, name string, args ...any) {
	if n := len(s.chosen); s.issue(store, name, args...) && slices.ContainsFunc(s.chosen[:n], s.chosen[n].equal) {
		s.chosen = s.chosen[:n]
	}
}
