package source

// This file is double-word arithmetic (Dekker, 1971). It carries the rounding
// errors of a function's leading terms, so that only the last addition rounds.

// A pair is hi + lo, where lo is far smaller.
type pair[T float] struct{ hi, lo T }

// sum returns x + y exactly.
func sum[T float](x, y T) pair[T] {
	hi := x + y
	fromY := hi - x
	return pair[T]{hi, (x - (hi - fromY)) + (y - fromY)}
}

// orderedSum is sum for an x that is a multiple of y's last place, as it is if |x| >= |y|.
func orderedSum[T float](x, y T) pair[T] {
	hi := x + y
	return pair[T]{hi, (x - hi) + y}
}

// product returns x * y exactly.
func product[T float](x, y T) pair[T] {
	hi := x * y
	return pair[T]{hi, fma(x, y, -hi)}
}

func (p pair[T]) round() T               { return p.hi + p.lo }
func (p pair[T]) normal() pair[T]        { return orderedSum(p.hi, p.lo) }
func (p pair[T]) nudge(x T) pair[T]      { return pair[T]{p.hi, p.lo + x} }
func (p pair[T]) scale(exact T) pair[T]  { return pair[T]{p.hi * exact, p.lo * exact} }
func (p pair[T]) plus(x T) pair[T]       { return sum(p.hi, x).nudge(p.lo) }
func (p pair[T]) add(q pair[T]) pair[T]  { return sum(p.hi, q.hi).nudge(p.lo + q.lo) }
func (p pair[T]) onto(q pair[T]) pair[T] { return orderedSum(q.hi, p.hi).nudge(p.lo + q.lo) }

func (p pair[T]) times(x T) pair[T] {
	r := product(p.hi, x)
	return pair[T]{r.hi, r.lo + p.lo*x}
}

func (p pair[T]) mul(q pair[T]) pair[T] {
	r := p.times(q.hi)
	return pair[T]{r.hi, r.lo + p.hi*q.lo}
}

// div needs a normal q, whose reciprocal is normal too.
func (p pair[T]) div(q pair[T]) pair[T] {
	inverse := 1 / q.hi
	hi := p.hi * inverse
	return pair[T]{hi, (fma(-hi, q.hi, p.hi) + p.lo - hi*q.lo) * inverse}
}

// sqrt needs a normal p, which may be zero.
func (p pair[T]) sqrt() pair[T] {
	hi := sqrt(p.hi)
	return pair[T]{hi, (fma(-hi, hi, p.hi) + p.lo) / fma(hi, 2, either[T](0x1p-126, 0x1p-1022))}
}
