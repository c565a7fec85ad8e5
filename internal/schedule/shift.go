package schedule

// This file renumbers a loop, so that iteration i runs at time i+n. That
// changes no order, but it changes what the loop lines up with in a fusion.

import "github.com/weft-go/weft/internal/ir"

func (s *scheduler) shift(loop *ir.Op, n int64) error {
	if err := s.renumberable(loop); err != nil {
		return err
	}
	s.slant(loop, func(b *ir.Builder) *ir.Value { return b.Int(n) })
	return nil
}

// slant adds to loop's counter what by emits, before the loop.
func (s *scheduler) slant(loop *ir.Op, by func(b *ir.Builder) *ir.Value) {
	var n *ir.Value
	s.f.Before(loop, func(b *ir.Builder) {
		n = by(b)
		loop.Args[0], loop.Args[1] = b.Add(loop.Args[0], n), b.Add(loop.Args[1], n)
	})
	s.reindex(loop, func(b *ir.Builder, time *ir.Value) *ir.Value { return b.Sub(time, n) })
}
