package autodiff

// This file emits the nests of a gathering. Terms that are shifted against each
// other, as a stencil's are, share one nest over the cells that all of them
// reach. Around that lie thin borders, where each term tests its own range.

import (
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

type interval struct{ lo, hi *ir.Value }

// A point is the values of the old nest's variables at some place in a new one.
type point map[*ir.Value]*ir.Value

func (g *gathering) emit(b *ir.Builder) {
	var inner, whole []interval
	for k, o := range g.owners {
		lo, hi := o.loop.Args[0], o.loop.Args[1]
		least, most := g.reach(k)
		in := interval{b.WithInt(ir.Add, lo, most), b.WithInt(ir.Add, hi, least)}
		inner, whole = append(inner, in), append(whole, interval{b.WithInt(ir.Add, lo, least), b.WithInt(ir.Add, hi, most)})
	}
	runs := b.Func.Bool(true) // otherwise the cells may be out of range
	for _, loop := range g.summed {
		runs = b.And(runs, b.Lt(loop.Args[0], loop.Args[1]))
	}
	b.When(runs, func() {
		g.cells(b, inner, nil, g.interior)
		for k := range g.owners {
			if least, most := g.reach(k); least == most {
				continue
			}
			for _, side := range []interval{{whole[k].lo, inner[k].lo}, {b.Max(inner[k].lo, inner[k].hi), whole[k].hi}} {
				g.cells(b, slices.Concat(inner[:k], []interval{side}, whole[k+1:]), nil, g.border)
			}
		}
	})
}

// cells emits the loops over a box.
func (g *gathering) cells(b *ir.Builder, box []interval, cell []*ir.Value, body func(*ir.Builder, []*ir.Value)) {
	k := len(cell)
	if k == len(box) {
		body(b, cell)
		return
	}
	b.Each(box[k].lo, box[k].hi, func(i *ir.Value) { g.cells(b, box, append(cell, i), body) }).Name = g.owners[k].loop.Name
}

// interior sums in registers, unless a term has a condition.
func (g *gathering) interior(b *ir.Builder, cell []*ir.Value) {
	if slices.ContainsFunc(g.terms, func(t term) bool { return armsAround(t.update, g.nest) != nil }) {
		g.sums(b, g.summed, point{}, nil, func(at point, _ []*ir.Value) []*ir.Value {
			for _, t := range g.terms {
				g.add(b, t.update, armsAround(t.update, g.nest), g.place(b, t, cell, at))
			}
			return nil
		})
		return
	}
	var fields []term
	sameField := func(t term) int {
		return slices.IndexFunc(fields, func(first term) bool { return first.field == t.field })
	}
	for _, t := range g.terms {
		if sameField(t) < 0 {
			fields = append(fields, t)
		}
	}
	zeros := mapped(fields, func(t term) *ir.Value { return b.Func.Identity(ir.Add, t.update.AccessType()) })
	totals := g.sums(b, g.summed, point{}, zeros, func(at point, totals []*ir.Value) []*ir.Value {
		totals = slices.Clone(totals)
		for _, t := range g.terms {
			totals[sameField(t)] = sum(b, totals[sameField(t)], g.value(b, t.update.Stored(), g.place(b, t, cell, at)))
		}
		return totals
	})
	first := point{} // the offset does not change with the summed loops, though its text may mention them
	for _, loop := range g.summed {
		first[loop.Index()] = loop.Args[0]
	}
	for k, t := range fields {
		emitLike(b, t.update, t.update.Args[0], g.value(b, t.update.Args[1], g.place(b, t, cell, first)), totals[k])
	}
}

func (g *gathering) border(b *ir.Builder, cell []*ir.Value) {
	g.sums(b, g.summed, point{}, nil, func(outer point, _ []*ir.Value) []*ir.Value {
		for _, t := range g.terms {
			at, inside := g.place(b, t, cell, outer), b.Func.Bool(true)
			for k, o := range g.owners {
				if least, most := g.reach(k); least < most {
					i := at[o.loop.Index()]
					inside = b.And(inside, b.And(b.Le(o.loop.Args[0], i), b.Lt(i, o.loop.Args[1])))
				}
			}
			b.When(inside, func() { g.add(b, t.update, armsAround(t.update, g.nest), at) })
		}
		return nil
	})
}

// sums emits the summed loops.
func (g *gathering) sums(b *ir.Builder, loops []*ir.Op, at point, totals []*ir.Value, body func(point, []*ir.Value) []*ir.Value) []*ir.Value {
	if len(loops) == 0 {
		return body(at, totals)
	}
	loop := b.For(loops[0].Args[0], loops[0].Args[1], totals, func(i *ir.Value, totals []*ir.Value) []*ir.Value {
		at[loops[0].Index()] = i
		return g.sums(b, loops[1:], at, totals, body)
	})
	if g.regroups && totals != nil && !isShort(loops[0]) && len(loops) == 1 {
		loop.Flags = ir.Parallel | ir.Derived
	}
	loop.Name = loops[0].Name
	return loop.Results
}

// place returns the iteration in which a term adds to a cell.
func (g *gathering) place(b *ir.Builder, t term, cell []*ir.Value, summed point) point {
	at := maps.Clone(summed)
	for k, o := range g.owners {
		at[o.loop.Index()] = b.WithInt(ir.Add, cell[k], -t.shifts[k])
	}
	for counter, n := range t.fixed {
		at[counter] = b.Int(n)
	}
	return at
}

// value emits what computes v at a point.
func (g *gathering) value(b *ir.Builder, v *ir.Value, at point) *ir.Value {
	if !g.nest.Defines(v) {
		return v
	}
	if at[v] == nil {
		at[v] = emitLike(b, v.Def, mapped(v.Def.Args, func(arg *ir.Value) *ir.Value { return g.value(b, arg, at) })...).Result()
	}
	return at[v]
}

// add emits an update at a point, under its conditions.
func (g *gathering) add(b *ir.Builder, update *ir.Op, arms []*ir.Block, at point) {
	if len(arms) == 0 {
		emitLike(b, update, mapped(update.Args, func(arg *ir.Value) *ir.Value { return g.value(b, arg, at) })...)
		return
	}
	cond := g.value(b, arms[0].Parent.Args[0], at)
	if arms[0] != arms[0].Parent.Body() {
		cond = b.Not(cond)
	}
	b.When(cond, func() { g.add(b, update, arms[1:], at) })
}
