package autodiff

// This file finds the additions to shadows that can become gathers. The reverse
// of a read adds to the cell that was read, and many iterations may read one cell:
//
//	for i { for j { for p { db[p*n+j] += a[i*k+p] * dc[i*n+j] } } }
//
// Such a statement gets a nest of its own, whose outer loops pick a cell and
// whose inner loops sum over those that read it. That only reorders additions.
// The new nest needs no atomics, so it gives the same bits everywhere.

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

// A gathering is the additions to one array that move alike with the loops of a nest.
type gathering struct {
	nest     *ir.Op
	owners   []axis   // the loops that pick a cell, largest stride first
	summed   []*ir.Op // the loops that do not
	regroups bool     // the vectors run along a summed loop, not an owner
	updates  []*ir.Op
	terms    []term
	origin   poly.Poly // where the first term adds when all counters are zero
}

type axis struct {
	loop   *ir.Op
	stride poly.Poly
}

// A term is an update, with the short loops over a window unrolled.
type term struct {
	update *ir.Op
	fixed  map[*ir.Value]int64 // the counters of those loops
	shifts []int64             // by owner: iteration i adds to the cell of i+shift
	field  string              // terms that agree in it add to one cell
}

func (r *reverser) gather() {
	dependences := depend.Analyze(r.f, false)
	ir.RewriteOuterFirst(r.f, func(b *ir.Builder, nest *ir.Op) ([]*ir.Value, bool) {
		if !r.independent[nest] || slices.ContainsFunc(loopsAround(b.Block, nil), func(l *ir.Op) bool { return r.independent[l] }) {
			return nil, false
		}
		for _, g := range r.gatherings(dependences.Within(nest), nest) {
			if !g.collides() {
				continue
			}
			g.emit(b)
			for _, update := range g.updates {
				update.Block.Ops = slices.DeleteFunc(update.Block.Ops, func(op *ir.Op) bool { return op == update })
			}
		}
		return nil, false
	})
}

func (r *reverser) gatherings(s *depend.Scope, nest *ir.Op) (list []*gathering) {
	if len(s.Accesses) > maxAccesses {
		return nil
	}
	byKey := map[string]*gathering{}
	for _, a := range s.Accesses {
		if a.Op.Code != ir.Update || nest.Defines(a.Base) {
			continue
		}
		g, window, rest := classify(nest, a)
		if g == nil || !r.canMove(s, nest, a) {
			continue
		}
		key := fmt.Sprint(a.Base.ID, mapped(g.summed, func(l *ir.Op) int { return l.Index().ID }),
			mapped(g.owners, func(o axis) string { return fmt.Sprint(o.loop.Index().ID, o.stride) }))
		if byKey[key] == nil {
			byKey[key], g.origin, list = g, rest, append(list, g)
		}
		if g = byKey[key]; len(g.terms) < maxTerms {
			g.updates = append(g.updates, a.Op)
			g.unroll(term{update: a.Op, fixed: map[*ir.Value]int64{}}, window, rest.Sub(g.origin))
		}
	}
	return list
}

// classify sorts the loops around an update by how they move its offset, which
// has the given rest besides. It returns nil unless the nest is a box and the offset affine.
func classify(nest *ir.Op, a *depend.Access) (g *gathering, window []axis, rest poly.Poly) {
	g, rest = &gathering{nest: nest}, a.Offset
	for _, loop := range loopsAround(a.Op.Block, nest.Block) {
		stride, others, ok := rest.Linear(loop.Index())
		if loop.Code != ir.For || !ok || stride.Mentions(nest.Defines) || slices.ContainsFunc(loop.Args[:2], nest.Defines) {
			return nil, nil, nil
		}
		if rest = others; len(stride) == 0 {
			g.summed = append(g.summed, loop)
		} else {
			g.owners = append(g.owners, axis{loop, stride})
		}
	}
	if rest.Mentions(nest.Defines) {
		return nil, nil, nil
	}
	window = g.takeWindow()
	slices.SortStableFunc(g.owners, func(x, y axis) int { return slices.Compare(magnitude(y.stride), magnitude(x.stride)) })
	if n := len(g.owners); n == 0 || n == 1 && g.owners[0].loop == nest || isShort(g.owners[n-1].loop) {
		g.regroups = true
	}
	return g, window, rest
}

// takeWindow removes and returns the short owners that are better unrolled: those
// that slide along a long one, and those whose cells can share a long sum.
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
		if slides && terms*trips > maxTerms || !slides && (terms*trips > shortLoop || !g.hasLongSum()) {
			return false
		}
		window, terms, g.regroups = append(window, short), terms*trips, g.regroups || !slides
		return true
	})
	return window
}

func (g *gathering) hasLongSum() bool {
	return slices.ContainsFunc(g.summed, func(loop *ir.Op) bool { return !isShort(loop) })
}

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
		if !isShort(o.loop) {
			t.shifts[k], distance = steps(distance, o.stride)
		}
	}
	t.field = t.update.AccessType().String() + distance.String()
	g.terms = append(g.terms, t)
}

// collides reports whether several iterations add to one cell.
func (g *gathering) collides() bool {
	for k := range g.owners {
		if least, most := g.reach(k); least < most {
			return true
		}
	}
	return len(g.terms) > 0 && g.hasLongSum()
}

// reach returns the least and the greatest shift along an owner.
func (g *gathering) reach(k int) (least, most int64) {
	if len(g.terms) == 0 {
		return 0, 0
	}
	shifts := mapped(g.terms, func(t term) int64 { return t.shifts[k] })
	return slices.Min(shifts), slices.Max(shifts)
}

// canMove reports whether an update may run before its nest: only updates touch
// its cells, and it is computed from memory that the nest has not yet changed.
func (r *reverser) canMove(s *depend.Scope, nest *ir.Op, update *depend.Access) bool {
	possible := func(p *depend.Pair) bool { return p.Possible() }
	if s.Find([]*depend.Access{update}, s.Accesses, possible) != nil {
		return false
	}
	seen, writes := map[*ir.Value]bool{}, s.Where((*depend.Access).Writes)
	var isStuck func(v *ir.Value) bool
	isStuck = func(v *ir.Value) bool {
		if seen[v] || !nest.Defines(v) || depend.IsCounter(v) {
			return false
		}
		seen[v] = true
		if v.Is(ir.Load) {
			return slices.ContainsFunc(v.Def.Args, isStuck) || s.Find(writes, s.In(v.Def), func(p *depend.Pair) bool {
				return !r.clearsAfter(s, nest, p.A, p.B) && p.Possible()
			}) != nil
		}
		return v.Def == nil || !v.Def.IsPure() || slices.ContainsFunc(v.Def.Args, isStuck)
	}
	conditions := mapped(armsAround(update.Op, nest), func(arm *ir.Block) *ir.Value { return arm.Parent.Args[0] })
	return !slices.ContainsFunc(slices.Concat(update.Op.Args, conditions), isStuck)
}

// clearsAfter spots the reverse of a store in independent loops: it reads a cell
// of its own, and then zeroes it.
func (r *reverser) clearsAfter(s *depend.Scope, nest *ir.Op, store, load *depend.Access) bool {
	ops := load.Op.Block.Ops
	return store.Op.Code == ir.Store && store.Size == load.Size && s.SameCell(store, load) && slices.Index(ops, store.Op) > slices.Index(ops, load.Op) &&
		!slices.ContainsFunc(loopsAround(load.Op.Block, nest.Block), func(loop *ir.Op) bool { return !r.independent[loop] })
}

// armsAround lists the arms of branches within nest that hold op, outermost first.
func armsAround(op, nest *ir.Op) (arms []*ir.Block) {
	for ; op != nest; op = op.Parent() {
		if op.Parent().Code == ir.If {
			arms = append(arms, op.Block)
		}
	}
	slices.Reverse(arms)
	return arms
}
