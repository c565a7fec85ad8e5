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
	members []*ir.Op // by address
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

// findGroups gives each member its group. No group has more than most members.
func findGroups(a *variance, aliases *alias.Analysis, most func(ir.Type) int) map[*ir.Op]*group {
	groups := map[*ir.Op]*group{}
	visit := func(b *ir.Block) {
		open := map[groupKey][]*ir.Op{}
		for _, op := range b.Ops {
			key, candidate := a.groupKey(op)
			for other, run := range open {
				if (!candidate || other != key) && separates(aliases, op, run[0]) {
					a.formGroups(groups, run, most(other.t))
					delete(open, other)
				}
			}
			if candidate {
				open[key] = append(open[key], op)
			}
		}
	}
	for _, region := range a.loop.Regions {
		visit(region)
	}
	for op := range a.loop.Nested() {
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

func (a *variance) formGroups(groups map[*ir.Op]*group, ops []*ir.Op, most int) {
	place := func(op *ir.Op) int64 { n, _ := a.polys.Of(op.Args[1]).Constant(); return n }
	sorted := slices.SortedFunc(slices.Values(ops), func(x, y *ir.Op) int { return cmp.Compare(place(x), place(y)) })
	size, isStore := int64(ops[0].AccessType().Size()), ops[0].Code != ir.Load
	isUpdate := ops[0].Code == ir.Update
	p, _ := a.progression(ops[0].Args[1])
	stride, isConstant := p.stride.Int()
	for i := 1; i < len(sorted) && isStore && !isUpdate; i++ {
		if place(sorted[i]) < place(sorted[i-1])+size {
			return // their order matters
		}
	}
	for len(sorted) > 0 {
		n := 1
		for n < len(sorted) && place(sorted[n]) == place(sorted[n-1])+size {
			n++
		}
		g := &group{dense: !isUpdate && isConstant && stride == int64(n)*size && n <= maxWindowStride}
		if !g.dense {
			n = min(floorPowerOfTwo(n), most)
		}
		g.members, sorted = sorted[:n], sorted[n:]
		if n < 2 || n < 4 && !g.dense && !isUpdate {
			continue
		}
		for _, op := range ops {
			if slices.Contains(g.members, op) {
				if groups[op] = g; isStore || g.leader == nil {
					g.leader = op
				}
			}
		}
	}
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
	vectors := make([]*ir.Value, n)
	for k, op := range g.members {
		vectors[k] = w.stored(op)
	}
	for k, v := range w.interleave(vectors) {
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
