package schedule

// This file is the cost model of stencils: how often a nest reads each cell of
// an array, and what a cell costs to compute. Costs are in vector instructions.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/intset"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	// storageCost is what it takes to store a cell and to bring it back into the first cache.
	storageCost = 4
	// divisionCost is also that of a square root.
	divisionCost = 8
	// maxRecomputed is the most that a GPU thread computes again, rather than wait for memory.
	maxRecomputed = 300
	// maxTaps is the most cells of a stencil that are told apart.
	maxTaps = 512
	// stencilRows is how many rows of a stencil are usually jammed, if their code stays within costPerRegister.
	stencilRows     = 4
	costPerRegister = 12
)

// inlineIfCheap inlines the temporaries of nest, if that pays for all of them.
func (s *scheduler) inlineIfCheap(nest *ir.Op) {
	stores := temporariesOf(nest)
	if stores == nil || spine(nest) == nil || nest.Effects()&ir.Faults != 0 {
		return
	}
	var cells float64 // that are computed for each one that would be stored
	for _, store := range stores {
		t, err := s.temporaryOf(store)
		if err != nil {
			return
		}
		n, ok := s.demand(t)
		if cells = max(cells, n); !ok {
			return
		}
	}
	each, arrays := bodyCost(nest)-float64(len(stores)), float64(len(stores))
	budget := each + arrays*(storageCost+cells)
	if s.machine.GPU {
		budget = max(budget, maxRecomputed)
	}
	if cells*each <= budget && (cells <= 1 || nest.Size() <= maxFusedSize/stencilRows) {
		for _, store := range stores {
			s.issue(store, "inline")
		}
	}
}

// bodyCost returns the cost of one point of nest.
func bodyCost(nest *ir.Op) (total float64) {
	polys := poly.Cache{}
	for op := range nest.Nested() {
		cost := 1.0
		switch {
		case op.Regions != nil, op.Code == ir.Yield, op.Code == ir.Bitcast:
			continue
		case len(op.Results) == 1 && isIndexType(op.Result().Type) && !polys.Of(op.Result()).Mentions(isData):
			continue // part of an address
		case op.Code == ir.Convert:
			cost = 0.25
		case op.Code == ir.Sqrt, (op.Code == ir.Div || op.Code == ir.Rem) && (op.Result().Type.IsFloat() || !op.Args[1].IsConst()):
			cost = divisionCost
		}
		for _, loop := range loopsFrom(nest, op) {
			if trips, _ := loop.ConstantTrips(); isShort(loop) {
				cost *= float64(trips)
			}
		}
		total += cost
	}
	return total
}

// isData reports whether an atom is neither a counter, an argument nor a clamp.
func isData(v *ir.Value) bool {
	return !depend.IsCounter(v) && !v.Is(ir.Param) && !v.Is(ir.Min) && !v.Is(ir.Max)
}

// demand returns how many cells the readers of t would compute for each that t has, if they
// computed their own. It fails if that has no bound, or they do not read along the rows.
func (s *scheduler) demand(t *temporary) (cells float64, ok bool) {
	dims := slices.DeleteFunc(slices.Clone(t.loops()), func(d dimension) bool { return isShort(d.loop) })
	readers := map[*ir.Op]*stencil{}
	for _, read := range t.reads {
		reader := read.op.AncestorIn(t.nest.Block)
		loops := slices.DeleteFunc(loopsFrom(t.nest, read.op), isShort)
		if len(loops) != len(dims) || len(dims) != len(spine(t.nest)) || s.isManual(reader) {
			return 0, false
		}
		if readers[reader] == nil {
			readers[reader] = newStencil()
		}
		if !readers[reader].add(t.Scope, read.op, read.at[:len(dims)], loops) {
			return 0, false
		}
	}
	for reader, st := range readers {
		taps := float64(len(st.taps))
		if !s.machine.GPU && len(spine(reader)) > 1 {
			taps -= float64(st.reused()) * (stencilRows - 1) / stencilRows
		}
		cells += taps / st.spacing
	}
	return cells, true
}

// A stencil is the cells that one point of a nest reads.
type stencil struct {
	taps    map[tap]bool
	rowStep int64   // the rows that go by for each iteration of the outer loop
	spacing float64 // the cells that go by for each point
}

// A tap is a cell, with the constant part of its first subscript set apart.
type tap struct {
	row  int64
	rest string
}

func newStencil() *stencil { return &stencil{taps: map[tap]bool{}} }

// add adds the cells of a read whose subscripts should each move with one of loops, in order.
func (st *stencil) add(scope *depend.Scope, read *ir.Op, at []poly.Poly, loops []*ir.Op) bool {
	at, st.spacing = slices.Clone(at), 1
	for k, loop := range loops {
		at[k] = unclamped(scope, at[k], scope.Varies)
		step, rest := factor(at[k], loop.Index())
		if step == 0 || rest.Mentions(func(v *ir.Value) bool {
			counted := depend.CountedBy(v)
			return scope.Varies(v) && (counted == nil || !isShort(counted))
		}) {
			return false
		}
		if st.spacing *= float64(max(step, -step)); k == 0 {
			st.rowStep = step
		}
	}
	return st.enumerate(at, slices.DeleteFunc(loopsAround(read), func(loop *ir.Op) bool { return !isShort(loop) || !scope.Varies(loop.Index()) }))
}

func (st *stencil) enumerate(at []poly.Poly, short []*ir.Op) bool {
	if len(short) == 0 {
		row, rest := at[0].Constant()
		st.taps[tap{row, fmt.Sprint(rest, at[1:])}] = true
		return len(st.taps) <= maxTaps
	}
	counter, lo, hi := short[0].Index(), int64(short[0].Args[0].Bits), int64(short[0].Args[1].Bits)
	for i := lo; i < hi; i++ {
		fixed, moves := make([]poly.Poly, len(at)), false
		for k := range at {
			step, rest := factor(at[k], counter)
			fixed[k], moves = rest.Add(poly.Const(step*i)), moves || step != 0
		}
		if !st.enumerate(fixed, short[1:]) {
			return false
		}
		if !moves {
			break
		}
	}
	return true
}

// reused counts the taps that the next row reads too.
func (st *stencil) reused() (n int) {
	for t := range st.taps {
		if st.taps[tap{t.row + st.rowStep, t.rest}] {
			n++
		}
	}
	return n
}

// rowsToJam returns how many iterations of nest should run together, as each reads much that the next does.
func (s *scheduler) rowsToJam(nest *ir.Op, most int) int {
	loops := spine(nest)
	if len(loops) < 2 || storeIn(nest) == nil || nest.Effects()&^(ir.Reads|ir.Writes) != 0 {
		return 1
	}
	leaf := loops[len(loops)-1]
	if !rectangular(nest, leaf) || s.interiorOf(leaf) != nil {
		return 1
	}
	n := min(stencilRows, most)
	switch accesses, reused := s.overlap(nest, leaf); {
	case reused < 2 || 4*reused < accesses:
		return 1
	case reused > stencilRows:
		n = most
	}
	for n > 1 && float64(n)*bodyCost(nest) > float64(costPerRegister*s.machine.VectorRegisters) {
		n /= 2
	}
	return n
}

// overlap counts the cells that a point of leaf touches, and those that the next
// row reads too. There are none of those unless leaf walks along the rows.
func (s *scheduler) overlap(rows, leaf *ir.Op) (accesses, reused int) {
	scope, arrays := s.deps.Within(rows), map[*ir.Value]*stencil{}
	for _, a := range scope.Accesses {
		stride, _, _ := a.Offset.Linear(rows.Index())
		step, _, _ := a.Offset.Linear(leaf.Index())
		if _, along := step.Int(); !along || a.Op.Code == ir.Update {
			return 0, 0
		}
		if a.Writes() {
			accesses++
		} else if len(stride) > 0 && !stride.Mentions(scope.Varies) {
			if arrays[a.Base] == nil {
				arrays[a.Base] = newStencil()
			}
			arrays[a.Base].add(scope, a.Op, rowAndColumn(a.Offset, stride), []*ir.Op{rows})
		}
	}
	for _, st := range arrays {
		accesses, reused = accesses+len(st.taps), reused+st.reused()
	}
	return accesses, reused
}

// rowAndColumn splits an offset into the nearest multiple of stride and the rest.
func rowAndColumn(offset, stride poly.Poly) []poly.Poly {
	row, column := depend.Divide(offset, stride)
	lead := magnitude(stride)
	for _, t := range column {
		if slices.Equal(t.Atoms, lead.Atoms) {
			row = row.Add(poly.Const(intset.FloorDiv(2*t.Coef+lead.Coef, 2*max(lead.Coef, 1))))
		}
	}
	return []poly.Poly{row, offset.Sub(row.Mul(stride))}
}
