package opt

// This file replaces short loops with constant bounds by copies of their bodies.

import "github.com/weft-go/weft/internal/ir"

const (
	maxUnrolledTrips = 16
	maxUnrolledSize  = 640 // operations, before they are simplified
)

// Unroll fully unrolls small loops of constant length, innermost first, unless
// a schedule has chosen them for lanes or threads.
func Unroll(f *ir.Func) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		trips, ok := unrollable(op)
		if !ok {
			return nil, false
		}
		carried := op.Args[2:]
		for k := range trips {
			index := b.Add(op.Args[0], b.Int(k))
			carried = b.Inline(op.Body(), append([]*ir.Value{index}, carried...)...)
		}
		return carried, true
	})
}

func unrollable(op *ir.Op) (trips int64, ok bool) {
	serial := op.Code == ir.For || op.Code == ir.Reduce && op.Has(ir.Exact)
	if !serial || op.Imm != 1 || op.Lanes > 1 || op.Has(ir.Threaded) || breaks(op.Body()) {
		return 0, false
	}
	lo, okLo := op.Args[0].Int()
	hi, okHi := op.Args[1].Int()
	if trips = hi - lo; !okLo || !okHi || hi < lo || uint64(trips) > maxUnrolledTrips {
		return 0, false
	}
	if trips > 1 && hasLoop(op) { // the copies would gain nothing, and would hide a nest
		return 0, false
	}
	return trips, trips <= 1 || trips*int64(size(op)) <= maxUnrolledSize
}

func hasLoop(op *ir.Op) bool {
	for inner := range op.Nested() {
		if inner.Code.IsLoop() {
			return true
		}
	}
	return false
}

// size counts the operations within op.
func size(op *ir.Op) int {
	n := 0
	for range op.Nested() {
		n++
	}
	return n
}
