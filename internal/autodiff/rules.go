package autodiff

// This file has the derivative of each operation. A scalar's chain rule is one
// multiplication, so the same rule serves both modes.

import (
	"math"

	"github.com/weft-go/weft/internal/ir"
)

// A site is an operation whose derivative is being emitted.
type site struct {
	*ir.Builder
	op      *ir.Op
	primal  lookup
	factor  lookup // the same but for rounding
	inverse lookup // 1 over that
}

func (s site) arg(k int) *ir.Value          { return s.primal(s.op.Args[k]) }
func (s site) x() *ir.Value                 { return s.arg(0) }
func (s site) y() *ir.Value                 { return s.primal(s.op.Result()) }
func (s site) number(x float64) *ir.Value   { return s.Func.Float(s.op.Result().Type, x) }
func (s site) neg(x *ir.Value) *ir.Value    { return s.Apply(ir.Neg, x) }
func (s site) div(x, y *ir.Value) *ir.Value { return s.Apply(ir.Div, x, y) }
func (s site) over(x *ir.Value) *ir.Value   { return reciprocal(s.Builder, x) }
func (s site) sqrt(x *ir.Value) *ir.Value   { return s.Apply(ir.Sqrt, x) }
func (s site) square(x *ir.Value) *ir.Value { return s.Mul(x, x) }

func (s site) times(c float64, x *ir.Value) *ir.Value { return s.Mul(x, s.number(c)) }
func (s site) plus(c float64, x *ir.Value) *ir.Value  { return s.Add(x, s.number(c)) }

func reciprocal(b *ir.Builder, x *ir.Value) *ir.Value {
	return b.Apply(ir.Div, b.Func.Float(x.Type, 1), x)
}

// belowOne is 1-x², without cancellation.
func (s site) belowOne(x *ir.Value) *ir.Value { return s.Mul(s.Sub(s.number(1), x), s.plus(1, x)) }

func (s site) call(name string, args ...*ir.Value) *ir.Value {
	return s.Math(name, args[0].Type, args...)
}

// zeroIf returns x, or 0 where cond holds.
func (s site) zeroIf(cond, x *ir.Value) *ir.Value { return s.Select(cond, s.Func.Zero(x.Type), x) }

func (s site) isZero(x *ir.Value) *ir.Value { return s.Eq(x, s.Func.Zero(x.Type)) }

// chain returns d times the partial derivative by argument k, for which passesOn holds.
func (s site) chain(k int, d *ir.Value) *ir.Value {
	switch code := s.op.Code; {
	case code == ir.Add, code == ir.Convert, code == ir.Sub && k == 0, code == ir.FMA && k == 2:
		return d
	case s.op.IsMath(ir.Linearized) && s.op.Args[k+1] == s.number(1):
		return d
	case code == ir.Sub, code == ir.Neg:
		return s.neg(d)
	case isSquare(s.op):
		return s.Mul(s.Add(d, d), s.factor(s.op.Args[0]))
	case code == ir.Mul, code == ir.FMA:
		return s.Mul(d, s.factor(s.op.Args[1-k]))
	case code == ir.Select:
		return s.chosen(s.x(), k == 1, d)
	case code == ir.Max, s.op.IsMath("Max"):
		return s.chosen(s.Lt(s.x(), s.arg(1)), k == 1, d)
	case code == ir.Min, s.op.IsMath("Min"):
		return s.chosen(s.Lt(s.arg(1), s.x()), k == 1, d)
	case code == ir.Abs:
		return s.zeroIf(s.isZero(s.x()), s.Select(s.Lt(s.x(), s.number(0)), s.neg(d), d))
	case code == ir.Div && k == 0 && s.op.Args[1].IsConst():
		return s.div(d, s.arg(1))
	case code == ir.Sqrt:
		return s.scaled(s.times(0.5, d), s.inverse(s.op.Result()))
	case code == ir.Div && k == 1: // the divisor's square could overflow
		return s.neg(s.scaled(d, s.inverse(s.op.Args[1]), s.factor(s.op.Result())))
	}
	return s.scaled(d, s.partial(k))
}

func isSquare(op *ir.Op) bool {
	return (op.Code == ir.Mul || op.Code == ir.FMA) && op.Args[0] == op.Args[1]
}

// scaled returns d times factors that can be infinite where the value is not.
// What does not change, or does not matter, must still add nothing. But a d of
// zero may have a derivative, so a second derivative sees a closer test.
func (s site) scaled(d *ir.Value, factors ...*ir.Value) *ir.Value {
	product, idle := d, s.isZero(d)
	for _, factor := range factors {
		product = s.Mul(product, factor)
	}
	closer := s.zeroIf(s.And(idle, s.Ne(product, product)), product)
	return s.call(ir.Linearized, s.zeroIf(idle, product), closer, s.Func.Float(d.Type, 1))
}

// chosen returns d where cond is as wanted, and otherwise 0.
func (s site) chosen(cond *ir.Value, wanted bool, d *ir.Value) *ir.Value {
	if wanted {
		return s.Select(cond, d, s.Func.Zero(d.Type))
	}
	return s.zeroIf(cond, d)
}

func (s site) partial(k int) *ir.Value {
	switch {
	case s.op.Code == ir.Div:
		return s.inverse(s.op.Args[1])
	case s.op.Name == ir.Linearized:
		return s.arg(k + 1)
	case len(s.op.Args) == 2:
		return s.binary(k)
	}
	return s.unary()
}

func (s site) unary() *ir.Value {
	switch s.op.Name {
	case "Exp":
		return s.y()
	case "Exp2":
		return s.times(math.Ln2, s.y())
	case "Expm1":
		return s.call("Exp", s.x())
	case "Log":
		return s.over(s.x())
	case "Log2":
		return s.div(s.number(math.Log2E), s.x())
	case "Log10":
		return s.div(s.number(math.Log10E), s.x())
	case "Log1p":
		return s.over(s.plus(1, s.x()))
	case "Sin":
		return s.call("Cos", s.x())
	case "Cos":
		return s.neg(s.call("Sin", s.x()))
	case "Tan":
		return s.plus(1, s.square(s.y()))
	case "Asin":
		return s.over(s.sqrt(s.belowOne(s.x())))
	case "Acos":
		return s.neg(s.over(s.sqrt(s.belowOne(s.x()))))
	case "Atan":
		return s.over(s.plus(1, s.square(s.x())))
	case "Sinh":
		return s.call("Cosh", s.x())
	case "Cosh":
		return s.call("Sinh", s.x())
	case "Tanh":
		return s.belowOne(s.y())
	case "Asinh":
		return s.over(s.call("Hypot", s.x(), s.number(1)))
	case "Acosh":
		return s.over(s.Mul(s.sqrt(s.plus(-1, s.x())), s.sqrt(s.plus(1, s.x()))))
	case "Atanh":
		return s.over(s.belowOne(s.x()))
	case "Erf":
		return s.times(2/math.SqrtPi, s.call("Exp", s.neg(s.square(s.x()))))
	case "Erfc":
		return s.times(-2/math.SqrtPi, s.call("Exp", s.neg(s.square(s.x()))))
	case "Cbrt":
		return s.over(s.times(3, s.square(s.y())))
	}
	return s.unknown()
}

func (s site) binary(k int) *ir.Value {
	switch x, y, name := s.arg(0), s.arg(1), s.op.Name; {
	case name == "Pow" && k == 0:
		return s.scaled(y, s.call("Pow", x, s.plus(-1, y)))
	case name == "Pow":
		return s.zeroIf(s.isZero(x), s.Mul(s.y(), s.call("Log", x)))
	case name == "Hypot":
		return s.zeroIf(s.isZero(s.y()), s.div(s.arg(k), s.y()))
	case name == "Atan2":
		r := s.call("Hypot", x, y)
		return s.div(s.div([]*ir.Value{y, s.neg(x)}[k], r), r)
	case name == "Mod" && k == 0:
		return s.number(1)
	case name == "Mod":
		return s.Apply(ir.RoundEven, s.div(s.Sub(s.y(), x), y))
	}
	return s.unknown()
}

func (s site) unknown() *ir.Value {
	refuse(s.op.Pos, "no derivative of %v %s is known", s.op.Code, s.op.Name)
	return nil
}

// sum returns x + y, where nil is zero. It fuses a product.
func sum(b *ir.Builder, x, y *ir.Value) *ir.Value {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	case x.Is(ir.Mul) && x.Arg(0).Def == nil: // a loop may carry that factor, and so wait for it
		return b.Apply(ir.FMA, x.Arg(0), x.Arg(1), y)
	case y.Is(ir.Neg) && y.Arg(0).Is(ir.Mul):
		return b.Apply(ir.FMA, b.Apply(ir.Neg, y.Arg(0).Arg(0)), y.Arg(0).Arg(1), x)
	case y.Is(ir.Mul):
		return b.Apply(ir.FMA, y.Arg(0), y.Arg(1), x)
	}
	return b.Add(x, y)
}
