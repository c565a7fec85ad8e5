package source

// This file holds the functions that need no polynomial.

// Hypot returns sqrt(x² + y²), without needless overflow or underflow.
func Hypot[T float](x, y T) T {
	a, b := abs(x), abs(y)
	h, size := norm(a, b), a+b
	if rare(size < either[T](0x1p-40, 0x1p-450) || !(size < either[T](0x1p60, 0x1p500))) {
		scale := when(size < 1, either[T](0x1p100, 0x1p700), either[T](0x1p-80, 0x1p-600))
		h = when(a == inf[T]() || b == inf[T](), inf[T](), norm(a*scale, b*scale)/scale)
	}
	return h
}

func norm[T float](x, y T) T {
	if single[T]() {
		return sqrt(x*x + y*y)
	}
	return product(x, x).add(product(y, y)).sqrt().round()
}

// Mod returns the remainder of x/y, exactly, with the sign of x.
func Mod[T float](x, y T) T {
	a, b, base := abs(x), abs(y), either[T](0x1p22, 0x1p51)
	if rare(a >= b*base) { // long division
		a = when(b > 0 && a < inf[T](), a, nan[T]())
		divisor := b
		for divisor*base <= a {
			divisor *= base
		}
		for ; divisor > b; divisor /= base {
			a = shortMod(a, divisor)
		}
	}
	return when(a < b, timesSign(a, x), timesSign(shortMod(a, b), x))
}

// shortMod needs a quotient that fits in the significand. Rounding may make it one too large.
func shortMod[T float](a, b T) T {
	r := a - trunc(a/b)*b
	return when(r < 0, r+b, r)
}

// Round returns the nearest integer, with ties away from zero.
func Round[T float](x T) T {
	return trunc(x + timesSign(either[T](0.5-0x1p-25, 0.5-0x1p-54), x))
}

// Max is as in package math: +Inf wins even over NaN.
func Max[T float](x, y T) T { return when(x == inf[T](), x, when(y == inf[T](), y, max(x, y))) }

// Min is as in package math: -Inf wins even over NaN.
func Min[T float](x, y T) T { return when(x == -inf[T](), x, when(y == -inf[T](), y, min(x, y))) }
