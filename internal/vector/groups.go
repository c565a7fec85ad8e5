package vector

// This file handles accesses that are neighbours within an iteration but far
// apart between iterations, such as the fields of a struct or the rows of a
// tile. Together they move whole vectors, which are transposed in registers.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// A group is loads, stores or updates of adjacent elements.
type group struct {
	members []*ir.Op // by address; nil for a gap between stores, which is left alone
	leader  *ir.Op   // the first load or the last store, which does the work of all
	dense   bool     // the next iteration's elements follow at once
}

type groupKey struct {
	code ir.Code
	how  int64 // of an update
	base *ir.Value
	t    ir.Type
	rest string // the offset, but for its constant
}

// findGroups gives each member its group.
func (v *vectorizer) findGroups() map[*ir.Op]*group {
	groups := map[*ir.Op]*group{}
	visit := func(b *ir.Block) {
		open := map[groupKey][]*ir.Op{}
		for _, op := range b.Ops {
			key, candidate := v.groupKey(op)
			for other, run := range open {
				if (!candidate || other != key) && separates(v.aliases, op, run[0]) {
					v.formGroups(groups, run)
					delete(open, other)
				}
			}
			if candidate {
				open[key] = append(open[key], op)
			}
		}
	}
	for _, region := range v.loop.Regions {
		visit(region)
	}
	for op := range v.loop.Nested() {
		for _, region := range op.Regions {
			visit(region)
		}
	}
	return groups
}

func (a *variance) groupKey(op *ir.Op) (key groupKey, ok bool) {
	if !isAccess(op) || !a.varies(op.Args[1]) || a.isPrivate(op.Args[0]) || op.Has(ir.Shared) {
		return key, false
	}
	if layout, _ := a.layoutOf(op); layout != strided && layout != windowed && op.Code != ir.Update {
		return key, false
	}
	_, rest := a.polys.Of(op.Args[1]).Constant()
	return groupKey{op.Code, op.Imm, op.Args[0], op.AccessType(), rest.String()}, true
}

// separates reports whether accesses like member must not move across op.
func separates(aliases *alias.Analysis, op, member *ir.Op) bool {
	switch {
	case isAccess(op):
		return (op.Code != member.Code || op.Code == ir.Store) && aliases.MayAlias(op.Args[0], member.Args[0])
	case op.Code == ir.Bounds || op.Code == ir.Check:
		return member.Code == ir.Load // loads move up, and the others down
	}
	return !op.IsPure()
}

// place returns the constant part of an access's offset.
func (a *variance) place(op *ir.Op) int64 {
	n, _ := a.polys.Of(op.Args[1]).Constant()
	return n
}

// formGroups divides accesses whose offsets differ by constants, and which may be moved together.
func (v *vectorizer) formGroups(groups map[*ir.Op]*group, ops []*ir.Op) {
	sorted := slices.SortedFunc(slices.Values(ops), func(x, y *ir.Op) int { return cmp.Compare(v.place(x), v.place(y)) })
	code, size := ops[0].Code, int64(ops[0].AccessType().Size())
	for i := 1; i < len(sorted) && code == ir.Store; i++ {
		if v.place(sorted[i]) < v.place(sorted[i-1])+size {
			return // their order matters
		}
	}
	for len(sorted) > 0 {
		g, taken := v.nextGroup(sorted)
		if sorted = sorted[taken:]; g == nil {
			continue
		}
		for _, op := range ops {
			if slices.Contains(g.members, op) {
				if groups[op] = g; code != ir.Load || g.leader == nil {
					g.leader = op
				}
			}
		}
	}
}

// nextGroup takes accesses from the front of a sorted list. They may make no group.
func (v *vectorizer) nextGroup(sorted []*ir.Op) (g *group, taken int) {
	first := sorted[0]
	t, adjacent := first.AccessType(), 1
	for adjacent < len(sorted) && v.place(sorted[adjacent]) == v.place(first)+int64(adjacent*t.Size()) {
		adjacent++
	}
	_, stride := v.layoutOf(first)
	switch {
	case first.Code == ir.Update || stride < 2:
	case adjacent == stride:
		return &group{members: sorted[:stride], dense: true}, stride
	case first.Code == ir.Store && v.hasMaskedAccess(t):
		g = &group{members: make([]*ir.Op, stride), dense: true}
		for _, op := range sorted {
			bytes := int(v.place(op) - v.place(first))
			if bytes%t.Size() != 0 || bytes/t.Size() >= stride {
				break
			}
			g.members[bytes/t.Size()], taken = op, taken+1
		}
		return g, taken
	}
	taken = min(floorPowerOfTwo(adjacent), v.narrow, v.machine.VectorBytes/t.Size())
	if taken < 2 || taken < 4 && first.Code != ir.Update {
		return nil, taken
	}
	return &group{members: sorted[:taken]}, taken
}

func (w *widener) group(g *group, op *ir.Op) {
	switch {
	case op != g.leader:
	case op.Code == ir.Load:
		w.loadGroup(g)
	case op.Code == ir.Update:
		w.update(g.members...)
	default:
		w.storeGroup(g)
	}
}

// at returns the offset of the group's first member in a lane, in terms of
// values that are there when the leader runs.
func (w *widener) at(g *group, lane, elements int) *ir.Value {
	return w.offset(g.members[0], lane, elements*g.leader.AccessType().Size())
}

func (w *widener) loadGroup(g *group) {
	n, t, base := len(g.members), w.memoryType(g.leader), w.get(g.leader.Args[0])
	vectors := make([]*ir.Value, n)
	for k := range vectors {
		if g.dense {
			vectors[k] = w.Load(t, base, w.at(g, 0, k*w.lanes))
			continue
		}
		var rows []*ir.Value
		for lane := k * w.lanes / n; lane < (k+1)*w.lanes/n; lane++ {
			rows = append(rows, w.Load(t.Vector(n), base, w.at(g, lane, 0)))
		}
		vectors[k] = w.Shuffle(w.lanes, func(l int) int { return l }, rows...)
	}
	for k, v := range w.deinterleave(vectors) {
		w.loaded(g.members[k], v)
	}
}

// deinterleave undoes interleave.
func (w *widener) deinterleave(vectors []*ir.Value) []*ir.Value {
	n := len(vectors)
	unzipped := make([]*ir.Value, n)
	if n&(n-1) != 0 {
		for k := range unzipped {
			unzipped[k] = w.Shuffle(w.lanes, func(l int) int { return l*n + k }, vectors...)
		}
		return unzipped
	}
	for range log2(n) {
		for k := range unzipped {
			pair := k % (n / 2) * 2
			unzipped[k] = w.Shuffle(w.lanes, func(l int) int { return 2*l + k/(n/2) }, vectors[pair], vectors[pair+1])
		}
		vectors = slices.Clone(unzipped)
	}
	return vectors
}

func (w *widener) storeGroup(g *group) {
	n, base := len(g.members), w.get(g.leader.Args[0])
	vectors, present := make([]*ir.Value, n), make([]*ir.Value, n)
	for k, op := range g.members {
		vectors[k], present[k] = w.stored(cmp.Or(op, g.leader)), w.Func.Zero(w.memoryType(g.leader).Signed())
		if op != nil {
			present[k] = w.Func.Int(present[k].Type, 1)
		}
	}
	var masks []*ir.Value
	if slices.Contains(g.members, nil) {
		masks = w.interleave(present)
	}
	for k, v := range w.interleave(vectors) {
		if masks != nil {
			w.Emit(ir.Store, nil, base, w.at(g, 0, k*w.lanes), v, isSet(w.Builder, masks[k]))
			continue
		}
		if g.dense {
			w.Store(base, w.at(g, 0, k*w.lanes), v)
			continue
		}
		for row := range w.lanes / n {
			w.Store(base, w.at(g, k*w.lanes/n+row, 0), w.Shuffle(n, func(l int) int { return row*n + l }, v))
		}
	}
}

// interleave returns lane 0 of each vector, then lane 1 of each, and so on.
func (w *widener) interleave(vectors []*ir.Value) []*ir.Value {
	n := len(vectors)
	zipped := make([]*ir.Value, n)
	if n&(n-1) != 0 {
		for k := range zipped {
			zipped[k] = w.Shuffle(w.lanes, func(l int) int { at := k*w.lanes + l; return at%n*w.lanes + at/n }, vectors...)
		}
		return zipped
	}
	for range log2(n) {
		for k := range zipped {
			zipped[k] = w.Shuffle(w.lanes, func(l int) int { return l%2*w.lanes + (k%2*w.lanes+l)/2 }, vectors[k/2], vectors[k/2+n/2])
		}
		vectors = slices.Clone(zipped)
	}
	return vectors
}
