package frontend

// This file decides whether the body of a loop can change a bound that is read
// from memory, as in "for p := start[i]; p < start[i+1]; p++".

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A clash is the base of a load and that of a store that may reach it.
type clash struct{ loaded, stored *ir.Value }

// clashes lists where Go's types let a store in body reach a load in head.
func (l *lowering) clashes(body *ir.Block, head []*ir.Op) []clash {
	var found []clash
	for load := range (&ir.Block{Ops: head}).All() {
		class, isNumber := l.classes[load]
		if !isNumber {
			continue
		}
		for store := range body.All() {
			if store.Code != ir.Store || store.AccessType() != load.AccessType() || !class.mayCoincide(l.classes[store]) {
				continue
			}
			if c := (clash{load.Args[0], store.Args[0]}); !areApart(c.loaded, c.stored) && !slices.Contains(found, c) {
				found = append(found, c)
			}
		}
	}
	return found
}

// areApart reports whether two bases plainly point into different arrays.
func areApart(p, q *ir.Value) bool {
	return p != q && p.IsOrigin() && q.IsOrigin() && (p.Is(ir.Alloc) || q.Is(ir.Alloc))
}

// canTest reports whether the clashes are between different arguments, which
// are known before the loop once head has moved there.
func canTest(body *ir.Block, head []*ir.Op, clashes []clash) bool {
	inside := map[*ir.Op]bool{}
	for op := range body.All() {
		inside[op] = !slices.Contains(head, op)
	}
	isKnown := func(base *ir.Value) bool { return base.IsOrigin() && !inside[base.Def] }
	return !slices.ContainsFunc(clashes, func(c clash) bool {
		return c.loaded == c.stored || !isKnown(c.loaded) || !isKnown(c.stored)
	})
}

// overlapTest names a Math that stands for Builder.Overlap until there are buffers.
const overlapTest = "overlap"

func expandOverlapTest(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
	if !op.IsMath(overlapTest) {
		return nil, false
	}
	return []*ir.Value{b.Overlap(op.Args[0], op.Args[1])}, true
}
