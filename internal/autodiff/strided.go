package autodiff

// This file gathers through windows whose stride is an argument, as in x[i*s+k],
// which may or may not overlap. The loop over k goes outside and runs in order.
// Within one k, a test at run time shows that each i has a cell of its own.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// smallWindow is the most places that each get a pass over the cells, though windows do not overlap.
const smallWindow = 16

// stridedWindows lists the owners that are such windows. A window is told from a
// row by a signal, which changes with i but not with k.
func (g *gathering) stridedWindows() (windows []int) {
	if len(g.fields()) > 1 || g.isInner() || g.nest.Defines(g.updates[0].Args[0]) { // the test would not speak for them
		return nil
	}
	stored := g.updates[0].Stored()
	signals := []*ir.Value{stored}
	if stored.Def != nil {
		signals = append(signals, stored.Def.Args...)
	}
	for k, window := range g.owners {
		for _, owner := range g.owners {
			stride, left := depend.Divide(owner.stride, window.stride)
			if len(left) > 0 || len(stride) != 1 || len(stride[0].Atoms) != 1 || stride.Equal(g.Trips(window.loop)) || !owner.loop.Encloses(window.loop.Block) {
				continue
			}
			if slices.ContainsFunc(signals, func(v *ir.Value) bool { return owner.loop.Defines(v) && !window.loop.Defines(v) }) {
				windows = append(windows, k)
				break
			}
		}
	}
	return windows
}

// unshifted emits a gathering that has no borders.
func (g *gathering) unshifted(b *ir.Builder, box []interval) {
	windows := g.stridedWindows()
	if windows == nil {
		g.inParts(b, box)
		return
	}
	var others []int
	for k := range box {
		if !slices.Contains(windows, k) {
			others = append(others, k)
		}
	}
	places := volume(b, mapped(windows, func(k int) interval { return box[k] }))
	order := slices.Concat(windows, others)
	withSerial := func(loops int) func() []*ir.Value {
		return func() []*ir.Value { g.byPlace(b, box, order, loops, make([]*ir.Value, len(box))); return nil }
	}
	b.If(b.And(b.Lt(b.Int(smallWindow), places), g.areDistinct(b, box, order)), func() []*ir.Value {
		g.distinct = true
		g.inParts(b, box)
		return nil
	}, func() []*ir.Value {
		return b.If(g.areDistinct(b, box, others), withSerial(len(windows)), withSerial(len(order)))
	})
}

// areDistinct emits whether the points along some owners all have their own
// cells: each stride passes over all that the lesser ones reach.
func (g *gathering) areDistinct(b *ir.Builder, box []interval, owners []int) *ir.Value {
	strides := mapped(owners, func(k int) *ir.Value { return g.owners[k].stride.Emit(b) })
	distinct := b.Func.Bool(true)
	for i, stride := range strides {
		reach := b.Int(int64(g.updates[0].AccessType().Size()))
		for j, other := range strides {
			if j != i {
				span := b.Mul(other, b.WithInt(ir.Sub, box[owners[j]].trips(b), 1))
				reach = b.Add(reach, b.Select(b.Le(other, stride), span, b.Int(0)))
			}
		}
		distinct = b.And(distinct, b.And(b.Lt(b.Int(0), stride), b.Le(reach, stride)))
	}
	return distinct
}

// byPlace emits the loops over the cells in the given order, and vouches for all but the first few.
func (g *gathering) byPlace(b *ir.Builder, box []interval, order []int, serial int, cell []*ir.Value) {
	if len(order) == 0 {
		g.distinct = true
		g.interior(b, cell)
		return
	}
	k := order[0]
	loop := b.Each(box[k].lo, box[k].hi, func(i *ir.Value) { cell[k] = i; g.byPlace(b, box, order[1:], serial-1, cell) })
	if loop.Name, loop.Flags = g.owners[k].loop.Name, ir.Derived; serial <= 0 {
		loop.Flags |= ir.Parallel
	}
}
