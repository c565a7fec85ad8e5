package opt

// This file rewrites what would need wide lanes, in loops that a CPU may vectorise:
//
//	max(i64(x) - i64(y), i64(y) - i64(x))  =>  i64(max(x, y) - min(x, y))
//	i32(x) * i32(y) >> 16                  =>  i32(mulhi(x, y))             for 16-bit x and y
//	c ? sum + x : sum                      =>  sum + (c ? x : 0)            in an integer reduction
//	the greatest of all i64(x)             =>  i64(the greatest of all x)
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

// addedTerm returns x if grown is sum + x, where sum is an integer accumulator of the Reduce that holds op. Otherwise it returns nil.
func addedTerm(op *ir.Op, sum, grown *ir.Value) *ir.Value {
	loop := op.Parent()
	if loop.Code != ir.Reduce || !sum.Type.IsInt() || !slices.Contains(loop.Body().Params[1:], sum) || !grown.Is(ir.Add) || !slices.Contains(grown.Def.Args, sum) {
		return nil
	}
	return grown.Arg(1 - slices.Index(grown.Def.Args, sum))
}

func conditionalTerm(b *ir.Builder, op *ir.Op) *ir.Value {
	cond := op.Args[0]
	for k, sum := range op.Args[1:] {
		term := addedTerm(op, sum, op.Args[2-k])
		if term == nil {
			continue
		}
		if k == 0 {
			cond = b.Not(cond)
		}
		if term.IsInt(1) {
			return b.Add(sum, b.Convert(sum.Type, cond))
		}
		return b.Add(sum, b.Select(cond, term, b.Func.Zero(sum.Type)))
	}
	return nil
}

// branchForTerms is conditionalTerm for a branch that must stay one, as it loads its terms.
func branchForTerms(b *ir.Builder, op *ir.Op) (results []*ir.Value, changed bool) {
	if slices.ContainsFunc(op.Regions, (*ir.Block).Breaks) {
		return nil, false
	}
	sums := make([]*ir.Value, len(op.Results))
	for k := range sums {
		for side, arm := range op.Regions {
			same, other := arm.Terminator().Args, op.Regions[1-side].Terminator().Args
			if term := addedTerm(op, same[k], other[k]); term != nil {
				sums[k], same[k], other[k], changed = same[k], b.Func.Zero(term.Type), term, true
				break
			}
		}
	}
	if !changed {
		return nil, false
	}
	results = slices.Clone(reemit(b, op))
	for k, sum := range sums {
		if sum != nil {
			results[k] = b.Add(sum, results[k])
		}
	}
	return results, true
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

// narrowExtremes emits a Reduce with narrower accumulators, if any takes the least or greatest of small numbers.
func narrowExtremes(b *ir.Builder, op *ir.Op, facts *ranges.Facts) (results []*ir.Value, changed bool) {
	n, body, combine := len(op.Results), op.Body(), op.Regions[1]
	results, identities := slices.Clone(op.Results), slices.Clone(op.Args[2:])
	for k, next := range body.Terminator().Args {
		acc, merged := body.Params[1+k], combine.Terminator().Args[k]
		if !next.Is(ir.Min) && !next.Is(ir.Max) || !acc.Type.IsInt() || !slices.Contains(next.Def.Args, acc) || !merged.Is(next.Def.Code) ||
			!slices.Equal(merged.Def.Args, []*ir.Value{combine.Params[k], combine.Params[n+k]}) || usesOf(op, acc, next, merged, combine.Params[k], combine.Params[n+k]) != 5 {
			continue
		}
		side := 1 - slices.Index(next.Def.Args, acc)
		term, types := next.Arg(side), []ir.Type{ir.U8, ir.I8, ir.I16, ir.U16, ir.I32, ir.U32}
		at := slices.IndexFunc(types, func(t ir.Type) bool { return t.Size() < acc.Type.Size() && fits(facts.Of(term), term.Type, t) })
		if at < 0 {
			continue
		}
		t := types[at]
		b.Func.Before(next.Def, func(b *ir.Builder) { next.Def.Args[side] = b.Convert(t, term) })
		op.Results[k], op.Args[2+k], changed = b.Func.NewValue(t), b.Func.Identity(next.Def.Code, t), true
		op.Results[k].Def, acc.Type, next.Type, merged.Type, combine.Params[k].Type, combine.Params[n+k].Type = op, t, t, t, t, t
	}
	if !changed {
		return nil, false
	}
	narrow := ir.NewCloner(b).Op(op).Results
	op.Results = slices.Clone(results)
	for k, wide := range results {
		if results[k] = narrow[k]; narrow[k].Type != wide.Type {
			results[k] = b.Select(b.Lt(op.Args[0], op.Args[1]), b.Convert(wide.Type, narrow[k]), identities[k])
		}
	}
	return results, true
}

// usesOf counts how often the regions of op use any of the values.
func usesOf(op *ir.Op, values ...*ir.Value) (n int) {
	for inner := range op.Nested() {
		for _, arg := range inner.Args {
			if slices.Contains(values, arg) {
				n++
			}
		}
	}
	return n
}
