package opt

// This file shortens the chain of a float sum that keeps its order, where each iteration
// waits for the one before. Adding -0 changes no number, and a product of two float32 is exact:
//
//	s = c ? s + x : s                   =>  s = s + (c ? x : -0)
//	s = fma(float64(a), float64(b), s)  =>  s = s + float64(a)*float64(b)

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// ShortenChains is for the scalars that are left after vectorising, as vectors have masked additions.
func ShortenChains(f *ir.Func) {
	uses := f.UseCounts()
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code == ir.FMA && isWidened(op.Args[0]) && isWidened(op.Args[1]) && op.Args[2].Def == nil && !op.Args[2].IsConst() {
			return []*ir.Value{b.Add(op.Args[2], b.Mul(op.Args[0], op.Args[1]))}, true
		}
		if op.Code != ir.Select || !op.Result().Type.IsFloat() || op.Result().Type.IsVector() {
			return nil, false
		}
		cond, next, sum := op.Args[0], op.Args[1], op.Args[2]
		if next.Def == nil {
			next, sum = sum, next
		}
		// With no other use of the sum, the condition cannot depend on it.
		if sum.Def != nil || sum.IsConst() || uses[sum.ID] != 2 || next.Def == nil || next.ID >= len(uses) || uses[next.ID] != 1 {
			return nil, false
		}
		neutral := neutralOperands(f, next.Def, slices.Index(next.Def.Args, sum))
		if neutral == nil {
			return nil, false
		}
		then, otherwise := next.Def.Args, neutral
		if next != op.Args[1] {
			then, otherwise = otherwise, then
		}
		return []*ir.Value{b.Apply(next.Def.Code, b.SelectAll(cond, then, otherwise)...)}, true
	})
}

func isWidened(v *ir.Value) bool {
	return v.Type == ir.F64 && v.Is(ir.Convert) && v.Arg(0).Type == ir.F32
}

// neutralOperands returns those with which an operation gives its operand k, or nil.
func neutralOperands(f *ir.Func, op *ir.Op, k int) []*ir.Value {
	if k < 0 {
		return nil
	}
	t := op.Args[k].Type
	switch zero, minusZero := f.Zero(t), f.Float(t, math.Copysign(0, -1)); {
	case op.Code == ir.Add && k == 0:
		return []*ir.Value{op.Args[k], minusZero}
	case op.Code == ir.Add && k == 1:
		return []*ir.Value{minusZero, op.Args[k]}
	case op.Code == ir.Sub && k == 0:
		return []*ir.Value{op.Args[k], zero}
	case op.Code == ir.FMA && k == 2:
		return []*ir.Value{minusZero, zero, op.Args[k]}
	}
	return nil
}
