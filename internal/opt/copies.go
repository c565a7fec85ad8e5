package opt

// Go copies an array, or a struct with one, to range over it or to pass it on.
// This file reads the original instead, if neither changes while the copy is in use:
//
//	t[0] = w[k]; t[1] = w[k+1]; ...; t[j]  =>  w[k+j]

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A localCopy is a local array whose stores so far all copy one stretch of another.
type localCopy struct {
	alloc   *ir.Op
	source  *ir.Value
	shift   poly.Poly // from an offset in the copy to the one in the source
	filled  []bool    // by byte
	fetches []*ir.Op  // of the source
	reads   []*ir.Op  // of the copy
}

// readOriginals reports whether there was such a copy. It leaves the dead stores.
func readOriginals(f *ir.Func) (changed bool) {
	copies := findCopies(f)
	if len(copies) == 0 {
		return false
	}
	memory := newAddresses(f)
	redirected := map[*ir.Op]*localCopy{}
	for _, c := range copies {
		// A copy of a copy waits for the next round.
		if copies[c.source] == nil && c.reads != nil && !slices.Contains(c.filled, false) && c.staysTrue(memory) {
			for _, read := range c.reads {
				redirected[read] = c
			}
		}
	}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if c := redirected[op]; c != nil {
			op.Args = []*ir.Value{c.source, b.Add(c.shift.Emit(b), op.Args[1])}
		}
		return nil, false
	})
	return len(redirected) > 0
}

// findCopies returns them by their base.
func findCopies(f *ir.Func) map[*ir.Value]*localCopy {
	copies, polys := map[*ir.Value]*localCopy{}, poly.Cache{}
	for op := range f.Body.All() {
		if op.Code == ir.Alloc && !op.Has(ir.Escapes|ir.Shared) && op.Args[0].IsConst() && op.Args[0].Bits <= ir.MaxFrameArray {
			copies[op.Result()] = &localCopy{alloc: op}
		}
		for _, arg := range op.Args {
			if arg.Is(ir.Alloc) && copies[arg] != nil && !copies[arg].admit(op, polys) {
				delete(copies, arg)
			}
		}
	}
	return copies
}

// admit takes in the next use of the array. All its stores must come before its loads.
func (c *localCopy) admit(op *ir.Op, polys poly.Cache) bool {
	if op.Code == ir.Load && c.source != nil && !c.place(c.fetches[len(c.fetches)-1]).Encloses(op.Block) {
		c.reads = append(c.reads, op)
		return true
	}
	if op.Code != ir.Store || c.reads != nil || !op.Stored().Is(ir.Load) || op.Stored().Def.Block != op.Block || op.AccessType() == ir.Ptr {
		return false
	}
	fetch, at := op.Stored().Def, polys.Of(op.Args[1])
	shift := polys.Of(fetch.Args[1]).Sub(at)
	if c.source == nil {
		c.source, c.shift, c.filled = fetch.Args[0], shift, make([]bool, c.alloc.Args[0].Bits)
	}
	c.fetches = append(c.fetches, fetch)
	return fetch.Args[0] == c.source && shift.Equal(c.shift) && c.fill(op, at)
}

// fill marks the bytes of a store that stands beside the Alloc, or in a constant loop that does.
func (c *localCopy) fill(store *ir.Op, at poly.Poly) bool {
	trips, step := int64(1), poly.Poly(nil)
	if loop := store.Parent(); store.Block != c.alloc.Block {
		if loop.Block != c.alloc.Block || loop.Code != ir.For || !loop.Args[0].IsInt(0) || !loop.Args[1].IsConst() ||
			loop.Effects()&ir.Jumps != 0 || loop.Defines(c.source) || c.shift.Mentions(loop.Defines) {
			return false
		}
		var linear bool
		if step, at, linear = at.Linear(loop.Index()); !linear {
			return false
		}
		trips = int64(loop.Args[1].Bits)
	}
	start, fixed := at.Int()
	stride, even := step.Int()
	size := int64(store.AccessType().Size())
	for i := int64(0); i < trips && fixed && even; i, start = i+1, start+stride {
		if start < 0 || start > int64(len(c.filled))-size || c.filled[start] {
			return false
		}
		for k := range size {
			c.filled[start+k] = true
		}
	}
	return fixed && even
}

// place returns op, or the operation around it, in the block of the Alloc.
func (c *localCopy) place(op *ir.Op) *ir.Op { return op.AncestorIn(c.alloc.Block) }

// staysTrue reports whether the source is left alone from its first fetch to the copy's last read.
func (c *localCopy) staysTrue(memory *addresses) bool {
	ops := c.alloc.Block.Ops
	fetching := map[*ir.Op]bool{}
	for _, fetch := range c.fetches {
		fetching[c.place(fetch)] = true
	}
	first := slices.IndexFunc(ops, func(op *ir.Op) bool { return fetching[op] })
	inUse := ir.Block{Ops: ops[first : c.place(c.reads[len(c.reads)-1]).Position()+1]}
	return !inUse.Contains(func(op *ir.Op) bool {
		return writesMemory(op) && (!op.IsAccess() || memory.mayAlias(op.Args[0], c.source))
	})
}
