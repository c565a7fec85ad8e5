package vector

// This file looks up small tables in registers, which is many times faster than
// a gather. A table is the part of an array that an index can reach, such as 256
// elements for a byte. The array may be shorter, so the loop reads a padded copy:
//
//	for i { out[i] = t[in[i]] }  =>  copy(c[:256], t); for i in vectors { out[i:] = lookup(in[i:], c[:]) }
//
// From Plan to Vectorize, the Imm of such a Load is the size of its table in bytes.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

// reach returns the bytes of a table that one Lookup of such elements covers, or 0.
func (t target) reach(elem ir.Type) int {
	index := &ir.Value{Type: elem.Unsigned().Vector(t.machine.VectorBytes / elem.Size())}
	for bytes := 2 * t.machine.VectorBytes; bytes >= ir.InsertBytes; bytes /= 2 {
		width := min(bytes, t.machine.VectorBytes)
		tables := slices.Repeat(tuple{{Type: elem.Vector(width / elem.Size())}}, bytes/width)
		if t.selects(&ir.Op{Code: ir.Lookup, Args: append(one(index), tables...)}) {
			return bytes
		}
	}
	return 0
}

// largestTable returns the bytes beyond which a gather is as fast, or an index does not fit in a lane.
func (t target) largestTable(elem ir.Type) int {
	const mostLookups, mostOfBytes = 8, 256
	size := t.reach(elem) * min(mostLookups, t.machine.VectorBytes/elem.Size()/2)
	if elem.Size() == 1 {
		return min(size, mostOfBytes)
	}
	return size
}

// lookups returns how many it takes to cover the table of a load.
func (t target) lookups(load *ir.Op) int {
	return max(int(load.Imm)/t.reach(memoryTypeOf(load.AccessType())), 1)
}

// tableIndex writes the offset of a load as first+index elements. The index is
// nil unless it is one value that a loop computes.
func tableIndex(polys poly.Cache, load *ir.Op) (first int64, index *ir.Value) {
	size := int64(load.AccessType().Size())
	constant, rest := polys.Of(load.Args[1]).Constant()
	if len(rest) != 1 || len(rest[0].Atoms) != 1 || rest[0].Coef != size || constant%size != 0 {
		return 0, nil
	}
	if index = rest[0].Atoms[0]; index.Def == nil || index.Def.EnclosingLoop() == nil {
		return 0, nil
	}
	if index.Is(ir.Convert) && index.Arg(0).Type.IsInt() { // only its low bits matter
		index = index.Arg(0)
	}
	return constant / size, index
}

// markTables finds the loads that have a table, and returns where each table starts in its array.
func (t target) markTables(f *ir.Func) map[*ir.Op]int64 {
	polys, starts := poly.Cache{}, map[*ir.Op]int64{}
	isIndexed := func(op *ir.Op) bool {
		if op.Code != ir.Load || op.AccessType() == ir.Ptr || op.Args[0].Def == nil || op.Args[0].Def.Buffer == nil {
			return false
		}
		_, index := tableIndex(polys, op)
		return index != nil
	}
	if !f.Body.Contains(isIndexed) {
		return nil
	}
	ranges.Walk(f, func(op *ir.Op, facts *ranges.Facts) {
		if !isIndexed(op) {
			return
		}
		elem, offsets := memoryTypeOf(op.AccessType()), facts.Of(op.Args[1])
		first := max(offsets.Lo, 0)
		order := max(bits.Len64(uint64(first^offsets.Hi)), log2(ir.InsertBytes)) // of the aligned block that holds both
		if order <= log2(t.largestTable(elem)) && t.isSteady(op, op.EnclosingLoop()) {
			op.Imm, starts[op] = 1<<order, first>>order<<order
		}
	})
	return starts
}

// isSteady reports whether the array that load reads stays the same throughout loop.
func (t target) isSteady(load, loop *ir.Op) bool {
	base := load.Args[0]
	return loop != nil && !loop.Defines(base) && !loop.Contains(func(op *ir.Op) bool {
		return op.Code == ir.Request || op.IsWrite() && t.aliases.MayAlias(op.Args[0], base)
	})
}

// copyTables points the loads in vectorised loops at their copies, and unmarks the others.
func (t target) copyTables(f *ir.Func, starts map[*ir.Op]int64) {
	type key struct {
		home        *ir.Op
		base        *ir.Value
		start, size int64
	}
	copies := map[key]*ir.Value{}
	for _, load := range f.Body.Find(func(op *ir.Op) bool { return op.Code == ir.Load && op.Imm != 0 }) {
		start, known := starts[load]
		k, vectorized := key{nil, load.Args[0], start, load.Imm}, false
		for loop := load.EnclosingLoop(); known && t.isSteady(load, loop); loop = loop.EnclosingLoop() {
			k.home, vectorized = loop, vectorized || loop.Lanes > 1
		}
		if !vectorized {
			load.Imm = 0
			continue
		}
		if copies[k] == nil {
			f.Before(k.home, func(b *ir.Builder) { copies[k] = t.padded(b, k.base, k.start, k.size) })
		}
		f.Before(load, func(b *ir.Builder) { load.Args = tuple{copies[k], b.WithInt(ir.Sub, load.Args[1], start)} })
	}
}

// padded returns size bytes that begin with what the array at base holds from start on.
func (t target) padded(b *ir.Builder, base *ir.Value, start, size int64) *ir.Value {
	extent := b.Extent(base)
	if n, ok := extent.Int(); ok && start == 0 && n >= size {
		return base
	}
	copied := b.Alloc("table", 1, b.Int(size), ir.Uninitialized)
	loop := b.Each(b.Int(0), b.WithInt(ir.Min, b.WithInt(ir.Sub, extent, start), size), func(k *ir.Value) {
		b.Store(copied, k, b.Load(ir.U8, base, b.WithInt(ir.Add, k, start)))
	})
	loop.Lanes = min(int(size), t.machine.VectorBytes)
	return copied
}

// tableOf returns the index of a load that the lanes look up in a table, or nil.
func (a *variance) tableOf(op *ir.Op) (first int64, index *ir.Value) {
	if op.Code != ir.Load || op.Imm == 0 || a.loop.Defines(op.Args[0]) {
		return 0, nil
	}
	return tableIndex(a.polys, op)
}

// lookUp halves the table until one instruction covers each part, and selects among their results.
func (w *widener) lookUp(op *ir.Op) *ir.Value {
	t := w.memoryType(op)
	first, source := w.tableOf(op)
	index := w.WithInt(ir.Add, w.Convert(t.Unsigned().Elem(), w.vector(source)), first)
	reach := min(w.reach(t.Elem()), int(op.Imm))
	within, width := w.WithInt(ir.And, index, int64(reach/t.Size()-1)), min(reach, w.machine.VectorBytes)
	var part func(start, size int) *ir.Value
	part = func(start, size int) *ir.Value {
		if half := size / 2; size > reach {
			return w.Select(isSet(w.Builder, w.WithInt(ir.And, index, int64(half/t.Size()))), part(start+half, half), part(start, half))
		}
		args := one(within)
		for at := start; at < start+size; at += width {
			args = append(args, w.Load(t.Vector(width/t.Size()), w.get(op.Args[0]), w.Int(int64(at))))
		}
		return w.Value(ir.Lookup, t, args...)
	}
	return part(0, int(op.Imm))
}
