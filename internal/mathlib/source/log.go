package source

// This file holds the functions that rest on x = 2**e · m, with m in [√½, √2).
// For float32, log m is a polynomial in f = m - 1. For float64 that would be too
// long, so it is 2 atanh s, where s = f / (f + 2).

import "math"

// split returns m and e for a positive normal x, with e divided by exponentUnit.
func split[T float](x T) (m, e T) {
	if single[T]() {
		field := (bits32(x) - bits32(T(math.Sqrt2/2))) &^ (1<<23 - 1)
		return from32[T](bits32(x) - field), T(int32(field))
	}
	// Most vector units cannot convert an int64.
	least := bits64(T(math.Sqrt2 / 2))
	biased := bits64(x) + (bits64(T(1)) - least)
	return from64[T](biased&(1<<52-1) + least), from64[T](biased>>52|bits64(shifter[T]())) - exponentShifter[T]()
}

// exponentUnit saves split a shift, as it can be folded into a constant.
func exponentUnit[T float]() T { return either[T](0x1p-23, 1) }

// irregular reports whether x is anything but positive, normal and finite.
func irregular[T float](x T) bool {
	if single[T]() {
		return int32(bits32(x)+1<<23) < 2<<23
	}
	return int64(bits64(x)+1<<52) < 2<<52
}

// splitAny is split for any x. If log x is not finite, then e is log x.
func splitAny[T float](x T) (m, e T) {
	m, e = split(x)
	if rare(irregular(x)) {
		m, e = split(x * 0x1p64)
		e = orLimit(e-64/exponentUnit[T](), x)
	}
	return m, e
}

// orLimit returns y if log x is finite, and otherwise log x.
func orLimit[T float](y, x T) T {
	return when(x > 0, when(x < inf[T](), y, x), when(x == 0, -inf[T](), nan[T]()))
}

// Log returns the natural logarithm of x.
func Log[T float](x T) T {
	m, e := splitAny(x)
	f := m - 1
	if single[T]() {
		return fma(e, math.Ln2*exponentUnit[T](), f+f*f*logTail(f))
	}
	// As 2s = f - f²/2 + s·f²/2, the error of the division is only in a small term.
	s, halfSquare := f/(f+2), 0.5*f*f
	z := s * s
	tail := fma(s, halfSquare+z*atanhTail(z), when(abs(e) < inf[T](), e*shortLn2[T]().lo, 0))
	return e*shortLn2[T]().hi + (f + (tail - halfSquare))
}

// logNearOne returns log(1 + f) for an f from split, with a few bits to spare in float64.
func logNearOne[T float](f pair[T]) pair[T] {
	if single[T]() {
		return pair[T]{f.hi, fma(f.hi*f.hi, logTail(f.hi), f.lo-f.lo*f.hi)}
	}
	s := f.div(orderedSum(2, f.hi).nudge(f.lo))
	z := s.hi * s.hi
	return s.scale(2).nudge(s.hi * z * atanhTail(z))
}

// logInBase returns e·perTwo + log(m)·perE.
func logInBase[T float](x T, perTwo, perE pair[T]) T {
	m, e := splitAny(x)
	y := logNearOne(pair[T]{m - 1, 0}).mul(perE).onto(perTwo.scale(exponentUnit[T]()).scale(e)).round()
	return when(abs(e) < inf[T](), y, e)
}

// Log2 returns the binary logarithm of x.
func Log2[T float](x T) T { return logInBase(x, pair[T]{1, 0}, log2E[T]()) }

// Log10 returns the decimal logarithm of x.
func Log10[T float](x T) T { return logInBase(x, shortLog10Of2[T](), log10E[T]()) }

// logOfPair returns log(x · 2**doublings) for a positive normal x.
func logOfPair[T float](x pair[T], doublings T) T {
	m, e := split(x.hi)
	f := orderedSum(m-1, x.lo*(m/x.hi))
	return logNearOne(f).onto(shortLn2[T]().scale(fma(e, exponentUnit[T](), doublings))).round()
}

// Log1p returns log(1 + x).
func Log1p[T float](x T) T {
	u := sum(1, x)
	return when(abs(x) < tiny[T]()*tiny[T](), x, orLimit(logOfPair(u, 0), u.hi))
}

// inverseHyperbolic returns log(x + sqrt(x² + sign)), for an x > 0 that makes it real.
func inverseHyperbolic[T float](x, sign T) T {
	u, doublings := product(x, x).plus(sign).normal().sqrt().plus(x), T(0)
	if x > 1/tiny[T]() {
		u, doublings = pair[T]{x, 0}, 1
	}
	return when(x < inf[T](), logOfPair(u, doublings), x)
}

// Asinh returns the inverse hyperbolic sine of x.
func Asinh[T float](x T) T {
	return when(abs(x) < tiny[T](), x, timesSign(inverseHyperbolic(abs(x), 1), x))
}

// Acosh returns the inverse hyperbolic cosine of x.
func Acosh[T float](x T) T { return when(x < 1, nan[T](), inverseHyperbolic(x, -1)) }

// Atanh returns the inverse hyperbolic tangent of x.
func Atanh[T float](x T) T {
	a := abs(x)
	y := 0.5 * logOfPair(orderedSum(1, a).div(orderedSum(1, -a)), 0)
	y = when(a < 1, y, when(a == 1, inf[T](), nan[T]()))
	return when(a < tiny[T](), x, timesSign(y, x))
}
