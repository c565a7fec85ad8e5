package autodiff

// This file emits the nests of a gathering. Terms that are shifted against each
// other, as a stencil's are, share one nest over the cells that all of them
// reach. Around that lie thin borders, where each term tests its own range.

import (
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A summation is a loop to sum over. It stands for one of the nest's, whose counter is first + step*i.
type summation struct {
	interval
	of          *ir.Op
	first, step *ir.Value
	regroups    bool
}

func (g *gathering) emit(b *ir.Builder) {
	g.ranges = map[*ir.Op]interval{}
	runs := b.Func.Bool(true) // otherwise the cells may be out of range
	for _, loop := range g.loopsOf(g.updates[0].Block) {
		x, summed := g.side(b, loop), slices.Contains(g.summed, loop)
		if summed {
			x = g.narrowed(b, loop, x)
		}
		if g.ranges[loop] = x; summed || g.padded {
			runs = b.And(runs, b.Lt(x.lo, x.hi))
		}
	}
	provided(b, runs, nil, func() []*ir.Value {
		switch inner, whole := g.boxes(b); {
		case g.padded:
			g.withMargins(b, whole)
		case g.shifted() == nil:
			g.unshifted(b, whole)
		case g.hasLongSum():
			g.withBorders(b, inner, whole)
		default:
			g.stencil(b, inner, whole)
		}
		return nil
	})
}

// boxes emits the cells that all terms reach, and those that any may.
func (g *gathering) boxes(b *ir.Builder) (inner, whole []interval) {
	for k, o := range g.owners {
		x := g.ranges[o.loop]
		least, most := g.reach(b, k)
		inner = append(inner, g.narrowed(b, o.loop, interval{b.Add(x.lo, most), b.Add(x.hi, least)}))
		whole = append(whole, g.narrowed(b, o.loop, interval{b.Add(x.lo, least), b.Add(x.hi, most)}))
	}
	return inner, whole
}

// stencil emits one nest, which the scheduler can tile in time and peel.
func (g *gathering) stencil(b *ir.Builder, inner, whole []interval) {
	var branch *ir.Op
	g.cells(b, whole, func(cell []*ir.Value) {
		inside := b.Func.Bool(true)
		for _, k := range g.shifted() {
			inside = b.And(inside, inner[k].holds(b, cell[k]))
		}
		b.If(b.Not(inside), func() []*ir.Value { g.border(b, cell); return nil }, func() []*ir.Value { g.interior(b, cell); return nil })
		branch = b.Block.Terminator()
	})
	branch.Flags |= ir.Unlikely
	g.stencils[b.Block.Terminator()] = stencilNest{branch, inner}
}

// withBorders gives the interior a nest of its own, which can be tiled like a product.
func (g *gathering) withBorders(b *ir.Builder, inner, whole []interval) {
	g.cells(b, inner, func(cell []*ir.Value) { g.interior(b, cell) })
	for _, k := range g.shifted() {
		for _, side := range []interval{{whole[k].lo, inner[k].lo}, {b.Max(inner[k].lo, inner[k].hi), whole[k].hi}} {
			g.cells(b, slices.Concat(inner[:k], []interval{side}, whole[k+1:]), func(cell []*ir.Value) { g.border(b, cell) })
		}
	}
}

// cells emits the loops over a box.
func (g *gathering) cells(b *ir.Builder, box []interval, body func(cell []*ir.Value)) {
	var flags ir.Flags
	if g.distinct {
		flags = ir.Parallel | ir.Derived
	}
	g.cellsFrom(b, box, nil, flags, body)
}

// cellsFrom emits the loops within those that give the first coordinates of a cell.
func (g *gathering) cellsFrom(b *ir.Builder, box []interval, cell []*ir.Value, flags ir.Flags, body func(cell []*ir.Value)) {
	k := len(cell)
	if k == len(box) {
		body(cell)
		return
	}
	loop := b.Each(box[k].lo, box[k].hi, func(i *ir.Value) { g.cellsFrom(b, box, append(cell, i), flags, body) })
	loop.Name, loop.Flags = g.owners[k].loop.Name, flags
}

// summations returns the summed loops as they are.
func (g *gathering) summations(b *ir.Builder) []summation {
	return mapped(g.summed, func(loop *ir.Op) summation {
		return summation{g.ranges[loop], loop, b.Int(0), b.Int(1), g.regroups && isLong(loop) && loop == g.summed[len(g.summed)-1]}
	})
}

func (g *gathering) interior(b *ir.Builder, cell []*ir.Value) {
	g.addTotals(b, cell, g.totals(b, cell, g.summations(b), false))
}

func (g *gathering) border(b *ir.Builder, cell []*ir.Value) {
	over := g.summations(b)
	for k, o := range g.owners {
		if i := slices.Index(g.summed, o.window); i >= 0 && isLong(o.window) {
			over[i].interval = g.clip(b, k, cell[k])
		}
	}
	g.addTotals(b, cell, g.totals(b, cell, over, true))
}

// clip emits the part of an owner's window that may reach a cell.
func (g *gathering) clip(b *ir.Builder, k int, cell *ir.Value) interval {
	o := g.owners[k]
	least, most := g.shifts(k)
	near := b.WithInt(ir.Div, b.Sub(b.WithInt(ir.Add, cell, -most), g.ranges[o.loop].hi), o.slide)
	far := b.WithInt(ir.Div, b.Sub(b.WithInt(ir.Add, cell, -least), g.ranges[o.loop].lo), o.slide)
	if o.slide < 0 {
		near, far = far, near
	}
	return interval{b.Max(g.ranges[o.window].lo, near), b.Min(g.ranges[o.window].hi, b.WithInt(ir.Add, far, 1))}
}

// zeros returns the totals of no terms: one for each field. A cell that no term
// reaches may be out of range, so if there can be one, each field's count of terms follows.
func (g *gathering) zeros(b *ir.Builder, onBorder bool) []*ir.Value {
	zeros := mapped(g.fields(), func(t term) *ir.Value { return b.Func.Identity(ir.Add, t.update.AccessType()) })
	mayMiss := func(field term) bool {
		return !slices.ContainsFunc(g.terms, func(t term) bool { return t.sharesField(field) && g.guardsOf(t.update) == nil })
	}
	if onBorder || slices.ContainsFunc(g.fields(), mayMiss) {
		return append(zeros, zeros...)
	}
	return zeros
}

// totals emits the sums for a cell.
func (g *gathering) totals(b *ir.Builder, cell []*ir.Value, over []summation, onBorder bool) []*ir.Value {
	fields := g.fields()
	return sumOver(b, over, point{}, g.zeros(b, onBorder), func(summed point, totals []*ir.Value) []*ir.Value {
		totals = slices.Clone(totals)
		for _, t := range g.terms {
			k, at, inside := slices.IndexFunc(fields, t.sharesField), g.place(b, t, cell, summed), b.Func.Bool(true)
			for _, o := range g.shifted() {
				if loop := g.owners[o].loop; onBorder {
					inside = b.And(inside, g.ranges[loop].holds(b, at[loop.Index()]))
				}
			}
			own := []*ir.Value{totals[k]}
			if len(totals) > len(fields) {
				own = append(own, totals[len(fields)+k])
			}
			for i, total := range provided(b, inside, own, func() []*ir.Value { return g.add(b, own, t.update, g.guardsOf(t.update), at) }) {
				totals[i*len(fields)+k] = total
			}
		}
		return totals
	})
}

// addTotals adds to the fields of a cell.
func (g *gathering) addTotals(b *ir.Builder, cell, totals []*ir.Value) {
	first := point{} // the offset does not change with the summed loops, though its text may mention them
	for _, loop := range g.summed {
		first[loop.Index()] = g.ranges[loop].lo
	}
	fields := g.fields()
	for k, t := range fields {
		reached := b.Func.Bool(true)
		if len(totals) > len(fields) {
			reached = b.Lt(b.Func.Zero(totals[k].Type), totals[len(fields)+k])
		}
		provided(b, reached, nil, func() []*ir.Value {
			at := g.place(b, t, cell, first)
			update := emitLike(b, t.update, g.value(b, t.update.Args[0], at), g.value(b, t.update.Args[1], at), totals[k])
			if g.distinct {
				update.Flags |= ir.Unordered
			}
			return nil
		})
	}
}

// sumOver emits the summed loops.
func sumOver(b *ir.Builder, over []summation, at point, totals []*ir.Value, body func(point, []*ir.Value) []*ir.Value) []*ir.Value {
	if len(over) == 0 {
		return body(at, totals)
	}
	s := over[0]
	loop := b.For(s.lo, s.hi, totals, func(i *ir.Value, totals []*ir.Value) []*ir.Value {
		at[s.of.Index()] = b.Add(s.first, b.Mul(i, s.step))
		return sumOver(b, over[1:], at, totals, body)
	})
	if loop.Name = s.of.Name; s.regroups {
		loop.Flags = ir.Parallel | ir.Derived
	}
	return loop.Results
}

// place returns the iteration in which a term adds to a cell.
func (g *gathering) place(b *ir.Builder, t term, cell []*ir.Value, summed point) point {
	at := maps.Clone(summed)
	for k, o := range g.owners {
		i := b.WithInt(ir.Add, cell[k], -t.shifts[k])
		if o.window != nil {
			i = b.Sub(i, b.WithInt(ir.Mul, at[o.window.Index()], o.slide))
		}
		at[o.loop.Index()] = i
	}
	for counter, n := range t.fixed {
		at[counter] = b.Int(n)
	}
	return at
}

// add emits a total plus what an update adds at a point, under its guards, and counts that if there is a count.
func (g *gathering) add(b *ir.Builder, own []*ir.Value, update *ir.Op, guards []guard, at point) []*ir.Value {
	if len(guards) > 0 {
		return provided(b, g.passes(b, guards[0], at), own, func() []*ir.Value { return g.add(b, own, update, guards[1:], at) })
	}
	next := []*ir.Value{sum(b, own[0], g.value(b, update.Stored(), at))}
	for _, count := range own[1:] {
		next = append(next, b.Add(count, b.Func.Float(count.Type, 1)))
	}
	return next
}

// provided emits then where cond holds.
func provided(b *ir.Builder, cond *ir.Value, otherwise []*ir.Value, then func() []*ir.Value) []*ir.Value {
	switch {
	case cond.IsInt(1):
		return then()
	case cond.IsInt(0):
		return otherwise
	}
	return b.If(cond, then, func() []*ir.Value { return otherwise })
}
