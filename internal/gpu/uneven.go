package gpu

// This file balances rows whose lengths differ. One grid runs the short rows, in
// small teams or as packed.go has it, and lists the others. In a second grid, whole
// groups take the longest rows, and then their warps take the rest, each coming back for more.

import (
	"github.com/weft-go/weft/internal/ir"
)

// A backlog is the rows that wait for larger teams.
type backlog struct {
	*nest
	rows
	counters *ir.Value
	lists    *ir.Value
}

// The counters of a backlog. The first two are the lengths of its lists.
const (
	mediumRows = iota
	longRows
	mediumRowsTaken
	numCounters
)

// rowsAtOnce are taken from the list together, so that its counter is not a bottleneck.
const rowsAtOnce = 2

func (n *nest) balanced(whole box, packed *packing) {
	b := n.b
	n.coverRows(whole, shortTeam, func(y rows) {
		w := backlog{nest: n, rows: y}
		w.counters = b.Alloc("row counts", 4, b.Int(4*numCounters), 0)
		w.lists = b.Alloc("long rows", 4, b.WithInt(ir.Mul, y.numbered, 2*4), ir.Uninitialized)
		atOnce := int64(rowsAtOnce)
		if packed != nil {
			atOnce = 1 // it lists few
			w.inConvoys(packed)
		} else {
			n.teamGrid(y.numbered, shortTeam, w.runOrList)
		}
		size := int64(n.GroupThreads)
		groups := b.WithInt(ir.Min, y.numbered, max(int64(n.Threads)/size, 1))
		n.teamGrid(groups, size, func(group team, first *ir.Value) {
			b.Each(b.Int(0), ceilDiv(b, b.Trips(first, w.length(longRows)), groups), func(round *ir.Value) {
				w.run(group, longRows, b.Add(first, b.Mul(round, groups)))
			})
			warp, _ := group.part(warpSize)
			w.drain(warp, atOnce)
		})
	})
}

func (w backlog) entry(list, k *ir.Value) *ir.Value {
	return w.b.WithInt(ir.Mul, w.b.Add(w.b.Mul(list, w.numbered), k), 4)
}

func (w backlog) length(list int64) *ir.Value {
	return w.b.Convert(ir.I64, w.b.Load(ir.I32, w.counters, w.b.Int(4*list)))
}

// advance adds n to a counter, and returns what it was.
func (w backlog) advance(counter *ir.Value, n int64) *ir.Value {
	return atomic(w.b, ir.Add, w.counters, w.b.WithInt(ir.Mul, counter, 4), w.f.Int(ir.I32, n))
}

func (w backlog) runOrList(t team, number *ir.Value) {
	b := w.b
	b.Scope(nil, func(row *ir.Op) tuple {
		w.row(t, w.rows, number, func(length *ir.Value) {
			b.When(b.Lt(b.Int(shortRow), length), func() {
				b.When(t.leads(), func() { w.postpone(number, length) })
				b.Break(row)
			})
		})
		return nil
	})
}

func (w backlog) postpone(number, length *ir.Value) {
	b := w.b
	list := b.Select(b.Lt(b.Int(mediumRow), length), b.Int(longRows), b.Int(mediumRows))
	b.Store(w.lists, w.entry(list, b.Convert(ir.I64, w.advance(list, 1))), b.Convert(ir.I32, number))
}

func (w backlog) run(t team, list int64, k *ir.Value) {
	w.row(t, w.rows, w.b.Convert(ir.I64, w.b.Load(ir.I32, w.lists, w.entry(w.b.Int(list), k))), nil)
}

func (w backlog) drain(warp team, atOnce int64) {
	b, length := w.b, w.length(mediumRows)
	b.Loop(nil, nil, func(loop *ir.Op, _ tuple) tuple {
		first := b.Convert(ir.I64, warp.broadcast(w.provided(warp.leads(), tuple{w.f.Zero(ir.I32)}, func() tuple {
			return tuple{w.advance(b.Int(mediumRowsTaken), atOnce)}
		}))[0])
		b.When(b.Le(length, first), func() { b.Break(loop) })
		b.Each(first, b.Min(b.WithInt(ir.Add, first, atOnce), length), func(k *ir.Value) { w.run(warp, mediumRows, k) })
		return nil
	})
}
