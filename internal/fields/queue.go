package fields

// This file lets a parallel loop append to shared lists on a GPU, where running
// it in order would take one thread. An inspector writes down which list each
// append goes to. The storage then gives out the places, in the order of the
// source, so the lists come out the same on every device:
//
//	for p { f.Append(i, v) }
//	=>  for p { queue[p] = i }; admit(); for p { f.Set(i, queue[p], v) }

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// mayQueue reports whether a loop's appends can be given their places before it.
func (b *binder) mayQueue(loop *ir.Op, u usage) bool {
	return b.machine.GPU && isFree(loop) && !b.maySum(loop) && !isWithinPromise(loop) && b.onlyAppends(u)
}

// onlyAppends reports whether a loop does nothing with a field but Append: each Length is followed by a Set of that place.
func (b *binder) onlyAppends(u usage) bool {
	plan := b.fieldOf(u[0]).Layout
	last := plan.Rank - 1
	for pair := range slices.Chunk(u, 2) {
		if len(pair) < 2 || pair[0].Name != layout.Length || pair[1].Name != layout.Set || pair[0].Block != pair[1].Block {
			return false
		}
		list, cell, ops := coordinatesOf(pair[0]), coordinatesOf(pair[1]), pair[0].Block.Ops
		first, known := b.polys.Of(cell[last]).Sub(b.polys.Of(pair[0].Result())).Int()
		if !known || first != int64(plan.Lo[last]) || !b.areEqual(list[:last], cell[:last]) ||
			slices.ContainsFunc(ops[pair[0].Position():pair[1].Position()], func(op *ir.Op) bool { return op.Effects()&ir.Jumps != 0 }) {
			return false
		}
	}
	return true
}

func appends(a access) bool { return a.is(ir.Load, tailAt) }

// awaitsPlace reports whether an append has yet to be admitted, or its loops to be kept in order.
func awaitsPlace(a access) bool { return appends(a) && isWithinPromise(a.Op) }

func enqueues(a access) bool { return a.is(ir.Store, queueAt) }

// admit finds the places of a loop's appends to a field before it starts, or else keeps it in order.
func (l *lowering) admit(b *ir.Builder, loop *ir.Op, field *ir.Buffer) {
	accesses := l.accessesIn(loop)
	tails := those(field, accesses, appends)
	mark, entries := len(b.Block.Ops), l.enqueue(b, loop, tails)
	ok := entries != nil
	if ok {
		_, obstacle := l.inspector(b, loop, enqueues)
		ok = obstacle == nil
		for _, entry := range entries {
			entry.Remove()
		}
	}
	if !ok {
		b.Block.Ops = b.Block.Ops[:mark]
		for _, a := range tails {
			for _, around := range a.Block.Loops(loop.Block) {
				keepInOrder(l.f, around, "which lists of %s it appends to is not known before it starts", field.Name)
			}
		}
		return
	}
	l.enlist(newStretch(b.Block), b.Block.Terminator())
	l.request(b, field, layout.Admit, ir.I64)
	for i, a := range tails {
		a.Args[1] = entries[i].Args[1]
	}
	for _, a := range those(field, accesses, activates) {
		a.Remove()
	}
}

// enqueue gives each run of each append an entry in the queue, and returns the
// stores of their lists' numbers there. It returns nil unless they are all in one rectangular nest.
func (l *lowering) enqueue(b *ir.Builder, root *ir.Op, tails []access) (stores []*ir.Op) {
	lists := tails[0].field.Layout.Lists()
	if layout.Count(lists) >= math.MaxInt32 || rectangle(root, tails) == nil {
		return nil
	}
	entries, total := newNumbering(b, root, tails), number(b, len(tails))
	for _, trips := range entries.trips {
		total = b.WithInt(ir.Min, b.Mul(total, b.WithInt(ir.Min, trips, math.MaxInt32)), math.MaxInt32)
	}
	l.request(b, tails[0].field, layout.Expect, ir.I64, total)
	for k, a := range tails {
		l.f.Before(a.Op, func(b *ir.Builder) {
			list := b.Int(0)
			for _, d := range lists {
				list = b.Add(b.WithInt(ir.Mul, list, int64(d.Base)), a.symbol.Args[d.Axis])
			}
			stores = append(stores, b.Store(a.Args[0], symbol(b, queueAt, entries.of(b, k)), b.Convert(ir.I32, b.WithInt(ir.Add, list, 1))))
		})
	}
	return stores
}

// rectangle returns the loops from root to the sites, if those are the same for all and their bounds are known before root.
func rectangle(root *ir.Op, sites []access) []*ir.Op {
	loops := sites[0].Block.Loops(root.Block)
	if slices.ContainsFunc(sites, func(a access) bool { return a.EnclosingLoop() != loops[len(loops)-1] }) ||
		slices.ContainsFunc(loops, func(loop *ir.Op) bool { return loop.Code != ir.For || slices.ContainsFunc(loop.Args[:2], root.Defines) }) {
		return nil
	}
	return loops
}

// A numbering counts the runs of some sites in a rectangle, in the order of the source.
type numbering struct {
	loops []*ir.Op
	trips []*ir.Value
	sites int
}

func newNumbering(b *ir.Builder, root *ir.Op, sites []access) numbering {
	n := numbering{loops: rectangle(root, sites), sites: len(sites)}
	for _, loop := range n.loops {
		n.trips = append(n.trips, b.Trips(loop.Args[0], loop.Args[1]))
	}
	return n
}

// of emits, at site k, the number of this run of it.
func (n numbering) of(b *ir.Builder, k int) *ir.Value {
	iteration := b.Int(0)
	for i, loop := range n.loops {
		iteration = b.Add(b.Mul(iteration, n.trips[i]), b.Sub(loop.Index(), loop.Args[0]))
	}
	return b.Add(b.Mul(iteration, number(b, n.sites)), number(b, k))
}
