package ranges

// This file follows single bits: forwards, which of them may be set, and
// backwards, how many of the low ones anything looks at.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// MayBeSet returns a mask that covers the normalised bits of the integer v.
func (f *Facts) MayBeSet(v *ir.Value) uint64 {
	f.fuel = fuelPerQuestion
	return f.mayBeSet(v, 4)
}

func (f *Facts) mayBeSet(v *ir.Value, depth int) uint64 {
	if v.IsConst() {
		return v.Bits
	}
	mask := ^uint64(0)
	if r := f.of(v); r.Lo >= 0 {
		mask = uint64(ones(r.Hi))
	}
	if depth == 0 || v.Def == nil {
		return mask
	}
	arg := func(i int) uint64 { return f.mayBeSet(v.Arg(i), depth-1) }
	switch code := v.Def.Code; code {
	case ir.And:
		mask &= arg(0) & arg(1)
	case ir.Or, ir.Xor:
		mask &= arg(0) | arg(1)
	case ir.Add, ir.Sub:
		mask &= ^uint64(0) << bits.TrailingZeros64(arg(0)|arg(1))
	case ir.Mul:
		mask &= ^uint64(0) << (bits.TrailingZeros64(arg(0)) + bits.TrailingZeros64(arg(1)))
	case ir.Shl, ir.Shr:
		if v.Arg(1).IsConst() {
			mask &= ir.Eval(code, v.Type, v.Type, v.Type.Normalize(arg(0)), v.Arg(1).Bits, 0)
		}
	case ir.Convert:
		if v.Arg(0).Type.IsInt() {
			mask &= v.Type.Normalize(arg(0))
		}
	}
	return mask
}

// Demanded returns, by Value.ID, how many low bits of each integer can affect
// what fn does. The count may pass the value's width.
func Demanded(fn *ir.Func) []uint8 {
	demanded := make([]uint8, fn.NumValues())
	demand(fn.Body, demanded)
	return demanded
}

func demand(b *ir.Block, demanded []uint8) {
	for _, op := range slices.Backward(b.Ops) {
		for _, region := range op.Regions {
			demand(region, demanded)
		}
		for i, arg := range op.Args {
			n := 64
			if op.Code.IsArithmetic() && op.Result().Type.IsInt() {
				n = needs(op, i, min(int(demanded[op.Result().ID]), op.Result().Type.Bits()))
			}
			demanded[arg.ID] = max(demanded[arg.ID], uint8(n))
		}
	}
}

// needs returns how many bits of argument i decide the n low bits of op's result.
func needs(op *ir.Op, i, n int) int {
	switch last := op.Args[len(op.Args)-1]; {
	case op.Code == ir.And && last.IsConst():
		return min(n, bits.Len64(last.Bits))
	case op.Code == ir.Shr && last.IsConst():
		return min(n+int(min(last.Bits, 64)), 64)
	case op.Code == ir.Shl && i == 0, op.Code == ir.Convert, KeepsLowBits(op.Code):
		return n
	}
	return 64
}

// KeepsLowBits reports whether an integer operation gives the same low bits
// when it is done in a narrower type.
func KeepsLowBits(code ir.Code) bool {
	switch code {
	case ir.Add, ir.Sub, ir.Mul, ir.Neg, ir.And, ir.Or, ir.Xor, ir.Not, ir.Select:
		return true
	}
	return false
}
