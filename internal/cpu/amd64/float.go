package amd64

// This file selects float arithmetic, scalar and vector alike.

import (
	"math"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// The immediates of vround: the direction, and no inexact exception.
var roundings = map[ir.Code]int64{ir.RoundEven: 8, ir.Floor: 9, ir.Ceil: 10, ir.Trunc: 11}

func (s *selector) float(op *ir.Op) []reg {
	t := op.Result().Type
	size, sign := s.shapeOf(t).size(), uint64(1)<<(t.Bits()-1)
	if op.Code == ir.FMA {
		return s.fma(op)
	}
	x := s.parts(op.Args[0])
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
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		return s.partwise("vround"+suffix(t.Vector(2)), size, roundings[op.Code], x)
	case ir.Min, ir.Max:
		return s.extreme(op)
	}
	return s.partwise("v"+op.Code.String()+suffix(t), size, 0, x, s.parts(op.Args[1]))
}

// withBits applies an instruction to each part and a constant.
func (s *selector) withBits(name string, t ir.Type, x []reg, bits uint64) []reg {
	size := s.shapeOf(t).size()
	return each(len(x), func(i int) reg { return s.op(name, size, x[i], s.repeated(bits, t.Size(), size)) })
}

func (s *selector) fma(op *ir.Op) []reg {
	var operands [3][]reg
	var negated [3]bool
	for k, v := range op.Args {
		if negated[k] = s.near(v, ir.Neg); negated[k] {
			v = v.Arg(0)
		}
		operands[k] = s.parts(v)
	}
	t := op.Result().Type
	name := pick(negated[0] != negated[1], "vfnm", "vfm") + pick(negated[2], "sub", "add") + "231" + suffix(t)
	return each(len(operands[0]), func(i int) reg {
		in := s.inst(name, s.shapeOf(t).size(), operands[2][i], operands[0][i], operands[1][i])
		in.Traits, in.Foldable = cpu.Destructive, 0b111
		return s.define(in)
	})
}

// extreme selects Go's min and max. The instructions return their second
// operand if either is NaN or both are zero, so in general both orders are needed.
func (s *selector) extreme(op *ir.Op) []reg {
	x, y := constantLast(op)
	t := x.Type
	name, size := "v"+op.Code.String()+suffix(t), s.shapeOf(t).size()
	apply := func(name string, a, b []reg) []reg { return s.partwise(name, size, 0, a, b) }
	second := apply(name, s.parts(y), s.parts(x))
	if c := t.ToFloat(y.Bits); y.IsConst() && !math.IsNaN(c) {
		switch {
		case c != 0 || math.Signbit(c) == (op.Code == ir.Max):
			return second
		case op.Code == ir.Max:
			return apply("vadd"+suffix(t), second, s.parts(y)) // turns -0 into +0
		}
	}
	first := apply(name, s.parts(x), s.parts(y))
	either := apply("vorps", first, second) // NaN if one is, and -0 if one is
	if op.Code == ir.Min {
		return either
	}
	return apply("vsub"+suffix(t), either, apply("vxorps", first, second)) // -0 - -0 is +0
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
	return s.partwise(name+suffix(x.Type), s.shapeOf(x.Type).size(), 0, s.parts(x), s.parts(y))
}
