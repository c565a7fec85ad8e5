package schedule

// This file runs a long sum a segment at a time, for all iterations of the loops
// around it, so that what they share of a segment stays in the cache. The sums
// keep their order, and wait in an array between segments:
//
//	for i { s = A; for p { s = f(s) }; B(s) }
//	=>  for p0 { for i { s = first ? A : t[i]; for p1 { s = f(s) }; if last { B(s) } else { t[i] = s } } }
//
// Unlike a split and an interchange, that costs a sum of one segment next to nothing.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// segment puts a loop over the segments of sum, of up to n iterations, around outer.
func (s *scheduler) segment(outer, sum *ir.Op, n int64) error {
	loops, err := s.segmentable(outer, sum)
	if err != nil {
		return err
	}
	s.hoist(outer)
	lo, hi, others := sum.Args[0], sum.Args[1], relatives(sum)
	var first, last *ir.Value
	var columns []column
	s.replace(outer, func(b *ir.Builder) []*ir.Value {
		trips := b.Trips(lo, hi)
		count := b.Max(depend.FloorDiv(b, b.WithInt(ir.Add, trips, n-1), n), b.Int(1))
		length := reduce.CeilDiv(b, trips, count) // rather than n, so that a short sum is seen to be short
		columns = s.waitingRooms(b, loops, sum, b.Lt(b.Int(1), count))
		segments := b.Each(b.Int(0), count, func(k *ir.Value) {
			first, last = b.Eq(k, b.Int(0)), b.Le(count, b.WithInt(ir.Add, k, 1))
			start := b.Add(lo, b.Mul(k, length))
			sum.Args[0], sum.Args[1] = b.Int(0), b.Min(length, b.Sub(hi, start))
			s.reindex(sum, func(b *ir.Builder, i *ir.Value) *ir.Value { return b.Add(start, i) })
			b.Block.Append(outer)
		})
		segments.Pos = sum.Pos
		rename(segments, sum.Name+"0", others)
		return nil
	})
	rename(sum, sum.Name+"1", others)
	if len(sum.Results) > 0 || sum.Position() < len(sum.Block.Work())-1 {
		s.resume(sum, columns, first, last)
	}
	return nil
}

// segmentable returns the loops from outer to the one that holds sum.
func (s *scheduler) segmentable(outer, sum *ir.Op) ([]*ir.Op, error) {
	if !outer.Encloses(sum.Block) || !rectangular(outer, sum) {
		return nil, fmt.Errorf("loop %s must be within loop %s, and have the same bounds throughout", sum.Name, outer.Name)
	}
	loops := loopsFrom(outer, sum)
	for _, loop := range loops {
		if err := s.independent(loop); err != nil {
			return nil, err
		}
	}
	_, short := mostTrips(loops[len(loops)-1])
	if nest := depend.FreeNest(outer); len(loops) > 2 || len(nest) < len(loops) || sum.Parent() != loops[len(loops)-1] || len(loops) == 2 && !short {
		return nil, fmt.Errorf("loop %s must hold loop %s itself, or nothing but a tile's loop that does", outer.Name, sum.Name)
	}
	steady := rereadable(s.deps.Within(outer))
	if slices.ContainsFunc(sum.Block.Ops[:sum.Position()], func(op *ir.Op) bool { return !steady(op) && (op.Code != ir.Load || storeIn(sum) != nil) }) ||
		slices.Contains(ir.Types(sum.Results), ir.Ptr) {
		return nil, fmt.Errorf("what leads up to loop %s cannot be done again for each segment", sum.Name)
	}
	if err := s.renumberable(sum); err != nil {
		return nil, err
	}
	return loops, runsThrough(sum)
}

// waitingRooms emits an array for each of sum's values, which is empty unless it is needed.
func (s *scheduler) waitingRooms(b *ir.Builder, loops []*ir.Op, sum *ir.Op, needed *ir.Value) (columns []column) {
	rows, inner, width := loops[0], loops[len(loops)-1], int64(1)
	if inner != rows {
		width, _ = mostTrips(inner)
	}
	stage, _ := destination(rows, sum)
	for _, v := range sum.Results {
		c, bytes := column{loop: inner, elem: v.Type}, width*int64(v.Type.Size())
		c.base = b.Alloc(stage+"_part", int64(v.Type.Size()), b.WithInt(ir.Mul, b.Select(needed, tripsOf(b, rows), b.Int(0)), bytes), ir.Uninitialized)
		if inner != rows {
			s.f.Before(inner, func(b *ir.Builder) { c.start = b.WithInt(ir.Mul, b.Sub(rows.Index(), rows.Args[0]), bytes) })
		}
		columns = append(columns, c)
	}
	return columns
}

// resume has sum go on from where the segment before left it, and keeps what follows it for the last.
func (s *scheduler) resume(sum *ir.Op, columns []column, first, last *ir.Value) {
	s.f.Before(sum, func(b *ir.Builder) {
		copy(sum.Args[2:], b.Rarely(b.Not(first), func() (values []*ir.Value) {
			for _, c := range columns {
				values = append(values, c.load(b))
			}
			return values
		}, func() []*ir.Value { return slices.Clone(sum.Args[2:]) }))
	})
	block, end := sum.Block, sum.Position()+1
	finish := block.Work()[end:]
	block.Ops = append(block.Ops[:end:end], block.Terminator())
	s.f.After(sum, func(b *ir.Builder) {
		b.If(last, func() []*ir.Value { b.Block.Append(finish...); return nil }, func() []*ir.Value {
			for k, c := range columns {
				s.newStatement(c.store(b, sum.Results[k]), sum.Pos)
			}
			return nil
		})
	})
}
