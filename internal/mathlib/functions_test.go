package mathlib_test

import (
	"math"

	"github.com/weft-go/weft/internal/mathlib/precise"
)

type number = precise.Number

// A function has a reference, and the ranges where its arguments are drawn
// evenly. They are also drawn from all bit patterns.
type function struct {
	name   string
	goFunc any
	exact  func(x, y number) number // nil if package math is exact
	ranges []float64                // ends, in pairs
}

func unary(f func(number) number) func(x, y number) number {
	return func(x, _ number) number { return f(x) }
}

func sinh(x number) number { return precise.Expm1(x).Sub(precise.Expm1(x.Neg())).Scale(-1) }
func cosh(x number) number { return precise.Exp(x).Add(precise.Exp(x.Neg())).Scale(-1) }

// odd extends a function of positive numbers.
func odd(f func(number) number) func(x, y number) number {
	return func(x, _ number) number { return f(x.Abs()).Mul(precise.Of(float64(x.Sign()))) }
}

var functions = []function{
	{"Exp", math.Exp, unary(precise.Exp), []float64{-1, 1, -105, 90, -750, 712}},
	{"Exp2", math.Exp2, func(x, _ number) number { return precise.Exp(x.Mul(precise.Ln2())) }, []float64{-1, 1, -152, 130, -1080, 1026}},
	{"Expm1", math.Expm1, func(x, _ number) number { return precise.Expm1(atLeast(x, -200)) }, []float64{-1.5, 1.5, -45, 90, 700, 711}},
	{"Log", math.Log, unary(precise.Log), []float64{0.5, 2, 0, 100}},
	{"Log2", math.Log2, func(x, _ number) number { return precise.Log(x).Div(precise.Ln2()) }, []float64{0.5, 2, 0, 100}},
	{"Log10", math.Log10, func(x, _ number) number { return precise.Log(x).Div(precise.Log(precise.Of(10))) }, []float64{0.5, 2, 0, 100}},
	{"Log1p", math.Log1p, unary(precise.Log1p), []float64{-1, 1, 0, 100, -1e-7, 1e-7, -1e-15, 1e-15}},
	{"Sin", math.Sin, unary(precise.Sin), []float64{-4, 4, 0, 1e5, 0, 1e10}},
	{"Cos", math.Cos, unary(precise.Cos), []float64{-4, 4, 0, 1e5, 0, 1e10}},
	{"Tan", math.Tan, func(x, _ number) number { return precise.Sin(x).Div(precise.Cos(x)) }, []float64{-4, 4, 0, 1e5, 0, 1e10}},
	{"Asin", math.Asin, unary(precise.Asin), []float64{-1, 1, 0.45, 0.55, 0.999, 1}},
	{"Acos", math.Acos, func(x, _ number) number { return precise.Pi().Scale(-1).Sub(precise.Asin(x)) }, []float64{-1, 1, 0.45, 0.55, 0.999, 1}},
	{"Atan", math.Atan, unary(precise.Atan), []float64{-1, 1, 0, 10}},
	{"Atan2", math.Atan2, func(y, x number) number {
		return precise.Atan(y.Div(x)).Add(precise.Pi().Mul(precise.Of(float64(y.Sign() * (1 - x.Sign()) / 2))))
	}, []float64{-1, 1, 0, 10}},
	{"Sinh", math.Sinh, unary(sinh), []float64{-1.5, 1.5, 0, 91, 700, 712, 0, 1e-3}},
	{"Cosh", math.Cosh, unary(cosh), []float64{-1.5, 1.5, 0, 91, 700, 712}},
	{"Tanh", math.Tanh, odd(func(x number) number {
		e := precise.Expm1(atLeast(x.Neg(), -100).Scale(1))
		return e.Neg().Div(e.Plus(2))
	}), []float64{-1.5, 1.5, 0, 22, 0, 1e-3}},
	{"Asinh", math.Asinh, odd(func(x number) number {
		return precise.Log1p(x.Add(x.Mul(x).Div(precise.Sqrt(x.Mul(x).Plus(1)).Plus(1))))
	}), []float64{-1, 1, 0, 100, 0, 1e-3}},
	{"Acosh", math.Acosh, func(x, _ number) number { return precise.Log(x.Add(precise.Sqrt(x.Mul(x).Plus(-1)))) }, []float64{1, 1.1, 1, 100}},
	{"Atanh", math.Atanh, func(x, _ number) number { return precise.Log1p(x).Sub(precise.Log1p(x.Neg())).Scale(-1) }, []float64{-1, 1, 0.999, 1, 0, 1e-3}},
	{"Pow", math.Pow, func(x, y number) number {
		sign := math.Copysign(1, math.Pow(float64(x.Sign()), y.Float64()))
		return precise.Exp(precise.Log(x.Abs()).Mul(y)).Mul(precise.Of(sign))
	}, []float64{0, 2, 0, 30, 0, 150}},
	{"Erf", math.Erf, func(x, _ number) number { return precise.Erf(atLeast(atLeast(x, -9).Neg(), -9).Neg()) }, []float64{-1.2, 1.2, 0, 6.5}},
	{"Erfc", math.Erfc, func(x, _ number) number { return precise.Erfc(atLeast(x, -9)) }, []float64{-1.2, 1.2, -6, 11, 0, 28}},
	{"Cbrt", math.Cbrt, odd(func(x number) number { return precise.Exp(precise.Log(x).Over(3)) }), []float64{-8, 8}},
	{"Hypot", math.Hypot, func(x, y number) number { return precise.Sqrt(x.Mul(x).Add(y.Mul(y))) }, []float64{-2, 2, 0, 1e-38, 0, 1e-308}},
	{"Mod", math.Mod, nil, []float64{-10, 10, 0, 1e-40}},
	{"Round", math.Round, nil, []float64{-3, 3, 0, 2e7, 0, 1e16}},
	{"Max", math.Max, nil, []float64{-1, 1}},
	{"Min", math.Min, nil, []float64{-1, 1}},
}

// atLeast keeps a reference away from arguments at which it is constant.
func atLeast(x number, lo float64) number {
	if x.Float64() < lo {
		return precise.Of(lo)
	}
	return x
}

// inGo returns a loop over the function of package math.
func inGo[T float](fn function) func(out, x, y []T) {
	if f, ok := fn.goFunc.(func(float64) float64); ok {
		return func(out, x, _ []T) {
			for i := range out {
				out[i] = T(f(float64(x[i])))
			}
		}
	}
	f := fn.goFunc.(func(x, y float64) float64)
	return func(out, x, y []T) {
		for i := range out {
			out[i] = T(f(float64(x[i]), float64(y[i])))
		}
	}
}

func (f function) arity() int {
	if _, ok := f.goFunc.(func(float64) float64); ok {
		return 1
	}
	return 2
}
