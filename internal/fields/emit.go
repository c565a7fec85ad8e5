package fields

// This file emits the code for one access. It mirrors package storage.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/poly"
)

// The values of a unit's flag.
const (
	inactive = iota
	active
	inDoubt // until the end of the loop that has deactivated one of its cells
)

type emitter struct {
	*lowering
	*ir.Builder
	c *calculator
	*stretch
	a    access
	plan *layout.Plan

	clamps bool // every digit must be in range, whatever the coordinates
}

// emit returns the access's results.
func (e *emitter) emit() []*ir.Value {
	if reshapes(e.a) && !clears(e.a) && e.a.field.IsSparse() && e.Block == e.block { // or they would come after the branches that use them
		for _, id := range e.plan.Pooled() {
			if id != layout.Cells || observes(e.a) {
				e.pointer(id)
			}
		}
	}
	switch a := e.a; {
	case a.symbol.Name == queueAt:
		op := e.Emit(a.Code, ir.Types(a.Results), append([]*ir.Value{e.pointer(layout.Queue), e.WithInt(ir.Mul, a.symbol.Args[0], 4)}, a.Args[2:]...)...)
		op.Flags = ir.Unordered
		return op.Results
	case a.symbol.Name == cellAt:
		if v := e.speculate(); v != nil {
			return []*ir.Value{v}
		}
		return e.cell(e.place(e.cellOffset))()
	case a.Code == ir.Load:
		return []*ir.Value{e.ask()}
	}
	e.reshape()
	return nil
}

// ask emits a Load of anything but a cell or the queue.
func (e *emitter) ask() *ir.Value {
	switch symbol := e.a.symbol; symbol.Name {
	case flagAt:
		return e.isActive()
	case gapAt:
		absent, _ := e.isAbsent(e.readings(true))
		return absent
	case tileCount:
		return e.request(e.Builder, e.a.field, layout.List, ir.I64)
	case tileWord:
		return e.Load(ir.I32, e.pointer(layout.Tiles), e.WithInt(ir.Mul, symbol.Args[0], 4))
	case tileSeen:
		return e.isSet(e.Load(ir.U8, e.pointer(layout.Seen), e.c.value(e.c.rejoin(e.c.polys.Of(symbol.Args[0])))))
	default: // a list's length
		return e.flag(e.unit())
	}
}

// reshape emits a Store to anything but a cell or the queue.
func (e *emitter) reshape() {
	switch e.a.symbol.Name {
	case flagAt:
		e.activate()
	case lengthAt:
		e.setFlag(e.unit(), e.a.Stored())
	case releaseAt:
		e.release()
	case doubted:
		e.sweep()
	case turnAt:
		e.noteTurn()
	case wantAt:
		e.want()
	case allCells:
		e.clear()
	}
}

func (e *emitter) isSet(v *ir.Value) *ir.Value { return e.Ne(v, e.f.Zero(v.Type)) }

func (e *emitter) pointer(id layout.Array) *ir.Value {
	a := array{e.a.field, id}
	switch v := e.moving[a]; {
	case e.plan.Activity == layout.Dense:
		return e.a.Args[0]
	case v != nil:
		ptr := e.Load(ir.Ptr, v.Alloc.Result(), e.Int(0))
		v.Accesses = append(v.Accesses, ptr.Def)
		return ptr
	}
	v := view{array: a}
	// Scalars of two types never overlap. Telling that by their buffers lets a loop update both in any order.
	if id == layout.Cells && e.written[a] && !anyOn(a.field, e.accesses, observes) {
		v.scalar = e.a.AccessType()
	}
	if e.pointers[v] == nil {
		e.pointers[v] = e.open(&ir.Builder{Func: e.f, Block: e.block, Pos: e.Pos}, v, e.written[a])
	}
	return e.pointers[v]
}

// place returns what offset makes of the access's node and its digits in the leaf.
func (e *emitter) place(offset func(node poly.Poly, x []reading) poly.Poly) *choice {
	return choices(e.readings(true), func(x []reading) poly.Poly {
		return e.c.rejoin(offset(e.node(x), x))
	})
}

func (e *emitter) readings(mayFork bool) (axes [][]reading) {
	for axis, x := range e.a.symbol.Args {
		readings := e.c.read(e.c.polys.Of(x), axis, e.plan.Leaf, e.plan.Extent[axis], mayFork)
		for _, d := range e.plan.Leaf {
			for k := 0; e.clamps && d.Axis == axis && d.Step*d.Base == e.plan.Extent[axis] && k < len(readings); k++ {
				readings[k].digits[d.Step] = e.c.clamp(readings[k].digits[d.Step], d.Base)
			}
		}
		axes = append(axes, readings)
	}
	return axes
}

// walk returns the node of each pool, and the slot of each table. The loads may
// come before the coordinates are checked, so they are kept within the tables.
func (e *emitter) walk(x []reading) (nodes []poly.Poly, slots []*ir.Value) {
	nodes = []poly.Poly{nil}
	leaf, digits, above := layout.Box(e.plan.Leaf), slices.Concat(e.plan.Tables...), make([]reading, len(x))
	for axis, r := range x {
		if blocks := e.plan.Extent[axis] / leaf[axis]; blocks > 1 {
			above[axis] = e.c.read(e.c.clamp(r.above, blocks), axis, digits, e.plan.Extent[axis], false)[0]
		}
	}
	for level, digits := range e.plan.Tables {
		slot, table := e.c.value(e.c.rejoin(pack(nodes[level], digits, above))), e.pointer(layout.Table(level))
		node := e.c.once("node", func(b *ir.Builder) *ir.Value {
			return b.Convert(ir.I64, b.Load(ir.I32, table, b.WithInt(ir.Mul, slot, 4)))
		}, table, slot)
		nodes, slots = append(nodes, poly.Atom(node)), append(slots, slot)
	}
	return nodes, slots
}

// cellOffset is layout.Plan.Address, but for the scalar's own offset.
func (e *emitter) cellOffset(node poly.Poly, x []reading) poly.Poly {
	outer, group := e.plan.Split(e.plan.Group)
	return pack(node, outer, x).Scale(int64(e.plan.Group * e.plan.Size)).Add(pack(nil, group, x).Scale(int64(e.a.AccessType().Size())))
}

// cell works out a scalar's address, and returns what accesses it. Where vector
// lanes may lie in two blocks, each gets a masked access of its own, as that is
// much faster than a gather. An update must keep one address, to be recognised as one.
func (e *emitter) cell(at *choice) func() []*ir.Value {
	a, loop := e.a, e.a.EnclosingLoop()
	if at.when != nil && !e.gpu && loop != nil && loop.Defines(at.when) && (a.Has(ir.Unordered) || !e.written[array{a.field, layout.Cells}]) {
		first, second := e.cell(at.arms[0]), e.cell(at.arms[1])
		return func() []*ir.Value { return e.If(at.when, first, second) }
	}
	args := append([]*ir.Value{e.pointer(layout.Cells), e.scalarOffset(at)}, a.Args[2:]...)
	return func() []*ir.Value {
		op := e.Emit(a.Code, ir.Types(a.Results), args...)
		op.Name, op.Flags = a.Name, a.Flags
		return op.Results
	}
}

func (e *emitter) scalarOffset(at *choice) *ir.Value {
	return e.c.value(e.c.choose(at).Add(poly.Const(e.a.member * int64(e.plan.Group))))
}

// unit returns the number of the access's unit.
func (e *emitter) unit() *ir.Value {
	outer, _ := e.plan.Split(e.plan.Unit)
	return e.c.value(e.c.choose(e.place(func(node poly.Poly, x []reading) poly.Poly { return pack(node, outer, x) })))
}

// flagAccess emits a Load or Store of a unit's flag. Iterations that share a byte all want the same of it.
func (e *emitter) flagAccess(code ir.Code, results []ir.Type, unit *ir.Value, stored ...*ir.Value) *ir.Op {
	offset := e.c.value(e.c.polys.Of(unit).Scale(int64(e.plan.FlagSize())))
	op := e.Emit(code, results, append([]*ir.Value{e.pointer(layout.Flags), offset}, stored...)...)
	if op.Name = e.a.Name; e.plan.Activity != layout.Dynamic {
		op.Flags = ir.Unordered
	}
	return op
}

func (e *emitter) flag(unit *ir.Value) *ir.Value {
	return e.flagAccess(ir.Load, []ir.Type{ir.IntType(e.plan.FlagSize(), e.plan.Activity == layout.Dynamic)}, unit).Result()
}

func (e *emitter) setFlag(unit, v *ir.Value) {
	e.flagAccess(ir.Store, nil, unit, v)
	e.raise(layout.News, e.Int(layout.Changed))
}

// raise sets a byte to 1. It looks first, so that threads can share the cache line.
func (e *emitter) raise(id layout.Array, offset *ir.Value) {
	e.When(e.isClear(id, offset), func() { e.Store(e.pointer(id), offset, e.f.Int(ir.U8, 1)).Flags = ir.Unordered })
}

func (e *emitter) isClear(id layout.Array, offset *ir.Value) *ir.Value {
	old := e.Load(ir.U8, e.pointer(id), offset)
	old.Def.Flags = ir.Unordered
	return e.Not(e.isSet(old))
}

// end returns the length that a list needs to hold the access's cell.
func (e *emitter) end() *ir.Value {
	return e.Convert(ir.I32, e.WithInt(ir.Add, e.a.symbol.Args[e.plan.Rank-1], 1))
}

func (e *emitter) isActive() *ir.Value {
	if e.plan.Activity == layout.Dynamic {
		return e.Le(e.end(), e.flag(e.unit()))
	}
	return e.isSet(e.flag(e.unit()))
}

func (e *emitter) activate() {
	unit := e.unit()
	if e.plan.Activity == layout.Dynamic {
		e.setFlag(unit, e.Max(e.flag(unit), e.end()))
		return
	}
	e.When(e.Not(e.isSet(e.flag(unit))), func() { e.setFlag(unit, e.f.Int(ir.U8, active)) })
}

func (e *emitter) clear() {
	cells, zero := e.pointer(layout.Cells), e.a.Stored()
	bytes, size := number(e.Builder, e.plan.NodeCells*e.plan.Size), int64(zero.Type.Size())
	if e.plan.Activity != layout.Dense {
		bytes = e.Extent(cells)
	}
	parallelFor(e.Builder, e.WithInt(ir.Div, bytes, size), func(i *ir.Value) {
		e.Store(cells, e.WithInt(ir.Mul, i, size), zero).Name = e.a.Name
	})
	if e.plan.Activity != layout.Dense {
		e.request(e.Builder, e.a.field, layout.Reset, ir.I64)
	}
}
