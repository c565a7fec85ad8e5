package schedule

// This file gives an inner loop the same bounds for all iterations of an outer
// one, so that vector lanes can go through it in step. Most steps are common to
// all, and need no test of their own:
//
//	for i in a..b { for j in 0..i { S } }  =>  for i in a..b { for j in 0..b-1 { if j < a { S } else if j < i { S } } }

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// alignWindows takes sums over windows that are cut short at the ends of an
// array, as in a full convolution, and gives a lane to each.
func (s *scheduler) alignWindows(c *core) {
	along := c.innermost(isFree)
	if along == nil || len(c.leaf.Results) == 0 || c.isShaped() || rectangular(along, c.leaf) {
		return
	}
	if hasOthers := len(longLoops(along)) != len(loopsFrom(along, c.leaf)); hasOthers {
		return
	}
	scope, slopes := s.deps.Within(along), []int64{0, -1, 1}
	k := slices.IndexFunc(slopes, func(f int64) bool { return c.isAdjacentWithSkew(along, f) && !spansArray(scope, along, c.leaf, f) })
	if k < 0 || !scope.Trips(c.leaf).Mentions(scope.Varies) {
		return
	}
	width := columnVectors * s.lanes(c)
	s.attempt(along, func() bool {
		return s.issue(c.store, "split", along, width) && (slopes[k] == 0 || s.issue(c.store, "skew", along, c.leaf, slopes[k])) &&
			s.issue(c.store, "align", along, c.leaf) && s.issue(c.store, "vectorize", along, width)
	})
}

// isAdjacentWithSkew reports whether, with the leaf skewed by f, neighbours in a loop would access the same or adjacent elements.
func (c *core) isAdjacentWithSkew(loop *ir.Op, f int64) bool {
	return !slices.ContainsFunc(c.accesses, func(op *ir.Op) bool {
		if c.gait(op, loop) == far || c.gait(op, c.leaf) == far {
			return true
		}
		across, _ := factor(c.polys.Of(op.Args[1]), loop.Index())
		along, _ := factor(c.polys.Of(op.Args[1]), c.leaf.Index())
		step := across - f*along
		return step != 0 && step != int64(op.AccessType().Size())
	})
}

// spansArray reports whether the bounds of window that a skew by f leaves the same
// for all of loop are as far apart as loop's own. They are then the array's, and seldom met.
func spansArray(scope *depend.Scope, loop, window *ir.Op, f int64) bool {
	facts, _ := scope.Bounds(window)
	var width poly.Poly
	for _, fact := range facts {
		across, _ := factor(fact, loop.Index())
		if along, _ := factor(fact, window.Index()); across == f*along {
			width = width.Add(fact)
		}
	}
	_, same := width.Sub(scope.Trips(loop)).Int()
	return same
}

func (s *scheduler) align(outer, inner *ir.Op) error {
	if !outer.Encloses(inner.Block) {
		return fmt.Errorf("loop %s is not within loop %s", inner.Name, outer.Name)
	}
	if err := s.renumberable(inner); err != nil {
		return err
	}
	scope := s.deps.Within(outer)
	facts, err := affineBounds(scope, outer, inner)
	if err != nil || scope.HasData(outer.Args[0], outer.Args[1], inner.Args[0], inner.Args[1]) {
		return fmt.Errorf("the bounds of loops %s and %s are not affine in what is known at entry", outer.Name, inner.Name)
	}
	if err := runsThrough(inner); err != nil {
		return err
	}
	scope.ExpectModest()
	scope.Commit()
	var loosest, tightest, own []poly.Poly
	for _, fact := range facts {
		c, rest := factor(fact, outer.Index())
		best, worst := scope.Poly(outer.Args[1]).Sub(one), scope.Poly(outer.Args[0])
		if c < 0 {
			best, worst = worst, best
		}
		if loosest = append(loosest, rest.Add(best.Scale(c))); c != 0 {
			tightest, own = append(tightest, rest.Add(worst.Scale(c))), append(own, fact)
		}
	}
	s.f.Before(inner, func(b *ir.Builder) { inner.Args[0], inner.Args[1] = limits(b, loosest, inner.Index(), poly.Atom) })
	s.guardBody(inner, tightest, own)
	return nil
}

// guardBody has loop run its body only where the facts hold, which they are sure to do where the common ones do.
func (s *scheduler) guardBody(loop *ir.Op, common, facts []poly.Poly) {
	body := loop.Body()
	original := &ir.Block{Ops: body.Ops}
	body.Ops = nil
	b := &ir.Builder{Func: s.f, Block: body, Pos: loop.Pos}
	run := func() []*ir.Value { return b.Inline(original) }
	skip := func() []*ir.Value { return slices.Clone(body.Params[1:]) }
	b.Yield(b.Rarely(b.Not(allHold(b, common)), func() []*ir.Value { return b.If(allHold(b, facts), run, skip) }, run)...)
}
