package patterns

// This file handles a selection that starts itself:
//
//	if i == 0 || v > m { m = v }  =>  m = x[0]; ... if v > m { m = v }
//
// The first iteration still runs in the loop. It finds its own values there, so
// it makes no difference whether it takes them again.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// startSelection is a normalisation.
func startSelection(b *ir.Builder, l *loop) (results state, ok bool) {
	for _, branch := range l.Body().Ops {
		if branch.Code != ir.If || l.writes != nil {
			continue
		}
		first, slots := l.firstTest(branch.Args[0]), l.replacedBy(branch)
		if first == nil || slots == nil || !l.isOnlyTested(slots, branch) {
			continue
		}
		initial := b.If(b.Lt(l.Args[0], l.Args[1]), func() state {
			cloner := ir.NewCloner(b)
			cloner.Bind(l.Body().Params, append(state{l.Args[0]}, l.initial()...)...)
			for _, op := range l.dominators(branch) {
				cloner.Op(op)
			}
			return cloner.Inline(branch.Regions[0])
		}, func() state { return ir.Pick(l.initial(), slots) })
		ir.Place(l.initial(), slots, initial)
		first.Args[slices.IndexFunc(first.Args, l.isFirstIteration)] = l.f.Bool(false)
		return ir.NewCloner(b).Op(l.Op).Results, true
	}
	return nil, false
}

func (l *loop) isFirstIteration(v *ir.Value) bool {
	return v.Is(ir.Eq) && v.Arg(0) == l.Index() && v.Arg(1) == l.Args[0]
}

// firstTest returns the operation that makes cond "i == lo || rest", if rest can run for lo too.
func (l *loop) firstTest(cond *ir.Value) *ir.Op {
	op := cond.Def
	switch {
	case op == nil || !slices.ContainsFunc(op.Args, l.isFirstIteration):
		return nil
	case op.Code == ir.Or:
		return op
	case op.Code != ir.If || len(op.Results) != 1 || len(op.Regions[0].Ops) != 1 || !l.edges[cond][0].from.IsInt(1):
		return nil
	case op.Contains(func(inner *ir.Op) bool { return inner.Code.OwnEffects()&^ir.Reads != 0 && !l.alwaysPasses(inner) }):
		return nil
	}
	return op
}

// replacedBy returns the variables that are a branch's results, if its first arm
// gives them new values and its second keeps them.
func (l *loop) replacedBy(branch *ir.Op) (slots []int) {
	for _, v := range branch.Results {
		slot, edges := slices.Index(l.yields(), v), l.edges[v]
		if slot < 0 || len(edges) != 2 || l.uses[edges[0].from] != nil || edges[1].from != l.params()[slot] {
			return nil
		}
		slots = append(slots, slot)
	}
	return slots
}

// isOnlyTested reports whether the variables' old values decide nothing but the branch.
func (l *loop) isOnlyTested(slots []int, branch *ir.Op) bool {
	variables, cond := setOf(slots...), branch.Args[0]
	for op := range l.Nested() {
		observes := op.Code != ir.Yield && !op.IsPure() && l.usedBy(op.Args...).meets(variables)
		if op != branch && (observes || slices.Contains(op.Args, cond)) {
			return false
		}
	}
	for slot, v := range l.yields() {
		if !variables.has(slot) && l.uses[v].meets(variables) {
			return false
		}
	}
	return len(branch.Regions[1].Ops) == 1
}
