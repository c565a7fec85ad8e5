package ranges

// This file bounds floats, just well enough to show that a clamped or scaled
// value converts to a narrow integer.

import (
	"math"

	"github.com/weft-go/weft/internal/ir"
)

// A span bounds a float whenever that is not NaN.
type span struct{ lo, hi float64 }

func unbounded() span { return span{math.Inf(-1), math.Inf(1)} }

// truncated returns the range of the float x converted to the integer type t.
func (f *Facts) truncated(x *ir.Value, t ir.Type) (Range, bool) {
	s := f.span(x)
	if !(s.lo > -0x1p62 && s.hi < 0x1p62) {
		return Range{}, false
	}
	r := Range{int64(s.lo), int64(s.hi)}.Union(Point(0)) // NaN gives 0
	return r, r.Fits(t)
}

func (f *Facts) span(v *ir.Value) span {
	s := unbounded()
	if v.IsConst() {
		s = span{v.Type.ToFloat(v.Bits), v.Type.ToFloat(v.Bits)}
	} else if f.fuel--; v.Def != nil && f.fuel >= 0 {
		s = f.exactSpan(v.Def)
		// Rounding errs by far less than this.
		s = span{s.lo - math.Abs(s.lo)*0x1p-22 - 0x1p-100, s.hi + math.Abs(s.hi)*0x1p-22 + 0x1p-100}
	}
	if math.IsNaN(s.lo) || s.lo < -math.MaxFloat32 {
		s.lo = math.Inf(-1)
	}
	if math.IsNaN(s.hi) || s.hi > math.MaxFloat32 {
		s.hi = math.Inf(1)
	}
	return s
}

// exactSpan bounds the result of op before it is rounded.
func (f *Facts) exactSpan(op *ir.Op) span {
	switch op.Code {
	case ir.Convert:
		if x := op.Args[0]; x.Type.IsFloat() {
			return f.span(x)
		} else if r := f.of(x); r.Ordered(x.Type) {
			return span{float64(r.Lo), float64(r.Hi)}
		}
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		x := f.span(op.Args[0])
		return span{math.Floor(x.lo), math.Ceil(x.hi)}
	case ir.Select:
		x, y := f.span(op.Args[1]), f.span(op.Args[2])
		return span{min(x.lo, y.lo), max(x.hi, y.hi)}
	case ir.FMA:
		product := combine(ir.Mul, f.span(op.Args[0]), f.span(op.Args[1]))
		slack := max(-product.lo, product.hi) * 0x1p-50 // the true product is not rounded
		return combine(ir.Add, span{product.lo - slack, product.hi + slack}, f.span(op.Args[2]))
	case ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max:
		return combine(op.Code, f.span(op.Args[0]), f.span(op.Args[1]))
	}
	return unbounded()
}

// combine applies an operation that takes its extremes at the corners.
func combine(code ir.Code, x, y span) span {
	result := span{math.Inf(1), math.Inf(-1)}
	for _, a := range [2]float64{x.lo, x.hi} {
		for _, b := range [2]float64{y.lo, y.hi} {
			n := math.Float64frombits(ir.Eval(code, ir.F64, ir.F64, math.Float64bits(a), math.Float64bits(b), 0))
			result = span{min(result.lo, n), max(result.hi, n)}
		}
	}
	return result
}
