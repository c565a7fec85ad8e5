package vector

// This file expands conversions between integers and floats.

import (
	"math"

	"github.com/weft-go/weft/internal/ir"
)

func expandConversion(b *ir.Builder, op *ir.Op, selects Selects) *ir.Value {
	x, from, to := op.Args[0], op.Args[0].Type, op.Result().Type
	has := func(code ir.Code, elem ir.Type) bool {
		return selects(&ir.Op{Code: code, Args: op.Args, Results: one(&ir.Value{Type: to.With(elem)})})
	}
	switch {
	case op.Code == ir.RawConvert, from.IsFloat() && to.IsVector() && to.Elem() == ir.I64 && !has(ir.RawConvert, ir.I64):
		return narrowIfAble(b, op, func(args []*ir.Value) *ir.Value { return b.Convert(to, args[0]) })
	case from.IsFloat() && to.Size() < 4 && (isClamped(x) || to.IsVector()) && !has(ir.Convert, ir.I32):
		raw := b.Value(ir.RawConvert, to.With(ir.I32), x) // the low bits of a raw NaN are zero, as they should be
		return b.Convert(to, b.Select(isTooLarge(b, x, ir.I32), b.Func.Int(raw.Type, -1), raw))
	case from.IsFloat() && to.Size() < 4:
		return b.Convert(to, b.Convert(ir.I32, x))
	case from.IsFloat() && to.IsSigned():
		return saturateSigned(b, to, x)
	case from.IsFloat():
		return saturateUnsigned(b, to, x)
	case from.Size() < 4:
		return b.Convert(to, b.Convert(ir.I32, x))
	case from.Elem() == ir.U32: // both halves are exact, so there is one rounding
		half := func(v *ir.Value) *ir.Value { return b.Convert(to, b.Convert(ir.I32, v)) }
		return b.Apply(ir.FMA, half(b.WithInt(ir.Shr, x, 16)), b.Func.Float(to, 1<<16), half(b.WithInt(ir.And, x, 1<<16-1)))
	case from.IsVector() && to.Elem() == ir.F64:
		return joinHalves(b, x)
	case from.Elem() == ir.U64: // halve a large number, keeping the bit that decides the rounding
		large := b.Lt(b.Convert(ir.I64, x), b.Func.Zero(from.Signed()))
		halved := b.Or(b.WithInt(ir.Shr, x, 1), b.WithInt(ir.And, x, 1))
		f := b.Convert(to, b.Convert(ir.I64, b.Select(large, halved, x)))
		return b.Select(large, b.Add(f, f), f)
	}
	return narrowIfAble(b, op, func(args []*ir.Value) *ir.Value { return b.Convert(to, args[0]) })
}

// joinHalves converts 64-bit integers to F64. Each half becomes the mantissa of a
// float, from which the implicit bit is taken exactly, so only their sum rounds.
func joinHalves(b *ir.Builder, x *ir.Value) *ir.Value {
	bits, bias := b.Convert(ir.U64, x), 0.0
	if x.Type.IsSigned() {
		bias = 0x1p63
	}
	low := b.Bitcast(ir.F64, b.WithInt(ir.Or, b.WithInt(ir.And, bits, 1<<32-1), int64(math.Float64bits(0x1p52))))
	high := b.Bitcast(ir.F64, b.WithInt(ir.Xor, b.WithInt(ir.Shr, bits, 32), int64(math.Float64bits(0x1p84+bias))))
	return b.Add(b.Sub(high, b.Func.Float(high.Type, 0x1p84+bias+0x1p52)), low)
}

// isClamped reports whether x is never too large for an int32.
func isClamped(x *ir.Value) bool {
	switch {
	case x.Is(ir.Min):
		return x.Arg(1).IsConst() && isClamped(x.Arg(1))
	case x.Is(ir.Select):
		return x.Arg(0).Is(ir.Lt) && x.Arg(0).Arg(0) == x.Arg(1) && x.Arg(0).Arg(1) == x.Arg(2) && x.Arg(1).IsConst() && isClamped(x.Arg(1))
	case x.Is(ir.Max):
		return x.Arg(1).IsConst() && isClamped(x.Arg(1)) && x.Arg(0).Is(ir.Min) && isClamped(x.Arg(0))
	}
	return x.IsConst() && x.Type.ToFloat(x.Bits) <= math.MaxInt32
}

// isTooLarge emits whether x is above a signed type of at least 32 bits.
func isTooLarge(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	if isClamped(x) {
		return b.Func.Zero(x.Type.With(ir.Bool))
	}
	return b.Le(b.Func.Float(x.Type, math.Ldexp(1, t.Bits()-1)), x)
}

func saturateSigned(b *ir.Builder, to ir.Type, x *ir.Value) *ir.Value {
	least, greatest := to.Limits()
	raw := b.Value(ir.RawConvert, to, x)
	fix := func() []*ir.Value {
		tooLarge := isTooLarge(b, x, to)
		return one(b.Select(b.Eq(x, x), b.Select(tooLarge, b.Func.Const(to, greatest), raw), b.Func.Zero(to)))
	}
	if to.IsVector() {
		return fix()[0]
	}
	return b.Rarely(b.Eq(raw, b.Func.Const(to, least)), fix, func() []*ir.Value { return one(raw) })[0]
}

func saturateUnsigned(b *ir.Builder, to ir.Type, x *ir.Value) *ir.Value {
	if to == ir.U32 { // a wider register holds them all
		raw := b.Value(ir.RawConvert, ir.I64, x)
		clamp := func() []*ir.Value {
			return one(b.WithInt(ir.Min, b.WithInt(ir.Max, b.Convert(ir.I64, x), 0), math.MaxUint32))
		}
		return b.Convert(to, b.Rarely(b.Not(b.Below(raw, b.Int(1<<32))), clamp, func() []*ir.Value { return one(raw) })[0])
	}
	half := b.Func.Float(x.Type, math.Ldexp(1, to.Bits()-1))
	upper := b.Le(half, x)
	n := b.Convert(to, b.Value(ir.RawConvert, to.Signed(), b.Select(upper, b.Sub(x, half), x)))
	n = b.Select(upper, b.WithInt(ir.Xor, n, 1<<(to.Bits()-1)), n)
	n = b.Select(b.Le(b.Add(half, half), x), b.Func.Int(to, -1), n)
	return b.Select(b.Lt(b.Func.Zero(x.Type), x), n, b.Func.Zero(to))
}

// narrowIfAble serves an operation on 64-bit integers that has no vector
// instruction. Most such numbers are small: if all lanes fit in 31 bits and a
// sign, narrow computes it from I32 arguments. Otherwise it goes lane by lane.
func narrowIfAble(b *ir.Builder, op *ir.Op, narrow func(args []*ir.Value) *ir.Value) *ir.Value {
	var args []*ir.Value
	large := b.Func.Zero(op.Result().Type.With(ir.Bool))
	for _, arg := range op.Args {
		t := arg.Type.With(ir.I32)
		if arg.Type.IsFloat() {
			args = append(args, b.Value(ir.RawConvert, t, arg))
			large = b.Or(large, b.Eq(args[len(args)-1], b.Func.Int(t, math.MinInt32)))
			continue
		}
		least := int64(0)
		if arg.Type.IsSigned() {
			least = -math.MaxInt32
		}
		moved := b.WithInt(ir.Add, b.Convert(ir.I64, arg), math.MinInt64-least) // so that one comparison tests both ends
		args, large = append(args, b.Convert(t, arg)), b.Or(large, b.Lt(b.Func.Int(moved.Type, math.MinInt64-least+math.MaxInt32), moved))
	}
	return b.Rarely(b.Value(ir.Any, ir.Bool, large),
		func() []*ir.Value { return one(computeByLanes(b, op)) },
		func() []*ir.Value { return one(narrow(args)) })[0]
}
