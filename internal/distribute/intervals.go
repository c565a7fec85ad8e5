package distribute

// This file is arithmetic on sets of intervals. A result holds every value that the
// operation can give, wrap-around included. The empty set is code that never runs.

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// maxIntervals is enough for an index that wraps around in each of three dimensions.
const maxIntervals = 8

// coarsened closes the narrowest gaps of a set that has too many.
func coarsened(set ranges.Set) ranges.Set {
	gap := func(k int) uint64 { return uint64(set[k+1].Lo - set[k].Hi) }
	for len(set) > maxIntervals {
		best := 0
		for k := range len(set) - 1 {
			if gap(k) < gap(best) {
				best = k
			}
		}
		set[best+1].Lo = set[best].Lo
		set = slices.Delete(set, best, best+1)
	}
	return set
}

func anyOf(t ir.Type) ranges.Range {
	if t.IsBool() {
		return truth(true, true)
	}
	return ranges.Full(t)
}

func truth(mayFail, mayHold bool) ranges.Range {
	r := ranges.Range{Lo: 1, Hi: 0}
	if mayFail {
		r.Lo = 0
	}
	if mayHold {
		r.Hi = 1
	}
	return r
}

func mayBe(cond ranges.Set, value bool) bool { return cond.Clip(truth(!value, value)) != nil }

// counter returns the values of a loop's counter, given those of its bounds.
func counter(lo, hi ranges.Set) ranges.Set {
	if len(lo) == 0 || len(hi) == 0 || hi.Hull().Hi <= lo.Hull().Lo {
		return nil
	}
	return ranges.Set{{Lo: lo.Hull().Lo, Hi: hi.Hull().Hi - 1}}
}

// apply bounds an operation whose first operand has type t.
func apply(code ir.Code, t ir.Type, xs, ys ranges.Set) ranges.Set {
	var results []ranges.Range
	for _, x := range xs {
		for _, y := range ys {
			if code.IsComparison() {
				results = append(results, compare(code, t, x, y))
			} else if r := arithmetic(code, t, x, y); r != nil && ranges.Join(slices.Clone(r)...).Hull().Within(anyOf(t)) {
				results = append(results, r...)
			} else {
				return ranges.Set{anyOf(t)}
			}
		}
	}
	return ranges.Join(results...)
}

func compare(code ir.Code, t ir.Type, x, y ranges.Range) ranges.Range {
	mayDiffer, mayMeet := x != y || x.Lo != x.Hi, !x.Clip(y).IsEmpty()
	switch {
	case code == ir.Eq:
		return truth(mayDiffer, mayMeet)
	case code == ir.Ne:
		return truth(mayMeet, mayDiffer)
	case !x.Ordered(t) || !y.Ordered(t):
		return truth(true, true)
	case code == ir.Lt:
		return truth(x.Hi >= y.Lo, x.Lo < y.Hi)
	}
	return truth(x.Hi > y.Lo, x.Lo <= y.Hi)
}

// arithmetic returns the true results of an operation, or nil if it knows no bounds.
func arithmetic(code ir.Code, t ir.Type, x, y ranges.Range) []ranges.Range {
	checked := func(r ranges.Range, ok bool) []ranges.Range {
		if !ok {
			return nil
		}
		return []ranges.Range{r}
	}
	n, fixed := y.Lo, y.Lo == y.Hi
	switch {
	case code == ir.Add:
		return checked(x.Add(y))
	case code == ir.Sub:
		return checked(x.Sub(y))
	case code == ir.Mul:
		return checked(x.Mul(y))
	case code == ir.Shl && fixed && 0 <= n && n < 63:
		return checked(x.Mul(ranges.Point(1 << n)))
	case code == ir.And && fixed && 0 <= n && n < math.MaxInt64 && n&(n+1) == 0:
		return wrapped(x, n+1)
	case code == ir.And && t.IsBool(), code == ir.Min && x.Ordered(t) && y.Ordered(t):
		return []ranges.Range{{Lo: min(x.Lo, y.Lo), Hi: min(x.Hi, y.Hi)}}
	case code == ir.Or && t.IsBool(), code == ir.Max && x.Ordered(t) && y.Ordered(t):
		return []ranges.Range{{Lo: max(x.Lo, y.Lo), Hi: max(x.Hi, y.Hi)}}
	case code == ir.And && y.Lo >= 0:
		return []ranges.Range{{Lo: 0, Hi: y.Hi}}
	case !x.Ordered(t) || !fixed:
	case code == ir.Shr && n >= 0:
		return []ranges.Range{{Lo: x.Lo >> n, Hi: x.Hi >> n}}
	case code == ir.Div && n > 0:
		return []ranges.Range{{Lo: x.Lo / n, Hi: x.Hi / n}}
	case code == ir.Rem && n > 0:
		return remainders(x, n)
	}
	return nil
}

// wrapped returns x modulo n, from 0 up to n.
func wrapped(x ranges.Range, n int64) []ranges.Range {
	modulo := func(v int64) int64 { return v%n + n&(v%n>>63) }
	switch lo, hi := modulo(x.Lo), modulo(x.Hi); {
	case x.IsEmpty():
		return nil
	case uint64(x.Hi-x.Lo) >= uint64(n):
		return []ranges.Range{ranges.From(0, n)}
	case lo <= hi:
		return []ranges.Range{{Lo: lo, Hi: hi}}
	default:
		return []ranges.Range{{Lo: 0, Hi: hi}, {Lo: lo, Hi: n - 1}}
	}
}

// remainders returns x % n, which has the sign of x.
func remainders(x ranges.Range, n int64) (list []ranges.Range) {
	list = wrapped(ranges.Range{Lo: max(x.Lo, 0), Hi: x.Hi}, n)
	if x.Lo < 0 {
		list = append(list, ranges.Range{Lo: max(x.Lo, 1-n), Hi: 0})
	}
	return list
}
