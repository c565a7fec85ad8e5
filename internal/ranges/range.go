// Package ranges bounds integer values: by intervals, by linear relations
// between them, and by which of their bits may be set or are ever looked at.
//
// [Analyze] gives each value's interval where it is defined. [Facts] answers
// sharper questions at one point of a walk, where enclosing conditions and
// earlier checks count too. On vectors, everything holds lane by lane.
package ranges

import (
	"math"
	"math/bits"

	"github.com/weft-go/weft/internal/ir"
)

// A Range holds the numbers from Lo to Hi, both included. It bounds a value's
// normalised bits read as an int64, so a U64 of 2^63 or more counts as negative.
type Range struct{ Lo, Hi int64 }

// Full returns the range of all values of type t.
func Full(t ir.Type) Range {
	if t.Size() == 8 || t.IsFloat() {
		return Range{math.MinInt64, math.MaxInt64}
	}
	least, greatest := t.Limits()
	return Range{int64(least), int64(greatest)}
}

// Point returns the range that holds only n.
func Point(n int64) Range { return Range{n, n} }

// Within reports whether all of r lies in s.
func (r Range) Within(s Range) bool { return s.Lo <= r.Lo && r.Hi <= s.Hi }

// Fits reports whether type t can hold every number in r.
func (r Range) Fits(t ir.Type) bool { return r.Within(Full(t)) && r.Ordered(t) }

// Ordered reports whether the values of type t in r are the numbers that r
// says. That fails only for a U64 that may have its top bit set.
func (r Range) Ordered(t ir.Type) bool { return r.Lo >= 0 || t.IsSigned() }

// Union returns the least range that holds r and s.
func (r Range) Union(s Range) Range { return Range{min(r.Lo, s.Lo), max(r.Hi, s.Hi)} }

// meet returns what r and s share. If that is nothing, the code in question
// never runs, and r will do.
func (r Range) meet(s Range) Range {
	if both := r.Clip(s); !both.IsEmpty() {
		return both
	}
	return r
}

// Add returns the range of a sum, unless that may overflow an int64.
func (r Range) Add(s Range) (sum Range, ok bool) {
	lo, okLo := checkedAdd(r.Lo, s.Lo)
	hi, okHi := checkedAdd(r.Hi, s.Hi)
	return Range{lo, hi}, okLo && okHi
}

// Sub returns the range of a difference, unless that may overflow an int64.
func (r Range) Sub(s Range) (difference Range, ok bool) {
	lo, okLo := checkedSub(r.Lo, s.Hi)
	hi, okHi := checkedSub(r.Hi, s.Lo)
	return Range{lo, hi}, okLo && okHi
}

// Mul returns the range of a product, unless that may overflow an int64.
func (r Range) Mul(s Range) (product Range, ok bool) { return r.corners(s, checkedMul) }

// corners bounds an operation that is monotonic in each argument.
func (r Range) corners(s Range, apply func(x, y int64) (int64, bool)) (Range, bool) {
	result := Range{math.MaxInt64, math.MinInt64}
	for _, x := range [2]int64{r.Lo, r.Hi} {
		for _, y := range [2]int64{s.Lo, s.Hi} {
			n, ok := apply(x, y)
			if !ok {
				return Range{}, false
			}
			result = result.Union(Point(n))
		}
	}
	return result, true
}

// ones returns the least 2^k-1 that is at least n, which is not negative.
func ones(n int64) int64 { return 1<<bits.Len64(uint64(n)) - 1 }

func checkedAdd(x, y int64) (int64, bool) { return x + y, (x+y > x) == (y > 0) }

func checkedSub(x, y int64) (int64, bool) { return x - y, (x-y < x) == (y > 0) }

func checkedMul(x, y int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return int64(lo), int64(hi)-x>>63&y-y>>63&x == int64(lo)>>63
}
