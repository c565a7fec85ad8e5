package arm64

// This file selects integer and boolean operations on general registers.

import (
	"math/bits"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

var (
	logicNames     = map[ir.Code]string{ir.And: "and", ir.Or: "orr", ir.Xor: "eor"}
	zeroExtensions = [...]string{1: "uxtb", 2: "uxth", 4: "mov"}
	signExtensions = [...]string{1: "sxtb", 2: "sxth", 4: "sxtw"}
)

// extended returns v with at least its low size bytes defined, as its type says.
func (s *selector) extended(v *ir.Value, size int) reg {
	switch t := v.Type; {
	case t.Size() >= size || v.IsConst() || v.Is(ir.Load) && !t.IsSigned(): // a load clears the rest
		return s.One(v)
	case t.IsSigned():
		return s.op(signExtensions[t.Size()], 8, s.One(v))
	default:
		return s.op(zeroExtensions[t.Size()], 4, s.One(v))
	}
}

// word returns v with all of its WordSize defined.
func (s *selector) word(v *ir.Value) reg { return s.extended(v, 4) }

func (s *selector) Scalar(op *ir.Op) reg {
	t, x, y := op.Result().Type, op.Args[0], op.Args[len(op.Args)-1]
	size := cpu.WordSize(t)
	switch op.Code {
	case ir.Add, ir.Addr:
		if x, y = cpu.ConstantLast(op); s.absorbs(x) && !y.IsConst() {
			x, y = y, x
		}
		return s.sum("add", size, x, y)
	case ir.Sub, ir.Distance:
		return s.sum("sub", size, x, y)
	case ir.Mul:
		if x, y = cpu.ConstantLast(op); isPowerOfTwo(y) {
			return s.withImm("lsl#", size, int64(bits.TrailingZeros64(y.Bits)), s.One(x))
		}
		return s.op("mul", size, s.One(x), s.One(y))
	case ir.MulHi:
		if t.Size() == 8 {
			return s.op(sign(t)+"mulh", 8, s.One(x), s.One(y))
		}
		return s.withImm("lsr#", 8, int64(t.Bits()), s.op("mul", 8, s.extended(x, 8), s.extended(y, 8)))
	case ir.Div: // these instructions never fault, and x/0 is 0
		return s.op(sign(t)+"div", size, s.word(x), s.word(y))
	case ir.Rem:
		return s.op("msub", size, s.op(sign(t)+"div", size, s.word(x), s.word(y)), s.One(y), s.One(x))
	case ir.And, ir.Or, ir.Xor:
		return s.logic(op)
	case ir.Neg:
		return s.op("neg", size, s.One(x))
	case ir.Not:
		if t == ir.Bool {
			return s.withImm("eor#", size, 1, s.One(x))
		}
		return s.op("mvn", size, s.One(x))
	case ir.Shl, ir.Shr:
		return s.shift(op)
	case ir.Min, ir.Max:
		on, off := s.One(x), s.One(y)
		return s.emit(cpu.UsesFlags, "csel", size, s.compareIntegers(ir.Lt, x, y)^int64(bit(op.Code == ir.Max)), on, off)
	case ir.Select:
		return s.choose("csel", size, op)
	case ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Any:
		return s.emit(cpu.UsesFlags, "cset", 4, s.Compare(op))
	case ir.MaskBits:
		return s.maskBits(x)
	}
	return s.countBits(op)
}

func isPowerOfTwo(v *ir.Value) bool { return v.IsConst() && bits.OnesCount64(v.Bits) == 1 }

// choose selects a Select of scalars.
func (s *selector) choose(name string, size int, op *ir.Op) reg {
	on, off := s.One(op.Args[1]), s.One(op.Args[2])
	return s.emit(cpu.UsesFlags, name, size, s.Test(op.Args[0], true), on, off)
}

// absorbs reports whether a sum can compute v, as its second operand, for nothing.
func (s *selector) absorbs(v *ir.Value) bool {
	_, _, isShifted := s.shifted(v)
	return isShifted || s.Near(v, ir.Mul) && s.HasOneUse(v)
}

// shifted recognises x<<n.
func (s *selector) shifted(v *ir.Value) (x *ir.Value, n int64, ok bool) {
	if s.Near(v, ir.Mul) {
		if x, c := cpu.ConstantLast(v.Def); isPowerOfTwo(c) {
			return x, int64(bits.TrailingZeros64(c.Bits)), true
		}
	} else if s.Near(v, ir.Shl) && v.Arg(1).IsConst() && v.Arg(1).Bits < uint64(v.Type.Bits()) {
		return v.Arg(0), int64(v.Arg(1).Bits), true
	}
	return v, 0, false
}

// sum adds or subtracts.
func (s *selector) sum(name string, size int, x, y *ir.Value) reg {
	n := cpu.SignedBits(y)
	switch unshifted, count, isShifted := s.shifted(y); {
	case y.IsConst() && fits12(n):
		return s.withImm(name+"#", size, n, s.One(x))
	case y.IsConst() && fits12(-n):
		return s.withImm(cpu.Either(name == "add", "sub#", "add#"), size, -n, s.One(x))
	case !isShifted && s.absorbs(y):
		return s.op("m"+name, size, s.One(y.Arg(0)), s.One(y.Arg(1)), s.One(x))
	default:
		return s.withImm(name, size, count, s.One(x), s.One(unshifted))
	}
}

func (s *selector) logic(op *ir.Op) reg {
	name, size := logicNames[op.Code], cpu.WordSize(op.Result().Type)
	if x, n, ok := cpu.Rotation(op); ok {
		return s.withImm("ror#", size, int64(8*size)-n, s.One(x))
	}
	x, y, isComplemented := s.Complemented(op)
	if isComplemented {
		name = "bic"
	} else if x, y = cpu.ConstantLast(op); y.IsConst() {
		if _, ok := bitmask(y.Bits, size); ok {
			return s.withImm(name+"#", size, int64(y.Bits), s.One(x))
		}
	}
	y, count, _ := s.shifted(y)
	return s.withImm(name, size, count, s.One(x), s.One(y))
}

func (s *selector) shift(op *ir.Op) reg {
	t, count := op.Result().Type, op.Args[1]
	size, last := cpu.WordSize(t), int64(t.Bits()-1)
	name, x := "lsl", s.One(op.Args[0])
	if op.Code == ir.Shr {
		name, x = cpu.Either(t.IsSigned(), "asr", "lsr"), s.word(op.Args[0])
	}
	beyond := func() reg { // the result once the count has reached the width
		if name == "asr" {
			return s.withImm("asr#", size, last, x)
		}
		return s.Immediate(0)
	}
	switch {
	case count.IsConst() && count.Bits > uint64(last):
		return beyond()
	case count.IsConst():
		return s.withImm(name+"#", size, int64(count.Bits), x)
	case cpu.IsBelowWidth(count):
		return s.op(name, size, x, s.One(count))
	}
	// The processor takes the count modulo the width, and Go does not.
	shifted, otherwise := s.op(name, size, x, s.One(count)), beyond()
	s.emit(cpu.SetsFlags, "cmp#", size, last, s.word(count))
	return s.emit(cpu.UsesFlags, "csel", size, lowerOrSame, shifted, otherwise)
}

func (s *selector) countBits(op *ir.Op) reg {
	t, x := op.Result().Type, s.One(op.Args[0])
	size := cpu.WordSize(t)
	// A narrow number is moved to the top, with a one below it to stop the count.
	spare := int64(8*size - t.Bits())
	adjust := func(name string, imm int64, x reg) reg {
		if spare == 0 {
			return x
		}
		return s.withImm(name, size, imm, x)
	}
	switch op.Code {
	case ir.PopCount:
		bytes := s.op("cnt", 1, s.op(sized("fmov.", size), size, adjust("lsl#", spare, x)))
		return s.op("fmov.out4", 4, s.op("addv", 1, bytes))
	case ir.LeadingZeros:
		return s.op("clz", size, adjust("orr#", 1<<spare-1, adjust("lsl#", spare, x)))
	case ir.TrailingZeros:
		return s.op("clz", size, adjust("orr#", 1<<spare-1, s.op("rbit", size, x)))
	case ir.ByteSwap:
		return adjust("lsr#", spare, s.op(sized("rev.", size), size, x))
	}
	panic("arm64: cannot select " + op.Code.String())
}

func (s *selector) TestBool(v *ir.Value) int64 {
	s.emit(cpu.SetsFlags, "tst#", 4, 1, s.One(v))
	return notEqual
}

// The conditions that mean true after comparing x with y, and y with x.
var (
	floatConditions    = map[ir.Code]int64{ir.Eq: equal, ir.Ne: notEqual, ir.Lt: minus, ir.Le: lowerOrSame}
	signedConditions   = cpu.Conditions{ir.Eq: {equal, equal}, ir.Ne: {notEqual, notEqual}, ir.Lt: {less, greater}, ir.Le: {lessOrEqual, notLess}}
	unsignedConditions = cpu.Conditions{ir.Eq: {equal, equal}, ir.Ne: {notEqual, notEqual}, ir.Lt: {lower, higher}, ir.Le: {lowerOrSame, higherOrSame}}
)

func (s *selector) Compare(op *ir.Op) int64 {
	switch x := op.Args[0]; {
	case op.Code == ir.Any:
		return s.testAny(x)
	case x.Type.IsFloat():
		s.emit(cpu.SetsFlags, "fcmp", x.Type.Size(), 0, s.One(x), s.One(op.Args[1]))
		return floatConditions[op.Code]
	default:
		return s.compareIntegers(op.Code, x, op.Args[1])
	}
}

func (s *selector) compareIntegers(code ir.Code, x, y *ir.Value) int64 {
	x, y, cond := cpu.Either(x.Type.IsSigned(), signedConditions, unsignedConditions).Order(code, x, y)
	switch n, size := int64(y.Bits), cpu.WordSize(x.Type); {
	case cpu.IsZero(y) && cond <= notEqual && s.testsBits(x):
	case y.IsConst() && fits12(n):
		s.emit(cpu.SetsFlags, "cmp#", size, n, s.word(x))
	case y.IsConst() && fits12(-n):
		s.emit(cpu.SetsFlags, "cmn#", size, -n, s.word(x))
	default:
		s.emit(cpu.SetsFlags, "cmp", size, 0, s.word(x), s.word(y))
	}
	return cond
}

// testsBits sets the flags for v if it is an And with a #mask, and reports whether it did.
func (s *selector) testsBits(v *ir.Value) bool {
	if !s.Near(v, ir.And) {
		return false
	}
	x, mask := cpu.ConstantLast(v.Def)
	size, kept := cpu.WordSize(v.Type), v.Type.Unsigned().Normalize(mask.Bits)
	if _, ok := bitmask(kept, size); !ok || !mask.IsConst() {
		return false
	}
	s.emit(cpu.SetsFlags, "tst#", size, int64(kept), s.One(x))
	return true
}
