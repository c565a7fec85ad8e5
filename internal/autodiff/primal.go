package autodiff

// This file gives the backward walk the kernel's own values. Arithmetic is done
// again and memory that is not overwritten is read again; only the rest is
// saved. All of it is on demand, so nothing is saved that is not needed.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// home returns the frame of the block that defines v.
func (fr *frame) home(v *ir.Value) *frame {
	for fr.source != v.Block() || v.Def == nil && fr.sweep.root == fr.source {
		fr = fr.outer
	}
	return fr
}

// primal returns the value that v had.
func (fr *frame) primal(v *ir.Value) *ir.Value {
	if v.IsConst() {
		return v
	}
	home := fr.home(v)
	if home.primals[v] == nil {
		home.primals[v] = home.recover(v)
	}
	return home.primals[v]
}

// factor is primal for a value that only scales an adjoint. A quotient then comes
// from the reciprocal that its own derivative needs, which saves a division.
func (fr *frame) factor(v *ir.Value) *ir.Value {
	if !v.Is(ir.Div) || v.Arg(1).IsConst() || !fr.isActive(v) || fr.home(v).isAtHand(v) {
		return fr.primal(v)
	}
	b := fr.home(v).b
	return b.Mul(fr.primal(v.Arg(0)), reciprocal(b, fr.primal(v.Arg(1))))
}

// inverse returns 1/v. If v only goes into a divisor u·v, as the root does in
// x/(r·√r), its adjoint already has the factor 1/(u·v), so u times that will do.
func (fr *frame) inverse(v *ir.Value) *ir.Value {
	product := fr.soleUser(v)
	if product == nil || product.Code != ir.Mul || !fr.isDivisor(product.Result()) {
		return reciprocal(fr.b, fr.primal(v))
	}
	u := product.Args[1-slices.Index(product.Args, v)]
	return fr.b.Mul(fr.primal(u), reciprocal(fr.b, fr.primal(product.Result())))
}

func (fr *frame) isDivisor(v *ir.Value) bool {
	user := fr.soleUser(v)
	return user != nil && user.Code == ir.Div && user.Args[1] == v
}

// soleUser returns the one operation that uses v, if that is in the frame's block.
func (fr *frame) soleUser(v *ir.Value) *ir.Op {
	if v.IsConst() || fr.uses[v.ID] != 1 || fr.user[v].Block != fr.source {
		return nil
	}
	return fr.user[v]
}

func (fr *frame) recover(v *ir.Value) *ir.Value {
	switch op := v.Def; {
	case v.Type == ir.Ptr && !v.IsOrigin():
		return fr.pointer(fr.b, v, fr.primal)
	case op == nil || op.Regions != nil || fr.isAtHand(v):
	case op.IsPure() && !slices.ContainsFunc(op.Args, fr.isGone), op.Code == ir.Load && (v.Type == ir.Ptr || fr.isKept(op) && fr.canFind(op.Args[0])):
		return emitLike(fr.b, op, mapped(op.Args, fr.primal)...).Result()
	case op.Code == ir.Load:
		if copied := fr.fromCopy(op); copied != nil {
			return copied
		}
	}
	return fr.saved(v)
}

// isAtHand reports whether v is a float that an iteration which turns has only just computed.
func (fr *frame) isAtHand(v *ir.Value) bool {
	s := fr.sweep
	return s.turned != nil && v.Type.IsFloat() && v.Block().Loops(s.root) == nil && (v.Block() == s.root || v.Is(ir.Math)) &&
		(s.turn == nil || fr.place[v.Def] < fr.place[s.turn])
}

// canFind reports whether the backward walk can have ptr. An array that a loop
// allocates is gone by then, unless the iteration is replayed.
func (fr *frame) canFind(ptr *ir.Value) bool {
	return !slices.ContainsFunc(fr.aliases.Origins(ptr), func(v *ir.Value) bool {
		return fr.escaping[v] || v.Is(ir.Load) && !fr.canFind(v.Arg(0)) ||
			v.Is(ir.Alloc) && v.Block().Loops(fr.home(v).sweep.root) != nil
	})
}

func (fr *frame) isGone(v *ir.Value) bool { return v.Type == ir.Ptr && !fr.canFind(v) }

// shadow returns the shadow of the array that ptr points to.
func (fr *frame) shadow(ptr *ir.Value) *ir.Value {
	if ptr.IsConst() {
		return ptr
	}
	home := fr.home(ptr)
	switch {
	case home.shadows[ptr] != nil:
	case ptr.Is(ir.Alloc) && fr.escaping[ptr]:
		return fr.arena()
	case ptr.IsOrigin():
		home.shadows[ptr] = fr.shadowOf(home.b, ptr.Def, home.primal, home.shadow)
	default:
		home.shadows[ptr] = home.pointer(home.b, ptr, home.shadow)
	}
	return home.shadows[ptr]
}
