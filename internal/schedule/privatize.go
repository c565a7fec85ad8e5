package schedule

// This file gives each iteration its own copy of a scratch array that it fills
// before it reads it, so that reusing the array no longer orders the iterations:
//
//	for i { for j { t[j] = A }; B(t) }  =>  for i { p = make(); for j { p[j] = A }; B(p); if i is last { copy(t, p) } }

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A scratch is a run of elements that one loop fills.
type scratch struct {
	fill, store *ir.Op
	owners      []*ir.Op // the loops around fill whose iterations get copies
	accesses    []*depend.Access
	start, size poly.Poly // in bytes
}

// privatize frees loop, and those between it and the loop that fills the stage's slice.
func (s *scheduler) privatize(o operands) error {
	loop := o.loops[0]
	if err := reorderable(loop); err != nil {
		return err
	}
	if !loop.Encloses(o.store.Block) {
		return fmt.Errorf("loop %s does not hold the stage", loop.Name)
	}
	s.hoist(loop)
	scope := s.deps.Within(loop)
	t := findScratch(scope, loop, o.store.Args[0])
	if t == nil {
		return fmt.Errorf("iterations of %s do not plainly fill all that they use of the slice before they read it", loop.Name)
	}
	for _, owner := range t.owners {
		if err := s.renumberable(owner); err != nil {
			return err
		}
	}
	shared, elem := t.store.Args[0], t.store.AccessType()
	var private, start *ir.Value
	s.f.Before(t.fill, func(b *ir.Builder) {
		start = t.start.Emit(b)
		private = b.Alloc(sliceName(t.store), int64(elem.Size()), b.WithInt(ir.Mul, tripsOf(b, t.fill), int64(elem.Size())), ir.Uninitialized)
	})
	for _, a := range t.accesses {
		s.f.Before(a.Op, func(b *ir.Builder) { a.Op.Args[0], a.Op.Args[1] = private, b.Sub(a.Op.Args[1], start) })
	}
	if !shared.Is(ir.Alloc) || s.f.UseCounts()[shared.ID] > 0 {
		s.f.Before(t.fill.Block.Terminator(), func(b *ir.Builder) {
			t.copyBack(b, private, shared, start)
			s.newStatement(storeIn(b.Block.Terminator()), loop.Pos)
		})
	}
	for _, owner := range t.owners {
		s.reconsider(owner)
	}
	return nil
}

// copyBack leaves in shared what the last iteration of all has in private.
func (t *scratch) copyBack(b *ir.Builder, private, shared, start *ir.Value) {
	last, elem := b.Func.Bool(true), t.store.AccessType()
	for _, owner := range t.owners {
		last = b.And(last, b.Le(owner.Args[1], b.Add(owner.Index(), b.Int(1))))
	}
	b.When(last, func() {
		likeLoop(b.Each(b.Int(0), tripsOf(b, t.fill), func(k *ir.Value) {
			offset := b.Mul(k, b.Int(int64(elem.Size())))
			b.Store(shared, b.Add(start, offset), b.Load(elem, private, offset)).Name = t.store.Name
		}), t.fill).Flags = ir.Independent
	})
}

// findScratch returns nil unless each run of the loop that first touches base
// fills, before reading it, all that is used of it until the next run.
func findScratch(scope *depend.Scope, loop *ir.Op, base *ir.Value) *scratch {
	accesses := scope.Where(func(a *depend.Access) bool { return scope.MayAlias(a.Base, base) })
	first := accesses[0]
	t := &scratch{fill: first.Op.Parent(), store: first.Op, accesses: accesses}
	if loop.Defines(base) || first.Op.Code != ir.Store || t.fill == loop ||
		!t.fill.Code.IsCounted() || !rectangular(loop, t.fill) || t.fill.Parent().Effects()&ir.Jumps != 0 ||
		t.fill.Effects()&ir.Faults != 0 { // its length might be absurd
		return nil
	}
	for op := t.fill; op != loop; op = op.Parent() {
		if owner := op.Parent(); owner.Code != ir.For || !rectangular(loop, owner) {
			return nil
		}
		t.owners = append(t.owners, op.Parent())
	}
	step, rest, _ := first.Offset.Linear(t.fill.Index())
	if !step.Equal(poly.Const(first.Size)) || rest.Mentions(loop.Defines) {
		return nil
	}
	t.start, t.size = rest.Add(scope.Poly(t.fill.Args[0]).Scale(first.Size)), scope.Trips(t.fill).Scale(first.Size)
	if slices.ContainsFunc(accesses, func(a *depend.Access) bool { return a.Base != base || !t.covers(scope, a) }) {
		return nil
	}
	return t
}

// covers reports whether a touches only what has been filled by the time it runs.
func (t *scratch) covers(scope *depend.Scope, a *depend.Access) bool {
	if t.fill.Encloses(a.Op.Block) {
		return scope.SameCell(a, t.accesses[0])
	}
	known, within := scope.At(a.Op.Block), a.Offset.Sub(t.start)
	return t.owners[0].Encloses(a.Op.Block) && known.Proves(within) && known.Proves(t.size.Sub(within).Sub(poly.Const(a.Size)))
}
