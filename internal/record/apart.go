package record

// This file emits code that confirms a likely Overlap, which is several times quicker than Check.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// CanGuard reports whether Guard can test for an overlap. It can if there are
// few arrays, and those that share memory are the very same.
func (c *Checker) CanGuard(overlap Overlap) bool {
	return !c.sweeps && !slices.ContainsFunc(overlap, func(s Sharing) bool {
		return slices.ContainsFunc(overlap, func(t Sharing) bool { return s.Class != 0 && s.Class == t.Class && s.SameAs != t.SameAs })
	})
}

// Guard emits guards that hold for every call with the given overlap, and for no
// call that a variant for it would get wrong.
func (c *Checker) Guard(b *ir.Builder, overlap Overlap) {
	starts, ends := make([]*ir.Value, len(c.singles)), make([]*ir.Value, len(c.singles))
	for i, s := range c.singles {
		span := c.span(b, s)
		starts[i], ends[i] = span[0], span[1]
		for j, other := range c.singles[:i] {
			switch {
			case overlap != nil && overlap[s.buffer].SameAs == overlap[other.buffer].SameAs:
				b.Emit(ir.Guard, nil, b.And(b.Eq(starts[i], starts[j]), b.Eq(ends[i], ends[j])))
			case c.written[s.buffer] || c.written[other.buffer]:
				empty := b.Or(b.Eq(starts[i], ends[i]), b.Eq(starts[j], ends[j]))
				b.Emit(ir.Guard, nil, b.Or(b.Le(ends[j], starts[i]), b.Or(b.Le(ends[i], starts[j]), empty)))
			}
		}
	}
}

// span emits the addresses at which an array starts and ends.
func (c *Checker) span(b *ir.Builder, s single) []*ir.Value {
	return c.within(b, s.holder, func(field fieldReader) []*ir.Value {
		start, bytes := field(ir.U64, s.start), b.Func.Int(ir.U64, int64(s.elemSize))
		if s.count != s.start {
			bytes = b.Mul(field(ir.U64, s.count), bytes)
		}
		return []*ir.Value{start, b.Add(start, bytes)}
	})
}

type fieldReader func(t ir.Type, offset uintptr) *ir.Value

// within emits the span that read finds in the fields of a single, or for -1 of
// the record. Behind a nil pointer it is empty.
func (c *Checker) within(b *ir.Builder, holder int, read func(fieldReader) []*ir.Value) []*ir.Value {
	if holder < 0 {
		return read(func(t ir.Type, offset uintptr) *ir.Value { return b.Param(t, int64(offset)) })
	}
	s := c.singles[holder]
	return c.within(b, s.holder, func(field fieldReader) []*ir.Value {
		ptr := field(ir.Ptr, s.start)
		return b.Rarely(b.Eq(ptr, b.Func.Zero(ir.Ptr)),
			func() []*ir.Value { return []*ir.Value{b.Func.Zero(ir.U64), b.Func.Zero(ir.U64)} },
			func() []*ir.Value {
				return read(func(t ir.Type, offset uintptr) *ir.Value { return b.Load(t, ptr, b.Int(int64(offset))) })
			})
	})
}
