package autodiff

// This file finds the additions to shadows that can become gathers. The reverse
// of a read adds to the cell that was read, and many iterations may read one cell:
//
//	for i { for j { for p { db[p*n+j] += a[i*k+p] * dc[i*n+j] } } }
//
// Such a statement moves to a nest of its own, after the one that it was in. Its
// outer loops pick a cell and its inner loops sum over those that read it. That
// only reorders additions, and needs no atomics, so it gives the same bits everywhere.
//
// The steps: pieces.go reshapes what is not affine as it stands; this file sorts
// the loops; supply.go and stash.go bring the values along; gathernest.go emits
// the nests, over the boxes of domain.go; clears.go merges the zeroing that is left.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// The most terms that one gather has, and the furthest that one of them looks.
const (
	maxTerms = 128
	maxShift = 16
)

// A gathering is the additions that move alike with the loops of a nest.
type gathering struct {
	*supply
	owners   []axis   // the loops that pick a cell, largest stride first
	summed   []*ir.Op // the loops that do not
	regroups bool     // the vectors run along a summed loop, not an owner
	distinct bool     // a test has shown that the iterations of its parallel loops add to different cells
	padded   bool     // see pad.go
	updates  []*ir.Op
	terms    []term
	ranges   map[*ir.Op]interval // of its loops, as it is emitted
	origin   poly.Poly           // where the first term adds when all counters are zero
}

type axis struct {
	loop   *ir.Op
	stride poly.Poly

	// The window is a summed loop, each iteration of which moves the cell by some strides.
	window *ir.Op
	slide  int64
}

func (a axis) isLong() bool { return isLong(a.loop) }

// A term is an update, with the short loops over a window unrolled.
type term struct {
	update *ir.Op
	fixed  map[*ir.Value]int64 // the counters of those loops
	shifts []int64             // by owner: iteration i adds to the cell of i+shift
	field  string              // terms that agree in it add to one cell
}

// A gatherer goes over the independent loops of a function, the outer ones first.
type gatherer struct {
	f           *ir.Func
	dependences *depend.Analysis
	independent map[*ir.Op]bool
	stencils    map[*ir.Op]stencilNest
	zeroings    []*ir.Op // the nests that only zero
}

func (r *reverser) gather() {
	g := &gatherer{f: r.f, dependences: depend.Analyze(r.f, false), independent: r.independent, stencils: map[*ir.Op]stencilNest{}}
	for _, op := range slices.Collect(r.f.Body.All()) {
		if r.independent[op] && op.Contains(func(op *ir.Op) bool { return op.Code == ir.Update }) {
			g.gatherFrom(op)
		}
	}
	mergeClears(r.f, g.zeroings, g.stencils)
}

// gatherFrom moves the updates that collide out of a nest.
func (r *gatherer) gatherFrom(nest *ir.Op) {
	s := r.newSupply(nest)
	list := s.gatherings()
	r.f.Before(nest, func(b *ir.Builder) {
		for _, g := range list {
			g.plan(b)
		}
		for _, st := range s.stashes {
			s.fill(b, st)
		}
	})
	r.f.After(nest, func(b *ir.Builder) {
		b.Pos = nest.Pos
		for _, g := range list {
			g.emit(b)
			remove(g.updates)
		}
		r.zeroings = append(r.zeroings, s.clearLater(b)...)
	})
}

func remove(ops []*ir.Op) {
	for _, op := range ops {
		op.Remove()
	}
}

// gatherings returns those in which several iterations add to one cell.
func (s *supply) gatherings() (list []*gathering) {
	if len(s.Accesses) > maxAccesses {
		return nil
	}
	byKey := map[string]*gathering{}
	for _, a := range s.Accesses {
		if a.Op.Code != ir.Update || s.arrayOf(a.Op) == nil {
			continue
		}
		g, window, rest := s.classify(a)
		if g == nil || s.Find([]*depend.Access{a}, s.Accesses, possible) != nil {
			continue
		}
		key := fmt.Sprint(s.arrayOf(a.Op).ID, g.shape())
		if s.rare[a.Op] { // it would widen the others' box
			key = fmt.Sprint(len(list))
		}
		if byKey[key] == nil {
			byKey[key], g.origin, list = g, g.startOfCell(rest), append(list, g)
		}
		if g = byKey[key]; len(g.terms) < maxTerms {
			g.updates = append(g.updates, a.Op)
			g.unroll(term{update: a.Op, fixed: map[*ir.Value]int64{}}, window, rest.Sub(g.origin))
		}
	}
	for _, g := range list {
		g.unshift()
	}
	return merge(slices.DeleteFunc(list, func(g *gathering) bool { return !g.collides() }))
}

// arrayOf returns what an update adds to, which may be a [][]T, or nil if that changes within the nest.
func (s *supply) arrayOf(update *ir.Op) *ir.Value {
	switch base := update.Args[0]; {
	case !s.nest.Defines(base):
		return base
	case base.Is(ir.Load) && !s.nest.Defines(base.Arg(0)) && !s.isLost(base):
		return base.Arg(0)
	}
	return nil
}

// placeOf returns where an update adds within that. The rows of a [][]T count as
// further apart than anything within one.
func (s *supply) placeOf(a *depend.Access) poly.Poly {
	if !s.nest.Defines(a.Base) {
		return a.Offset
	}
	far := poly.Atom(a.Base.Arg(0))
	return a.Offset.Add(s.Poly(a.Base.Arg(1)).Mul(far).Mul(far).Mul(far))
}

func possible(p *depend.Pair) bool { return p.Possible() }

// shape is the same for gatherings that can have one nest.
func (g *gathering) shape() string {
	return fmt.Sprint(g.regroups, mapped(g.summed, func(l *ir.Op) int { return l.Index().ID }),
		mapped(g.owners, func(o axis) string { return fmt.Sprint(o.loop.Index().ID, o.stride, o.slide) }))
}

// merge lets the gatherings for several arrays share a nest, and so their work.
func merge(list []*gathering) (merged []*gathering) {
	for _, g := range list {
		i := slices.IndexFunc(merged, func(first *gathering) bool {
			return first.shape() == g.shape() && len(first.terms)+len(g.terms) <= maxTerms && first.mayShare() && g.mayShare()
		})
		if i < 0 {
			merged = append(merged, g)
		} else {
			merged[i].updates, merged[i].terms = append(merged[i].updates, g.updates...), append(merged[i].terms, g.terms...)
		}
	}
	return merged
}

// mayShare is false for a product, which a back end tiles with all the registers that it has.
func (g *gathering) mayShare() bool { return !g.isProduct() && !g.isRare() }

func (g *gathering) isRare() bool { return g.rare[g.updates[0]] }

// isProduct reports whether g is like a product of matrices: a long sum, for
// the cells of a plane, of one value in memory times another.
func (g *gathering) isProduct() bool {
	return len(g.owners) > 1 && g.hasLongSum() && !slices.ContainsFunc(g.updates, func(update *ir.Op) bool {
		v := update.Stored()
		return !v.Is(ir.Mul) || slices.ContainsFunc(v.Def.Args, func(factor *ir.Value) bool {
			return !factor.Is(ir.Load) && factor.Block() == update.Block
		})
	})
}

// classify sorts the loops around an update by how they move its offset, which
// has the given rest besides. It returns nil unless the nest is a box and the offset affine.
func (s *supply) classify(a *depend.Access) (g *gathering, window []axis, rest poly.Poly) {
	g, rest = &gathering{supply: s}, s.placeOf(a)
	for _, loop := range s.loopsOf(a.Op.Block) {
		stride, others, ok := rest.Linear(loop.Index())
		if !s.isSide(loop) || !ok || stride.Mentions(s.nest.Defines) {
			return nil, nil, nil
		}
		if rest = others; len(stride) == 0 {
			g.summed = append(g.summed, loop)
		} else {
			g.owners = append(g.owners, axis{loop: loop, stride: stride})
		}
	}
	if rest.Mentions(s.nest.Defines) {
		return nil, nil, nil
	}
	window = g.takeWindow()
	slices.SortStableFunc(g.owners, func(x, y axis) int { return slices.Compare(magnitude(y.stride), magnitude(x.stride)) })
	g.takeLongWindows()
	if n := len(g.owners); n == 0 || n == 1 && g.owners[0].loop == s.nest && g.owners[0].window == nil || isShort(g.owners[n-1].loop) {
		g.regroups = true
	} else if n := len(g.summed); n > 0 && isLong(g.summed[n-1]) {
		g.regroups = g.regroups || g.runsAlong(a.Op.Stored(), g.summed[n-1])
	}
	return g, window, rest
}

// runsAlong reports whether a factor of v is best read along a summed loop: if it
// crosses rows with the only owner, or if the last owner is a window on that loop,
// as a filter's taps are, and so the short one.
func (g *gathering) runsAlong(v *ir.Value, loop *ir.Op) bool {
	owner := g.owners[len(g.owners)-1].loop
	return v.Is(ir.Mul) && loop.Encloses(owner.Block) && slices.ContainsFunc(v.Def.Args, func(factor *ir.Value) bool {
		if !factor.Is(ir.Load) {
			return false
		}
		along, _, _ := g.Poly(factor.Arg(1)).Linear(loop.Index())
		across, _, _ := g.Poly(factor.Arg(1)).Linear(owner.Index())
		_, isDense := along.Int()
		_, isClose := across.Int()
		return len(along) > 0 && (along.Equal(across) || along.Equal(across.Scale(-1)) || len(g.owners) == 1 && isDense && !isClose)
	})
}

// takeWindow removes and returns the short owners that are better unrolled: those
// that slide along a long one in a stencil, and those whose cells can share a long sum.
func (g *gathering) takeWindow() (window []axis) {
	all, terms := slices.Clone(g.owners), uint64(1)
	g.owners = slices.DeleteFunc(g.owners, func(short axis) bool {
		trips := short.loop.Args[1].Bits - short.loop.Args[0].Bits
		if !isShort(short.loop) || trips == 0 || trips > shortLoop {
			return false
		}
		slides := slices.ContainsFunc(all, func(long axis) bool {
			_, left := steps(short.stride, long.stride)
			return !isShort(long.loop) && len(left) == 0
		})
		if slides && (terms*trips > maxTerms || g.hasLongSum()) || !slides && (terms*trips > shortLoop || !g.hasLongSum()) {
			return false
		}
		window, terms, g.regroups = append(window, short), terms*trips, g.regroups || !slides
		return true
	})
	return window
}

// takeLongWindows sums over each owner that slides along its neighbour, as k does
// along i in x[i+k]. Of two that move alike, the short or else the inner one is the window.
func (g *gathering) takeLongWindows() {
	for k := 0; k+1 < len(g.owners); k++ {
		window, owner := g.owners[k], g.owners[k+1]
		slide, left := steps(window.stride, owner.stride)
		if slide*slide == 1 && isLong(window.loop) && (isShort(owner.loop) || window.loop.Encloses(owner.loop.Block)) {
			window, owner = owner, window
		}
		if len(left) == 0 && !isShort(owner.loop) {
			owner.window, owner.slide = window.loop, slide
			g.owners, g.summed = slices.Replace(g.owners, k, k+2, owner), append(g.summed, window.loop)
		}
	}
}

func (g *gathering) hasLongSum() bool { return slices.ContainsFunc(g.summed, isLong) }

// magnitude ranks a stride by its degree, and then by its factor.
func magnitude(stride poly.Poly) []int64 {
	leading := slices.MaxFunc(stride, func(x, y poly.Term) int { return cmp.Compare(len(x.Atoms), len(y.Atoms)) })
	return []int64{int64(len(leading.Atoms)), max(leading.Coef, -leading.Coef)}
}

// steps writes a distance as a few strides and what is left.
func steps(distance, stride poly.Poly) (n int64, left poly.Poly) {
	quotient, _ := depend.Divide(distance, stride)
	if n, _ = quotient.Constant(); n < -maxShift || n > maxShift {
		n = 0
	}
	return n, distance.Sub(stride.Scale(n))
}

func (g *gathering) unroll(t term, window []axis, distance poly.Poly) {
	if len(window) > 0 {
		loop := window[0].loop
		for k := int64(loop.Args[0].Bits); k < int64(loop.Args[1].Bits); k++ {
			t.fixed = maps.Clone(t.fixed)
			t.fixed[loop.Index()] = k
			g.unroll(t, window[1:], distance.Add(window[0].stride.Scale(k)))
		}
		return
	}
	t.shifts = make([]int64, len(g.owners))
	for k, o := range g.owners {
		if isLong(o.loop) {
			t.shifts[k], _ = steps(distance.Sub(g.remainder(distance, k)), o.stride)
			distance = distance.Sub(o.stride.Scale(t.shifts[k]))
		}
	}
	t.field = fmt.Sprint(g.arrayOf(t.update).ID, t.update.AccessType(), distance)
	g.terms = append(g.terms, t)
}

// remainder returns the bytes of a distance that are no whole step along an owner
// with a constant stride: a part of the last one's cell, or the least part of a row.
func (g *gathering) remainder(distance poly.Poly, k int) poly.Poly {
	stride, ok := g.owners[k].stride.Int()
	if !ok {
		return nil
	}
	n, _ := distance.Constant()
	size, lead := max(stride, -stride), int64(0)
	if slices.ContainsFunc(g.owners[k+1:], axis.isLong) {
		lead = size / 2
	}
	return poly.Const(((n+lead)%size+size)%size - lead)
}

// startOfCell rounds a place down to the start of its struct.
func (g *gathering) startOfCell(place poly.Poly) poly.Poly {
	for k, o := range slices.Backward(g.owners) {
		if o.isLong() {
			return place.Sub(g.remainder(place, k))
		}
	}
	return place
}

// unshift drops the shifts, if they only set one field off from another.
func (g *gathering) unshift() {
	firsts := g.fields()
	if !slices.ContainsFunc(g.terms, func(t term) bool {
		return !slices.Equal(t.shifts, firsts[slices.IndexFunc(firsts, t.sharesField)].shifts)
	}) {
		for _, t := range g.terms {
			clear(t.shifts)
		}
	}
}

// collides reports whether several iterations add to one cell.
func (g *gathering) collides() bool {
	return len(g.terms) > 0 && (g.hasLongSum() || g.shifted() != nil || g.isRare() || g.stridedWindows() != nil)
}

// shifted lists the owners along which the terms reach several cells.
func (g *gathering) shifted() (owners []int) {
	for k, o := range g.owners {
		if least, most := g.shifts(k); least < most || o.window != nil {
			owners = append(owners, k)
		}
	}
	return owners
}

// shifts returns the least and the greatest of the terms' along an owner.
func (g *gathering) shifts(k int) (least, most int64) {
	shifts := mapped(g.terms, func(t term) int64 { return t.shifts[k] })
	return slices.Min(shifts), slices.Max(shifts)
}

// reach emits how far before and after its own cell an owner's iteration adds, at most.
func (g *gathering) reach(b *ir.Builder, k int) (least, most *ir.Value) {
	o := g.owners[k]
	low, high := g.shifts(k)
	if o.window == nil {
		return b.Int(low), b.Int(high)
	}
	window := g.side(b, o.window)
	first, last := window.lo, b.WithInt(ir.Add, window.hi, -1)
	if o.slide < 0 {
		first, last = last, first
	}
	return b.WithInt(ir.Add, b.WithInt(ir.Mul, first, o.slide), low), b.WithInt(ir.Add, b.WithInt(ir.Mul, last, o.slide), high)
}

// plan arranges for the values that g needs. It emits code before the nest.
func (g *gathering) plan(b *ir.Builder) {
	g.pad(b)
	for _, update := range g.updates {
		tested := slices.Concat(mapped(g.guardsOf(update), guard.operands)...)
		g.provide(slices.Concat(update.Args, tested), g.loopsOf(update.Block), map[*ir.Value]bool{})
	}
}

// fields returns the first term for each cell of an iteration.
func (g *gathering) fields() (firsts []term) {
	for _, t := range g.terms {
		if !slices.ContainsFunc(firsts, t.sharesField) {
			firsts = append(firsts, t)
		}
	}
	return firsts
}

func (t term) sharesField(other term) bool { return t.field == other.field }
