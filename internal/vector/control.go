package vector

// This file widens control flow. When some lanes break and others go on, the
// first are turned off and their results are set aside until the last lane is
// out. The mask and those results are the state, which every real branch and
// loop then hands on.

import (
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
)

// An exit gathers the lanes that have left a divergent Scope or Loop.
type exit struct {
	target *ir.Op
	values []*ir.Value // the mask of those lanes, then their results
}

func (w *widener) state() []*ir.Value {
	if len(w.exits) == 0 {
		return nil
	}
	state := one(w.mask)
	for _, e := range w.exits {
		state = append(state, e.values...)
	}
	return state
}

// takeState sets the state from the end of values, and returns the rest.
func (w *widener) takeState(values []*ir.Value) []*ir.Value {
	n := len(values) - len(w.state())
	if state := values[n:]; len(state) > 0 {
		w.mask, state = state[0], state[1:]
		for _, e := range w.exits {
			e.values, state = state[:len(e.values)], state[len(e.values):]
		}
	}
	return values[:n]
}

func (w *widener) withState(values []*ir.Value) []*ir.Value { return slices.Concat(values, w.state()) }

func (w *widener) zeros(types []ir.Type) []*ir.Value {
	zeros := make([]*ir.Value, len(types))
	for i, t := range types {
		zeros[i] = w.Func.Zero(t)
	}
	return zeros
}

func (w *widener) noLanes() *ir.Value { return w.Func.Zero(w.mask.Type) }

// ops widens the rest of a block, and returns its yields as the given types.
func (w *widener) ops(ops []*ir.Op, types []ir.Type) []*ir.Value {
	for i, op := range ops {
		switch {
		case op.Code == ir.Yield:
			return w.as(types, op.Args)
		case op.Code == ir.Break:
			w.leave(op, w.mask)
		case !w.nonEmpty && w.needsALane(op):
			return w.ifAnyLane(ops[i:], types, 0)
		default:
			w.op(op)
		}
	}
	return w.zeros(types)
}

// needsALane reports whether op must not run when all lanes are off: a scalar
// load might fault, and a loop on meaningless values might never end.
func (w *widener) needsALane(op *ir.Op) bool {
	return op.Code.IsLoop() || w.isScalar(op) && !op.IsPure() || op.IsAccess() && w.isPrivate(op.Args[0])
}

// branch emits a real If whose arms hand on the state.
func (w *widener) branch(cond *ir.Value, types []ir.Type, flags ir.Flags, arm func(k int) []*ir.Value) []*ir.Value {
	mask, state, nonEmpty := w.mask, w.state(), w.nonEmpty
	op := w.Emit(ir.If, slices.Concat(types, ir.Types(state)), cond)
	op.Flags = flags
	unchanged := true
	for k := range 2 {
		w.mask, w.nonEmpty = mask, nonEmpty
		w.takeState(state)
		w.Region(op, nil, func([]*ir.Value) []*ir.Value { return w.withState(arm(k)) })
		unchanged = unchanged && w.mask == mask
	}
	results := w.takeState(op.Results)
	if w.nonEmpty = nonEmpty && unchanged; unchanged {
		w.mask = mask
	}
	return results
}

func (w *widener) ifAnyLane(ops []*ir.Op, types []ir.Type, flags ir.Flags) []*ir.Value {
	return w.branch(w.Value(ir.Any, ir.Bool, w.mask), types, flags, func(k int) []*ir.Value {
		if w.nonEmpty = k == 0; w.nonEmpty {
			return w.ops(ops, types)
		}
		return w.zeros(types)
	})
}

func (w *widener) uniformIf(op *ir.Op) {
	types := w.typesOf(op.Results)
	w.bind(op.Results, w.branch(w.get(op.Args[0]), types, op.Flags, func(k int) []*ir.Value {
		return w.ops(op.Regions[k].Ops, types)
	}))
}

// skipCycles is the cost of an arm above which it pays to test whether any lane takes it.
const skipCycles = 10

// skippedArm returns the arm of a divergent If that is worth a branch of its own, if the other needs none; or -1.
func (w *widener) skippedArm(op *ir.Op) int {
	switch {
	case op.Effects()&ir.Jumps != 0:
		return -1
	case op.Has(ir.Unlikely):
		return 0
	}
	for k, arm := range op.Regions {
		if len(op.Regions[1-k].Work()) == 0 && !arm.IsUnlikely() && (cycles(arm) > skipCycles || slices.ContainsFunc(arm.Work(), w.needsALane)) {
			return k
		}
	}
	return -1
}

// skippingIf keeps the selects within the branch for one arm. They then cost nothing
// where no lane takes it, and where some do, a sum can stay in its register.
func (w *widener) skippingIf(op *ir.Op, skipped int) {
	types, cond := w.typesOf(op.Results), w.vector(op.Args[0])
	takes := []*ir.Value{cond, w.Not(cond)}
	outer, nonEmpty := w.mask, w.nonEmpty
	w.mask, w.nonEmpty = w.And(outer, takes[1-skipped]), false
	usual := w.ops(op.Regions[1-skipped].Ops, types)
	w.mask = w.And(outer, takes[skipped])
	w.bind(op.Results, w.branch(w.Value(ir.Any, ir.Bool, w.mask), types, op.Flags&ir.Unlikely, func(k int) []*ir.Value {
		if w.nonEmpty = k == 0; w.nonEmpty {
			return w.selectEarly(takes[skipped], w.ops(op.Regions[skipped].Ops, types), usual)
		}
		return usual
	}))
	w.mask, w.nonEmpty = outer, nonEmpty
}

// selectEarly is SelectAll with each select just after its operand, so that not all of those need a register at once.
func (w *widener) selectEarly(cond *ir.Value, then, otherwise []*ir.Value) []*ir.Value {
	selected := make([]*ir.Value, len(then))
	for k, v := range then {
		emit := func(b *ir.Builder) { selected[k] = b.Select(cond, v, otherwise[k]) }
		if v.Block() == w.Block && v.Def.Position() < len(w.Block.Ops)-1 {
			w.Func.After(v.Def, emit)
		} else {
			emit(w.Builder)
		}
	}
	return selected
}

func (w *widener) maskedIf(op *ir.Op) {
	types, cond := w.typesOf(op.Results), w.vector(op.Args[0])
	outer, nonEmpty, after := w.mask, w.nonEmpty, w.noLanes()
	var yields [][]*ir.Value
	for k, arm := range op.Regions {
		w.mask, w.nonEmpty = w.And(outer, cond), false
		if k == 1 {
			w.mask = w.And(outer, w.Not(cond))
		}
		var values []*ir.Value
		switch end := arm.Terminator(); {
		case end.Code == ir.Break && k == 0 && cycles(arm) <= skipCycles && !slices.ContainsFunc(arm.Work(), isImpure):
			w.ops(arm.Work(), nil)
			w.leave(end, outer)
		case cost.Runs(op, arm) == 0:
			values = w.ifAnyLane(arm.Ops, types, ir.Unlikely)
		case cycles(arm) > skipCycles && !op.Has(ir.Unlikely):
			values = w.ifAnyLane(arm.Ops, types, 0)
		default:
			values = w.ops(arm.Ops, types)
		}
		if arm.Terminator().Code == ir.Yield {
			yields, after = append(yields, values), w.Or(after, w.mask)
		}
	}
	results := w.zeros(types)
	for i := range results {
		if len(yields) > 0 {
			results[i] = w.Select(cond, yields[0][i], yields[len(yields)-1][i])
		}
	}
	w.bind(op.Results, results)
	if w.mask, w.nonEmpty = outer, nonEmpty; w.leaves(op) {
		w.mask, w.nonEmpty = after, false
	}
}

func isImpure(op *ir.Op) bool { return !op.IsPure() }

func cycles(b *ir.Block) (total float64) {
	for op := range b.All() {
		total += cost.Cycles(op)
	}
	return total
}

// leave breaks for the lanes that are on. It may also set the results of other
// lanes that have yet to leave, as those will overwrite them.
func (w *widener) leave(end *ir.Op, settable *ir.Value) {
	if target := w.targets[end.Target]; target != nil {
		w.Break(target, w.withState(w.as(ir.Types(target.Results), end.Args))...)
		return
	}
	w.arrive(w.exits[slices.IndexFunc(w.exits, func(e *exit) bool { return e.target == end.Target })], end.Args, settable)
}

func (w *widener) arrive(e *exit, results []*ir.Value, settable *ir.Value) {
	values := one(w.Or(e.values[0], w.mask))
	for i, v := range results {
		values = append(values, w.Select(settable, w.vector(v), e.values[1+i]))
	}
	e.values, w.mask, w.nonEmpty = values, w.noLanes(), false
}

// stopWhenEmpty ends a loop once all its lanes have left it.
func (w *widener) stopWhenEmpty(target *ir.Op) {
	if !w.Ended() {
		state := w.state()
		results := w.zeros(ir.Types(target.Results[:len(target.Results)-len(state)]))
		w.When(w.Not(w.Value(ir.Any, ir.Bool, w.mask)), func() { w.Break(target, slices.Concat(results, state)...) })
	}
}

// enter emits a copy of a For, Loop or Scope, whose body is handed the state.
func (w *widener) enter(op *ir.Op, results []ir.Type, lanesLeave bool, end func(copied *ir.Op)) []*ir.Value {
	initial, params := op.Carried()
	carried, mask := w.typesOf(params), w.mask
	args, yielded := w.as(carried, initial), results
	if op.Code.IsLoop() {
		args, yielded = w.withState(args), carried
	}
	paramTypes, head := ir.Types(args), len(op.Args)-len(initial)
	if op.Code == ir.For {
		args, paramTypes = slices.Concat(w.as(ir.Types(op.Args), op.Args[:head]), args), append([]ir.Type{ir.I64}, paramTypes...)
	}
	copied := w.Emit(op.Code, slices.Concat(results, ir.Types(w.state())), args...)
	if copied.Imm, copied.Name = op.Imm, op.Name; !w.divergent[op] {
		w.targets[op] = copied
	}
	nonEmpty := w.nonEmpty
	w.Region(copied, paramTypes, func(values []*ir.Value) []*ir.Value {
		if op.Code.IsLoop() {
			values = w.takeState(values)
		}
		if w.bind(op.Body().Params, values); !lanesLeave {
			w.mask = mask
		}
		yields := w.ops(op.Body().Ops, yielded)
		end(copied)
		return w.withState(yields)
	})
	values := w.takeState(copied.Results)
	if w.nonEmpty = nonEmpty && !lanesLeave; !lanesLeave {
		w.mask = mask
	}
	return values
}

// counted widens a For whose bounds are uniform; see normalize for the others.
func (w *widener) counted(op *ir.Op) {
	types := w.typesOf(op.Results)
	if !w.leaves(op) {
		w.bind(op.Results, w.enter(op, types, false, func(*ir.Op) {}))
		return
	}
	scope := w.Scope(slices.Concat(types, ir.Types(w.state())), func(scope *ir.Op) []*ir.Value {
		return w.withState(w.enter(op, types, true, func(*ir.Op) { w.stopWhenEmpty(scope) }))
	})
	w.bind(op.Results, w.takeState(scope.Results))
}

func (w *widener) breakable(op *ir.Op) {
	types, lanesLeave := w.typesOf(op.Results), w.leaves(op)
	stop := func(copied *ir.Op) {
		if op.Code == ir.Loop && (lanesLeave || w.divergent[op]) {
			w.stopWhenEmpty(copied)
		}
	}
	if !w.divergent[op] {
		w.bind(op.Results, w.enter(op, types, lanesLeave, stop))
		return
	}
	e := &exit{op, append(one(w.noLanes()), w.zeros(types)...)}
	mask, nonEmpty := w.mask, w.nonEmpty
	w.exits = append(w.exits, e)
	if op.Code == ir.Loop {
		w.enter(op, nil, true, stop)
	} else {
		w.bind(op.Body().Params, w.as(w.typesOf(op.Body().Params), op.Args))
		yields := w.ops(op.Body().Ops, types)
		w.arrive(e, yields, w.mask)
	}
	w.exits = w.exits[:len(w.exits)-1]
	w.bind(op.Results, e.values[1:])
	if w.mask, w.nonEmpty = mask, nonEmpty; lanesLeave {
		w.mask, w.nonEmpty = e.values[0], false
	}
}
