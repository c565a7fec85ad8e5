package schedule

// This file makes one loop of two. The order stays, so it is always legal:
//
//	for x in 0..w { for c in 0..3 { a[3*x+c] } }  =>  for x in 0..3*w { a[x] }
//
// Values that do not step evenly through both loops, as this index does, get
// the old counters back by division.

import (
	"fmt"
	"math"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxModestWidth times a guarded size cannot overflow, so the new bound stays a polynomial.
const maxModestWidth = 64

// coalesce leaves outer running inner's body.
func (s *scheduler) coalesce(outer, inner *ir.Op) error {
	if err := s.coalescible(outer, inner); err != nil {
		return err
	}
	scope := s.deps.Within(outer)
	even, _ := evenUses(scope, outer, inner)
	var width, start *ir.Value
	s.f.Before(outer, func(b *ir.Builder) {
		copies := ir.NewCloner(b)
		start = recompute(copies, outer, inner.Args[0])
		width = b.Trips(start, recompute(copies, outer, inner.Args[1]))
	})
	first, modest := outer.Args[0], width.IsConst() && width.Bits <= maxModestWidth && scope.ExpectModest()
	if modest {
		scope.Commit()
	}
	s.f.Before(outer, func(b *ir.Builder) {
		total := b.Mul(b.Sub(outer.Args[1], first), width)
		if !modest {
			total = totalTrips(b, outer, width)
		}
		outer.Args[0], outer.Args[1] = b.Int(0), total
	})

	refill(outer, bothBodies(outer, inner))
	old, t := outer.Body().Ops, outer.Index()
	s.f.InsertAt(outer.Body(), 0, func(b *ir.Builder) {
		row := b.Apply(ir.Div, t, width)
		column := b.Add(start, b.Sub(t, b.Mul(row, width)))
		substitute(old, []*ir.Value{t, inner.Index()}, []*ir.Value{b.Add(first, row), column})
	})
	// An even value is what it would be if the first row went on and on.
	for _, u := range even {
		s.f.Before(u.op, func(b *ir.Builder) {
			v := u.value.Substitute(func(atom *ir.Value) poly.Poly {
				switch atom {
				case t:
					return scope.Poly(first)
				case inner.Index():
					return scope.Poly(start).Add(poly.Atom(t))
				}
				return poly.Atom(atom)
			})
			u.op.Args[u.arg] = b.Convert(u.op.Args[u.arg].Type, v.Emit(b))
		})
	}
	prune(outer.Body())
	outer.Lanes = max(outer.Lanes, inner.Lanes)
	outer.Flags |= inner.Flags & ir.Threaded
	if !outer.Has(ir.Independent) || !inner.Has(ir.Independent) {
		s.reconsider(outer)
	}
	return nil
}

// totalTrips emits width times the trips of outer. A product that overflows matters
// only if the nest can end early, as it would otherwise run for years.
func totalTrips(b *ir.Builder, outer *ir.Op, width *ir.Value) *ir.Value {
	rows := tripsOf(b, outer)
	total := b.Mul(rows, width)
	if outer.Effects()&(ir.Faults|ir.Jumps) == 0 {
		return total
	}
	fits := b.And(b.Eq(b.Apply(ir.MulHi, rows, width), b.Int(0)), b.Le(b.Int(0), total))
	return b.Select(fits, total, b.Int(math.MaxInt64))
}

func (s *scheduler) coalescible(outer, inner *ir.Op) error {
	if inner.Parent() != outer {
		return fmt.Errorf("loop %s is not directly within loop %s", inner.Name, outer.Name)
	}
	for _, loop := range []*ir.Op{outer, inner} {
		if err := s.renumberable(loop); err != nil {
			return err
		}
		if len(loop.Results) > 0 {
			return reorderable(loop)
		}
	}
	if !rectangular(outer, inner) {
		return fmt.Errorf("the bounds of loop %s change within loop %s", inner.Name, outer.Name)
	}
	if inner.Body().Breaks() || outer.Body().Breaks() {
		return fmt.Errorf("loop %s is always left early", inner.Name)
	}
	prune(inner.Body())
	return s.alone(outer, inner)
}

// A use is an argument of an operation.
type use struct {
	op    *ir.Op
	arg   int
	value poly.Poly
}

// evenUses finds the uses of the counters that move as far in one iteration of
// outer as in all those of inner. Only says that there are no others.
func evenUses(scope *depend.Scope, outer, inner *ir.Op) (even []use, only bool) {
	x, c, width := outer.Index(), inner.Index(), scope.Trips(inner)
	isCounter := func(v *ir.Value) bool { return v == x || v == c }
	only = true
	for op := range outer.Nested() {
		if len(op.Results) == 1 && isIndexType(op.Result().Type) && !scope.Poly(op.Result()).Equal(poly.Atom(op.Result())) {
			continue // its users see through it
		}
		for k, arg := range op.Args {
			if !isIndexType(arg.Type) || !scope.Poly(arg).Mentions(isCounter) {
				continue
			}
			perRow, _, linear := scope.Poly(arg).Linear(x)
			perColumn, _, linearToo := scope.Poly(arg).Linear(c)
			if linear && linearToo && !perColumn.Mentions(isCounter) && perRow.Equal(perColumn.Mul(width)) {
				even = append(even, use{op, k, scope.Poly(arg)})
			} else {
				only = false
			}
		}
	}
	return even, only
}

func isIndexType(t ir.Type) bool { return t == ir.I64 || t == ir.U64 }
