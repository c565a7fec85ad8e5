package gpu

// This file moves index arithmetic to 32 bits, which is all that a GPU's
// registers hold. An offset that is in range is right even if it was computed
// modulo 2^32; comparisons and divisions need a proof that their operands fit.

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

// Anchor writes each address as a pointer, which neighbouring accesses share,
// and a short displacement.
func Anchor(task *ir.Func, facts Facts) {
	type place struct {
		block  *ir.Block
		base   *ir.Value
		offset string
	}
	polys, table, anchors := poly.Cache{}, ranges.Analyze(task), map[place]*ir.Value{}
	ir.Rewrite(task, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if !isAccess(op) {
			return nil, false
		}
		base, offset := op.Args[0], polys.Of(op.Args[1])
		displacement, rest := offset.Constant()
		if displacement < -maxDisplacement || displacement > maxDisplacement {
			displacement, rest = 0, offset
		}
		chooser := shortStep(rest, table)
		step, rest := rest.Partition(func(v *ir.Value) bool { return v == chooser })
		for _, part := range []poly.Poly{rest, step} {
			at := place{b.Block, base, part.String()}
			if anchors[at] == nil {
				anchors[at] = anchor(b, base, part, facts.Small || SpaceOf(base) != Global)
			}
			base = anchors[at]
		}
		op.Args[0], op.Args[1] = base, b.Int(displacement)
		return nil, false
	})
}

// shortStep returns an atom that chooses among a few nearby places, if offset has one.
func shortStep(offset poly.Poly, table ranges.Table) *ir.Value {
	for _, term := range offset {
		if len(term.Atoms) != 1 || !term.Atoms[0].Is(ir.Convert) || !term.Atoms[0].Arg(0).Is(ir.Select) {
			continue
		}
		v := term.Atoms[0]
		coef, _, _ := offset.Linear(v)
		if n, constant := coef.Int(); constant && n > 0 && table.Of(v).Within(ranges.Range{Lo: 0, Hi: maxDisplacement / n}) {
			return v
		}
	}
	return nil
}

func anchor(b *ir.Builder, base *ir.Value, offset poly.Poly, small bool) *ir.Value {
	if len(offset) == 0 {
		return base
	}
	scale := int64(wideBytes)
	index, whole := offset.Div(scale)
	for ; !whole; index, whole = offset.Div(scale) {
		scale /= 2
	}
	i := index.Emit(b)
	if small {
		i = b.Convert(ir.I64, b.Convert(ir.I32, i))
	}
	return b.Value(ir.Addr, ir.Ptr, base, b.WithInt(ir.Mul, i, scale))
}

// Narrow computes in 32 bits what has no need of more.
func Narrow(task *ir.Func, facts Facts) {
	ir.Rewrite(task, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code == ir.Param && facts.about(op.Result())&fits != 0 {
			return tuple{b.Convert(ir.I64, b.Param(ir.I32, op.Imm))}, true
		}
		return promote(b, op)
	})
	n := narrower{ranges.Analyze(task), map[*ir.Value]*ir.Value{}}
	ir.Rewrite(task, n.rule)
}

type narrower struct {
	ranges ranges.Table
	lows   map[*ir.Value]*ir.Value // the low halves of 64-bit values, computed beside them
}

func isLong(t ir.Type) bool { return t == ir.I64 || t == ir.U64 }

func (n narrower) fit(values ...*ir.Value) bool {
	for _, v := range values {
		extended := v.Type == ir.I32 || v.Type == ir.I64 && v.Is(ir.Convert) && v.Arg(0).Type == ir.I32
		if r := n.ranges.Of(v); !extended && (!r.Ordered(v.Type) || !r.Fits(ir.I32)) {
			return false
		}
	}
	return true
}

// extendsSign reports whether v is a U64 whose bits are those of an I64 that fits.
func (n narrower) extendsSign(v *ir.Value) bool {
	return v.Type == ir.U64 && (n.fit(v) || v.Is(ir.Convert) && v.Arg(0).Type.IsSigned() && n.fit(v.Arg(0)))
}

// unwrapped looks through conversions to small types that change nothing, each of which would cost a mask.
func (n narrower) unwrapped(v *ir.Value) *ir.Value {
	for v.Is(ir.Convert) && v.Type.Size() < 4 && v.Arg(0).Type.IsInt() && !isLong(v.Arg(0).Type) && n.ranges.Of(v.Arg(0)).Fits(v.Type) {
		v = v.Arg(0)
	}
	return v
}

func (n narrower) low(b *ir.Builder, values ...*ir.Value) tuple {
	lows := make(tuple, len(values))
	for k, v := range values {
		switch {
		case n.lows[v] != nil:
			lows[k] = n.lows[v]
		case !isLong(v.Type):
			lows[k] = v
		case v.Is(ir.Convert) && !v.Arg(0).Type.IsFloat():
			lows[k] = b.Convert(ir.I32, n.low(b, v.Arg(0))[0])
		default:
			lows[k] = b.Convert(ir.I32, v)
		}
	}
	return lows
}

func (n narrower) rule(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
	if op.Code == ir.For && op.Imm == 1 && n.fit(op.Args[:2]...) {
		return countWith(b, op, n.low(b, op.Args[:2]...)), true
	}
	if op.Code == ir.Convert {
		op.Args[0] = n.unwrapped(op.Args[0])
	}
	if !op.Code.IsArithmetic() || !isLong(op.Args[len(op.Args)-1].Type) {
		return nil, false
	}
	result := op.Result()
	t := result.Type
	switch op.Code {
	case ir.Convert:
		if t.IsInt() && !isLong(t) || t.IsFloat() && n.fit(op.Args...) {
			return tuple{b.Convert(t, n.low(b, op.Args...)[0])}, true
		}
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		if n.fit(op.Args...) {
			return tuple{b.Value(op.Code, t, n.low(b, op.Args...)...)}, true
		}
		if x, y := op.Args[0], op.Args[1]; n.extendsSign(x) && n.extendsSign(y) { // which keeps the unsigned order too
			lows := n.low(b, x, y)
			return tuple{b.Compare(op.Code, b.Convert(ir.U32, lows[0]), b.Convert(ir.U32, lows[1]))}, true
		}
	case ir.Min, ir.Max, ir.Div, ir.Rem, ir.Shr, ir.Shl:
		if op.Code == ir.Shl && op.Args[1].IsConst() && op.Args[1].Bits < 32 || n.fit(op.Args...) && n.fit(result) {
			return n.halve(b, op)
		}
	case ir.Add, ir.Sub, ir.Mul, ir.Neg, ir.And, ir.Or, ir.Xor, ir.Not, ir.Select:
		return n.halve(b, op)
	}
	return nil, false
}

// halve computes the low half of op's result, which replaces it if that is all there is.
func (n narrower) halve(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
	result := op.Result()
	n.lows[result] = b.Value(op.Code, ir.I32, n.low(b, op.Args...)...)
	if !n.fit(result) {
		return nil, false
	}
	return tuple{b.Convert(result.Type, n.lows[result])}, true
}

// countWith turns a For into a Loop that tests at its end, with a counter of the bounds' type.
func countWith(b *ir.Builder, op *ir.Op, bounds tuple) tuple {
	lo, hi, initial := bounds[0], bounds[1], op.Args[2:]
	return b.If(b.Lt(lo, hi), func() tuple {
		return b.Loop(ir.Types(initial), append(tuple{lo}, initial...), func(loop *ir.Op, carried tuple) tuple {
			yields := b.Inline(op.Body(), append(tuple{b.Convert(ir.I64, carried[0])}, carried[1:]...)...)
			if b.Ended() {
				return nil
			}
			next := b.WithInt(ir.Add, carried[0], op.Imm)
			b.When(b.Le(hi, next), func() { b.Break(loop, yields...) })
			return append(tuple{next}, yields...)
		}).Results
	}, func() tuple { return initial })
}
