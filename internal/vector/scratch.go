package vector

// This file lets each lane have a slice of its own, as when every iteration
// transforms a frame or fills a table in scratch memory. Such vectors pay only if
// there are enough iterations, and if the lanes' slices stay in the cache together.

import "github.com/weft-go/weft/internal/ir"

func isLargeArray(op *ir.Op) bool {
	return op.Code == ir.Alloc && (!op.Args[0].IsConst() || op.Args[0].Bits > ir.MaxFrameArray/2)
}

// mayRepeatInLanes reports whether the size of a large array can be tested before the loop.
func (a *variance) mayRepeatInLanes(array *ir.Op) bool {
	return a.loop.Code != ir.Scan && !a.loop.Defines(array.Args[0])
}

// arraysFit emits the test of whether the large arrays of all lanes stay in the cache.
func (v *vectorizer) arraysFit(b *ir.Builder) *ir.Value {
	const mostBytes = 1 << 30 // so that 32 bits index them
	fit := b.Func.Bool(true)
	for _, array := range v.largeArrays {
		most := min(4*v.machine.L2, mostBytes) / v.loop.Lanes / len(v.largeArrays)
		fit = b.And(fit, b.Le(b.Convert(ir.U64, array.Args[0]), b.Func.Int(ir.U64, int64(most))))
	}
	return fit
}
