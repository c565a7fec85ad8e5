package arm64

// This file selects float arithmetic, scalar and vector alike.

import (
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// Of these, fmin and fmax treat NaN and zeros as Go does.
var floatNames = map[ir.Code]string{
	ir.Add: "fadd", ir.Sub: "fsub", ir.Mul: "fmul", ir.Div: "fdiv", ir.Min: "fmin", ir.Max: "fmax",
	ir.Neg: "fneg", ir.Abs: "fabs", ir.Sqrt: "fsqrt",
	ir.Floor: "frintm", ir.Ceil: "frintp", ir.Trunc: "frintz", ir.RoundEven: "frintn",
}

func (s *selector) Float(op *ir.Op) []reg {
	t := op.Result().Type
	switch {
	case op.Code == ir.FMA:
		return s.fma(op)
	case !t.IsVector():
		return s.apply(floatNames[op.Code], op)
	case op.Code == ir.Mul:
		suffix, x, y := s.factors(op.Args[0], op.Args[1])
		return s.partwise("fmul"+suffix, t.Size(), 0, x, y)
	}
	return s.apply(floatNames[op.Code]+".v", op)
}

// factors returns the operands of a product of vectors, and the end of its
// row's name. A scalar need not be broadcast first.
func (s *selector) factors(x, y *ir.Value) (suffix string, _, _ []reg) {
	if s.Near(x, ir.Splat) {
		x, y = y, x
	}
	parts := s.Parts(x)
	if !s.Near(y, ir.Splat) {
		return ".v", parts, s.Parts(y)
	}
	scalar := s.One(y.Arg(0))
	return ".lane", parts, cpu.Each(len(parts), func(int) reg { return scalar })
}

func (s *selector) fma(op *ir.Op) []reg {
	t := op.Result().Type
	args, subtracts, negatesAddend := s.FMAOperands(op)
	if !t.IsVector() {
		name := cpu.Either(negatesAddend, "fnm", "fm") + cpu.Either(subtracts == negatesAddend, "add", "sub")
		return []reg{s.op(name, t.Size(), s.One(args[0]), s.One(args[1]), s.One(args[2]))}
	}
	suffix, x, y := s.factors(args[0], args[1])
	return s.partwiseOnto(cpu.Either(subtracts, "fmls", "fmla")+suffix, t.Size(), 0, s.Parts(op.Args[2]), x, y)
}
