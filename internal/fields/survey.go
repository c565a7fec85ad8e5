package fields

// This file looks at what each loop over active cells does with its cell, before the operations are expanded.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/poly"
)

// findRedundancies finds the activations and the stores that would change
// nothing, and what the loops over active cells do.
func (b *binder) findRedundancies() {
	b.own, b.unchanged, b.shapes = map[*ir.Op]bool{}, map[*ir.Op]map[int]bool{}, map[*ir.Op]shape{}
	b.cached, b.aligned, b.strippable = map[*ir.Op]state{}, map[*ir.Op]*ir.Buffer{}, map[*ir.Op]bool{}
	for op := range b.f.Body.All() {
		if visit := visitOf(op); visit != nil {
			b.shapes[op] = b.survey(op, visit)
		} else if isUnbound(op) && op.Name == layout.Set {
			b.unchanged[op] = b.writtenBack(op)
		} else if b.mayStrip(op) {
			b.strippable[op] = true
		}
	}
}

// writtenBack finds the scalars that a Set has from an At of its cell, with no change to the field since.
func (b *binder) writtenBack(set *ir.Op) map[int]bool {
	same := map[int]bool{}
	for _, op := range slices.Backward(set.Block.Ops[:set.Position()]) {
		if slices.ContainsFunc(within(op), func(op *ir.Op) bool { return isUnbound(op) && op.Args[0] == set.Args[0] && changes(op) }) {
			break
		}
		if isUnbound(op) && op.Name == layout.At && op.Args[0] == set.Args[0] && b.areEqual(coordinatesOf(op), coordinatesOf(set)) {
			for k, v := range scalarsOf(set) {
				same[k] = same[k] || v == op.Results[k]
			}
		}
	}
	return same
}

// A shape is what matters of the body of a loop over the active cells.
type shape struct {
	pointwise bool // all fields have the loop's tiles, and are used only at its cell
	revisits  bool // it changes the field, and has a loop of the same kind
	inTurn    bool // its nest must count the cells in their order
	sums      bool // see maySum
	halos     []*halo
}

// A stencil is the reads of a field that a loop does not change, all near the loop's cell.
type stencil struct {
	reads  []*ir.Op
	shifts []layout.Point // by read
}

func (b *binder) survey(loop, visit *ir.Op) shape {
	plan, s := b.fieldOf(visit).Layout, shape{pointwise: true}
	_, tile := plan.Split(plan.Tile)
	var stencils []stencil
	usages := b.usages(loop)
	s.revisits = slices.ContainsFunc(usages, func(u usage) bool {
		return u[0].Args[0] == visit.Args[0] && u.has(layout.Visit) && slices.ContainsFunc(u, changes)
	})
	for _, u := range usages {
		other, isVisited := b.fieldOf(u[0]).Layout, u[0].Args[0] == visit.Args[0]
		s.pointwise = s.pointwise && other.Lo == plan.Lo && len(other.Leaf) >= len(tile) && slices.Equal(other.Leaf[len(other.Leaf)-len(tile):], tile)
		var near stencil
		for _, op := range u {
			shift, isClose := b.shift(coordinatesOf(op), visit.Results)
			isOwn := isClose && shift == layout.Point{}
			b.own[op], s.pointwise = b.own[op] || isOwn && isVisited && !u.has(layout.Deactivate, layout.Clear), s.pointwise && isOwn
			if isOwn && !s.revisits && other.HoldsTilesOf(plan) {
				b.aligned[op] = b.fieldOf(visit)
			}
			if isClose && op.Name == layout.At {
				near.reads, near.shifts = append(near.reads, op), append(near.shifts, shift)
			}
		}
		if len(near.reads) > 1 && !slices.ContainsFunc(u, changes) {
			stencils = append(stencils, near)
		}
	}
	if s.inTurn, s.sums = slices.ContainsFunc(usages, b.needsTurns), b.maySum(loop); !s.inTurn && !s.sums {
		s.halos = b.chooseHalos(loop, plan, stencils)
	}
	return s
}

func isNear(shift int64) bool { return -1<<10 <= shift && shift <= 1<<10 }

// shift returns x - from, if that is constant and small.
func (b *binder) shift(x, from []*ir.Value) (shift layout.Point, ok bool) {
	for axis, v := range x[:min(len(x), len(from))] {
		n, constant := b.polys.Of(v).Sub(poly.Atom(from[axis])).Int()
		if !constant || !isNear(n) {
			return shift, false
		}
		shift[axis] = int(n)
	}
	return shift, len(x) == len(from)
}
