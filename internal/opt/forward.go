package opt

// This file tracks what memory is known to hold while the simplifier walks, so
// that a load can take the value of an earlier load or store, or the zero of a
// fresh array. Cleaning only merges equal loads that no write separates.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// Older knowledge is forgotten, which keeps the walk linear.
const (
	maxCells       = 64
	maxFreshWrites = 16
)

// contents is what is known of memory. Its slices are never changed in place.
type contents struct {
	cells []*cell
	fresh []freshArray
}

// A cell holds value at the address that an access names.
type cell struct {
	access *ir.Op
	value  *ir.Value

	// If value is nil, it depends on which arm of branch ran.
	branch *ir.Op
	level  int
	arms   [2]*cell
}

// A freshArray is zero but for some writes.
type freshArray struct {
	base   *ir.Value
	writes []*ir.Op
}

func withLatest[T any](list []T, item T) []T {
	return append(slices.Clip(list[max(0, len(list)-maxCells+1):]), item)
}

func (s *simplifier) find(cells []*cell, access *ir.Op) *cell {
	for _, c := range cells {
		if s.memory.same(c.access, access) {
			return c
		}
	}
	return nil
}

// forward accounts for op, which has no regions. It reports whether op is needless.
func (s *simplifier) forward(op *ir.Op) bool {
	known := &s.contents
	switch {
	case s.mode == tidying:
	case op.Code == ir.Load:
		if v := s.recall(op); v != nil {
			s.replace(op.Results, v)
			return true
		}
		known.cells = withLatest(known.cells, &cell{access: op, value: op.Result()})
	case op.Code == ir.Store && s.mode == optimizing:
		if c := s.find(known.cells, op); c != nil && c.value == op.Stored() {
			return true
		}
		s.clobber(op, false)
		known.cells = withLatest(known.cells, &cell{access: op, value: op.Stored()})
	case op.Code == ir.Alloc && s.mode == optimizing:
		known.fresh = withLatest(known.fresh, freshArray{base: op.Result()})
	case writesMemory(op):
		s.clobber(op, false)
	}
	return false
}

// recall returns what load would read, or nil.
func (s *simplifier) recall(load *ir.Op) *ir.Value {
	if c := s.find(s.contents.cells, load); c != nil {
		return s.valueOf(c)
	}
	for _, array := range s.contents.fresh {
		if array.base == load.Args[0] && !s.memory.overlapsAny(load, array.writes) {
			return s.f.Zero(load.AccessType())
		}
	}
	return nil
}

// valueOf returns c's value, making its branch yield that if need be.
func (s *simplifier) valueOf(c *cell) *ir.Value {
	if c.value == nil {
		for k, arm := range c.branch.Regions {
			v, end := s.valueOf(c.arms[k]), arm.Terminator()
			end.Args = append(end.Args, v)
		}
		c.value = s.f.AddResult(c.branch, c.access.AccessType())
		s.placement(c.value).level = int32(c.level)
	}
	return c.value
}

// clobber forgets what write may change. If it repeats, its offset may mean
// something else each time, and so cannot be compared with later ones.
func (s *simplifier) clobber(write *ir.Op, repeats bool) {
	known := &s.contents
	if changed := func(c *cell) bool { return s.memory.overlap(c.access, write) }; slices.ContainsFunc(known.cells, changed) {
		known.cells = slices.DeleteFunc(slices.Clone(known.cells), changed)
	}
	var fresh []freshArray
	for _, array := range known.fresh {
		switch {
		case write.IsAccess() && !s.memory.mayAlias(array.base, write.Args[0]):
			fresh = append(fresh, array)
		case len(array.writes) < maxFreshWrites && (!repeats || write.IsAccess() && write.Args[1].IsConst()):
			fresh = append(fresh, freshArray{array.base, append(slices.Clip(array.writes), write)})
		}
	}
	known.fresh = fresh
}

func (s *simplifier) clobberWithin(op *ir.Op) {
	for inner := range op.Nested() {
		if len(s.contents.cells)+len(s.contents.fresh) == 0 {
			return
		}
		if writesMemory(inner) {
			s.clobber(inner, op.IsLoop())
		}
	}
}

// withMemory visits op's regions, each with what memory holds as it starts, and
// leaves what memory holds after op.
func (s *simplifier) withMemory(op *ir.Op, visit func(*ir.Block)) {
	if op.IsLoop() {
		s.clobberWithin(op)
	}
	before := s.contents
	var after [3]contents
	for k, region := range op.Regions {
		s.contents = before
		visit(region)
		after[k] = s.contents
	}
	s.contents = before
	switch k := slices.IndexFunc(op.Regions, (*ir.Block).Breaks); {
	case op.IsLoop():
	case op.Code == ir.If && k >= 0 && len(op.Regions[1-k].Ops) == 1:
	case op.Code == ir.If && k < 0 && s.mode == optimizing:
		s.clobberWithin(op)
		s.contents.cells = s.joinCells(op, after[0].cells, after[1].cells)
	default:
		s.clobberWithin(op)
	}
}

// joinCells returns the cells that are known after either arm of branch.
func (s *simplifier) joinCells(branch *ir.Op, then, otherwise []*cell) []*cell {
	var cells []*cell
	for _, c := range then {
		if slices.Contains(otherwise, c) {
			cells = append(cells, c)
		} else if other := s.find(otherwise, c.access); other != nil {
			cells = append(cells, &cell{access: c.access, branch: branch, level: s.depth(), arms: [2]*cell{c, other}})
		}
	}
	return cells
}
