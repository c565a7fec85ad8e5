package intset

import (
	"math"
	"math/bits"
	"slices"
)

// An Expr is an affine expression. Element 0 is the constant, and element v is
// the coefficient of variable v. Elements past the end are zero.
type Expr []int64

// Coef returns the coefficient of variable v, or for 0 the constant.
func (e Expr) Coef(v int) int64 {
	if v < len(e) {
		return e[v]
	}
	return 0
}

// content returns the greatest common divisor of e's coefficients.
func (e Expr) content() int64 {
	var g int64
	for _, c := range e[1:] {
		if g = GCD(g, c); g == 1 {
			break
		}
	}
	return g
}

// smallest returns the variable with the least non-zero coefficient.
func (e Expr) smallest() int {
	best := 0
	for v := 1; v < len(e); v++ {
		if e[v] != 0 && (best == 0 || abs(e[v]) < abs(e[best])) {
			best = v
		}
	}
	return best
}

// fingerprint is the same for expressions with equal or opposite coefficients.
func (e Expr) fingerprint() int64 {
	var sum int64
	for _, c := range e[1:] {
		sum = 7*sum + c
	}
	return abs(sum)
}

// direction returns 1 if e and f have equal coefficients, -1 if they have
// opposite ones, and otherwise 0.
func direction(e, f Expr) int {
	if slices.Equal(e[1:], f[1:]) {
		return 1
	}
	for v := 1; v < len(e); v++ {
		if e[v] != -f[v] {
			return 0
		}
	}
	return -1
}

// GCD returns the greatest common divisor of a and b, which is not negative.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return abs(a)
}

// FloorDiv returns a/b rounded down.
func FloorDiv(a, b int64) int64 {
	q := a / b
	if a%b != 0 && (a < 0) != (b < 0) {
		q--
	}
	return q
}

func abs(a int64) int64 { return max(a, -a) }

// maxMagnitude bounds every number in a set, so that a sum of two cannot wrap.
const maxMagnitude = math.MaxInt64 / 2

func inRange(a int64) bool { return -maxMagnitude <= a && a <= maxMagnitude }

// mulAdd returns a*x + b*y, unless that or a product is out of range.
func mulAdd(a, x, b, y int64) (sum int64, ok bool) {
	sum = a*x + b*y
	return sum, productInRange(a, x) && productInRange(b, y) && inRange(sum)
}

func productInRange(a, b int64) bool {
	high, low := bits.Mul64(uint64(abs(a)), uint64(abs(b)))
	return high == 0 && low <= maxMagnitude
}
