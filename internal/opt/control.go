package opt

// This file simplifies branches and scopes. It aims at one form for each:
//
//	if c { A; break } { B }; C   =>  if c { A; break }; B; C
//	scope { if c { break x }; B; yield y }  =>  if c { yield x } { B; yield y }
//	if c { check false }         =>  check !c
//	if c { yield x } { yield y } =>  select c, x, y

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

const (
	maxSpeculation = 12 // a branch whose arms cost no more becomes a Select
	maxNesting     = 32 // a scope stays rather than become deeper branches
)

func (s *simplifier) branch(op *ir.Op) {
	for op.Args[0].Is(ir.Not) && !op.Has(ir.Unlikely) {
		op.Args[0] = op.Args[0].Arg(0)
		slices.Reverse(op.Regions)
	}
	if cond, ok := op.Args[0].Int(); ok {
		s.splice(op.Regions[1-cond], op.Results)
		return
	}
	if k := slices.IndexFunc(op.Regions, alwaysFaults); k >= 0 {
		s.checkUnless(op, k)
		s.splice(op.Regions[1-k], op.Results)
	} else if k := slices.IndexFunc(op.Regions, (*ir.Block).Breaks); k >= 0 {
		s.exit(op, k)
	} else {
		s.regions(op)
		s.join(op)
	}
}

// alwaysFaults reports whether b does nothing but fail a check.
func alwaysFaults(b *ir.Block) bool {
	first := firstEffect(b)
	return first.Code == ir.Check && first.Args[0].IsInt(0)
}

// firstEffect returns the first operation of b that is not pure.
func firstEffect(b *ir.Block) *ir.Op {
	return b.Ops[slices.IndexFunc(b.Ops, func(op *ir.Op) bool { return !op.IsPure() })]
}

// checkUnless emits the first check of arm k, made to pass if that arm is not taken.
func (s *simplifier) checkUnless(op *ir.Op, k int) {
	arm, skipped := op.Regions[k], op.Args[0]
	check := firstEffect(arm)
	s.sweep(arm.Ops[:slices.Index(arm.Ops, check)])
	if k == 0 {
		skipped = s.value(ir.Not, ir.Bool, skipped)
	}
	check.Args[0] = s.value(ir.Or, ir.Bool, skipped, s.resolve(check.Args[0]))
	s.visit(check)
}

// exit keeps only arm k, which breaks, in the branch. The other arm follows it.
func (s *simplifier) exit(op *ir.Op, k int) {
	stay, results := op.Regions[1-k], op.Results
	if len(stay.Ops) > 1 || stay.Breaks() || len(results) > 0 {
		s.reshape = true
		op = onlyArm(op, k)
	} else {
		stay = nil
	}
	s.regions(op)
	s.keep(op)
	if stay != nil {
		s.splice(stay, results)
	}
}

// onlyArm returns a branch without results that takes over arm k of op.
func onlyArm(op *ir.Op, k int) *ir.Op {
	branch := &ir.Op{Code: ir.If, Flags: op.Flags, Args: []*ir.Value{op.Args[0]}, Pos: op.Pos}
	for i, arm := range op.Regions {
		if i != k {
			arm = &ir.Block{}
			arm.Append(&ir.Op{Code: ir.Yield, Pos: op.Pos})
		}
		branch.AddRegion(arm)
	}
	return branch
}

// join finishes a branch whose arms have been simplified.
func (s *simplifier) join(op *ir.Op) {
	if slices.ContainsFunc(op.Regions, (*ir.Block).Breaks) || slices.ContainsFunc(op.Regions, alwaysFaults) {
		s.reshape = true
		s.keep(op)
		return
	}
	then, otherwise := op.Regions[0].Terminator().Args, op.Regions[1].Terminator().Args
	if s.speculates(op) {
		s.sweep(op.Regions[0].Work())
		s.sweep(op.Regions[1].Work())
		for k, v := range op.Results {
			s.replace(op.Results[k:k+1], s.value(ir.Select, v.Type, op.Args[0], s.resolve(then[k]), s.resolve(otherwise[k])))
		}
		return
	}
	if k := s.onlyChecks(op); k >= 0 {
		s.checkUnless(op, k)
		return
	}
	s.keep(op)
	for k := range op.Results {
		if then[k] == otherwise[k] {
			s.replace(op.Results[k:k+1], then[k])
		}
	}
}

// speculates reports whether both arms of op should always run. Cleaning allows
// that only for && and ||, which no derivative flows through.
func (s *simplifier) speculates(op *ir.Op) bool {
	for k, v := range op.Results {
		if s.mode == tidying || v.Type == ir.Ptr || v.Type.IsVector() {
			return false
		}
		logical := v.Type == ir.Bool && slices.ContainsFunc(op.Regions, func(arm *ir.Block) bool { return arm.Terminator().Args[k].IsConst() })
		if !logical && (s.mode <= pinning || fromCarriedFloat(op.Args[0], 4)) {
			return false
		}
	}
	return len(op.Results) > 0 && !op.Has(ir.Unlikely) && cost(op.Regions[0].Work())+cost(op.Regions[1].Work()) <= maxSpeculation
}

// fromCarriedFloat reports whether v depends on a float that a serial loop carries,
// as in "if v > best". Such a branch predicts well, while a select would make
// each iteration wait for the last.
func fromCarriedFloat(v *ir.Value, depth int) bool {
	if v.Def == nil {
		return v.Type.IsFloat() && !v.IsConst() && (v.Block().Parent.Code == ir.For || v.Block().Parent.Code == ir.Loop)
	}
	return depth > 0 && v.Def.IsPure() && slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return fromCarriedFloat(arg, depth-1) })
}

// cost estimates the cycles that ops waste if they run in vain.
func cost(ops []*ir.Op) int {
	total := 0
	for _, op := range ops {
		if total++; !op.Code.IsArithmetic() || op.Code == ir.Sqrt || op.Code == ir.Div || op.Code == ir.Rem {
			return maxSpeculation + 1
		}
	}
	return total
}

// onlyChecks returns which arm of op holds a Check, if op does nothing else, or -1.
func (s *simplifier) onlyChecks(op *ir.Op) int {
	for k, arm := range op.Regions {
		ops := arm.Work()
		if n := len(ops) - 1; s.mode == optimizing && len(op.Results) == 0 && len(op.Regions[1-k].Ops) == 1 &&
			n >= 0 && ops[n].Code == ir.Check && cost(ops[:n]) <= maxSpeculation {
			return k
		}
	}
	return -1
}

func (s *simplifier) scope(op *ir.Op) {
	if op.Has(ir.Associative) && s.mode <= pinning {
		s.regions(op)
		s.keep(op)
		return
	}
	s.replace(op.Body().Params, op.Args...)
	op.Args, op.Body().Params, op.Flags = nil, nil, 0
	if breaksLast(op.Body().Ops, op, maxNesting-s.depth()) {
		s.breaksToYields(op.Body(), op)
		s.splice(op.Body(), op.Results)
		return
	}
	s.regions(op)
	s.keep(op)
	s.reshape = s.reshape || breaksLast(op.Body().Ops, op, maxNesting-s.depth())
}

// leaves reports whether a Break within op has the given target.
func leaves(op, target *ir.Op) bool {
	return op.Contains(func(inner *ir.Op) bool { return inner.Target == target })
}

// breaksLast reports whether each Break to scope in ops can be made the last
// thing that scope does, without copying code or nesting deeper than room.
func breaksLast(ops []*ir.Op, scope *ir.Op, room int) bool {
	for i, op := range ops {
		if !leaves(op, scope) {
			continue
		}
		rest := ops[i+1:]
		if op.Code != ir.If || room <= 0 || len(rest) > 1 && !slices.ContainsFunc(op.Regions, (*ir.Block).Breaks) {
			return false
		}
		return !slices.ContainsFunc(op.Regions, func(arm *ir.Block) bool { return !breaksLast(continued(arm, rest), scope, room-1) })
	}
	return true
}

// continued returns the operations that run from the start of arm, if rest follows its branch.
func continued(arm *ir.Block, rest []*ir.Op) []*ir.Op {
	switch {
	case arm.Breaks():
		return arm.Ops
	case len(arm.Ops) == 1:
		return rest
	}
	return append(arm.Work(), rest...)
}

// breaksToYields makes b, which satisfies breaksLast, yield the results of scope.
func (s *simplifier) breaksToYields(b *ir.Block, scope *ir.Op) {
	i := slices.IndexFunc(b.Ops, func(op *ir.Op) bool { return leaves(op, scope) })
	if i < 0 {
		if end := b.Terminator(); end.Target == scope {
			end.Code, end.Target = ir.Yield, nil
		}
		return
	}
	old, rest := b.Ops[i], b.Ops[i+1:]
	branch := &ir.Op{Code: ir.If, Flags: old.Flags, Args: old.Args, Pos: old.Pos}
	for _, arm := range old.Regions {
		joined := &ir.Block{Ops: arm.Ops}
		if !arm.Breaks() {
			joined.Ops = continued(arm, s.following(rest, old.Results, arm.Terminator().Args))
		}
		branch.AddRegion(joined)
		s.breaksToYields(joined, scope)
	}
	for _, v := range scope.Results {
		s.f.AddResult(branch, v.Type).Name = v.Name
	}
	b.Ops = append(b.Ops[:i:i], branch, &ir.Op{Code: ir.Yield, Args: slices.Clone(branch.Results), Pos: old.Pos})
}

// following returns rest, which follows a branch, for use at the end of an arm
// that yields values. Only a lone terminator is ever needed by both arms.
func (s *simplifier) following(rest []*ir.Op, results, values []*ir.Value) []*ir.Op {
	if len(rest) > 1 {
		s.replace(results, values...)
		return rest
	}
	end := *rest[0]
	end.Args = slices.Clone(end.Args)
	for i, arg := range end.Args {
		if k := slices.Index(results, s.resolve(arg)); k >= 0 {
			end.Args[i] = values[k]
		}
	}
	return []*ir.Op{&end}
}
