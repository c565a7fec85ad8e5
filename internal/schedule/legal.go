package schedule

// This file has the checks that several rewrites share.

import (
	"cmp"
	"fmt"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// renumberable checks that loop's counter and bounds may be changed.
func (s *scheduler) renumberable(loop *ir.Op) error {
	switch {
	case loop.Code == ir.Reduce && loop.Has(ir.Exact):
		serialize(loop)
	case loop.Code != ir.For:
		return fmt.Errorf("loop %s is a reduction or a scan, whose shape fixes its result", loop.Name)
	}
	// No guard can vouch for bounds that are data, so keep their difference from wrapping.
	scope, lo, hi := s.deps.Within(loop), loop.Args[0], loop.Args[1]
	clamped := hi.Is(ir.Max) && hi.Arg(1) == lo
	scope.ExpectModest()
	if scope.Commit(); !clamped && scope.HasData(lo, hi) {
		s.f.Before(loop, func(b *ir.Builder) { loop.Args[1] = b.Max(hi, lo) })
	}
	return nil
}

// serialize makes a For of an exact Reduce: any order gives the same bits, so the source's will do.
func serialize(loop *ir.Op) {
	loop.Code, loop.Regions = ir.For, loop.Regions[:1]
	loop.Flags &^= ir.Exact | ir.Ordered
}

// reorderable checks that nothing but memory ties loop's iterations to their
// order. Of several run-time errors, another may then come first.
func reorderable(loop *ir.Op) error {
	if loop.Code == ir.For && len(loop.Results) > 0 {
		return fmt.Errorf("each iteration of %s hands %s to the next", loop.Name, cmp.Or(loop.Body().Params[1].Name, "a value"))
	}
	return runsThrough(loop)
}

// runsThrough checks that loop ends early only with a run-time error.
func runsThrough(loop *ir.Op) error {
	if loop.Effects()&ir.Jumps != 0 {
		return fmt.Errorf("loop %s may be left early", loop.Name)
	}
	if panics := loop.Find((*ir.Op).IsPanic); panics != nil {
		return fmt.Errorf("loop %s may panic at line %d", loop.Name, panics[0].Pos.Line)
	}
	return nil
}

// independent checks that loop's iterations may run in any order.
func (s *scheduler) independent(loop *ir.Op) error {
	if err := reorderable(loop); err != nil || loop.Has(ir.Independent) {
		return err
	}
	if p := s.deps.Reconsider(loop); p != nil {
		return fmt.Errorf("in loop %s, %s", loop.Name, p.Explain(loop))
	}
	return nil
}

// reconsider sets loop's flags after a rewrite has changed what it carries.
func (s *scheduler) reconsider(loop *ir.Op) {
	if s.deps.Reconsider(loop) != nil {
		loop.Flags, loop.Lanes = loop.Flags&^ir.Threaded, min(loop.Lanes, 1)
	}
}

// rereadable returns the test for operations that give the same result
// wherever in scope they run.
func rereadable(scope *depend.Scope) func(*ir.Op) bool {
	return func(op *ir.Op) bool { return op.IsPure() || op.Code == ir.Load && !scope.Writes(op.Args[0]) }
}

// overwriter finds a write in scope that may reach what load reads, at any time.
func overwriter(scope *depend.Scope, load *ir.Op) *depend.Pair {
	return scope.Find(scope.Accesses, scope.In(load), ever)
}

func ever(p *depend.Pair) bool { return p.Possible() }

// reversed is the error for a dependence that a rewrite would turn round.
func reversed(p *depend.Pair) error { return fmt.Errorf("%v, and that order would be lost", p) }

func mayFault(op *ir.Op) bool { return op.Effects()&ir.Faults != 0 }
