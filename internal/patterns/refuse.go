package patterns

// This file holds what a //weft:parallel loop may not do, and what to do instead.

import (
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// checkSearch allows a way out of the loop only to a search, which changes nothing.
func checkSearch(op *ir.Op) error {
	writesOutside := func(inner *ir.Op) bool {
		return inner.Code.OwnEffects()&ir.Writes != 0 && (!inner.Args[0].Is(ir.Alloc) || !op.Defines(inner.Args[0]))
	}
	if len(op.Results) == 0 && !op.Contains(writesOutside) {
		return nil
	}
	for exit := range op.Nested() {
		if exit.Code == ir.Break && !op.Encloses(exit.Target.Block) {
			return ir.Errorf(exit.Pos, "leaving the //weft:parallel loop at line %d makes later iterations depend on this one: "+
				"set a flag and test it after the loop, or remove //weft:parallel", op.Pos.Line)
		}
	}
	return nil
}

// checkChains requires a reduction or a scan of each chain, and an order in which to compute them.
func (l *loop) checkChains(chains []*chain) error {
	for _, c := range chains {
		switch {
		case c.broken:
			return l.dependence(c, "in a way that is neither a reduction nor a scan",
				"update it with just one of + - * min max & | ^ && ||, a comparison such as if v > m { m = v }, or a //weft:associative function")
		case c.read && c.step.kind == assignment && slices.ContainsFunc(c.assigns, l.Defines):
			return l.dependence(c, "and is read there", "compute it afresh in each iteration")
		}
	}
	var ready set
	for waiting := slices.Clone(chains); len(waiting) > 0; {
		next := filter(waiting, func(c *chain) bool { return ready.covers(c.inputs) })
		if next == nil {
			return l.dependence(waiting[0], "and "+l.names(waiting)+" depend on each other",
				"update them together with a //weft:associative function")
		}
		ready = ready.union(setOf(slotsOf(next)...))
		waiting = slices.DeleteFunc(waiting, func(c *chain) bool { return ready.covers(c.variables) })
	}
	return nil
}

func (l *loop) dependence(c *chain, how, remedy string) error {
	return ir.Errorf(l.Pos, "%s passes from one iteration of this //weft:parallel loop to the next %s: %s, or remove //weft:parallel",
		l.names([]*chain{c}), how, remedy)
}

// obstacle says why a valid chain must still run in source order, if it must.
func (l *loop) obstacle(c *chain, withScans bool) string {
	name := l.names([]*chain{c})
	switch {
	case slices.Contains(ir.Types(ir.Pick(l.Results, c.slots)), ir.Ptr):
		return name + " may refer to different arrays; keep an index instead"
	case c.step.takesNaN && (withScans || l.writes != nil):
		return "a NaN would restart " + name + "; write the comparison as if v > m { m = v }, or use min or max"
	case c.calls != nil && (c.calls[0].Effects()&^ir.Spins != 0 || slices.ContainsFunc(c.calls[0].Captures(), l.Defines)):
		return "the function that updates " + name + " can panic, or uses more than its two operands"
	}
	return ""
}

// names spells the chains' variables as the source does.
func (l *loop) names(chains []*chain) string {
	var names []string
	for _, slot := range slotsOf(chains) {
		if name := l.params()[slot].Name; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return "a variable"
	}
	return strings.Join(names, ", ")
}
