package arm64

// This file selects arithmetic on vectors of integers. Sums and products can
// widen their operands as they go.

import (
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

func (s *selector) Integer(op *ir.Op) []reg {
	t, x := op.Result().Type, op.Args[0]
	switch op.Code {
	case ir.Add, ir.Sub:
		return s.vectorSum(op)
	case ir.Mul:
		return s.product(op)
	case ir.MulHi:
		return cpu.Partwise([][]reg{s.Parts(x), s.Parts(op.Args[1])}, func(srcs [3]reg) reg {
			return s.op("uzp2", t.Size(), s.op(sign(t)+"mull", t.Size(), srcs[:]...), s.op(sign(t)+"mull2", t.Size(), srcs[:]...))
		})
	case ir.And, ir.Or, ir.Xor, ir.Not:
		if x, n, ok := cpu.Rotation(op); ok {
			return s.partwiseOnto("sli", t.Size(), n, s.partwise("ushr", t.Size(), int64(t.Bits())-n, s.Parts(x)), s.Parts(x))
		}
		return s.vectorLogic(op, s.Parts)
	case ir.Shl, ir.Shr:
		return s.vectorShift(op)
	case ir.Dot:
		return s.dot(op, s.Parts(s.Source.Zero(t)))
	case ir.SumBytes:
		return s.addPairs(s.Parts(x), t.Size())
	case ir.AddClamped, ir.SubClamped, ir.Mean:
		return s.apply(sign(t)+map[ir.Code]string{ir.AddClamped: "qadd", ir.SubClamped: "qsub", ir.Mean: "rhadd"}[op.Code], op)
	case ir.Min, ir.Max:
		if op.IsAbs() {
			return s.partwise("abs", t.Size(), 0, s.Parts(x))
		}
		return s.apply(sign(t)+op.Code.String(), op)
	case ir.Neg:
		return s.apply("neg.v", op)
	case ir.LeadingZeros:
		return s.apply("clz.v", op)
	case ir.PopCount:
		return s.addPairs(s.partwise("cnt", 1, 0, s.Parts(x)), t.Size())
	case ir.ByteSwap:
		if t.Size() == 1 {
			return s.Parts(x)
		}
		return s.partwise(sized("rev", t.Bits()), 1, 0, s.Parts(x))
	}
	panic("arm64: cannot select " + op.Code.String())
}

// addPairs adds neighbouring unsigned bytes until their sums have lanes of the given size.
func (s *selector) addPairs(parts []reg, laneBytes int) []reg {
	for size := 1; size < laneBytes; size *= 2 {
		parts = s.partwise("uaddlp", size, 0, parts)
	}
	return parts
}

// vectorLogic serves integers and masks, whose registers parts returns.
func (s *selector) vectorLogic(op *ir.Op, parts func(*ir.Value) []reg) []reg {
	if op.Code == ir.Not {
		return s.partwise("mvn.v", 1, 0, parts(op.Args[0]))
	}
	if x, y, ok := s.Complemented(op); ok {
		return s.partwise("bic.v", 1, 0, parts(x), parts(y))
	}
	return s.partwise(logicNames[op.Code]+".v", 1, 0, parts(op.Args[0]), parts(op.Args[1]))
}

// narrowOperand returns the half-size value that v was widened from, or nil.
func (s *selector) narrowOperand(v *ir.Value) *ir.Value {
	if s.Near(v, ir.Convert) && v.Arg(0).Type.IsInt() && 2*v.Arg(0).Type.Size() == v.Type.Size() {
		return v.Arg(0)
	}
	return nil
}

// long applies a widening instruction to the halves of narrow vectors, to make
// a vector of type t. If wide is not nil, it is the first operand.
func (s *selector) long(traits cpu.Traits, name string, t ir.Type, wide []reg, narrow ...[]reg) []reg {
	return cpu.Each(s.ShapeOf(t).Parts, func(i int) reg {
		srcs := make([]reg, 0, 3)
		if wide != nil {
			srcs = append(srcs, wide[i])
		}
		for _, parts := range narrow {
			srcs = append(srcs, parts[i/2])
		}
		return s.emit(traits, name+cpu.Either(i%2 == 1, "2", ""), t.Size()/2, 0, srcs...)
	})
}

func (s *selector) vectorSum(op *ir.Op) []reg {
	t, name, x, y := op.Result().Type, op.Code.String(), op.Args[0], op.Args[1]
	if op.Code == ir.Add && s.Near(y, ir.Dot) {
		return s.dot(y.Def, s.Parts(x))
	}
	isProduct := func(v *ir.Value) bool { return s.Near(v, ir.Mul) && s.HasOneUse(v) }
	if op.Code == ir.Add && !isProduct(y) && (isProduct(x) || s.narrowOperand(y) == nil) {
		x, y = y, x
	}
	if isProduct(y) {
		if letter, a, b := s.narrowFactors(y.Def); a != nil {
			return s.long(accumulates, letter+"ml"+name[:1]+"l", t, s.Parts(x), a, b)
		} else if t.Size() < 8 {
			return s.partwiseOnto("ml"+name[:1], t.Size(), 0, s.Parts(x), s.Parts(y.Arg(0)), s.Parts(y.Arg(1)))
		}
	}
	switch a, b := s.narrowOperand(x), s.narrowOperand(y); {
	case b == nil:
		return s.apply(name+".v", op)
	case a != nil && a.Type == b.Type:
		return s.long(0, sign(b.Type)+name+"l", t, nil, s.Parts(a), s.Parts(b))
	default:
		return s.long(0, sign(b.Type)+name+"w", t, s.Parts(x), s.Parts(b))
	}
}

// dot adds a Dot to sums.
func (s *selector) dot(op *ir.Op, sums []reg) []reg {
	t, x, y := op.Args[0].Type, s.Parts(op.Args[0]), s.Parts(op.Args[1])
	for _, half := range []string{"", "2"} {
		if t.Size() == 2 {
			sums = s.partwiseOnto(sign(t)+"mlal"+half, 2, 0, sums, x, y)
		} else {
			sums = s.partwiseOnto(sign(t)+"adalp", 2, 0, sums, s.partwise(sign(t)+"mull"+half, 1, 0, x, y))
		}
	}
	return sums
}

// narrowFactors returns the operands of a product in lanes of half the size, if
// they fit, and the letter for their signedness.
func (s *selector) narrowFactors(op *ir.Op) (letter string, _, _ []reg) {
	x, y := cpu.ConstantLast(op)
	if a, b := s.narrowOperand(x), s.narrowOperand(y); a != nil {
		if y.IsConst() && y.Bits == y.Type.Normalize(a.Type.Normalize(y.Bits)) {
			b = s.Source.Const(a.Type, a.Type.Normalize(y.Bits))
		}
		if b != nil && b.Type == a.Type {
			return sign(a.Type), s.Parts(a), s.Parts(b)
		}
	}
	for _, signed := range []bool{false, true} {
		if x.Type.Size() == 8 && cpu.FitsIn32(x, signed) && cpu.FitsIn32(y, signed) {
			return cpu.Either(signed, "s", "u"), s.lowWords(x), s.lowWords(y)
		}
	}
	return "", nil, nil
}

// lowWords returns the low halves of 64-bit lanes.
func (s *selector) lowWords(v *ir.Value) []reg {
	if v.IsConst() {
		return s.Parts(s.Source.Const(v.Type.With(ir.U32), ir.U32.Normalize(v.Bits)))
	}
	return s.resize(s.Parts(v), v.Type, 4)
}

func (s *selector) product(op *ir.Op) []reg {
	x, y := cpu.ConstantLast(op)
	t := x.Type
	if letter, a, b := s.narrowFactors(op); a != nil {
		return s.long(0, letter+"mull", t, nil, a, b)
	}
	if t.Size() < 8 {
		return s.apply("mul.v", op)
	}
	cross := s.partwise("uaddlp", 4, 0, s.partwise("mul.v", 4, 0, s.Parts(x), s.partwise("rev64", 4, 0, s.Parts(y))))
	return s.long(accumulates, "umlal", t, s.partwise("shl", 8, 32, cross), s.lowWords(x), s.lowWords(y))
}

func (s *selector) vectorShift(op *ir.Op) []reg {
	t, x, count := op.Result().Type, s.Parts(op.Args[0]), op.Args[1]
	size, n := t.Size(), int64(min(count.Bits, uint64(t.Bits())))
	switch {
	case !count.IsConst():
		return s.partwise(sign(t)+"shl", size, 0, x, s.signedCounts(op))
	case n == 0:
		return x
	case op.Code == ir.Shr:
		return s.partwise(sign(t)+"shr", size, n, x)
	case n == int64(t.Bits()):
		return s.Parts(s.Source.Zero(t))
	}
	return s.partwise("shl", size, n, x)
}

// signedCounts prepares the counts of a shift. The instruction reads a signed
// byte, which is negative for a shift to the right.
func (s *selector) signedCounts(op *ir.Op) []reg {
	count := op.Args[1]
	t, counts := count.Type, s.Parts(count)
	if excess := int64(t.Bits() - 7); !cpu.IsBelowWidth(count) { // saturate at 127
		counts = s.partwise("ushr", t.Size(), excess, s.partwise("uqshl", t.Size(), excess, counts))
	}
	if op.Code == ir.Shr {
		return s.partwise("neg.v", t.Size(), 0, counts)
	}
	return counts
}
