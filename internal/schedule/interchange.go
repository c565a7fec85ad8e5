package schedule

// This file interchanges nested loops:
//
//	for i { for j { S } }  =>  for j { for i { S } }
//
// A dependence that runs forward in i and backward in j forbids it; the refusal
// names both accesses. If j's bounds depend on i, new ones are derived. If j
// carries sums, they are first expanded into arrays.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// interchange makes two loops of a nest change places.
func (s *scheduler) interchange(o operands) error {
	outer, inner := o.loops[0], o.loops[1]
	if inner.Encloses(outer.Block) {
		outer, inner = inner, outer
	}
	if !outer.Encloses(inner.Block) {
		return fmt.Errorf("loops %s and %s are not nested", outer.Name, inner.Name)
	}
	between := loopsAround(inner)
	between = between[slices.Index(between, outer)+1:]
	if err := s.raise(inner, outer); err != nil {
		return err
	}
	for _, loop := range between {
		if err := s.swap(loop.Parent(), loop); err != nil {
			return err
		}
	}
	return nil
}

// raise moves loop outwards until it is just outside past.
func (s *scheduler) raise(loop, past *ir.Op) error {
	for past.Encloses(loop.Block) {
		if err := s.swap(loop.Parent(), loop); err != nil {
			return err
		}
	}
	return nil
}

// swap interchanges inner with outer, its parent. Each keeps its identity.
func (s *scheduler) swap(outer, inner *ir.Op) error {
	if err := s.swappable(outer, inner); err != nil {
		return err
	}
	if len(inner.Results) > 0 {
		if err := s.expand(outer, inner); err != nil {
			return err
		}
	}
	if err := s.alone(outer, inner); err != nil {
		return err
	}
	scope := s.deps.Within(outer)
	simple := rectangular(outer, inner)
	facts, _ := scope.Bounds(outer)
	more, err := affineBounds(scope, outer, inner)
	if err != nil && !simple {
		return err
	}
	if p := againstTheGrain(scope, outer, inner); p != nil {
		return reversed(p)
	}
	scope.Commit()
	known := scope.At(outer.Block)
	s.rotate(outer, inner)
	if !simple {
		s.rebound(known, append(facts, more...), inner, outer)
	}
	if !outer.Has(ir.Independent) {
		s.reconsider(inner)
		s.reconsider(outer)
	}
	return nil
}

func (s *scheduler) swappable(outer, inner *ir.Op) error {
	if !outer.Code.IsCounted() {
		return fmt.Errorf("loop %s is within a branch or an uncounted loop, at line %d", inner.Name, outer.Pos.Line)
	}
	for _, loop := range []*ir.Op{outer, inner} {
		if err := s.renumberable(loop); err != nil {
			return err
		}
	}
	if inner.Effects()&ir.Jumps != 0 {
		return fmt.Errorf("loop %s may be left early", inner.Name)
	}
	return reorderable(outer)
}

// alone checks that all else in outer's body can move into inner's.
func (s *scheduler) alone(outer, inner *ir.Op) error {
	prune(outer.Body())
	if op := companion(s.deps.Within(outer), outer, inner); op != nil {
		return fmt.Errorf("loop %s holds more than loop %s, at line %d; separate them with fission(%[1]s)", outer.Name, inner.Name, op.Pos.Line)
	}
	return nil
}

// companion returns an operation beside inner, in outer's body, that cannot move into inner's.
func companion(scope *depend.Scope, outer, inner *ir.Op) *ir.Op {
	for _, op := range outer.Body().Ops {
		if op != inner && op.Code != ir.Yield && !rereadable(scope)(op) && (op.Code != ir.Load || overwriter(scope, op) != nil) {
			return op
		}
	}
	scope.Commit()
	return nil
}

// againstTheGrain finds a dependence that runs forward in outer and backward in inner.
func againstTheGrain(scope *depend.Scope, outer, inner *ir.Op) *depend.Pair {
	if outer.Has(ir.Independent) {
		return nil
	}
	within := scope.In(inner)
	return scope.Find(within, within, func(p *depend.Pair) bool {
		return p.Carried(outer) && p.Possible(depend.Below(nil, p.Distance(outer)), depend.Below(p.Distance(inner), nil))
	})
}

// rotate puts inner in outer's place, and outer around inner's body. What stood
// between them goes before both if it can, and otherwise into both.
func (s *scheduler) rotate(outer, inner *ir.Op) {
	s.hoist(outer)
	body := bothBodies(outer, inner)
	s.replace(outer, func(b *ir.Builder) []*ir.Value {
		b.Block.Append(inner)
		return nil
	})
	refill(outer, body)
	refill(inner, []*ir.Op{outer})
}

// bothBodies returns what leads up to inner in outer's body, and then inner's own work.
func bothBodies(outer, inner *ir.Op) []*ir.Op {
	return slices.Concat(outer.Body().Ops[:inner.Position()], inner.Body().Work())
}

// rebound gives two nested loops the bounds that cover just the points of facts.
func (s *scheduler) rebound(known *depend.System, facts []poly.Poly, outer, inner *ir.Op) {
	shadow, _ := eliminate(facts, inner.Index())
	shadow, _ = about(shadow, outer.Index())
	set := func(loop *ir.Op, known *depend.System, facts []poly.Poly) {
		s.f.Before(loop, func(b *ir.Builder) {
			loop.Args[0], loop.Args[1] = limits(b, essential(known, facts, loop.Index()), loop.Index(), poly.Atom)
		})
	}
	set(outer, known, shadow)
	set(inner, known.With(shadow...), facts)
}
