package schedule

// This tactic is for sums and recurrences along rows that must keep their order.
// Each lane takes a row. A few elements of all the rows are read together, and
// transposed in registers. Loops that need no order stay along their rows:
//
//	for i { s = Σ a[i][j]; for j { b[i][j] = a[i][j]/s } }
//	=>  for i0 { for i1 in lanes { t[i1] = Σ a[i][j] }; for i1 { for j { b[i][j] = a[i][j]/t[i1] } } }

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

func (s *scheduler) sumRowsTogether(c *core) {
	const laneBytes = 4 // so float64 takes two registers, which hides more latency
	rows, lanes := c.innermost(isFree), s.machine.VectorBytes/laneBytes
	if rows == nil || c.leaf.Code != ir.For || isFree(c.leaf) || walksOf(rows) == nil {
		return
	}
	s.attempt(rows, func() bool {
		if store := storeIn(c.leaf); store != nil && c.leaf.Has(ir.Independent) {
			s.issue(store, "fission", c.leaf) // unless it stores what it carries
		}
		if rows = s.leaveFreeWalks(c.leaf, rows, lanes); rows == nil {
			return false
		}
		walks := walksOf(rows)
		ok := walks != nil && s.issue(storeIn(rows), "vectorize", rows, lanes)
		for _, w := range walks {
			ok = ok && !isFree(w.leaf) && s.unrollWalk(w, rows)
		}
		return ok
	})
}

// unrollWalk takes a whole cache line of each row if registers allow, as rows
// that share a set of the cache would push it out before the next step.
func (s *scheduler) unrollWalk(w *core, rows *ir.Op) bool {
	const few = 4
	store, n := w.store, min(s.lanes(w), maxTransposed)
	if w.rowsWalked(rows) > 1 {
		n = min(n, few)
	} else if !rectangular(rows, w.leaf) {
		n = min(n, 2*few) // each lane has a tail of its own
	}
	if !s.issue(store, "unroll", w.leaf, n) {
		return false
	}
	hasRest := w.leaf.Position() >= 0
	return n < maxTransposed || !hasRest || s.issue(store, "unroll", w.leaf, few)
}

// leaveFreeWalks gives the cores of rows that need no order their own loops over a
// few rows. It returns the loop that is then around sum, or nil if it fails.
func (s *scheduler) leaveFreeWalks(sum, rows *ir.Op, few int) *ir.Op {
	free := slices.DeleteFunc(walksOf(rows), func(w *core) bool { return !isFree(w.leaf) })
	if len(free) > 0 && (len(sum.Results) == 0 || !s.issue(free[0].store, "split", rows, few)) {
		return nil
	}
	depth := len(loopsAround(rows))
	path := func(leaf *ir.Op) []*ir.Op { return append(loopsAround(leaf), leaf)[depth:] }
	for _, w := range free {
		if !s.issue(w.store, "fission", path(w.leaf)[0], path(w.leaf)[1]) {
			return nil
		}
	}
	return path(sum)[0]
}

// walksOf returns the cores within rows, if each walks along them and can have a row in each lane.
func walksOf(rows *ir.Op) (walks []*core) {
	for _, leaf := range slices.DeleteFunc(loopsIn(rows), func(loop *ir.Op) bool { return !isLeaf(loop) }) {
		c := newCore(leaf)
		if c == nil || !slices.Contains(c.loops, rows) || c.isShaped() || c.rowsWalked(rows) == 0 || c.isRagged(rows) {
			return nil
		}
		if !isFree(leaf) && slices.ContainsFunc(loopsFrom(rows, leaf)[1:], func(loop *ir.Op) bool { return len(loop.Results) == 0 }) {
			return nil
		}
		walks = append(walks, c)
	}
	return walks
}

// isRagged reports whether the leaf starts at no fixed distance from row to row, or ends where data says.
func (c *core) isRagged(rows *ir.Op) bool {
	return c.polys.Of(c.leaf.Args[0]).Mentions(func(v *ir.Value) bool { return v != rows.Index() && uses(v, rows) }) ||
		uses(c.leaf.Args[1], rows) && !madeOf(rows, c.leaf.Args[1], depend.IsCounter, (*ir.Op).IsPure)
}

// rowsWalked returns how many accesses walk along a row of their own for each
// iteration of rows, or 0 if there is one that lanes would have to gather.
func (c *core) rowsWalked(rows *ir.Op) (n int) {
	for _, op := range c.accesses {
		switch across, along := c.gait(op, rows), c.gait(op, c.leaf); {
		case c.isApart(op, rows):
			return 0
		case op.Code == ir.Load && along != unit && !madeOf(rows, op.Args[1], depend.IsCounter, (*ir.Op).IsPure): // a look-up is no faster along a row
			if mayFault(c.leaf) {
				return 0 // its checks would keep the other loads apart
			}
		case across == far && along > unit:
			return 0
		case across == far && along == unit:
			n++
		}
	}
	return n
}

// isApart reports whether an access reaches rows that lanes cannot read a piece at
// a time: each is a slice of its own, or its elements are read under a condition.
func (c *core) isApart(access, rows *ir.Op) bool {
	return uses(access.Args[0], rows) || access.Parent().Code == ir.If && c.gait(access, rows) == far
}

// interleaveSums takes such rows a few at a time in scalar code, so that their sums wait together.
func (s *scheduler) interleaveSums(c *core) {
	const busyCycles = 4 // a longer body hides the wait by itself
	rows := c.leaf.Parent()
	isRow := func(op *ir.Op) bool { return c.isApart(op, rows) && c.gait(op, c.leaf) == unit }
	if len(c.loops) < 2 || !isFree(rows) || isShort(rows) || rows.Size() > maxJammedSize/maxJammedSums {
		return
	}
	onlySums := c.leaf.Code == ir.For && len(c.leaf.Results) > 0 && !mayFault(c.leaf) && storeIn(c.leaf) == nil
	if !onlySums || !slices.ContainsFunc(c.accesses, isRow) || bodyCost(c.leaf) > 2*busyCycles {
		return
	}
	s.attempt(rows, func() bool {
		return s.issue(c.store, "vectorize", rows, 1) && s.issue(c.store, "vectorize", c.leaf, 1) && s.issue(c.store, "jam", rows, maxJammedSums/len(c.leaf.Results))
	})
}
