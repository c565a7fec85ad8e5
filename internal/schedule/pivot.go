package schedule

// This file splits a loop around the one iteration that all its dependences
// pass through, which leaves the iterations on each side independent:
//
//	for j { d[j] = min(d[j], d[k]+e[j]) }  =>  for j < k { ... }; j = k { ... }; for j > k { ... }
//
// The order stays. The pivot is the counter of a loop around this one.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

func (s *scheduler) pivot(loop *ir.Op) error {
	if err := reorderable(loop); err != nil {
		return err
	}
	if len(loop.Results) > 0 {
		return fmt.Errorf("loop %s carries a value", loop.Name)
	}
	at := s.findPivot(loop)
	if at == nil {
		return fmt.Errorf("no counter around loop %s separates its dependences", loop.Name)
	}
	if err := s.renumberable(loop); err != nil {
		return err
	}
	s.replace(loop, func(b *ir.Builder) []*ir.Value {
		lo, hi, next := loop.Args[0], loop.Args[1], b.Add(at, b.Int(1))
		ranges := [][]*ir.Value{{lo, b.Min(hi, at)}, {b.Max(lo, at), b.Min(hi, next)}, {b.Max(lo, next), hi}}
		for k, bounds := range ranges {
			part := ir.NewCloner(b).Op(loop)
			if part.Args = bounds; k != 1 {
				part.Flags |= ir.Independent
			}
		}
		return nil
	})
	return nil
}

func (s *scheduler) findPivot(loop *ir.Op) *ir.Value {
	for _, outer := range loopsAround(loop) {
		scope, i, at := s.deps.Within(loop), poly.Atom(loop.Index()), poly.Atom(outer.Index())
		fixedRead := func(a *depend.Access) bool {
			return !a.Writes() && scope.Writes(a.Base) && !addressUses(a.Op, loop) && addressUses(a.Op, outer)
		}
		onOneSide := func(p *depend.Pair) bool {
			later := depend.Below(nil, p.Distance(loop))
			return p.Carried(loop) && (p.Possible(later, depend.Below(p.Later(i), at)) || p.Possible(later, depend.Below(at, i)))
		}
		if slices.ContainsFunc(scope.Accesses, fixedRead) && scope.Find(scope.Accesses, scope.Accesses, onOneSide) == nil {
			scope.Commit()
			return outer.Index()
		}
	}
	return nil
}
