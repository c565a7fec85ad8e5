package opt

// This file rewrites what would need wide lanes, in loops that a CPU may vectorise:
//
//	max(i64(x) - i64(y), i64(y) - i64(x))  =>  i64(max(x, y) - min(x, y))
//	i32(x) * i32(y) >> 16                  =>  i32(mulhi(x, y))             for 16-bit x and y
//	c ? sum + x : sum                      =>  sum + (c ? x : 0)            in an integer reduction

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// ShortenLanes goes before Narrow, which cancels the conversions that it leaves.
func ShortenLanes(f *ir.Func) {
	var facts ranges.Facts
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if !op.Code.IsArithmetic() || !op.Result().Type.IsInt() || !mayVectorize(op.EnclosingLoop()) {
			return nil, false
		}
		var v *ir.Value
		switch op.Code {
		case ir.Max:
			v = narrowDistance(b, op)
		case ir.Shr:
			v = upperHalf(b, op, &facts)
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
	if !d.Type.IsSigned() || !d.Is(ir.Sub) || !op.Args[1].Is(ir.Neg) || op.Args[1].Arg(0) != d {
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

func conditionalTerm(b *ir.Builder, op *ir.Op) *ir.Value {
	cond, loop := op.Args[0], op.Parent()
	for k, sum := range op.Args[1:] {
		grown := op.Args[2-k]
		if loop.Code != ir.Reduce || !slices.Contains(loop.Body().Params[1:], sum) || !grown.Is(ir.Add) || !slices.Contains(grown.Def.Args, sum) {
			continue
		}
		if k == 0 {
			cond = b.Not(cond)
		}
		term := grown.Arg(1 - slices.Index(grown.Def.Args, sum))
		if term.IsInt(1) {
			return b.Add(sum, b.Convert(sum.Type, cond))
		}
		return b.Add(sum, b.Select(cond, term, b.Func.Zero(sum.Type)))
	}
	return nil
}
