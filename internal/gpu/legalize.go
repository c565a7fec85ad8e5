package gpu

// This file reduces the IR to what every dialect has, with the same meaning
// everywhere. After it:
//
//   - the only loop is Loop;
//   - booleans are only computed, by comparisons and logic, and tested;
//   - 8- and 16-bit integers are only moved, converted and compared;
//   - no shift reaches the width, no division is by 0 or -1, and no conversion meets a NaN;
//   - atomic operations are CompareSwap, and exchanges move a U32;
//   - floats have no Min or Max, and the only optional operations are PopCount and LeadingZeros.
//
// A dialect may keep any operation in the last three lines that it has natively.
// Its atomic addition of float32 to global memory may take subnormals for zero.

import "github.com/weft-go/weft/internal/ir"

// Legalize rewrites a task for a dialect with the given native operations.
func Legalize(task *ir.Func, native func(*ir.Op) bool) {
	ir.Rewrite(task, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if !MayFlush(op) || !native(op) || op.Has(ir.Exact) {
			return nil, false
		}
		return keepSubnormals(b, op), true
	})
	// Each step may emit what only a later one removes.
	for _, step := range []func(*ir.Builder, *ir.Op) (tuple, bool){storeBooleans, shareWords, expandOptional, promote, expand} {
		ir.Rewrite(task, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
			if native(op) {
				return nil, false
			}
			return step(b, op)
		})
	}
}

// MayFlush reports whether op is an addition that NVIDIA's GPUs do without subnormals.
func MayFlush(op *ir.Op) bool {
	return op.Code == ir.Atomic && ir.Code(op.Imm) == ir.Add && op.Result().Type == ir.F32 && SpaceOf(op.Args[0]) == Global
}

// isTiny is false of terms so large that such an addition is right: a subnormal
// is under half their last place, and no sum with one is subnormal.
func isTiny(b *ir.Builder, term *ir.Value) *ir.Value {
	return b.Lt(b.Apply(ir.Abs, term), b.Func.Float(ir.F32, 0x1p-101))
}

// keepSubnormals adds tiny terms by CompareSwap.
func keepSubnormals(b *ir.Builder, op *ir.Op) tuple {
	tiny := isTiny(b, op.Args[2])
	return b.If(tiny, func() tuple { return tuple{swapUntilDone(b, op)} }, func() tuple { return ir.NewCloner(b).Op(op).Results })
}

func replaced(v *ir.Value) (tuple, bool) { return tuple{v}, true }

// storeBooleans keeps them in bytes when they leave the registers.
func storeBooleans(b *ir.Builder, op *ir.Op) (tuple, bool) {
	if (op.Code == ir.Store || op.Code == ir.Atomic) && op.Stored().Type == ir.Bool {
		op.Args[2] = b.Convert(ir.U8, op.Stored())
	}
	if (op.Code == ir.Load || op.Code == ir.Param || op.Code == ir.Atomic) && op.Result().Type == ir.Bool {
		raw := b.Emit(op.Code, []ir.Type{ir.U8}, op.Args...)
		raw.Imm = op.Imm
		return replaced(fromBits(b, ir.Bool, raw.Result()))
	}
	return nil, false
}

// shareWords builds exchanges and atomic operations from those on whole words.
func shareWords(b *ir.Builder, op *ir.Op) (tuple, bool) {
	switch op.Code {
	case ir.Atomic:
		return replaced(swapUntilDone(b, op))
	case ir.Exchange:
		x, got := op.Args[0], b.Func.Zero(ir.U64)
		for shift := int64(0); shift < int64(x.Type.Bits()); shift += 32 {
			word := b.Emit(ir.Exchange, []ir.Type{ir.U32}, b.Convert(ir.U32, b.WithInt(ir.Shr, toBits(b, x), shift)), op.Args[1])
			word.Imm = op.Imm
			got = b.Or(got, b.WithInt(ir.Shl, b.Convert(ir.U64, word.Result()), shift))
		}
		return replaced(fromBits(b, x.Type, got))
	}
	return nil, false
}

// swapUntilDone makes an atomic operation from CompareSwap on the word around its operand.
func swapUntilDone(b *ir.Builder, op *ir.Op) *ir.Value {
	base, offset, x := op.Args[0], op.Args[1], op.Args[2]
	t, word := x.Type, ir.IntType(max(x.Type.Size(), 4), false)
	shift := b.Func.Zero(word)
	if t.Size() < word.Size() {
		within := b.WithInt(ir.And, b.Add(storable(b, base), offset), 3)
		base, offset = b.Value(ir.Addr, ir.Ptr, base, b.Sub(offset, within)), b.Int(0)
		shift = b.Convert(word, b.WithInt(ir.Mul, within, 8))
	}
	return b.Loop([]ir.Type{t}, tuple{b.Load(word, base, offset)}, func(loop *ir.Op, seen tuple) tuple {
		bits := b.Convert(t.Unsigned(), b.Apply(ir.Shr, seen[0], shift))
		old := b.Bitcast(t, bits)
		change := b.Apply(ir.Xor, bits, b.Bitcast(t.Unsigned(), b.Apply(ir.Code(op.Imm), old, x)))
		if word == ir.U32 { // which every dialect loads in one piece
			b.When(b.Eq(change, b.Func.Zero(change.Type)), func() { b.Break(loop, old) })
		}
		wanted := b.Apply(ir.Xor, seen[0], b.Apply(ir.Shl, b.Convert(word, change), shift))
		found := b.Value(ir.CompareSwap, word, base, offset, seen[0], wanted)
		b.When(b.Eq(found, seen[0]), func() { b.Break(loop, old) })
		return tuple{found}
	}).Result()
}

func isLacking(code ir.Code) bool {
	return code.IsOptional() && code != ir.PopCount && code != ir.LeadingZeros
}

func expandOptional(b *ir.Builder, op *ir.Op) (tuple, bool) {
	if !isLacking(op.Code) {
		return nil, false
	}
	return replaced(b.Expand(op))
}

// promote does the arithmetic of small integers in 32 bits.
func promote(b *ir.Builder, op *ir.Op) (tuple, bool) {
	if !op.Code.IsArithmetic() || !op.Result().Type.IsInt() || op.Result().Type.Size() >= 4 || isLacking(op.Code) {
		return nil, false
	}
	t, x := op.Result().Type, op.Args[0]
	width := int64(t.Bits())
	unsigned := func() *ir.Value { return b.Convert(ir.U32, b.Convert(t.Unsigned(), x)) }
	extended := func() (args tuple) {
		for _, arg := range op.Args {
			args = append(args, b.Convert(ir.IntType(4, t.IsSigned()), arg))
		}
		return args
	}
	var result *ir.Value
	switch op.Code {
	case ir.Select:
		return nil, false
	case ir.Convert, ir.Bitcast:
		if result = x; x.Type.IsFloat() {
			result = b.Convert(ir.I32, x)
		}
	case ir.MulHi:
		result = b.WithInt(ir.Shr, b.Apply(ir.Mul, extended()...), width)
	case ir.PopCount:
		result = b.Apply(op.Code, unsigned())
	case ir.LeadingZeros:
		result = b.WithInt(ir.Sub, b.Apply(op.Code, unsigned()), 32-width)
	default:
		result = b.Apply(op.Code, extended()...)
	}
	return replaced(b.Convert(t, result))
}

// expand builds the remaining operations from simpler ones.
func expand(b *ir.Builder, op *ir.Op) (tuple, bool) {
	if op.Code == ir.For {
		return countWith(b, op, op.Args[:2]), true
	}
	if !op.Code.IsArithmetic() {
		return nil, false
	}
	t, x, y := op.Result().Type, op.Args[0], op.Args[len(op.Args)-1]
	switch code := op.Code; {
	case code == ir.Select && t == ir.Bool:
		return replaced(b.Or(b.And(x, op.Args[1]), b.And(b.Not(x), y)))
	case code == ir.Ne && x.Type == ir.Bool:
		return replaced(b.Apply(ir.Xor, x, y))
	case code == ir.Eq && x.Type == ir.Bool:
		return replaced(b.Not(b.Apply(ir.Xor, x, y)))
	case code == ir.Shl || code == ir.Shr:
		return replaced(boundedShift(b, code, x, y))
	case (code == ir.Div || code == ir.Rem) && t.IsInt():
		return replaced(safeDivision(b, code, x, y))
	case code == ir.Convert && x.Type.IsFloat() && t.IsInt():
		return replaced(b.Convert(t, b.Select(b.Eq(x, x), x, b.Func.Zero(x.Type))))
	case code == ir.Min && t.IsFloat():
		return replaced(floatMin(b, x, y))
	case code == ir.Max && t.IsFloat():
		return replaced(b.Apply(ir.Neg, floatMin(b, b.Apply(ir.Neg, x), b.Apply(ir.Neg, y))))
	}
	return nil, false
}

func boundedShift(b *ir.Builder, code ir.Code, x, count *ir.Value) *ir.Value {
	t := x.Type
	count, last := b.Convert(t.Unsigned(), count), b.Func.Int(t.Unsigned(), int64(t.Bits()-1))
	shifted := b.Apply(code, x, b.Convert(t, b.Min(count, last)))
	if code == ir.Shr && t.IsSigned() {
		return shifted
	}
	return b.Select(b.Le(count, last), shifted, b.Func.Zero(t))
}

// safeDivision divides by 1 in place of 0 and -1, on which processors trap.
func safeDivision(b *ir.Builder, code ir.Code, x, y *ir.Value) *ir.Value {
	t, f := x.Type, b.Func
	zero, minusOne := b.Eq(y, f.Zero(t)), f.Bool(false)
	if t.IsSigned() {
		minusOne = b.Eq(y, f.Int(t, -1))
	}
	result := b.Apply(code, x, b.Select(b.Or(zero, minusOne), f.Int(t, 1), y))
	if code == ir.Rem {
		return b.Select(zero, x, result)
	}
	return b.Select(zero, f.Zero(t), b.Select(minusOne, b.Apply(ir.Neg, x), result))
}

// floatMin chooses twice. The choices differ only for two zeros, or with a NaN;
// merging their bits then gives -0, or a NaN.
func floatMin(b *ir.Builder, x, y *ir.Value) *ir.Value {
	bits := x.Type.Unsigned()
	return b.Bitcast(x.Type, b.Or(b.Bitcast(bits, b.Select(b.Lt(x, y), x, y)), b.Bitcast(bits, b.Select(b.Lt(y, x), y, x))))
}
