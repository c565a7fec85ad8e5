package source

// This file holds the functions that rest on exp(x) = 2**k · exp(r), where k is
// the integer nearest to x / log 2, and so |r| <= log 2 / 2.

import "math"

// The exponents of results, subnormal ones included, do not fit in an exponent
// field. So the fast path builds 2**(k+lift) and lets the polynomial take it
// back. The lowest k then gives a field of zero, and only the highest are rare.
func lift[T float]() T   { return either[T](26, 55) }
func unlift[T float]() T { return either[T](0x1p-26, 0x1p-55) }
func lowest[T float]() T { return either[T](-153, -1078) }

// highest is the last k that the fast path serves.
func highest[T float]() T { return either[T](100, 967) }

// Exp returns e**x.
func Exp[T float](x T) T {
	y, p, shifted := expBelowHighest(x)
	if rare(x > highest[T]()*math.Ln2) {
		y = nearOverflow(p, shifted)
	}
	return y
}

// expBelowHighest returns exp(x), and what nearOverflow needs if x is too large for that.
func expBelowHighest[T float](x T) (y, p, shifted T) {
	x = atLeast(x, lowest[T]()*math.Ln2)
	offset := exponentShifter[T]() + lift[T]()
	shifted = x*math.Log2E + offset
	k := shifted - offset
	r := x - k*ln2[T]().hi - k*ln2[T]().lo
	p = expPoly(r)*r + unlift[T]()
	return p * asExponent(shifted), p, shifted
}

// Exp2 returns 2**x.
func Exp2[T float](x T) T {
	x = atLeast(x, lowest[T]())
	offset := exponentShifter[T]() + lift[T]()
	shifted := x + offset
	r := x - (shifted - offset)
	p := exp2Poly(r)*r + unlift[T]()
	y := p * asExponent(shifted)
	if rare(x > highest[T]()) {
		y = nearOverflow(p, shifted)
	}
	return y
}

func nearOverflow[T float](p, shifted T) T {
	overflows := shifted > exponentShifter[T]()+lift[T]()+either[T](128, 1024)
	return when(overflows, inf[T](), p*asExponent(shifted-64)*0x1p64)
}

// expParts returns k and e such that exp(x + lo) = 2**k · (1 + e), for a moderate x.
func expParts[T float](x, lo T) (k T, e pair[T]) {
	k = x*math.Log2E + shifter[T]() - shifter[T]()
	r := x - k*ln2[T]().hi // exact
	lo -= k * ln2[T]().lo
	halfSquare := product(r, r*0.5)
	e = orderedSum(r, halfSquare.hi)
	e.lo += halfSquare.lo + r*r*r*expTail(r)
	e.lo += lo + lo*e.round()
	return k, e
}

// onePlus returns 1 + e for the e of expParts.
func onePlus[T float](e pair[T]) pair[T] { return orderedSum(1, e.hi).nudge(e.lo).normal() }

// Expm1 returns e**x - 1.
func Expm1[T float](x T) T {
	k, e := expParts(atLeast(atMost(x, either[T](89, 710)), -40), 0)
	half := pow2(k - 1) // as 2**k may overflow
	y := 2 * e.scale(half).onto(sum(half, -0.5)).round()
	return when(abs(x) < tiny[T]()*tiny[T](), x, y)
}

// hyperbolic returns (exp(x) + sign·exp(-x)) / 2 for x >= 0.
func hyperbolic[T float](x, sign T) T {
	k, e := expParts(atMost(x, either[T](90, 711)), 0)
	up := onePlus(e)
	down := pair[T]{sign * pow2(-2*atMost(k, 32)), 0}.div(up)
	return up.add(down).round() * pow2(k-3) * 4
}

// Sinh returns the hyperbolic sine of x.
func Sinh[T float](x T) T {
	return when(abs(x) < tiny[T](), x, timesSign(hyperbolic(abs(x), -1), x))
}

// Cosh returns the hyperbolic cosine of x.
func Cosh[T float](x T) T { return hyperbolic(abs(x), 1) }

// Tanh returns the hyperbolic tangent of x.
func Tanh[T float](x T) T {
	a := atMost(abs(x), 20)
	if single[T]() {
		z := a * a
		e, _, _ := expBelowHighest(a + a)
		return timesSign(when(a < 0.875, a+a*z*tanhTail(z), 1-2/(e+1)), x)
	}
	k, e := expParts(a+a, 0)
	up, down := onePlus(e), pow2(-k)
	return when(a < tiny[T](), x, timesSign(up.plus(-down).div(up.plus(down)).round(), x))
}

// erfcAboveHalf returns erfc(x) for x >= 1/2.
func erfcAboveHalf[T float](x T) T {
	x = atMost(x, either[T](11, 28))
	q, square := (x-1)/(x+3), product(x, x)
	denominator := millsAtOne[T]().plus(x).plus(q * millsPoly(q))
	k, e := expParts(-square.hi, -square.lo)
	return ldexp(onePlus(e).mul(inverseSqrtPi[T]()).div(denominator).round(), k)
}

// Erf returns the error function of x.
func Erf[T float](x T) T {
	a := abs(x)
	if single[T]() {
		erfc, _, _ := expBelowHighest(logErfcPoly(atMost(a, 4) - 1))
		return timesSign(when(a < 1, a+a*erfWidePoly(a*a), 1-erfc), x)
	}
	y := a + a*erfPoly(a*a)
	if a >= 0.5 {
		y = 1 - erfcAboveHalf(a)
	}
	return timesSign(y, x)
}

// Erfc returns 1 - Erf(x).
func Erfc[T float](x T) T {
	near := orderedSum(1, -x)
	y := near.hi + (near.lo - x*erfPoly(x*x))
	if abs(x) >= 0.5 {
		y = erfcAboveHalf(abs(x))
		y = when(x < 0, 2-y, y)
	}
	return y
}
