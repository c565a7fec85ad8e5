package patterns

// This file tests, before a loop, whether arrays overlap. A conversion that
// reorders accesses keeps the serial loop for when they do. In the usual variant
// of a kernel no arguments overlap, and the optimiser removes both test and loop.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A separation lists the pairs of arrays that must not overlap.
type separation struct {
	*loop
	pairs [][2]*ir.Value
}

// require reports whether a test can show that two accesses reach different arrays.
func (s *separation) require(x, y *ir.Op) bool {
	p, q := x.Args[0], y.Args[0]
	switch pair := [2]*ir.Value{p, q}; {
	case p == q || !p.HasBuffer() || !q.HasBuffer():
		return false
	case p.Is(ir.Alloc) || q.Is(ir.Alloc) || slices.Contains(s.pairs, pair):
	case s.isSteadyArray(p) && s.isSteadyArray(q):
		s.pairs = append(s.pairs, pair)
	default:
		return false
	}
	return true
}

// isSteadyArray reports whether ptr starts the same array in every iteration.
// It may be loaded each time, as kernels cannot store pointers.
func (l *loop) isSteadyArray(ptr *ir.Value) bool {
	return ptr.HasBuffer() && (!l.Defines(ptr) || ptr.Is(ir.Load) && !l.Defines(ptr.Arg(1)) && l.isSteadyArray(ptr.Arg(0)))
}

// violated emits whether the arrays of any pair overlap.
func (s *separation) violated(b *ir.Builder) *ir.Value {
	found := s.f.Bool(false)
	for _, pair := range s.pairs {
		found = b.Or(found, s.withArray(b, pair[0], func(p *ir.Value) *ir.Value {
			return s.withArray(b, pair[1], func(q *ir.Value) *ir.Value { return b.Overlap(p, q) })
		}))
	}
	return found
}

// withArray emits a test of a steady array. If its pointer cannot be loaded, the
// loop will not reach the array either, and the result is false.
func (l *loop) withArray(b *ir.Builder, ptr *ir.Value, test func(*ir.Value) *ir.Value) *ir.Value {
	if !l.Defines(ptr) {
		return test(ptr)
	}
	return l.withArray(b, ptr.Arg(0), func(holder *ir.Value) *ir.Value {
		return b.If(b.Below(ptr.Arg(1), b.Extent(holder)), func() state {
			load := ir.NewCloner(b).Op(ptr.Def)
			load.Args[0] = holder
			return state{test(load.Result())}
		}, func() state { return state{l.f.Bool(false)} })[0]
	})
}

// missEachOther reports whether two accesses are a constant distance apart, as the fields of a struct are.
func (l *loop) missEachOther(x, y *ir.Op) bool {
	if x.Args[0] != y.Args[0] {
		return false
	}
	gap, known := l.polys.Of(x.Args[1]).Sub(l.polys.Of(y.Args[1])).Int()
	return known && (gap >= int64(y.AccessType().Size()) || gap <= -int64(x.AccessType().Size()))
}
