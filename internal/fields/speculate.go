package fields

// This file takes accesses to tiles out of the conditions around them. Some CPUs
// make masked accesses several times slower when the memory is not in the cache,
// and a GPU thread can then share its loads and overlap them.
//
// If a CPU's vector lanes may lie in two blocks, a load reads from both and selects.
// That stays within the cells and their layout.Slack. There, a cell that only
// its own iteration reaches is read first and always written back.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/promote"
	"github.com/weft-go/weft/internal/ranges"
)

// speculate returns the value of a load in a loop over a tile's cells, or nil if the access is anything else.
func (e *emitter) speculate() *ir.Value {
	a, loop := e.a, e.a.EnclosingLoop()
	if e.onlyDense || a.Code != ir.Load || e.plan.IsPlain() || loop == nil || loop.Code != ir.For || loop.Encloses(e.block) {
		return nil
	}
	if cells := (array{a.field, layout.Cells}); e.written[cells] || e.moving[cells] != nil {
		return nil
	}
	if !e.c.followsCounter(a, loop) || !e.gpu && e.overrun(loop) > layout.Slack {
		return nil
	}
	e.clamps = true
	top := &ir.Builder{Func: e.f, Block: loop.Body(), Pos: e.Pos}
	var read func(at *choice) *ir.Value
	read = func(at *choice) *ir.Value {
		if at.when != nil && !e.gpu && loop.Defines(at.when) {
			return top.Select(at.when, read(at.arms[0]), read(at.arms[1]))
		}
		v := top.Load(a.AccessType(), e.pointer(layout.Cells), e.scalarOffset(at))
		v.Def.Name = a.Name
		return v
	}
	return read(e.place(e.cellOffset))
}

// followsCounter reports whether an access's coordinates are made of the digits of a loop's counter, and invariants.
func (c *calculator) followsCounter(a access, loop *ir.Op) bool {
	return !slices.ContainsFunc(a.symbol.Args, func(x *ir.Value) bool {
		return c.polys.Of(x).Mentions(func(v *ir.Value) bool {
			for v.Block() == loop.Body() && (v.Is(ir.Div) || v.Is(ir.Rem)) && v.Arg(1).IsConst() {
				v = v.Arg(0)
			}
			return v != loop.Index() && loop.Defines(v)
		})
	})
}

// overrun bounds how far outside its node an address lies in the lanes that ignore it.
func (e *emitter) overrun(loop *ir.Op) (bytes int) {
	for axis, readings := range e.readings(true) {
		for i, d := range e.plan.Leaf {
			if when := readings[0].when; when != nil && loop.Defines(when) && d.Axis == axis && d.Step == readings[0].forked {
				bytes += e.plan.Address(layout.Count(e.plan.Leaf[i:]), layout.Scalar{Size: e.a.AccessType().Size()})
			}
		}
	}
	return bytes
}

// writeBackOwnCells makes variables of the cells that innermost loops write under conditions.
func (l *lowering) writeBackOwnCells() {
	c := newCalculator(l.f)
	var variables []promote.Cell
	for _, loop := range slices.Collect(l.f.Body.All()) {
		if loop.Code != ir.For || !loop.Has(ir.Parallel) || loop.Effects()&ir.Jumps != 0 || loop.HasLoop() {
			continue
		}
		accesses := accessesIn(loop)
		done := map[*ir.Op]bool{}
		for _, a := range accesses {
			if done[a.Op] || !a.is(ir.Store, cellAt) || a.Block == loop.Body() || anyOn(a.field, accesses, observes) || !c.isOwn(a, loop) {
				continue
			}
			v := promote.Cell{}
			for _, other := range accesses {
				if other.field == a.field && other.symbol.Name == cellAt && other.member == a.member { // all Unordered, so of one cell
					v.Accesses, done[other.Op] = append(v.Accesses, other.Op), true
				}
			}
			variables = append(variables, c.writeBack(loop.Body(), a, v))
		}
	}
	promote.Locals(l.f, variables)
}

// isOwn reports whether an access's cell is there, and no other iteration's, whether or not the access runs.
func (c *calculator) isOwn(a access, loop *ir.Op) bool {
	for axis, x := range a.symbol.Args {
		if r, ok := c.rangeOf(c.polys.Of(x)); !ok || !r.Within(ranges.Range{Hi: int64(a.field.Layout.Extent[axis] - 1)}) {
			return false
		}
	}
	return a.Has(ir.Unordered) && !a.field.Layout.IsPlain() && c.followsCounter(a, loop) && !loop.Defines(a.Args[0])
}

// writeBack surrounds a body with a load and a store like the given one, to and from a variable.
func (c *calculator) writeBack(body *ir.Block, store access, v promote.Cell) promote.Cell {
	f, t, first := c.f, store.AccessType(), v.Accesses[0].AncestorIn(body)
	var offset *ir.Value
	f.Before(first, func(b *ir.Builder) {
		var x []*ir.Value
		for _, coordinate := range store.symbol.Args {
			x = append(x, c.polys.Of(coordinate).Emit(b))
		}
		offset = b.WithInt(ir.Add, symbol(b, cellAt, x...), store.member)
		old := b.Load(t, store.Args[0], offset)
		old.Def.Name, old.Def.Flags, v.Alloc = store.Name, store.Flags, b.Alloc("cell", 8, b.Int(8), 0).Def
		v.Accesses = append(v.Accesses, b.Store(v.Alloc.Result(), b.Int(0), old))
	})
	f.Before(body.Terminator(), func(b *ir.Builder) {
		final := b.Load(t, v.Alloc.Result(), b.Int(0))
		v.Accesses = append(v.Accesses, final.Def)
		again := b.Store(store.Args[0], offset, final)
		again.Name, again.Flags = store.Name, store.Flags
	})
	return v
}
