package opt

// This file is the part of ShortenLanes that keeps wide accumulators from widening their terms:
//
//	c ? sum + x : sum           =>  sum + (c ? x : 0)
//	the greatest of all i64(x)  =>  i64(the greatest of all x)

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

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

// narrowExtremes emits a Reduce with narrower accumulators, if any takes the least or greatest of small numbers.
func narrowExtremes(b *ir.Builder, op *ir.Op, facts *ranges.Facts) (results []*ir.Value, changed bool) {
	n, body, combine := len(op.Results), op.Body(), op.Regions[1]
	results, identities := slices.Clone(op.Results), slices.Clone(op.Args[2:])
	for k, next := range body.Terminator().Args {
		acc, merged := body.Params[1+k], combine.Terminator().Args[k]
		chain := []*ir.Value{acc, next, merged, combine.Params[k], combine.Params[n+k]} // all that has the accumulator's type
		isExtreme := acc.Type.IsInt() && (next.Is(ir.Min) || next.Is(ir.Max)) && slices.Contains(next.Def.Args, acc)
		if !isExtreme || !merged.Is(next.Def.Code) || !slices.Equal(merged.Def.Args, chain[3:]) || usesOf(op, chain...) != len(chain) {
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
		for _, v := range chain {
			v.Type = t
		}
	}
	if !changed {
		return nil, false
	}
	narrow := ir.NewCloner(b).Op(op).Results
	copy(op.Results, results) // for Rewrite to replace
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
