package schedule

// This file speeds up loops that wait for what they have just stored. The value
// goes round in a register instead, and joins an integer sum or minimum last:
//
//	for j { d[j] = min(min(d[j-1], a), b) }  =>  v = d[lo-1]; for j { v = min(v, min(a, b)); d[j] = v }

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxLookBack is the most iterations for which a stored value is kept.
const maxLookBack = 4

// carryRecurrences does that for each innermost loop that runs in order, unless lanes hide the wait.
func (s *scheduler) carryRecurrences() {
	for _, loop := range s.f.Body.Find(mayWaitForStores) {
		for _, op := range loop.Body().Work() {
			if op.Code == ir.Store {
				s.carryStored(loop, op)
			}
		}
	}
}

func mayWaitForStores(loop *ir.Op) bool {
	serial := (loop.Code == ir.For || loop.Code == ir.Reduce && loop.Has(ir.Exact)) && !loop.Has(ir.Independent)
	return serial && !loop.HasLoop() && !isShort(loop) && loop.Size() <= maxCoreSize && loop.Effects()&^(ir.Reads|ir.Writes) == 0 &&
		!slices.ContainsFunc(loopsAround(loop), func(outer *ir.Op) bool { return outer.Lanes > 1 })
}

// carryStored replaces the loads of what store wrote in the last few iterations.
func (s *scheduler) carryStored(loop, store *ir.Op) {
	scope := s.deps.Within(loop)
	stride, start, linear := scope.Poly(store.Args[1]).Linear(loop.Index())
	step, constant := stride.Int()
	if !linear || !constant || max(step, -step) < int64(store.AccessType().Size()) || start.Mentions(loop.Defines) || loop.Defines(store.Args[0]) {
		return
	}
	others := scope.Where(func(a *depend.Access) bool { return a.Writes() && a.Op != store })
	var loads [maxLookBack][]*ir.Op // by age, less one
	oldest := 0
	for _, a := range scope.Accesses {
		back, near := scope.Poly(store.Args[1]).Sub(a.Offset).Int()
		if age := int(back / step); near && back%step == 0 && 0 < age && age <= maxLookBack && a.Op.Code == ir.Load &&
			a.Op.Block == loop.Body() && a.Base == store.Args[0] && a.Op.AccessType() == store.AccessType() &&
			scope.Find(others, []*depend.Access{a}, ever) == nil {
			loads[age-1], oldest = append(loads[age-1], a.Op), max(oldest, age)
		}
	}
	if oldest == 0 {
		return
	}
	scope.Commit()
	serialize(loop)
	first := start.Add(scope.Poly(loop.Args[0]).Mul(stride))
	var param *ir.Value
	for age, same := range loads[:oldest] {
		next := param
		param = s.carryCell(loop, store, first.Sub(poly.Const(step*int64(age+1))))
		for _, load := range same {
			s.replace(load, func(*ir.Builder) []*ir.Value { return []*ir.Value{param} })
		}
		if age == 0 {
			next = store.Stored()
			s.joinLast(loop, param)
		}
		end := loop.Body().Terminator()
		end.Args = append(slices.Clip(end.Args), next)
	}
}

// carryCell gives loop a new parameter, which starts as the cell at offset in store's array.
func (s *scheduler) carryCell(loop, store *ir.Op, offset poly.Poly) *ir.Value {
	t := store.AccessType()
	s.f.Before(loop, func(b *ir.Builder) {
		load := func() []*ir.Value { return []*ir.Value{b.Load(t, store.Args[0], offset.Emit(b))} }
		initial := b.If(b.Lt(loop.Args[0], loop.Args[1]), load, func() []*ir.Value { return []*ir.Value{s.f.Zero(t)} })
		loop.Args = slices.Concat(loop.Args, initial)
	})
	s.f.AddResult(loop, t)
	param := s.f.AddParam(loop.Body(), t)
	param.Name = "an element of " + sliceName(store)
	return param
}

// joinLast regroups (x ⊕ a) ⊕ b as x ⊕ (a ⊕ b) where only x waits for param, if that is exact.
func (s *scheduler) joinLast(loop *ir.Op, param *ir.Value) {
	waits := map[*ir.Value]bool{param: true}
	// late returns the one argument of op that waits, and the other.
	late := func(op *ir.Op) (x, other *ir.Value) {
		if k := slices.IndexFunc(op.Args, func(v *ir.Value) bool { return waits[v] }); k >= 0 && !waits[op.Args[1-k]] {
			return op.Args[k], op.Args[1-k]
		}
		return nil, nil
	}
	for _, op := range loop.Body().Work() {
		if len(op.Results) != 1 || !slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return waits[v] }) {
			continue
		}
		waits[op.Result()] = true
		if !op.Result().Type.IsInt() || op.Code != ir.Min && op.Code != ir.Max && op.Code != ir.Add {
			continue
		}
		if inner, b := late(op); inner != nil && inner.Is(op.Code) {
			if x, a := late(inner.Def); x != nil {
				s.f.Before(op, func(at *ir.Builder) { op.Args = []*ir.Value{x, at.Apply(op.Code, a, b)} })
			}
		}
	}
}
