package amd64

// This file selects integer and boolean operations on general registers.

import (
	"math/bits"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// wordSize is the size of the instructions that compute a t.
func wordSize(t ir.Type) int { return max(t.Size(), 4) }

// smallConst returns v as an immediate, if it is a constant that fits.
func smallConst(v *ir.Value) (imm int64, ok bool) {
	imm = int64(v.Type.Signed().Normalize(v.Bits))
	return imm, v.IsConst() && imm == int64(int32(imm))
}

// constantLast orders the arguments of a commutative operation.
func constantLast(op *ir.Op) (x, y *ir.Value) {
	if op.Args[0].IsConst() {
		return op.Args[1], op.Args[0]
	}
	return op.Args[0], op.Args[1]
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
	case t.Size() == 8 || v.IsConst():
		return s.one(v)
	case t.IsSigned():
		return s.op(signExtensions[t.Size()], 8, s.one(v))
	default:
		return s.op(zeroExtensions[t.Size()], 4, s.one(v))
	}
}

// word returns v with all of its wordSize defined.
func (s *selector) word(v *ir.Value) reg {
	if v.Type.Size() >= 4 {
		return s.one(v)
	}
	return s.extended(v)
}

func (s *selector) general(op *ir.Op) reg {
	t := op.Result().Type
	size := wordSize(t)
	switch op.Code {
	case ir.Add, ir.Addr:
		return s.sum(op)
	case ir.Sub, ir.Distance:
		return s.overwriting("sub", size, 0, s.one(op.Args[0]), s.one(op.Args[1]))
	case ir.Mul:
		return s.product(op)
	case ir.And, ir.Or, ir.Xor:
		return s.logic(op)
	case ir.Neg:
		return s.overwriting("neg", size, 0, s.one(op.Args[0]))
	case ir.Not:
		if t == ir.Bool {
			return s.overwriting("xor#", size, 1, s.one(op.Args[0]))
		}
		return s.overwriting("not", size, 0, s.one(op.Args[0]))
	case ir.MulHi:
		return s.highProduct(op)
	case ir.Div, ir.Rem:
		name := pick(t.IsSigned(), "idiv", "div") + pick(op.Code == ir.Div, ".quotient", ".remainder")
		return s.op(name, size, s.word(op.Args[0]), s.word(op.Args[1]))
	case ir.Shl, ir.Shr:
		return s.shift(op)
	case ir.Min, ir.Max:
		x, y := s.one(op.Args[0]), s.one(op.Args[1])
		s.setFlags("cmp", t.Size(), 0, x, y)
		return s.choose(pick[int64](t.IsSigned(), less, below)^int64(bit(op.Code == ir.Max)), size, x, y)
	case ir.Select:
		x, y := s.one(op.Args[1]), s.one(op.Args[2])
		return s.choose(s.Test(op.Args[0], true), size, x, y)
	case ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Any:
		return s.materialize(s.test(op))
	case ir.MaskBits:
		return s.maskBits(op.Args[0])
	}
	return s.countBits(op)
}

func pick[T any](cond bool, then, otherwise T) T {
	if cond {
		return then
	}
	return otherwise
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

func (s *selector) addressOf(mem cpu.Mem) reg {
	return s.Emit(cpu.Inst{Kind: cpu.Address, Dst: s.NewReg(cpu.General, 8), Mem: mem})
}

func (s *selector) sum(op *ir.Op) reg {
	x, y := constantLast(op)
	if _, scale := s.scaled(x); scale > 1 && !y.IsConst() {
		x, y = y, x
	}
	if imm, ok := smallConst(y); ok {
		return s.addressOf(cpu.Mem{Area: cpu.InHeap, Base: s.one(x), Disp: int32(imm)})
	}
	if index, scale := s.scaled(y); scale > 1 {
		return s.addressOf(cpu.Mem{Area: cpu.InHeap, Base: s.one(x), Index: s.one(index), Scale: scale})
	}
	return s.overwriting("add", wordSize(op.Result().Type), 0, s.one(x), s.one(y))
}

// scaled writes v as an index times a scale that an address can have.
func (s *selector) scaled(v *ir.Value) (index *ir.Value, scale uint8) {
	factor := uint64(0)
	if s.near(v, ir.Mul) {
		var c *ir.Value
		if index, c = constantLast(v.Def); c.IsConst() {
			factor = c.Bits
		}
	} else if s.near(v, ir.Shl) && v.Arg(1).IsConst() {
		index, factor = v.Arg(0), 1<<v.Arg(1).Bits
	}
	if factor == 2 || factor == 4 || factor == 8 {
		return index, uint8(factor)
	}
	return v, 1
}

func (s *selector) product(op *ir.Op) reg {
	x, y := constantLast(op)
	size := wordSize(x.Type)
	switch imm, ok := smallConst(y); {
	case !ok:
		return s.overwriting("imul", size, 0, s.one(x), s.one(y))
	case imm > 0 && imm&(imm-1) == 0:
		return s.overwriting("shl#", size, int64(bits.TrailingZeros64(uint64(imm))), s.one(x))
	case imm == 3 || imm == 5 || imm == 9:
		return s.addressOf(cpu.Mem{Area: cpu.InHeap, Base: s.one(x), Index: s.one(x), Scale: uint8(imm - 1)})
	default:
		return s.withImm("imul#", size, imm, s.one(x))
	}
}

func (s *selector) highProduct(op *ir.Op) reg {
	t, x, y := op.Result().Type, s.extended(op.Args[0]), s.extended(op.Args[1])
	if t.Size() == 8 {
		return s.op(pick(t.IsSigned(), "imul.wide", "mul"), 8, x, y)
	}
	return s.overwriting("shr#", 8, int64(t.Bits()), s.overwriting("imul", 8, 0, x, y))
}

// rotation recognises x<<n | x>>(width-n).
func rotation(op *ir.Op) (x *ir.Value, n int64, ok bool) {
	left, right := op.Args[0], op.Args[1]
	if left.Is(ir.Shr) {
		left, right = right, left
	}
	t := left.Type
	if op.Code == ir.And || t.IsSigned() || t.Size() < 4 || !left.Is(ir.Shl) || !right.Is(ir.Shr) || left.Arg(0) != right.Arg(0) {
		return nil, 0, false
	}
	n, ok = left.Arg(1).Int()
	return left.Arg(0), n, ok && 0 < n && n < int64(t.Bits()) && right.Arg(1).IsInt(int64(t.Bits())-n)
}

// complemented recognises x &^ y.
func (s *selector) complemented(op *ir.Op) (x, y *ir.Value, ok bool) {
	for i, arg := range op.Args {
		if op.Code == ir.And && s.near(arg, ir.Not) {
			return op.Args[1-i], arg.Arg(0), true
		}
	}
	return nil, nil, false
}

func (s *selector) logic(op *ir.Op) reg {
	size := wordSize(op.Result().Type)
	if x, n, ok := rotation(op); ok {
		return s.withImm("rorx", size, int64(8*size)-n, s.one(x))
	}
	if x, y, ok := s.complemented(op); ok {
		return s.op("andn", size, s.one(y), s.one(x))
	}
	x, y := constantLast(op)
	if imm, ok := smallConst(y); ok {
		return s.overwriting(op.Code.String()+"#", size, imm, s.one(x))
	}
	return s.overwriting(op.Code.String(), size, 0, s.one(x), s.one(y))
}

func (s *selector) shift(op *ir.Op) reg {
	t, count := op.Result().Type, op.Args[1]
	size, width := wordSize(t), uint64(t.Bits())
	name, x := "shl", s.one(op.Args[0])
	if op.Code == ir.Shr {
		name, x = pick(t.IsSigned(), "sar", "shr"), s.word(op.Args[0])
	}
	if count.IsConst() {
		if count.Bits >= width && name != "sar" {
			return s.immediate(0)
		}
		return s.overwriting(name+"#", size, int64(min(count.Bits, width-1)), x)
	}
	// The processor takes the count modulo the width, and Go does not.
	n := s.one(count)
	if count.Is(ir.And) {
		if _, limit := constantLast(count.Def); limit.IsConst() && limit.Bits < width {
			return s.op(name+"x", size, x, n)
		}
	}
	if name == "sar" {
		most := s.immediate(int64(width - 1))
		s.setFlags("cmp#", t.Size(), int64(width), n)
		return s.op("sarx", size, x, s.choose(below, 4, n, most))
	}
	shifted, zero := s.op(name+"x", size, x, n), s.immediate(0)
	s.setFlags("cmp#", t.Size(), int64(width), n)
	return s.choose(below, size, shifted, zero)
}

func (s *selector) countBits(op *ir.Op) reg {
	t, x := op.Result().Type, s.one(op.Args[0])
	size := wordSize(t)
	spare := int64(8*size - t.Bits())
	if spare > 0 {
		x = s.op(zeroExtensions[t.Size()], 4, x)
	}
	switch op.Code {
	case ir.PopCount:
		return s.op("popcnt", size, x)
	case ir.LeadingZeros:
		return s.addressOf(cpu.Mem{Area: cpu.InHeap, Base: s.op("lzcnt", size, x), Disp: int32(-spare)})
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

func isComparison(v *ir.Value) bool {
	return v.Is(ir.Eq) || v.Is(ir.Ne) || v.Is(ir.Lt) || v.Is(ir.Le)
}

func (s *selector) Test(cond *ir.Value, want bool) int64 {
	switch {
	case s.near(cond, ir.Not):
		return s.Test(cond.Arg(0), !want)
	case (isComparison(cond) || cond.Is(ir.Any)) && s.IsNear(cond):
		return s.test(cond.Def) ^ int64(bit(!want))
	}
	s.setFlags("test#", 1, 1, s.one(cond))
	return notEqual ^ int64(bit(!want))
}

// test sets the flags for a comparison or an Any, and returns the condition that means true.
func (s *selector) test(op *ir.Op) int64 {
	if op.Code == ir.Any {
		return s.testAny(op.Args[0])
	}
	x, y, t := op.Args[0], op.Args[1], op.Args[0].Type
	if t.IsFloat() {
		return s.testFloat(op)
	}
	conds := map[ir.Code][2]int64{ // for x with y, and y with x
		ir.Eq: {equal, equal}, ir.Ne: {notEqual, notEqual},
		ir.Lt: pick(t.IsSigned(), [2]int64{less, greater}, [2]int64{below, above}),
		ir.Le: pick(t.IsSigned(), [2]int64{lessEqual, notLess}, [2]int64{belowEqual, aboveEqual}),
	}[op.Code]
	cond := conds[0]
	if x.IsConst() {
		x, y, cond = y, x, conds[1]
	}
	if imm, ok := smallConst(y); ok {
		s.setFlags("cmp#", t.Size(), imm, s.one(x))
	} else {
		s.setFlags("cmp", t.Size(), 0, s.one(x), s.one(y))
	}
	return cond
}

// testFloat relies on NaN setting the zero, parity and carry flags.
func (s *selector) testFloat(op *ir.Op) int64 {
	x, y := op.Args[0], op.Args[1]
	s.setFlags("vucomi"+suffix(x.Type), 16, 0, s.one(y), s.one(x))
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
