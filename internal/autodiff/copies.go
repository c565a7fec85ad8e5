package autodiff

// This file saves whole arrays. A nest that reads an array many times over, as
// a stencil or an all-pairs sum does, needs one copy of it, not a tape of each read.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// A copyKey is an array as it is just before an operation.
type copyKey struct {
	buffer *ir.Buffer
	before *ir.Op
}

// canCopy reports whether a buffer is one array of numbers that exists before loop.
func (r *reverser) canCopy(buffer *ir.Buffer, loop *ir.Op) bool {
	if alloc := r.allocs[buffer]; alloc != nil {
		return !r.escaping[alloc.Result()] && !loop.Encloses(alloc.Block)
	}
	return isSingle(buffer) && !buffer.IsSparse() && !slices.ContainsFunc(r.f.Buffers, func(b *ir.Buffer) bool { return b.Parent == buffer })
}

// stride returns the size of a buffer's array, rounded up so that copies stay aligned.
func (r *reverser) stride(b *ir.Builder, at lookup, buffer *ir.Buffer) *ir.Value {
	var bytes *ir.Value
	if alloc := r.allocs[buffer]; alloc != nil {
		bytes = at(alloc.Args[0])
	} else {
		bytes = withArgument(b, buffer, b.Extent)
	}
	return aligned(b, bytes)
}

// typesIn lists the types that op loads from a buffer, floats last.
func (r *reverser) typesIn(op *ir.Op, buffer *ir.Buffer) (types []ir.Type) {
	for inner := range op.Nested() {
		if inner.Code == ir.Load && slices.Contains(r.buffersOf(inner.Args[0]), buffer) {
			t := inner.AccessType()
			if t == ir.Bool { // the bytes around it need not be 0 or 1
				t = ir.U8
			}
			types = append(types, t)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// copyOf has the sweep copy an array each time it comes to an operation.
func (s *sweep) copyOf(key copyKey) *tape {
	if s.copies[key] != nil {
		return s.copies[key]
	}
	if alloc := s.allocs[key.buffer]; alloc != nil {
		s.wanted = append(s.wanted, alloc.Args[0])
	}
	t := s.newTape(key.buffer.Name, key.before.Block, s.typesIn(key.before, key.buffer), func(b *ir.Builder, at lookup) *ir.Value {
		return s.stride(b, at, key.buffer)
	})
	s.copies[key], s.before[key.before] = t, append(s.before[key.before], func(b *ir.Builder) {
		at := s.cloner.Value
		if t.level == nil {
			t.allocate(b, t.bytes(b, at))
		}
		save := func(array, bytes *ir.Value) *ir.Value {
			copyBytes(b, t.types, t.array.get(b), t.offset(b, at), cmp.Or(s.rebound[key.buffer], array), b.Int(0), bytes)
			return bytes
		}
		if alloc := s.allocs[key.buffer]; alloc != nil {
			save(at(alloc.Result()), at(alloc.Args[0]))
		} else {
			withArgument(b, key.buffer, func(array *ir.Value) *ir.Value { return save(array, b.Extent(array)) })
		}
	})
	return t
}

// fromCopy repeats a load on a copy of its array, or returns nil if a tape is better.
func (fr *frame) fromCopy(load *ir.Op) *ir.Value {
	loops, buffers := load.Block.Loops(fr.sweep.root), fr.buffersOf(load.Args[0])
	if len(buffers) != 1 || loops == nil || !fr.canCopy(buffers[0], loops[0]) || fr.allocs[buffers[0]] != nil && !load.Args[0].IsOrigin() {
		return nil
	}
	if turned := fr.sweep.turned; turned != nil && !fr.isLocal(load.Args[0], turned[len(turned)-1]) {
		if !fr.isStoredFirst(load, turned[0]) {
			fr.keepStraight(turned[0]) // one copy serves all its iterations
		}
		return nil
	}
	for i, nest := range loops {
		if nest.Code == ir.For && !isShort(nest) && !fr.isStoredFirst(load, nest) {
			t, outer := fr.sweep.copyOf(copyKey{buffers[0], nest}), fr.frameOf(nest.Block)
			return fr.b.Load(load.AccessType(), t.array.get(outer.b), fr.b.Add(t.offset(outer.b, outer.primal), fr.primal(load.Args[1])))
		}
		narrows := func(inner *ir.Op) bool {
			return inner.Code == ir.For && slices.ContainsFunc(inner.Args[:2], nest.Defines)
		}
		if followsCounter(load.Args[1], nest) || slices.ContainsFunc(loops[i+1:], narrows) {
			break // inner loops read only a part of the array
		}
	}
	return nil
}

func (fr *frame) frameOf(b *ir.Block) *frame {
	for fr.source != b {
		fr = fr.outer
	}
	return fr
}

// isStoredFirst reports whether load may read what the nest itself has stored.
func (r *reverser) isStoredFirst(load, nest *ir.Op) bool {
	s := r.scope(nest)
	return len(s.Accesses) > maxAccesses || s.Find(s.Where((*depend.Access).Writes), s.In(load), func(p *depend.Pair) bool { return p.Possible() }) != nil
}
