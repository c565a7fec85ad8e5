package opt

// This file hands a stored value straight to the next iteration, which would
// otherwise wait for it to come back from memory:
//
//	for i { y[i] = a*y[i-1] + x[i] }  =>  c = y[lo-1]; for i { c = a*c + x[i]; y[i] = c }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A recurrence is a load of what store wrote in the iteration before.
type recurrence struct {
	load, store *ir.Op
	initial     *ir.Value
}

// findRecurrences also loads what they read in the first iteration.
func (h *hoister) findRecurrences() (found []recurrence) {
	if !h.mayCarry() {
		return nil
	}
	ops := h.loop.Body().Ops
	for _, store := range ops {
		previous, ok := h.previousOffset(store)
		if !ok {
			continue
		}
		for load := range h.loop.Nested() {
			if load.Code != ir.Load || load.Args[0] != store.Args[0] || load.AccessType() != store.AccessType() ||
				!h.memory.polys.Of(load.Args[1]).Equal(previous) || load.Block != store.Block && !load.Args[0].HasBuffer() {
				continue
			}
			stride, rest, _ := previous.Linear(h.loop.Index())
			first := *load
			first.Args = []*ir.Value{load.Args[0], h.before.Add(rest.Emit(h.before), h.before.Mul(h.loop.Args[0], stride.Emit(h.before)))}
			if load.Block == store.Block {
				h.load(&first)
			} else { // it may never run
				h.moved = append(h.moved, loadIfInside(h.before, &first))
			}
			found = append(found, recurrence{load, store, h.moved[len(h.moved)-1]})
		}
	}
	return found
}

// previousOffset returns where op wrote in the iteration before, if it is a Store
// that moves steadily and nothing else in the loop writes its array.
func (h *hoister) previousOffset(op *ir.Op) (offset poly.Poly, ok bool) {
	if op.Code != ir.Store || h.loop.Defines(op.Args[0]) || h.faulted && !op.Args[0].HasBuffer() {
		return nil, false
	}
	offset = h.memory.polys.Of(op.Args[1])
	stride, rest, linear := offset.Linear(h.loop.Index())
	n, constant := stride.Int()
	rival := func(write *ir.Op) bool { return write != op && h.memory.mayAlias(write.Args[0], op.Args[0]) }
	ok = linear && constant && max(n, -n) >= int64(op.AccessType().Size()) && !rest.Mentions(h.loop.Defines) && !slices.ContainsFunc(h.writes, rival)
	return offset.Sub(stride), ok
}

// carryOn makes the loop carry the recurrence, starting from initial.
func (r recurrence) carryOn(f *ir.Func, loop *ir.Op, initial *ir.Value) {
	body, end := loop.Body(), loop.Body().Terminator()
	loop.Args, end.Args = append(loop.Args, initial), append(end.Args, r.store.Stored())
	f.AddResult(loop, initial.Type)
	body.Replace(r.load.Results, f.AddParam(body, initial.Type))
}
