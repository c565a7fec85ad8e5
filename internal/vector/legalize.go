package vector

// This file rewrites the operations that an instruction set lacks in terms of
// simpler ones, once for all instruction sets. Conversions are in convert.go.

import (
	"math/bits"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// Selects reports whether an instruction set has an operation.
type Selects func(*ir.Op) bool

// Legalize leaves only operations that selects accepts. Masks end up in logic,
// Select, Convert and masked accesses alone.
func Legalize(f *ir.Func, m machine.Machine, selects Selects) {
	ir.Rewrite(f, convertTogether)
	if m.WideningLoads {
		splitWideningLoads(f, m.VectorBytes)
	}
	for changed := true; changed; {
		changed = false
		ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
			shiftForMultiply(f, op)
			results, replaced := onMasks(b, op)
			if !replaced && !selects(op) {
				results, replaced = expand(b, op, selects), true
			}
			changed = changed || replaced
			return results, replaced
		})
	}
}

// shiftForMultiply undoes the optimiser's normal form: vector multiplication is slow everywhere.
func shiftForMultiply(f *ir.Func, op *ir.Op) {
	if op.Code != ir.Mul || !op.Result().Type.IsVector() {
		return
	}
	t := op.Result().Type
	switch n, _ := op.Args[1].Int(); {
	case !op.Args[1].IsConst():
	case n == 2 && t.IsInt(), t.IsFloat() && t.ToFloat(op.Args[1].Bits) == 2:
		op.Code, op.Args[1] = ir.Add, op.Args[0]
	case t.IsInt() && n > 0 && n&(n-1) == 0:
		op.Code, op.Args[1] = ir.Shl, f.Int(op.Args[1].Type, int64(bits.TrailingZeros64(uint64(n))))
	}
}

func one(v *ir.Value) []*ir.Value { return []*ir.Value{v} }

func isSet(b *ir.Builder, v *ir.Value) *ir.Value { return b.Ne(v, b.Func.Zero(v.Type)) }

func onMasks(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
	switch op.Code {
	case ir.Select:
		if c, x, y := op.Args[0], op.Args[1], op.Args[2]; x.Type.IsMask() {
			return one(b.Or(b.And(c, x), b.And(b.Not(c), y))), true
		}
	case ir.Eq, ir.Ne:
		if x, y := op.Args[0], op.Args[1]; x.Type.IsMask() && op.Code == ir.Ne {
			return one(b.Apply(ir.Xor, x, y)), true
		} else if x.Type.IsMask() {
			return one(b.Not(b.Apply(ir.Xor, x, y))), true
		}
	}
	return nil, false
}

func expand(b *ir.Builder, op *ir.Op, selects Selects) []*ir.Value {
	switch op.Code {
	case ir.Load, ir.Store, ir.Gather, ir.Scatter, ir.Compress:
		return accessByLanes(b, op)
	case ir.Dot:
		return one(expandDot(b, op))
	case ir.Convert, ir.RawConvert:
		return one(expandConversion(b, op, selects))
	}
	return one(expandInteger(b, op))
}

func expandInteger(b *ir.Builder, op *ir.Op) *ir.Value {
	t, x, y := op.Result().Type, op.Args[0], op.Args[len(op.Args)-1]
	switch {
	case op.Code == ir.Min:
		return b.Select(b.Lt(x, y), x, y)
	case op.Code == ir.Max:
		return b.Select(b.Lt(x, y), y, x)
	case op.Code.IsOptional():
		return b.Expand(op)
	case op.Code == ir.Shr && t.Size() == 8 && y.IsConst() && y.Bits >= 63:
		return b.Select(b.Lt(x, b.Func.Zero(t)), b.Func.Int(t, -1), b.Func.Zero(t))
	case op.Code == ir.Shr && t.Size() == 8 && y.IsConst(): // shift in zeros, and extend the sign from where it then is
		sign := int64(1) << (63 - y.Bits)
		return b.WithInt(ir.Sub, b.WithInt(ir.Xor, b.Convert(t, b.WithInt(ir.Shr, b.Convert(ir.U64, x), int64(y.Bits))), sign), sign)
	case op.Code == ir.Shr && t.Size() == 8: // flip a negative number, shift in zeros, and flip it back
		flip := b.Convert(ir.U64, b.Apply(ir.Neg, b.Convert(t, b.Lt(x, b.Func.Zero(t)))))
		return b.Convert(t, b.Apply(ir.Xor, flip, b.Apply(ir.Shr, b.Apply(ir.Xor, flip, b.Convert(ir.U64, x)), b.Convert(ir.U64, y))))
	case op.Code == ir.MulHi && t.Size() == 8:
		return highProduct(b, x, y)
	case t.Size() == 8:
		return narrowIfAble(b, op, func(args []*ir.Value) *ir.Value { return b.Convert(t, b.Apply(op.Code, args...)) })
	case op.Code == ir.Rem:
		return b.Sub(x, b.Mul(b.Apply(ir.Div, x, y), y))
	case op.Code == ir.Div:
		return quotient(b, x, y)
	}
	wide := ir.IntType(2*t.Size(), t.IsSigned())
	switch op.Code {
	case ir.MulHi:
		return b.Convert(t, b.WithInt(ir.Shr, b.Mul(b.Convert(wide, x), b.Convert(wide, y)), int64(t.Bits())))
	case ir.Shl, ir.Shr:
		y = b.Convert(t.Unsigned(), y)
	}
	return b.Convert(t, b.Apply(op.Code, b.Convert(wide, x), b.Convert(wide, y)))
}

// highProduct multiplies 64-bit numbers by halves.
func highProduct(b *ir.Builder, x, y *ir.Value) *ir.Value {
	low := func(v *ir.Value) *ir.Value { return b.WithInt(ir.And, b.Convert(ir.U64, v), 1<<32-1) }
	high := func(v *ir.Value) *ir.Value { return b.WithInt(ir.Shr, b.Convert(ir.U64, v), 32) }
	middle := b.Add(b.Mul(high(x), low(y)), high(b.Mul(low(x), low(y))))
	carry := high(b.Add(b.Mul(low(x), high(y)), low(middle)))
	result := b.Convert(x.Type, b.Add(b.Add(b.Mul(high(x), high(y)), high(middle)), carry))
	if zero := b.Func.Zero(x.Type); x.Type.IsSigned() {
		result = b.Sub(b.Sub(result, b.Select(b.Lt(x, zero), y, zero)), b.Select(b.Lt(y, zero), x, zero))
	}
	return result
}

// quotient divides in floats with enough bits that truncating gives the exact result.
func quotient(b *ir.Builder, x, y *ir.Value) *ir.Value {
	t, float := x.Type, ir.F64
	if t.Size() < 4 {
		float = ir.F32
	}
	q := b.Apply(ir.Div, b.Convert(float, x), b.Convert(float, y))
	if t.Elem() != ir.U32 {
		q = b.Value(ir.RawConvert, t.With(ir.I32), q) // MinInt32 / -1 wraps as it should
	}
	return b.Select(isSet(b, y), b.Convert(t, q), b.Func.Zero(t))
}

// splitWideningLoads cuts a load whose lanes are only ever widened into one load
// for each register of the result. Instruction sets widen as they load, but
// would first have to extract the upper part of a register.
func splitWideningLoads(f *ir.Func, vectorBytes int) {
	const notOnlyWidened = -1
	widths := map[*ir.Value]int{}
	for op := range f.Body.All() {
		for _, arg := range op.Args {
			if !arg.Is(ir.Load) || !arg.Type.IsVector() {
				continue
			}
			width := notOnlyWidened
			if op.Code == ir.Convert && op.Result().Type.Size() > arg.Type.Size() && (widths[arg] == 0 || widths[arg] == op.Result().Type.Size()) {
				width = op.Result().Type.Size()
			}
			widths[arg] = width
		}
	}
	pieces := map[*ir.Value][]*ir.Value{}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		switch {
		case op.Code == ir.Load && op.Mask() == nil && widths[op.Result()]*op.Result().Type.Lanes() > vectorBytes:
			whole := op.Result()
			t := whole.Type.Vector(vectorBytes / widths[whole])
			for at := 0; at < whole.Type.Lanes(); at += t.Lanes() {
				pieces[whole] = append(pieces[whole], b.Load(t, op.Args[0], b.WithInt(ir.Add, op.Args[1], int64(at*t.Size()))))
			}
			return op.Results, true
		case op.Code == ir.Convert && pieces[op.Args[0]] != nil:
			var widened []*ir.Value
			for _, piece := range pieces[op.Args[0]] {
				widened = append(widened, b.Convert(op.Result().Type, piece))
			}
			return one(b.Shuffle(op.Result().Type.Lanes(), from(0), widened...)), true
		}
		return nil, false
	})
}
