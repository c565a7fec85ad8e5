package amd64

// This file selects float arithmetic, scalar and vector alike.

import (
	"math"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// The immediates of vround: the direction, and no inexact exception.
var roundings = map[ir.Code]int64{ir.RoundEven: 8, ir.Floor: 9, ir.Ceil: 10, ir.Trunc: 11}

func (s *selector) Float(op *ir.Op) []reg {
	t := op.Result().Type
	size, sign := s.ShapeOf(t).Size(), uint64(1)<<(t.Bits()-1)
	if op.Code == ir.FMA {
		return s.fma(op, nil)
	}
	x := s.Parts(op.Args[0])
	switch op.Code {
	case ir.Neg:
		return s.withBits("vxorps", t, x, sign)
	case ir.Abs:
		return s.withBits("vandps", t, x, sign-1)
	case ir.Sqrt:
		if !t.IsVector() {
			return s.partwise("vsqrt"+suffix(t), size, 0, x, x)
		}
		return s.partwise("vsqrt"+suffix(t), size, 0, x)
	case ir.EstimateRoot:
		return s.partwise("vrsqrt14ps", size, 0, x)
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		return s.partwise("vround"+suffix(t.Vector(2)), size, roundings[op.Code], x)
	case ir.Min, ir.Max:
		return s.extreme(op)
	}
	return s.partwise("v"+op.Code.String()+suffix(t), size, 0, x, s.Parts(op.Args[1]))
}

// withBits applies an instruction to each part and a constant.
func (s *selector) withBits(name string, t ir.Type, x []reg, bits uint64) []reg {
	size := s.ShapeOf(t).Size()
	return cpu.Each(len(x), func(i int) reg { return s.op(name, size, x[i], s.Repeated(bits, t.Size(), size)) })
}

// fma leaves the addend in the lanes that a mask, if there is one, has off.
func (s *selector) fma(op *ir.Op, mask []reg) []reg {
	args, subtracts, negatesAddend := s.FMAOperands(op)
	operands := [][]reg{s.Parts(args[0]), s.Parts(args[1]), s.Parts(args[2])}
	t := op.Result().Type
	name := cpu.Either(subtracts, "vfnm", "vfm") + cpu.Either(negatesAddend, "sub", "add") + "231" + suffix(t)
	return cpu.Each(len(operands[0]), func(i int) reg {
		in := s.inst(name, s.ShapeOf(t).Size(), operands[2][i], operands[0][i], operands[1][i])
		if in.Traits, in.Foldable = cpu.Destructive, 0b111; mask != nil {
			in.Mask, in.Traits, in.Foldable = mask[i], cpu.Destructive|cpu.EarlyClobber, 0b100
		}
		return s.define(in)
	})
}

// extreme selects Go's min and max. The instructions return their second
// operand if either is NaN or both are zero, so in general both orders are needed.
func (s *selector) extreme(op *ir.Op) []reg {
	x, y := cpu.ConstantLast(op)
	t := x.Type
	name, size := "v"+op.Code.String()+suffix(t), s.ShapeOf(t).Size()
	apply := func(name string, a, b []reg) []reg { return s.partwise(name, size, 0, a, b) }
	second := apply(name, s.Parts(y), s.Parts(x))
	if c := t.ToFloat(y.Bits); y.IsConst() && !math.IsNaN(c) {
		switch {
		case c != 0 || math.Signbit(c) == (op.Code == ir.Max):
			return second
		case op.Code == ir.Max:
			return apply("vadd"+suffix(t), second, s.Parts(y)) // turns -0 into +0
		}
	}
	first := apply(name, s.Parts(x), s.Parts(y))
	if op.Code == ir.Max && s.AVX512 {
		return s.joinMaxima(t, first, second)
	}
	either := apply("vorps", first, second) // NaN if one is, and -0 if one is
	if op.Code == ir.Min {
		return either
	}
	return apply("vsub"+suffix(t), either, apply("vxorps", first, second)) // -0 - -0 is +0
}

// joinMaxima takes the sign that both have, and the other bits that either has.
func (s *selector) joinMaxima(t ir.Type, first, second []reg) []reg {
	const a, b, isSign = 0xF0, 0xCC, 0xAA // the truth tables of the operands
	size := max(s.ShapeOf(t).Size(), 16)
	return cpu.Each(len(first), func(i int) reg {
		in := s.inst("vpternlogd", size, first[i], second[i], s.Repeated(1<<(t.Bits()-1), t.Size(), size))
		in.Imm, in.Traits, in.Foldable = a&b|(a|b)&^isSign, cpu.Destructive|cpu.EarlyClobber, 0b100
		return s.define(in)
	})
}

// bareExtreme recognises the selects that vmin and vmax are.
func (s *selector) bareExtreme(op *ir.Op) []reg {
	cond, x, y := op.Args[0], op.Args[1], op.Args[2]
	if !x.Type.IsFloat() || !cond.Is(ir.Lt) {
		return nil
	}
	name := ""
	switch [2]*ir.Value(cond.Def.Args) {
	case [2]*ir.Value{x, y}:
		name = "vmin"
	case [2]*ir.Value{y, x}:
		name = "vmax"
	default:
		return nil
	}
	return s.partwise(name+suffix(x.Type), s.ShapeOf(x.Type).Size(), 0, s.Parts(x), s.Parts(y))
}
