package autodiff

// This file emits a forward sweep: a run of some code that saves what the
// backward walk has asked for. The whole kernel is one sweep. An iteration that
// is replayed or that turns is another: see replay.go and turn.go.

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

	// slotsFor, if set, bounds the slots that a loop's tapes need. It may return nil.
	slotsFor func(loop *ir.Op) *ir.Value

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
	if op.Has(ir.Parallel) && (l != nil || len(op.Results) > 0) {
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
