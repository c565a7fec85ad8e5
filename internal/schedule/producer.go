package schedule

// This file finds, for each read of a temporary, the iteration of its producer
// that wrote the cell. Inlining and compute_at both start from that.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A temporary is a slice that the kernel makes, one nest writes and later code reads.
type temporary struct {
	*prover // from the nest to the last read
	alloc   *ir.Op
	nest    *ir.Op
	grid    grid
	own     []cell // the nest's accesses
	reads   []cell
	first   cell // the store that gives the grid
}

// A cell is an access with its subscripts.
type cell struct {
	op *ir.Op
	at []poly.Poly
}

func (t *temporary) name() string { return t.alloc.Buffer.Name }

// temporaryOf analyses the slice that store writes.
func (s *scheduler) temporaryOf(store *ir.Op) (*temporary, error) {
	alloc, name := store.Args[0].Def, sliceName(store)
	if !store.Args[0].Is(ir.Alloc) || alloc.Has(ir.Escapes) {
		return nil, fmt.Errorf("the caller may see %s, so all of it must be stored; only a slice that the kernel makes and keeps can shrink", name)
	}
	_, users := allocUsers(alloc.Block)
	nest, err := soleProducer(name, users[alloc])
	if err != nil {
		return nil, err
	}
	for _, user := range users[alloc] {
		if slices.ContainsFunc(loopsAround(user), func(loop *ir.Op) bool { return loop.Code == ir.Scan }) {
			return nil, fmt.Errorf("a scan uses %s at line %d", name, user.Pos.Line)
		}
	}
	last := users[alloc][len(users[alloc])-1].AncestorIn(nest.Block)
	scope := s.deps.Within(slices.Clone(nest.Block.Ops[nest.Position() : last.Position()+1])...)
	store = users[alloc][slices.IndexFunc(users[alloc], (*ir.Op).IsWrite)]
	t := &temporary{prover: newProver(scope, nest.Block), alloc: alloc, nest: nest, grid: gridOf(scope, nest, store)}
	if t.grid == nil {
		return nil, fmt.Errorf("the index of %s at line %d does not run through rows and columns", store.Name, store.Pos.Line)
	}
	for {
		lost := t.locateAll(users[alloc])
		if lost == nil {
			return t, nil
		}
		if len(t.grid) == 2 {
			return nil, fmt.Errorf("cannot tell which iteration wrote %s at line %d", lost.Name, lost.Pos.Line)
		}
		t.grid = t.grid.coarser()
	}
}

// soleProducer returns the nest that has all the stores among users, and that all the others follow.
func soleProducer(name string, users []*ir.Op) (*ir.Op, error) {
	nest := firstNest(users)
	if nest == nil || !slices.ContainsFunc(users, (*ir.Op).IsWrite) {
		return nil, fmt.Errorf("%s is not written by one nest and then read by others", name)
	}
	for _, op := range users {
		switch {
		case op.Code != ir.Load && op.Code != ir.Store:
			return nil, fmt.Errorf("%s is handed on, or updated in any order, at line %d", name, op.Pos.Line)
		case op.Code == ir.Store && !nest.Encloses(op.Block):
			return nil, fmt.Errorf("%s is used at line %d and written again at line %d", name, users[0].Pos.Line, op.Pos.Line)
		case op.AncestorIn(nest.Block) == nil:
			return nil, fmt.Errorf("%s is read at line %d, outside the statement that writes it", name, op.Pos.Line)
		}
	}
	if nest.Effects()&ir.Jumps != 0 {
		return nil, fmt.Errorf("loop %s may be left early", nest.Name)
	}
	return nest, nil
}

// locateAll sets the cells, or returns an access that has no subscripts.
func (t *temporary) locateAll(accesses []*ir.Op) (lost *ir.Op) {
	t.own, t.reads, t.first = nil, nil, cell{}
	for _, op := range accesses {
		c := cell{op, t.grid.locate(t.prover, op)}
		switch {
		case c.at == nil:
			return op
		case t.nest.Encloses(op.Block):
			t.own = append(t.own, c)
		default:
			t.reads = append(t.reads, c)
		}
		if t.first.op == nil && op.IsWrite() {
			t.first = c
		}
	}
	return nil
}

// loops returns the dimensions that loops run through.
func (t *temporary) loops() grid { return t.grid[:len(t.grid)-1] }

// counter returns the value of dimension k's counter that writes the subscript at.
func (t *temporary) counter(k int, at poly.Poly) poly.Poly {
	return at.Sub(t.first.at[k]).Add(poly.Atom(t.grid[k].loop.Index()))
}

// owns reports whether each iteration of dimension k's loop keeps to one subscript of its own.
func (t *temporary) owns(k int) bool {
	return !t.counter(k, nil).Mentions(t.nest.Defines) &&
		!slices.ContainsFunc(t.own, func(c cell) bool { return !c.at[k].Equal(t.first.at[k]) })
}

// ownsCells reports whether each iteration of the nest keeps to one cell.
func (t *temporary) ownsCells() bool {
	for k := range t.loops() {
		if !t.owns(k) {
			return false
		}
	}
	return true
}

// doubts returns the bounds of the nest's loops that read may break: facts that
// hold just if some iteration wrote its cell. Each iteration must own its cell.
func (t *temporary) doubts(read cell) (facts []poly.Poly, err error) {
	if t.alloc.Has(ir.Uninitialized) {
		return nil, nil
	}
	for _, d := range t.loops() {
		bounds, err := affineBounds(t.Scope, t.nest, d.loop)
		if err != nil {
			return nil, err
		}
		for _, bound := range bounds {
			fact := bound.Substitute(func(v *ir.Value) poly.Poly {
				if k := slices.IndexFunc(t.loops(), func(d dimension) bool { return d.loop.Index() == v }); k >= 0 {
					return t.counter(k, read.at[k])
				}
				return poly.Atom(v)
			})
			if fact.Mentions(t.nest.Defines) {
				return nil, fmt.Errorf("the bounds of loop %s depend on a loop that %s does not", d.loop.Name, t.name())
			}
			if !t.proves(read.op.Block, fact) {
				facts = append(facts, fact)
			}
		}
	}
	return facts, nil
}

// isCovered reports whether every read is of bytes that the nest has just written.
func (t *temporary) isCovered() bool {
	if t.alloc.Has(ir.Uninitialized) {
		return true
	}
	if !t.ownsCells() || slices.ContainsFunc(t.own, func(c cell) bool { return c.op.Code == ir.Load }) {
		return false
	}
	bytes := len(t.loops())
	stored := t.grid.alwaysStored(t.Scope, t.nest, t.first.op, t.Poly(t.first.op.Args[1]).Sub(t.first.at[bytes]))
	return !slices.ContainsFunc(t.reads, func(read cell) bool {
		start, constant := read.at[bytes].Int()
		wanted := byteMask(start, int64(read.op.AccessType().Size()))
		facts, err := t.doubts(read)
		return !constant || wanted == 0 || wanted&^stored != 0 || facts != nil || err != nil
	})
}

// checkFresh refuses a temporary that may hand values from one run of its nest to the next.
func (t *temporary) checkFresh() error {
	if withinLoop(t.nest, t.alloc.Block) && !t.isCovered() {
		return fmt.Errorf("%s is made outside a loop, and a read may get what an earlier iteration left in it", t.name())
	}
	return nil
}

// withinLoop reports whether a loop of any kind lies between op and block, which holds it.
func withinLoop(op *ir.Op, block *ir.Block) bool {
	for ; op.Block != block; op = op.Parent() {
		if op.Parent().Code.IsLoop() {
			return true
		}
	}
	return false
}

// checkInput refuses a load of the nest that might give another value if it ran later.
func (t *temporary) checkInput(load *ir.Op) error {
	for _, a := range t.Accesses {
		if a.Writes() && t.MayAlias(a.Base, load.Args[0]) {
			return fmt.Errorf("%s is computed from %s at line %d, which %s at line %d may overwrite before it is needed",
				t.name(), load.Name, load.Pos.Line, a, a.Op.Pos.Line)
		}
	}
	return nil
}
