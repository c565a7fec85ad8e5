package patterns

// This file tests, before a loop, whether arrays overlap. A conversion that
// reorders accesses keeps the serial loop for when they do. In the usual variant
// of a kernel no arguments overlap, and the optimiser removes both test and loop.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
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
	case alias.IsSteady(p, s.Defines) && alias.IsSteady(q, s.Defines):
		s.pairs = append(s.pairs, pair)
	default:
		return false
	}
	return true
}

// violated emits whether the arrays of any pair overlap.
func (s *separation) violated(b *ir.Builder) *ir.Value {
	found := s.f.Bool(false)
	for _, pair := range s.pairs {
		found = b.Or(found, alias.Overlap(b, pair[0], pair[1], s.Defines))
	}
	return found
}

// missEachOther reports whether two accesses are a constant distance apart, as the fields of a struct are.
func (l *loop) missEachOther(x, y *ir.Op) bool {
	if x.Args[0] != y.Args[0] {
		return false
	}
	gap, known := l.polys.Of(x.Args[1]).Sub(l.polys.Of(y.Args[1])).Int()
	return known && (gap >= int64(y.AccessType().Size()) || gap <= -int64(x.AccessType().Size()))
}
