package fields

// This file turns tests of coordinates into the bounds of loops. A loop over all
// cells can only skip a rim by testing, where a loop over a slice would start further in:
//
//	for i in 0..256 { for j in 0..256 { if i > 0 && j < n { S } } }
//	=>  for i in 1..256 { for j in 0..min(256, n) { S } }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// shortLoop is the most trips that are worth more as a constant.
const shortLoop = 32

// confine is a Rule, which sees inner loops first.
func confine(b *ir.Builder, loop *ir.Op) ([]*ir.Value, bool) {
	if loop.Code != ir.For || len(loop.Results) > 0 {
		return nil, false
	}
	branch := soleBranch(loop.Body())
	if trips, constant := loop.ConstantTrips(); !constant || trips <= shortLoop || branch == nil || accessesIn(branch) == nil {
		return nil, false
	}
	lo, hi := loop.Args[0], loop.Args[1]
	outside, inside := b.Func.Bool(true), []*ir.Value(nil)
	for _, test := range conjuncts(branch.Args[0]) {
		if !loop.Defines(test) {
			outside = b.And(outside, test)
		} else if from, to := limits(b, loop, test); from != nil {
			lo, hi = b.Max(lo, from), b.Min(hi, to)
		} else {
			inside = append(inside, test)
		}
	}
	b.Func.Before(branch, func(b *ir.Builder) {
		branch.Args[0] = b.Func.Bool(true)
		for _, test := range inside {
			branch.Args[0] = b.And(branch.Args[0], test)
		}
	})
	loop.Args[0], loop.Args[1] = lo, hi
	b.When(outside, func() { b.Block.Append(loop) })
	return nil, true
}

// soleBranch returns the If that has all of a block's effects in its first arm, or nil.
func soleBranch(block *ir.Block) *ir.Op {
	effects := slices.DeleteFunc(slices.Clone(block.Ops), (*ir.Op).IsPure)
	if len(effects) != 2 || effects[0].Code != ir.If || len(effects[0].Results) > 0 || effects[1].Code != ir.Yield {
		return nil
	}
	if other := effects[0].Regions[1].Ops; len(other) > 1 || other[0].Code != ir.Yield {
		return nil
	}
	return effects[0]
}

func conjuncts(cond *ir.Value) []*ir.Value {
	if cond.Is(ir.And) {
		return append(conjuncts(cond.Arg(0)), conjuncts(cond.Arg(1))...)
	}
	return []*ir.Value{cond}
}

// limits emits the iterations in which a test holds, if that compares the
// counter plus a constant with an invariant. Otherwise it returns nil.
func limits(b *ir.Builder, loop *ir.Op, test *ir.Value) (from, to *ir.Value) {
	if !test.Is(ir.Lt) && !test.Is(ir.Le) || test.Arg(0).Type != ir.I64 {
		return nil, nil
	}
	moving, fixed, isUpper := test.Arg(0), test.Arg(1), true
	if loop.Defines(fixed) {
		moving, fixed, isUpper = fixed, moving, false
	}
	lo, hi := int64(loop.Args[0].Bits), int64(loop.Args[1].Bits)
	shift, constant := poly.Cache{}.Of(moving).Sub(poly.Atom(loop.Index())).Int()
	if !constant || loop.Defines(fixed) || slices.ContainsFunc([]int64{lo, hi, shift}, func(n int64) bool { return n != int64(int32(n)) }) {
		return nil, nil
	}
	near := b.WithInt(ir.Max, b.WithInt(ir.Min, fixed, hi+shift), lo+shift-1) // so that nothing overflows
	if test.Is(ir.Le) == isUpper {
		shift--
	}
	if isUpper {
		return loop.Args[0], b.WithInt(ir.Sub, near, shift)
	}
	return b.WithInt(ir.Sub, near, shift), loop.Args[1]
}
