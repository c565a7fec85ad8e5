package frontend

// This file decides whether the body of a loop can change a bound that is read
// from memory, as in "for p := start[i]; p < start[i+1]; p++".

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// A clash is the base of a load and that of a store that may reach it.
type clash struct {
	loaded, stored *ir.Value
	inside         func(*ir.Value) bool // see definedIn
}

// clashes lists where Go's types let a store in body reach a load in head.
func (l *lowering) clashes(body *ir.Block, head []*ir.Op) []clash {
	loads := (&ir.Block{Ops: head}).Find(func(op *ir.Op) bool { _, isNumber := l.classes[op]; return isNumber })
	if loads == nil {
		return nil
	}
	var found []clash
	inside, seen := definedIn(body, head), map[[2]*ir.Value]bool{}
	for _, load := range loads {
		for store := range body.All() {
			if store.Code != ir.Store || store.AccessType() != load.AccessType() || !l.classes[load].mayCoincide(l.classes[store]) {
				continue
			}
			if p, q := load.Args[0], store.Args[0]; !areApart(p, q) && !seen[[2]*ir.Value{p, q}] {
				found, seen[[2]*ir.Value{p, q}] = append(found, clash{p, q, inside}), true
			}
		}
	}
	return found
}

// areApart reports whether two bases plainly point into different arrays.
func areApart(p, q *ir.Value) bool {
	return p != q && p.IsOrigin() && q.IsOrigin() && (p.Is(ir.Alloc) || q.Is(ir.Alloc))
}

// definedIn returns whether a value is one that body still defines once head has moved before the loop.
func definedIn(body *ir.Block, head []*ir.Op) func(*ir.Value) bool {
	inside := map[*ir.Value]bool{}
	for op := range body.All() {
		for _, v := range slices.Concat(op.Results, op.Block.Params) {
			inside[v] = !slices.Contains(head, v.Def)
		}
	}
	return func(v *ir.Value) bool { return inside[v] }
}

// isTestable reports whether a test before the loop can rule c out.
func (c clash) isTestable() bool {
	return c.loaded != c.stored && alias.IsSteady(c.loaded, c.inside) && alias.IsSteady(c.stored, c.inside)
}

// overlapTest returns a stand-in for whether the arrays of c overlap. Only at the end are their buffers known.
func (l *lowering) overlapTest(c clash) *ir.Value {
	v := l.Math("overlap", ir.Bool, c.loaded, c.stored)
	l.tests[v.Def] = c
	return v
}

func (l *lowering) expandOverlapTests(aliases *alias.Analysis) {
	ir.Rewrite(l.Func, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		c, ok := l.tests[op]
		if !ok {
			return nil, false
		}
		found := l.Func.Bool(false)
		for _, p := range aliases.Origins(c.loaded) {
			for _, q := range aliases.Origins(c.stored) {
				found = b.Or(found, c.overlap(b, p, q))
			}
		}
		return []*ir.Value{found}, true
	})
}

// overlap emits the test for when the bases of c come from p and q.
func (c clash) overlap(b *ir.Builder, p, q *ir.Value) *ir.Value {
	switch {
	case areApart(p, q):
		return b.Func.Bool(false)
	case p == q && !p.Is(ir.Load): // as when two slices are swapped
		return b.Eq(c.loaded, c.stored)
	case (p == c.loaded || p.Is(ir.Param)) && (q == c.stored || q.Is(ir.Param)):
		return alias.Overlap(b, p, q, c.inside)
	}
	return b.Func.Bool(true) // one was loaded elsewhere, and may be out of scope
}
