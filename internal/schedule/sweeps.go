package schedule

// This file recognises an iterated stencil: a time loop around sweeps, nests with
// independent iterations, where each sweep depends only on nearby cells of those before.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	// maxSlope is the radius of the widest stencil that is tiled in time.
	maxSlope = 8
	// maxSweeps bounds the analysis, which compares each sweep with every other.
	maxSweeps = 12
)

// sweeps is the body of a time loop.
type sweeps struct {
	*depend.Scope
	time   *ir.Op
	all    []*sweep
	slopes []int64 // by axis: how far a dependence may reach for each sweep that it spans
}

// A sweep has a position along each axis: first rows, then columns.
type sweep struct {
	nest  *ir.Op
	loops []*ir.Op    // by axis; nil if it keeps to one position, as a boundary does
	at    []poly.Poly // by axis
}

// lean returns how far dependences may reach along an axis in one time step.
func (st *sweeps) lean(axis int) int64 { return st.slopes[axis] * int64(len(st.all)) }

// bounds emits the range that sw covers along an axis.
func (sw *sweep) bounds(b *ir.Builder, axis int) (lo, hi *ir.Value) {
	if loop := sw.loops[axis]; loop != nil {
		return loop.Args[0], loop.Args[1]
	}
	return sw.at[axis].Emit(b), sw.at[axis].Add(one).Emit(b)
}

// sweepsOf analyses time's body along the given number of axes.
func (s *scheduler) sweepsOf(time *ir.Op, axes int) (*sweeps, error) {
	if time.Code != ir.For {
		return nil, fmt.Errorf("loop %s is a reduction or a scan", time.Name)
	}
	if err := reorderable(time); err != nil {
		return nil, err
	}
	st := &sweeps{Scope: s.deps.Within(time), time: time}
	for _, op := range time.Body().Work() {
		switch {
		case isFree(op):
			st.all = append(st.all, &sweep{nest: op, loops: append(depend.FreeNest(op), nil, nil)[:2]})
		case !rereadable(st.Scope)(op):
			return nil, fmt.Errorf("line %d is not a loop with independent iterations", op.Pos.Line)
		}
	}
	if len(st.all) == 0 || len(st.all) > maxSweeps {
		return nil, fmt.Errorf("loop %s must hold from 1 to %d sweeps", time.Name, maxSweeps)
	}
	if hasUpdate(time) {
		return nil, fmt.Errorf("the iterations of a sweep in loop %s update the same cells", time.Name)
	}
	st.placeBoundaries()
	for axis := range axes {
		if err := st.addAxis(axis); err != nil {
			return nil, err
		}
	}
	return st, nil
}

// placeBoundaries gives its row to each sweep that runs along just one.
func (st *sweeps) placeBoundaries() {
	stride := func(sw *sweep) (stride, rest poly.Poly) {
		if store := storeIn(sw.nest); store != nil {
			stride, rest, _ = st.Poly(store.Args[1]).Linear(sw.nest.Index())
		}
		return stride, rest
	}
	deep := slices.IndexFunc(st.all, func(sw *sweep) bool { return sw.loops[1] != nil })
	for _, sw := range st.all {
		sw.at = make([]poly.Poly, 2)
		if deep < 0 || len(longLoops(sw.nest)) >= len(longLoops(st.all[deep].nest)) {
			continue
		}
		own, rest := stride(sw)
		if rows, _ := stride(st.all[deep]); len(rows) > 0 && !own.Equal(rows) {
			rest, _ = rest.Partition(func(v *ir.Value) bool { return !st.time.Defines(v) })
			if row, _ := depend.Divide(rest, rows); !row.Mentions(st.time.Defines) {
				sw.loops, sw.at[0] = []*ir.Op{nil, sw.nest}, row
			}
		}
	}
}

// addAxis finds the slope along an axis.
func (st *sweeps) addAxis(axis int) error {
	for _, sw := range st.all {
		switch loop := sw.loops[axis]; {
		case loop != nil && rectangular(st.time, loop):
			sw.at[axis] = poly.Atom(loop.Index())
		case loop != nil:
			return fmt.Errorf("the bounds of loop %s change within loop %s", loop.Name, st.time.Name)
		case axis > 0:
			return fmt.Errorf("loop %s does not hold just one loop with independent iterations", sw.nest.Name)
		}
	}
	slope := int64(1)
	for i, a := range st.all {
		for j, b := range st.all {
			// exceeds returns a dependence of b on a that is steeper than a slope.
			exceeds := func(slope int64) *depend.Pair {
				return st.Find(st.In(a.nest), st.In(b.nest), func(p *depend.Pair) bool {
					apart := p.Distance(st.time).Scale(int64(len(st.all))).Add(poly.Const(int64(j - i)))
					moved, later := p.Later(b.at[axis]).Sub(a.at[axis]), depend.Below(nil, apart)
					return p.Possible(later, depend.Below(apart.Scale(slope), moved)) ||
						p.Possible(later, depend.Below(apart.Scale(slope), moved.Scale(-1)))
				})
			}
			for ; exceeds(slope) != nil; slope++ {
				if p := exceeds(maxSlope); p != nil {
					return fmt.Errorf("%v, and they may be over %d iterations apart", p, maxSlope)
				}
			}
		}
	}
	st.slopes = append(st.slopes, slope)
	return nil
}
