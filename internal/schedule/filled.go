package schedule

// This file spares a temporary its zeroing when the first thing that happens
// to it is that a nest stores to every byte.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxCellBytes is the size of the largest cell whose bytes are followed one by one.
const maxCellBytes = 64

// allocUsers lists, for each Alloc, the operations that take its pointer, in the order of the text.
func allocUsers(block *ir.Block) (allocs []*ir.Op, users map[*ir.Op][]*ir.Op) {
	users = map[*ir.Op][]*ir.Op{}
	for op := range block.All() {
		if op.Code == ir.Alloc {
			allocs = append(allocs, op)
		}
		for _, arg := range op.Args {
			if arg.Is(ir.Alloc) {
				users[arg.Def] = append(users[arg.Def], op)
			}
		}
	}
	return allocs, users
}

func (s *scheduler) markFilled() {
	allocs, users := allocUsers(s.f.Body)
	for _, alloc := range allocs {
		if len(users[alloc]) > 0 && !alloc.Has(ir.Uninitialized) && s.isFilled(users[alloc]) {
			alloc.Flags |= ir.Uninitialized
		}
	}
}

func (s *scheduler) isFilled(users []*ir.Op) bool {
	first, nest := users[0], firstNest(users)
	if first.Code != ir.Store || nest == nil || nest.Effects()&ir.Jumps != 0 {
		return false
	}
	// Unless the nest is sure to run first, all else must be in its block.
	elsewhere := func(op *ir.Op) bool { return op.AncestorIn(nest.Block) == nil }
	reads := func(op *ir.Op) bool { return op.Code != ir.Store && nest.Encloses(op.Block) }
	if slices.ContainsFunc(users, elsewhere) || slices.ContainsFunc(users, reads) {
		return false
	}
	scope := s.deps.Within(nest)
	dims := gridOf(scope, nest, first)
	if dims == nil {
		return false
	}
	var corner poly.Poly
	for k, d := range dims[:len(dims)-1] {
		// Two negative extents make an array that no iteration touches.
		if !scope.Trips(d.loop).Equal(d.extent) || k > 0 && !scope.Expect(nest.Block, d.extent) {
			return false
		}
		corner = corner.Add(poly.Atom(d.loop.Index()).Sub(scope.Poly(d.loop.Args[0])).Mul(d.stride))
	}
	size, constant := dims[len(dims)-1].extent.Int()
	if !constant || size > maxCellBytes || dims.alwaysStored(scope, nest, first, corner) != byteMask(0, size) {
		return false
	}
	scope.Commit()
	return true
}

// firstNest returns the outermost loop around the first of users that does not hold the last.
func firstNest(users []*ir.Op) *ir.Op {
	for _, loop := range loopsAround(users[0]) {
		if !loop.Encloses(users[len(users)-1].Block) {
			return loop
		}
	}
	return nil
}

func byteMask(start, size int64) uint64 {
	if start < 0 || start+size > maxCellBytes {
		return 0
	}
	return (1<<size - 1) << start
}

// alwaysStored returns a mask of the bytes, from corner on, that every
// iteration of the grid's loops writes to the array of store.
func (g grid) alwaysStored(scope *depend.Scope, nest, store *ir.Op, corner poly.Poly) uint64 {
	loops := loopsFrom(nest, store)
	if len(loops) < len(g)-1 {
		return 0
	}
	loops = loops[:len(g)-1]
	for k, loop := range loops {
		if k > 0 && loop.Block != loops[k-1].Body() || !slices.ContainsFunc(g, func(d dimension) bool { return d.loop == loop }) {
			return 0
		}
	}
	var stored func(block *ir.Block) uint64
	stored = func(block *ir.Block) (mask uint64) {
		for _, op := range block.Ops {
			switch {
			case op.Effects()&ir.Jumps != 0:
				return mask
			case op.Code == ir.If:
				mask |= stored(op.Regions[0]) & stored(op.Regions[1])
			case op.Code == ir.Store && op.Args[0] == store.Args[0]:
				if start, ok := scope.Poly(op.Args[1]).Sub(corner).Int(); ok {
					mask |= byteMask(start, int64(op.AccessType().Size()))
				}
			}
		}
		return mask
	}
	return stored(loops[len(loops)-1].Body())
}
