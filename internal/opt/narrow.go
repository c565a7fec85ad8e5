package opt

// This file does integer arithmetic in the narrowest type that gives the same
// result, so that more lanes fit in a vector:
//
//	u8((i64(a) + i64(b) + i64(c)) / 3)  =>  u8((i16(a) + i16(b) + i16(c)) / 3)
//
// Each operation is narrowed by itself, between conversions that the simplifier
// then cancels. It is never made narrower than its operands arrive, and only in
// loops that may be vectorised: scalar code gains nothing.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

type narrower struct {
	b        *ir.Builder
	ranges   ranges.Table
	demanded []uint8
	offsets  []usage                 // by Value.ID
	original map[*ir.Value]*ir.Value // of each replacement, for the tables
	polys    poly.Cache
}

// A usage says what part a value has in addressing.
type usage uint8

const (
	inOffset usage = 1 << iota // it is part of an offset's polynomial
	checked                    // it is, or is made of, an index that is still checked
)

func narrow(f *ir.Func) {
	n := &narrower{
		ranges: ranges.Analyze(f), demanded: ranges.Demanded(f), offsets: make([]usage, f.NumValues()),
		original: map[*ir.Value]*ir.Value{}, polys: poly.Cache{},
	}
	for op := range f.Body.All() {
		if isAccess(op) {
			n.markOffset(op.Args[1])
		} else if op.Code == ir.Bounds {
			n.offsets[op.Args[0].ID] |= checked
			n.markOffset(op.Args[0])
		}
	}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		n.b = b
		v := n.rewrite(op)
		if v == nil {
			return nil, false
		}
		if v.ID >= len(n.offsets) && !v.IsConst() {
			n.original[v] = op.Result()
		}
		return []*ir.Value{v}, true
	})
}

// isPolynomial reports whether package poly looks into v.
func isPolynomial(v *ir.Value) bool {
	return v.Type.IsInt() && v.Type.Size() == 8 && (v.Is(ir.Add) || v.Is(ir.Sub) || v.Is(ir.Mul) || v.Is(ir.Neg) ||
		v.Is(ir.Shl) && v.Arg(1).IsConst() || v.Is(ir.Convert) && v.Arg(0).Type.IsInt() && v.Arg(0).Type.Size() == 8)
}

func (n *narrower) markOffset(v *ir.Value) {
	if !isPolynomial(v) || n.offsets[v.ID]&inOffset != 0 {
		return
	}
	n.offsets[v.ID] |= inOffset
	for _, arg := range v.Def.Args {
		n.markOffset(arg)
		n.offsets[v.ID] |= n.offsets[arg.ID] & checked
	}
}

// old returns the value that v replaces, or v.
func (n *narrower) old(v *ir.Value) *ir.Value {
	if old, ok := n.original[v]; ok {
		return old
	}
	return v
}

func (n *narrower) rangeOf(v *ir.Value) ranges.Range { return n.ranges.Of(n.old(v)) }

func (n *narrower) fits(v *ir.Value, t ir.Type) bool {
	r := n.rangeOf(v)
	return r.Ordered(v.Type) && r.Fits(t)
}

// rewrite returns what replaces op's result, or nil.
func (n *narrower) rewrite(op *ir.Op) *ir.Value {
	loop := loopAround(op)
	if isAccess(op) && loop != nil {
		n.linearize(op)
	}
	if !op.Code.IsArithmetic() || n.offsets[op.Result().ID]&inOffset != 0 {
		return nil
	}
	t := op.Args[len(op.Args)-1].Type
	if mayVectorize(loop) {
		if v := n.conversion(op); v != nil {
			return v
		}
		t = n.narrowest(op, loop)
	}
	return n.emit(op, t, loop)
}

func mayVectorize(loop *ir.Op) bool {
	for ; loop != nil; loop = loopAround(loop) {
		if isParallel(loop) && loop.Lanes != 1 {
			return true
		}
	}
	return false
}

// linearize regroups an offset so that its invariant part can leave the loop and
// its neighbours share the rest, unless a check needs the index as it is.
func (n *narrower) linearize(access *ir.Op) {
	if offset := n.old(access.Args[1]); isPolynomial(offset) && n.offsets[offset.ID]&checked == 0 {
		access.Args[1] = n.polys.Of(access.Args[1]).Emit(n.b)
	}
}

// emit returns op's result as computed in type t, or nil if op is best left alone.
func (n *narrower) emit(op *ir.Op, t ir.Type, loop *ir.Op) *ir.Value {
	last := op.Args[len(op.Args)-1]
	divides := (op.Code == ir.Div || op.Code == ir.Rem) && t.IsInt() && (last.IsConst() || loop != nil && !loop.Defines(last))
	if t == last.Type && !divides {
		return nil
	}
	args := slices.Clone(op.Args)
	for i, arg := range args {
		if arg.Type.IsInt() {
			args[i] = n.b.Convert(t, arg)
		}
	}
	switch wide := op.Result().Type; {
	case divides:
		return n.b.Convert(wide, divide(n.b, op.Code, args[0], args[1], n.rangeOf(op.Args[0])))
	case wide == ir.Bool:
		return n.b.Value(op.Code, wide, args...)
	default:
		return n.b.Convert(wide, n.b.Value(op.Code, t, args...))
	}
}

// conversion goes between floats and integers by way of I32, which all vector units can.
func (n *narrower) conversion(op *ir.Op) *ir.Value {
	v, x := op.Result(), op.Args[0]
	switch {
	case op.Code == ir.Convert && v.Type.IsFloat() && x.Type.IsInt() && x.Type.Size() >= 4 && x.Type != ir.I32 && n.fits(x, ir.I32):
		return n.b.Convert(v.Type, n.b.Convert(ir.I32, x))
	case v.Type == ir.I64 && n.fits(v, ir.I32) && n.isClampedFloat(v, 3):
		return n.b.Convert(ir.I64, n.saturated(v))
	}
	return nil
}

// isClampedFloat reports whether v is a converted float, within Min and Max of what fits an I32.
func (n *narrower) isClampedFloat(v *ir.Value, depth int) bool {
	if v.Is(ir.Min) || v.Is(ir.Max) {
		return depth > 0 && n.fits(v.Arg(1), ir.I32) && n.isClampedFloat(v.Arg(0), depth-1)
	}
	return v.Is(ir.Convert) && v.Arg(0).Type.IsFloat()
}

// saturated emits such a value, limited to the range of an I32.
func (n *narrower) saturated(v *ir.Value) *ir.Value {
	if v.Is(ir.Convert) {
		return n.b.Convert(ir.I32, v.Arg(0))
	}
	return n.b.Apply(v.Def.Code, n.saturated(v.Arg(0)), n.b.Convert(ir.I32, v.Arg(1)))
}

// narrowest returns the type in which to do op.
func (n *narrower) narrowest(op, loop *ir.Op) ir.Type {
	own, size := op.Args[len(op.Args)-1].Type, 0
	if !own.IsInt() || isPolynomial(op.Result()) && n.arrives(op.Result(), loop, 4) == 0 {
		return own
	}
	for _, arg := range op.Args {
		size = max(size, n.arrives(arg, loop, 4))
	}
	switch {
	case size == 0:
		size = 4
	case op.Code == ir.Mul || op.Code == ir.Shl || op.Code == ir.Shr || op.Code == ir.Div || op.Code == ir.Rem:
		size = max(size, 2) // vector units lack these for bytes
	}
	for ; size < own.Size(); size *= 2 {
		for _, signed := range [2]bool{true, false} {
			if t := ir.IntType(size, signed); n.suffices(op, t) {
				return t
			}
		}
	}
	return own
}

// arrives returns the size of v before it was widened, or 0 if it is as cheap in
// any size: because it is invariant, or a sum of counters.
func (n *narrower) arrives(v *ir.Value, loop *ir.Op, depth int) int {
	switch {
	case v.Type.IsBool() || !loop.Defines(v) || v.Def == nil && v.Block().Parent.Code.IsCounted() && v == v.Block().Params[0]:
		return 0
	case depth == 0:
	case v.Is(ir.Convert) && !v.Arg(0).Type.IsFloat() && v.Arg(0).Type.Size() <= v.Type.Size():
		return n.arrives(v.Arg(0), loop, depth-1)
	case isPolynomial(v) && !slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return n.arrives(arg, loop, depth-1) > 0 }):
		return 0
	}
	return v.Type.Size()
}

// suffices reports whether op, done in type t, gives all that is needed of its result.
func (n *narrower) suffices(op *ir.Op, t ir.Type) bool {
	v, last := op.Result(), op.Args[len(op.Args)-1]
	demanded := int(n.demanded[v.ID])
	switch code := op.Code; {
	case ranges.KeepsLowBits(code), code == ir.Shl && n.fits(last, t):
		return demanded <= t.Bits() && !t.IsSigned() || n.fits(v, t)
	case code == ir.Shr && last.IsConst() && last.Bits < 64 && demanded+int(last.Bits) <= t.Bits() && !t.IsSigned():
		return true
	case code == ir.Div, code == ir.Rem, code == ir.Shr, code == ir.Min, code == ir.Max:
		return n.fits(op.Args[0], t) && n.fits(last, t) && n.fits(v, t)
	case v.Type == ir.Bool:
		return n.fits(op.Args[0], t) && n.fits(last, t)
	}
	return false
}
