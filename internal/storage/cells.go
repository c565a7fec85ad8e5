package storage

// This file is the operations on cells, as Go code does them. They use up the
// coordinates that they are given, which saves a copy.

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// A rangeError is a coordinate out of range.
type rangeError struct{ ir.Fault }

func (e *rangeError) Error() string { return "runtime error: " + e.Cause() }

// enter locks s and brings it to Go's memory. The caller must unlock it.
func (s *Store) enter(writing bool) {
	s.lock.Lock()
	if err := s.fetchAll(writing); err != nil {
		s.lock.Unlock()
		must(err)
	}
}

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("field: %w", err))
	}
}

// within checks the first coordinates of x, and takes their offsets off.
func (s *Store) within(x *layout.Point, axes int) {
	for axis := range x[:axes] {
		lo, extent := s.Plan.Lo[axis], s.Plan.Extent[axis]
		if x[axis] -= lo; uint(x[axis]) >= uint(extent) {
			details := [ir.MaxFaultDetails]uint64{uint64(x[axis] + lo), uint64(lo), uint64(lo + extent), uint64(axis)}
			panic(&rangeError{ir.Fault{Kind: ir.CoordinateFault, Details: details}})
		}
	}
}

// place returns the number of a cell in the last pool.
func (s *Store) place(x *layout.Point) int {
	node := 0
	for level, digits := range s.Plan.Tables {
		node = int(s.words(layout.Table(level))[layout.Pack(node, digits, x)])
	}
	return layout.Pack(node, s.Plan.Leaf, x)
}

func (s *Store) scalar(place int, scalar layout.Scalar) []byte {
	return s.arrays[layout.Cells].data[s.Plan.Address(place, scalar):][:scalar.Size]
}

// Read copies a cell out.
func (s *Store) Read(x *layout.Point, cell unsafe.Pointer) {
	s.within(x, s.Plan.Rank)
	to := unsafe.Slice((*byte)(cell), s.Plan.Size)
	s.enter(false)
	defer s.lock.Unlock()
	place := s.place(x)
	for _, part := range s.parts {
		copy(to[part.Offset:], s.scalar(place, part))
	}
}

// Write activates a cell and copies it in.
func (s *Store) Write(x *layout.Point, cell unsafe.Pointer) {
	s.within(x, s.Plan.Rank)
	from := unsafe.Slice((*byte)(cell), s.Plan.Size)
	s.enter(true)
	defer s.lock.Unlock()
	place := s.activate(x)
	for _, part := range s.parts {
		copy(s.scalar(place, part), from[part.Offset:])
	}
}

// Activate makes a cell active.
func (s *Store) Activate(x *layout.Point) {
	s.within(x, s.Plan.Rank)
	s.enter(true)
	defer s.lock.Unlock()
	s.activate(x)
}

func (s *Store) activate(x *layout.Point) (place int) {
	if place = s.place(x); s.isActive(place) {
		return place
	}
	must(s.reserve(x))
	place = s.place(x)
	s.setActive(place/s.Plan.Unit, place%s.Plan.Unit+1)
	return place
}

// Active reports whether a cell is active.
func (s *Store) Active(x *layout.Point) bool {
	s.within(x, s.Plan.Rank)
	s.enter(false)
	defer s.lock.Unlock()
	return s.isActive(s.place(x))
}

func (s *Store) isActive(place int) bool {
	return s.Plan.Activity == layout.Dense || place%s.Plan.Unit < s.active(place/s.Plan.Unit)
}

// active returns how many cells of a unit are active. They are its first ones.
func (s *Store) active(unit int) int {
	switch s.Plan.Activity {
	case layout.Dense:
		return s.Plan.Unit
	case layout.Dynamic:
		return int(s.words(layout.Flags)[unit])
	}
	return int(min(s.arrays[layout.Flags].data[unit], 1)) * s.Plan.Unit
}

func (s *Store) setActive(unit, cells int) {
	if s.collected, s.listed = false, false; s.Plan.Activity == layout.Dynamic {
		s.words(layout.Flags)[unit] = int32(cells)
	} else {
		s.arrays[layout.Flags].data[unit] = byte(min(cells, 1))
	}
}

// Len returns the length of the list that all but the last coordinate pick.
func (s *Store) Len(x *layout.Point) int {
	if s.Plan.Activity != layout.Dynamic {
		must(layout.ErrNoLists)
	}
	s.within(x, s.Plan.Rank-1)
	s.enter(false)
	defer s.lock.Unlock()
	return s.active(s.place(x) / s.Plan.Unit)
}

// Deactivate zeroes a cell, and makes inactive what package field says.
func (s *Store) Deactivate(x *layout.Point) {
	s.within(x, s.Plan.Rank)
	s.enter(true)
	defer s.lock.Unlock()
	place := s.place(x)
	unit := place / s.Plan.Unit
	first, end := unit*s.Plan.Unit, unit*s.Plan.Unit+s.active(unit)
	switch {
	case place >= end:
	case s.Plan.Activity == layout.Dynamic:
		s.zero(place, end)
		s.setActive(unit, place-first)
	default:
		if s.zero(place, place+1); s.Plan.Activity != layout.Dense && s.isZero(place, end) && s.isZero(first, place) {
			s.setActive(unit, 0)
		}
	}
}

func (s *Store) zero(first, end int) {
	for place := first; place < end; place++ {
		for _, part := range s.parts {
			clear(s.scalar(place, part))
		}
	}
}

func (s *Store) isZero(first, end int) bool {
	for place := first; place < end; place++ {
		for _, scalar := range s.Plan.Scalars {
			if !isZero(s.scalar(place, scalar)) {
				return false
			}
		}
	}
	return true
}

// Clear makes all cells zero and inactive.
func (s *Store) Clear() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.arrays[layout.Cells].wipe()
	s.reset()
}

// Cells visits the cells that are active when it starts, in the order of their digits.
func (s *Store) Cells(yield func(layout.Point) bool) {
	plan := s.Plan
	if plan.Activity == layout.Dense {
		for n := range plan.NodeCells {
			if !yield(layout.Unpack(plan.Lo, plan.Leaf, n)) {
				break
			}
		}
		return
	}
	tiles, seen := s.snapshot()
	_, digits := plan.Split(plan.Tile)
	box := layout.Box(digits)
	for t := range len(tiles) / plan.TileWords() {
		entry, origin, cells := tiles[t*plan.TileWords():], plan.Lo, plan.Tile
		for axis := range plan.Rank {
			origin[axis] += int(entry[axis]) * box[axis]
		}
		if plan.Activity == layout.Dynamic {
			cells = int(entry[plan.Rank])
		}
		for n := range cells {
			if (plan.Tile == plan.Unit || seen[(t*plan.Tile+n)/plan.Unit] != 0) && !yield(layout.Unpack(origin, digits, n)) {
				return
			}
		}
	}
}

func (s *Store) snapshot() (tiles []int32, seen []byte) {
	s.lock.Lock()
	defer s.lock.Unlock()
	must(s.list())
	return slices.Clone(s.words(layout.Tiles)), slices.Clone(s.arrays[layout.Seen].data)
}
