package amd64

// This file selects integer and boolean operations on general registers.

import (
	"math/bits"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// smallConst returns v as an immediate, if it is a constant that fits.
func smallConst(v *ir.Value) (imm int64, ok bool) {
	imm = cpu.SignedBits(v)
	return imm, v.IsConst() && imm == int64(int32(imm))
}

// overwriting emits an instruction that the hardware does in place.
func (s *selector) overwriting(name string, size int, imm int64, srcs ...reg) reg {
	in := s.inst(name, size, srcs...)
	in.Imm, in.Traits = imm, cpu.Destructive
	if in.Foldable == 1 { // the row has no separate destination
		in.Foldable = 2
	}
	return s.define(in)
}

// extended returns v with its upper bits defined, as its type says.
func (s *selector) extended(v *ir.Value) reg {
	switch t := v.Type; {
	case t.Size() == 8 || v.IsConst() || clearsTheRest(v):
		return s.One(v)
	case t.IsSigned():
		return s.op(signExtensions[t.Size()], 8, s.One(v))
	default:
		return s.op(zeroExtensions[t.Size()], 4, s.One(v))
	}
}

// clearsTheRest reports whether v is unsigned, and its instruction leaves zeros above it.
func clearsTheRest(v *ir.Value) bool {
	return v.Is(ir.Load) && !v.Type.IsSigned() || v.Type == ir.U32 && (v.Is(ir.And) || v.Is(ir.Or) || v.Is(ir.Xor) || v.Is(ir.Shr))
}

// word returns v with all of its WordSize defined.
func (s *selector) word(v *ir.Value) reg {
	if v.Type.Size() >= 4 {
		return s.One(v)
	}
	return s.extended(v)
}

func (s *selector) Scalar(op *ir.Op) reg {
	t := op.Result().Type
	size := cpu.WordSize(t)
	switch op.Code {
	case ir.Add, ir.Addr:
		return s.sum(op)
	case ir.Sub, ir.Distance:
		return s.overwriting("sub", size, 0, s.One(op.Args[0]), s.One(op.Args[1]))
	case ir.Mul:
		return s.product(op)
	case ir.And, ir.Or, ir.Xor:
		return s.logic(op)
	case ir.Neg:
		return s.overwriting("neg", size, 0, s.One(op.Args[0]))
	case ir.Not:
		if t == ir.Bool {
			return s.overwriting("xor#", size, 1, s.One(op.Args[0]))
		}
		return s.overwriting("not", size, 0, s.One(op.Args[0]))
	case ir.MulHi:
		return s.highProduct(op)
	case ir.Div, ir.Rem:
		name := cpu.Either(t.IsSigned(), "idiv", "div") + cpu.Either(op.Code == ir.Div, ".quotient", ".remainder")
		return s.op(name, size, s.word(op.Args[0]), s.word(op.Args[1]))
	case ir.Shl, ir.Shr:
		return s.shift(op)
	case ir.Min, ir.Max:
		x, y := s.One(op.Args[0]), s.One(op.Args[1])
		s.setFlags("cmp", t.Size(), 0, x, y)
		return s.choose(cpu.Either[int64](t.IsSigned(), less, below)^int64(bit(op.Code == ir.Max)), size, x, y)
	case ir.Select:
		x, y := s.One(op.Args[1]), s.One(op.Args[2])
		return s.choose(s.Test(op.Args[0], true), size, x, y)
	case ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Any:
		return s.materialize(s.Compare(op))
	case ir.MaskBits:
		return s.maskBits(op.Args[0])
	}
	return s.countBits(op)
}

// choose gives x if the condition holds, and otherwise y.
func (s *selector) choose(cond int64, size int, x, y reg) reg {
	in := s.inst("cmovo", size, y, x)
	in.Imm, in.Traits, in.Foldable = cond, cpu.UsesFlags|cpu.Destructive, 2
	return s.define(in)
}

func (s *selector) materialize(cond int64) reg {
	in := s.inst("seto", 4)
	in.Imm, in.Traits = cond, cpu.UsesFlags
	return s.define(in)
}

func (s *selector) sum(op *ir.Op) reg {
	x, y := cpu.ConstantLast(op)
	if _, scale := s.Scaled(x); scale > 1 && !y.IsConst() {
		x, y = y, x
	}
	if imm, ok := smallConst(y); ok {
		return s.AddressOf(cpu.Mem{Area: cpu.InHeap, Base: s.One(x), Disp: int32(imm)})
	}
	if index, scale := s.Scaled(y); scale > 1 {
		return s.AddressOf(cpu.Mem{Area: cpu.InHeap, Base: s.One(x), Index: s.One(index), Scale: scale})
	}
	return s.overwriting("add", cpu.WordSize(op.Result().Type), 0, s.One(x), s.One(y))
}

func (s *selector) product(op *ir.Op) reg {
	x, y := cpu.ConstantLast(op)
	size := cpu.WordSize(x.Type)
	switch imm, ok := smallConst(y); {
	case !ok:
		return s.overwriting("imul", size, 0, s.One(x), s.One(y))
	case imm > 0 && imm&(imm-1) == 0:
		return s.overwriting("shl#", size, int64(bits.TrailingZeros64(uint64(imm))), s.One(x))
	case imm == 3 || imm == 5 || imm == 9:
		return s.AddressOf(cpu.Mem{Area: cpu.InHeap, Base: s.One(x), Index: s.One(x), Scale: uint8(imm - 1)})
	default:
		return s.withImm("imul#", size, imm, s.One(x))
	}
}

func (s *selector) highProduct(op *ir.Op) reg {
	t, x, y := op.Result().Type, s.extended(op.Args[0]), s.extended(op.Args[1])
	if t.Size() == 8 {
		return s.op(cpu.Either(t.IsSigned(), "imul.wide", "mul"), 8, x, y)
	}
	return s.overwriting("shr#", 8, int64(t.Bits()), s.overwriting("imul", 8, 0, x, y))
}

func (s *selector) logic(op *ir.Op) reg {
	size := cpu.WordSize(op.Result().Type)
	if x, n, ok := cpu.Rotation(op); ok {
		return s.withImm("rorx", size, int64(8*size)-n, s.One(x))
	}
	if x, y, ok := s.Complemented(op); ok {
		return s.op("andn", size, s.One(y), s.One(x))
	}
	x, y := cpu.ConstantLast(op)
	if imm, ok := smallConst(y); ok {
		return s.overwriting(op.Code.String()+"#", size, imm, s.One(x))
	}
	return s.overwriting(op.Code.String(), size, 0, s.One(x), s.One(y))
}

func (s *selector) shift(op *ir.Op) reg {
	t, count := op.Result().Type, op.Args[1]
	size, width := cpu.WordSize(t), uint64(t.Bits())
	name, x := "shl", s.One(op.Args[0])
	if op.Code == ir.Shr {
		name, x = cpu.Either(t.IsSigned(), "sar", "shr"), s.word(op.Args[0])
	}
	if count.IsConst() {
		if count.Bits >= width && name != "sar" {
			return s.Immediate(0)
		}
		return s.overwriting(name+"#", size, int64(min(count.Bits, width-1)), x)
	}
	// The processor takes the count modulo the width, and Go does not.
	n := s.One(count)
	if cpu.IsBelowWidth(count) {
		return s.op(name+"x", size, x, n)
	}
	if name == "sar" {
		most := s.Immediate(int64(width - 1))
		s.setFlags("cmp#", t.Size(), int64(width), n)
		return s.op("sarx", size, x, s.choose(below, 4, n, most))
	}
	shifted, zero := s.op(name+"x", size, x, n), s.Immediate(0)
	s.setFlags("cmp#", t.Size(), int64(width), n)
	return s.choose(below, size, shifted, zero)
}

func (s *selector) countBits(op *ir.Op) reg {
	t, x := op.Result().Type, s.One(op.Args[0])
	size := cpu.WordSize(t)
	spare := int64(8*size - t.Bits())
	if spare > 0 {
		x = s.op(zeroExtensions[t.Size()], 4, x)
	}
	switch op.Code {
	case ir.PopCount:
		return s.op("popcnt", size, x)
	case ir.LeadingZeros:
		return s.AddressOf(cpu.Mem{Area: cpu.InHeap, Base: s.op("lzcnt", size, x), Disp: int32(-spare)})
	case ir.TrailingZeros:
		if spare > 0 {
			x = s.overwriting("or#", size, 1<<t.Bits(), x)
		}
		return s.op("tzcnt", size, x)
	case ir.ByteSwap:
		if x = s.overwriting("bswap", size, 0, x); spare > 0 {
			x = s.overwriting("shr#", size, spare, x)
		}
		return x
	}
	panic("amd64: cannot select " + op.Code.String())
}

func (s *selector) TestBool(v *ir.Value) int64 {
	s.setFlags("test#", 1, 1, s.One(v))
	return notEqual
}

var (
	signedConditions   = cpu.Conditions{ir.Eq: {equal, equal}, ir.Ne: {notEqual, notEqual}, ir.Lt: {less, greater}, ir.Le: {lessEqual, notLess}}
	unsignedConditions = cpu.Conditions{ir.Eq: {equal, equal}, ir.Ne: {notEqual, notEqual}, ir.Lt: {below, above}, ir.Le: {belowEqual, aboveEqual}}
)

func (s *selector) Compare(op *ir.Op) int64 {
	if op.Code == ir.Any {
		return s.testAny(op.Args[0])
	}
	x, y, t := op.Args[0], op.Args[1], op.Args[0].Type
	if t.IsFloat() {
		return s.testFloat(op)
	}
	x, y, cond := cpu.Either(t.IsSigned(), signedConditions, unsignedConditions).Order(op.Code, x, y)
	if imm, ok := smallConst(y); ok {
		s.setFlags("cmp#", t.Size(), imm, s.One(x))
	} else {
		s.setFlags("cmp", t.Size(), 0, s.One(x), s.One(y))
	}
	return cond
}

// testFloat relies on NaN setting the zero, parity and carry flags.
func (s *selector) testFloat(op *ir.Op) int64 {
	x, y := op.Args[0], op.Args[1]
	s.setFlags("vucomi"+suffix(x.Type), 16, 0, s.One(y), s.One(x))
	switch {
	case op.Code == ir.Lt:
		return above
	case op.Code == ir.Le:
		return aboveEqual
	case x == y:
		return parity ^ int64(bit(op.Code == ir.Eq))
	}
	return equalAndOrdered ^ int64(bit(op.Code == ir.Ne))
}
