package opt

// This file lightens what loops carry. A value that never changes is not
// carried, and an integer with an invariant step follows from the counter:
//
//	for i (k = k0) { ...; yield k+d }  =>  for i { k = k0 + (i-lo)*d; ... }
//
// That is exact under wrap-around, in any integer type.

import (
	"github.com/weft-go/weft/internal/ir"
)

func (s *simplifier) counted(op *ir.Op) {
	if hi := op.Args[1]; hi.Is(ir.Max) && hi.Arg(1) == op.Args[0] && s.mode == optimizing {
		op.Args[1] = hi.Arg(0)
	}
	lo, hi := op.Args[0], op.Args[1]
	if lo == hi || (s.mode == optimizing || lo.IsConst() && hi.IsConst()) && s.facts.AtMost(hi, lo, 0) {
		s.replace(op.Results, op.Args[2:]...)
		return
	}
	s.forwardUnchanged(op)
	s.regions(op)
	if s.mode != tidying && op.Imm == 1 && s.rewriteInductions(op) {
		return
	}
	s.keep(op)
	s.reshape = s.forwardUnchanged(op) || s.reshape
}

// forwardUnchanged replaces each carried value of a For or Loop that stays as it
// started. It reports whether there is one.
func (s *simplifier) forwardUnchanged(op *ir.Op) (found bool) {
	initial, params := op.Carried()
	end := op.Body().Terminator()
	unchanged := func(k int) bool {
		return end.Code == ir.Break || end.Args[k] == params[k] || s.resolve(end.Args[k]) == initial[k]
	}
	for k, p := range params {
		if s.placement(p).replacement == nil && unchanged(k) {
			found = true
			s.replace(params[k:k+1], initial[k])
			if op.Code == ir.For {
				s.replace(op.Results[k:k+1], initial[k])
			}
		}
	}
	return found
}

// An increment is one term of what an iteration adds to a carried integer.
type increment struct {
	code  ir.Code // Add or Sub
	value *ir.Value
}

// stepOf returns v - from as values that are invariant in loop.
func stepOf(loop *ir.Op, v, from *ir.Value) (step []increment, ok bool) {
	for v != from {
		if !from.Type.IsInt() || !v.Is(ir.Add) && !v.Is(ir.Sub) {
			return nil, false
		}
		x, y := v.Arg(0), v.Arg(1)
		if v.Is(ir.Add) && !loop.Defines(x) {
			x, y = y, x
		}
		if loop.Defines(y) {
			return nil, false
		}
		step, v = append(step, increment{v.Def.Code, y}), x
	}
	return step, step != nil
}

// advance emits start after the given number of steps.
func advance(b *ir.Builder, start *ir.Value, step []increment, steps *ir.Value) *ir.Value {
	stride := b.Func.Zero(start.Type)
	for _, term := range step {
		stride = b.Apply(term.code, stride, term.value)
	}
	return b.Add(start, b.Mul(b.Convert(start.Type, steps), stride))
}

// rewriteInductions emits the simplified For op without its induction
// variables, if it has any.
func (s *simplifier) rewriteInductions(op *ir.Op) bool {
	body, lo, hi := op.Body(), op.Args[0], op.Args[1]
	initial, params := op.Carried()
	steps := map[*ir.Value][]increment{} // by result
	for k := 0; k < len(params) && !body.Breaks(); k++ {
		if step, ok := stepOf(op, body.Terminator().Args[k], params[k]); ok {
			steps[op.Results[k]] = step
		}
	}
	if len(steps) == 0 {
		return false
	}
	s.expand(op.Pos, func(outside *ir.Builder) {
		inside := &ir.Builder{Func: s.f, Block: &ir.Block{}, Pos: op.Pos}
		for k, result := range op.Results {
			if step := steps[result]; step != nil {
				s.replace(params[k:k+1], advance(inside, initial[k], step, inside.Sub(op.Index(), lo)))
				s.replace(op.Results[k:k+1], advance(outside, initial[k], step, outside.Trips(lo, hi)))
			}
		}
		keepCarried(op, op.Results, func(v *ir.Value) bool { return steps[v] == nil })
		body.Prepend(inside.Block.Ops...)
		outside.Block.Append(op)
	})
	return true
}
