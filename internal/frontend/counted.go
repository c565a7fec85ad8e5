package frontend

// This file turns a three-clause loop into a For. It reads the lowered body,
// not the syntax, so "for len(p) >= 8 { ...; p = p[8:] }" counts as well as
// "for i := 0; i < n; i++". The condition must compare an induction variable
// with a bound that nothing in the body can change.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// count emits loop as a For, or else says what prevents it.
func (l *lowering) count(loop *forLoop) (obstacle string) {
	const noCounter = "its condition does not compare a steadily stepped integer with a fixed bound; write it as i := lo; i < hi; i++ and leave i and hi alone in the body"
	cond := loop.cond
	if cond == nil || !loop.repeats || !cond.Is(ir.Lt) && !cond.Is(ir.Le) && !cond.Is(ir.Ne) || !cond.Arg(0).Type.IsInt() {
		return noCounter
	}
	fixed, varying, ok := splitHead(loop)
	if !ok {
		return noCounter
	}
	parallel, clashes := l.frame.directives.parallel[loop.stmt], l.clashes(loop.block, fixed)
	if slices.ContainsFunc(clashes, func(c clash) bool { return !parallel || !c.isTestable() }) {
		return "the body may store to the memory that the bound is read from; copy the bound to a variable before the loop"
	}
	l.Block.Append(fixed...) // the first test runs these in any case
	loop.block.Ops = append(varying, loop.block.Ops[loop.test:]...)
	loop.test = len(varying)

	l.at(loop.stmt.Pos())
	v, ok := l.findInduction(loop)
	if !ok {
		return noCounter
	}
	c, ok := l.countTrips(v.progression, hasExit(loop))
	if !ok || !c.exact.IsInt(1) && !parallel && loop.block.HasLoop() {
		return "its variable wraps around before the condition fails; use a wider type, or step towards the bound"
	}
	irregular := l.Not(c.exact)
	for _, each := range clashes {
		irregular = l.Or(irregular, l.overlapTest(each))
	}
	start := len(l.Block.Ops)
	l.branchWith(ir.Unlikely, irregular, func() {
		exit := l.openJoin(ir.Loop)
		l.emitLoop(exit, l.lowerFor(loop.stmt, loop.label, exit).loopBody)
	}, func() { l.emitCounted(loop, v, c) })
	l.closeScope(loop.exit, start)
	return ""
}

// splitHead divides the operations before the loop's test into those that give
// the same in every iteration, if memory does not change, and the others.
func splitHead(loop *forLoop) (fixed, varying []*ir.Op, ok bool) {
	varies := map[*ir.Value]bool{}
	for _, param := range loop.block.Params {
		varies[param] = true
	}
	for _, op := range loop.block.Ops[:loop.test] {
		switch {
		case op.Effects()&(ir.Writes|ir.Jumps|ir.Allocates) != 0:
			return nil, nil, false
		case !slices.ContainsFunc(op.Inputs(), func(v *ir.Value) bool { return varies[v] }):
			fixed = append(fixed, op)
		case op.IsPure():
			varying, varies[op.Result()] = append(varying, op), true
		default:
			return nil, nil, false
		}
	}
	return fixed, varying, true
}

// hasExit reports whether a jump or a call of panic leaves the loop, its test apart.
func hasExit(loop *forLoop) bool {
	inside := map[*ir.Op]bool{}
	for op := range (&ir.Block{Ops: loop.block.Ops[loop.test+1:]}).All() {
		if inside[op] = true; op.Code == ir.Break && !inside[op.Target] || isCallOfPanic(op) {
			return true
		}
	}
	return false
}

// A linear is a parameter of a loop's body, perhaps negated, plus a value from before the loop.
type linear struct {
	param   *ir.Value
	negated bool
	rest    *ir.Value
}

// An induction is the side of the loop's condition that varies.
type induction struct {
	linear
	progression
	index int // of the parameter
}

func (l *lowering) findInduction(loop *forLoop) (v induction, ok bool) {
	a := &loopAnalysis{lowering: l, body: loop.block, before: map[*ir.Value]*ir.Value{}}
	side, bound := loop.cond.Arg(0), loop.cond.Arg(1)
	if v.descending = a.invariant(side) != nil; v.descending {
		side, bound = bound, side
	}
	v.test, v.bound = loop.cond.Def.Code, a.invariant(bound)
	if v.linear, ok = a.linear(side); !ok || v.bound == nil {
		return v, false
	}
	v.index = slices.Index(loop.block.Params, v.param)
	next, ok := a.linear(loop.block.Terminator().Args[v.index])
	if !ok || next.param != v.param || next.negated {
		return v, false
	}
	v.first, v.step = l.Add(l.negateIf(v.negated, loop.initial[v.index]), v.rest), l.negateIf(v.negated, next.rest)
	return v, true
}

func (l *lowering) negateIf(negate bool, v *ir.Value) *ir.Value {
	if negate {
		return l.Apply(ir.Neg, v)
	}
	return v
}

// A loopAnalysis looks at the values of a body, and emits code before the loop.
type loopAnalysis struct {
	*lowering
	body   *ir.Block
	before map[*ir.Value]*ir.Value
}

// invariant returns v as computed before the loop, or nil if it may vary.
func (a *loopAnalysis) invariant(v *ir.Value) *ir.Value {
	if v.Block() != a.body {
		return v
	}
	if hoisted, seen := a.before[v]; seen || v.Def == nil || !v.Def.Code.IsArithmetic() {
		return hoisted
	}
	a.before[v] = nil
	args := make([]*ir.Value, len(v.Def.Args))
	for i, arg := range v.Def.Args {
		if args[i] = a.invariant(arg); args[i] == nil {
			return nil
		}
	}
	a.before[v] = a.Value(v.Def.Code, v.Type, args...)
	return a.before[v]
}

func (a *loopAnalysis) linear(v *ir.Value) (linear, bool) {
	switch {
	case v.Block() != a.body:
		return linear{}, false
	case v.Def == nil:
		return linear{param: v, rest: a.Func.Zero(v.Type)}, true
	case !v.Is(ir.Add) && !v.Is(ir.Sub):
		return linear{}, false
	}
	if y := a.invariant(v.Arg(1)); y != nil {
		x, ok := a.linear(v.Arg(0))
		if ok {
			x.rest = a.Apply(v.Def.Code, x.rest, y)
		}
		return x, ok
	}
	x := a.invariant(v.Arg(0))
	if x == nil {
		return linear{}, false
	}
	y, ok := a.linear(v.Arg(1))
	if ok {
		y.rest, y.negated = a.Apply(v.Def.Code, x, y.rest), y.negated != v.Is(ir.Sub)
	}
	return y, ok
}

// emitCounted removes the test and the induction variable from the body, which
// derives that variable from the counter of a For instead.
func (l *lowering) emitCounted(loop *forLoop, v induction, c counting) {
	block, variable := loop.block, loop.cells[v.index]
	variableAt := func(counter *ir.Value) *ir.Value {
		return l.negateIf(v.negated, l.Sub(c.term(counter), v.rest))
	}
	ops, end := slices.Delete(block.Ops, loop.test, loop.test+1), v.index+1
	loop.exit.edges = loop.exit.edges[1:]
	yield := ops[len(ops)-1]
	yield.Args, block.Params = slices.Delete(yield.Args, v.index, end), slices.Delete(block.Params, v.index, end)
	loop.cells, loop.initial = slices.Delete(loop.cells, v.index, end), slices.Delete(loop.initial, v.index, end)

	block.Ops = nil
	var derived *ir.Value
	l.inBlock(block, func() { derived = variableAt(l.Func.AddParam(block, ir.I64)) })
	derived.Name, block.Ops = variable.name, append(block.Ops, ops...)
	block.Replace([]*ir.Value{v.param}, derived)
	l.replaceInEdges(v.param, derived)

	l.emitFor(loop.stmt, c.lo, c.hi, variable.name, loop.loopBody)
	l.set(variable, variableAt(l.Max(c.lo, c.hi)))
}

// replaceInEdges reaches the uses of a value that are not operands yet.
func (l *lowering) replaceInEdges(old, with *ir.Value) {
	for _, j := range l.open {
		for _, e := range j.edges {
			for i, c := range e.changes {
				if c.atom == old {
					e.changes[i].atom = with
				}
			}
		}
	}
}
