package source

// This file holds the circular functions and their inverses. An angle is
// k·π/2 + r with |r| <= π/4, and the low bits of k pick the function and the sign.

import "math"

// reduce returns k + shifter and r, for x >= 0.
func reduce[T float](x T) (shifted T, r pair[T]) {
	shifted = x*(2/math.Pi) + shifter[T]()
	k := shifted - shifter[T]()
	middle := product(k, halfPi[T]().lo)
	r = orderedSum(x-k*halfPi[T]().hi, -middle.hi)
	r.lo -= middle.lo + k*halfPiRest[T]()
	if rare(x > huge[T]()) {
		shifted, r = reduceHuge(x)
	}
	return shifted, r
}

// reduceRoughly is reduce with r rounded, which is enough for two ULP.
func reduceRoughly[T float](x T) (shifted, r T) {
	shifted = x*(2/math.Pi) + shifter[T]()
	k := shifted - shifter[T]()
	r = x - k*halfPi[T]().hi - k*halfPi[T]().lo - k*halfPiRest[T]()
	if rare(x > huge[T]()) {
		var exact pair[T]
		shifted, exact = reduceHuge(x)
		r = exact.round()
	}
	return shifted, r
}

// huge is where three floats of π/2 are no longer enough.
func huge[T float]() T { return either[T](0x1p16, 0x1p32) }

// reduceHuge multiplies x by the digits of 2/π, modulo 4 (Payne and Hanek, 1983).
// While the sum cancels it is exact, and once it does not, a pair is precise enough.
func reduceHuge[T float](x T) (shifted T, r pair[T]) {
	inverseBase := either[T](0x1p-21, 0x1p-50)
	x = x*inverseBase + (x - x) // an infinity becomes NaN
	var place T
	for x >= either[T](0x1p25, 0x1p54) { // these products are multiples of 4
		x, place = x*inverseBase, place+1
	}
	shifted, r = shifter[T](), pair[T]{x - x, 0}
	for x > either[T](0x1p-82, 0x1p-174) {
		p := product(x, twoOverPi(place))
		r = r.plus(p.hi - 4*nearest(p.hi*0.25))
		k := nearest(r.hi)
		r = sum(r.hi-k, r.lo).plus(p.lo - 4*nearest(p.lo*0.25))
		more := nearest(r.hi)
		shifted, r = shifted+k+more, sum(r.hi-more, r.lo)
		x, place = x*inverseBase, place+1
	}
	return shifted, r.mul(halfPi[T]())
}

// sinCos returns the sine and cosine of r, each as a leading term and the rest.
func sinCos[T float](r pair[T]) (sin, cos pair[T]) {
	z, half := r.hi*r.hi, -0.5*r.hi
	lead := fma(half, r.hi, 1)
	sin = pair[T]{r.hi, fma(r.hi*z, sinTail(z), r.lo*lead)}
	cos = pair[T]{lead, fma(z*z, cosTail(z), fma(half, r.hi, 1-lead)-r.hi*r.lo)}
	return sin, cos
}

// quadrant returns k + shifter, sin r and cos r.
func quadrant[T float](x T) (shifted, sin, cos T) {
	if single[T]() {
		shifted, r := reduceRoughly(x)
		z := r * r
		return shifted, r + r*z*sinTail(z), 1 + z*(z*cosTail(z)-0.5)
	}
	shifted, r := reduce(x)
	s, c := sinCos(r)
	return shifted, s.round(), c.round()
}

// inQuadrant returns sin(k·π/2 + r).
func inQuadrant[T float](shifted, sin, cos T) T {
	return timesSign(when(signBit(asSign(shifted, 0)), cos, sin), asSign(shifted, 1))
}

// Sin returns the sine of x.
func Sin[T float](x T) T { return timesSign(inQuadrant(quadrant(abs(x))), x) }

// Cos returns the cosine of x.
func Cos[T float](x T) T {
	shifted, sin, cos := quadrant(abs(x))
	return inQuadrant(shifted+1, sin, cos)
}

// Tan returns the tangent of x.
func Tan[T float](x T) T {
	shifted, r := reduce(abs(x))
	above, below := sinCos(r)
	odd := asSign(shifted, 0)
	if signBit(odd) {
		above, below = below, above
	}
	return timesSign(timesSign(above.normal().div(below.normal()).round(), odd), x)
}

// angle returns eighths·π/4 + rest.
func angle[T float](eighths T, rest pair[T]) T {
	return rest.onto(quarterPi[T]().scale(eighths)).round()
}

// arctangent returns the angle of (x, y) as for angle. Neither is negative, and
// the larger is far from the ends of the format's range.
func arctangent[T float](y, x T) (eighths T, rest pair[T]) {
	above, below := y, pair[T]{x, 0}
	if y > 2*x {
		eighths, above, below = 2, -x, pair[T]{y, 0}
	} else if 2*y > x {
		eighths, above, below = 1, y-x, sum(x, y) // the difference is exact
	}
	if single[T]() {
		t := above / below.hi
		return eighths, pair[T]{t, t * t * t * atanTail(t*t)}
	}
	t := pair[T]{above, 0}.div(below)
	z := t.hi * t.hi
	return eighths, pair[T]{t.hi, fma(t.hi*z, atanTail(z), t.lo-t.lo*z)}
}

// Atan returns the arctangent of x.
func Atan[T float](x T) T { return timesSign(angle(arctangent(atMost(abs(x), 0x1p60), 1)), x) }

// Atan2 returns the angle of the point (x, y).
func Atan2[T float](y, x T) T {
	a, b := abs(y)*0x1p60, abs(x)*0x1p60 // so that a remainder does not underflow
	size := a + b
	if rare(size < either[T](1, 0x1p-440) || size > either[T](0x1p120, 0x1p560)) {
		a, b = moderate(abs(y), abs(x))
	}
	eighths, rest := arctangent(a, b)
	if signBit(x) {
		eighths, rest = 4-eighths, rest.scale(-1)
	}
	return timesSign(angle(eighths, rest), y)
}

// moderate returns a point with the angle of one that is very near or very far.
func moderate[T float](y, x T) (T, T) {
	switch size := y + x; {
	case size == 0:
		return 0, 1
	case size < 1:
		return y * either[T](0x1p120, 0x1p560), x * either[T](0x1p120, 0x1p560)
	case y == inf[T]() || x == inf[T]():
		return when[T](y == inf[T](), 1, 0), when[T](x == inf[T](), 1, 0)
	}
	return y * 0.125, x * 0.125
}

// arcsine returns asin a for a <= 1/2, and otherwise acos a, which is 2 asin sqrt((1-a)/2).
func arcsine[T float](a T) pair[T] {
	z := 0.5 - 0.5*a
	t := pair[T]{z, 0}.sqrt()
	if single[T]() {
		t.lo = 0
	}
	t = t.scale(2)
	if a <= 0.5 {
		z, t = a*a, pair[T]{a, 0}
	}
	return pair[T]{t.hi, t.lo + t.hi*z*asinTail(z)}
}

// Asin returns the arcsine of x.
func Asin[T float](x T) T {
	t := arcsine(abs(x))
	return timesSign(when(abs(x) <= 0.5, t.round(), angle(2, t.scale(-1))), x)
}

// Acos returns the arccosine of x.
func Acos[T float](x T) T {
	eighths, sign := when[T](x < 0, 4, 0), timesSign(1, x)
	if abs(x) <= 0.5 {
		eighths, sign = 2, -sign
	}
	return angle(eighths, arcsine(abs(x)).scale(sign))
}
