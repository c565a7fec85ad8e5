package fields

// This file makes loads and stores of an operation on a field.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// A site is an unbound operation that is being replaced.
type site struct {
	*ir.Builder
	op   *ir.Op
	plan *layout.Plan
	x    []*ir.Value // checked, and less their offsets

	unchanged map[int]bool // the scalars that a Set would only write back
}

func (b *binder) expand(at *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
	if visit := visitOf(op); visit != nil {
		return b.expandCells(at, op, visit), true
	}
	if b.strippable[op] {
		if s, ok := b.stripOf(op); ok {
			return b.cutIntoStrips(at, op, s), true
		}
	}
	if !isUnbound(op) || isVisit(op) {
		return nil, false
	}
	s := &site{Builder: at, op: op, plan: b.fieldOf(op).Layout, unchanged: b.unchanged[op]}
	s.check()
	isDense, yes := s.plan.Activity == layout.Dense, b.f.Bool(true)
	switch op.Name {
	case layout.At:
		if cell := b.cached[op]; cell != nil {
			return cell, true
		}
		return s.loadCell(), true
	case layout.Active:
		if isDense {
			return []*ir.Value{yes}, true
		}
		return []*ir.Value{s.load(ir.Bool, symbol(at, flagAt, s.x...))}, true
	case layout.Length:
		if b.queued[op] {
			return []*ir.Value{s.length(tailAt)}, true
		}
		return []*ir.Value{s.length(lengthAt)}, true
	case layout.Set, layout.Activate:
		if !isDense && !b.own[op] {
			flag := symbol(at, flagAt, s.x...)
			if visited := b.aligned[op]; visited != nil {
				flag.Def.Imm = int64(1 + visited.Index)
			}
			s.store(flag, yes)
		}
		s.storeCell()
	case layout.Deactivate:
		s.deactivate()
	case layout.Clear: // as a float if there is one, so that derivatives are cleared too
		zeros := scalarsOf(op)
		s.store(symbol(at, allCells), zeros[max(0, slices.IndexFunc(zeros, func(v *ir.Value) bool { return v.Type.IsFloat() }))])
	}
	return nil, true
}

func (s *site) check() {
	for axis, x := range coordinatesOf(s.op) {
		lo, hi := number(s.Builder, s.plan.Lo[axis]), number(s.Builder, s.plan.Lo[axis]+s.plan.Extent[axis])
		if s.op.Name == layout.Length && axis == s.plan.Rank-1 {
			x = lo
		}
		s.Check(ir.CoordinateFault, s.And(s.Le(lo, x), s.Lt(x, hi)), x, lo, hi, number(s.Builder, axis))
		s.x = append(s.x, s.Sub(x, lo))
	}
}

func (s *site) describe(access *ir.Op) {
	access.Name, access.Flags = nameOf(s.op.Args[0].Def.Buffer), s.op.Flags&ir.Unordered
}

func (s *site) load(t ir.Type, offset *ir.Value) *ir.Value {
	v := s.Load(t, s.op.Args[0], offset)
	s.describe(v.Def)
	return v
}

func (s *site) store(offset, v *ir.Value) { s.describe(s.Store(s.op.Args[0], offset, v)) }

func (s *site) length(name string) *ir.Value {
	return s.Convert(ir.I64, s.load(ir.I32, symbol(s.Builder, name, s.x...)))
}

func (s *site) loadCell() (scalars []*ir.Value) {
	cell := symbol(s.Builder, cellAt, s.x...)
	for k, v := range s.op.Results {
		scalars = append(scalars, s.load(v.Type, s.Add(cell, number(s.Builder, s.plan.Scalars[k].Offset))))
	}
	return scalars
}

func (s *site) storeCell() {
	cell := symbol(s.Builder, cellAt, s.x...)
	for k, v := range scalarsOf(s.op) {
		if !s.unchanged[k] {
			s.store(s.Add(cell, number(s.Builder, s.plan.Scalars[k].Offset)), v)
		}
	}
}

func (s *site) deactivate() {
	if s.plan.Activity != layout.Dynamic {
		if s.storeCell(); s.plan.Activity != layout.Dense {
			s.store(symbol(s.Builder, releaseAt, s.x...), s.Func.Bool(false))
		}
		return
	}
	last, length := s.plan.Rank-1, s.length(lengthAt)
	list, end := symbol(s.Builder, lengthAt, s.x...), s.x[last]
	s.Each(end, length, func(k *ir.Value) {
		s.x[last] = k
		s.storeCell()
	})
	s.When(s.Lt(end, length), func() { s.store(list, s.Convert(ir.I32, end)) })
}
