package schedule

// This file tiles an iterated stencil in time, by split tiling (Krishnamoorthy et al., PLDI 2007).
// A band of time steps runs in two rounds, whose tiles are independent:
//
//	time ▲  \ 2 /        \ 2 /      First the trapezoids, which lose a few rows on
//	     │   \ /    1     \ /  1    each side with every sweep; then the triangles
//	     └────┴────────────┴──► rows   between them.
//
// A tile goes through its rows, and through its columns if asked, in blocks that
// lean backwards in time. So a block finds in the cache what the sweep before
// has just written. Nothing is computed twice.

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// rowsPerReach is how much wider than a triangle a tile should be, as triangles fetch their rows again.
const rowsPerReach = 16

// timeTile takes the most steps in a band, then the rows and perhaps the columns of a block.
func (s *scheduler) timeTile(o operands) (err error) {
	time := o.loops[0]
	var st *sweeps
	if !s.attempt(time, func() bool {
		s.shareScratch(time)
		st, err = s.sweepsOf(time, len(o.numbers)-1)
		return err == nil
	}) {
		return cmp.Or(err, errors.New("too many other schedules have been tried"))
	}
	if err := s.renumberable(time); err != nil {
		return err
	}
	st.Commit()
	s.hoist(time)
	s.replace(time, func(b *ir.Builder) []*ir.Value {
		t := timeTiler{scheduler: s, Builder: b, sweeps: st, block: o.numbers[1:], relatives: relatives(time)}
		t.bands(o.numbers[0])
		return nil
	})
	return nil
}

// shareScratch makes once, before the loop, each array that every step makes and fills.
func (s *scheduler) shareScratch(time *ir.Op) {
	for _, op := range time.Body().Work() {
		if op.Code == ir.Alloc && op.Has(ir.Uninitialized) && !op.Has(ir.Escapes) && invariant(time, op.Args[0]) {
			s.hoist(time)
			op.Remove()
			s.f.Before(time, func(b *ir.Builder) { b.Block.Append(op) })
			time.Flags &^= ir.Independent | ir.Threaded
		}
	}
}

type timeTiler struct {
	*scheduler
	*ir.Builder
	*sweeps
	block     []int64 // its sides
	relatives []*ir.Op
}

// each emits a loop that is named after the time loop.
func (t *timeTiler) each(suffix string, n *ir.Value, body func(i *ir.Value)) *ir.Op {
	loop := t.Each(t.Int(0), n, body)
	rename(loop, fmt.Sprintf("%s_%s", t.time.Name, suffix), t.relatives)
	return loop
}

// blocks emits a loop over the starts of blocks of the given size.
func (t *timeTiler) blocks(suffix string, lo, length, size *ir.Value, body func(start *ir.Value)) {
	t.each(suffix, reduce.CeilDiv(t.Builder, length, size), func(i *ir.Value) { body(t.Add(lo, t.Mul(i, size))) })
}

// extent emits where the sweeps start along an axis, and how far they go.
func (t *timeTiler) extent(axis int) (lo, length *ir.Value) {
	lo, hi := t.all[0].bounds(t.Builder, axis)
	for _, sw := range t.all[1:] {
		from, to := sw.bounds(t.Builder, axis)
		lo, hi = t.Min(lo, from), t.Max(hi, to)
	}
	return lo, t.Trips(lo, hi)
}

// bands chooses the sizes at run time: there must be a tile for each thread,
// and a band must end before its trapezoids do.
func (t *timeTiler) bands(mostSteps int64) {
	first, end := t.time.Args[0], t.time.Args[1]
	lo, rows := t.extent(0)
	loss := 2 * t.lean(0)
	wanted := t.Int(rowsPerReach * max(loss*mostSteps, t.block[0]))
	width := t.Max(t.stripLength(t.Builder, rows, wanted), t.Int(max(loss, t.block[0], minStrip)))
	total := t.Max(t.Sub(end, first), t.Int(1))
	steps := t.Min(t.WithInt(ir.Div, width, loss), t.Int(mostSteps))
	steps = reduce.CeilDiv(t.Builder, total, reduce.CeilDiv(t.Builder, total, steps))
	tiles := reduce.CeilDiv(t.Builder, rows, width)

	t.blocks("band", first, t.Trips(first, end), steps, func(start *ir.Value) {
		t.time.Args[0], t.time.Args[1] = start, t.Min(t.Add(start, steps), end)
		t.each("round", t.Int(2), func(round *ir.Value) {
			upright := t.Eq(round, t.Int(0))
			forThreads(t.each("tile", tiles, func(tile *ir.Value) {
				// The half triangles at the two ends make up one tile.
				parts := t.Max(t.Sub(t.Add(round, t.Int(1)), tile), t.Int(1))
				t.each("part", parts, func(part *ir.Value) {
					t.tile(upright, t.Add(lo, t.Mul(t.Add(tile, t.Mul(part, tiles)), width)), width, steps)
				})
			}))
		})
	})
}

// tile emits the trapezoid that starts at row left, or the triangle that opens there.
func (t *timeTiler) tile(upright, left, width, steps *ir.Value) {
	right := t.Select(upright, t.Add(left, width), left)
	inwards := t.Select(upright, t.Int(t.slopes[0]), t.Int(-t.slopes[0]))
	rows := func(corner ...*ir.Value) {
		length := t.Select(upright, width, t.WithInt(ir.Mul, steps, 2*t.lean(0)))
		t.blocks("rows", left, length, t.Int(t.block[0]), func(row *ir.Value) {
			t.Block.Append(t.time)
			t.confine(append([]*ir.Value{row}, corner...), left, right, inwards)
		})
	}
	if len(t.block) == 1 {
		rows()
		return
	}
	lo, columns := t.extent(1)
	t.blocks("columns", lo, t.Add(columns, t.WithInt(ir.Mul, steps, t.lean(1))), t.Int(t.block[1]), func(column *ir.Value) { rows(column) })
}

// confine keeps each sweep to the block at corner, and within the tile's sides.
func (t *timeTiler) confine(corner []*ir.Value, left, right, inwards *ir.Value) {
	for k, sw := range t.all {
		t.replace(sw.nest, func(b *ir.Builder) []*ir.Value {
			step := b.Sub(t.time.Index(), t.time.Args[0])
			age := b.WithInt(ir.Add, b.WithInt(ir.Mul, step, int64(len(t.all))), int64(k))
			runs := b.Func.Bool(true)
			for axis, start := range corner {
				lo, hi := sw.bounds(b, axis)
				start = b.Sub(start, b.WithInt(ir.Mul, age, t.slopes[axis]))
				lo, hi = b.Max(lo, start), b.Min(hi, b.WithInt(ir.Add, start, t.block[axis]))
				if axis == 0 {
					lo, hi = b.Max(lo, b.Add(left, b.Mul(age, inwards))), b.Min(hi, b.Sub(right, b.Mul(age, inwards)))
				}
				if loop := sw.loops[axis]; loop != nil {
					loop.Args[0], loop.Args[1], loop.Flags = lo, hi, loop.Flags&^ir.Threaded
				} else {
					runs = b.And(runs, b.Lt(lo, hi))
				}
			}
			if runs.IsConst() {
				b.Block.Append(sw.nest)
			} else {
				b.When(runs, func() { b.Block.Append(sw.nest) })
			}
			return nil
		})
	}
}

// forThreads marks a loop over independent tiles, which are too unlike to share vectors.
func forThreads(tiles *ir.Op) { tiles.Flags, tiles.Lanes = ir.Independent|ir.Threaded, 1 }
