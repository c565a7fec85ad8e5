package patterns

// This file handles a reduction of a //weft:parallel loop that is kept in memory:
//
//	for j { y[i] += a[j] }  =>  t = -0; for j { t += a[j] }; y[i] += t
//
// What is left is one update of the same form, so an enclosing loop sees what it saw before.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/promote"
)

// A cell is memory that a loop stores to, at an address that it does not compute.
type cell struct {
	store *ir.Op
	step  step
}

// accumulateCells is a normalisation.
func (r *recognizer) accumulateCells(b *ir.Builder, l *loop) (results state, ok bool) {
	if !l.Has(ir.Parallel) {
		return nil, false
	}
	cells, apart := l.reducedCells(), &separation{loop: l}
	if cells == nil || !all(cells, apart.isolate) {
		return nil, false
	}
	return r.serialIf(b, apart.violated(b), l, func() state { return l.accumulate(b, cells) }), true
}

func (c cell) isReachedBy(op *ir.Op) bool {
	return (op.Code == ir.Load || op.Code == ir.Store) &&
		slices.Equal(op.Args[:2], c.store.Args[:2]) && op.AccessType() == c.store.AccessType()
}

// in returns the cell's accesses in a copy of its loop.
func (c cell) in(op *ir.Op) promote.Cell {
	return promote.Cell{Accesses: op.Find(c.isReachedBy)}
}

// maxCells keeps the search linear.
const maxCells = 64

// reducedCells tries every cell as a variable, and returns those that are plain reductions.
func (l *loop) reducedCells() (reduced []cell) {
	var cells []cell
	for op := range l.Nested() {
		if op.Code == ir.Reduce || op.Code == ir.Scan {
			return nil
		}
		if op.Code == ir.Store && !l.Defines(op.Args[0]) && !l.Defines(op.Args[1]) &&
			!slices.ContainsFunc(cells, func(c cell) bool { return c.isReachedBy(op) }) {
			cells = append(cells, cell{store: op})
		}
		if len(cells) > maxCells {
			return nil
		}
	}
	if cells == nil {
		return nil
	}
	trial := detachedCopy(l)
	for _, c := range cells {
		promote.Carry(l.f, trial, []promote.Cell{c.in(trial)}, state{l.f.Zero(c.store.AccessType())})
	}
	for _, c := range analyze(l.f, trial).chains() {
		if at := c.slots[0] - len(l.Results); at >= 0 && c.step.kind == arithmetic && !c.broken && !c.read && !c.selects && c.inputs == nil {
			reduced = append(reduced, cell{cells[at].store, c.step})
		}
	}
	return reduced
}

// isolate requires that no other access reaches the cell.
func (s *separation) isolate(c cell) bool {
	return !s.Contains(func(op *ir.Op) bool {
		return op.IsAccess() && !c.isReachedBy(op) && !s.missEachOther(op, c.store) && !s.require(op, c.store)
	})
}

// accumulate emits the loop with variables for the cells, and then their updates.
func (l *loop) accumulate(b *ir.Builder, cells []cell) state {
	op := ir.NewCloner(b).Op(l.Op)
	for _, c := range cells {
		accesses := c.in(op)
		updated := l.wasStored(b, op, accesses)
		total := promote.Carry(l.f, op, []promote.Cell{accesses}, state{c.step.identity(l.f, c.store.AccessType())})[0]
		op.Body().Params[len(op.Results)].Name = c.store.Name
		b.When(updated, func() { // otherwise the address may be out of range
			b.Pos = c.store.Pos
			old := b.Load(total.Type, c.store.Args[0], c.store.Args[1])
			old.Def.Name = c.store.Name
			b.Store(c.store.Args[0], c.store.Args[1], c.step.apply(b, old, total)).Name = c.store.Name
		})
	}
	return op.Results[:len(l.Results)]
}

// wasStored returns whether any iteration of op has stored to a cell.
func (l *loop) wasStored(b *ir.Builder, op *ir.Op, c promote.Cell) *ir.Value {
	var flag promote.Cell
	stores := filter(c.Accesses, func(access *ir.Op) bool { return access.Code == ir.Store })
	if slices.ContainsFunc(stores, func(store *ir.Op) bool { return store.Parent() == op }) {
		return b.Lt(op.Args[0], op.Args[1])
	}
	for _, store := range stores {
		l.f.Before(store, func(b *ir.Builder) {
			flag.Accesses = append(flag.Accesses, b.Store(store.Args[0], store.Args[1], l.f.Bool(true)))
		})
	}
	return promote.Carry(l.f, op, []promote.Cell{flag}, state{l.f.Bool(false)})[0]
}
