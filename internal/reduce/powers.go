package reduce

// This file rounds the sizes of pieces of work.

import "github.com/weft-go/weft/internal/ir"

// FloorPower emits the greatest power of two that is at most n >= 1.
func FloorPower(b *ir.Builder, n *ir.Value) *ir.Value {
	return b.Apply(ir.Shl, b.Int(1), b.Sub(b.Int(63), b.Apply(ir.LeadingZeros, n)))
}

// CeilLog emits the least k for which 2^k >= n, given that n >= 1.
func CeilLog(b *ir.Builder, n *ir.Value) *ir.Value {
	return b.Sub(b.Int(64), b.Apply(ir.LeadingZeros, b.WithInt(ir.Sub, n, 1)))
}

// CeilDiv emits n/d rounded up, for n >= 0 and d >= 1.
func CeilDiv(b *ir.Builder, n, d *ir.Value) *ir.Value {
	return b.Apply(ir.Div, b.Add(n, b.WithInt(ir.Sub, d, 1)), d)
}
