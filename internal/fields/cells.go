package fields

// This file makes a nest of a loop over the active cells. The outer loop runs
// over tiles, and the inner ones over the digits within a tile:
//
//	for x in f.Cells() { S }  =>  for t { for r < 8 { x := 8*tiles[t] + r; S } }
//
// So a coordinate is plainly a multiple of the tile's size plus a small rest,
// which is all that address.go needs to look each block up once.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/machine"
)

// shortRow is the length below which rows are too short for a reduction's lanes, or for the widest vectors.
const shortRow = 64

type state = []*ir.Value // what a loop carries

func isVisit(op *ir.Op) bool { return isUnbound(op) && op.Name == layout.Visit }

// visitOf returns the Visit of a loop over the active cells, and nil for any other operation.
func visitOf(op *ir.Op) *ir.Op {
	if op.Code != ir.For || !isVisit(op.Body().Ops[0]) {
		return nil
	}
	return op.Body().Ops[0]
}

// A tour emits one such nest.
type tour struct {
	*ir.Builder
	shape
	loop, visit *ir.Op
	plan        *layout.Plan
	machine     machine.Machine

	outer, inner []layout.Digit // of the leaf: above a tile, and within it
	lanes        int            // for the innermost loop, or 0
	read         map[string]func(t ir.Type, index *ir.Value) *ir.Value
}

// A tile is the one that an iteration of the outer loop is at.
type tile struct {
	number *ir.Value
	place  []*ir.Value // by axis, in tiles
	copies []*ir.Value // by halo
}

func (b *binder) expandCells(at *ir.Builder, loop, visit *ir.Op) state {
	t := &tour{Builder: at, shape: b.shapes[loop], loop: loop, visit: visit, plan: b.fieldOf(visit).Layout, machine: b.machine}
	t.outer, t.inner = t.plan.Split(t.plan.Tile)
	count, initial := t.countTiles(), loop.Args[2:]
	visitTile := func(n *ir.Value, carried state) state { return t.cells(tile{number: n, place: t.placeOf(n)}, carried) }
	if count.IsConst() || t.plan.Tables != nil || len(t.outer) > 0 {
		return t.each(count, initial, visitTile)
	}
	// The threads must go to the loops within the only tile, as for a single list.
	return t.If(t.Lt(t.Int(0), count), func() state { return visitTile(t.Int(0), initial) }, func() state { return initial })
}

// each builds one loop of the nest.
func (t *tour) each(n *ir.Value, initial state, body func(i *ir.Value, carried state) state) state {
	if n.IsInt(1) && t.loop.Body().Terminator().Code == ir.Yield {
		return body(t.Int(0), initial)
	}
	return like(t.Builder, t.loop, t.Int(0), n, initial, body)
}

// like builds a loop with the names and the promise of another.
func like(b *ir.Builder, model *ir.Op, lo, hi *ir.Value, initial state, body func(i *ir.Value, carried state) state) state {
	loop := b.For(lo, hi, initial, body)
	loop.Flags, loop.Name = loop.Flags|model.Flags, model.Name
	for k, param := range loop.Body().Params[1:] {
		param.Name = model.Body().Params[1+k].Name
	}
	return loop.Results
}

func (t *tour) countTiles() *ir.Value {
	if t.plan.Activity == layout.Dense {
		return number(t.Builder, layout.Count(t.outer))
	}
	field := t.visit.Args[0]
	count := t.Load(ir.I64, field, symbol(t.Builder, tileCount))
	t.read = map[string]func(ir.Type, *ir.Value) *ir.Value{}
	keep := func(name string, typ ir.Type, perTile int) {
		t.read[name] = func(typ ir.Type, i *ir.Value) *ir.Value { return t.Load(typ, field, symbol(t.Builder, name, i)) }
		if !t.revisits {
			return
		}
		size, n := int64(typ.Size()), t.Mul(count, number(t.Builder, perTile))
		copied := t.Alloc("tiles", size, t.WithInt(ir.Mul, n, size), 0)
		parallelFor(t.Builder, n, func(i *ir.Value) { t.Store(copied, t.WithInt(ir.Mul, i, size), t.read[name](typ, i)) })
		t.read[name] = func(typ ir.Type, i *ir.Value) *ir.Value { return t.Load(typ, copied, t.WithInt(ir.Mul, i, size)) }
	}
	if keep(tileWord, ir.I32, t.plan.TileWords()); t.isMasked() {
		keep(tileSeen, ir.Bool, t.plan.Tile/t.plan.Unit)
	}
	return count
}

// isMasked reports whether a listed tile may have inactive units.
func (t *tour) isMasked() bool { return t.plan.Activity != layout.Dense && t.plan.Tile > t.plan.Unit }

// word reads a word of a tile's entry, which is at most limit.
func (t *tour) word(tile *ir.Value, k, limit int) *ir.Value {
	if limit == 0 {
		return t.Int(0)
	}
	word := t.read[tileWord](ir.I32, t.Add(t.Mul(tile, number(t.Builder, t.plan.TileWords())), number(t.Builder, k)))
	return t.Convert(ir.I64, t.WithInt(ir.Min, t.Convert(ir.U32, word), int64(limit))) // for range analysis
}

func (t *tour) placeOf(n *ir.Value) (place []*ir.Value) {
	box := layout.Box(t.inner)
	if t.plan.Activity == layout.Dense {
		inTiles := layout.InUnitsOf(t.outer, t.inner)
		return t.point(inTiles, t.unpack(n, inTiles))
	}
	for axis := range t.plan.Rank {
		place = append(place, t.word(n, axis, t.plan.Extent[axis]/box[axis]-1))
	}
	return place
}

// unpack returns the digits of n.
func (t *tour) unpack(n *ir.Value, digits []layout.Digit) []*ir.Value {
	values := make([]*ir.Value, len(digits))
	for i, d := range slices.Backward(digits) {
		if values[i] = n; i > 0 {
			values[i], n = t.WithInt(ir.Rem, n, int64(d.Base)), t.WithInt(ir.Div, n, int64(d.Base))
		}
	}
	return values
}

// point returns the coordinates that have the given digits.
func (t *tour) point(digits []layout.Digit, values []*ir.Value) []*ir.Value {
	x := slices.Repeat([]*ir.Value{t.Int(0)}, t.plan.Rank)
	for i, d := range digits {
		x[d.Axis] = t.Add(x[d.Axis], t.Mul(values[i], number(t.Builder, d.Step)))
	}
	return x
}

// cells emits the loops within a tile.
func (t *tour) cells(at tile, carried state) state {
	for _, h := range t.halos {
		at.copies = append(at.copies, t.fill(h, at))
	}
	switch hasShortRows := len(t.inner) > 1 && t.inner[len(t.inner)-1].Base < shortRow; {
	case t.plan.Activity == layout.Dynamic:
		return t.each(t.word(at.number, t.plan.Rank, t.plan.Tile), carried, func(k *ir.Value, carried state) state {
			return t.cell(at, t.inner, t.unpack(k, t.inner), carried)
		})
	case t.halos != nil && t.machine.GPU:
		t.inGroup(at)
		return nil
	case hasShortRows && t.machine.GPU && isFree(t.loop) && !t.inTurn && !t.sums:
		t.inColumns(at)
		return nil
	case hasShortRows && (len(carried) > 0 || t.sums || t.pointwise):
		return t.nest(at, [][]layout.Digit{t.inner}, carried)
	case hasShortRows && t.machine.VectorBytes > 0 && !t.machine.GPU:
		return t.inVectors(at)
	}
	return t.nest(at, slices.Collect(slices.Chunk(t.inner, 1)), carried)
}

// inVectors joins short rows until they fill a vector, and asks for that, as they would otherwise be unrolled.
func (t *tour) inVectors(at tile) state {
	digits, lanes := slices.Clone(t.inner), t.machine.VectorBytes/4
	first := len(digits) - 1
	for ; t.halos == nil && first > 0 && 2*layout.Count(digits[first:]) <= lanes && lanes%layout.Count(digits[first:]) == 0; first-- {
		d, rows := digits[first-1], lanes/layout.Count(digits[first:])
		if d.Base > rows && d.Base%rows != 0 {
			break
		}
		if d.Base > rows {
			digits = slices.Replace(digits, first-1, first, layout.Digit{Axis: d.Axis, Base: d.Base / rows, Step: d.Step * rows}, layout.Digit{Axis: d.Axis, Base: rows, Step: d.Step})
			first++
		}
	}
	if row := digits[first].Base; first > 0 && first == len(digits)-1 && t.halos == nil && row < lanes && lanes%row != 0 {
		first-- // no number of these rows fills a vector
	}
	t.lanes = lanesFor(layout.Count(digits[first:]))
	return t.nest(at, append(slices.Collect(slices.Chunk(digits[:first], 1)), digits[first:]), nil)
}

// lanesFor returns the Lanes of a loop of n cells.
func lanesFor(n int) int {
	const mostUnrolled = 16
	if n > mostUnrolled {
		return 0
	}
	return n
}

// nest emits a loop for each group of digits, the outermost first.
func (t *tour) nest(at tile, groups [][]layout.Digit, carried state) state {
	var from func(k int, values []*ir.Value, carried state) state
	from = func(k int, values []*ir.Value, carried state) state {
		if k == len(groups) {
			return t.cell(at, slices.Concat(groups...), values, carried)
		}
		return t.each(number(t.Builder, layout.Count(groups[k])), carried, func(n *ir.Value, carried state) state {
			if k == len(groups)-1 && !n.IsConst() {
				t.Block.Parent.Lanes = t.lanes
			}
			return from(k+1, slices.Concat(values, t.unpack(n, groups[k])), carried)
		})
	}
	return from(0, nil, carried)
}

// corner returns the least coordinates in a tile.
func (t *tour) corner(at tile) (x []*ir.Value) {
	box := layout.Box(t.inner)
	for axis, n := range at.place {
		x = append(x, t.WithInt(ir.Add, t.WithInt(ir.Mul, n, int64(box[axis])), int64(t.plan.Lo[axis])))
	}
	return x
}

// cell emits the body for the cell of a tile whose digits have the given values.
func (t *tour) cell(at tile, digits []layout.Digit, values []*ir.Value, carried state) state {
	within, x := t.point(digits, values), t.corner(at)
	for axis := range x {
		x[axis] = t.Add(x[axis], within[axis])
	}
	body := func() state {
		cloner, source := ir.NewCloner(t.Builder), t.loop.Body()
		cloner.Bind(t.visit.Results, x...)
		for i, h := range t.halos {
			h.read(cloner, t.Builder, at.copies[i], within)
		}
		return cloner.Inline(&ir.Block{Params: source.Params[1:], Ops: source.Ops[1:]}, carried...)
	}
	if !t.isMasked() {
		return body()
	}
	unit := at.number
	for i, d := range digits {
		if layout.Count(digits[i:]) > t.plan.Unit {
			unit = t.Add(t.Mul(unit, number(t.Builder, d.Base)), values[i])
		}
	}
	return t.If(t.read[tileSeen](ir.Bool, unit), body, func() state { return carried })
}
