package storage

// This file lists the tiles that have active cells. The list is in the order of
// the tiles' digits, so it does not depend on when their nodes were given out.

import (
	"slices"

	"github.com/weft-go/weft/internal/layout"
)

// list makes the arrays Tiles and Seen current.
func (s *Store) list() error {
	if err := s.collect(); err != nil || s.listed {
		return err
	}
	l := lister{Store: s, tiles: s.words(layout.Tiles)[:0], seen: s.arrays[layout.Seen].data[:0]}
	l.visit(0, 0, layout.Point{})
	s.arrays[layout.Tiles].replace(bytesOf(l.tiles))
	s.arrays[layout.Seen].replace(l.seen)
	s.listed, s.listing = true, new(listing)
	return nil
}

// digitsOf returns what picks a child of a pool's node, in tiles.
func digitsOf(plan *layout.Plan, level int) []layout.Digit {
	digits, within := plan.Split(plan.Tile)
	if level < len(plan.Tables) {
		digits = plan.Tables[level]
	}
	return layout.InUnitsOf(digits, within)
}

// A listing stands for one state of a field's Tiles. It has a size, so that each has its own address.
type listing struct{ _ byte }

// A coverage remembers the answer of covers, until a table changes.
type coverage struct {
	listing *listing
	holds   bool
}

// covers reports whether each listed tile of another field has a node in s.
func (s *Store) covers(other *Store) bool {
	if s.coverage.listing == other.listing {
		return s.coverage.holds
	}
	_, digits := other.Plan.Split(other.Plan.Tile)
	box := layout.Box(digits)
	s.coverage = coverage{listing: other.listing}
	for entry := range slices.Chunk(other.words(layout.Tiles), other.Plan.TileWords()) {
		var x layout.Point
		for axis := range other.Plan.Rank {
			x[axis] = int(entry[axis]) * box[axis]
		}
		if s.firstGap(&x) < len(s.pools) {
			return false
		}
	}
	s.coverage.holds = true
	return true
}

// A lister runs in every step of a simulation that clears its grid, while a GPU
// waits. So it goes along rows of children, and divides only where one starts.
type lister struct {
	*Store
	tiles []int32
	seen  []byte
}

func (l *lister) visit(level, node int, origin layout.Point) {
	digits, along := l.pools[level].digits, layout.Digit{Base: 1}
	if len(digits) > 0 {
		digits, along = digits[:len(digits)-1], digits[len(digits)-1]
	}
	children, visitRow := l.flagsOf, l.visitTiles
	if level < len(l.Plan.Tables) {
		children = func(node int) []byte { return bytesOf(l.slotsOf(level, node)) }
		visitRow = func(row []byte, x layout.Point, along layout.Digit) { l.visitSlots(level, wordsOf(row), x, along) }
	}
	rest, rows := children(node), layout.Count(digits)
	size := len(rest) / rows
	for row := range rows {
		if part := rest[row*size:][:size]; !isZero(part) {
			visitRow(part, layout.Unpack(origin, digits, row), along)
		}
	}
}

func (l *lister) visitSlots(level int, row []int32, x layout.Point, along layout.Digit) {
	if plan := l.Plan; level == len(plan.Tables)-1 && plan.Activity == layout.Pointer { // each node is a tile, and active
		l.add(x, along, row)
		return
	}
	for _, child := range row {
		if child != 0 {
			l.visit(level+1, int(child), x)
		}
		x[along.Axis] += along.Step
	}
}

func (l *lister) visitTiles(row []byte, x layout.Point, along layout.Digit) {
	for flags := range slices.Chunk(row, len(row)/along.Base) {
		if !isZero(flags) {
			l.add(x, along, []int32{1})
			if l.Plan.Activity == layout.Dynamic {
				l.tiles = append(l.tiles, wordsOf(flags)...)
			} else if l.Plan.Tile > l.Plan.Unit {
				l.seen = append(l.seen, flags...)
			}
		}
		x[along.Axis] += along.Step
	}
}

// add appends the place of each tile from x on whose word in row is not zero.
func (l *lister) add(x layout.Point, along layout.Digit, row []int32) {
	rank, n := l.Plan.Rank, len(l.tiles)
	tiles := slices.Grow(l.tiles, rank*len(row)+layout.MaxRank)
	tiles = tiles[:cap(tiles)]
	first := [layout.MaxRank]int32{int32(x[0]), int32(x[1]), int32(x[2]), int32(x[3])}
	for i, word := range row {
		if word != 0 {
			*(*[layout.MaxRank]int32)(tiles[n:]) = first
			tiles[n+along.Axis] = int32(x[along.Axis] + i*along.Step)
			n += rank
		}
	}
	l.tiles = tiles[:n]
}
