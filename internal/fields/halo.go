package fields

// This file caches a tile with its halo for a stencil with many points, so that
// each cell's block is found once, and not once for each read. On a GPU the copy
// is in shared memory.
//
//	for t { for c in tile { f[c-1] + f[c+1] } }
//	=>  for t { for h in tile+halo { copy[h] = f[h] }; for c in tile { copy[c-1] + copy[c+1] } }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/poly"
)

const (
	widestHalo = 16       // cells in both ends of a row
	leastTile  = 64       // cells
	cacheBytes = 24 << 10 // for all the copies of a tile
	leastReuse = 6        // reads of a copied cell, on average, that repay the copy
)

// A halo is the box of a field's cells that a tile's stencil reads.
type halo struct {
	field        *ir.Value
	types        []ir.Type // of a cell's scalars
	least, sides layout.Point
	volume       int

	shifts []layout.Point
	cells  []state // by shift: what stands for the cell that is read, until the loop is expanded
}

// chooseHalos picks the stencils of a loop over active cells that are worth a copy.
func (b *binder) chooseHalos(loop *ir.Op, plan *layout.Plan, stencils []stencil) (halos []*halo) {
	isOneTile := plan.Tables == nil && plan.Tile == plan.NodeCells
	if b.machine.Name == "" || isOneTile || plan.Activity == layout.Dynamic || plan.Tile < leastTile || !isFree(loop) || isWithinPromise(loop) {
		return nil
	}
	_, tile := plan.Split(plan.Tile)
	if last := tile[len(tile)-1]; !b.machine.GPU && (last.Axis != plan.Rank-1 || last.Base != layout.Box(tile)[last.Axis]) {
		return nil // the copy's rows would not be the tile's
	}
	room := cacheBytes
	for _, s := range stencils {
		h := newHalo(b.f, s, layout.Box(tile))
		bytes := h.volume * b.fieldOf(s.reads[0]).Layout.Size
		if last := plan.Rank - 1; bytes > room || h.sides[last]-layout.Box(tile)[last] > widestHalo || len(s.reads)*plan.Tile < leastReuse*h.volume {
			continue
		}
		halos, room = append(halos, h), room-bytes
		for i, op := range s.reads {
			b.cached[op] = h.cells[i]
		}
	}
	return halos
}

// isFree reports whether a loop's iterations may be dealt out in any way.
func isFree(loop *ir.Op) bool {
	return loop.Has(ir.Parallel) && len(loop.Results) == 0 && loop.Effects()&ir.Jumps == 0
}

func newHalo(f *ir.Func, s stencil, tile layout.Point) *halo {
	h := &halo{field: s.reads[0].Args[0], types: ir.Types(s.reads[0].Results), volume: 1, shifts: s.shifts, cells: make([]state, len(s.reads))}
	for i := range h.cells {
		for _, t := range h.types {
			h.cells[i] = append(h.cells[i], f.NewValue(t))
		}
	}
	for axis := range tile {
		least, most := s.shifts[0][axis], s.shifts[0][axis]
		for _, shift := range s.shifts {
			least, most = min(least, shift[axis]), max(most, shift[axis])
		}
		h.least[axis], h.sides[axis] = least, tile[axis]+most-least
		h.volume = min(h.volume*h.sides[axis], cacheBytes+1)
	}
	return h
}

func (h *halo) plan() *layout.Plan { return h.field.Def.Buffer.Layout }

// digits returns the box's axes, in the order of the copy.
func (h *halo) digits() (digits []layout.Digit) {
	for axis := range h.plan().Rank {
		digits = append(digits, layout.Digit{Axis: axis, Base: h.sides[axis], Step: 1})
	}
	return digits
}

// offset returns where a scalar of cell n is in the copy, which has them apart.
func (h *halo) offset(b *ir.Builder, n *ir.Value, scalar int) *ir.Value {
	s := h.plan().Scalars[scalar]
	return b.WithInt(ir.Add, b.WithInt(ir.Mul, n, int64(s.Size)), int64(s.Offset*h.volume))
}

// read loads from the copy what the stencil reads around cell x of the tile. It
// does so under no condition, so that the cells of a column can share the loads.
func (h *halo) read(cloner *ir.Cloner, b *ir.Builder, copied *ir.Value, x []*ir.Value) {
	for i, shift := range h.shifts {
		n := poly.Poly{}
		for axis, v := range x {
			n = n.Scale(int64(h.sides[axis])).Add(poly.Cache{}.Of(v)).Add(poly.Const(int64(shift[axis] - h.least[axis])))
		}
		for k, t := range h.types {
			cloner.Bind(h.cells[i][k:k+1], b.Load(t, copied, h.offset(b, n.Emit(b), k)))
		}
	}
}

// fill makes the copy for a tile.
func (t *tour) fill(h *halo, at tile) *ir.Value {
	copied := t.Alloc(h.field.Def.Buffer.Name+"_tile", 1, number(t.Builder, h.volume*h.plan().Size), ir.Uninitialized)
	if !t.machine.GPU {
		t.fillRows(h, at, copied, nil)
		return copied
	}
	digits := h.digits()
	depth := columnDepth(digits)
	parallelFor(t.Builder, number(t.Builder, h.volume/depth), func(n *ir.Value) {
		cells := make([]state, depth) // all are read before any is written, so that the reads overlap
		for k := range cells {
			cells[k] = t.fetch(h, at, t.columnDigits(digits, depth, n, k))
		}
		for k, cell := range cells {
			h.write(t.Builder, copied, t.WithInt(ir.Add, n, int64(k*h.volume/depth)), cell)
		}
	}).Flags |= ir.Threaded
	return copied
}

func (h *halo) write(b *ir.Builder, copied, n *ir.Value, cell state) {
	for scalar, v := range cell {
		b.Store(copied, h.offset(b, n, scalar), v)
	}
}

// fillRows is for a CPU. It copies the rows that start with the coordinates x:
// the part within the tile as vectors, and the ends cell by cell.
func (t *tour) fillRows(h *halo, at tile, copied *ir.Value, x []*ir.Value) {
	axis := len(x)
	if axis < t.plan.Rank-1 {
		t.Each(t.Int(0), number(t.Builder, h.sides[axis]), func(i *ir.Value) { t.fillRows(h, at, copied, append(slices.Clip(x), i)) }).Lanes = 1
		return
	}
	copyCell := func(k *ir.Value) {
		n, whole := t.Int(0), append(slices.Clone(x), k)
		for axis, v := range whole {
			n = t.Add(t.WithInt(ir.Mul, n, int64(h.sides[axis])), v)
		}
		h.write(t.Builder, copied, n, t.fetch(h, at, whole))
	}
	row := t.inner[len(t.inner)-1].Base
	from := min(max(-h.least[axis], 0), h.sides[axis])
	to := max(min(row-h.least[axis], h.sides[axis]), from)
	for k := range h.sides[axis] {
		if k < from || k >= to {
			copyCell(number(t.Builder, k))
		}
	}
	parallelFor(t.Builder, number(t.Builder, to-from), func(k *ir.Value) { copyCell(t.WithInt(ir.Add, k, int64(from))) }).Lanes = lanesFor(to - from)
}

// fetch reads the cell at x in a halo. It gives zero beyond the field, where a read of the copy fails its check.
func (t *tour) fetch(h *halo, at tile, x []*ir.Value) state {
	plan, inside := h.plan(), t.Func.Bool(true)
	for axis, corner := range t.corner(at) {
		x[axis] = t.WithInt(ir.Add, t.Add(corner, x[axis]), int64(h.least[axis]-plan.Lo[axis]))
		inside = t.And(inside, t.And(t.Le(t.Int(0), x[axis]), t.Lt(x[axis], number(t.Builder, plan.Extent[axis]))))
	}
	each := func(scalar func(k int, typ ir.Type) *ir.Value) func() state {
		return func() (cell state) {
			for k, typ := range h.types {
				cell = append(cell, scalar(k, typ))
			}
			return cell
		}
	}
	cell := symbol(t.Builder, cellAt, x...)
	return t.If(inside, each(func(k int, typ ir.Type) *ir.Value {
		return t.Load(typ, h.field, t.WithInt(ir.Add, cell, int64(plan.Scalars[k].Offset)))
	}), each(func(_ int, typ ir.Type) *ir.Value { return t.Func.Zero(typ) }))
}
