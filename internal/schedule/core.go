package schedule

// This file describes the innermost loops, where a nest's time goes, in the
// terms that the tactics need: how each access moves with each loop around it.

import (
	"iter"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	// maxCoreSize is the most operations in a core that is worth restructuring.
	maxCoreSize = 600
	cacheLine   = 64
)

// A core is an innermost loop.
type core struct {
	leaf     *ir.Op
	store    *ir.Op   // in leaf, or of what leaf computes
	loops    []*ir.Op // leaf and those directly around it, outermost first
	accesses []*ir.Op // in leaf
	polys    poly.Cache
}

// maxNestLoops keeps the time linear, as a core may look at its whole nest.
const maxNestLoops = 256

// eachCore calls tactic for each core that no directive or earlier tactic has dealt with.
func (s *scheduler) eachCore(tactic func(*core)) {
	s.eachNest(func(nest *ir.Op) {
		for c := range s.coresOf(nest) {
			tactic(c)
		}
	})
}

func (s *scheduler) coresOf(nest *ir.Op) iter.Seq[*core] {
	return func(yield func(*core) bool) {
		loops := append(loopsIn(nest), nest)
		for _, leaf := range loops {
			if len(loops) > maxNestLoops || s.f.NumValues() > s.valueLimit || leaf.Position() < 0 || !isLeaf(leaf) && !skipsSum(leaf) {
				continue
			}
			if c := newCore(leaf); c != nil && !yield(c) {
				return
			}
		}
	}
}

// skipsSum reports whether loop is a sum that would be innermost, but for one more level under a condition.
func skipsSum(loop *ir.Op) bool {
	inner := longLoops(loop)
	return len(loop.Results) > 0 && len(inner) == 1 && len(inner[0].Results) > 0 && inner[0].Parent().Code == ir.If && !isShort(loop) && storeIn(loop) == nil
}

// newCore returns nil if leaf is no longer in the function, has been given its
// lanes, is the edge of a triangle, or does more than compute and store.
// It may check indices that it has looked up.
func newCore(leaf *ir.Op) *core {
	c := &core{leaf: leaf, store: mainStore(leaf), polys: poly.Cache{}}
	for op := leaf; op != nil; op = op.Parent() {
		if op.Lanes != 0 || op.Position() < 0 || op.Block.IsUnlikely() || strings.HasSuffix(op.Name, restSuffix) {
			return nil
		}
	}
	for op := leaf; op != nil && (op.Code == ir.For || op.Code == ir.Reduce); op = op.Parent() {
		c.loops = append([]*ir.Op{op}, c.loops...)
		if c.store == nil && len(op.Results) > 0 {
			c.store = storeOf(op)
		}
	}
	if c.store == nil && c.loops != nil && len(leaf.Results) > 0 {
		c.store = storeIn(c.loops[0]) // the sum decides what is stored
	}
	if c.store == nil || c.loops == nil || leaf.Size() > maxCoreSize || hasUpdate(leaf) {
		return nil
	}
	if leaf.Effects()&^(ir.Reads|ir.Writes|ir.Faults) != 0 || leaf.MayPanic() {
		return nil
	}
	c.accesses = leaf.Find(func(op *ir.Op) bool { return op.IsAccess() && op.AccessType() != ir.Ptr })
	return c
}

// mainStore returns the store of what leaf sums, or else its first.
func mainStore(leaf *ir.Op) *ir.Op {
	if store := storeOf(leaf); store != nil {
		return store
	}
	stores := storesIn(leaf)
	if k := slices.IndexFunc(stores, func(op *ir.Op) bool { return !addressUses(op, leaf) }); k >= 0 {
		return stores[k]
	}
	return storeIn(leaf)
}

// maxStoreDistance, in operations, keeps a long row of loops from being searched once for each.
const maxStoreDistance = 400

// storeOf returns a store, soon after loop in its block, of something that loop computes.
func storeOf(loop *ir.Op) *ir.Op {
	if len(loop.Results) == 0 {
		return nil
	}
	later, derived := loop.Block.Ops[loop.Position()+1:], map[*ir.Op]bool{loop: true}
	for _, op := range later[:min(len(later), maxStoreDistance)] {
		if !slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return derived[v.Def] }) {
			continue
		}
		if derived[op] = true; op.IsWrite() {
			return op
		}
	}
	return nil
}

// A gait is how far an access moves in one iteration of a loop.
type gait int

const (
	still gait = iota
	unit       // to the next element, or the one before
	near       // within a cache line
	far
)

func (g gait) isClose() bool { return g == unit || g == near }

func (c *core) gait(access, loop *ir.Op) gait {
	if !loop.Encloses(access.Block) || !addressUses(access, loop) {
		return still
	}
	step, rest, _ := c.polys.Of(access.Args[1]).Linear(loop.Index())
	n, constant := step.Int()
	moves := func(v *ir.Value) bool { return uses(v, loop) }
	switch {
	case !constant || moves(access.Args[0]) || rest.Mentions(moves):
		return far
	case max(n, -n) == int64(access.AccessType().Size()):
		return unit
	case max(n, -n) < cacheLine:
		return near
	}
	return far
}

// count returns how many of the core's accesses move so with loop.
func (c *core) count(loop *ir.Op, g gait) (n int) {
	for _, access := range c.accesses {
		if c.gait(access, loop) == g {
			n++
		}
	}
	return n
}

// sums reports whether the core accumulates over loop, in a variable or in its store's cell.
func (c *core) sums(loop *ir.Op) bool {
	return len(loop.Results) > 0 || !loop.Has(ir.Independent) && c.gait(c.store, loop) == still
}

// isShaped reports whether the leaf is a reduction that must keep its shape.
func (c *core) isShaped() bool { return c.leaf.Code == ir.Reduce && !c.leaf.Has(ir.Exact) }

// isNarrowDot reports whether the leaf is an exact sum along rows of 8- or 16-bit
// integers, for which processors have instructions that multiply and add pairs.
func (c *core) isNarrowDot() bool {
	return c.leaf.Has(ir.Exact) && !slices.ContainsFunc(c.accesses, func(op *ir.Op) bool {
		return op.AccessType().Size() > 2 || c.gait(op, c.leaf) != unit
	})
}

// isOrderedSum reports whether each iteration of the leaf waits for the one before.
func (c *core) isOrderedSum() bool { return c.leaf.Code == ir.For && c.sums(c.leaf) }

// innermost returns the last of the core's loops that is not short and passes the test, or nil.
func (c *core) innermost(test func(*ir.Op) bool) *ir.Op {
	for _, loop := range slices.Backward(c.loops) {
		if !isShort(loop) && test(loop) {
			return loop
		}
	}
	return nil
}

// lanes returns how many of the core's widest elements fill a vector register.
func (s *scheduler) lanes(c *core) int {
	widest := c.store.AccessType().Size()
	for _, op := range c.accesses {
		widest = max(widest, op.AccessType().Size())
	}
	for _, v := range c.leaf.Results {
		widest = max(widest, v.Type.Size())
	}
	return max(s.machine.VectorBytes/widest, 1)
}

// order sorts nested loops by rank, lowest outermost.
func (s *scheduler) order(c *core, loops []*ir.Op, rank func(*ir.Op) int) bool {
	ranks := map[*ir.Op]int{} // as they are now: interchanges change what loops carry
	for _, loop := range loops {
		ranks[loop] = rank(loop)
	}
	for _, loop := range loops {
		for ranks[loop.Parent()] > ranks[loop] {
			if !s.lift(c, loop, loop.Parent()) {
				return false
			}
		}
	}
	return true
}

// lift moves loop outside past, first giving the loops between to the core alone.
// It fails if that costs loop its freedom.
func (s *scheduler) lift(c *core, loop, past *ir.Op) bool {
	free := isFree(loop)
	for past.Encloses(loop.Block) {
		outer := loop.Parent()
		if !s.isolate(c, outer, loop) || !s.issue(c.store, "interchange", outer, loop) {
			return false
		}
	}
	return isFree(loop) || !free
}

// isolate cuts the other stages out of outer, the parent of inner.
func (s *scheduler) isolate(c *core, outer, inner *ir.Op) bool {
	other := func(op *ir.Op) bool { return op != inner && op.Effects()&ir.Writes != 0 }
	return len(inner.Results) > 0 || !slices.ContainsFunc(outer.Body().Ops, other) || s.issue(c.store, "fission", outer)
}
