package fields

// This file makes a loop's inspector. That is a backward slice from the loop's
// activations, which asks for nodes in their place:
//
//	for p { x := pos[p]; activate x; ... }
//	=>  do { for p { x := pos[p]; want x } } while supply(); for p { x := pos[p]; ... }
//
// Each round supplies one more pointer level. The slice writes none of the
// kernel's memory, so it is right only if it reads nothing that the loop has written.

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

// inspect emits the inspector of a loop for the given fields, or else returns the load that prevents it.
func (l *lowering) inspect(b *ir.Builder, loop *ir.Op, fields []*ir.Buffer) (obstacle *ir.Op) {
	mark := len(b.Block.Ops)
	for _, field := range fields {
		l.request(b, field, layout.Collect, ir.I64)
	}
	accesses := l.accessesIn(loop)
	// Where a node is a unit, having one can be made to mean being active.
	isExact := func(field *ir.Buffer) bool {
		return field.Layout.Activity == layout.Pointer && !anyOn(field, accesses, observes)
	}
	covered := l.areCovered(b, accesses)
	b.Loop(nil, nil, func(rounds *ir.Op, _ state) state {
		b.When(covered, func() { b.Break(rounds) })
		var wishes []access
		wishes, obstacle = l.inspector(b, loop, needsNodes)
		for _, a := range wishes {
			l.f.Before(a.Op, func(b *ir.Builder) { a.Args[1] = symbol(b, wantAt, a.symbol.Args...) })
		}
		l.enlist(newStretch(b.Block), b.Block.Terminator())
		again := b.Int(0)
		for _, field := range fields {
			again = b.Or(again, l.request(b, field, layout.Supply, ir.I64, b.Convert(ir.I64, l.f.Bool(isExact(field)))))
		}
		b.When(b.Eq(again, b.Int(0)), func() { b.Break(rounds) })
		return nil
	})
	if obstacle != nil {
		b.Block.Ops = b.Block.Ops[:mark]
		return obstacle
	}
	for _, a := range accesses {
		if needsNodes(a) && isExact(a.field) {
			a.Remove()
		}
	}
	return nil
}

// visitedBy returns the field in one of whose listed tiles an activation lies, if Bind has noted one.
func (l *lowering) visitedBy(a access) *ir.Buffer {
	if a.symbol.Imm == 0 {
		return nil
	}
	return l.f.Buffers[a.symbol.Imm-1]
}

// areCovered emits whether the storage knows that no activation lacks a node. A
// stencil that writes where it did before then needs no inspector, and a GPU no wait for it.
func (l *lowering) areCovered(b *ir.Builder, accesses []access) *ir.Value {
	var pairs [][2]*ir.Buffer
	for _, a := range accesses {
		if pair := [2]*ir.Buffer{a.field, l.visitedBy(a)}; needsNodes(a) && !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	all := l.f.Bool(!slices.ContainsFunc(pairs, func(pair [2]*ir.Buffer) bool { return pair[1] == nil }))
	for i := 0; i < len(pairs) && !all.IsInt(0); i++ {
		covers := l.request(b, pairs[i][0], layout.Covers, ir.I64, l.entry.beside(pairs[i][1], ir.I64, layout.ServerOffset))
		all = b.And(all, b.Eq(covers, b.Int(1)))
	}
	return all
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
	for _, loop := range loopsAround(load, s.root) {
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
	if op.Code != ir.For {
		return
	}
	isNeeded := func(v *ir.Value) bool { return s.needed[v] }
	sharesArray := func(store *ir.Op) bool {
		_, isGoal := accessOf(store)
		return s.kept[store] && !isGoal && op.Encloses(store.Block) && slices.ContainsFunc(s.aliases.Origins(store.Args[0]), func(v *ir.Value) bool { return !op.Defines(v) })
	}
	if !slices.ContainsFunc(slices.Concat(op.Results, op.Body().Params[1:]), isNeeded) && op.Effects()&ir.Jumps == 0 &&
		!slices.ContainsFunc(s.stores, sharesArray) {
		op.Flags, s.inspecting[op] = ir.Parallel|ir.Derived, true
	}
}

// skipIfSupplied puts a loop of an inspector under the condition that one of the
// nodes that it may want is absent, if those are known before it. So a field
// whose blocks are all there costs a look at each tile, not at each cell.
func (l *lowering) skipIfSupplied(b *ir.Builder, loop *ir.Op) ([]*ir.Value, bool) {
	var nodes []*ir.Value
	for op := range loop.Nested() {
		nodes = append(nodes, l.tested[op]...)
	}
	outer := loop.EnclosingLoop()
	if nodes == nil || slices.ContainsFunc(nodes, loop.Defines) || l.inspecting[outer] && !slices.ContainsFunc(nodes, outer.Defines) || loop.MayPanic() {
		return nil, false
	}
	absent := l.f.Bool(false)
	for _, node := range nodes {
		absent = b.Or(absent, b.Eq(node, b.Int(0)))
	}
	b.When(absent, func() { b.Block.Append(loop) })
	for _, op := range within(loop) {
		if l.gpu && l.inspecting[op] && l.inspecting[outer] { // a thread for each tile
			op.Flags = 0
		}
	}
	return l.f.Zeros(loop.Results), true
}
