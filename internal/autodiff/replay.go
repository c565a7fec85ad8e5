package autodiff

// This file runs an iteration again, just before its own backward walk. What it
// tapes is then small, and private to a thread.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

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
	s.slotsFor = func(inner *ir.Op) *ir.Value {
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
