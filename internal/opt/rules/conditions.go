package rules

// This file holds the side conditions of the rules. Those that name no
// variable speak of x, c and d.

import (
	"math"
	"math/bits"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

func both(first, second condition) condition {
	return func(m *match) bool { return first(m) && second(m) }
}

func isInt(m *match) bool      { return m.of(x).Type.IsInt() }
func isSigned(m *match) bool   { return m.of(x).Type.IsSigned() }
func isUnsigned(m *match) bool { return isInt(m) && !isSigned(m) }
func isBool(m *match) bool     { return m.of(x).Type.IsBool() }
func isFloat(m *match) bool    { return m.of(x).Type.IsFloat() }
func notFloat(m *match) bool   { return !isFloat(m) }

func isVariable(p *pattern) condition { return func(m *match) bool { return !m.of(p).IsConst() } }

// isSingle holds for a float32 that the root's operands have widened.
func isSingle(p *pattern) condition {
	return func(m *match) bool { return m.of(p).Type.Elem() == ir.F32 && m.root.Arg(0).Type.Elem() == ir.F64 }
}

var areSingle = both(isSingle(x), isSingle(y))

func fitsSingle(m *match) bool {
	limit := ir.F64.ToFloat(m.of(c).Bits)
	return isSingle(x)(m) && float64(float32(limit)) == limit
}

func isNegativeZero(m *match) bool { return isFloat(m) && m.of(c).Bits == 1<<(m.of(c).Type.Bits()-1) }

// isExactProduct holds if x and y are float32s that are multiplied as float64s.
func isExactProduct(m *match) bool {
	return m.root.Type.Elem() == ir.F64 && m.of(x).Type.Elem() == ir.F32 && m.of(y).Type.Elem() == ir.F32
}

// hasReciprocal holds for a float power of two whose reciprocal is one too.
func hasReciprocal(m *match) bool {
	if !isFloat(m) {
		return false
	}
	fraction, exponent := math.Frexp(m.of(c).Type.ToFloat(m.of(c).Bits))
	return math.Abs(fraction) == 0.5 && -120 < exponent && exponent < 120
}

func isPowerOfTwo(m *match) bool {
	return bits.OnesCount64(m.of(c).Bits) == 1 && isInt(m) && (!isSigned(m) || int64(m.of(c).Bits) > 0)
}

// exponent is the base-2 logarithm of c.
var exponent = computed(func(m *match) uint64 { return uint64(bits.TrailingZeros64(m.of(c).Bits)) })

func passesWidth(m *match) bool { return m.of(c).Bits >= uint64(m.of(x).Type.Bits()) }

func shiftsAdd(m *match) bool { return m.of(c).Bits < 64 && m.of(d).Bits < 64 }

func shiftDivides(m *match) bool { return m.of(d).Bits <= uint64(bits.TrailingZeros64(m.of(c).Bits)) }

func divisorsMultiply(m *match) bool {
	first, second := m.facts.Of(m.of(c)), m.facts.Of(m.of(d))
	product, ok := first.Mul(second)
	return isInt(m) && ok && first.Lo > 0 && second.Lo > 0 && product.Fits(m.root.Type)
}

// skipsMiddle holds if converting x straight to the last type changes nothing.
func skipsMiddle(m *match) bool {
	from, middle, to := m.of(x).Type, m.root.Arg(0).Type, m.root.Type
	switch {
	case from.IsFloat():
		return middle.IsFloat() && middle.Size() >= from.Size()
	case middle.IsFloat():
		return false
	case to.IsInt() && to.Size() <= middle.Size():
		return true
	}
	r := m.facts.Of(m.of(x))
	return to.IsInt() && r.Within(ranges.Full(middle)) ||
		from.IsInt() && from.Size() < middle.Size() && r.Fits(middle) // a narrow source is the quicker
}

// truncates holds if the root has the type of an integer no wider than x.
func truncates(m *match) bool {
	return isInt(m) && m.root.Type.IsInt() && m.root.Type.Size() <= m.of(x).Type.Size()
}

func undoesWidening(m *match) bool { return truncates(m) && m.of(y).Type.IsInt() }

func atMost(p, q *pattern) condition {
	return func(m *match) bool { return m.of(p).Type.IsInt() && m.facts.AtMost(m.of(p), m.of(q), 0) }
}

func floatsInOrder(p, q *pattern) condition {
	return func(m *match) bool {
		t := m.of(p).Type
		return t.IsFloat() && t.ToFloat(m.of(p).Bits) < t.ToFloat(m.of(q).Bits)
	}
}

func nonNegative(p *pattern) condition {
	return func(m *match) bool { return !m.of(p).Type.IsSigned() || m.facts.NonNegative(m.of(p)) }
}

// isRemainder holds if 0 <= p < q.
func isRemainder(p, q *pattern) condition {
	return func(m *match) bool {
		return isInt(m) && m.facts.AtMost(m.of(p), m.of(q), 1) && m.facts.NonNegative(m.of(p))
	}
}

// isNumber reports whether v neither wraps nor has a U64's top bit.
func isNumber(m *match, v *ir.Value) bool {
	return m.facts.IsExact(v) && m.facts.Of(v).Ordered(v.Type) && m.facts.Of(v.Arg(0)).Ordered(v.Type)
}

// exactMultiple holds if the root's first argument is a true product, and its second is positive.
func exactMultiple(m *match) bool {
	return isInt(m) && isNumber(m, m.root.Arg(0)) && m.facts.Of(m.root.Arg(1)).Lo > 0
}

// exactRow holds if the root's first argument is truly x*y + z, with x not negative.
func exactRow(m *match) bool {
	sum := m.root.Arg(0)
	product := sum.Arg(0)
	if product == m.of(z) {
		product = sum.Arg(1)
	}
	return isInt(m) && m.facts.Of(m.of(x)).Lo >= 0 && isNumber(m, sum) && isNumber(m, product)
}

func maskKeeps(p *pattern) condition {
	return func(m *match) bool { return isInt(m) && m.facts.MayBeSet(m.of(p))&^m.of(c).Bits == 0 }
}

func maskClears(p *pattern) condition {
	return func(m *match) bool { return isInt(m) && m.facts.MayBeSet(m.of(p))&m.of(c).Bits == 0 }
}

func shiftClears(p *pattern) condition {
	return func(m *match) bool { return m.facts.MayBeSet(m.of(p))>>min(m.of(c).Bits, 63) == 0 }
}

// widensExactly holds if the root widens, to I64, arithmetic on a narrowed value that does not wrap.
func widensExactly(m *match) bool {
	narrow := m.root.Arg(0)
	return m.root.Type == ir.I64 && isInt(m) && narrow.Type.Size() < 8 && fromWide(narrow, 4) && m.facts.IsExact(narrow)
}

// fromWide reports whether v is a polynomial in a value that was narrowed from I64.
func fromWide(v *ir.Value, depth int) bool {
	if v.Is(ir.Add) || v.Is(ir.Sub) || v.Is(ir.Mul) || v.Is(ir.Shl) {
		return depth > 0 && (fromWide(v.Arg(0), depth-1) || fromWide(v.Arg(1), depth-1))
	}
	return v.Is(ir.Convert) && v.Arg(0).Type == ir.I64
}

// comparesCounter holds if argument i of the root is a loop's counter, narrowed without loss.
func comparesCounter(i int) condition {
	return func(m *match) bool {
		narrow, wide := m.root.Arg(i), m.of(x)
		return wide.Type == ir.I64 && wide.Def == nil && narrow.Type.Size() < 8 && m.facts.IsCopy(narrow)
	}
}
