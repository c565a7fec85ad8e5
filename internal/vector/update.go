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

// update applies updates of adjacent cells, which come in order of address.
func (w *widener) update(members ...*ir.Op) {
	var code ir.Code
	operands := make([]*ir.Value, len(members))
	for k, op := range members {
		code, operands[k] = w.operand(op)
	}
	t := w.memoryType(members[0])
	row := t.Vector(len(members))
	rowBytes, vectorBytes := int64(t.Size()*len(members)), int64(t.Size()*w.lanes)
	rows := w.Alloc("rows", int64(t.Size()), w.Int(rowBytes*int64(w.lanes)), ir.Uninitialized)
	for k, v := range w.interleave(operands) {
		w.Store(rows, w.Int(int64(k)*vectorBytes), v)
	}
	offset, index, scale := w.indices(members[0])
	base, indices := w.get(members[0].Args[0]), spread(w.Builder, index)
	eachLane(w.Builder, w.mask, func(lane, _ *ir.Value) {
		at := w.Add(offset, w.WithInt(ir.Mul, w.Convert(ir.I64, indices.get(lane)), scale))
		operand := w.Load(row, rows, w.WithInt(ir.Mul, lane, rowBytes))
		if members[0].Has(ir.Shared) {
			update := w.Emit(ir.Update, nil, base, at, operand)
			update.Imm, update.Flags = int64(code), ir.Shared
		} else {
			w.Store(base, at, w.Apply(code, w.Load(row, base, at), operand))
		}
	})
}
