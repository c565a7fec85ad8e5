// Package vector runs the iterations of a loop in the lanes of vectors, in the
// SPMD style (Pharr and Mark, "ispc"; Karrenberg and Hack, "Whole-function
// vectorization"). The loop may be an outer one and hold any control flow.
//
// A value is uniform if all running lanes agree on it, and stays scalar; the
// others are varying. Control flow on uniform conditions stays as it is, and
// the rest becomes masks. [Plan] chooses loops and widths, [Vectorize] rewrites
// them, and [Legalize] adapts the result to an instruction set.
package vector

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A variance says what differs between the lanes of one loop.
type variance struct {
	loop    *ir.Op
	polys   poly.Cache
	varying map[*ir.Value]bool
	// Operations that lanes leave at different times, or that only some enter.
	divergent map[*ir.Op]bool
	changed   bool
}

func analyze(loop *ir.Op) *variance {
	a := &variance{loop: loop, polys: poly.Cache{}, varying: map[*ir.Value]bool{}, divergent: map[*ir.Op]bool{}}
	for _, region := range loop.Regions {
		a.mark(region.Params...)
	}
	for again := true; again; {
		again = false
		for op := range loop.Nested() {
			a.changed = false
			a.visit(op)
			// Only control flow carries news backwards.
			again = again || a.changed && (op.Code == ir.Yield || op.Code == ir.Break)
		}
	}
	return a
}

func (a *variance) varies(v *ir.Value) bool { return a.varying[v] }

func (a *variance) anyVaries(values []*ir.Value) bool { return slices.ContainsFunc(values, a.varies) }

func (a *variance) mark(values ...*ir.Value) {
	for _, v := range values {
		if !a.varying[v] {
			a.varying[v], a.changed = true, true
		}
	}
}

func (a *variance) diverge(op *ir.Op) {
	if !a.divergent[op] {
		a.divergent[op], a.changed = true, true
		a.mark(op.Results...)
	}
}

// isPrivate reports whether each iteration has its own array at ptr.
func (a *variance) isPrivate(ptr *ir.Value) bool { return ptr.Is(ir.Alloc) && a.loop.Defines(ptr) }

// isScalar reports whether op runs once for all lanes.
func (a *variance) isScalar(op *ir.Op) bool {
	if op.Regions != nil || op.Code == ir.Alloc || op.Code == ir.Update {
		return false
	}
	return !a.anyVaries(op.Args) && (!op.IsAccess() || !a.isPrivate(op.Args[0]))
}

// isIndex reports whether v is the counter of the loop.
func (a *variance) isIndex(v *ir.Value) bool {
	return v == a.loop.Index() || a.loop.Code == ir.Scan && v == a.loop.Regions[2].Params[0]
}

func (a *variance) visit(op *ir.Op) {
	op.Flows(func(to, from *ir.Value) {
		if a.varies(from) {
			a.mark(to)
		}
	})
	switch op.Code {
	case ir.If:
		if a.varies(op.Args[0]) {
			a.diverge(op)
		}
	case ir.For, ir.Reduce, ir.Scan:
		a.visitCounted(op)
	case ir.Break:
		for outer := op.Parent(); outer != op.Target; outer = outer.Parent() {
			if a.divergent[outer] {
				a.diverge(op.Target)
			}
		}
	case ir.Scope, ir.Loop, ir.Yield:
	default:
		if op.Code == ir.Load && a.isPrivate(op.Args[0]) || a.anyVaries(op.Args) && !a.cancels(op) {
			a.mark(op.Results...)
		}
	}
}

func (a *variance) visitCounted(op *ir.Op) {
	if a.varies(op.Args[0]) {
		a.mark(op.Index())
	}
	if a.anyVaries(op.Args[:2]) && a.trips(op).Mentions(a.varies) {
		a.diverge(op)
	}
	if op.Code != ir.For {
		a.mark(op.Results...)
		a.mark(op.Body().Params[1:]...)
		a.mark(op.Regions[1].Params...)
	}
}

func (a *variance) trips(loop *ir.Op) poly.Poly {
	return a.polys.Of(loop.Args[1]).Sub(a.polys.Of(loop.Args[0]))
}

// cancels reports whether op is a uniform difference of varying values.
func (a *variance) cancels(op *ir.Op) bool {
	if op.Code != ir.Sub && op.Code != ir.Add || op.Result().Type != ir.I64 {
		return false
	}
	return !a.polys.Of(op.Result()).Mentions(func(atom *ir.Value) bool { return a.varies(atom) || atom == op.Result() })
}

// A progression is a value that grows by stride from each lane to the next.
type progression struct {
	first, stride poly.Poly // first is in terms of the loop's index
}

// progression recognises a 64-bit integer that is linear in the loop's index.
func (a *variance) progression(v *ir.Value) (p progression, ok bool) {
	if !v.Type.IsInt() || v.Type.Size() != 8 {
		return p, false
	}
	p.first = a.polys.Of(v)
	if p.first.Mentions(a.startsAskew) {
		p.first = p.first.Substitute(a.inFirstStep)
	}
	moving, _ := p.first.Partition(a.varies)
	for _, term := range moving {
		i := slices.IndexFunc(term.Atoms, a.isIndex)
		if i < 0 {
			return p, false
		}
		stride, _, linear := poly.Poly{term}.Linear(term.Atoms[i])
		if !linear || stride.Mentions(a.varies) {
			return p, false
		}
		p.stride = p.stride.Add(stride)
	}
	return p, true
}

// startsAskew reports whether v counts an inner loop from a start that varies.
// Only the planner meets those, as normalize has them count from zero.
func (a *variance) startsAskew(v *ir.Value) bool {
	return v.Def == nil && a.varies(v) && !a.isIndex(v) && v.Block().Parent.Code == ir.For && v == v.Block().Parent.Index()
}

func (a *variance) inFirstStep(v *ir.Value) poly.Poly {
	if a.startsAskew(v) {
		return a.polys.Of(v.Block().Parent.Args[0])
	}
	return poly.Atom(v)
}

// leaves reports whether some lanes may break out of op while others go on.
func (a *variance) leaves(op *ir.Op) bool {
	return op.Contains(func(inner *ir.Op) bool {
		return inner.Code == ir.Break && a.divergent[inner.Target] && inner.Target != op && !op.Encloses(inner.Target.Block)
	})
}
