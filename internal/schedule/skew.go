package schedule

// This file skews an inner loop by an outer one. The order stays, so it is always
// legal, but it changes which iterations a tile or an interchange puts together:
//
//	for i { for j in lo..hi { S(j) } }  =>  for i { for j in lo+f*i..hi+f*i { S(j-f*i) } }

import (
	"fmt"

	"github.com/weft-go/weft/internal/ir"
)

func (s *scheduler) skew(outer, inner *ir.Op, f int64) error {
	if !outer.Encloses(inner.Block) {
		return fmt.Errorf("loop %s is not within loop %s", inner.Name, outer.Name)
	}
	if err := s.renumberable(inner); err != nil {
		return err
	}
	scope := s.deps.Within(outer)
	scope.RememberRows(outer)
	scope.ExpectModest()
	scope.Commit()
	s.slant(inner, func(b *ir.Builder) *ir.Value { return b.WithInt(ir.Mul, outer.Index(), f) })
	return nil
}
