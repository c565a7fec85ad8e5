package schedule

// This file is for nests in which each cell needs the ones above it and to its
// left, as in dynamic programs and Gauss-Seidel sweeps. Neither loop is
// independent, but the tiles of a wave are, and threads can share them:
//
//	0 1 2 3
//	1 2 3 4
//	2 3 4 5
//
// If a cell also needs the one above and to its right, tiles lean to the left and
// each row of them lags further. The cells of a tile can run in waves too, so
// that the processor has several under way at once.

import (
	"cmp"
	"fmt"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// wavefront takes the height and width of a tile. With a third number, it runs
// the cells of each tile in waves, with that many lanes.
func (s *scheduler) wavefront(o operands) error {
	rows, columns := o.loops[0], o.loops[1]
	slope, err := s.slopeOf(rows, columns)
	if err != nil {
		return err
	}
	if len(o.numbers) > 2 {
		if err := checkLanes(o.numbers[2]); err != nil {
			return err
		}
	}
	s.hoist(rows)
	w := waves{rows: rows, columns: columns, slope: slope, height: o.numbers[0], width: o.numbers[1]}
	name, others := rows.Name, relatives(rows)
	s.replace(rows, func(b *ir.Builder) []*ir.Value {
		tiles := w.tiles(b, func(top, left *ir.Value) {
			if len(o.numbers) > 2 {
				rename(s.inWaves(b, w, top, left), name+"_step", others)
				rows.Lanes = int(o.numbers[2])
			} else {
				s.inRows(b, w, top, left)
			}
		})
		rename(tiles, name+"_tile", others)
		rename(tiles.Parent(), name+"_wave", others)
		return nil
	})
	return nil
}

// slopeOf checks the nest, and returns the most columns that a dependence goes back for each row.
func (s *scheduler) slopeOf(rows, columns *ir.Op) (slope int64, err error) {
	if columns.Parent() != rows || !rectangular(rows, columns) {
		return 0, fmt.Errorf("loop %s must be directly within loop %s, and have the same bounds throughout", columns.Name, rows.Name)
	}
	if err := cmp.Or(s.swappable(rows, columns), reorderable(columns), s.alone(rows, columns)); err != nil {
		return 0, err
	}
	scope := s.deps.Within(rows)
	if hasUpdate(rows) {
		return 0, fmt.Errorf("the iterations of loop %s update the same cells", rows.Name)
	}
	for ; ; slope++ {
		p := scope.Find(scope.Accesses, scope.Accesses, func(p *depend.Pair) bool {
			down := p.Distance(rows)
			return p.Possible(depend.Below(nil, down), depend.Below(p.Distance(columns).Add(down.Scale(slope)), nil))
		})
		if p == nil {
			scope.Commit()
			return slope, nil
		}
		if slope == maxSlope {
			return 0, reversed(p)
		}
	}
}

// waves is a nest that is cut into tiles. Each row of a tile starts slope columns before the one above.
type waves struct {
	rows, columns        *ir.Op
	slope, height, width int64
}

// tiles emits a loop over waves, and returns the one within it over their tiles.
func (w waves) tiles(b *ir.Builder, tile func(top, left *ir.Value)) (loop *ir.Op) {
	count := func(loop *ir.Op, extra, size int64) *ir.Value {
		return reduce.CeilDiv(b, b.WithInt(ir.Add, tripsOf(b, loop), extra), b.Int(size))
	}
	top, left := w.rows.Args[0], w.columns.Args[0]
	down, across := count(w.rows, 0, w.height), count(w.columns, w.slope*(w.height-1), w.width)
	lag := 1 + (w.slope*w.height+w.width-1)/w.width
	b.Each(b.Int(0), b.Add(across, b.WithInt(ir.Mul, b.Sub(down, b.Int(1)), lag)), func(wave *ir.Value) {
		lo, hi := inWave(b, wave, lag, b.Int(0), across)
		loop = b.Each(b.Max(lo, b.Int(0)), b.Min(hi, down), func(i *ir.Value) {
			j := b.Sub(wave, b.WithInt(ir.Mul, i, lag))
			tile(b.Add(top, b.WithInt(ir.Mul, i, w.height)), b.Add(left, b.WithInt(ir.Mul, j, w.width)))
		})
		forThreads(loop)
	})
	return loop
}

// inWave emits the range of i for which wave - lag*i is from lo up to hi.
func inWave(b *ir.Builder, wave *ir.Value, lag int64, lo, hi *ir.Value) (from, to *ir.Value) {
	past := func(j *ir.Value) *ir.Value { return b.Add(depend.FloorDiv(b, b.Sub(wave, j), lag), b.Int(1)) }
	return past(hi), past(lo)
}

// inRows emits a tile that runs row by row.
func (s *scheduler) inRows(b *ir.Builder, w waves, top, left *ir.Value) {
	w.rows.Args = []*ir.Value{top, b.Min(w.rows.Args[1], b.Add(top, b.Int(w.height)))}
	w.rows.Flags &^= ir.Threaded
	w.columns.Flags &^= ir.Threaded
	b.Block.Append(w.rows)
	s.f.Before(w.columns, func(b *ir.Builder) {
		start := b.Sub(left, b.WithInt(ir.Mul, b.Sub(w.rows.Index(), top), w.slope))
		w.columns.Args = []*ir.Value{b.Max(w.columns.Args[0], start), b.Min(w.columns.Args[1], b.Add(start, b.Int(w.width)))}
	})
}

// inWaves emits a tile as a loop over its antidiagonals, which it returns. The loop over rows runs along each.
func (s *scheduler) inWaves(b *ir.Builder, w waves, top, left *ir.Value) *ir.Op {
	height, lag := b.Min(b.Sub(w.rows.Args[1], top), b.Int(w.height)), w.slope+1
	return b.Each(b.Int(0), b.Add(height, b.Int(w.width-1)), func(step *ir.Value) {
		wave := b.Add(left, step)
		lo, hi := inWave(b, wave, lag, w.columns.Args[0], w.columns.Args[1])
		from, to := inWave(b, step, 1, b.Int(0), b.Int(w.width))
		w.rows.Args = []*ir.Value{b.Max(b.Max(lo, from), b.Int(0)), b.Min(b.Min(hi, to), height)}
		w.rows.Flags = ir.Independent
		b.Block.Append(w.rows)

		cell := bothBodies(w.rows, w.columns)
		counters := []*ir.Value{w.rows.Index(), w.columns.Index()}
		refill(w.rows, cell)
		s.f.InsertAt(w.rows.Body(), 0, func(b *ir.Builder) {
			substitute(cell, counters, []*ir.Value{b.Add(top, counters[0]), b.Sub(wave, b.WithInt(ir.Mul, counters[0], lag))})
		})
	})
}
