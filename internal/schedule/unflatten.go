package schedule

// This file gives a flat loop the rows that another nest sees in an array of
// theirs. The order stays, so it is always legal:
//
//	for i in 0..h*w { t[i] }; for y { for x { t[y*w+x] } }
//	=>  for i0 in 0..h { for i1 in 0..w { t[i0*w+i1] } }; ...
//
// If the loop's length is no such product, the last row may be short.

import (
	"fmt"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/reduce"
)

// unflatten makes flat the inner of two loops. The outer one moves as rows does.
func (s *scheduler) unflatten(flat, rows *ir.Op) error {
	height, width := s.rowsOf(flat, rows)
	if width == nil {
		return fmt.Errorf("loop %s does not run through the rows of a slice that loop %s steps through", flat.Name, rows.Name)
	}
	scope, spare := s.deps.Within(flat), width
	if height == nil {
		spare = width.Sub(one)
	}
	if !scope.Expect(flat.Block, spare) {
		return fmt.Errorf("the rows of loop %s may have no length", rows.Name)
	}
	if err := s.renumberable(flat); err != nil {
		return err
	}
	scope.Commit()
	var count, length, start *ir.Value
	s.f.Before(flat, func(b *ir.Builder) {
		if count, length = height.Emit(b), width.Emit(b); height == nil {
			count = reduce.CeilDiv(b, tripsOf(b, flat), length)
		}
	})
	s.enclose(flat, s.f.Int(ir.I64, 0), count, func(b *ir.Builder, row *ir.Value) (from, to *ir.Value) {
		if start = b.Add(flat.Args[0], b.Mul(row, length)); height == nil {
			return b.Int(0), b.Min(length, b.Sub(flat.Args[1], start))
		}
		return b.Int(0), length
	})
	s.reindex(flat, func(b *ir.Builder, i *ir.Value) *ir.Value { return b.Add(start, i) })
	return nil
}

// rowsOf returns how much faster rows moves through some array than flat does,
// or nil. If flat's trips are a multiple of that width, it returns the height too.
func (s *scheduler) rowsOf(flat, rows *ir.Op) (height, width poly.Poly) {
	mine, theirs := s.deps.Within(flat), s.deps.Within(rows)
	for _, a := range mine.Accesses {
		step, _, _ := a.Offset.Linear(flat.Index())
		if n, constant := step.Int(); !constant || n <= 0 {
			continue
		}
		for _, other := range theirs.Accesses {
			stride, _, _ := other.Offset.Linear(rows.Index())
			if width = quotient(stride, step); other.Base != a.Base || width == nil || width.Equal(one) || width.Equal(mine.Trips(flat)) {
				continue
			}
			// Only arguments are sure to be known before the loop.
			if height = quotient(mine.Trips(flat), width); height != nil || !width.Mentions(func(v *ir.Value) bool { return !v.Is(ir.Param) }) {
				return height, width
			}
		}
	}
	return nil, nil
}
