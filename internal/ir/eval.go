package ir

import (
	"math"
	"math/bits"
)

// An evaluator computes one lane of a result of type to from normalised
// arguments, the first of which has type t.
type evaluator func(to, t Type, x, y, z uint64) uint64

// Eval applies the arithmetic operation code to one lane. The result has
// type to and the first argument type t; unused arguments are ignored.
func Eval(code Code, to, t Type, x, y, z uint64) uint64 {
	return to.Normalize(ops[code].eval(to, t, x, y, z))
}

// arithmetic computes float32 results in float64 and rounds again. For
// + - * / and sqrt that is exact, as 53 >= 2*24+2 (Figueroa, 1995).
func arithmetic(float func(x, y float64) float64, signed func(x, y int64) int64, unsigned func(x, y uint64) uint64) evaluator {
	return func(_, t Type, x, y, _ uint64) uint64 {
		switch {
		case t.IsFloat():
			return t.FromFloat(float(t.ToFloat(x), t.ToFloat(y)))
		case t.IsSigned():
			return uint64(signed(int64(x), int64(y)))
		}
		return unsigned(x, y)
	}
}

type number interface{ float64 | int64 | uint64 }

func sum[T number](x, y T) T        { return x + y }
func difference[T number](x, y T) T { return x - y }
func product[T number](x, y T) T    { return x * y }
func lesser[T number](x, y T) T     { return min(x, y) }
func greater[T number](x, y T) T    { return max(x, y) }

func quotient[T int64 | uint64](x, y T) T {
	if y == 0 {
		return 0
	}
	return x / y
}

func remainder[T int64 | uint64](x, y T) T { return x - quotient(x, y)*y }

var (
	add     = arithmetic(sum, sum, sum)
	sub     = arithmetic(difference, difference, difference)
	mul     = arithmetic(product, product, product)
	div     = arithmetic(func(x, y float64) float64 { return x / y }, quotient, quotient)
	rem     = arithmetic(nil, remainder, remainder)
	minimum = arithmetic(lesser, lesser, lesser)
	maximum = arithmetic(greater, greater, greater)

	sqrt      = ofFloat(math.Sqrt)
	floor     = ofFloat(math.Floor)
	ceil      = ofFloat(math.Ceil)
	trunc     = ofFloat(math.Trunc)
	roundEven = ofFloat(math.RoundToEven)
)

func ofFloat(f func(float64) float64) evaluator {
	return func(_, t Type, x, _, _ uint64) uint64 { return t.FromFloat(f(t.ToFloat(x))) }
}

func mulHi(_, t Type, x, y, _ uint64) uint64 {
	if t.Bits() < 64 {
		return x * y >> t.Bits()
	}
	hi, _ := bits.Mul64(x, y)
	if t.IsSigned() {
		hi -= x>>63*y + y>>63*x
	}
	return hi
}

func neg(_, t Type, x, _, _ uint64) uint64 {
	if t.IsFloat() {
		return x ^ 1<<(t.Bits()-1)
	}
	return -x
}

func abs(_, t Type, x, _, _ uint64) uint64 { return x &^ (1 << (t.Bits() - 1)) }

func and(_, _ Type, x, y, _ uint64) uint64     { return x & y }
func or(_, _ Type, x, y, _ uint64) uint64      { return x | y }
func xor(_, _ Type, x, y, _ uint64) uint64     { return x ^ y }
func not(_, _ Type, x, _, _ uint64) uint64     { return ^x }
func shl(_, _ Type, x, n, _ uint64) uint64     { return x << n }
func bitcast(_, _ Type, x, _, _ uint64) uint64 { return x }

func shr(_, t Type, x, n, _ uint64) uint64 {
	if t.IsSigned() {
		return uint64(int64(x) >> n)
	}
	return x >> n
}

func fma(_, t Type, x, y, z uint64) uint64 {
	a, b, c := t.ToFloat(x), t.ToFloat(y), t.ToFloat(z)
	if t.Elem() == F64 {
		return t.FromFloat(math.FMA(a, b, c))
	}
	// The product is exact. Rounding the sum to odd keeps the second rounding,
	// to float32, from erring (Boldo and Melquiond, 2008).
	p := float64(a * b)
	s := p + c
	fromC := s - p
	lost := (p - (s - fromC)) + (c - fromC)
	if (lost < 0 || lost > 0) && math.Float64bits(s)&1 == 0 {
		s = math.Nextafter(s, math.Copysign(math.Inf(1), lost))
	}
	return t.FromFloat(s)
}

func fromBool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func eq(_, t Type, x, y, _ uint64) uint64 {
	if t.IsFloat() {
		return fromBool(t.ToFloat(x) == t.ToFloat(y))
	}
	return fromBool(x == y)
}

func lt(_, t Type, x, y, _ uint64) uint64 {
	switch {
	case t.IsFloat():
		return fromBool(t.ToFloat(x) < t.ToFloat(y))
	case t.IsSigned():
		return fromBool(int64(x) < int64(y))
	}
	return fromBool(x < y)
}

func ne(to, t Type, x, y, z uint64) uint64 { return eq(to, t, x, y, z) ^ 1 }
func le(to, t Type, x, y, z uint64) uint64 { return lt(to, t, x, y, z) | eq(to, t, x, y, z) }

func choose(_, _ Type, cond, x, y uint64) uint64 {
	if cond != 0 {
		return x
	}
	return y
}

func convert(to, t Type, x, _, _ uint64) uint64 {
	switch {
	case t.IsFloat() && to.IsFloat():
		return to.FromFloat(t.ToFloat(x))
	case t.IsFloat() && to.Bits() < 32:
		return saturate(I32, t.ToFloat(x))
	case t.IsFloat():
		return saturate(to, t.ToFloat(x))
	case to.IsFloat() && t.IsSigned():
		return intToFloat(to, int64(x))
	case to.IsFloat():
		return intToFloat(to, x)
	}
	return x
}

func intToFloat[T int64 | uint64](to Type, x T) uint64 {
	if to.Elem() == F32 { // straight to float32: by way of float64 it would round twice
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(float64(x))
}

func saturate(to Type, x float64) uint64 {
	least, greatest := to.Limits()
	switch {
	case math.IsNaN(x):
		return 0
	case x <= float64(int64(least)):
		return least
	case x >= float64(greatest):
		return greatest
	case x < 0:
		return uint64(int64(x))
	}
	return uint64(x)
}
