package vector

// This file finds accesses that are neighbours within an iteration but far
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
	members []*ir.Op // by address; nil for a gap, which stores leave alone
	leader  *ir.Op   // the first load or the last store, which does the work of all
	dense   bool     // the next iteration's elements follow at once
	short   bool     // it ends in a gap that may lie outside the array
}

// maskRegisterBytes is the width from which machines have mask registers, and a masked load costs no more than a whole one.
const maskRegisterBytes = 64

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
		for i, op := range b.Ops {
			key, candidate := v.groupKey(op)
			for other, run := range open {
				passes := candidate && (other == key || other.base == key.base && other.rest == key.rest && v.takeTurns(b.Ops[i:], run))
				if !passes && separates(v.aliases, op, run[0]) {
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
	if !a.isVectorAccess(op) || a.isPrivate(op.Args[0]) || op.Has(ir.Shared) {
		return key, false
	}
	if layout, _ := a.layoutOf(op); layout == contiguous && op.Code != ir.Update || layout == tabulated || layout == repeated {
		return key, false
	}
	_, rest := a.polys.Of(op.Args[1]).Constant()
	return groupKey{op.Code, op.Imm, op.Args[0], op.AccessType(), rest.String()}, true
}

// separates reports whether accesses like member must not move across op.
func separates(aliases *alias.Analysis, op, member *ir.Op) bool {
	switch {
	case op.IsAccess():
		return (op.Code != member.Code || op.Code == ir.Store) && aliases.MayAlias(op.Args[0], member.Args[0])
	case op.IsCheck():
		return member.Code == ir.Load // loads move up, and the others down
	case op.Code == ir.If && op.Effects() == ir.Reads:
		return member.Code != ir.Load
	}
	return !op.IsPure()
}

// takeTurns reports whether the first of ops and a run are loads and stores of neighbours,
// none of which is loaded once it has been stored, as when a pixel is changed in place.
func (a *variance) takeTurns(ops, run []*ir.Op) bool {
	const farthest = 200 // operations to look through
	stores, loads := run, ops[:1]
	if ops[0].Code == ir.Store {
		stores, loads = ops[:1], ops
	}
	if !a.loop.Has(ir.Independent) || ops[0].Code == ir.Update || run[0].Code == ir.Update || ops[0].Code == run[0].Code || len(loads) > farthest {
		return false
	}
	return !slices.ContainsFunc(loads, func(load *ir.Op) bool {
		return load.Code == ir.Load && load.Args[0] == run[0].Args[0] && slices.ContainsFunc(stores, func(store *ir.Op) bool {
			gap := a.place(load) - a.place(store)
			return -int64(load.AccessType().Size()) < gap && gap < int64(store.AccessType().Size())
		})
	})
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
	layout, stride := v.layoutOf(first)
	switch {
	case first.Code == ir.Update || stride < 2:
	case adjacent == stride, adjacent > stride && first.Code == ir.Load: // the rest overlaps the next lane
		return &group{members: sorted[:stride], dense: true}, stride
	case first.Code == ir.Store && (v.hasMaskedAccess(t) || adjacent < 4):
		return v.denseGroup(sorted, stride)
	case first.Code == ir.Load && t.IsInt() && t.Size() <= 2 && stride == floorPowerOfTwo(stride): // windows of these take many shuffles
		g, taken = v.denseGroup(sorted, stride)
		_, after := v.roomAround(first)
		g.short = g.trailingGap() > 0 && after < int64(stride*t.Size())
		return g, taken
	}
	widest := min(v.narrow, v.machine.VectorBytes/t.Size())
	taken = min(floorPowerOfTwo(adjacent), widest)
	if first.Code == ir.Load && layout != windowed {
		if g, present := v.groupWithGaps(sorted, widest); present > taken {
			return g, present
		}
		if adjacent == 3 && widest >= 4 && t.Size() >= 4 && v.machine.VectorBytes >= maskRegisterBytes { // such as a point in space
			return &group{members: append(sorted[:3:3], nil), short: true}, 3
		}
	}
	isWidePair := first.Code == ir.Load && layout == strided && t.Size() >= 4 // such as a complex number
	if taken < 2 || taken < 4 && first.Code != ir.Update && layout != scattered && !isWidePair {
		return nil, taken
	}
	return &group{members: sorted[:taken]}, taken
}

// denseGroup takes the accesses that lie within one stride from the first.
func (v *vectorizer) denseGroup(sorted []*ir.Op, stride int) (g *group, taken int) {
	g = &group{members: make([]*ir.Op, stride), dense: true}
	size := sorted[0].AccessType().Size()
	for _, op := range sorted {
		bytes := int(v.place(op) - v.place(sorted[0]))
		if bytes%size != 0 || bytes/size >= stride || g.members[bytes/size] != nil {
			break
		}
		g.members[bytes/size], taken = op, taken+1
	}
	return g, taken
}

// trailingGap returns how many elements follow the last member.
func (g *group) trailingGap() (n int) {
	for g.members[len(g.members)-1-n] == nil {
		n++
	}
	return n
}

// groupWithGaps returns the widest group that loads fill by more than half. Its
// gaps are safe to read, as they lie within the same element of the array.
func (v *vectorizer) groupWithGaps(sorted []*ir.Op, widest int) (g *group, present int) {
	first, size := sorted[0], int64(sorted[0].AccessType().Size())
	before, after := v.roomAround(first)
	for n := widest; n >= 4; n /= 2 {
		lead := max(int64(n)*size-after, 0)
		if lead > before || lead%size != 0 {
			continue
		}
		g, present = &group{members: make([]*ir.Op, n)}, 0
		for _, op := range sorted {
			bytes := v.place(op) - v.place(first) + lead
			if bytes%size != 0 || uint64(bytes/size) >= uint64(n) || g.members[bytes/size] != nil {
				break
			}
			g.members[bytes/size], present = op, present+1
		}
		if 2*present > n {
			return g, present
		}
	}
	return nil, 0
}

// roomAround returns the bytes of an array's element that lie before an access and from it on, or zeros.
func (v *vectorizer) roomAround(op *ir.Op) (before, after int64) {
	base := op.Args[0].Def
	if base == nil || base.Buffer == nil || base.Buffer.ElemSize == 0 {
		return 0, 0
	}
	size := base.Buffer.ElemSize
	place, rest := v.polys.Of(op.Args[1]).Constant()
	if _, whole := rest.Div(size); !whole {
		return 0, 0
	}
	before = (place%size + size) % size
	return before, size - before
}
