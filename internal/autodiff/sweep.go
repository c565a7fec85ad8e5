package autodiff

// This file emits a forward sweep: a run of some code that saves what the
// backward walk has asked for. The whole kernel is one sweep. An iteration that
// can be run again is another, just before its own backward walk, which keeps
// its tapes small and private to a thread.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/promote"
)

type sweep struct {
	*reverser
	root    *ir.Block
	replays bool        // it must not write the kernel's memory again
	checks  bool        // it keeps the kernel's checks
	head    *ir.Builder // declares the variables

	// most, if set, bounds the slots that a loop's tapes need. It may return nil.
	most func(loop *ir.Op) *ir.Value

	turn   *ir.Op   // the loop of root that turns, if any: see turn.go
	turned []*ir.Op // those that root is in

	before, after map[*ir.Op][]hook
	entering      map[*ir.Block][]hook
	wanted        []node // the values that it saves
	levels        map[*ir.Op]*level
	copies        map[copyKey]*tape
	given         map[*ir.Op]bool          // the loads that are a replay's inputs
	rebound       map[*ir.Buffer]*ir.Value // what stands for an array in a checkpointed segment

	b      *ir.Builder
	cloner *ir.Cloner
}

// A hook adds code to a sweep.
type hook func(b *ir.Builder)

func (r *reverser) newSweep(root *ir.Block) *sweep {
	s := &sweep{
		reverser: r, root: root, checks: true,
		head: &ir.Builder{Func: r.f, Block: r.f.NewBlock(), Pos: r.f.Pos}, b: &ir.Builder{Func: r.f, Block: r.f.NewBlock(), Pos: r.f.Pos},
		before: map[*ir.Op][]hook{}, after: map[*ir.Op][]hook{}, entering: map[*ir.Block][]hook{},
		levels: map[*ir.Op]*level{}, copies: map[copyKey]*tape{}, given: map[*ir.Op]bool{},
	}
	s.cloner = ir.NewCloner(s.b)
	return s
}

// A variable is a scalar that may be set and read anywhere in a sweep or its
// backward walk. In the end it becomes values.
type variable struct {
	promote.Cell
	t ir.Type
}

func newVariable(b *ir.Builder, t ir.Type) *variable {
	v := &variable{promote.Cell{Alloc: b.Emit(ir.Alloc, []ir.Type{ir.Ptr}, b.Int(8))}, t}
	v.set(b, b.Func.Zero(t))
	return v
}

func (s *sweep) newVariable(t ir.Type) *variable {
	v := newVariable(s.head, t)
	s.variables = append(s.variables, v)
	return v
}

func (v *variable) get(b *ir.Builder) *ir.Value {
	x := b.Load(v.t, v.Alloc.Result(), b.Int(0))
	v.Accesses = append(v.Accesses, x.Def)
	return x
}

func (v *variable) set(b *ir.Builder, x *ir.Value) {
	v.Accesses = append(v.Accesses, b.Store(v.Alloc.Result(), b.Int(0), x))
}

// once arranges for h to run as soon as v is known.
func (s *sweep) once(v *ir.Value, h hook) {
	if s.wanted = append(s.wanted, v); v.Def != nil {
		s.after[v.Def] = append(s.after[v.Def], h)
	} else {
		s.entering[v.Block()] = append(s.entering[v.Block()], h)
	}
}

// forward returns the sweep's code, without a terminator. Inputs gives the values from outside.
func (s *sweep) forward(inputs map[*ir.Value]*ir.Value) *ir.Block {
	for v, x := range inputs {
		s.cloner.Bind([]*ir.Value{v}, x)
	}
	for _, op := range s.rootOps() {
		if op == s.turn {
			break
		}
		s.emit(op)
	}
	s.b.Block.Prepend(s.head.Block.Ops...)
	return s.b.Block
}

// rootOps leaves out the root's ways of ending.
func (s *sweep) rootOps() []*ir.Op {
	return slices.DeleteFunc(slices.Clone(s.root.Work()), isTest)
}

func (s *sweep) run(hooks []hook) {
	for _, h := range hooks {
		h(s.b)
	}
}

func (s *sweep) emit(op *ir.Op) {
	s.b.Pos = op.Pos
	s.run(s.before[op])
	switch {
	case op.Regions != nil:
		s.control(op)
	case op.Code == ir.Break:
		s.b.Break(s.b.Block.Parent.Parent(), s.cloner.Values(op.Args)...)
	case op.Code == ir.Store && s.replays && !s.owns(op.Args[0]), op.Code.OwnEffects()&ir.Faults != 0 && !s.checks:
	case s.given[op]:
	case s.rebound[op.Buffer] != nil:
		s.cloner.Bind(op.Results, s.rebound[op.Buffer])
	default:
		s.cloner.Op(op)
	}
	s.run(s.after[op])
}

// owns reports whether a replay has its own copy of what ptr points to.
func (s *sweep) owns(ptr *ir.Value) bool {
	return s.isLocal(ptr, s.root.Parent) || slices.ContainsFunc(s.buffersOf(ptr), func(b *ir.Buffer) bool { return s.rebound[b] != nil })
}

func (s *sweep) control(op *ir.Op) {
	l := s.levels[op]
	if l != nil {
		l.begin(s.b)
	}
	copied := emitLike(s.b, op, s.cloner.Values(op.Args)...)
	if l != nil && op.Has(ir.Parallel) || op.Has(ir.Parallel) && len(op.Results) > 0 {
		copied.Flags |= ir.Derived
	}
	for _, region := range op.Regions {
		s.b.Region(copied, ir.Types(region.Params), func(params []*ir.Value) []*ir.Value {
			for i, p := range region.Params {
				params[i].Name = p.Name
			}
			if s.cloner.Bind(region.Params, params...); l != nil {
				l.step(s.b)
			}
			s.run(s.entering[region])
			for _, inner := range region.Ops {
				s.emit(inner)
			}
			return nil
		})
	}
	s.cloner.Bind(op.Results, copied.Results...)
}

// shouldReplay reports whether an iteration can be run again, and has enough
// state of its own for that to be better than saving it all.
func (fr *frame) shouldReplay(loop *ir.Op) (should bool) {
	for op := range loop.Nested() {
		if !fr.canReplay(op, loop) {
			return false
		}
		should = should || op.Code == ir.Alloc || op.Code == ir.Loop ||
			op.Code == ir.For && (fr.recurrences(op) > 0 || loop.Defines(op.Args[0]) || loop.Defines(op.Args[1]))
	}
	return should && !slices.ContainsFunc(inputsOf(loop), fr.isGone)
}

func (r *reverser) canReplay(op, loop *ir.Op) bool {
	switch {
	case op.Code == ir.Alloc:
		return !r.escaping[op.Result()]
	case !op.IsAccess() || r.isLocal(op.Args[0], loop):
		return true
	case slices.ContainsFunc(r.aliases.Origins(op.Args[0]), func(v *ir.Value) bool { return v.Is(ir.Alloc) && loop.Defines(v) }):
		return false
	}
	return op.Code == ir.Store || r.accumulating[op] || r.isKept(op) || r.isInput(op, loop)
}

// isInput reports whether op loads, once in an iteration, what is overwritten. A replay gets it from a tape.
func (r *reverser) isInput(op, loop *ir.Op) bool {
	return op.Code == ir.Load && op.Block == loop.Body() && !r.isLocal(op.Args[0], loop) && !r.accumulating[op] && !r.isKept(op)
}

// recurrences guesses how many active floats a loop carries that are more than a sum or an extreme.
func (r *reverser) recurrences(loop *ir.Op) int {
	found := map[*ir.Value]bool{}
	for op := range loop.Nested() {
		for k, arg := range op.Args {
			if arg.Block() == loop.Body() && arg.Def == nil && arg.Type.IsFloat() && r.isActive(arg) && op.IsPure() && !isAddend(op, k) && !isExtreme(op) && r.contests[arg] == nil {
				found[arg] = true
			}
		}
	}
	return len(found)
}

// inputsOf lists what an iteration takes from outside, with the sizes of arrays that it may copy.
func inputsOf(loop *ir.Op) []*ir.Value {
	inputs := slices.Concat(loop.Body().Params, loop.Captures())
	for _, v := range inputs {
		if v.Is(ir.Alloc) && !v.Arg(0).IsConst() {
			inputs = append(inputs, v.Arg(0))
		}
	}
	return inputs
}

// replay runs the iteration again and then walks it backwards. The frame keeps
// the iteration's parameters, which the enclosing sweep saves.
func (fr *frame) replay(loop *ir.Op) {
	s := fr.newSweep(loop.Body())
	s.replays, s.checks = true, regroups(loop)
	c := fr.checkpoints[loop]
	s.most = func(inner *ir.Op) *ir.Value {
		switch {
		case c != nil && inner == c.steps:
			return fr.b.WithInt(ir.Add, c.length(fr.b, fr.primal(loop.Index())), 1)
		case c == nil && !s.checks && fr.isIndependent(loop):
			return fr.countSlots(loop, inner)
		}
		return nil
	}
	backward := fr.walkWith(s)
	if len(s.head.Block.Ops) > 0 {
		if c != nil {
			s.rebound = fr.restore(c)
		}
		inputs, needed := map[*ir.Value]*ir.Value{}, s.needs()
		for _, v := range inputsOf(loop) {
			if inputs[v] = fr.f.Zero(v.Type); needed[v] {
				inputs[v] = fr.input(v, s.rebound)
			}
		}
		for _, op := range loop.Body().Ops {
			if c == nil && fr.isInput(op, loop) {
				if s.given[op], inputs[op.Result()] = true, fr.f.Zero(op.AccessType()); needed[op.Result()] {
					inputs[op.Result()] = fr.saved(op.Result())
				}
			}
		}
		fr.b.Block.Append(s.forward(inputs).Ops...)
	}
	fr.b.Block.Append(backward.Ops...)
}

// walkWith returns the backward walk of the frame's block, which has a sweep of its own.
func (fr *frame) walkWith(s *sweep) *ir.Block {
	inner := fr.newFrame(fr, s, fr.source)
	inner.adjoints, inner.touched = fr.adjoints, fr.touched
	inner.backwards()
	fr.touched = inner.touched
	return inner.b.Block
}

// needs finds the values that matter to a replay. A running sum seldom does.
func (s *sweep) needs() map[node]bool {
	sources, roots := graph{}, slices.Clone(s.wanted)
	for op := range (&ir.Block{Ops: s.rootOps()}).All() {
		op.Flows(func(to, from *ir.Value) { sources[to] = append(sources[to], from) })
		args := mapped(op.Args, func(v *ir.Value) node { return v })
		switch {
		case op.IsPure():
			sources[op.Result()] = args
		case op.Code == ir.For:
			roots = append(roots, args[:2]...)
		case op.Code == ir.Loop:
			roots = append(roots, args[0])
		case op.Code != ir.Yield && op.Code != ir.Break:
			roots = append(roots, args...)
		}
	}
	return sources.reach(roots)
}

// regroups reports whether a replay may round a sum in another way, and so take another path.
func regroups(loop *ir.Op) bool {
	var sums, decides bool
	for op := range loop.Nested() {
		sums = sums || op.Has(ir.Parallel) && slices.ContainsFunc(ir.Types(op.Results), ir.Type.IsFloat)
		decides = decides || op.IsPure() && !op.Result().Type.IsFloat() && slices.ContainsFunc(ir.Types(op.Args), ir.Type.IsFloat)
	}
	return sums && decides
}

func (fr *frame) input(v *ir.Value, rebound map[*ir.Buffer]*ir.Value) *ir.Value {
	switch {
	case v.Type != ir.Ptr:
	case !v.IsOrigin():
		return fr.pointer(fr.b, v, func(origin *ir.Value) *ir.Value { return fr.input(origin, rebound) })
	case rebound[v.Def.Buffer] != nil:
		return rebound[v.Def.Buffer]
	}
	return fr.primal(v)
}
