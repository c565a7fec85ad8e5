package autodiff

// This file asks what happens to a cell before and after an access. What is never
// overwritten need not be saved, and a shadow that is never read again need not be zeroed.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// isKept reports whether nothing overwrites what load reads, as long as its array lives.
func (r *reverser) isKept(load *ir.Op) bool {
	if load.AccessType() == ir.Ptr || load.Has(ir.Length) {
		return true
	}
	if _, known := r.kept[load]; !known {
		r.kept[load] = !r.isOverwritten(load)
	}
	return r.kept[load]
}

func (r *reverser) isOverwritten(load *ir.Op) bool {
	storedAfter := func(op *ir.Op) bool {
		return slices.ContainsFunc(r.buffersOf(load.Args[0]), func(b *ir.Buffer) bool { return r.lastStore[b] > r.place[op] })
	}
	nest := r.nestOf(load)
	if nest == nil {
		return storedAfter(load)
	}
	// A nest may read a table as it fills it in, but only where that is done.
	return storedAfter(nest) && (storedAfter(nest.Body().Terminator()) || r.accumulating[load] || r.meetsStore(load, nest, true))
}

// isFirstStore reports whether a store is the first to its cell, in an array whose shadow the caller does not see.
func (r *reverser) isFirstStore(store *ir.Op) bool {
	buffers, nest := r.buffersOf(store.Args[0]), r.nestOf(store)
	if len(buffers) != 1 || r.isNamedBuffer(buffers[0]) || !store.Args[0].IsOrigin() || r.escaping[store.Args[0]] {
		return false
	}
	if nest == nil {
		return r.firstStore[buffers[0]] == r.place[store]
	}
	return r.firstStore[buffers[0]] > r.place[nest] && !r.meetsStore(store, nest, false)
}

// nestOf returns the outermost loop around an access that its array outlives, or nil.
func (r *reverser) nestOf(access *ir.Op) *ir.Op {
	for _, loop := range access.Block.Loops(nil) {
		if !r.isLocal(access.Args[0], loop) {
			return loop
		}
	}
	return nil
}

// meetsStore reports whether a store of the nest may reach the cell of an access, later than that or else earlier.
func (r *reverser) meetsStore(access, nest *ir.Op, later bool) bool {
	s, sign := r.scope(nest), int64(-1)
	if len(s.Accesses) > maxAccesses {
		return true
	}
	if later {
		sign = 1
	}
	// Those on that side in the text may also do so within one iteration.
	meets := func(onThatSide bool) bool {
		stores := s.Where(func(a *depend.Access) bool {
			return a.Writes() && sign*int64(r.place[a.Op]-r.place[access]) > 0 == onThatSide
		})
		return s.Find(s.In(access), stores, func(p *depend.Pair) bool {
			var same []poly.Poly
			for _, loop := range access.Block.Loops(nest.Block) {
				if !loop.Encloses(p.B.Op.Block) {
					break
				}
				distance := p.Distance(loop).Scale(sign)
				if p.Possible(append(same, depend.Below(nil, distance))...) {
					return true
				}
				same = append(same, distance, distance.Scale(-1))
			}
			return onThatSide && p.Possible(same...)
		}) != nil
	}
	return meets(true) || meets(false)
}
