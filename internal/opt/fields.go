package opt

// This file reads the fields of struct pointers, and lengths such as len(m[0]),
// once, at entry, where they can take part in guards:
//
//	for i { check m != nil; m.Data[i*m.Stride] }  =>  guard m != nil; data, stride := ...

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

type fieldHoister struct {
	b      *ir.Builder // appends to the entry
	memory *addresses
	writes []*ir.Op
	early  map[*ir.Value]bool // the pointers that the entry has
	valid  map[*ir.Value]bool // those of them that are not nil
	copies map[*ir.Value]*ir.Value
}

// hoistFields reports whether it changed anything.
func hoistFields(f *ir.Func) bool {
	if !slices.ContainsFunc(f.Buffers, func(b *ir.Buffer) bool { return b.Kind == ir.PointerBuffer || b.Parent != nil }) {
		return false
	}
	h := fieldHoister{
		b: ir.NewBuilder(f), memory: newAddresses(f),
		early: map[*ir.Value]bool{}, valid: map[*ir.Value]bool{}, copies: map[*ir.Value]*ir.Value{},
	}
	place := firstWork(f)
	rest := &ir.Block{Ops: slices.Clone(f.Body.Ops[place:])}
	h.writes, f.Body.Ops = rest.Find(writesMemory), f.Body.Ops[:place]
	for _, op := range f.Body.Ops {
		h.note(op)
	}
	h.sweep(rest)
	changed := len(f.Body.Ops) > place
	rest.Substitute(h.copies)
	f.Body.Ops = append(f.Body.Ops, rest.Ops...)
	return changed
}

// firstWork returns the index in f's body of the first loop or write, or of what holds that.
func firstWork(f *ir.Func) int {
	return slices.IndexFunc(f.Body.Ops, func(op *ir.Op) bool {
		return op.IsLoop() || op.HasLoop() || op.Effects()&ir.Writes != 0 || op.Code == ir.Yield
	})
}

// checkedPointer returns the pointer that op checks not to be nil, if any.
func checkedPointer(op *ir.Op) *ir.Value {
	if op.Code != ir.Check && op.Code != ir.Guard {
		return nil
	}
	if ok := op.Args[0]; ok.Is(ir.Ne) && ok.Arg(0).Type == ir.Ptr && ok.Arg(1).IsConst() {
		return ok.Arg(0)
	}
	return nil
}

// note learns from an operation at the entry.
func (h *fieldHoister) note(op *ir.Op) {
	if p := checkedPointer(op); p != nil {
		h.valid[p] = true
	}
	if op.Buffer != nil {
		h.early[op.Result()] = true
	}
}

func (h *fieldHoister) sweep(b *ir.Block) {
	b.Ops = slices.DeleteFunc(b.Ops, func(op *ir.Op) bool {
		for _, region := range op.Regions {
			h.sweep(region)
		}
		if p := checkedPointer(op); h.early[p] {
			h.note(h.b.Emit(ir.Guard, nil, h.b.Ne(p, h.b.Func.Zero(ir.Ptr))))
			return true
		}
		switch {
		case op.Code == ir.Param || h.isFixedField(op):
			h.b.Block.Append(op)
			h.note(op)
		case op.Code == ir.Load && op.Has(ir.Length) && h.early[op.Args[0]] && op.Args[1].IsConst():
			h.copies[op.Result()] = loadIfInside(h.b, op)
		default:
			return false
		}
		return true
	})
}

func (h *fieldHoister) isFixedField(op *ir.Op) bool {
	if op.Code != ir.Load || !h.early[op.Args[0]] || !h.valid[op.Args[0]] || op.Args[0].Def.Buffer.Kind != ir.PointerBuffer {
		return false
	}
	offset, ok := op.Args[1].Int()
	return ok && 0 <= offset && offset <= op.Args[0].Def.Buffer.ElemSize-int64(op.AccessType().Size()) &&
		!h.memory.overlapsAny(op, h.writes)
}
