package ranges

// This file finds the range of a value from the ranges of what it is made of.

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// MaxLength bounds the length of a slice: no machine has more address bits.
const MaxLength = 1 << 56

// derive returns the range of v that follows from its definition.
func (f *Facts) derive(v *ir.Value) Range {
	full, op := Full(v.Type), v.Def
	if op == nil {
		return full
	}
	if r, ok := f.transfer(op, v); ok && r.Within(full) {
		return r
	}
	return full
}

// transfer may return a range beyond v's type, which means that v may wrap.
func (f *Facts) transfer(op *ir.Op, v *ir.Value) (Range, bool) {
	switch op.Code {
	case ir.Param, ir.Load:
		return Range{0, MaxLength}, op.Has(ir.Length)
	case ir.Add, ir.Sub, ir.Mul, ir.Neg, ir.Shl:
		return f.unwrapped(op)
	case ir.Div, ir.Rem, ir.Shr, ir.Min, ir.Max:
		return ordered(op.Code, v.Type, f.of(op.Args[0]), f.of(op.Args[1]))
	case ir.And, ir.Or, ir.Xor:
		return bitwise(op.Code, f.of(op.Args[0]), f.of(op.Args[1]))
	case ir.Not:
		x, all := f.of(op.Args[0]), int64(v.Type.Normalize(math.MaxUint64))
		return Range{all - x.Hi, all - x.Lo}, true
	case ir.PopCount, ir.LeadingZeros, ir.TrailingZeros:
		return Range{0, int64(v.Type.Bits())}, true
	case ir.Select:
		return f.of(op.Args[1]).Union(f.of(op.Args[2])), true
	case ir.Convert, ir.Bitcast:
		if x := op.Args[0]; !x.Type.IsFloat() {
			return f.of(x), true
		} else if op.Code == ir.Convert {
			return f.truncated(x, v.Type)
		}
	case ir.Splat:
		return f.of(op.Args[0]), true
	case ir.MulHi:
		product, ok := f.of(op.Args[0]).Mul(f.of(op.Args[1]))
		return Range{product.Lo >> v.Type.Bits(), product.Hi >> v.Type.Bits()}, ok && v.Type.Size() < 8
	case ir.If:
		return f.ofBranch(op, v)
	case ir.For:
		if k := resultIndex(v); k >= 0 { // a walker may have dropped it, and not yet its uses
			return f.ofCarried(op, k), true
		}
	}
	return Range{}, false
}

// unwrapped returns the range of a sum or product before it wraps to its type.
func (f *Facts) unwrapped(op *ir.Op) (Range, bool) {
	x := f.of(op.Args[0])
	if op.Code == ir.Neg {
		return Point(0).Sub(x)
	}
	y := f.of(op.Args[1])
	switch op.Code {
	case ir.Add:
		sum, ok := x.Add(y)
		if mixed, isMix := f.mixture(op.Args[0], op.Args[1]); ok && isMix {
			return sum.meet(mixed), true
		}
		return sum, ok
	case ir.Sub:
		return x.Sub(y)
	case ir.Shl:
		if !y.Within(Range{0, 62}) {
			return Range{}, false
		}
		y = Range{1 << y.Lo, 1 << y.Hi}
	}
	product, ok := x.Mul(y)
	if op.Code == ir.Mul && op.Args[0] == op.Args[1] {
		product.Lo = max(product.Lo, 0)
	}
	return product, ok
}

// mixture bounds x*t + y*(w-t), which blends x and y with weights that add up to w.
func (f *Facts) mixture(left, right *ir.Value) (Range, bool) {
	if !left.Is(ir.Mul) || !right.Is(ir.Mul) {
		return Range{}, false
	}
	for i, t := range left.Def.Args {
		for j, u := range right.Def.Args {
			w, ok := f.total(t, u)
			if !ok {
				w, ok = f.total(u, t)
			}
			if ok && f.exact(left) && f.exact(right) {
				return f.of(left.Arg(1 - i)).Union(f.of(right.Arg(1 - j))).Mul(Point(w))
			}
		}
	}
	return Range{}, false
}

// total returns w if rest is w-t for a constant w, and t lies from 0 to w.
func (f *Facts) total(t, rest *ir.Value) (w int64, ok bool) {
	if rest = f.Original(rest); !rest.Is(ir.Sub) {
		return 0, false
	}
	w, ok = rest.Arg(0).Int()
	return w, ok && f.Original(rest.Arg(1)) == f.Original(t) && f.of(t).Within(Range{0, w})
}

// ordered bounds the operations that depend on the sign of their arguments.
func ordered(code ir.Code, t ir.Type, x, y Range) (Range, bool) {
	if !x.Ordered(t) || !y.Ordered(t) {
		return huge(code, x, y)
	}
	switch code {
	case ir.Min:
		return Range{min(x.Lo, y.Lo), min(x.Hi, y.Hi)}, true
	case ir.Max:
		return Range{max(x.Lo, y.Lo), max(x.Hi, y.Hi)}, true
	case ir.Shr:
		if y.Lo < 0 {
			y = Range{0, 63}
		}
		return x.corners(y, func(x, n int64) (int64, bool) { return x >> n, true })
	case ir.Rem:
		r := x.Union(Point(0))
		if y.Lo > 0 {
			r = r.meet(Range{1 - y.Hi, y.Hi - 1})
		}
		return r, true
	}
	if y.Lo > 0 {
		return x.corners(y, func(x, y int64) (int64, bool) { return x / y, true })
	}
	return x.Union(Point(0)), y.Lo == 0
}

// huge is ordered for a U64 argument that may have its top bit set.
func huge(code ir.Code, x, y Range) (Range, bool) {
	switch {
	case code == ir.Min && y.Lo >= 0, code == ir.Rem && y.Lo > 0:
		return Range{0, y.Hi}, true
	case code != ir.Max && x.Lo >= 0:
		return Range{0, x.Hi}, true
	case code == ir.Shr && y.Lo > 0:
		return Range{0, int64(uint64(math.MaxUint64) >> y.Lo)}, true
	case code == ir.Div && y.Lo > 1:
		return Range{0, int64(math.MaxUint64 / uint64(y.Lo))}, true
	}
	return Range{}, false
}

func bitwise(code ir.Code, x, y Range) (Range, bool) {
	switch {
	case code == ir.And && x.Lo >= 0 && y.Lo >= 0:
		return Range{0, min(x.Hi, y.Hi)}, true
	case code == ir.And && x.Lo >= 0:
		return Range{0, x.Hi}, true
	case code == ir.And && y.Lo >= 0:
		return Range{0, y.Hi}, true
	case code == ir.Or && x.Lo >= 0 && y.Lo >= 0:
		return Range{max(x.Lo, y.Lo), ones(x.Hi | y.Hi)}, true
	}
	both := x.Union(y)
	if both.Lo >= 0 {
		return Range{0, ones(both.Hi)}, true
	}
	top := ones(max(both.Hi, ^both.Lo))
	return Range{^top, top}, true
}

func resultIndex(v *ir.Value) int { return slices.Index(v.Def.Results, v) }

func (f *Facts) ofBranch(op *ir.Op, v *ir.Value) (r Range, ok bool) {
	for _, arm := range op.Regions {
		if end := arm.Terminator(); end.Code == ir.Yield {
			yielded := f.of(end.Args[resultIndex(v)])
			if !ok {
				r, ok = yielded, true
			}
			r = r.Union(yielded)
		}
	}
	return r, ok
}

// ofCarried bounds carried value k of a loop over all iterations. It must be
// called from outside the loop, as facts about one iteration do not hold for others.
func (f *Facts) ofCarried(loop *ir.Op, k int) Range {
	initial, params := loop.Carried()
	start, full, end := f.of(initial[k]), Full(params[k].Type), loop.Body().Terminator()
	if end.Code != ir.Yield {
		return start
	}
	defer f.Restore(f.Mark())
	r := start.Union(f.of(end.Args[k]))
	if loop.Code != ir.For {
		return r
	}
	step, okStep := f.growth(end.Args[k], params[k])
	trips, okTrips := f.of(loop.Args[1]).Sub(f.of(loop.Args[0]))
	total, okTotal := step.Mul(Range{0, max(trips.Hi, 0)})
	if grown, ok := start.Add(total); ok && okStep && okTrips && okTotal && grown.Within(full) {
		return r.meet(grown)
	}
	return r
}

// growth bounds v - from, where v is from plus terms that may be conditional.
func (f *Facts) growth(v, from *ir.Value) (Range, bool) {
	if v == from {
		return Point(0), true
	}
	if f.fuel--; v.Def == nil || f.fuel < 0 {
		return Range{}, false
	}
	choices := v.Def.Args
	switch v.Def.Code {
	case ir.Add:
		for i, arg := range choices {
			if r, ok := f.growth(arg, from); ok {
				return r.Add(f.of(choices[1-i]))
			}
		}
		return Range{}, false
	case ir.Select:
		choices = choices[1:]
	case ir.If:
		then, otherwise := v.Def.Regions[0].Terminator(), v.Def.Regions[1].Terminator()
		if then.Code != ir.Yield || otherwise.Code != ir.Yield {
			return Range{}, false
		}
		choices = []*ir.Value{then.Args[resultIndex(v)], otherwise.Args[resultIndex(v)]}
	default:
		return Range{}, false
	}
	x, okX := f.growth(choices[0], from)
	y, okY := f.growth(choices[1], from)
	return x.Union(y), okX && okY
}
