package cpu

// A float sum that keeps its order takes as long as the chain from one total to
// the next. This file shortens that chain, without changing a bit:
//
//	select(c, s+x, s)                =>  s + select(c, x, -0)
//	fma(float64(a), float64(b), s)   =>  s + float64(a)*float64(b)   // of two float32, so the product is exact

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// ShortenChains is the pass.
func ShortenChains(f *ir.Func) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		var shorter *ir.Value
		switch {
		case op.Code == ir.FMA && isTotal(op.Args[2]) && isWidened(op.Args[0]) && isWidened(op.Args[1]):
			shorter = b.Add(op.Args[2], b.Mul(op.Args[0], op.Args[1]))
		case op.Code == ir.Select:
			if cond, on, off := op.Args[0], op.Args[1], op.Args[2]; isTotal(off) {
				shorter = addOnlyIf(b, off, on, func(x, zero *ir.Value) *ir.Value { return b.Select(cond, x, zero) })
			} else if isTotal(on) {
				shorter = addOnlyIf(b, on, off, func(x, zero *ir.Value) *ir.Value { return b.Select(cond, zero, x) })
			}
		}
		return []*ir.Value{shorter}, shorter != nil
	})
}

// isTotal reports whether v is a scalar float that a loop carries.
func isTotal(v *ir.Value) bool {
	return v.Type.IsFloat() && !v.Type.IsVector() && v.Def == nil && !v.IsConst() && v.Block().Parent.IsLoop()
}

func isWidened(v *ir.Value) bool {
	return v.Is(ir.Convert) && v.Arg(0).Type == ir.F32 && v.Type == ir.F64
}

// addOnlyIf returns sum again with its terms passed through choose, or nil unless it adds to total.
func addOnlyIf(b *ir.Builder, total, sum *ir.Value, choose func(x, zero *ir.Value) *ir.Value) *ir.Value {
	zero, minusZero := b.Func.Zero(total.Type), b.Func.Float(total.Type, math.Copysign(0, -1))
	switch {
	case sum.Is(ir.Add) && slices.Contains(sum.Def.Args, total):
		return b.Add(total, choose(sum.Arg(1-slices.Index(sum.Def.Args, total)), minusZero))
	case sum.Is(ir.Sub) && sum.Arg(0) == total:
		return b.Sub(total, choose(sum.Arg(1), zero))
	case sum.Is(ir.FMA) && sum.Arg(2) == total:
		return b.Apply(ir.FMA, choose(sum.Arg(0), minusZero), choose(sum.Arg(1), zero), total)
	}
	return nil
}
