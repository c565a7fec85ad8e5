package fields

// This file cuts a copy of a loop down to what some of its stores need: a backward
// slice (Weiser, "Program slicing"). The slice writes none of the kernel's memory,
// so it is right only if it reads nothing that the loop has written.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/poly"
)

// A slicer works on a copy of the loop.
type slicer struct {
	*lowering
	root    *ir.Op
	polys   poly.Cache
	order   map[*ir.Op]int
	stores  []*ir.Op
	breaks  map[*ir.Op][]*ir.Op // by target
	sources map[*ir.Value][]*ir.Value

	kept     map[*ir.Op]bool
	needed   map[*ir.Value]bool
	obstacle *ir.Op // a load that it needs and cannot have
}

// inspector emits one operation: a copy of a loop, cut down to what some stores
// need. It returns their copies, or else the load that prevents it.
func (l *lowering) inspector(b *ir.Builder, loop *ir.Op, isGoal func(access) bool) (goals []access, obstacle *ir.Op) {
	exit := b.Scope(nil, func(*ir.Op) state {
		loop = ir.NewCloner(b).Op(loop)
		return nil
	})
	s := &slicer{
		lowering: l, root: loop, polys: poly.Cache{}, order: map[*ir.Op]int{}, breaks: map[*ir.Op][]*ir.Op{},
		sources: map[*ir.Value][]*ir.Value{}, kept: map[*ir.Op]bool{}, needed: map[*ir.Value]bool{},
	}
	l.aliases.Include(exit.Body())
	s.survey(exit)
	s.forwardStores()
	accesses := l.accessesIn(loop)
	for _, field := range fieldsOf(accesses, needsNodes) {
		thin(accesses, func(a access) bool { return a.field == field && activates(a) }, layout.Box(field.Layout.Leaf))
	}
	goals = slices.DeleteFunc(l.accessesIn(loop), func(a access) bool { return !isGoal(a) })
	for i, a := range goals {
		if plan := a.field.Layout; activates(a) && plan.Activity == layout.Dynamic { // a list's cells share their nodes
			x := append(slices.Clone(a.symbol.Args[:plan.Rank-1]), b.Int(0))
			l.f.Before(a.Op, func(b *ir.Builder) { a.Args[1] = symbol(b, flagAt, x...) })
			goals[i].symbol = a.Args[1].Def
		}
		s.keep(a.Op)
	}
	s.keepJumpsAndChecks(exit, s.order[goals[len(goals)-1].Op])
	if s.obstacle != nil {
		return nil, s.obstacle
	}
	s.prune(loop)
	return goals, nil
}

func (s *slicer) survey(exit *ir.Op) {
	for i, op := range within(s.root) {
		switch s.order[op] = i; {
		case op.Code == ir.Store:
			s.stores = append(s.stores, op)
		case op.Code == ir.Break && op.Target != s.root && !s.root.Encloses(op.Target.Block):
			op.Target, op.Args = exit, nil
		}
		if op.Code == ir.Break {
			s.breaks[op.Target] = append(s.breaks[op.Target], op)
		}
	}
}

// forwardStores gives each load the value of the store that it surely reads, so that the slice need not read it.
func (s *slicer) forwardStores() {
	with := map[*ir.Value]*ir.Value{}
	for _, load := range within(s.root) {
		if load.Code != ir.Load {
			continue
		}
		for _, store := range slices.Backward(s.stores) {
			if s.order[store] > s.order[load] || !s.mayMeet(load, store) || s.areApart(load, store) {
				continue
			}
			if bytes, known := s.distance(load, store); known && bytes == 0 && store.Block == load.Block && store.AccessType() == load.AccessType() {
				with[load.Result()] = cmp.Or(with[store.Stored()], store.Stored())
			}
			break
		}
	}
	s.root.Body().Substitute(with)
	s.polys = poly.Cache{}
	for _, op := range within(s.root) {
		op.Flows(func(to, from *ir.Value) { s.sources[to] = append(s.sources[to], from) })
	}
}

// keepJumpsAndChecks keeps what may stop the loop before an activation. The
// checks after the last one stay only if they could be all that ends a loop, or
// if they must come before a user's panic.
func (s *slicer) keepJumpsAndChecks(exit *ir.Op, last int) {
	ops := within(s.root)
	all := s.root.MayPanic() || slices.ContainsFunc(ops, func(op *ir.Op) bool { return op.Code == ir.Loop && s.kept[op] })
	for _, op := range s.breaks[exit] {
		s.keep(op)
	}
	for _, op := range slices.Backward(ops) {
		if s.kept[op] && op.Code == ir.Load {
			last = max(last, s.order[op])
		}
		if op.Code.OwnEffects()&ir.Faults != 0 && (all || s.order[op] < last && !checksListEnd(op)) {
			s.keep(op)
		}
	}
}

// checksListEnd reports whether op checks a coordinate that comes from a list's
// length. Nothing in a slice can rest on that, as a length is never known there.
func checksListEnd(op *ir.Op) bool {
	if op.Code != ir.Check || op.Fault().Kind != ir.CoordinateFault {
		return false
	}
	return poly.Cache{}.Of(op.Args[1]).Mentions(func(v *ir.Value) bool {
		if !v.Is(ir.Convert) || !v.Arg(0).Is(ir.Load) {
			return false
		}
		a, ok := accessOf(v.Arg(0).Def)
		return ok && queries(a) && anyOn(a.field, accessesIn(op.EnclosingLoop()), reshapes)
	})
}

func (s *slicer) keep(op *ir.Op) {
	if s.kept[op] {
		return
	}
	if s.kept[op] = true; op != s.root {
		s.keep(op.Parent())
	}
	switch op.Code {
	case ir.For:
		s.need(op.Args[:2]...)
	case ir.Scope, ir.Loop:
		for _, jump := range s.breaks[op] {
			s.keep(jump)
		}
	case ir.Break:
		if s.root.Encloses(op.Target.Block) {
			s.keep(op.Target)
		}
	case ir.Load:
		s.need(op.Args...)
		s.read(op)
	default:
		s.need(op.Args...)
	}
}

func (s *slicer) need(values ...*ir.Value) {
	for _, v := range values {
		if s.needed[v] || v.Def != s.root && !s.root.Defines(v) {
			continue
		}
		s.needed[v] = true
		s.keep(cmp.Or(v.Def, v.Block().Parent))
		s.need(s.sources[v]...)
	}
}

// read keeps the stores to an iteration's own arrays that load may see, and notes if it may see any other.
func (s *slicer) read(load *ir.Op) {
	for _, store := range s.stores {
		switch {
		case !s.mayMeet(load, store):
		case !slices.ContainsFunc(s.aliases.Origins(store.Args[0]), func(v *ir.Value) bool { return !v.Is(ir.Alloc) || !s.root.Defines(v) }):
			s.keep(store)
		case s.mayRead(load, store):
			s.obstacle = load
		}
	}
}

// mayMeet reports whether a store may change what a load gives, in any iterations.
func (s *slicer) mayMeet(load, store *ir.Op) bool {
	a, loadsField := accessOf(load)
	w, storesField := accessOf(store)
	switch {
	case load.Has(ir.Length) || load.AccessType() == ir.Ptr || loadsField != storesField:
		return false
	case !loadsField:
		isArgument := func(b *ir.Buffer) bool { return b == nil || b.Kind != ir.AllocBuffer }
		return s.aliases.MayAlias(load.Args[0], store.Args[0]) || s.overlapping &&
			slices.ContainsFunc(s.aliases.Buffers(load.Args[0]), isArgument) && slices.ContainsFunc(s.aliases.Buffers(store.Args[0]), isArgument)
	case a.field != w.field:
		return false
	case a.symbol.Name == cellAt:
		return w.symbol.Name == allCells || w.symbol.Name == cellAt && a.member == w.member
	}
	return queries(a) && reshapes(w)
}

// mayRead reports whether a store that may meet a load may come before it.
func (s *slicer) mayRead(load, store *ir.Op) bool {
	if a, ok := accessOf(load); ok && queries(a) {
		return true
	}
	_, inStep := s.distance(load, store)
	for _, loop := range load.Block.Loops(s.root.Block) {
		// A running total may put what one iteration stores where a later one loads.
		promised := loop.Has(ir.Parallel) && !loop.Has(ir.Derived) && (!s.overlapping || inStep) && (len(loop.Results) == 0 || inStep)
		private := loop.Has(ir.Parallel) && load.Has(ir.Unordered) && store.Has(ir.Unordered)
		if loop.Encloses(store.Block) && !promised && !private {
			return true
		}
	}
	return s.order[store] < s.order[load] && !s.areApart(load, store)
}

// distance returns how many bytes after a store's address a load's is, within one iteration.
func (s *slicer) distance(load, store *ir.Op) (bytes int64, known bool) {
	bytes, known = s.polys.Of(load.Args[1]).Sub(s.polys.Of(store.Args[1])).Int()
	return bytes, known && load.Args[0] == store.Args[0]
}

func (s *slicer) areApart(load, store *ir.Op) bool {
	bytes, known := s.distance(load, store)
	return known && (bytes >= int64(store.AccessType().Size()) || -bytes >= int64(load.AccessType().Size()))
}

// prune removes from op's regions what is not kept, and zeroes what is carried but not needed.
func (s *slicer) prune(op *ir.Op) {
	for i, v := range op.Args {
		if s.root.Defines(v) && !s.needed[v] {
			op.Args[i] = s.f.Zero(v.Type)
		}
	}
	for _, region := range op.Regions {
		end := region.Terminator()
		region.Ops = slices.DeleteFunc(region.Ops, func(inner *ir.Op) bool { return inner != end && !s.kept[inner] })
		for _, inner := range region.Ops {
			s.prune(inner)
		}
	}
	if op.Code == ir.For && s.isFreed(op) {
		op.Flags, s.inspecting[op] = ir.Parallel|ir.Derived, true
	}
}

// isFreed reports whether nothing is left that ties a pruned loop's iterations to each other.
func (s *slicer) isFreed(op *ir.Op) bool {
	isNeeded := func(v *ir.Value) bool { return s.needed[v] }
	sharesArray := func(store *ir.Op) bool {
		_, isGoal := accessOf(store)
		return s.kept[store] && !isGoal && op.Encloses(store.Block) && slices.ContainsFunc(s.aliases.Origins(store.Args[0]), func(v *ir.Value) bool { return !op.Defines(v) })
	}
	return !slices.ContainsFunc(slices.Concat(op.Results, op.Body().Params[1:]), isNeeded) && op.Effects()&ir.Jumps == 0 &&
		!slices.ContainsFunc(s.stores, sharesArray)
}
