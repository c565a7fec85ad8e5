package opt

// This file rewrites what would need wide lanes, in loops that a CPU may vectorise:
//
//	max(i64(x) - i64(y), i64(y) - i64(x))  =>  i64(max(x, y) - min(x, y))
//	i32(x) * i32(y) >> 16                  =>  i32(mulhi(x, y))             for 16-bit x and y
//	f32(i64(x))                            =>  trunc(x), within the limits of an i64

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// ShortenLanes goes before Narrow, which cancels the conversions that it leaves.
func ShortenLanes(f *ir.Func) {
	var facts ranges.Facts
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code == ir.Reduce && op.Has(ir.Exact) && mayVectorize(op) {
			return narrowExtremes(b, op, &facts)
		}
		if op.Code == ir.If && mayVectorize(op.EnclosingLoop()) {
			return branchForTerms(b, op)
		}
		if !op.Code.IsArithmetic() || !mayVectorize(op.EnclosingLoop()) {
			return nil, false
		}
		var v *ir.Value
		switch op.Code {
		case ir.Max:
			v = narrowDistance(b, op)
		case ir.Shr:
			v = upperHalf(b, op, &facts)
		case ir.Convert:
			v = wholePart(b, op)
		case ir.Select:
			v = conditionalTerm(b, op)
		}
		return []*ir.Value{v}, v != nil
	})
}

// widenedInteger returns the narrower integer that v converts, or nil.
func widenedInteger(v *ir.Value) *ir.Value {
	if v.Is(ir.Convert) && v.Arg(0).Type.IsInt() && v.Arg(0).Type.Size() < v.Type.Size() {
		return v.Arg(0)
	}
	return nil
}

func narrowDistance(b *ir.Builder, op *ir.Op) *ir.Value {
	d := op.Args[0]
	if !op.IsAbs() || !d.Is(ir.Sub) {
		return nil
	}
	x, y := widenedInteger(d.Arg(0)), widenedInteger(d.Arg(1))
	if x == nil || y == nil || x.Type != y.Type {
		return nil
	}
	return b.Convert(d.Type, b.Convert(x.Type.Unsigned(), b.Sub(b.Max(x, y), b.Min(x, y))))
}

func upperHalf(b *ir.Builder, op *ir.Op, facts *ranges.Facts) *ir.Value {
	const half = 16
	product := op.Args[0]
	n, isConstant := op.Args[1].Int()
	if !isConstant || n < half || n >= 2*half || !product.Is(ir.Mul) || !facts.IsExact(product) {
		return nil
	}
	for _, t := range [...]ir.Type{ir.I16, ir.U16} {
		tooWide := func(v *ir.Value) bool {
			narrow := widenedInteger(v)
			return !fits(facts.Of(v), v.Type, t) || op.EnclosingLoop().Defines(v) && (narrow == nil || narrow.Type.Size() > t.Size())
		}
		if !slices.ContainsFunc(product.Def.Args, tooWide) {
			high := b.Apply(ir.MulHi, b.Convert(t, product.Arg(0)), b.Convert(t, product.Arg(1)))
			return b.Convert(product.Type, b.WithInt(ir.Shr, high, n-half))
		}
	}
	return nil
}

func wholePart(b *ir.Builder, op *ir.Op) *ir.Value {
	n, t := op.Args[0], op.Result().Type
	if !t.IsFloat() || n.Type != ir.I64 || !n.Is(ir.Convert) || n.Arg(0).Type != t {
		return nil
	}
	x, zero := n.Arg(0), b.Func.Zero(t)
	whole := b.Min(b.Max(b.Apply(ir.Trunc, x), b.Func.Float(t, math.MinInt64)), b.Func.Float(t, -math.MinInt64))
	return b.Select(b.Eq(x, x), b.Add(whole, zero), zero) // an integer is never NaN or -0
}
