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

func (fr *frame) recover(v *ir.Value) *ir.Value {
	switch op := v.Def; {
	case v.Type == ir.Ptr && !isOrigin(v):
		return fr.pointer(fr.b, v, fr.primal)
	case op == nil || op.Regions != nil:
	case op.IsPure(), op.Code == ir.Load && (v.Type == ir.Ptr || fr.isKept(op) && fr.canFind(op.Args[0])):
		return emitLike(fr.b, op, mapped(op.Args, fr.primal)...).Result()
	case op.Code == ir.Load:
		if copied := fr.fromCopy(op); copied != nil {
			return copied
		}
	}
	return fr.saved(v)
}

// canFind reports whether the backward walk can have ptr. An array that a loop
// allocates is gone by then, unless the iteration is replayed.
func (fr *frame) canFind(ptr *ir.Value) bool {
	return !slices.ContainsFunc(fr.aliases.Origins(ptr), func(v *ir.Value) bool {
		return fr.escaping[v] || v.Is(ir.Load) && !fr.canFind(v.Arg(0)) ||
			v.Is(ir.Alloc) && loopsAround(v.Block(), fr.home(v).sweep.root) != nil
	})
}

// shadow returns the shadow of the array that ptr points to.
func (fr *frame) shadow(ptr *ir.Value) *ir.Value {
	if ptr.IsConst() {
		return ptr
	}
	home := fr.home(ptr)
	switch {
	case home.shadows[ptr] != nil:
	case isOrigin(ptr):
		home.shadows[ptr] = fr.shadowOf(home.b, ptr.Def, home.primal, home.shadow)
	default:
		home.shadows[ptr] = home.pointer(home.b, ptr, home.shadow)
	}
	return home.shadows[ptr]
}

func isOrigin(ptr *ir.Value) bool { return ptr.Is(ir.Param) || ptr.Is(ir.Load) || ptr.Is(ir.Alloc) }

// tagPointers has each pointer that is chosen at run time travel with the
// number of its array, as a pointer itself cannot be saved in memory.
func (r *reverser) tagPointers() {
	tags := &r.tags
	*tags = companions{
		f: r.f, of: map[*ir.Value]*ir.Value{}, wants: func(v *ir.Value) bool { return v.Type == ir.Ptr },
		typed: func(ir.Type) ir.Type { return ir.I32 },
		follow: func(b *ir.Builder, op *ir.Op) {
			switch {
			case len(op.Results) == 0 || op.Result().Type != ir.Ptr:
			case op.Code == ir.Select:
				tags.of[op.Result()] = b.Select(op.Args[0], tags.value(op.Args[1]), tags.value(op.Args[2]))
			default:
				tags.of[op.Result()] = r.f.Int(ir.I32, int64(op.Result().ID+1))
			}
		},
	}
	tags.add()
}

// pointer emits the choice, by ptr's tag, among the images of the arrays that it may point to.
func (fr *frame) pointer(b *ir.Builder, ptr *ir.Value, image func(origin *ir.Value) *ir.Value) *ir.Value {
	chosen, tag := fr.f.Zero(ir.Ptr), fr.primal(fr.tags.value(ptr))
	for _, origin := range fr.aliases.Origins(ptr) {
		switch {
		case !fr.escaping[origin]:
		case origin.Is(ir.Alloc):
			refuse(origin.Def.Pos, "reverse mode cannot follow a slice that outlives the loop iteration or branch that makes it; make it once, before that, and reuse it")
		default:
			refuse(origin.Def.Pos, "reverse mode cannot follow %s out of the loop iteration or branch that reads it; keep its index instead", origin.Def.Name)
		}
		chosen = b.Select(b.Eq(tag, fr.tags.value(origin)), image(origin), chosen)
	}
	return chosen
}
