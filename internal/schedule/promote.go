package schedule

// This file keeps in a register a cell that a loop stores to again and again:
//
//	for p { c[k] += x[p] }  =>  s = c[k]; for p { s += x[p] }; c[k] = s
//
// No other access of the loop may reach the cell.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// maxPromoted is the most cells for one loop; more would not stay in registers.
const maxPromoted = 16

// promoteWithin promotes what it can in the loops within op, innermost first.
func (s *scheduler) promoteWithin(op *ir.Op) {
	for _, loop := range slices.Backward(loopsIn(op)) {
		s.promoteIn(loop)
	}
}

func (s *scheduler) promoteIn(loop *ir.Op) {
	if loop.Code == ir.For && !loop.Has(ir.Independent) && loop.Effects()&(ir.Faults|ir.Jumps) == 0 {
		for n := 0; n < maxPromoted && s.promoteOne(loop); {
			n++
		}
	}
}

func (s *scheduler) promoteOne(loop *ir.Op) bool {
	scope := s.deps.Within(loop)
	fixed := func(v *ir.Value) bool { return madeOf(loop, v, nothing, rereadable(scope)) }
	for _, store := range scope.Accesses {
		if op := store.Op; op.Code != ir.Store || op.Block != loop.Body() || !fixed(op.Args[0]) || !fixed(op.Args[1]) {
			continue
		}
		isCell := func(a *depend.Access) bool {
			return a.Op.Block == loop.Body() && a.Op.Code != ir.Update && scope.SameCell(a, store)
		}
		others := scope.Where(func(a *depend.Access) bool { return !isCell(a) })
		if scope.Find([]*depend.Access{store}, others, ever) != nil {
			continue
		}
		runs := scope.Expect(loop.Block, depend.Below(nil, scope.Trips(loop)))
		scope.Commit()
		s.promote(loop, store.Op, scope.Where(isCell), runs)
		return true
	}
	return false
}

// promote leaves the cell untouched if the loop has no trips, unless it surely runs.
func (s *scheduler) promote(loop, store *ir.Op, accesses []*depend.Access, runs bool) {
	t := store.AccessType()
	ifItRuns := func(b *ir.Builder, access func(base, offset *ir.Value) []*ir.Value, otherwise ...*ir.Value) []*ir.Value {
		then := func() []*ir.Value {
			copies := ir.NewCloner(b)
			return access(recompute(copies, loop, store.Args[0]), recompute(copies, loop, store.Args[1]))
		}
		if runs {
			return then()
		}
		return b.If(b.Lt(loop.Args[0], loop.Args[1]), then, func() []*ir.Value { return otherwise })
	}
	s.f.Before(loop, func(b *ir.Builder) {
		load := func(base, offset *ir.Value) []*ir.Value {
			old := b.Load(t, base, offset)
			old.Def.Name = store.Name
			return []*ir.Value{old}
		}
		loop.Args = slices.Concat(loop.Args, ifItRuns(b, load, s.f.Zero(t)))
	})
	total := s.carry(loop, t, accesses)
	s.f.After(loop, func(b *ir.Builder) {
		b.Pos = store.Pos
		ifItRuns(b, func(base, offset *ir.Value) []*ir.Value {
			b.Store(base, offset, total).Name = store.Name
			return nil
		})
	})
}

// carry replaces the accesses of one cell with a value that loop carries, and returns its last.
func (s *scheduler) carry(loop *ir.Op, t ir.Type, accesses []*depend.Access) *ir.Value {
	body := loop.Body()
	current, ops := s.f.AddParam(body, t), body.Ops
	for _, a := range accesses {
		if a.Op.Remove(); a.Writes() {
			current = a.Op.Stored()
		} else {
			substitute(ops, a.Op.Results, []*ir.Value{current})
		}
	}
	end := body.Terminator()
	end.Args = append(slices.Clip(end.Args), current)
	return s.f.AddResult(loop, t)
}
