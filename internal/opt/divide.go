package opt

// This file divides by multiplying, after Granlund and Montgomery, "Division by
// invariant integers using multiplication" (1994). With m = ceil(2^p/d), the
// quotient x/d is x*m >> p as long as x times the error m*d - 2^p is below 2^p.

import (
	"math/bits"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// divide emits a Div or Rem of x, which lies in r, by y, which is a constant or
// worth preparing for.
func divide(b *ir.Builder, code ir.Code, x, y *ir.Value, r ranges.Range) *ir.Value {
	if t := x.Type; t.Size() == 1 { // no vector unit multiplies bytes
		return b.Convert(t, divide(b, code, b.Convert(ir.I16, x), b.Convert(ir.I16, y), r))
	}
	var q *ir.Value
	if y.IsConst() {
		q = byConstant(b, x, y.Bits, r)
	} else {
		q = byInvariant(b, x, y, r)
	}
	if code == ir.Div {
		return q
	}
	return b.Sub(x, b.Mul(q, y))
}

func byConstant(b *ir.Builder, x *ir.Value, d uint64, r ranges.Range) *ir.Value {
	t := x.Type
	switch {
	case d == 0:
		return b.Func.Zero(t)
	case t.IsSigned() && int64(d) < 0 && -d != d:
		return b.Apply(ir.Neg, byMagnitude(b, x, -d, r))
	case t.IsSigned() && int64(d) < 0:
		return b.Convert(t, b.Eq(x, b.Func.Const(t, d)))
	}
	return byMagnitude(b, x, d, r)
}

func byMagnitude(b *ir.Builder, x *ir.Value, d uint64, r ranges.Range) *ir.Value {
	t, n := x.Type, x.Type.Bits()
	if r.Lo >= 0 || !t.IsSigned() {
		greatest := uint64(r.Hi)
		if r.Lo < 0 {
			greatest = 1<<64 - 1
		}
		return b.Convert(t, unsignedQuotient(b, b.Convert(t.Unsigned(), x), d, greatest))
	}
	sign := b.WithInt(ir.Shr, x, int64(n-1))
	if d&(d-1) == 0 {
		return b.WithInt(ir.Shr, b.Add(x, b.WithInt(ir.And, sign, int64(d-1))), int64(bits.TrailingZeros64(d)))
	}
	m, shift, _ := multiplier(d, n, 1<<(n-1)) // with a bit to spare there always is one
	high := b.WithInt(ir.MulHi, x, int64(m))
	if m>>(n-1) != 0 { // m was taken as negative
		high = b.Add(high, x)
	}
	return b.Sub(b.WithInt(ir.Shr, high, shift), sign)
}

func unsignedQuotient(b *ir.Builder, x *ir.Value, d, greatest uint64) *ir.Value {
	n := x.Type.Bits()
	if d&(d-1) == 0 {
		return b.WithInt(ir.Shr, x, int64(bits.TrailingZeros64(d)))
	}
	if m, shift, ok := multiplier(d, n, greatest); ok {
		return b.WithInt(ir.Shr, b.WithInt(ir.MulHi, x, int64(m)), shift)
	}
	// The multiplier needs n+1 bits. Its top bit adds x, which is halved so as not to overflow.
	width := bits.Len64(d)
	m, _ := shiftedQuotient(1<<width-d, n, d)
	high := b.WithInt(ir.MulHi, x, int64(m+1))
	return b.WithInt(ir.Shr, b.Add(high, b.WithInt(ir.Shr, b.Sub(x, high), 1)), int64(width-1))
}

// multiplier finds an n-bit m with x/d == x*m >> (n+shift) for all x up to
// greatest. The divisor d is no power of two.
func multiplier(d uint64, n int, greatest uint64) (m uint64, shift int64, ok bool) {
	for s := range bits.Len64(d) {
		q, rest := shiftedQuotient(1<<s, n, d)
		if hi, lo := bits.Mul64(d-rest, greatest); n+s >= 64 && hi>>(n+s-64) == 0 || hi == 0 && lo>>(n+s) == 0 {
			return q + 1, int64(s), true
		}
	}
	return 0, 0, false
}

// shiftedQuotient divides x << n by d, which is greater than x.
func shiftedQuotient(x uint64, n int, d uint64) (quotient, remainder uint64) {
	return bits.Div64(x>>(64-n), x<<n, d)
}

// byInvariant leaves one division, of y alone, for the simplifier to hoist. The
// estimate that it gives is at most one short.
func byInvariant(b *ir.Builder, x, y *ir.Value, r ranges.Range) *ir.Value {
	t, u := x.Type, x.Type.Unsigned()
	signX, signY := b.Func.Zero(t), b.Func.Zero(t)
	if t.IsSigned() {
		if signY = b.WithInt(ir.Shr, y, int64(t.Bits()-1)); r.Lo < 0 {
			signX = b.WithInt(ir.Shr, x, int64(t.Bits()-1))
		}
	}
	negateIf := func(sign, v *ir.Value) *ir.Value { return b.Sub(b.Apply(ir.Xor, v, sign), sign) }
	x, y = b.Convert(u, negateIf(signX, x)), b.Convert(u, negateIf(signY, y))
	estimate := b.Apply(ir.MulHi, x, b.Apply(ir.Div, b.Func.Int(u, -1), y))
	short := b.Lt(b.WithInt(ir.Sub, y, 1), b.Sub(x, b.Mul(estimate, y))) // never, if y is 0
	return negateIf(b.Apply(ir.Xor, signX, signY), b.Convert(t, b.Add(estimate, b.Convert(u, short))))
}
