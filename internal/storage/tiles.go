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

// visit lists the tiles below a node, the first of which would be at origin.
func (l *lister) visit(level, node int, origin layout.Point) {
	p := &l.pools[level]
	rows, along := p.digits, layout.Digit{Base: 1}
	if last := len(rows) - 1; last >= 0 {
		rows, along = rows[:last], rows[last]
	}
	if level == len(l.Plan.Tables) {
		l.visitFlags(l.flagsOf(node), origin, rows, along)
		return
	}
	areTiles := level == len(l.Plan.Tables)-1 && l.Plan.Activity == layout.Pointer // and active, having been collected
	var row layout.Point                                                           // of the child numbered start
	first, start := node*p.width(), -along.Base
	for i := range p.linked.from(first, p.width()) {
		if i >= start+along.Base {
			row, start = layout.Unpack(origin, rows, i/along.Base), i-i%along.Base
		}
		if step := (i - start) * along.Step; areTiles {
			l.add(&row, along.Axis, step)
		} else {
			x := row
			x[along.Axis] += step
			l.visit(level+1, int(l.words(layout.Table(level))[first+i]), x)
		}
	}
}

func (l *lister) visitFlags(all []byte, origin layout.Point, rows []layout.Digit, along layout.Digit) {
	size := l.Plan.Tile / l.Plan.Unit * l.Plan.FlagSize() // for a tile
	for row := 0; len(all) > 0; row, all = row+1, all[along.Base*size:] {
		if isZero(all[:along.Base*size]) {
			continue
		}
		x := layout.Unpack(origin, rows, row)
		for i := range along.Base {
			flags := all[i*size:][:size]
			if isZero(flags) {
				continue
			}
			if l.add(&x, along.Axis, i*along.Step); l.Plan.Activity == layout.Dynamic {
				l.tiles = append(l.tiles, wordsOf(flags)...)
			} else if l.Plan.Tile > l.Plan.Unit {
				l.seen = append(l.seen, flags...)
			}
		}
	}
}

// add lists the tile that lies so many after x on an axis.
func (l *lister) add(x *layout.Point, axis, step int) {
	n := len(l.tiles)
	l.tiles = append(l.tiles, int32(x[0]), int32(x[1]), int32(x[2]), int32(x[3]))[:n+l.Plan.Rank]
	l.tiles[n+axis] = int32(x[axis] + step)
}
