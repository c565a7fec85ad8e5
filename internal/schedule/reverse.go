package schedule

// This file runs a loop backwards, which any dependence that it carries forbids:
//
//	for i in lo..hi  =>  for t in 1-hi..1-lo { i = -t }

import "github.com/weft-go/weft/internal/ir"

func (s *scheduler) reverse(loop *ir.Op) error {
	if err := s.renumberable(loop); err != nil {
		return err
	}
	if err := s.independent(loop); err != nil {
		return err
	}
	s.f.Before(loop, func(b *ir.Builder) {
		loop.Args[0], loop.Args[1] = b.Sub(b.Int(1), loop.Args[1]), b.Sub(b.Int(1), loop.Args[0])
	})
	s.reindex(loop, func(b *ir.Builder, t *ir.Value) *ir.Value { return b.Sub(b.Int(0), t) })
	return nil
}
