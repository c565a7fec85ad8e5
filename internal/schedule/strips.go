package schedule

// This file splits a loop into strips of one length, which is chosen at run time
// so that the threads get equally many. The order stays, so it is always legal:
//
//	for i in lo..hi  =>  for i0 in 0..strips { for i1 in lo+i0*length..min(hi, lo+(i0+1)*length) }

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// strips makes loop the inner of two. Its strips have from n up to 2n
// iterations, or fewer if there would otherwise be idle threads.
func (s *scheduler) strips(loop *ir.Op, n int64) error {
	if err := s.renumberable(loop); err != nil {
		return err
	}
	lo, hi := loop.Args[0], loop.Args[1]
	var length, count *ir.Value
	s.f.Before(loop, func(b *ir.Builder) {
		trips := b.Trips(lo, hi)
		length = b.Max(s.stripLength(b, trips, b.Int(n)), b.Int(min(n, minStrip)))
		count = reduce.CeilDiv(b, trips, length)
	})
	s.enclose(loop, s.f.Int(ir.I64, 0), count, func(b *ir.Builder, strip *ir.Value) (from, to *ir.Value) {
		start := b.Add(lo, b.Mul(strip, length))
		// The analysis cannot multiply, so the maximum tells it that the strip starts within the loop.
		return b.Max(start, lo), b.Min(b.Add(start, length), hi)
	})
	return nil
}

// minStrip keeps what neighbouring strips both compute from outweighing the rest.
const minStrip = 8

// stripLength emits the length that cuts trips iterations into a multiple of
// the threads' number of strips, of at least n if there are enough.
func (s *scheduler) stripLength(b *ir.Builder, trips, n *ir.Value) *ir.Value {
	threads := b.Int(int64(max(s.machine.Threads, 1)))
	each := b.Max(b.Apply(ir.Div, trips, b.Mul(threads, n)), b.Int(1))
	return reduce.CeilDiv(b, trips, b.Mul(threads, each))
}
