package fields

// This file deactivates cells whose unit has several. The unit goes if it is then
// all zero, which a parallel loop cannot tell while it runs. So it notes the
// units in doubt, and a sweep after it looks at those.
//
// If the loop activates as well, a unit that ends all zero stays active only if
// an activation was the last thing to happen to it in the order of the source.
// Each unit then keeps the greatest turn of the operations on it.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// A timing says when the units of a field are released.
type timing int

const (
	atOnce timing = iota
	afterwards
	byTurns
)

func takesTurn(a access) bool { return activates(a) || doubts(a) }

// timingOf picks the timing for a field that a loop deactivates.
func (l *lowering) timingOf(loop *ir.Op, field *ir.Buffer, accesses []access) timing {
	writes := func(a access) bool { return a.is(ir.Store, cellAt) && a.Stored() != l.f.Zero(a.AccessType()) }
	switch {
	case !anyOn(field, accesses, activates, queries, writes):
		return afterwards
	case !anyOn(field, accesses, queries) && slices.ContainsFunc(within(loop), isPromised) && rectangle(loop, those(field, accesses, takesTurn)) != nil:
		return byTurns
	}
	return atOnce
}

// takeTurns replaces a loop's activations and releases by their turns. An activation's is odd.
func (l *lowering) takeTurns(b *ir.Builder, loop *ir.Op, field *ir.Buffer) {
	sites := those(field, l.accessesIn(loop), takesTurn)
	units := l.request(b, field, layout.Size, ir.I64, b.Int(int64(layout.Flags)))
	l.request(b, field, layout.Expect, ir.I64, b.WithInt(ir.Mul, units, 2))
	numbering := newNumbering(b, loop, sites)
	for k, a := range sites {
		l.f.Before(a.Op, func(b *ir.Builder) {
			turn := b.WithInt(ir.Add, b.WithInt(ir.Mul, numbering.of(b, k), 2), 2)
			if activates(a) {
				turn = b.WithInt(ir.Add, turn, 1)
			}
			a.Args[1], a.Args[2] = symbol(b, turnAt, a.symbol.Args...), turn
		})
	}
}

func (e *emitter) noteTurn() {
	turns, offset := e.pointer(layout.Queue), e.c.value(e.c.polys.Of(e.unit()).Scale(8))
	e.Store(turns, offset, e.Max(e.Load(ir.I64, turns, offset), e.a.Stored())).Name = e.a.Name
}

func (e *emitter) release() {
	unit := e.unit()
	e.When(e.Eq(e.flag(unit), e.f.Int(ir.U8, active)), func() {
		switch {
		case e.plan.Unit == 1:
			e.setFlag(unit, e.f.Int(ir.U8, inactive))
		case e.timings[e.a.field] == afterwards:
			e.flagAccess(ir.Store, nil, unit, e.f.Int(ir.U8, inDoubt))
		default:
			e.When(e.Not(e.holdsAnything(unit)), func() { e.setFlag(unit, e.f.Int(ir.U8, inactive)) })
		}
	})
}

// sweep settles the units that a loop has left in doubt.
func (e *emitter) sweep() {
	var turns *ir.Value
	if e.timings[e.a.field] == byTurns {
		turns = e.pointer(layout.Queue)
	}
	parallelFor(e.Builder, e.Extent(e.pointer(layout.Flags)), func(unit *ir.Value) {
		old := e.flag(unit)
		doubt, wasActivated := e.Eq(old, e.f.Int(ir.U8, inDoubt)), e.f.Bool(false)
		if turns != nil {
			turn := e.Load(ir.I64, turns, e.WithInt(ir.Mul, unit, 8))
			doubt, wasActivated = e.isSet(turn), e.isSet(e.WithInt(ir.And, turn, 1))
		}
		e.When(doubt, func() {
			stays := e.If(wasActivated, func() state { return state{wasActivated} }, func() state { return state{e.holdsAnything(unit)} })[0]
			e.flagAccess(ir.Store, nil, unit, e.Convert(ir.U8, stays))
			e.When(e.Ne(stays, e.isSet(old)), func() { e.raise(layout.News, e.Int(layout.Changed)) })
		})
	})
}

// holdsAnything reports whether any bit of a unit's cells is set.
func (e *emitter) holdsAnything(unit *ir.Value) *ir.Value {
	plan, cells := e.plan, e.pointer(layout.Cells)
	run, group := min(plan.Unit, plan.Group), int64(plan.Group)
	return e.For(e.Int(0), number(e.Builder, plan.Unit/run), state{e.f.Bool(false)}, func(k *ir.Value, found state) state {
		first := e.Add(e.WithInt(ir.Mul, unit, int64(plan.Unit)), e.WithInt(ir.Mul, k, int64(run)))
		within := e.Int(0)
		if run < plan.Group {
			within = e.WithInt(ir.Rem, first, group)
		}
		start := e.WithInt(ir.Mul, e.Sub(first, within), int64(plan.Size))
		return e.For(e.Int(0), number(e.Builder, run), found, func(i *ir.Value, found state) state {
			holds := found[0]
			for _, s := range plan.Scalars {
				offset := e.Add(e.WithInt(ir.Add, start, int64(s.Offset)*group), e.WithInt(ir.Mul, e.Add(within, i), int64(s.Size)))
				holds = e.Or(holds, e.isSet(e.Load(ir.IntType(s.Size, false), cells, offset)))
			}
			return state{holds}
		}).Results
	}).Results[0]
}
