// Package layout says where the cells of a field lie.
//
// A layout is a chain of levels, each of which cuts its part of the field into
// a box of children. So a coordinate is a number in a mixed radix, with one
// [Digit] for each level, and a cell's place is all the digits of all its
// coordinates, read as one number. A pointer level interrupts that number: the
// digits so far pick a slot in a table, and the node that the slot names takes
// their place. Package storage does this arithmetic in Go, and package fields in IR.
package layout

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unique"
)

// MaxRank is the most axes that a field has.
const MaxRank = 4

// ErrNoLists is the error of using lists in a layout that has none.
var ErrNoLists = errors.New("the layout has no dynamic level, which Len and Append need")

// A Point is a cell's coordinates. Those past the rank are 0.
type Point = [MaxRank]int

// A Kind says how a level keeps its children.
type Kind int

// The kinds of level.
const (
	Dense     Kind = iota // all are there, and active
	Bitmasked             // all are there, each with a flag
	Pointer               // each is a node of a pool, or absent
	Dynamic               // all are there, and a count says how many are active
)

// A Level is one step from the whole field towards its cells.
type Level struct {
	Kind  Kind
	Sizes []int // by axis; a single one serves for all
	Order []int // of the axes, slowest first; nil means ascending
	Apart bool  // each scalar of the cells under one node has an array of its own
}

// A Spec is a layout as the user wrote it.
type Spec struct {
	Levels []Level
	Offset []int // the least coordinates
	Limit  int   // on the bytes of storage; 0 means none
}

// A Digit is (x / Step) % Base, where x is a coordinate less its offset.
type Digit struct{ Axis, Base, Step int }

// A Scalar is one number or boolean of a cell, as Go lays that out.
type Scalar struct{ Offset, Size int }

// A Cell describes the type of a field's cells.
type Cell struct {
	Size    int
	Scalars []Scalar
}

// A Plan is a valid layout for cells of one type. It never changes.
type Plan struct {
	Cell
	Rank       int
	Lo, Extent Point

	Tables    [][]Digit // for each pointer level, what picks a slot within a node
	Leaf      []Digit   // what picks a cell within a node of the last pool
	NodeCells int       // how many those are

	// Activity is the kind of the last level that is not dense, and decides
	// which cells are active. A unit is the cells that share one flag or count.
	// A tile is those that a loop over the active cells takes together. Both
	// are runs of adjacent places, as is a group, within which scalars are apart.
	Activity          Kind
	Unit, Tile, Group int

	Key unique.Handle[string] // equal for plans that the same code serves
}

// Limits that keep coordinates and node numbers in 32 bits, and places in 64.
const (
	maxExtent = 1 << 30
	maxNode   = min(1<<40, math.MaxInt/4) // children of one node
	maxLevels = 16
)

const (
	smallUnit = 8    // the most cells of a unit that is not worth a loop of its own
	largeTile = 4096 // the most small units that are listed together, unless they are one row
)

// NewPlan checks a layout, and works out what follows from it.
func NewPlan(spec Spec, rank int, cell Cell) (*Plan, error) {
	if len(spec.Levels) == 0 || len(spec.Levels) > maxLevels {
		return nil, fmt.Errorf("it has %d levels; want 1 to %d", len(spec.Levels), maxLevels)
	}
	p := &Plan{Cell: cell, Rank: rank, Extent: Point{1, 1, 1, 1}, Unit: 1, Tile: 1, Group: 1}
	digits := make([][]Digit, len(spec.Levels))
	for i := range slices.Backward(spec.Levels) {
		var err error
		if digits[i], err = p.cut(spec, i); err != nil {
			return nil, fmt.Errorf("level %d: %w", i+1, err)
		}
	}
	if err := p.arrange(spec.Levels, digits); err != nil {
		return nil, err
	}
	if err := p.shift(spec.Offset); err != nil {
		return nil, err
	}
	if spec.Limit < 0 {
		return nil, fmt.Errorf("its limit is %d bytes", spec.Limit)
	}
	p.Key = unique.Make(fmt.Sprint(*p))
	return p, nil
}

// cut returns the digits of level i, given the extent of those below it.
func (p *Plan) cut(spec Spec, i int) (digits []Digit, err error) {
	level, last := spec.Levels[i], len(spec.Levels)-1
	axes := []int{0, 1, 2, 3}[:p.Rank]
	switch {
	case level.Kind == Dynamic && i != last:
		return nil, errors.New("a dynamic level must be the last")
	case level.Kind == Dynamic:
		axes = axes[p.Rank-1:]
	case spec.Levels[last].Kind == Dynamic:
		axes = axes[:p.Rank-1]
	}
	if len(axes) == 0 || len(level.Sizes) != 1 && len(level.Sizes) != len(axes) {
		return nil, fmt.Errorf("it has %d sizes for %d axes", len(level.Sizes), len(axes))
	}
	order := axes
	if level.Order != nil {
		if order = level.Order; !slices.Equal(slices.Sorted(slices.Values(order)), axes) {
			return nil, fmt.Errorf("order %v must name each of the axes %v once", order, axes)
		}
	}
	for _, axis := range order {
		size := level.Sizes[min(axis, len(level.Sizes)-1)]
		if size < 1 || size > maxExtent/p.Extent[axis] {
			return nil, fmt.Errorf("size %d: an axis has from 1 to %d cells in all", size, maxExtent)
		}
		if size > 1 {
			digits = append(digits, Digit{axis, size, p.Extent[axis]})
		}
		p.Extent[axis] *= size
	}
	return digits, nil
}

// arrange deals the digits out to the tables and the leaf.
func (p *Plan) arrange(levels []Level, digits [][]Digit) error {
	var unit, tile, group int // where each starts in the leaf
	apart := false
	for i, level := range levels {
		start := len(p.Leaf)
		if p.Leaf = append(p.Leaf, digits[i]...); Count(p.Leaf) > maxNode {
			return fmt.Errorf("level %d: over %d children lie side by side; put a pointer level above it", i+1, maxNode)
		}
		if level.Apart && !apart {
			apart, group = true, start
		}
		switch level.Kind {
		case Dense:
			if p.Activity == Dense && digits[i] != nil {
				tile = start
			}
			continue
		case Pointer:
			p.Tables, p.Leaf = append(p.Tables, p.Leaf), nil
			unit, tile, group = 0, 0, 0
		case Bitmasked:
			for unit, tile = len(p.Leaf), start; tile < unit-1 && Count(p.Leaf[tile:]) > largeTile; {
				tile++
			}
		case Dynamic:
			unit, tile = start, start
		}
		p.Activity = level.Kind
	}
	p.NodeCells = Count(p.Leaf)
	if p.Unit, p.Tile = Count(p.Leaf[unit:]), Count(p.Leaf[tile:]); p.Unit > smallUnit && p.Activity != Dense {
		p.Tile = p.Unit
	}
	if apart && len(p.Scalars) > 1 {
		p.Group = Count(p.Leaf[group:])
	}
	return nil
}

func (p *Plan) shift(offset []int) error {
	if offset == nil {
		return nil
	}
	if len(offset) != 1 && len(offset) != p.Rank {
		return fmt.Errorf("it has %d offsets for %d axes", len(offset), p.Rank)
	}
	for axis := range p.Rank {
		if p.Lo[axis] = offset[min(axis, len(offset)-1)]; p.Lo[axis] < -maxExtent || p.Lo[axis] > maxExtent {
			return fmt.Errorf("offset %d is not within ±%d", p.Lo[axis], maxExtent)
		}
	}
	return nil
}

// Count returns how many numbers the digits can spell, or some number over any valid count.
func Count(digits []Digit) int {
	n := 1
	for _, d := range digits {
		n = min(n, 2*maxNode/d.Base+1) * d.Base
	}
	return n
}

// Split divides the leaf's digits into those that pick a run of so many cells, and those within it.
func (p *Plan) Split(cells int) (outer, inner []Digit) {
	at := len(p.Leaf)
	for Count(p.Leaf[at:]) < cells {
		at--
	}
	return p.Leaf[:at], p.Leaf[at:]
}

// Box returns the extent on each axis of what the last digits of a layout span.
func Box(digits []Digit) Point {
	box := Point{1, 1, 1, 1}
	for _, d := range digits {
		box[d.Axis] *= d.Base
	}
	return box
}

// InUnitsOf returns digits for points that count boxes of the lower digits, and not cells.
func InUnitsOf(digits, lower []Digit) []Digit {
	digits, box := slices.Clone(digits), Box(lower)
	for i := range digits {
		digits[i].Step /= box[digits[i].Axis]
	}
	return digits
}

// Pack appends to n the digits of x, whose offset has been taken off.
func Pack(n int, digits []Digit, x *Point) int {
	for _, d := range digits {
		n = n*d.Base + int(uint32(x[d.Axis])/uint32(d.Step)%uint32(d.Base))
	}
	return n
}

// Unpack returns origin plus the point whose digits spell n.
func Unpack(origin Point, digits []Digit, n int) Point {
	for i := len(digits) - 1; i >= 0; i-- {
		d := &digits[i]
		origin[d.Axis] += n % d.Base * d.Step
		n /= d.Base
	}
	return origin
}

// Address returns the offset in bytes of one scalar of the cell at a place.
func (p *Plan) Address(place int, s Scalar) int {
	within := place % p.Group
	return (place-within)*p.Size + s.Offset*p.Group + within*s.Size
}

// IsPlain reports whether a cell's address is linear in its coordinates.
func (p *Plan) IsPlain() bool { return p.Activity == Dense && p.Tile == p.NodeCells }

// HoldsTilesOf reports whether each listed tile of another field lies within one node of p's last pool.
func (p *Plan) HoldsTilesOf(other *Plan) bool {
	_, digits := other.Split(other.Tile)
	tile, leaf := Box(digits), Box(p.Leaf)
	for axis := range tile {
		if leaf[axis]%tile[axis] != 0 {
			return false
		}
	}
	return other.Activity != Dense && p.Lo == other.Lo && p.Extent == other.Extent
}

// FlagSize returns the bytes that say how much of a unit is active.
func (p *Plan) FlagSize() int {
	return [...]int{Dense: 0, Bitmasked: 1, Pointer: 1, Dynamic: 4}[p.Activity]
}
