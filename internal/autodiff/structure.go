package autodiff

// This file removes jumps, so that every block that starts runs to its end and
// can be walked backwards. What follows a jump goes under a branch. For the loops
// that can be left early, see while.go.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// An exit is a way out of some code: to the end of an *ir.Op, or of a loop's
// body, an *ir.Block.
type exit struct {
	target any
	values []*ir.Value
}

// An outcome says which of its exits some code has taken.
type outcome struct {
	taken *ir.Value // the number of the target
	exits []exit
}

func (o outcome) to(target any) (values []*ir.Value, ok bool) {
	if i := slices.IndexFunc(o.exits, func(e exit) bool { return e.target == target }); i >= 0 {
		return o.exits[i].values, true
	}
	return nil, false
}

func (o outcome) without(target any) outcome {
	return outcome{o.taken, slices.DeleteFunc(slices.Clone(o.exits), func(e exit) bool { return e.target == target })}
}

type structurer struct {
	*ir.Builder
	*ir.Cloner
	numbers map[any]int64
}

func removeJumps(f *ir.Func) {
	old := f.Body
	f.Body = f.NewBlock()
	s := &structurer{Builder: ir.NewBuilder(f), numbers: map[any]int64{}}
	s.Cloner = ir.NewCloner(s.Builder)
	s.block(old, old)
	s.Yield()
}

func (s *structurer) number(target any) *ir.Value {
	if s.numbers[target] == 0 {
		s.numbers[target] = int64(len(s.numbers) + 1)
	}
	return s.Func.Int(ir.I32, s.numbers[target])
}

func (s *structurer) jump(target any, values []*ir.Value) outcome {
	return outcome{s.number(target), []exit{{target, values}}}
}

// block emits b, whose Yield goes to the given target.
func (s *structurer) block(b *ir.Block, target any) outcome {
	return s.sequence(b.Ops, func(values []*ir.Value) outcome { return s.jump(target, values) })
}

// sequence emits ops, and lets then go on from their Yield.
func (s *structurer) sequence(ops []*ir.Op, then func(yielded []*ir.Value) outcome) outcome {
	for i, op := range ops {
		rest := func(results []*ir.Value) outcome {
			s.Bind(op.Results, results...)
			return s.sequence(ops[i+1:], then)
		}
		switch s.Pos = op.Pos; {
		case op.Code == ir.Yield:
			return then(s.Values(op.Args))
		case op.Code == ir.Break:
			return s.jump(op.Target, s.Values(op.Args))
		case op.Regions == nil:
			s.Op(op)
			continue
		case choosesIndices(op):
			s.selection(op)
			continue
		case op.Code == ir.If && slices.ContainsFunc(op.Regions, (*ir.Block).Breaks):
			return s.arms(op, rest)
		}
		o := s.control(op)
		results, ends := o.to(op)
		switch {
		case !ends && o.exits != nil:
			return o
		case !ends: // it never ends, so any results will do
			results = s.Func.Zeros(op.Results)
		case len(o.exits) > 1:
			return s.branch(s.Eq(o.taken, s.number(op)), func() outcome { return rest(results) }, func() outcome { return o.without(op) })
		}
		s.Bind(op.Results, results...)
	}
	return then(nil)
}

// plain emits ops that do not jump, and returns what they yield, if they do.
func (s *structurer) plain(ops []*ir.Op) (yielded []*ir.Value) {
	s.sequence(ops, func(values []*ir.Value) outcome { yielded = values; return outcome{} })
	return yielded
}

// choosesIndices reports whether op is a branch that only computes integers.
func choosesIndices(op *ir.Op) bool {
	isOther := func(v *ir.Value) bool { return !v.Type.IsInt() && !v.Type.IsBool() }
	for inner := range op.Nested() {
		if !inner.IsPure() && inner.Code != ir.Yield && inner.Code != ir.If || slices.ContainsFunc(inner.Results, isOther) {
			return false
		}
	}
	return op.Code == ir.If && slices.Contains(ir.Types(op.Results), ir.I64) && !slices.ContainsFunc(op.Results, isOther)
}

// selection makes arithmetic of such a branch, which needs no tape and shows what an index can be.
func (s *structurer) selection(op *ir.Op) {
	s.Bind(op.Results, s.SelectAll(s.Cloner.Value(op.Args[0]), s.plain(op.Regions[0].Ops), s.plain(op.Regions[1].Ops))...)
}

func (s *structurer) arms(op *ir.Op, then func([]*ir.Value) outcome) outcome {
	return s.branch(s.Cloner.Value(op.Args[0]),
		func() outcome { return s.sequence(op.Regions[0].Ops, then) },
		func() outcome { return s.sequence(op.Regions[1].Ops, then) })
}

func (s *structurer) control(op *ir.Op) outcome {
	switch {
	case op.Code == ir.If:
		return s.arms(op, func(values []*ir.Value) outcome { return s.jump(op, values) })
	case op.Code == ir.Scope:
		s.Bind(op.Body().Params, s.Values(op.Args)...)
		return s.block(op.Body(), op)
	case op.Code == ir.Loop || op.Effects()&ir.Jumps != 0:
		return s.loop(op)
	}
	args := s.Values(op.Args)
	loop := s.For(args[0], args[1], args[2:], func(i *ir.Value, carried []*ir.Value) []*ir.Value {
		params := append([]*ir.Value{i}, carried...)
		for k, p := range op.Body().Params {
			params[k].Name = p.Name
		}
		s.Bind(op.Body().Params, params...)
		return s.plain(op.Body().Ops)
	})
	loop.Name, loop.Flags = op.Name, op.Flags
	return s.jump(op, loop.Results)
}

// branch emits an If and merges the outcomes of its arms. An arm gives zeros
// for the exits that it does not take.
func (s *structurer) branch(cond *ir.Value, arms ...func() outcome) (merged outcome) {
	op, outer := s.Emit(ir.If, nil, cond), s.Block
	var outcomes [2]outcome
	for k, arm := range arms {
		s.Block = s.Func.NewBlock()
		op.AddRegion(s.Block)
		outcomes[k] = arm()
		s.Yield()
	}
	s.Block = outer
	join := func(x, y *ir.Value) *ir.Value {
		if x == y {
			return x
		}
		t := cmp.Or(x, y).Type
		for k, v := range []*ir.Value{x, y} {
			end := op.Regions[k].Terminator()
			end.Args = append(end.Args, cmp.Or(v, s.Func.Zero(t)))
		}
		return s.Func.AddResult(op, t)
	}
	for _, e := range slices.Concat(outcomes[0].exits, outcomes[1].exits) {
		if _, done := merged.to(e.target); done {
			continue
		}
		var both [2][]*ir.Value
		for k, o := range outcomes {
			if both[k], _ = o.to(e.target); both[k] == nil {
				both[k] = make([]*ir.Value, len(e.values))
			}
		}
		values := make([]*ir.Value, len(e.values))
		for i := range values {
			values[i] = join(both[0][i], both[1][i])
		}
		merged.exits = append(merged.exits, exit{e.target, values})
	}
	merged.taken = join(outcomes[0].taken, outcomes[1].taken)
	return merged
}
