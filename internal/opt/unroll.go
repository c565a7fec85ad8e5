package opt

// This file copies loop bodies: all iterations of a short loop with constant
// bounds, and two at a time of a loop that swaps arrays.

import (
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

const (
	maxUnrolledTrips = 16
	maxUnrolledSize  = 640 // operations, before they are simplified
	freeingFactor    = 6   // on that, for a loop that keeps a small array in memory
)

// Unroll fully unrolls small loops of constant length, innermost first, unless
// a schedule has chosen them for lanes or threads, or they hold a loop that stays.
func Unroll(f *ir.Func) { UnrollLonger(f, func(*ir.Op) int64 { return 0 }) }

// UnrollLonger is Unroll, but lets a loop have as many iterations as most says, if that is more.
func UnrollLonger(f *ir.Func, most func(loop *ir.Op) int64) {
	for unrollTriangles(f) {
		Clean(f)
	}
	counts := constantTrips(f, most)
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		trips, ok := counts[op]
		if !ok || trips > 1 && (op.HasLoop() || !isWorthUnrolling(op, trips)) {
			return nil, false
		}
		return unrolled(b, op, trips), true
	})
}

// FreeArrays turns small local arrays into values, and unrolls just the loops that
// stand in the way. It is for code that is cleaned but not yet optimised.
func FreeArrays(f *ir.Func) {
	for changed := true; changed; {
		chosen := constantTrips(f, func(*ir.Op) int64 { return 0 })
		maps.DeleteFunc(chosen, func(loop *ir.Op, trips int64) bool {
			isPromised := loop.Has(ir.Parallel) && !loop.Has(ir.Derived)
			return isPromised || loop.HasLoop() || !indexesSmallArray(loop) || !isWorthUnrolling(loop, trips)
		})
		if changed = len(chosen) > 0; changed {
			ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
				if trips, ok := chosen[op]; ok {
					return unrolled(b, op, trips), true
				}
				return nil, false
			})
			Clean(f)
		}
		if promoteArrays(f) {
			changed = true
			Clean(f)
		}
	}
}

func isWorthUnrolling(loop *ir.Op, trips int64) bool {
	total := trips * int64(loop.Body().Size())
	return total <= maxUnrolledSize || total <= freeingFactor*maxUnrolledSize && indexesSmallArray(loop)
}

// indexesSmallArray reports whether a loop's counter picks the cells of an array
// that could otherwise live in values, as the weights of a spline could.
func indexesSmallArray(loop *ir.Op) bool {
	polys := poly.Cache{}
	for op := range loop.Nested() {
		if !op.IsAccess() || !op.Args[0].Is(ir.Alloc) {
			continue
		}
		bytes, isFixed := op.Args[0].Arg(0).Int()
		counted, rest := polys.Of(op.Args[1]).Partition(func(v *ir.Value) bool { return v == loop.Index() })
		if _, isConstant := rest.Int(); isFixed && bytes <= maxPromotedCells*int64(op.AccessType().Size()) && len(counted) > 0 && isConstant {
			return true
		}
	}
	return false
}

func unrolled(b *ir.Builder, loop *ir.Op, trips int64) (results []*ir.Value) {
	carried := loop.Args[2:]
	for k := range trips {
		carried = iteration(b, loop, b.Add(loop.Args[0], b.Int(k)), carried)
	}
	return carried
}

// iteration emits one of loop, and returns what it hands to the next.
func iteration(b *ir.Builder, loop *ir.Op, index *ir.Value, carried []*ir.Value) []*ir.Value {
	return b.Inline(loop.Body(), append([]*ir.Value{index}, carried...)...)
}

// mayUnroll reports whether op is a loop that its body's copies can stand for.
func mayUnroll(op *ir.Op) bool {
	serial := op.Code == ir.For || op.Code == ir.Reduce && op.Has(ir.Exact)
	return serial && op.Imm == 1 && op.Lanes <= 1 && !op.Has(ir.Threaded) && !op.Body().Breaks()
}

// unrollTriangles unrolls each loop whose counter is all that keeps the loops
// within it from being unrolled, as in a small sort. It reports whether there was one.
func unrollTriangles(f *ir.Func) (changed bool) {
	ir.RewriteOuterFirst(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		trips, isConstant := op.ConstantTrips()
		if !isConstant || !mayUnroll(op) {
			return nil, false
		}
		t := triangle{polys: poly.Cache{}, counters: map[*ir.Value]int64{}}
		if !t.fits(op) || !t.isRagged {
			return nil, false
		}
		changed = true
		return unrolled(b, op, trips), true
	})
	return changed
}

// A triangle follows a nest through all its iterations.
type triangle struct {
	polys    poly.Cache
	counters map[*ir.Value]int64
	size     int
	isRagged bool // some bound is not constant
}

// fits reports whether op can be unrolled completely.
func (t *triangle) fits(op *ir.Op) bool {
	lo, hi, okLo, okHi := int64(0), int64(1), true, true
	if op.IsLoop() {
		if !mayUnroll(op) {
			return false
		}
		lo, okLo = t.value(op.Args[0])
		hi, okHi = t.value(op.Args[1])
	}
	if t.size++; !okLo || !okHi || hi-lo > maxUnrolledTrips || t.size > maxUnrolledSize {
		return false
	}
	for _, region := range op.Regions {
		for i := lo; i < hi; i++ {
			if op.IsLoop() {
				t.counters[op.Index()] = i
			}
			if slices.ContainsFunc(region.Ops, func(inner *ir.Op) bool { return !t.fits(inner) }) {
				return false
			}
		}
	}
	return true
}

func (t *triangle) value(bound *ir.Value) (n int64, ok bool) {
	t.isRagged = t.isRagged || !bound.IsConst()
	n, ok = t.polys.Of(bound).Substitute(func(atom *ir.Value) poly.Poly {
		if i, known := t.counters[atom]; known {
			return poly.Const(i)
		}
		return poly.Atom(atom)
	}).Int()
	return n, ok && n == int64(int32(n))
}

// constantTrips finds the loops that may be unrolled, windows such as x-1 to x+1 included.
func constantTrips(f *ir.Func, most func(loop *ir.Op) int64) map[*ir.Op]int64 {
	counts, polys, windows := map[*ir.Op]int64{}, poly.Cache{}, false
	for op := range f.Body.All() {
		if !mayUnroll(op) {
			continue
		}
		if trips, ok := polys.Of(op.Args[1]).Sub(polys.Of(op.Args[0])).Int(); ok && uint64(trips) <= uint64(max(most(op), maxUnrolledTrips)) {
			counts[op] = trips
			windows = windows || !op.Args[0].IsConst() || int64(op.Args[1].Bits) < int64(op.Args[0].Bits)
		}
	}
	if windows { // the upper bound may have wrapped
		ranges.Walk(f, func(op *ir.Op, facts *ranges.Facts) {
			if _, ok := counts[op]; ok && !facts.AtMost(op.Args[0], op.Args[1], 0) {
				delete(counts, op)
			}
		})
	}
	return counts
}
