package autodiff

// This file spares the reverse of a convolution its borders. If each term is a
// signal from outside the window times a weight, the signal is stashed with a
// margin of zeros, and every cell has all the terms. Zero times a weight that is
// not finite would be NaN, so for those the borders stay.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

func (g *gathering) pad(b *ir.Builder) {
	signals := mapped(g.updates, g.signal)
	if g.shifted() == nil || !g.hasLongSum() || slices.Contains(signals, nil) || !g.fillsCorners() {
		return
	}
	g.padded = true
	for _, k := range g.shifted() {
		least, most := g.reach(b, k)
		for _, v := range signals {
			g.stash(v).widen(b, g.owners[k].loop, b.Sub(most, least))
		}
	}
}

// withMargins emits the cells of a padded gathering.
func (g *gathering) withMargins(b *ir.Builder, whole []interval) {
	each := func(emit func(*ir.Builder, []*ir.Value)) func() []*ir.Value {
		return func() []*ir.Value { g.cells(b, whole, func(cell []*ir.Value) { emit(b, cell) }); return nil }
	}
	b.Rarely(g.hasWildWeight(b, whole), each(g.border), each(g.interior))
	for _, loop := range b.Block.Terminator().Body().Find((*ir.Op).IsLoop) {
		loop.Lanes = 1 // it is not worth compiling well
	}
}

// hasWildWeight emits whether any weight is infinite or NaN. One cell along each shifted axis shows them all.
func (g *gathering) hasWildWeight(b *ir.Builder, whole []interval) *ir.Value {
	var over []summation
	for k, o := range g.owners {
		if !slices.Contains(g.shifted(), k) {
			over = append(over, summation{whole[k], o.loop, b.Int(0), b.Int(1), false})
		}
	}
	return sumOver(b, append(over, g.summations(b)...), point{}, []*ir.Value{b.Func.Bool(false)}, func(at point, wild []*ir.Value) []*ir.Value {
		var cell []*ir.Value
		for k, o := range g.owners {
			cell = append(cell, cmp.Or(at[o.loop.Index()], whole[k].lo))
		}
		found := wild[0]
		for _, t := range g.terms {
			factors := t.update.Stored().Def.Args
			w := g.value(b, factors[1-slices.Index(factors, g.signal(t.update))], g.place(b, t, cell, at))
			found = b.Or(found, b.Ne(b.Sub(w, w), b.Func.Zero(w.Type)))
		}
		return []*ir.Value{found}
	})[0]
}

// signal returns the factor of an update that its window does not change, if
// the other is a weight that is the same for all cells.
func (g *gathering) signal(update *ir.Op) *ir.Value {
	moving := mapped(g.shifted(), func(k int) *ir.Op { return g.owners[k].loop })
	isMoving := func(v *ir.Value) bool {
		return g.nest.Defines(v) && (!depend.IsCounter(v) || slices.Contains(moving, depend.CountedBy(v)))
	}
	if !update.Stored().Is(ir.Mul) || g.guardsOf(update) != nil {
		return nil
	}
	factors := update.Stored().Def.Args
	for k, weight := range factors {
		signal := factors[1-k]
		if !weight.Is(ir.Load) || g.isLost(weight) || isMoving(weight.Arg(0)) || g.Poly(weight.Arg(1)).Mentions(isMoving) || !g.nest.Defines(signal) {
			continue
		}
		around := g.loopsOf(signal.Block())
		if len(around) < len(g.loopsOf(update.Block)) && !slices.ContainsFunc(moving, func(l *ir.Op) bool { return !slices.Contains(around, l) }) {
			return signal
		}
	}
	return nil
}

// fillsCorners reports whether the terms reach every corner of the box of cells, which is thus in range.
func (g *gathering) fillsCorners() bool {
	corners, wanted := map[string]bool{}, 1
	for k := range g.owners {
		if least, most := g.shifts(k); least < most {
			wanted *= 2
		}
	}
	for _, t := range g.terms {
		isCorner := true
		for k, shift := range t.shifts {
			least, most := g.shifts(k)
			isCorner = isCorner && (shift == least || shift == most)
		}
		if isCorner {
			corners[fmt.Sprint(t.field, t.shifts)] = true
		}
	}
	return len(corners) == wanted*len(g.fields())
}
