package patterns

// This file proves that a plain loop which packs values into a slice keeps the
// promise of //weft:parallel. Each store goes where a count says, and the count
// has moved past it when the iteration ends:
//
//	for _, v := range x { if v > 0 { out[k] = v; k++ } }
//
// An append is such a store if the slice has room for all that the loop could add.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// maxAdvance keeps a count from wrapping within any loop that ends.
const maxAdvance = 1 << 10

// An advance works out how far versions of a variable are from its value at the top of the body.
type advance struct {
	*loop
	slot  int
	takes func(edge) bool // the paths to look at
	known map[*ir.Value]ranges.Range
}

// advanceOf returns an empty range if v is not the variable plus constants.
func (l *loop) advanceOf(v *ir.Value, slot int, takes func(edge) bool) ranges.Range {
	return advance{l, slot, takes, map[*ir.Value]ranges.Range{l.params()[slot]: {}}}.of(v)
}

func (a advance) of(v *ir.Value) ranges.Range {
	r, ok := a.known[v]
	if !ok {
		r = a.derive(v)
		a.known[v] = r
	}
	return r
}

func (a advance) derive(v *ir.Value) ranges.Range {
	unknown := ranges.From(0, 0)
	var sources state
	switch {
	case !a.uses[v].has(a.slot):
	case v.Is(ir.Add) && v.Type == ir.I64 && v.Arg(1).IsConst() && v.Arg(1).Bits <= maxAdvance:
		r, n := a.of(v.Arg(0)), int64(v.Arg(1).Bits) // an empty r stays so
		return ranges.Range{Lo: r.Lo + n, Hi: r.Hi + n}
	case v.Is(ir.Select):
		sources = v.Def.Args[1:]
	case v.Is(ir.If) || v.Is(ir.Scope):
		for _, e := range filter(a.edges[v], a.takes) {
			sources = append(sources, e.from)
		}
	}
	if sources == nil || slices.ContainsFunc(sources, func(from *ir.Value) bool { return a.of(from).IsEmpty() }) {
		return unknown
	}
	r := a.of(sources[0])
	for _, from := range sources {
		r = r.Union(a.of(from))
	}
	return r
}

// through keeps to the paths on which op runs, as far as branches tell.
func through(op *ir.Op) func(edge) bool {
	return func(e edge) bool {
		branch := e.op.Parent()
		return branch.Code != ir.If || !branch.Encloses(op.Block) || op.AncestorIn(e.op.Block) != nil
	}
}

// packs reports whether the loop writes only by packing, into arrays that it does not read.
func (l *loop) packs(aliases *alias.Analysis) bool {
	if outer := l.EnclosingLoop(); outer != nil && outer.Code == ir.Scan {
		return false // that one packs, and a plain loop suits its lanes best
	}
	return l.writes != nil && all(l.writes, func(store *ir.Op) bool {
		if store.Code != ir.Store {
			return false
		}
		base := store.Args[0]
		if l.Defines(base) || !aliases.MayAlias(base, base) { // a nil slice has no array to pack into
			return false
		}
		return l.movesOn(l.Find(func(op *ir.Op) bool { return op.IsAccess() && aliases.MayAlias(op.Args[0], base) }))
	})
}

// movesOn reports whether accesses are all stores within a window that each iteration which makes one leaves behind.
func (l *loop) movesOn(accesses []*ir.Op) bool {
	start, place := l.polys.Of(accesses[0].Args[1]).Constant()
	moving, _ := place.Partition(l.Defines)
	if len(moving) != 1 || len(moving[0].Atoms) != 1 || moving[0].Coef > maxAdvance {
		return false
	}
	count, least, window := moving[0].Atoms[0], int64(maxAdvance), ranges.Point(start)
	slot := slices.Index(l.params(), count)
	if count != l.Index() && (slot < 0 || l.advanceOf(l.yields()[slot], slot, func(edge) bool { return true }).IsEmpty()) {
		return false
	}
	for _, op := range accesses {
		at, rest := l.polys.Of(op.Args[1]).Constant()
		if op.Code != ir.Store || op.Args[0] != accesses[0].Args[0] || !rest.Equal(place) || at != int64(int32(at)) {
			return false
		}
		if window = window.Union(ranges.From(at, int64(op.AccessType().Size()))); slot < 0 {
			least = 1
		} else {
			least = min(least, l.advanceOf(l.yields()[slot], slot, through(op)).Lo)
		}
	}
	return window.Len() <= least*moving[0].Coef
}

// isGrowth reports whether op is the branch in which append moves a slice.
func isGrowth(op *ir.Op) bool {
	return op.Code == ir.If && op.Has(ir.Unlikely) && op.Args[0].Is(ir.Lt) && len(op.Regions[1].Ops) == 1 &&
		slices.Contains(ir.Types(op.Results), ir.Ptr)
}

// assumeRoom gives a loop that appends a version without growth, for the runs that need none.
func (r *recognizer) assumeRoom(b *ir.Builder, l *loop) (results state, ok bool) {
	growths := l.Find(isGrowth)
	if growths == nil || l.Has(ir.Parallel) {
		return nil, false
	}
	stays := func(e edge) bool { return !isGrowth(e.op.Parent()) || e.op.Block == e.op.Parent().Regions[1] }
	var steady []int
	for slot, v := range l.yields() {
		if l.advanceOf(v, slot, stays) == (ranges.Range{}) {
			steady = append(steady, slot)
		}
	}
	// origin returns the variable of which v is a version, and how far ahead an iteration can take either.
	origin := func(v *ir.Value) (slot int, most int64) {
		for slot := range l.Results {
			if ahead, atEnd := l.advanceOf(v, slot, stays), l.advanceOf(l.yields()[slot], slot, stays); !ahead.IsEmpty() && !atEnd.IsEmpty() {
				return slot, max(ahead.Hi, atEnd.Hi)
			}
		}
		return -1, 0
	}
	type need struct {
		capacity, length int // slots
		most             int64
	}
	var needs []need
	for _, growth := range growths {
		capacity, moves := origin(growth.Args[0].Arg(0))
		length, most := origin(growth.Args[0].Arg(1))
		if capacity < 0 || length < 0 || moves != 0 || most == 0 {
			return nil, false
		}
		needs = append(needs, need{capacity, length, most})
	}
	full := b.Func.Bool(false)
	for _, n := range needs {
		room := b.Sub(l.initial()[n.capacity], l.initial()[n.length])
		full = b.Or(full, b.Lt(b.WithInt(ir.Div, room, n.most), b.Trips(l.Args[0], l.Args[1])))
	}
	serial := func() state { return r.serialCopy(b, l.Op) }
	return b.If(full, serial, func() state {
		for _, growth := range growths {
			l.Body().Replace(growth.Results, growth.Regions[1].Terminator().Args...)
			growth.Remove()
		}
		return l.withoutConstants(b, steady)
	}), true
}
