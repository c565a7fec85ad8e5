package vector

// This file spares stores their masks, which are slow or missing on machines without
// mask registers. A whole vector is stored instead, with the old values in the other lanes.
//
// That is done only for elements that their iteration reads in any case. No other
// goroutine may write those meanwhile, so none can tell.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// mayRewrite reports whether the element that lies some bytes after a store's may be written back unchanged.
func (v *vectorizer) mayRewrite(store *ir.Op, bytes int64) bool {
	const mostLoads = 64 // to look through
	if v.machine.VectorBytes >= maskRegisterBytes || store.Code != ir.Store || store.Has(ir.Unordered) || !v.loop.Has(ir.Independent) || v.isPrivate(store.Args[0]) {
		return false
	}
	offset := v.polys.Of(store.Args[1]).Add(poly.Const(bytes))
	return slices.ContainsFunc(v.steadyLoads[:min(len(v.steadyLoads), mostLoads)], func(load *ir.Op) bool {
		return load.Args[0] == store.Args[0] && load.AccessType() == store.AccessType() && v.polys.Of(load.Args[1]).Equal(offset)
	})
}

// findSteadyLoads lists the loads that every iteration of a loop makes.
func findSteadyLoads(loop *ir.Op) []*ir.Op {
	return slices.DeleteFunc(slices.Clone(loop.Body().Ops), func(op *ir.Op) bool { return op.Code != ir.Load || op.Has(ir.Unordered) })
}

// mayBlend reports whether g is stores that would need a mask, and all that the mask would spare may be written back.
func (v *vectorizer) mayBlend(g *group, whole bool) bool {
	if !g.dense || whole && !slices.Contains(g.members, nil) {
		return false
	}
	for k, op := range g.members {
		if (op == nil || !whole) && !v.mayRewrite(g.leader, g.start()+int64(k*g.leader.AccessType().Size())) {
			return false
		}
	}
	return true
}

// blendInto stores the lanes of v that mask has on, and the others as they were.
func (w *widener) blendInto(base, offset, v, mask *ir.Value) {
	w.Store(base, offset, w.Select(mask, v, w.Load(v.Type, base, offset)))
}

// storeBlended serves a masked store of adjacent elements.
func (w *widener) storeBlended(op *ir.Op) {
	w.unlessAllOff(func() { w.blendInto(w.get(op.Args[0]), w.offset(op, 0, 0), w.stored(op), w.mask) })
}

// blendGroup stores a vector for each member of a dense group.
func (w *widener) blendGroup(g *group, fields []*ir.Value) {
	w.unlessAllOff(func() {
		masks := w.denseMasks(g)
		for k, v := range w.interleave(fields) {
			w.blendInto(w.get(g.leader.Args[0]), w.at(g, 0, k*w.lanes), w.shortcut(v), masks[k][0])
		}
	})
}

// unlessAllOff skips a blend that changes nothing, as the memory may then be read-only.
func (w *widener) unlessAllOff(blend func()) {
	if w.nonEmpty || w.mask.IsInt(1) {
		blend()
	} else {
		w.When(w.Value(ir.Any, ir.Bool, w.mask), blend)
	}
}
