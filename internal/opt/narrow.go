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
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

type narrower struct {
	b        *ir.Builder
	ranges   map[*ir.Op]*operands  // of the operations that may change
	joined   map[*ir.Value]ir.Type // the narrower types of branches' results
	demanded []uint8
	offsets  []usage // by Value.ID
	polys    poly.Cache
	sums     []sum // the latest that linearize has emitted
}

type sum struct {
	block *ir.Block
	poly  poly.Poly
	value *ir.Value
}

// operands bounds an operation's last two arguments, where it stands, and its result.
type operands struct{ x, y, result ranges.Range }

// A usage says what part a value has in addressing.
type usage uint8

const (
	inOffset usage = 1 << iota // it is part of an offset's polynomial
	checked                    // it is, or is made of, an index that is still checked
)

func narrow(f *ir.Func) {
	n := &narrower{
		ranges: map[*ir.Op]*operands{}, joined: map[*ir.Value]ir.Type{},
		demanded: ranges.Demanded(f), offsets: make([]usage, f.NumValues()), polys: poly.Cache{},
	}
	for op := range f.Body.All() {
		if op.IsAccess() {
			n.markOffset(op.Args[1])
		} else if op.Code == ir.Bounds {
			n.offsets[op.Args[0].ID] |= checked
			n.markOffset(op.Args[0])
		}
	}
	ranges.Walk(f, n.measure)
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if n.b = b; op.IsAccess() && op.EnclosingLoop() != nil {
			n.linearize(op)
		}
		if op.Code == ir.If && slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return n.joined[v] != 0 }) {
			return n.branch(op), true
		}
		if n.ranges[op] == nil {
			return nil, false
		}
		v := n.rewrite(op)
		return []*ir.Value{v}, v != nil
	})
}

func isDivision(op *ir.Op) bool {
	return (op.Code == ir.Div || op.Code == ir.Rem) && op.Result().Type.IsInt()
}

func (n *narrower) measure(op *ir.Op, facts *ranges.Facts) {
	for _, v := range op.Results {
		if op.Code == ir.If && v.Type.IsInt() && mayVectorize(op.EnclosingLoop()) {
			for _, t := range [...]ir.Type{ir.I32, ir.I16, ir.U8} {
				if t.Size() < v.Type.Size() && fits(facts.Of(v), v.Type, t) {
					n.joined[v] = t
				}
			}
		}
	}
	if !op.Code.IsArithmetic() || n.offsets[op.Result().ID]&inOffset != 0 {
		return
	}
	x, y := op.Args[max(len(op.Args)-2, 0)], op.Args[len(op.Args)-1]
	if (y.Type.IsInt() || op.Result().Type.IsInt()) && (isDivision(op) || mayVectorize(op.EnclosingLoop())) {
		n.ranges[op] = &operands{facts.Of(x), facts.Of(y), facts.Of(op.Result())}
	}
}

// fits reports whether t holds the numbers of type own in r.
func fits(r ranges.Range, own, t ir.Type) bool { return r.Ordered(own) && r.Fits(t) }

// isPolynomial reports whether package poly looks into v.
func isPolynomial(v *ir.Value) bool {
	return v.Type.IsInt() && v.Type.Size() == 8 && poly.IsCompound(v)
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

// rewrite returns what replaces op's result, or nil.
func (n *narrower) rewrite(op *ir.Op) *ir.Value {
	loop, t := op.EnclosingLoop(), op.Args[len(op.Args)-1].Type
	if mayVectorize(loop) {
		if v := n.conversion(op); v != nil {
			return v
		}
		t = n.narrowest(op, loop)
	}
	return n.emit(op, t, loop)
}

// branch emits op with narrower results, and returns them widened again.
func (n *narrower) branch(op *ir.Op) []*ir.Value {
	for _, arm := range op.Regions {
		end, b := arm.Terminator(), &ir.Builder{Func: n.b.Func, Block: arm, Pos: op.Pos}
		arm.Ops = arm.Work()
		for k := 0; k < len(op.Results) && end.Code == ir.Yield; k++ {
			end.Args[k] = b.Convert(cmp.Or(n.joined[op.Results[k]], op.Results[k].Type), end.Args[k])
		}
		arm.Append(end)
	}
	results := slices.Clone(reemit(n.b, op))
	for k, v := range results {
		results[k] = n.b.Convert(op.Results[k].Type, v)
	}
	return results
}

func mayVectorize(loop *ir.Op) bool {
	for ; loop != nil; loop = loop.EnclosingLoop() {
		if isParallel(loop) && loop.Lanes != 1 {
			return true
		}
	}
	return false
}

// linearize regroups an offset so that its invariant part can leave the loop and
// its neighbours share the rest, unless a check needs the index as it is.
func (n *narrower) linearize(access *ir.Op) {
	if offset := access.Args[1]; offset.ID >= len(n.offsets) || n.offsets[offset.ID] != inOffset {
		return
	}
	constant, rest := n.polys.Of(access.Args[1]).Constant()
	k := slices.IndexFunc(n.sums, func(s sum) bool { return s.block == access.Block && s.poly.Equal(rest) })
	if k < 0 {
		n.sums = append(n.sums[max(0, len(n.sums)-maxCells):], sum{access.Block, rest, rest.Emit(n.b)})
		k = len(n.sums) - 1
	}
	access.Args[1] = n.b.WithInt(ir.Add, n.sums[k].value, constant)
}

// emit returns op's result as computed in type t, or nil if op is best left alone.
func (n *narrower) emit(op *ir.Op, t ir.Type, loop *ir.Op) *ir.Value {
	last := op.Args[len(op.Args)-1]
	divides := isDivision(op) && (last.IsConst() || loop != nil && !loop.Defines(last))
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
		return n.b.Convert(wide, divide(n.b, op.Code, args[0], args[1], n.ranges[op].x))
	case wide == ir.Bool:
		return n.b.Value(op.Code, wide, args...)
	default:
		return n.b.Convert(wide, n.b.Value(op.Code, t, args...))
	}
}

// conversion goes between floats and integers by way of I32, which all vector units can.
func (n *narrower) conversion(op *ir.Op) *ir.Value {
	v, x, r := op.Result(), op.Args[0], n.ranges[op]
	switch {
	case op.Code == ir.Convert && v.Type.IsFloat() && x.Type.IsInt() && x.Type.Size() >= 4 && x.Type != ir.I32 && fits(r.x, x.Type, ir.I32):
		return n.b.Convert(v.Type, n.b.Convert(ir.I32, x))
	case v.Type == ir.I64 && r.result.Fits(ir.I32) && n.isClampedFloat(v, 3):
		return n.b.Convert(ir.I64, n.saturated(v))
	}
	return nil
}

// clampThreshold brings an invariant that is compared with a narrow value to just
// outside that value's range, which changes no answer.
func (n *narrower) clampThreshold(op, loop *ir.Op) {
	sides := [2]*ranges.Range{&n.ranges[op].x, &n.ranges[op].y}
	for i, threshold := range op.Args {
		around, ok := sides[1-i].Add(ranges.Range{Lo: -1, Hi: 1})
		if ok && around.Fits(ir.I32) && around.Fits(threshold.Type) && !loop.Defines(threshold) && !sides[i].Fits(ir.I16) {
			op.Args[i], *sides[i] = n.b.WithInt(ir.Min, n.b.WithInt(ir.Max, threshold, around.Lo), around.Hi), around
			return
		}
	}
}

// isClampedFloat reports whether v is a converted float, within Min and Max of what fits an I32.
func (n *narrower) isClampedFloat(v *ir.Value, depth int) bool {
	if v.Is(ir.Min) || v.Is(ir.Max) {
		return depth > 0 && n.ranges[v.Def] != nil && n.ranges[v.Def].y.Fits(ir.I32) && n.isClampedFloat(v.Arg(0), depth-1)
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
	if op.Result().Type == ir.Bool && own.IsSigned() && 0 < size && size < own.Size() {
		n.clampThreshold(op, loop)
	}
	switch {
	case size == 0 && op.Code == ir.Shr && int(n.demanded[op.Result().ID]) == own.Bits():
		return own // a[i>>1] needs no lanes for its index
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
	case v.Type.IsBool() || !loop.Defines(v) || v.IsIndex():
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
	v, last, r := op.Result(), op.Args[len(op.Args)-1], n.ranges[op]
	demanded := int(n.demanded[v.ID])
	x, y, result := fits(r.x, last.Type, t), fits(r.y, last.Type, t), fits(r.result, v.Type, t)
	switch code := op.Code; {
	case ranges.KeepsLowBits(code), code == ir.Shl && y:
		return demanded <= t.Bits() && !t.IsSigned() || result
	case code == ir.Shr && last.IsConst() && last.Bits < 64 && demanded+int(last.Bits) <= t.Bits() && !t.IsSigned():
		return true
	case code == ir.Div, code == ir.Rem, code == ir.Shr, code == ir.Min, code == ir.Max, v.Type == ir.Bool:
		return x && y && result
	}
	return false
}
