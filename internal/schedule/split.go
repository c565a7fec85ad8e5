package schedule

// This file splits a loop into tiles. The order of iterations stays, so it is always legal:
//
//	for i in lo..hi  =>  for i0 { for i1 in 0..min(n, hi-start) { i = start+i1 } }
//
// where start is lo + n*i0. If lo moves with an outer loop, as in a triangle or
// after a skew, start is n*i0 instead, so that the tiles still form a grid.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// split makes loop the inner of two. The outer one is then its parent.
func (s *scheduler) split(loop *ir.Op, n int64) error {
	if err := s.renumberable(loop); err != nil {
		return err
	}
	lo, hi := loop.Args[0], loop.Args[1]
	onGrid := s.startsAskew(loop)
	var origin, first, end, start *ir.Value
	s.f.Before(loop, func(b *ir.Builder) {
		if origin, first = lo, b.Int(0); onGrid {
			origin, first = b.Int(0), depend.FloorDiv(b, lo, n)
		}
		end = depend.FloorDiv(b, b.Add(b.Sub(hi, origin), b.Int(n-1)), n)
	})
	s.enclose(loop, first, end, func(b *ir.Builder, tile *ir.Value) (from, to *ir.Value) {
		start, from, to = b.Add(origin, b.Mul(tile, b.Int(n))), b.Int(0), b.Int(n)
		if onGrid {
			from = b.Max(from, b.Sub(lo, start))
		}
		if !divides(n, lo, hi) {
			to = b.Min(to, b.Sub(hi, start))
		}
		return from, to
	})
	s.reindex(loop, func(b *ir.Builder, i *ir.Value) *ir.Value { return b.Add(start, i) })
	return nil
}

// enclose puts loop within a new one from lo to hi, and gives it the bounds that part emits there.
func (s *scheduler) enclose(loop *ir.Op, lo, hi *ir.Value, part func(b *ir.Builder, i *ir.Value) (from, to *ir.Value)) {
	name, others := loop.Name, relatives(loop)
	s.replace(loop, func(b *ir.Builder) []*ir.Value {
		outer := b.For(lo, hi, loop.Args[2:], func(i *ir.Value, carried []*ir.Value) []*ir.Value {
			from, to := part(b, i)
			loop.Args = slices.Concat([]*ir.Value{from, to}, carried)
			b.Block.Append(loop)
			return loop.Results
		})
		likeLoop(outer, loop).Lanes = 0
		loop.Flags &^= ir.Threaded
		for k, v := range loop.Results {
			outer.Body().Params[1+k].Name, outer.Results[k].Name = loop.Body().Params[1+k].Name, v.Name
		}
		rename(outer, name+"0", others)
		rename(loop, name+"1", others)
		return outer.Results
	})
}

func divides(n int64, lo, hi *ir.Value) bool {
	return lo.IsConst() && hi.IsConst() && int64(hi.Bits-lo.Bits)%n == 0
}

// startsAskew reports whether loop's lower bound is an affine function of outer counters.
func (s *scheduler) startsAskew(loop *ir.Op) bool {
	around := loopsAround(loop)
	if around == nil || invariant(around[0], loop.Args[0]) {
		return false
	}
	_, affine := s.deps.Within(around[0]).Bounds(loop)
	return affine
}

// tile splits two nested loops, and puts both outer halves first.
func (s *scheduler) tile(o operands) error {
	outer, inner := o.loops[0], o.loops[1]
	if !outer.Encloses(inner.Block) {
		return fmt.Errorf("loop %s is not within loop %s", inner.Name, outer.Name)
	}
	for k, loop := range o.loops {
		if err := s.split(loop, o.numbers[k]); err != nil {
			return err
		}
	}
	return s.raise(inner.Parent(), outer)
}
