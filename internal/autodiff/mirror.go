package autodiff

// This file finds the shadows of arguments. A shadow is laid out like its array,
// so one offset serves both. The caller brings those of named arguments; those
// of other slices that derivatives pass through are made here, as zeros.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/record"
)

type mirror struct {
	d       *derivation
	entry   *ir.Builder // runs before all else
	written []bool      // by Buffer.Index
	buffers map[*ir.Buffer]*ir.Buffer
	singles map[*ir.Buffer]*ir.Value // the shadows that are found at entry
}

func newMirror(d *derivation) *mirror {
	return &mirror{
		d: d, entry: &ir.Builder{Func: d.f, Block: d.f.NewBlock(), Pos: d.f.Pos}, written: alias.Written(d.f),
		buffers: map[*ir.Buffer]*ir.Buffer{}, singles: map[*ir.Buffer]*ir.Value{},
	}
}

// inShadow returns where the shadow of a field of the call record is.
func (m *mirror) inShadow(offset int64) int64 { return offset + m.d.f.RecordSize }

// finish adds the entry code, and says which arguments may not overlap: with
// one that the kernel writes, shadows would have to overlap in just the same way.
func (m *mirror) finish() {
	m.d.f.Body.Prepend(m.entry.Block.Ops...)
	for i, written := range m.written {
		b := m.d.f.Buffers[i]
		if b.Apart = b.Apart || written; m.buffers[b] != nil {
			m.buffers[b].Apart = b.Apart
		}
		b.Primal = true
	}
}

// CheckOverlap refuses the variant of a derivative for arguments that share
// memory, unless they are all adjoints that it only adds to.
func CheckOverlap(f *ir.Func, overlap record.Overlap) error {
	for i, sharing := range overlap {
		b := f.Buffers[i]
		if sharing.Class == 0 || b.Kind == ir.AllocBuffer || !b.Apart && !b.Primal {
			continue
		}
		other := b
		for _, c := range f.Buffers {
			if c != b && overlap[c.Index].Class == sharing.Class {
				other = c
			}
		}
		return ir.Errorf(f.Pos, "%s cannot be called with %s overlapping %s; pass a copy, or if only their capacities overlap, slices like x[:n:n]",
			f.Name, b.Name, other.Name)
	}
	return nil
}

func (m *mirror) shadowBuffer(b *ir.Buffer) *ir.Buffer {
	if m.buffers[b] == nil {
		shadow := ir.Buffer{Name: "d" + b.Name, Kind: b.Kind, ElemSize: b.ElemSize, Layout: b.Layout, Offset: m.inShadow(b.Offset)}
		if b.Parent != nil {
			shadow.Parent, shadow.Offset = m.shadowBuffer(b.Parent), b.Offset
		}
		m.buffers[b] = m.d.f.NewBuffer(shadow)
	}
	return m.buffers[b]
}

// shadowOf returns the shadow of the array that a Param, Load or Alloc gives.
// Primal and shadow say what stands for op's arguments and theirs where b is.
func (m *mirror) shadowOf(b *ir.Builder, op *ir.Op, primal, shadow func(*ir.Value) *ir.Value) *ir.Value {
	buffer := op.Buffer
	switch {
	case buffer == nil:
		refuse(op.Pos, "cannot differentiate through %s, which may be a row of several arguments; index each by its own name", op.Name)
	case op.Code == ir.Alloc:
		return b.Alloc("d"+buffer.Name, buffer.ElemSize, primal(op.Args[0]), 0)
	case op.Code == ir.Load && m.d.isNamedBuffer(buffer):
		row := emitLike(b, op, shadow(op.Args[0]), primal(op.Args[1]))
		row.Buffer, row.Name = m.shadowBuffer(buffer), "d"+op.Name
		requireLike(b, row.Result(), primal(op.Result()))
		return row.Result()
	case m.singles[buffer] != nil:
	case m.d.isNamedBuffer(buffer):
		m.singles[buffer] = param(m.entry, m.shadowBuffer(buffer))
		requireLike(m.entry, m.singles[buffer], param(m.entry, buffer))
	case buffer.Layout != nil:
		refuse(op.Pos, "derivatives pass through a field that has no shadow; name its argument in //weft:grad")
	case !isSingle(buffer):
		refuse(op.Pos, "derivatives pass through %s, which is many slices; name its argument in //weft:grad, or use one flat slice", buffer.Name)
	default:
		bytes := withArgument(m.entry, buffer, m.entry.Extent)
		m.singles[buffer] = m.entry.Alloc("d"+buffer.Name, buffer.ElemSize, bytes, 0)
	}
	return m.singles[buffer]
}

func param(b *ir.Builder, buffer *ir.Buffer) *ir.Value {
	ptr := b.Param(ir.Ptr, buffer.Offset)
	ptr.Name, ptr.Def.Buffer = buffer.Name, buffer
	return ptr
}

// isSingle reports whether an argument's buffer is one array, and not the rows of a slice.
func isSingle(buffer *ir.Buffer) bool {
	return buffer.Parent == nil || buffer.Parent.Kind == ir.PointerBuffer && isSingle(buffer.Parent)
}

// withArgument finds a single buffer's array, and returns the number that use
// makes of it, or 0 if a pointer on the way is nil.
func withArgument(b *ir.Builder, buffer *ir.Buffer, use func(ptr *ir.Value) *ir.Value) *ir.Value {
	if buffer.Parent == nil {
		return use(param(b, buffer))
	}
	return withArgument(b, buffer.Parent, func(holder *ir.Value) *ir.Value {
		return b.If(b.Eq(holder, b.Func.Zero(ir.Ptr)), func() []*ir.Value { return []*ir.Value{b.Int(0)} }, func() []*ir.Value {
			ptr := b.Load(ir.Ptr, holder, b.Int(buffer.Offset))
			ptr.Def.Buffer = buffer
			return []*ir.Value{use(ptr)}
		})[0]
	})
}

// requireLike checks that a shadow is as long as its array.
func requireLike(b *ir.Builder, shadow, array *ir.Value) {
	buffer := shadow.Def.Buffer
	if buffer.ElemSize == 0 {
		return
	}
	have, want := length(b, shadow, ir.SliceBuffer), length(b, array, ir.SliceBuffer)
	b.Check(ir.ShadowFault, b.Eq(have, want), have, want)
	if buffer.Kind == ir.CapacityBuffer && buffer.Parent != nil {
		have, want = length(b, shadow, ir.CapacityBuffer), length(b, array, ir.CapacityBuffer)
		b.Check(ir.ShadowFault, b.Le(want, have), have, want)
	}
}

// length emits the length or the capacity that goes with a pointer from a Param or Load.
func length(b *ir.Builder, ptr *ir.Value, kind ir.BufferKind) (n *ir.Value) {
	switch op := ptr.Def; {
	case op.Buffer.Kind == ir.PointerBuffer:
		return b.Convert(ir.I64, b.Ne(ptr, b.Func.Zero(ir.Ptr)))
	case op.Code == ir.Param:
		n = b.Param(ir.I64, op.Imm+kind.CountOffset())
	default:
		n = b.Load(ir.I64, op.Args[0], b.Add(op.Args[1], b.Int(kind.CountOffset())))
	}
	n.Def.Flags |= ir.Length
	return n
}

// clampCapacities keeps the kernel from re-slicing an argument beyond its shadow.
func (d *derivation) clampCapacities() {
	ir.Rewrite(d.f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		isItsCapacity := func(buffer *ir.Buffer) bool {
			return buffer.Kind == ir.CapacityBuffer && buffer.Parent == nil && buffer.Offset+buffer.Kind.CountOffset() == op.Imm && d.active[buffer]
		}
		if op.Code != ir.Param || !d.isNamed(op.Imm) || !slices.ContainsFunc(d.f.Buffers, isItsCapacity) {
			return nil, false
		}
		own, other := emitLike(b, op), emitLike(b, op)
		other.Imm = d.inShadow(op.Imm)
		return []*ir.Value{b.Min(own.Result(), other.Result())}, true
	})
}
