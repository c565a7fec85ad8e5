package patterns

// This file recognises "all" and "any", which have too many spellings to
// match. An iteration is one of four functions of a boolean p. If it keeps false
// false, then it is p && x, where x is what it makes of true; likewise for ||.

import "github.com/weft-go/weft/internal/ir"

// traceLogic reports whether the chain's one boolean is a conjunction or a disjunction.
func (c *chain) traceLogic() bool {
	param, yield := c.params()[c.slots[0]], c.yields()[c.slots[0]]
	for _, code := range []ir.Code{ir.And, ir.Or} {
		settled := c.f.Bool(code == ir.Or)
		e := evaluation{chain: c, settled: settled, known: map[*ir.Value]*ir.Value{param: settled}}
		if yield != param && e.value(yield) == settled && !e.refuted {
			c.step, c.selects = step{kind: arithmetic, code: code}, true
			return true
		}
	}
	return false
}

// An evaluation folds booleans, given that the variable is settled.
type evaluation struct {
	*chain
	settled *ir.Value
	known   map[*ir.Value]*ir.Value // a constant, or nil if it may be either
	refuted bool                    // an inner loop does not keep its copy of the variable settled
}

func (e *evaluation) value(v *ir.Value) *ir.Value {
	if v.IsConst() {
		return v
	}
	result, ok := e.known[v]
	if ok || v.Type != ir.Bool || !e.touches(v) {
		return result
	}
	switch {
	case v.Def == nil && v.Block().Parent.IsLoop():
		e.known[v] = e.settled // by induction
		result = e.agreed(e.edges[v])
		e.refuted = e.refuted || result != e.settled
	case e.edges[v] != nil:
		result = e.agreed(filter(e.edges[v], func(in edge) bool { return e.reachable(in.op) }))
	case v.Def != nil && v.Def.Code.IsArithmetic():
		args := make([]*ir.Value, len(v.Def.Args))
		for i, arg := range v.Def.Args {
			if args[i] = e.value(arg); args[i] == nil {
				args[i] = arg
			}
		}
		if folded := e.f.Fold(v.Def.Code, ir.Bool, args); folded != nil && folded.IsConst() {
			result = folded
		}
	}
	e.known[v] = result
	return result
}

// agreed returns the constant that all the edges bring.
func (e *evaluation) agreed(edges []edge) (result *ir.Value) {
	for i, in := range edges {
		v := e.value(in.from)
		if v == nil || i > 0 && v != result {
			return nil
		}
		result = v
	}
	return result
}

// reachable reports whether no enclosing branch is known to go the other way.
func (e *evaluation) reachable(op *ir.Op) bool {
	for ; op.Parent() != e.Op; op = op.Parent() {
		if branch := op.Parent(); branch.Code == ir.If {
			if cond := e.value(branch.Args[0]); cond != nil && branch.Regions[cond.Bits] == op.Block {
				return false
			}
		}
	}
	return true
}
