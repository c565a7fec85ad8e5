package vector

// This file loads and stores the groups that groups.go has found.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// canMove reports whether g can be loaded or stored as one, with all lanes on or not.
func (v *vectorizer) canMove(g *group, whole bool) bool {
	t := g.leader.AccessType()
	return whole || !g.dense || t != ir.Bool && v.hasMaskedAccess(t)
}

func (w *widener) group(g *group, op *ir.Op) {
	switch {
	case op != g.leader:
	case op.Code == ir.Load:
		w.loadGroup(g)
	default:
		w.storeGroup(g)
	}
}

// start returns the bytes from the leader to the beginning of the group.
func (g *group) start() int64 {
	return -int64(slices.Index(g.members, g.leader) * g.leader.AccessType().Size())
}

// at returns the offset of an evenly spaced group in a lane, moved by some elements.
func (w *widener) at(g *group, lane, elements int) *ir.Value {
	return w.offset(g.leader, lane, int(g.start())+elements*g.leader.AccessType().Size())
}

func (w *widener) loadGroup(g *group) {
	const integerBytes = 8
	var vectors []*ir.Value
	switch t := w.memoryType(g.leader); {
	case w.mask.IsInt(1) && w.widensToRecord(g):
		w.loadAsIntegers(g)
		return
	case g.dense:
		vectors = w.unzip(w.deal(len(g.members), w.loadDense(g)))
	case !w.isEven(g) && t.Size()*len(g.members) <= integerBytes:
		vectors = w.loadPacked(g)
	default:
		vectors = w.unzip(w.loadRows(g))
	}
	for k, op := range g.members {
		if op != nil {
			w.loaded(op, vectors[k])
		}
	}
}

// loadDense returns the records of a dense group as they lie in memory.
func (w *widener) loadDense(g *group) (records []*ir.Value) {
	t, base := w.memoryType(g.leader), w.get(g.leader.Args[0])
	for k, mask := range w.denseMasks(g) {
		early := 0 // so that it stops at the last member
		if mask == nil && g.short {
			early = max(g.trailingGap()-(len(g.members)-1-k)*w.lanes, 0)
		}
		v := w.Value(ir.Load, t, append([]*ir.Value{base, w.at(g, 0, k*w.lanes-early)}, mask...)...)
		records = append(records, w.Shuffle(w.lanes, func(l int) int { return (l + early) % w.lanes }, v))
	}
	return records
}

// denseMasks returns the last operands for each vector of a dense group: its mask, if it needs one.
func (w *widener) denseMasks(g *group) [][]*ir.Value {
	masks := make([][]*ir.Value, len(g.members))
	if w.mask.IsInt(1) && (g.leader.Code == ir.Load || !slices.Contains(g.members, nil)) {
		return masks
	}
	t, present := w.memoryType(g.leader).Signed(), make([]*ir.Value, len(g.members))
	for k, op := range g.members {
		if present[k] = w.Func.Zero(t); op != nil {
			present[k] = w.Convert(t, w.mask)
		}
	}
	for k, v := range w.interleave(present) {
		masks[k] = one(isSet(w.Builder, v))
	}
	return masks
}

// goesByLanes reports whether g has gaps that the machine cannot mask. Its stores
// still wait for one another, as a vector load of their neighbours would stall between them.
func (v *vectorizer) goesByLanes(g *group) bool {
	return g.dense && g.leader.Code == ir.Store && slices.Contains(g.members, nil) && !v.hasMaskedAccess(g.leader.AccessType()) && !v.mayBlend(g, true)
}

func (w *widener) storeGroup(g *group) {
	if w.goesByLanes(g) {
		w.storeEachLane(slices.DeleteFunc(slices.Clone(g.members), func(op *ir.Op) bool { return op == nil })...)
		return
	}
	vectors := make([]*ir.Value, len(g.members))
	for k, op := range g.members {
		vectors[k] = w.stored(cmp.Or(op, g.leader))
	}
	if !g.dense {
		w.storeRows(g, vectors)
		return
	}
	if w.full && w.mayBlend(g, w.mask.IsInt(1)) {
		w.blendGroup(g, vectors)
		return
	}
	masks := w.denseMasks(g)
	gap := g.trailingGap()
	vectors = w.interleave(vectors)
	for k, v := range vectors {
		at, mask, v := k*w.lanes, masks[k], w.shortcut(v)
		if k == len(vectors)-1 && gap > 0 && gap < w.lanes { // the next step would wait to load from the gap
			moved := shuffleAll(w.Builder, w.lanes, from(w.lanes-gap), tuple{v, w.noLanes()}, tuple{v, mask[0]})
			at, v, mask = at-gap, moved[0], moved[1:]
		}
		w.Emit(ir.Store, nil, append([]*ir.Value{w.get(g.leader.Args[0]), w.at(g, 0, at), v}, mask...)...)
	}
}
