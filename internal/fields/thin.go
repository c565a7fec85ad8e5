package fields

// This file removes activations that others imply. Cells that are at most a
// block apart have no third block between them, so a 3×3×3 window needs only its corners.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/poly"
)

// A mark is an activation, or a wish for nodes, at a constant shift from the others in its window.
type mark struct {
	access
	shift layout.Point
}

// thinActivations thins those of the fields that nothing in op observes.
func thinActivations(op *ir.Op, accesses []access) {
	for _, field := range fieldsOf(accesses, activates) {
		if plan := field.Layout; op.Regions != nil && plan.Activity != layout.Dynamic && !anyOn(field, accesses, observes) {
			_, unit := plan.Split(plan.Unit)
			thin(accesses, func(a access) bool { return a.field == field && activates(a) }, layout.Box(unit))
		}
	}
}

func thin(accesses []access, matches func(access) bool, block layout.Point) {
	type key struct {
		start  *ir.Op // of the operations that run if any of them does
		centre string
	}
	windows, polys := map[key][]mark{}, poly.Cache{}
	starts := map[*ir.Op]*ir.Op{}
	for _, a := range accesses {
		if !matches(a) {
			continue
		}
		if starts[a.Op] == nil {
			findStarts(a.Block, starts)
		}
		m, k := mark{access: a}, key{start: starts[a.Op]}
		for axis, x := range a.symbol.Args {
			n, rest := polys.Of(x).Constant()
			m.shift[axis], k.centre = int(n), fmt.Sprint(k.centre, rest, ",")
		}
		windows[k] = append(windows[k], m)
	}
	for _, marks := range windows {
		for axis := range layout.MaxRank {
			marks = thinLines(marks, axis, block[axis])
		}
	}
}

func findStarts(block *ir.Block, starts map[*ir.Op]*ir.Op) {
	start := block.Ops[0]
	for _, op := range block.Ops {
		if op.Effects()&ir.Jumps != 0 {
			start = op
		}
		starts[op] = start
	}
}

// thinLines removes marks along one axis, and returns the others. Of equal ones the first stays.
func thinLines(marks []mark, axis, side int) (kept []mark) {
	lines := map[layout.Point][]mark{}
	for _, m := range marks {
		line := m.shift
		line[axis] = 0
		lines[line] = append(lines[line], m)
	}
	for _, line := range lines {
		slices.SortStableFunc(line, func(a, b mark) int { return cmp.Compare(a.shift[axis], b.shift[axis]) })
		kept = append(kept, line[0])
		for i, m := range line[1:] {
			last := kept[len(kept)-1].shift[axis]
			if m.shift[axis] == last || i+2 < len(line) && uint(line[i+2].shift[axis]-last) <= uint(side) && line[i+2].shift != m.shift {
				m.Remove()
			} else {
				kept = append(kept, m)
			}
		}
	}
	return kept
}
