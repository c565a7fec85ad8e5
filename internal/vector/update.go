package vector

// This file widens updates. Two lanes may name one cell, so the operands are
// computed in vectors and applied lane by lane. Updates of adjacent cells are
// transposed, so that each lane applies them all with one short vector.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// applyUpdate writes out a scalar Update.
func applyUpdate(b *ir.Builder, op *ir.Op) {
	t, base, offset := op.AccessType(), op.Args[0], op.Args[1]
	updated := func(old *ir.Value) *ir.Value {
		return b.Apply(ir.Code(op.Imm), slices.Concat(op.Args[2:], one(old))...)
	}
	if !op.Has(ir.Shared) {
		b.Store(base, offset, updated(b.Load(t, base, offset)))
		return
	}
	bits := t.Unsigned()
	b.Loop(nil, one(b.Load(bits, base, offset)), func(loop *ir.Op, old []*ir.Value) []*ir.Value {
		seen := b.Value(ir.CompareSwap, bits, base, offset, old[0], b.Bitcast(bits, updated(b.Bitcast(t, old[0]))))
		b.When(b.Eq(seen, old[0]), func() { b.Break(loop) })
		return one(seen)
	})
}

// operand returns what an update combines its cell with, and how. A product is
// rounded first, as only updates whose order is free reach the vectoriser.
func (w *widener) operand(op *ir.Op) (ir.Code, *ir.Value) {
	if code := ir.Code(op.Imm); code != ir.FMA {
		return code, w.stored(op)
	}
	return ir.Add, w.Mul(w.vector(op.Args[2]), w.vector(op.Args[3]))
}

// stageUpdate prepares updates of adjacent cells, which come in order of address.
func (w *widener) stageUpdate(members ...*ir.Op) {
	var code ir.Code
	operands := make([]*ir.Value, len(members))
	for k, op := range members {
		code, operands[k] = w.operand(op)
	}
	first := members[0]
	base, row, offset := w.get(first.Args[0]), w.stageRows(operands), w.offsetsByLane(first, 0)
	w.staged[first.Block] = append(w.staged[first.Block], func(lane *ir.Value) {
		at, operand := offset(lane), row(lane)
		if first.Has(ir.Shared) {
			update := w.Emit(ir.Update, nil, base, at, operand)
			update.Imm, update.Flags = int64(code), ir.Shared
		} else {
			w.Store(base, at, w.Apply(code, w.Load(operand.Type, base, at), operand))
		}
	})
}

// maxStaged keeps the rows that wait within the first-level cache.
const maxStaged = 32

// update lets each lane apply a whole run of updates in one go. Neighbouring
// lanes often name the same cells, and would otherwise wait for each other's stores.
func (w *widener) update(op *ir.Op) {
	if g := w.groups[op]; g == nil {
		w.stageUpdate(op)
	} else if op == g.leader {
		w.stageUpdate(g.members...)
	}
	staged := w.staged[op.Block]
	if len(staged) == 0 || len(staged) < maxStaged && w.runGoesOn(op) {
		return
	}
	delete(w.staged, op.Block)
	eachLane(w.Builder, w.mask, func(lane, _ *ir.Value) {
		for _, apply := range staged {
			apply(lane)
		}
	})
}

// runGoesOn reports whether another update of op's array follows before anything could notice op.
func (w *widener) runGoesOn(op *ir.Op) bool {
	for _, next := range op.Block.Ops[op.Position()+1:] {
		if next.Code == ir.Update {
			return next.Args[0] == op.Args[0]
		}
		if next.IsAccess() && w.aliases.MayAlias(next.Args[0], op.Args[0]) || next.Regions != nil || next.Code == ir.Break {
			return false
		}
	}
	return false
}
