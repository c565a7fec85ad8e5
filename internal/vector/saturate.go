package vector

// This file finds the clamps and means that vector units do without widening their lanes:
//
//	u8(min(i16(x) + i16(y), 255))   =>  addclamped x, y
//	u8((u16(x) + u16(y) + 1) >> 1)  =>  mean x, y
//	u8(min(max(x, 0), 255))         =>  saturate x

import (
	"math"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// A saturator rewrites one narrowing conversion, whose operand fits the result.
type saturator struct {
	*ir.Builder
	facts *ranges.Facts
	to    ir.Type
}

// UseSaturation reports whether it has changed anything.
func UseSaturation(f *ir.Func, selects Selects) (changed bool) {
	var facts ranges.Facts
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.Convert {
			return nil, false
		}
		wide, s := op.Args[0], saturator{b, &facts, op.Result().Type}
		if !s.to.IsVector() || !wide.Type.IsInt() || s.to.Size() > 2 || s.to.Size() >= wide.Type.Size() || !s.fits(wide, s.to) {
			return nil, false
		}
		x := s.unclamped(wide)
		v := s.arithmetic(x)
		if v == nil && selects(&ir.Op{Code: ir.Saturate, Args: one(x), Results: op.Results}) && s.fits(x, x.Type.Signed()) {
			v = b.Value(ir.Saturate, s.to, s.signed(x))
		}
		changed = changed || v != nil
		return one(v), v != nil
	})
	return changed
}

// fits reports whether t holds every number that v can be.
func (s saturator) fits(v *ir.Value, t ir.Type) bool {
	r := s.facts.Of(v)
	return r.Ordered(v.Type) && r.Fits(t)
}

// unclamped takes off the limits that saturation brings with it.
func (s saturator) unclamped(v *ir.Value) *ir.Value {
	limits := ranges.Full(s.to)
	for {
		var inner *ir.Value
		switch x := s.facts.Original(v); {
		case x.Is(ir.Min) && s.isConstant(x.Arg(1), limits.Hi), x.Is(ir.Max) && s.isConstant(x.Arg(1), limits.Lo):
			inner = x.Arg(0)
		}
		if inner == nil || inner.Type.Size() != v.Type.Size() || !s.fits(inner, inner.Type.Signed()) {
			return v
		}
		v = inner
	}
}

func (s saturator) isConstant(v *ir.Value, n int64) bool {
	return v.IsConst() && int64(v.Bits) == n && s.fits(v, ir.I64)
}

// arithmetic emits v, clamped, in the lanes of the result, or returns nil.
func (s saturator) arithmetic(v *ir.Value) *ir.Value {
	code := ir.AddClamped
	if v = s.facts.Original(v); v.Is(ir.Shr) && v.Arg(1).IsInt(1) && !s.to.IsSigned() {
		sum := s.facts.Original(v.Arg(0))
		if !sum.Is(ir.Add) || !sum.Arg(1).IsInt(1) || !s.facts.IsExact(sum) {
			return nil
		}
		code, v = ir.Mean, s.facts.Original(sum.Arg(0))
	} else if v.Is(ir.Sub) {
		code = ir.SubClamped
	}
	if !v.Is(ir.Add) && code != ir.SubClamped || !s.facts.IsExact(v) || !s.facts.Of(v).Ordered(v.Type) {
		return nil
	}
	x, y := v.Arg(0), v.Arg(1)
	if n, ok := y.Int(); ok && n < 0 && code == ir.AddClamped && !s.to.IsSigned() {
		code, y = ir.SubClamped, s.Func.Int(y.Type, -n)
	}
	if !s.isNarrow(x) || !s.isNarrow(y) {
		return nil
	}
	return s.Apply(code, s.Convert(s.to, s.facts.Original(x)), s.Convert(s.to, s.facts.Original(y)))
}

// isNarrow reports whether v can be had in the lanes of the result at no cost to a loop.
func (s saturator) isNarrow(v *ir.Value) bool {
	v = s.facts.Original(v)
	return s.fits(v, s.to) && (v.IsConst() || v.Is(ir.Splat) || v.Type.Size() <= s.to.Size())
}

// signed returns the operand of a Saturate. A float that is on its way to an unsigned
// number needs only an upper limit, as a raw NaN is negative and so gives 0.
func (s saturator) signed(x *ir.Value) *ir.Value {
	if !x.Is(ir.Convert) || x.Type.Elem() != ir.I32 || !x.Arg(0).Type.IsFloat() || s.to.IsSigned() {
		return s.Convert(x.Type.Signed(), x)
	}
	limit := s.Func.Float(x.Arg(0).Type, math.MaxUint16)
	return s.Value(ir.RawConvert, x.Type, s.Select(s.Lt(limit, x.Arg(0)), limit, x.Arg(0)))
}
