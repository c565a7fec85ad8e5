package schedule

// This file parts a loop whose bounds move with an outer loop into the range
// that all iterations of that loop share, and the rest. The order stays:
//
//	for i in a..b { for j in 0..i }  =>  for i in a..b { for j in 0..a; for j_rest in a..i }

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const restSuffix = "_rest"

// partition leaves loop with the shared range. Stores in the rest form a stage of their own.
func (s *scheduler) partition(loop, outer *ir.Op) error {
	if !outer.Encloses(loop.Block) {
		return fmt.Errorf("loop %s is not within loop %s", loop.Name, outer.Name)
	}
	side := slices.IndexFunc(loop.Args[:2], func(v *ir.Value) bool { return !invariant(outer, v) })
	if side < 0 || !invariant(outer, loop.Args[1-side]) {
		return fmt.Errorf("just one bound of loop %s must move with %s", loop.Name, outer.Name)
	}
	scope := s.deps.Within(outer)
	bound := scope.Poly(loop.Args[side])
	if !scope.Affine(bound) || bound.Mentions(func(v *ir.Value) bool { return v != outer.Index() && !invariant(outer, v) }) {
		return fmt.Errorf("the bounds of loop %s are not affine in %s", loop.Name, outer.Name)
	}
	if err := s.renumberable(loop); err != nil {
		return err
	}
	// The shared range ends where the bound is tightest: at one end of outer.
	c, rest := factor(bound, outer.Index())
	tightest := scope.Poly(outer.Args[0])
	if c > 0 == (side == 0) {
		tightest = scope.Poly(outer.Args[1]).Sub(poly.Const(1))
	}
	var edge *ir.Value
	s.hoist(outer)
	s.f.Before(outer, func(b *ir.Builder) { edge = rest.Add(tightest.Scale(c)).Emit(b) })
	s.replace(loop, func(b *ir.Builder) []*ir.Value { return s.part(b, loop, side, edge) })
	return nil
}

// part emits loop, with edge as its bound on that side, and a copy for what that leaves out.
func (s *scheduler) part(b *ir.Builder, loop *ir.Op, side int, edge *ir.Value) []*ir.Value {
	lo, hi := loop.Args[0], loop.Args[1]
	emitRest := func(lo, hi *ir.Value, initial []*ir.Value) []*ir.Value {
		rest := ir.NewCloner(b).Op(loop)
		rest.Args = slices.Concat([]*ir.Value{lo, hi}, initial)
		rename(rest, loop.Name+restSuffix, nil)
		for _, store := range storesIn(rest) {
			s.newStatement(store, loop.Pos)
		}
		return rest.Results
	}
	if side == 0 {
		loop.Args = slices.Concat([]*ir.Value{edge, hi}, emitRest(lo, b.Min(edge, hi), loop.Args[2:]))
		b.Block.Append(loop)
		return loop.Results
	}
	loop.Args[1] = edge
	b.Block.Append(loop)
	return emitRest(b.Max(lo, edge), hi, loop.Results)
}
