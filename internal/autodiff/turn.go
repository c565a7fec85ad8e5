package autodiff

// This file lets the kernel's last loop turn round in each iteration. If nothing
// but sums passes between iterations, and their adjoints are known beforehand,
// an iteration can be walked backwards as soon as it has run:
//
//	for i { S }; for i { dS }  =>  for i { S; dS }
//
// That saves a pass over memory and all that dS would compute again, and what is
// taped stays with the iteration. The last loop within it may turn in the same way.
// Whether a loop could turn shows only in the walk, which starts over if one could not.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// turningLoop returns the loop of a block that may turn, or nil.
func (r *reverser) turningLoop(b *ir.Block) *ir.Op {
	for _, op := range slices.Backward(b.Ops) {
		if op.Code == ir.For && !r.straight[op] && r.mayTurn(op) {
			return op
		}
		if op.Code == ir.Math || !op.IsPure() && op.Code != ir.Result && op.Code != ir.Yield {
			break
		}
	}
	return nil
}

func (r *reverser) mayTurn(loop *ir.Op) bool {
	isOther := func(v *ir.Value) bool { return !v.Type.IsFloat() }
	if isShort(loop) || r.checkpoints[loop] != nil || slices.ContainsFunc(loop.Results, isOther) || r.recurrences(loop) > 0 {
		return false
	}
	if loop.Contains(r.isEscapingAlloc) {
		return false
	}
	s := r.scope(loop)
	shared := s.Where(func(a *depend.Access) bool { return !r.isLocal(a.Base, loop) })
	return len(shared) <= maxAccesses && s.Find(shared, shared, func(p *depend.Pair) bool { return p.Carried(loop) }) == nil
}

// keepStraight notes that a loop cannot turn after all.
func (r *reverser) keepStraight(loop *ir.Op) { r.straight[loop] = true }

// turn runs an iteration and walks it backwards. It returns the sums that the kernel carries on.
func (fr *frame) turn(loop *ir.Op) (sums []thread) {
	initial, params := loop.Carried()
	inputs := map[*ir.Value]*ir.Value{}
	for k, p := range params {
		fr.primals[p] = fr.f.NewValue(p.Type)
		sums = append(sums, thread{initial: fr.outer.primal(initial[k]), current: fr.primals[p]})
	}
	for _, v := range inputsOf(loop) {
		if fr.isGone(v) {
			fr.keepStraight(loop)
			return nil
		}
		inputs[v] = fr.primal(v)
	}
	s := fr.newSweep(loop.Body())
	s.turn, s.turned = fr.turningLoop(loop.Body()), append(slices.Clip(fr.sweep.turned), loop)
	backward := fr.walkWith(s)
	fr.b.Block.Append(s.finish(s.forward(inputs), backward).Ops...)
	for k, v := range s.cloner.Values(loop.Body().Terminator().Args) {
		sums[k].next = v
	}
	return sums
}

// finish puts the backward walk after a sweep, and then what follows the loop that turns.
func (s *sweep) finish(forward, backward *ir.Block) *ir.Block {
	forward.Append(backward.Ops...)
	if ops := s.rootOps(); s.turn != nil {
		for _, op := range ops[slices.Index(ops, s.turn)+1:] {
			s.emit(op)
		}
	}
	return forward
}
