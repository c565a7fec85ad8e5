// Package precise computes elementary functions to far beyond float64, slowly.
// It is what the math library is fitted to, and what its errors are measured
// against. Arguments must lie in a function's domain, with a finite result.
package precise

import (
	"math"
	"math/big"
	"sync"
)

const (
	// Bits is the precision of results. A few dozen of them may be lost to cancellation.
	Bits = 256

	// piBits is enough to reduce the largest float64.
	piBits = 1024 + 2*Bits
)

// A Number is immutable. A result has the precision of its more precise operand.
type Number struct{ f *big.Float }

// Of returns x as a Number.
func Of(x float64) Number { return Number{big.NewFloat(x).SetPrec(Bits)} }

// Float64 rounds x.
func (x Number) Float64() float64 {
	f, _ := x.f.Float64()
	return f
}

// Round returns x rounded to the given number of significant bits.
func (x Number) Round(bits int) Number { return x.withPrecision(bits).withPrecision(Bits) }

func (x Number) withPrecision(bits int) Number {
	return Number{new(big.Float).SetPrec(uint(bits)).Set(x.f)}
}

// Add returns x + y.
func (x Number) Add(y Number) Number { return Number{new(big.Float).Add(x.f, y.f)} }

// Sub returns x - y.
func (x Number) Sub(y Number) Number { return Number{new(big.Float).Sub(x.f, y.f)} }

// Mul returns x * y.
func (x Number) Mul(y Number) Number { return Number{new(big.Float).Mul(x.f, y.f)} }

// Div returns x / y.
func (x Number) Div(y Number) Number { return Number{new(big.Float).Quo(x.f, y.f)} }

// Plus returns x + y.
func (x Number) Plus(y float64) Number { return x.Add(Number{big.NewFloat(y)}) }

// Over returns x / y.
func (x Number) Over(y float64) Number { return x.Div(Number{big.NewFloat(y)}) }

// Neg returns -x.
func (x Number) Neg() Number { return Number{new(big.Float).Neg(x.f)} }

// Abs returns |x|.
func (x Number) Abs() Number { return Number{new(big.Float).Abs(x.f)} }

// Scale returns x * 2**n.
func (x Number) Scale(n int) Number { return Number{new(big.Float).SetMantExp(x.f, n)} }

// Exponent returns the e for which 2**(e-1) <= |x| < 2**e.
func (x Number) Exponent() int { return x.f.MantExp(nil) }

// Sign returns -1, 0 or 1.
func (x Number) Sign() int { return x.f.Sign() }

// Trunc rounds x towards zero, to an integer.
func (x Number) Trunc() Number {
	n, _ := x.f.Int(nil)
	return Number{new(big.Float).SetPrec(x.f.Prec()).SetInt(n)}
}

// Sqrt returns the square root of x.
func Sqrt(x Number) Number { return Number{new(big.Float).Sqrt(x.f)} }

// series sums term 0, term 1 and so on, each made from the one before, until they vanish.
func series(first Number, next func(term Number, n float64) Number) Number {
	sum, term := first, first
	for n := 1.0; term.Sign() != 0 && term.Exponent() > sum.Exponent()-int(sum.f.Prec()); n++ {
		term = next(term, n)
		sum = sum.Add(term)
	}
	return sum
}

// oddSeries returns x + x·z/3 + x·z²/5 + ...: atanh x if z is x², and atan x if it is -x².
func oddSeries(x, z Number) Number {
	power := x
	return series(x, func(_ Number, n float64) Number {
		power = power.Mul(z)
		return power.Over(2*n + 1)
	})
}

var (
	// Pi returns π, by Machin's formula and to extra precision.
	Pi = sync.OnceValue(func() Number {
		one := Of(1).withPrecision(piBits)
		arccot := func(n float64) Number { return oddSeries(one.Over(n), one.Over(-n*n)) }
		return arccot(5).Scale(4).Sub(arccot(239).Scale(2))
	})

	// Ln2 returns the logarithm of 2.
	Ln2 = sync.OnceValue(func() Number { return oddSeries(Of(1).Over(3), Of(1).Over(9)).Scale(1) })
)

// Expm1 returns e**x - 1.
func Expm1(x Number) Number {
	halvings := max(0, x.Exponent()+8)
	x = x.Scale(-halvings)
	e := series(x, func(term Number, n float64) Number { return term.Mul(x).Over(n + 1) })
	for range halvings {
		e = e.Mul(e.Plus(2))
	}
	return e
}

// Exp returns e**x.
func Exp(x Number) Number {
	k := math.Round(x.Float64() / math.Ln2)
	return Expm1(x.Sub(Ln2().Mul(Of(k)))).Plus(1).Scale(int(k))
}

// Log1p returns log(1 + x).
func Log1p(x Number) Number {
	if math.Abs(x.Float64()) > 0.5 {
		return Log(x.Plus(1))
	}
	s := x.Div(x.Plus(2))
	return oddSeries(s, s.Mul(s)).Scale(1)
}

// Log returns the natural logarithm of x.
func Log(x Number) Number {
	e := x.Mul(Of(math.Sqrt2)).Exponent() - 1
	return Log1p(x.Scale(-e).Plus(-1)).Add(Ln2().Mul(Of(float64(e))))
}

// Sin returns the sine of x.
func Sin(x Number) Number {
	turns := x.Div(Pi()).Scale(-1)
	x = turns.Sub(turns.Trunc()).Mul(Pi()).Scale(1).withPrecision(Bits)
	z := x.Mul(x)
	return series(x, func(term Number, n float64) Number { return term.Mul(z).Over(-2 * n * (2*n + 1)) })
}

// Cos returns the cosine of x.
func Cos(x Number) Number { return Sin(x.Add(Pi().Scale(-1))) }

// Atan returns the arctangent of x.
func Atan(x Number) Number {
	halvings := 0
	for ; math.Abs(x.Float64()) > 0.2; halvings++ {
		x = x.Div(Sqrt(x.Mul(x).Plus(1)).Plus(1))
	}
	return oddSeries(x, x.Mul(x).Neg()).Scale(halvings)
}

// Asin returns the arcsine of x.
func Asin(x Number) Number { return Atan(x.Div(Sqrt(x.Mul(x).Neg().Plus(1)).Plus(1))).Scale(1) }

// Erfc changes from the series to the continued fraction here.
const fractionFrom = 6

// Erf returns the error function of x.
func Erf(x Number) Number {
	if math.Abs(x.Float64()) > fractionFrom {
		return Of(1).Sub(Erfc(x.Abs())).Mul(Of(float64(x.Sign())))
	}
	z := x.Mul(x)
	return series(x, func(term Number, n float64) Number { return term.Mul(z).Over(n + 0.5) }).Mul(gaussian(x)).Scale(1)
}

// Erfc returns 1 - Erf(x).
func Erfc(x Number) Number {
	if x.Float64() <= fractionFrom {
		return Of(1).Sub(Erf(x))
	}
	denominator := x
	for n := 120.0; n > 0; n-- {
		denominator = x.Add(Of(n / 2).Div(denominator))
	}
	return gaussian(x).Div(denominator)
}

// gaussian returns exp(-x²) / √π.
func gaussian(x Number) Number {
	return Exp(x.Mul(x).Neg()).Div(Sqrt(Pi().withPrecision(Bits)))
}
