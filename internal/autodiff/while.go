package autodiff

// This file gives one form to every loop that can be left early. It counts its
// iterations, gives what it carries as a counted loop does, and leaves only by
// tests at the top level of its body, before anything is written:
//
//	k, carried = loop (k, carried) { ...; if done { break k, carried } {}; ...; yield k+1, next }
//
// The backward walk then has k whole iterations, and ignores the tests. What the
// source does on its way out follows the loop. If it writes before it tests, each
// iteration instead carries on its outcome, and the next one tests that.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// while emits such a loop. Body calls stop for each test. It returns the next
// values but the counter's, and may add more, which start as zero.
func while(b *ir.Builder, initial []*ir.Value, body func(params []*ir.Value, stop func(done *ir.Value)) []*ir.Value) *ir.Op {
	return b.Loop(nil, append([]*ir.Value{b.Int(0)}, initial...), func(loop *ir.Op, params []*ir.Value) []*ir.Value {
		next := body(params, func(done *ir.Value) { b.When(done, func() { b.Break(loop) }) })
		for _, v := range next[len(initial):] {
			b.Func.AddParam(b.Block, v.Type)
			loop.Args = append(loop.Args, b.Func.Zero(v.Type))
		}
		for _, p := range b.Block.Params {
			b.Func.AddResult(loop, p.Type)
		}
		for _, op := range b.Block.Ops {
			if isTest(op) {
				op.Body().Terminator().Args = slices.Clone(b.Block.Params)
			}
		}
		return append([]*ir.Value{b.WithInt(ir.Add, params[0], 1)}, next...)
	})
}

// isTest reports whether op is a branch with one arm that jumps, and one that is empty.
func isTest(op *ir.Op) bool {
	return op.Code == ir.If && op.Regions[0].Breaks() != op.Regions[1].Breaks() && len(op.Results) == 0 && len(op.Regions[1-leavingArm(op)].Ops) == 1
}

func leavingArm(test *ir.Op) int { return slices.IndexFunc(test.Regions, (*ir.Block).Breaks) }

// limits returns the first value of a loop's Index and the one past its last.
func limits(loop *ir.Op) (lo, hi *ir.Value) {
	if loop.Code == ir.Loop {
		return loop.Args[0], loop.Results[0]
	}
	return loop.Args[0], loop.Args[1]
}

// boundOf returns the end that a loop's first test sets to its counter, or nil.
func boundOf(loop *ir.Op) *ir.Value {
	if first := loop.Body().Ops[0]; loop.Code == ir.Loop && first.Code == ir.Le && first.Args[1] == loop.Index() && !loop.Defines(first.Args[0]) {
		return first.Args[0]
	}
	return nil
}

// loop emits a Loop, or a counted loop that may be left early.
func (s *structurer) loop(op *ir.Op) outcome {
	initial, _ := op.Carried()
	ops, last := op.Body().Ops, lastTest(op.Body())
	if last < 0 {
		return s.deferred(op, s.Values(initial))
	}
	loop := while(s.Builder, s.Values(initial), func(params []*ir.Value, stop func(*ir.Value)) (next []*ir.Value) {
		if ended := s.enter(op, params); ended != nil {
			stop(ended)
		}
		for i, inner := range ops[:last+1] {
			switch s.Pos = inner.Pos; {
			case !isTest(inner):
				s.plain(ops[i : i+1])
			case leavingArm(inner) == 0:
				stop(s.Cloner.Value(inner.Args[0]))
			default:
				stop(s.Not(s.Cloner.Value(inner.Args[0])))
			}
		}
		return s.plain(ops[last+1:])
	})
	loop.Name = op.Name
	return s.iteration(op, loop.Results, slices.Concat(ops[:last], ops[last].Regions[leavingArm(ops[last])].Ops))
}

// lastTest returns the place of a body's last way out. It fails unless all are
// tests, and what comes before them is little and can be done again.
func lastTest(body *ir.Block) (last int) {
	last, repeats := -1, true
	for i, op := range body.Ops {
		switch effects := op.Effects(); {
		case effects&ir.Jumps == 0:
			repeats = repeats && effects&(ir.Writes|ir.Allocates) == 0 && !op.IsLoop() && !op.HasLoop()
		case repeats && isTest(op):
			last = i
		default:
			return -1
		}
	}
	return last
}

// deferred emits a loop that tests each iteration's outcome as the next one starts.
func (s *structurer) deferred(op *ir.Op, initial []*ir.Value) (left outcome) {
	n, again := 1+len(initial), s.number(op.Body())
	loop := while(s.Builder, append(initial, again), func(params []*ir.Value, stop func(*ir.Value)) []*ir.Value {
		stop(s.Ne(params[n], again))
		o := s.iteration(op, params[:n], op.Body().Ops)
		next, ok := o.to(op.Body())
		if !ok {
			next = params[1:n]
		}
		left, next = o.without(op.Body()), append(slices.Clip(next), o.taken)
		for _, e := range left.exits {
			next = append(next, e.values...)
		}
		return next
	})
	loop.Name, left.taken = op.Name, loop.Results[n]
	rest := loop.Results[n+1:]
	for i, e := range left.exits {
		left.exits[i].values, rest = rest[:len(e.values)], rest[len(e.values):]
	}
	if len(left.exits) == 1 {
		left.taken = s.number(left.exits[0].target)
	}
	return left
}

// enter binds the parameters of a loop's body. Of a counted loop, it emits whether that has ended.
func (s *structurer) enter(op *ir.Op, params []*ir.Value) (ended *ir.Value) {
	if op.Code == ir.Loop {
		s.Bind(op.Body().Params, params[1:]...)
		return nil
	}
	i := s.Add(s.Cloner.Value(op.Args[0]), params[0])
	s.Bind(op.Body().Params, append([]*ir.Value{i}, params[1:]...)...)
	return s.Le(s.Cloner.Value(op.Args[1]), i)
}

// iteration emits ops in place of a loop's body, unless the loop has ended.
func (s *structurer) iteration(op *ir.Op, params []*ir.Value, ops []*ir.Op) outcome {
	body := func() outcome {
		return s.sequence(ops, func(values []*ir.Value) outcome { return s.jump(op.Body(), values) })
	}
	if ended := s.enter(op, params); ended != nil {
		return s.branch(ended, func() outcome { return s.jump(op, params[1:]) }, body)
	}
	return body()
}
