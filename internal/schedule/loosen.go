package schedule

// These tactics find parallel loops where the source has none.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// splitAtPivots frees the loops that are held back by one of their iterations.
func (s *scheduler) splitAtPivots(nest *ir.Op) {
	if size(nest) > maxCoreSize/4 {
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
