package schedule

// This file keeps in a register a cell that a loop stores to again and again:
//
//	for p { c[k] += x[p] }  =>  s = c[k]; for p { s += x[p] }; c[k] = s
//
// No other access of the loop may reach the cell, and touching it must be
// harmless even if the loop has no trips.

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
		if scope.Find([]*depend.Access{store}, others, func(p *depend.Pair) bool { return p.Possible() }) != nil {
			continue
		}
		if s.storedAnyway(loop, store) || scope.Expect(loop.Block, depend.Below(nil, scope.Trips(loop))) {
			scope.Commit()
			s.promote(loop, store.Op, scope.Where(isCell))
			return true
		}
	}
	return false
}

// storedAnyway reports whether the block around loop stores to the cell too.
func (s *scheduler) storedAnyway(loop *ir.Op, cell *depend.Access) bool {
	if loop.Parent() == nil || loop.Parent().Effects()&(ir.Faults|ir.Jumps) != 0 {
		return false
	}
	scope := s.deps.Within(loop.Parent())
	return slices.ContainsFunc(scope.Accesses, func(a *depend.Access) bool {
		return a.Op.Block == loop.Block && a.Op.Code == ir.Store && scope.SameCell(a, cell)
	})
}

func (s *scheduler) promote(loop, store *ir.Op, accesses []*depend.Access) {
	var base, offset *ir.Value
	t, body := store.AccessType(), loop.Body()
	s.before(loop, func(b *ir.Builder) {
		copies := ir.NewCloner(b)
		base, offset = recompute(copies, loop, store.Args[0]), recompute(copies, loop, store.Args[1])
		loop.Args = append(slices.Clip(loop.Args), b.Load(t, base, offset))
		b.Block.Terminator().Name = store.Name
	})
	current := s.f.AddParam(body, t)
	for _, a := range accesses {
		if remove(a.Op); a.Writes() {
			current = a.Op.Stored()
		} else {
			later := slices.Clone(body.Ops)
			for _, other := range accesses {
				later = append(later, other.Op)
			}
			substitute(later, a.Op.Results, []*ir.Value{current})
		}
	}
	end := body.Terminator()
	end.Args = append(slices.Clip(end.Args), current)
	s.after(loop, func(b *ir.Builder) {
		b.Pos = store.Pos
		b.Store(base, offset, s.f.AddResult(loop, t)).Name = store.Name
	})
}
