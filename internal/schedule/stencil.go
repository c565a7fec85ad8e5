package schedule

// These tactics are for stencils that fusion has left: one that is iterated is
// tiled in time, and each sweep loses its borders or takes several rows at once.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

const (
	// bandSweeps is how many sweeps a cell takes part in for each trip to memory.
	bandSweeps = 24
	// lineBytes is the block of a stencil that has one dimension.
	lineBytes = 8 << 10
	// planeRows is the height of a block in each plane of a stencil that has three.
	planeRows = 16
	// planeSweeps takes the place of bandSweeps there, as each sweep keeps a block of every array in the cache.
	planeSweeps = 8
)

func (s *scheduler) scheduleStencils(nest *ir.Op) {
	if !isFree(nest) {
		s.tileInTime(nest)
	}
	for _, loop := range append([]*ir.Op{nest}, longLoops(nest)...) {
		if loops := spine(loop); len(loops) == 2 && !isSpine(loop.Parent()) {
			s.jamRows(loop)
		}
	}
	s.peelBorders(nest)
}

// tileInTime tiles the sweeps of time if each walks along its rows and they depend on their neighbours.
func (s *scheduler) tileInTime(time *ir.Op) {
	store, depth := storeIn(time), 0
	for _, op := range work(time) {
		if loops := spine(op); op.Code.IsLoop() && (loops == nil || isShort(op)) {
			return
		} else if loops != nil {
			depth = max(depth, len(loops))
		}
	}
	scope := s.deps.Within(time)
	moves := func(a *depend.Access) bool {
		return a.Writes() && a.Offset.Mentions(func(v *ir.Value) bool { return v == time.Index() })
	}
	if store == nil || depth == 0 || slices.ContainsFunc(scope.Accesses, moves) {
		return
	}
	st, err := s.sweepsOf(time, 1)
	if err != nil || st.slopes[0] == 0 {
		return
	}
	steps, size := max(bandSweeps/st.lean(0), 2), int64(store.AccessType().Size())
	switch depth {
	case 1:
		s.issue(store, "time_tile", time, 4*steps, lineBytes/size)
	case 2:
		s.issue(store, "time_tile", time, steps, stencilRows)
	default:
		_ = s.issue(store, "time_tile", time, max(planeSweeps/st.lean(0), 2), 1, planeRows) || s.issue(store, "time_tile", time, 2, 1)
	}
}

// jamRows has a stencil take several rows at a time.
func (s *scheduler) jamRows(rows *ir.Op) {
	if n := s.rowsToJam(rows); n > 1 {
		store := storeIn(rows)
		s.issueToCopy(store, "unroll", rows, n)
		s.manual[sliceName(store)] = true
	}
}

// peelBorders peels each loop within nest that runs along a row.
func (s *scheduler) peelBorders(nest *ir.Op) {
	for _, loop := range append([]*ir.Op{nest}, longLoops(nest)...) {
		store := storeIn(loop)
		if store == nil || !isFree(loop) || slices.ContainsFunc(longLoops(loop), isFree) || size(loop) > maxFusedSize {
			continue
		}
		if s.interiorOf(loop) != nil {
			s.issueToCopy(store, "peel", loop)
		}
	}
}

func isSpine(op *ir.Op) bool { return op != nil && spine(op) != nil }

// issueToCopy is issue for a nest that may be one of several copies of a
// statement. In a directive, one command serves them all.
func (s *scheduler) issueToCopy(store *ir.Op, name string, args ...any) {
	if n := len(s.chosen); s.issue(store, name, args...) && slices.Contains(s.chosen[:n], s.chosen[n]) {
		s.chosen = s.chosen[:n]
	}
}
