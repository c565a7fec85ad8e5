package schedule

// This file lets a window of rows slide. The array outlives the consumer's
// iterations and is used as a ring, so each row is computed once:
//
//	t = make(3 rows); done = -∞
//	for y { for r in max(y, done)..y+3 { t[r%3] = f(r) }; done = y+3; t[y%3] + t[(y+2)%3] }

import (
	"fmt"
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/reduce"
)

// checkSlides checks that the rows' window only advances, and that no other window moves.
func (p *placement) checkSlides() error {
	loop, rows := p.consumer, p.arrays[0].grid[0].loop
	if loop.Code != ir.For || loop.Has(ir.Threaded) || loop.Lanes > 1 || loop.Body().Breaks() {
		return fmt.Errorf("loop %s does not run in order", loop.Name)
	}
	moves := func(other *ir.Op) bool { return other != rows && p.windows[other].start.Mentions(loop.Defines) }
	differs := func(t *temporary) bool {
		_, fixed := p.windows[rows].length.Int()
		return t.grid[0].loop != rows || !fixed && t.grid[0].extent == nil
	}
	w := p.windows[rows]
	if w == nil || slices.ContainsFunc(p.loops, moves) || slices.ContainsFunc(p.arrays, differs) {
		return fmt.Errorf("only whole rows can be kept from one iteration of %s to the next", loop.Name)
	}
	speed, _, _ := w.start.Linear(loop.Index())
	if step, steady := speed.Int(); !steady || step < 0 || p.nest != rows {
		return fmt.Errorf("the rows that loop %s reads do not advance steadily", loop.Name)
	}
	for _, other := range p.loops[1:] {
		if slices.ContainsFunc(p.windows[other].lasts, func(last poly.Poly) bool { return last.Mentions(loop.Defines) }) {
			return fmt.Errorf("the rows that loop %s reads change in length", loop.Name)
		}
	}
	return nil
}

// slide carries out p with arrays that all iterations share.
func (s *scheduler) slide(p *placement) {
	loop, w := p.consumer, p.windows[p.nest]
	rings := make([]layout, len(p.arrays))
	s.f.Before(loop, func(b *ir.Builder) {
		for i, t := range p.arrays {
			rings[i] = p.ring(b, t)
		}
	})
	done := s.f.AddParam(loop.Body(), ir.I64)
	done.Name = "the rows of " + p.arrays[0].name()
	s.f.AddResult(loop, ir.I64)
	loop.Args = append(slices.Clip(loop.Args), s.f.Int(ir.I64, math.MinInt64/2))
	loop.Flags &^= ir.Independent | ir.Parallel

	s.moveIn(p, 0)
	s.f.Before(p.nest, func(b *ir.Builder) {
		from, to := b.Max(w.start.Emit(b), done), w.end(b)
		for i, t := range p.arrays {
			if !rings[i].array.Def.Has(ir.Uninitialized) {
				t.clearRows(b, rings[i], from, to)
			}
		}
		p.nest.Args[0] = b.Max(p.nest.Args[0], done)
		done = b.Max(done, to)
		if p.nest.Lanes == 0 && len(longLoops(p.nest)) > 0 {
			p.nest.Lanes = 1 // it mostly has one row to do
		}
	})
	end := loop.Body().Terminator()
	end.Args = append(slices.Clip(end.Args), done)
	for i, t := range p.arrays {
		s.relocate(t, rings[i])
		rings[i].array.Def.Flags |= ir.Uninitialized
	}
}

// ring emits an array for as many of t's rows as a window holds. Each starts a cache line.
func (p *placement) ring(b *ir.Builder, t *temporary) layout {
	l, bytes := p.layout(b, t, 1)
	var rows *ir.Value
	rows, l.wrap = period(b, p.windows[p.nest].length.Emit(b))
	if !bytes.IsConst() || bytes.Bits > cacheLine {
		bytes = b.WithInt(ir.And, b.WithInt(ir.Add, bytes, cacheLine-1), -cacheLine)
	}
	if extent := t.grid[0].extent; extent != nil {
		rows = b.Min(rows, b.Max(extent.Emit(b), b.Int(0)))
	}
	l.array, l.strides[0] = t.realloc(b, b.Mul(rows, bytes)), poly.Cache{}.Of(bytes)
	return l
}

// period emits how many rows a ring needs for a window of the given length. It
// is a power of two if that saves a division. Wrap emits a row's place in the ring.
func period(b *ir.Builder, length *ir.Value) (rows *ir.Value, wrap func(b *ir.Builder, row *ir.Value) *ir.Value) {
	const longest = 1 << 48 // no array has more
	if rows = b.Min(b.Max(length, b.Int(1)), b.Int(longest)); rows.IsConst() {
		return rows, func(b *ir.Builder, row *ir.Value) *ir.Value {
			return b.WithInt(ir.Rem, b.Convert(ir.U64, row), int64(rows.Bits))
		}
	}
	rows = b.Apply(ir.Shl, b.Int(1), reduce.CeilLog(b, rows))
	last := b.Sub(rows, b.Int(1))
	return rows, func(b *ir.Builder, row *ir.Value) *ir.Value { return b.And(row, last) }
}

// clearRows zeroes the rows of ring that the given iterations of t's nest would write.
func (t *temporary) clearRows(b *ir.Builder, ring layout, from, to *ir.Value) {
	shift := t.counter(0, nil).Emit(b)
	lo, hi := b.Max(b.Sub(from, shift), b.Int(0)), b.Sub(to, shift)
	if extent := t.grid[0].extent; extent != nil {
		hi = b.Min(hi, extent.Emit(b))
	}
	b.Each(lo, hi, func(row *ir.Value) {
		start := ring.offset(b, []poly.Poly{poly.Atom(row)})
		fill := b.Each(b.Int(0), ring.strides[0].Emit(b), func(at *ir.Value) {
			b.Store(ring.array, b.Add(start, at), b.Func.Zero(ir.U8)).Pos = t.first.op.Pos
		})
		fill.Name, fill.Flags = "byte", ir.Independent
	}).Name = "row"
}
