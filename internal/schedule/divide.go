package schedule

// This file gives a flat loop the rows that it works out by division, as code that was
// written for a GPU does. The order stays, so it is always legal:
//
//	for t in 0..n { S(t/w, t%w) }  =>  for t0 in 0..n/w { for t1 in 0..w { S(t0, t1) } }; for t_rest in n/w*w..n { as before }

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxFactor keeps the product of two from overflow.
const maxFactor = 1 << 30

// divideFlatLoops divides each loop whose addresses need it, and then the two that it becomes.
func (s *scheduler) divideFlatLoops(nest *ir.Op) {
	for _, loop := range append([]*ir.Op{nest}, loopsIn(nest)...) {
		s.divideIfFlat(loop)
	}
}

func (s *scheduler) divideIfFlat(loop *ir.Op) {
	divisions := divisionsOf(loop)
	if divisions == nil || loop.Code != ir.For || len(loop.Results) > 0 || loop.Size() > maxCoreSize || s.machine.GPU && isLeaf(loop) {
		return
	}
	scope, store := s.deps.Within(loop), storeIn(loop)
	isShortRow := func(op *ir.Op) bool { return op.Args[1].IsConst() && op.Args[1].Bits <= maxChannels }
	isDivided := func(v *ir.Value) bool { return slices.Contains(divisions, v.Def) }
	needsDivision := func(a *depend.Access) bool { return a.Offset.Mentions(isDivided) }
	if store == nil || slices.ContainsFunc(divisions, isShortRow) || !slices.ContainsFunc(scope.Accesses, needsDivision) {
		return
	}
	if s.attempt(loop, func() bool { return s.issue(store, "divide", loop) }) {
		s.divideIfFlat(loop.Parent())
		s.divideIfFlat(loop)
	}
}

// divisionsOf lists those of a loop's counter by what does not change within it.
func divisionsOf(loop *ir.Op) []*ir.Op {
	return loop.Find(func(op *ir.Op) bool {
		return (op.Code == ir.Div || op.Code == ir.Rem) && op.Args[0] == loop.Index() && !loop.Defines(op.Args[1])
	})
}

// divide makes loop the inner of two, with as many iterations as its least divisor.
func (s *scheduler) divide(loop *ir.Op) error {
	if err := s.renumberable(loop); err != nil {
		return err
	}
	scope, divisions := s.deps.Within(loop), divisionsOf(loop)
	width, multiples := leastDivisor(scope, divisions)
	if width == nil || !loop.Args[0].IsInt(0) || len(loop.Results) > 0 {
		return fmt.Errorf("loop %s must count from 0, carry nothing, and divide %[1]s by one size or its multiples", loop.Name)
	}
	isFactor := func(size poly.Poly, least int64) bool {
		return scope.Expect(loop.Block, size.Sub(poly.Const(least))) &&
			scope.Expect(loop.Block, depend.Below(size, poly.Const(maxFactor)))
	}
	if slices.ContainsFunc(append(multiples, scope.Poly(width)), func(size poly.Poly) bool { return !isFactor(size, 1) }) {
		return fmt.Errorf("the divisors of %s are not known at entry", loop.Name)
	}
	if err := runsThrough(loop); err != nil {
		return err
	}
	height := quotient(scope.Trips(loop), scope.Poly(width))
	if height != nil && !isFactor(height, 0) {
		height = nil
	}
	scope.Commit()
	rows := s.wholeRows(loop, width, height)
	s.enclose(loop, s.f.Int(ir.I64, 0), rows, func(b *ir.Builder, _ *ir.Value) (from, to *ir.Value) { return b.Int(0), width })
	row, column := loop.Parent().Index(), loop.Index()
	s.reindex(loop, func(b *ir.Builder, i *ir.Value) *ir.Value { return b.Add(b.Mul(row, width), i) })
	for k, op := range divisions {
		s.replace(op, func(b *ir.Builder) []*ir.Value {
			whole, over := row, b.Int(0) // in rows
			if times := multiples[k].Emit(b); !times.IsInt(1) {
				whole, over = b.Apply(ir.Div, row, times), b.Apply(ir.Rem, row, times)
			}
			if op.Code == ir.Div {
				return []*ir.Value{whole}
			}
			return []*ir.Value{b.Add(b.Mul(over, width), column)}
		})
	}
	prune(loop.Body())
	if s.hoist(loop); !loop.Has(ir.Independent) {
		s.reconsider(loop)
		s.reconsider(loop.Parent())
	}
	return nil
}

// leastDivisor returns the one that all are multiples of, or nil, and how many times each is.
func leastDivisor(scope *depend.Scope, divisions []*ir.Op) (least *ir.Value, multiples []poly.Poly) {
	for _, candidate := range divisions {
		least, multiples = candidate.Args[1], nil
		for _, op := range divisions {
			if times := quotient(scope.Poly(op.Args[1]), scope.Poly(least)); times != nil {
				multiples = append(multiples, times)
			}
		}
		if len(multiples) == len(divisions) {
			return least, multiples
		}
	}
	return nil, nil
}

// wholeRows emits how many loop has. Unless they are known to be height, a copy of it gets what is left.
func (s *scheduler) wholeRows(loop *ir.Op, width *ir.Value, height poly.Poly) (rows *ir.Value) {
	s.f.Before(loop, func(b *ir.Builder) {
		if rows = height.Emit(b); height == nil {
			rows = b.Apply(ir.Div, tripsOf(b, loop), width)
		}
	})
	if height == nil {
		s.f.After(loop, func(b *ir.Builder) {
			start := b.Mul(rows, width)
			rest := ir.NewCloner(b).Op(loop)
			rest.Args[0] = start
			rename(rest, loop.Name+restSuffix, nil)
		})
	}
	return rows
}
