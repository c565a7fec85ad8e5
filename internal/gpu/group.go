package gpu

// This file lowers a nest that a schedule has tiled. Each point of the nest is a
// tile, which a whole group runs as a team runs a row (row.go). The arrays that
// the tile makes are in shared memory.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// inGroups runs each point on a group. It reports whether it could.
func (n *nest) inGroups(whole box) bool {
	arrays, passed := groupArrays(n.inner.Body()), passedPointers(n.inner)
	if slices.ContainsFunc(arrays, func(op *ir.Op) bool {
		return !op.Args[0].IsConst() || !op.Has(ir.Uninitialized) || passed[op.Result()]
	}) {
		return false
	}
	for _, op := range arrays {
		op.Flags |= ir.Shared
	}
	if loops, _ := teamLoops(n.inner.Body()); loops == nil {
		for _, op := range arrays {
			op.Flags &^= ir.Shared
		}
		return false
	}
	size := min(max(int64(1)<<bits.Len(uint(n.inner.Lanes-1)), warpSize), int64(n.GroupThreads))
	n.remark("runs on the GPU as scheduled, with a group of %d threads for each tile", size)
	n.coverRows(whole, size, func(y rows) {
		n.grid(n.b.WithInt(ir.Mul, y.numbered, size), size, func(th thread) {
			n.row(team{lowering: n.lowering, size: size, lane: th.local}, y, th.group, nil)
		})
	})
	return true
}

// groupArrays lists the Allocs in block that a whole team reaches together.
func groupArrays(block *ir.Block) (arrays []*ir.Op) {
	for _, op := range block.Ops {
		if op.Code == ir.Alloc {
			arrays = append(arrays, op)
		} else if !isTeamLoop(op) && isTeamPath(op) {
			for _, region := range op.Regions {
				arrays = append(arrays, groupArrays(region)...)
			}
		}
	}
	return arrays
}
