package fields

// This file deals a tile's cells out to a GPU's threads.

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

const groupThreads = 128

// columnDepth returns how many cells of a box a thread takes: a line along the
// slowest digit if that is short. They share their lookups, and much of what they read.
func columnDepth(digits []layout.Digit) int {
	const deepest = 18
	if len(digits) < 2 || digits[0].Base > deepest {
		return 1
	}
	return digits[0].Base
}

// columnDigits returns the digits of cell k in column n.
func (t *tour) columnDigits(digits []layout.Digit, depth int, n *ir.Value, k int) []*ir.Value {
	if depth == 1 {
		return t.unpack(n, digits)
	}
	return append([]*ir.Value{number(t.Builder, k)}, t.unpack(n, digits[1:])...)
}

// inGroup gives a tile a group of threads.
func (t *tour) inGroup(at tile) {
	tiles := t.Block.Parent
	tiles.Flags, tiles.Lanes = tiles.Flags|ir.Threaded, groupThreads
	t.inColumns(at)
	t.Block.Terminator().Flags |= ir.Threaded
}

// inColumns gives each thread a column of a tile.
func (t *tour) inColumns(at tile) {
	const mostCopied = 8000 // operations
	depth := columnDepth(t.inner)
	if depth*t.loop.Size() > mostCopied {
		depth = 1
	}
	t.each(number(t.Builder, t.plan.Tile/depth), nil, func(n *ir.Value, _ state) state {
		if depth > 1 && !n.IsConst() {
			t.Block.Parent.Lanes = 1 // a thread has enough to do
		}
		for k := range depth {
			t.cell(at, t.inner, t.columnDigits(t.inner, depth, n, k), nil)
		}
		return nil
	})
}
