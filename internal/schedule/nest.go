package schedule

// This file finds its way around a nest of loops.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// shortTrips is the longest loop that counts as part of a body, as it will be unrolled.
const shortTrips = 8

func isShort(loop *ir.Op) bool { return loop.IsShort(shortTrips) }

// isLeaf reports whether loop is innermost, not counting short loops.
func isLeaf(loop *ir.Op) bool {
	return !isShort(loop) && !loop.Contains(func(op *ir.Op) bool { return op.IsLoop() && !isShort(op) })
}

// isFree reports whether loop's iterations can run in any order, and yield nothing.
func isFree(loop *ir.Op) bool {
	return loop.Code == ir.For && loop.Has(ir.Independent) && len(loop.Results) == 0
}

// loopsAround returns the counted loops that enclose op, outermost first, or nil if none does.
func loopsAround(op *ir.Op) (loops []*ir.Op) {
	for _, loop := range op.Block.Loops(nil) {
		if loop.Code.IsCounted() {
			loops = append(loops, loop)
		}
	}
	return loops
}

// loopsFrom returns the counted loops around op, from nest inwards.
func loopsFrom(nest, op *ir.Op) []*ir.Op { return loopsAround(op)[len(loopsAround(nest)):] }

// loopsIn returns the counted loops within op, parents first.
func loopsIn(op *ir.Op) []*ir.Op {
	return op.Find(func(inner *ir.Op) bool { return inner.Code.IsCounted() })
}

// relatives returns the counted loops around op and within it.
func relatives(op *ir.Op) []*ir.Op { return append(loopsAround(op), loopsIn(op)...) }

// longLoops returns the loops within op that are not short, parents first.
func longLoops(op *ir.Op) []*ir.Op { return slices.DeleteFunc(loopsIn(op), isShort) }

// spine returns nest and its long loops, if they are free and each directly holds the next.
func spine(nest *ir.Op) []*ir.Op {
	if loops := append([]*ir.Op{nest}, longLoops(nest)...); isChain(loops) {
		return loops
	}
	return nil
}

func isChain(loops []*ir.Op) bool {
	for k, loop := range loops {
		if !isFree(loop) || k > 0 && loop.Parent() != loops[k-1] {
			return false
		}
	}
	return true
}

func isSpine(op *ir.Op) bool { return op != nil && spine(op) != nil }

func storesIn(op *ir.Op) []*ir.Op { return op.Find((*ir.Op).IsWrite) }

// storeIn returns the first store within op, or nil.
func storeIn(op *ir.Op) *ir.Op {
	if stores := storesIn(op); stores != nil {
		return stores[0]
	}
	return nil
}

func hasUpdate(op *ir.Op) bool {
	return op.Contains(func(inner *ir.Op) bool { return inner.Code == ir.Update })
}
