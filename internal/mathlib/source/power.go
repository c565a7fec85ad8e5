package source

// This file holds powers and the cube root, which split their argument as log.go does.

import "math"

// longLog returns e·log 2 + log m with a dozen bits to spare, as Pow multiplies its error.
func longLog[T float](m, e T) pair[T] {
	s := pair[T]{m - 1, 0}.div(sum(m, 1))
	z := s.mul(s)
	tail := orderedSum(twoThirds[T]().hi, z.hi*atanhFarTail(z.hi)).nudge(twoThirds[T]().lo).mul(z.mul(s))
	return tail.onto(s.scale(2)).onto(ln2[T]().times(e)).normal()
}

// Pow returns x**y. Little is left of it if y is one of the usual constants.
func Pow[T float](x, y T) (power T) {
	if rare(y == 0.5 || y != 0 && abs(y) < 16 && trunc(y) == y) {
		root := when(x == -inf[T](), inf[T](), sqrt(x)+0)
		power = when(y == 2, x*x, when(y == 0.5, root, wholePower(x, y)))
	} else {
		power = anyPower(x, y)
	}
	return power
}

// wholePower squares and multiplies, for a y from -15 to 15 but 0. It first brings
// x nearer to 1, so that only the last product can overflow or underflow.
func wholePower[T float](x, y T) T {
	n, shift := abs(y), when[T](abs(x) < 1, 4, -4)
	base := pair[T]{x * when[T](abs(x) < 1, 0x1p4, 0x1p-4), 0}
	if y < 0 {
		base = pair[T]{1, 0}.div(base)
	}
	p := base
	digit := func(place T) {
		if n >= 2*place {
			p = p.mul(p)
			if trunc(n/place) != 2*trunc(n/(2*place)) {
				p = p.mul(base)
			}
		}
	}
	digit(4)
	digit(2)
	digit(1)
	return when(p.hi != 0 && abs(p.hi) < inf[T](), p.round(), p.hi) * pow2(-shift*y)
}

func anyPower[T float](x, y T) T {
	m, e := splitAny(abs(x))
	log := longLog(m, e*exponentUnit[T]())
	log.hi = when(abs(e) < inf[T](), log.hi, e)
	t, limit := log.times(y), either[T](110, 750)
	if abs(t.hi) > limit {
		t = pair[T]{timesSign(limit, t.hi), 0}
	}
	k, fraction := expParts(t.hi, t.lo)
	power := ldexp(onePlus(fraction).hi, k)
	if rare(signBit(x) || math.IsNaN(float64(t.hi))) {
		power = irregularPower(power, x, y)
	}
	return power
}

// irregularPower returns x**y, given |x|**y. That may be NaN for 0·Inf in the exponent.
func irregularPower[T float](power, x, y T) T {
	whole := trunc(y) == y
	switch {
	case y == 0 || x == 1 || x == -1 && abs(y) == inf[T]():
		power = 1
	case whole:
		power = when(trunc(y*0.5) == y*0.5, power, timesSign(power, x))
	case x < 0 && x > -inf[T]():
		power = nan[T]()
	}
	return power
}

// Cbrt returns the cube root of x.
func Cbrt[T float](x T) T {
	const cbrt2 = 1.2599210498948732
	m, e := splitAny(abs(x))
	k := e*(exponentUnit[T]()/3) + shifter[T]() - shifter[T]()
	rest := fma(e, exponentUnit[T](), -3*k) // -1, 0 or 1
	a := m * pow2(rest)
	// Newton's method needs no division for r = a**(-1/3), nor given r, for the root.
	r := inverseCbrtPoly(m) * when(rest == 0, 1, when[T](rest < 0, cbrt2, 1/cbrt2))
	if !single[T]() {
		r += r * (1.0 / 3) * (1 - a*r*r*r)
	}
	root := a * r * r
	square := product(root, root)
	root -= (fma(square.hi, root, -a) + square.lo*root) * (r * r * (1.0 / 3))
	return when(abs(e) < inf[T](), timesSign(root*pow2(k), x), x)
}
