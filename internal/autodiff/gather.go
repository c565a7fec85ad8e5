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
// The steps: quotients.go, sums.go and pieces.go reshape what is not affine as it
// stands; axes.go sorts the loops; supply.go and stash.go bring the values along;
// gathernest.go emits the nests, over the boxes of domain.go, with parts.go, pad.go
// and strided.go for special shapes; clears.go merges the zeroing that is left.

import (
	"fmt"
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
func (g *gatherer) gatherFrom(nest *ir.Op) {
	s := g.newSupply(nest)
	list := s.gatherings()
	g.f.Before(nest, func(b *ir.Builder) {
		for _, moved := range list {
			moved.plan(b)
		}
		for _, st := range s.stashes {
			s.fill(b, st)
		}
	})
	g.f.After(nest, func(b *ir.Builder) {
		for _, moved := range list {
			moved.emit(b)
			remove(moved.updates)
		}
		g.zeroings = append(g.zeroings, s.clearLater(b)...)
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

func (g *gathering) hasLongSum() bool { return slices.ContainsFunc(g.summed, isLong) }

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
