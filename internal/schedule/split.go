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
	name, relatives := loop.Name, append(loopsAround(loop), loopsIn(loop)...)
	onGrid := len(loopsAround(loop)) > 0 && !invariant(relatives[0], loop.Args[0]) && s.hasAffineBounds(relatives[0], loop)
	s.replace(loop, func(b *ir.Builder) []*ir.Value {
		lo, hi, origin, first := loop.Args[0], loop.Args[1], loop.Args[0], b.Int(0)
		if onGrid {
			origin, first = b.Int(0), depend.FloorDiv(b, lo, n)
		}
		end := depend.FloorDiv(b, b.Add(b.Sub(hi, origin), b.Int(n-1)), n)
		outer := b.For(first, end, loop.Args[2:], func(tile *ir.Value, carried []*ir.Value) []*ir.Value {
			start, from := b.Add(origin, b.Mul(tile, b.Int(n))), b.Int(0)
			if onGrid {
				from = b.Max(from, b.Sub(lo, start))
			}
			to := b.Int(n)
			if !divides(n, lo, hi) {
				to = b.Min(to, b.Sub(hi, start))
			}
			loop.Args = slices.Concat([]*ir.Value{from, to}, carried)
			b.Block.Append(loop)
			s.reindex(loop, func(b *ir.Builder, i *ir.Value) *ir.Value { return b.Add(start, i) })
			return loop.Results
		})
		likeLoop(outer, loop).Lanes = 0
		loop.Flags &^= ir.Threaded
		rename(outer, name+"0", relatives)
		rename(loop, name+"1", relatives)
		return outer.Results
	})
	return nil
}

func divides(n int64, lo, hi *ir.Value) bool {
	return lo.IsConst() && hi.IsConst() && int64(hi.Bits-lo.Bits)%n == 0
}

func (s *scheduler) hasAffineBounds(nest, loop *ir.Op) bool {
	_, affine := s.deps.Within(nest).Bounds(loop)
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
