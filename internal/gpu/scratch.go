package gpu

// This file finds room for what threads allocate. A small array stays with its
// thread. For any other, the host allocates one for each thread of the grid,
// or for each team if the Alloc has Lanes. Threads' arrays are interleaved where
// they can be, so that a warp finds its elements k side by side.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	maxPrivate    = 1 << 10 // bytes in an array that stays with its thread
	scratchBudget = 1 << 28 // bytes for the other arrays of one launch, unless one thread needs more
	maxScratch    = 1 << 47 // bytes in one of them; no device has so many, and no sum overflows
)

// pooled lists the Allocs within op that need room from the host. A pointer
// that is passed around is among them, as it might meet one to another kind of memory.
func pooled(op *ir.Op) []*ir.Op {
	passed := passedPointers(op)
	return op.Find(func(op *ir.Op) bool {
		return op.Code == ir.Alloc && !op.Has(ir.Shared) &&
			(passed[op.Result()] || !op.Args[0].IsConst() || op.Args[0].Bits > maxPrivate)
	})

}

// passedPointers finds the pointers that op uses other than as the base of an access.
func passedPointers(op *ir.Op) map[*ir.Value]bool {
	passed := map[*ir.Value]bool{}
	for inner := range op.Nested() {
		for k, arg := range inner.Args {
			if arg.Type == ir.Ptr && (k > 0 || !isAccess(inner)) {
				passed[arg] = true
			}
		}
	}
	return passed
}

// slotSize emits the bytes between two threads' arrays. A size out of range is
// never reached, as a check comes first.
func slotSize(b *ir.Builder, alloc *ir.Op) *ir.Value {
	bytes := b.WithInt(ir.Min, b.WithInt(ir.Max, alloc.Args[0], 1), maxScratch)
	return b.WithInt(ir.Mul, reduce.Spans(b, bytes, wideBytes), wideBytes)
}

// threadLimit emits how many threads may run op's regions in one launch: a power of two.
func (l *lowering) threadLimit(op *ir.Op) *ir.Value { return l.roomFor(pooled(op)) }

// roomFor emits how many of each array a launch may have.
func (l *lowering) roomFor(allocs []*ir.Op) *ir.Value {
	b, bytes := l.b, l.b.Int(0)
	for _, alloc := range allocs {
		bytes = b.Add(bytes, slotSize(b, alloc))
	}
	if bytes.IsInt(0) {
		return b.Int(maxThreads)
	}
	return reduce.FloorPower(b, b.WithInt(ir.Max, b.Apply(ir.Div, b.Int(scratchBudget), bytes), 1))
}

// A pool is the host's memory for one Alloc in a grid.
type pool struct {
	memory, slot, count *ir.Value
	element             ir.Type // of which the arrays take turns, if interleaved
	interleaved         bool
}

func newPool(b *ir.Builder, grid, alloc *ir.Op) pool {
	p := pool{slot: slotSize(b, alloc), count: reduce.Spans(b, grid.Args[0], int64(max(alloc.Lanes, 1))), element: ir.U64}
	p.memory = b.Alloc(alloc.Buffer.Name, alloc.Buffer.ElemSize, b.Mul(p.count, p.slot), ir.Uninitialized)
	users := grid.Find(func(op *ir.Op) bool { return slices.Contains(op.Args, alloc.Result()) })
	p.interleaved = alloc.Lanes <= 1 && grid.Lanes > 1 && users != nil && !slices.ContainsFunc(users, func(op *ir.Op) bool {
		return op.Code != ir.Load && op.Code != ir.Store || op.AccessType() != users[0].AccessType() || op.AccessType().Size() < 4
	})
	if p.interleaved {
		p.element = users[0].AccessType()
	}
	return p
}

// PlaceAllocs gives the Allocs in grids their memory, and clears it.
func PlaceAllocs(f *ir.Func) {
	pools, spacing := map[*ir.Op]pool{}, map[*ir.Value]*ir.Value{}
	ir.RewriteOuterFirst(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code == ir.Grid {
			for _, alloc := range pooled(op) {
				pools[alloc] = newPool(b, op, alloc)
			}
		}
		if isAccess(op) && spacing[op.Args[0]] != nil {
			op.Args[1] = b.Mul(op.Args[1], spacing[op.Args[0]])
		}
		grid := enclosing(op, ir.Grid)
		if op.Code != ir.Alloc || grid == nil || op.Has(ir.Shared) {
			return nil, false
		}
		p, isPooled := pools[op]
		var memory *ir.Value
		switch thread := threadOf(b, int64(grid.Lanes)).global; {
		case p.interleaved:
			memory = b.Value(ir.Addr, ir.Ptr, p.memory, b.WithInt(ir.Mul, thread, int64(p.element.Size())))
			spacing[memory] = p.count
		case isPooled:
			memory = b.Value(ir.Addr, ir.Ptr, p.memory, b.Mul(b.WithInt(ir.Div, thread, int64(max(op.Lanes, 1))), p.slot))
		default:
			bytes := b.WithInt(ir.Mul, b.WithInt(ir.Max, reduce.Spans(b, op.Args[0], 8), 1), 8)
			memory, p.element = b.Alloc(op.Buffer.Name, op.Buffer.ElemSize, bytes, ir.Uninitialized), ir.U64
		}
		if size := int64(p.element.Size()); !op.Has(ir.Uninitialized) {
			apart := b.WithInt(ir.Mul, cmp.Or(spacing[memory], b.Int(1)), size)
			b.Each(b.Int(0), reduce.Spans(b, op.Args[0], size), func(k *ir.Value) { b.Store(memory, b.Mul(k, apart), f.Zero(p.element)) })
		}
		return tuple{memory}, true
	})
}
