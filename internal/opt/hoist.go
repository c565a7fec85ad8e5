package opt

// This file moves work that has effects out of counted loops: invariant loads,
// checks and whole inner loops, and a cell that every iteration stores.
//
//	for i { s = Σ x; t[k] += s }  =>  if lo < hi { s = Σ x; c = t[k] }; for i { c += s }; if lo < hi { t[k] = c }
//
// The loop itself stays outside these branches, where back ends look for it.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/promote"
)

// A hoister works on one loop.
type hoister struct {
	loop    *ir.Op
	memory  *addresses
	writes  []*ir.Op
	staying map[*ir.Op]bool         // see deviceLoads
	before  *ir.Builder             // runs once, if the loop has an iteration
	moved   []*ir.Value             // what before defines for the loop
	copies  map[*ir.Value]*ir.Value // of loads that were not simply moved

	// What an iteration may have done so far, in the operations that stay in it.
	left, faulted, panicked bool
}

// maxHostLoads is the most floats that leave a parallel loop on a GPU. The host
// would read each from the device by itself, which takes as long as a launch.
const maxHostLoads = 8

// deviceLoads finds the loads that are better left in their parallel loops on a GPU.
func deviceLoads(f *ir.Func) map[*ir.Op]bool {
	staying := map[*ir.Op]bool{}
	var visit func(*ir.Block)
	visit = func(block *ir.Block) {
		for _, loop := range block.Ops {
			if !loop.IsParallel() {
				for _, region := range loop.Regions {
					visit(region)
				}
				continue
			}
			loads := loop.Find(func(op *ir.Op) bool {
				return op.Code == ir.Load && op.Result().Type.IsFloat() && !slices.ContainsFunc(op.Args, loop.Defines)
			})
			for _, op := range loads {
				staying[op] = len(loads) > maxHostLoads
			}
		}
	}
	visit(f.Body)
	return staying
}

// hoistEffects reports whether it changed anything.
func hoistEffects(f *ir.Func, forGPU bool) (changed bool) {
	memory := newAddresses(f)
	var staying map[*ir.Op]bool
	if forGPU {
		staying = deviceLoads(f)
	}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if !op.Code.IsCounted() {
			return nil, false
		}
		h := &hoister{loop: op, memory: memory, staying: staying, writes: op.Find(writesMemory), copies: map[*ir.Value]*ir.Value{}}
		h.before = &ir.Builder{Func: f, Block: &ir.Block{}, Pos: op.Pos}
		if op.Code == ir.Scan {
			h.sweep(op.Regions[2])
		}
		h.sweep(op.Body())
		recurrences := h.findRecurrences()
		cells := h.findCells()
		if len(h.before.Block.Ops) == 0 {
			return nil, false
		}
		changed, *memory = true, addresses{aliases: memory.aliases, polys: poly.Cache{}} // offsets are about to change
		return h.finish(b, recurrences, cells), true
	})
	return changed
}

// isSteady reports whether only a runtime error can keep loop from its last iteration.
func isSteady(loop *ir.Op) bool { return loop.Effects()&ir.Jumps == 0 && !loop.MayPanic() }

func (h *hoister) sweep(body *ir.Block) {
	steady := isSteady(h.loop)
	var kept []*ir.Op
	for _, op := range body.Work() {
		op.Substitute(h.copies)
		h.before.Pos = op.Pos
		mayLeave := !h.left && (!h.staying[op] || !h.loop.IsParallel())
		if mayLeave && h.isInvariant(op) && h.move(op) || steady && op.Code == ir.Bounds && h.checkEnds(op, body.Params[0]) {
			continue
		}
		effects := op.Effects()
		h.left, h.faulted = h.left || effects&ir.Jumps != 0, h.faulted || effects&ir.Faults != 0
		h.panicked, kept = h.panicked || effects&ir.Faults != 0 && op.MayPanic(), append(kept, op)
	}
	body.Ops = append(kept, body.Terminator())
}

// isInvariant reports whether op does the same in every iteration.
func (h *hoister) isInvariant(op *ir.Op) bool {
	varies := func(inner *ir.Op) bool {
		return slices.ContainsFunc(inner.Args, func(v *ir.Value) bool { return h.loop.Defines(v) && !op.Defines(v) }) ||
			readsMemory(inner) && h.memory.overlapsAny(inner, h.writes)
	}
	return !varies(op) && !op.Contains(varies) && op.Effects()&(ir.Writes|ir.Jumps|ir.Allocates) == 0
}

// move takes the invariant op out of the loop, unless it must stay behind an
// earlier check: a user's panic keeps its place among the faults, and any check
// may be all that keeps a later load in bounds.
func (h *hoister) move(op *ir.Op) bool {
	switch effects := op.Effects(); {
	case effects&ir.Faults != 0 && h.panicked, h.faulted && op.MayPanic():
		return false
	case effects&(ir.Reads|ir.Spins) == 0 || !h.faulted:
		h.before.Block.Append(op)
		h.moved = append(h.moved, op.Results...)
		return true
	case op.Code != ir.Load || !op.Args[0].HasBuffer() || op.Result().Type == ir.Ptr:
		return false
	}
	h.copies[op.Result()] = h.load(op)
	return true
}

// load emits, before the loop, a load of what access names. If a check stays in
// the loop, the address may be bad and the loop about to fault.
func (h *hoister) load(access *ir.Op) *ir.Value {
	load := loadAgain
	if h.faulted {
		load = loadIfInside
	}
	h.moved = append(h.moved, load(h.before, access))
	return h.moved[len(h.moved)-1]
}

// checkEnds replaces a Bounds whose index is linear in the counter by checks of
// the first and the last iteration.
func (h *hoister) checkEnds(check *ir.Op, counter *ir.Value) bool {
	b, n := h.before, check.Args[1]
	stride, rest, linear := h.memory.polys.Of(check.Args[0]).Linear(counter)
	if !linear || h.loop.Defines(n) || stride.Mentions(h.loop.Defines) || rest.Mentions(h.loop.Defines) {
		return false
	}
	lo, hi, step := h.loop.Args[0], h.loop.Args[1], stride.Emit(b)
	first := b.Add(rest.Emit(b), b.Mul(lo, step))
	b.Emit(ir.Bounds, nil, first, n)
	steps := b.Convert(ir.U64, b.WithInt(ir.Sub, b.Sub(hi, lo), 1))
	switch {
	case step.IsInt(1):
		b.Check(ir.IndexFault, b.Lt(steps, b.Convert(ir.U64, b.Sub(n, first))), n, n)
	case step.IsInt(-1):
		b.Check(ir.IndexFault, b.Le(steps, b.Convert(ir.U64, first)), step, n)
	default:
		span, exact := spanOf(b, h.loop, step, n)
		b.Emit(ir.Bounds, nil, b.Select(exact, b.Add(first, span), b.Int(-1)), n)
	}
	return true
}

// spanOf emits how far an index into n elements moves in a loop that is not empty.
// After n steps any stride has left the array, and so has one whose span is not exact.
func spanOf(b *ir.Builder, loop *ir.Op, stride, n *ir.Value) (span, exact *ir.Value) {
	steps := b.Convert(ir.U64, b.WithInt(ir.Sub, b.Sub(loop.Args[1], loop.Args[0]), 1))
	few := b.Convert(ir.I64, b.Min(steps, b.Convert(ir.U64, n)))
	span = b.Mul(few, stride)
	return span, b.Eq(b.Apply(ir.MulHi, few, stride), b.WithInt(ir.Shr, span, 63))
}

// mayCarry reports whether the loop can take on values that are now in memory.
func (h *hoister) mayCarry() bool {
	return !isParallel(h.loop) && !h.left && !h.loop.Body().Breaks() && len(h.writes) <= maxCompared
}

// findCells loads the cells that each iteration stores, and that the loop
// reaches in no other way. Each one's first access is a Store.
func (h *hoister) findCells() []promote.Cell {
	if !h.mayCarry() {
		return nil
	}
	var cells []promote.Cell
	var all []*ir.Op
	for _, store := range h.loop.Body().Ops {
		if store.Code != ir.Store || slices.ContainsFunc(store.Args[:2], h.loop.Defines) || h.faulted && !store.Args[0].HasBuffer() ||
			slices.ContainsFunc(cells, func(c promote.Cell) bool { return h.memory.same(c.Accesses[0], store) }) {
			continue
		}
		if all == nil {
			all = h.loop.Find(func(op *ir.Op) bool { return readsMemory(op) || writesMemory(op) })
		}
		if accesses := h.accessesOf(store, all); accesses != nil {
			cells = append(cells, promote.Cell{Accesses: accesses})
			h.load(store)
		}
	}
	return cells
}

// accessesOf returns store and the others of all that access its cell, or nil if one is in the way.
func (h *hoister) accessesOf(store *ir.Op, all []*ir.Op) []*ir.Op {
	accesses := []*ir.Op{store}
	for _, op := range all {
		if op == store || !h.memory.overlap(store, op) {
			continue
		}
		if op.Code != ir.Load && op.Code != ir.Store || !h.memory.same(store, op) || op.Code == ir.Store && inParallel(op, store.Block) {
			return nil
		}
		accesses = append(accesses, op)
	}
	return accesses
}

// finish emits the loop with what now goes before and after it, and returns its results.
func (h *hoister) finish(b *ir.Builder, recurrences []recurrence, cells []promote.Cell) []*ir.Value {
	runs := b.Lt(h.loop.Args[0], h.loop.Args[1])
	outside := b.If(runs, func() []*ir.Value {
		b.Block.Append(h.before.Block.Ops...)
		return h.moved
	}, func() []*ir.Value { return b.Func.Zeros(h.moved) })
	exported := map[*ir.Value]*ir.Value{}
	for k, v := range h.moved {
		outside[k].Name, exported[v] = v.Name, outside[k]
	}
	for old, v := range h.copies {
		exported[old] = exported[v]
	}
	for _, region := range h.loop.Regions {
		region.Substitute(exported)
	}
	b.Block.Append(h.loop)
	for _, r := range recurrences {
		r.carryOn(b.Func, h.loop, exported[r.initial])
	}
	if len(cells) > 0 {
		h.carry(b, cells, outside[len(outside)-len(cells):], runs)
	}
	return h.loop.Results
}

// carry makes the loop carry the cells, and stores them after it.
func (h *hoister) carry(b *ir.Builder, cells []promote.Cell, initial []*ir.Value, runs *ir.Value) {
	final := promote.Carry(b.Func, h.loop, cells, initial)
	b.When(runs, func() {
		for k, c := range cells {
			c.Accesses[0].Args[2] = final[k]
			b.Block.Append(c.Accesses[0])
		}
	})
}
