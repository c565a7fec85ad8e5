package opt

// This file removes stores that nothing can read: those that a later store
// overwrites, and those to a local array that is never loaded. A failing check
// in between does not matter, as a panic leaves written memory unspecified.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

type storeRemover struct {
	memory  *addresses
	read    map[*ir.Buffer]bool // a nil key stands for all
	removed bool
}

// removeDeadStores reports whether there were any.
func removeDeadStores(f *ir.Func) bool {
	r := storeRemover{memory: newAddresses(f), read: map[*ir.Buffer]bool{}}
	for op := range f.Body.All() {
		if op.IsWrite() || op.Code == ir.Distance {
			continue
		}
		for _, arg := range op.Args {
			if arg.Type == ir.Ptr {
				for _, buffer := range r.memory.aliases.Buffers(arg) {
					r.read[buffer] = true
				}
			}
		}
	}
	r.block(f.Body, nil)
	return r.removed
}

func (r *storeRemover) isUnread(base *ir.Value) bool {
	return base.Is(ir.Alloc) && !base.Def.Has(ir.Escapes) && !r.read[base.Def.Buffer] && !r.read[nil]
}

// block goes backwards through b. It takes the stores that are sure to follow b
// before their bytes are read, and returns those for which that holds as b starts.
func (r *storeRemover) block(b *ir.Block, later []*ir.Op) []*ir.Op {
	for i, op := range slices.Backward(b.Ops) {
		switch {
		case op.Code == ir.Break:
			later = nil
		case op.Code == ir.Store && r.covered(op, later), op.IsWrite() && r.isUnread(op.Args[0]):
			b.Ops[i], r.removed = nil, true
		case op.Code == ir.Store:
			later = withLatest(later, op)
		case op.Code == ir.If:
			then, otherwise := r.block(op.Regions[0], later), r.block(op.Regions[1], later)
			later = slices.DeleteFunc(slices.Clone(then), func(store *ir.Op) bool { return !r.covered(store, otherwise) })
		case op.Regions != nil:
			later = r.unreadIn(op, later)
			for _, region := range op.Regions {
				r.block(region, later)
			}
		case readsMemory(op):
			later = r.unreadBy(op, later)
		}
	}
	b.Ops = slices.DeleteFunc(b.Ops, func(op *ir.Op) bool { return op == nil })
	return later
}

func (r *storeRemover) covered(store *ir.Op, later []*ir.Op) bool {
	return slices.ContainsFunc(later, func(other *ir.Op) bool { return r.memory.same(store, other) })
}

func (r *storeRemover) unreadBy(read *ir.Op, stores []*ir.Op) []*ir.Op {
	return slices.DeleteFunc(slices.Clone(stores), func(store *ir.Op) bool { return r.memory.overlap(store, read) })
}

func (r *storeRemover) unreadIn(op *ir.Op, stores []*ir.Op) []*ir.Op {
	if len(stores) == 0 || op.Effects()&ir.Jumps != 0 {
		return nil
	}
	for _, read := range op.Find(readsMemory) {
		stores = r.unreadBy(read, stores)
	}
	return stores
}
