package schedule

// This file flags the stores that fill an output once, from end to end. If the
// output is larger than the caches, fetching its old contents is a waste.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

func (s *scheduler) streamOutputs() {
	var read []*ir.Value
	long := map[*ir.Op]bool{}
	for op := range s.f.Body.All() {
		if (op.Code == ir.Load || op.Code == ir.Update) && !slices.Contains(read, op.Args[0]) {
			read = append(read, op.Args[0])
		}
		if op.Code.IsCounted() {
			long[op] = s.runsLong(op)
		}
	}
	for op := range s.f.Body.All() {
		rereads := func(base *ir.Value) bool { return s.deps.MayAlias(base, op.Args[0]) }
		if op.Code != ir.Store || !op.Args[0].Is(ir.Param) || slices.ContainsFunc(read, rereads) {
			continue
		}
		loops := loopsAround(op)
		repeats := func(loop *ir.Op) bool { return !addressUses(op, loop) }
		if long[op.Parent()] && !slices.ContainsFunc(loops, repeats) {
			op.Flags |= ir.Streaming
		}
	}
}

// runsLong reports whether loop may be long enough to repay lining its stores up
// with the cache, and is quick enough for memory to matter.
func (s *scheduler) runsLong(loop *ir.Op) bool {
	const longEnough = 256
	if !isLeaf(loop) {
		return false
	}
	lo, hi, bounded := span(s.deps.Within(loop), loop)
	return !bounded || hi-lo >= longEnough
}
