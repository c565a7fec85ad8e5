package gpu

// This file keeps results on the device when only later grids need them:
//
//	grid { totals[0] = ... }; s = totals[0]; grid { y[i] = x[i] / sqrt(s) }
//	=>  grid { totals[0] = ... }; grid { s = totals[0]; y[i] = x[i] / sqrt(s) }
//
// To read one, the host would wait for the device, and then the device for the host.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// maxDerived bounds the operations that each thread repeats for one value.
const maxDerived = 64

// noteResults remembers the operations by which the host reads those of an Offload.
// Nothing writes their memory again.
func (l *lowering) noteResults(values tuple) {
	for _, v := range values {
		if v.Def != nil && v.Def.Effects() == ir.Reads {
			l.reading[v.Def] = true
		}
	}
}

// isMovable reports whether op may run later than it stands, and on the device.
func (l *lowering) isMovable(op *ir.Op) bool {
	return len(op.Results) > 0 && (l.reading[op] || op.Effects() == 0) && !slices.Contains(ir.Types(op.Results), ir.Ptr)
}

// hostNeeds lists the host's movable operations in order, and finds those whose results it needs itself.
func (l *lowering) hostNeeds() (movable []*ir.Op, needed map[*ir.Op]bool) {
	needed = map[*ir.Op]bool{}
	need := func(values tuple) {
		for _, v := range values {
			needed[v.Def] = true
		}
	}
	var visit func(*ir.Block)
	visit = func(block *ir.Block) {
		for _, op := range slices.Backward(block.Ops) {
			switch {
			case l.isMovable(op):
				if movable = append(movable, op); needed[op] {
					need(op.Inputs())
				}
			case op.Code == ir.Grid:
				for _, sized := range append(pooled(op), op) {
					need(sized.Args)
				}
			default:
				need(op.Args)
				for _, region := range op.Regions {
					visit(region)
				}
			}
		}
	}
	visit(l.f.Body)
	slices.Reverse(movable)
	return movable, needed
}

// deferResults has each grid read, and work on, the results that the host does not need.
func (l *lowering) deferResults() {
	if len(l.reading) == 0 {
		return
	}
	movable, needed := l.hostNeeds()
	deferred := map[*ir.Op]int{} // with the operations that each takes in all
	for _, op := range movable {
		before := 0
		for _, v := range op.Inputs() {
			before += deferred[v.Def]
		}
		if work := before + 1 + op.Size(); !needed[op] && (before > 0 || l.reading[op]) && work <= maxDerived {
			deferred[op] = work
		}
	}
	for _, grid := range l.f.Body.Find(func(op *ir.Op) bool { return op.Code == ir.Grid }) {
		used := slices.DeleteFunc(grid.Captures(), func(v *ir.Value) bool { return deferred[v.Def] == 0 })
		if len(used) == 0 {
			continue
		}
		var copies tuple
		l.f.InsertAt(grid.Body(), 0, func(b *ir.Builder) {
			copies = recompute(ir.NewCloner(b), used, func(op *ir.Op) bool { return deferred[op] > 0 })
		})
		grid.Body().Replace(used, copies...)
	}
}
