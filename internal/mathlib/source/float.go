// Package source is the math library, in the kernel language. Each function is
// written once for both formats, and branches on [single] where they differ.
//
// It is meant for Weft, which fuses a product that is an operand of + or -. The
// Go compiler need not, so calling this package gives less accurate results.
//
// The code will run in vector lanes. So it reads no tables, its small branches
// become selects, and what few arguments need stands behind [rare].
package source

import "math"

type float interface{ float32 | float64 }

// single reports whether T is float32.
func single[T float]() bool { return T(0x1p-200) == 0 }

// either returns the constant for T.
func either[T float](forSingle float32, forDouble float64) T {
	if single[T]() {
		return T(forSingle)
	}
	return T(forDouble)
}

// rare, as the whole condition of an if, marks the branch as ir.Unlikely.
func rare(cond bool) bool { return cond }

func when[T float](cond bool, yes, no T) T {
	if cond {
		no = yes
	}
	return no
}

// atLeast and atMost keep a NaN. They are cheaper than max and min, which also order the zeros.
func atLeast[T float](x, lo T) T { return when(x < lo, lo, x) }
func atMost[T float](x, hi T) T  { return when(x > hi, hi, x) }

func fma[T float](x, y, z T) T { return x*y + z }
func abs[T float](x T) T       { return T(math.Abs(float64(x))) }
func sqrt[T float](x T) T      { return T(math.Sqrt(float64(x))) }
func trunc[T float](x T) T     { return T(math.Trunc(float64(x))) }
func nearest[T float](x T) T   { return T(math.RoundToEven(float64(x))) }
func inf[T float]() T          { return T(math.Inf(1)) }
func nan[T float]() T          { return T(math.NaN()) }

// tiny is where x + x³ can no longer be told from x.
func tiny[T float]() T { return either[T](0x1p-13, 0x1p-28) }

func bits32[T float](x T) uint32 { return math.Float32bits(float32(x)) }
func bits64[T float](x T) uint64 { return math.Float64bits(float64(x)) }
func from32[T float](b uint32) T { return T(math.Float32frombits(b)) }
func from64[T float](b uint64) T { return T(math.Float64frombits(b)) }

func signBit[T float](x T) bool {
	if single[T]() {
		return int32(bits32(x)) < 0
	}
	return int64(bits64(x)) < 0
}

// timesSign returns x, negated if y's sign bit is set.
func timesSign[T float](x, y T) T {
	if single[T]() {
		return from32[T](bits32(x) ^ bits32(y)&(1<<31))
	}
	return from64[T](bits64(x) ^ bits64(y)&(1<<63))
}

// shifter, added to a small number, rounds it to an integer that can be read
// from the low bits of the sum. That is cheaper than a conversion.
func shifter[T float]() T { return either[T](0x1.8p23, 0x1.8p52) }

// exponentShifter is shifter with the bias of an exponent added.
func exponentShifter[T float]() T { return shifter[T]() + either[T](127, 1023) }

// asExponent returns 2**k, given k + exponentShifter. Just below the normal range it is 0.
func asExponent[T float](shifted T) T {
	if single[T]() {
		return from32[T](bits32(shifted) << 23)
	}
	return from64[T](bits64(shifted) << 52)
}

// asSign returns a number whose sign is bit n of k, given k + shifter.
func asSign[T float](shifted T, n int) T {
	if single[T]() {
		return from32[T](bits32(shifted) << (31 - n))
	}
	return from64[T](bits64(shifted) << (63 - n))
}

// pow2 returns 2**k for an integer k in the normal range.
func pow2[T float](k T) T { return asExponent(k + exponentShifter[T]()) }

// ldexp returns x * 2**k for x near 1, and any k that the two formats' ranges call for.
func ldexp[T float](x, k T) T {
	half := k*0.5 + exponentShifter[T]()
	return x * asExponent(half) * pow2(k-(half-exponentShifter[T]()))
}
