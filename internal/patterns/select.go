package patterns

// This file recognises "if x > m { m, payload = x, y }" in any spelling. The
// branches, continues and boolean operators that lead to a join become one
// decision tree. Wherever the tree tests the key, the test must compare it with
// some x, one side must keep the state, and the other must keep it or take x.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A decision is a test with what follows it, or else the edge that is taken.
// A nil decision is a path that this file cannot follow.
type decision struct {
	test    *ir.Value
	yes, no *decision
	edge    *ir.Op
}

// maxConditionDepth bounds how far a condition is taken apart, as a shared
// operand is expanded once for each use.
const maxConditionDepth = 8

// decide returns the tree that picks the edge to an If's or Scope's results.
// Each edge becomes what leaf makes of it.
func (c *chain) decide(join *ir.Op, depth int, leaf func(edge *ir.Op) *decision) *decision {
	if join.Code != ir.If && join.Code != ir.Scope {
		return nil
	}
	d := decider{chain: c, join: join, depth: depth, leaf: leaf, after: map[*ir.Op]*decision{}}
	return d.enter(join)
}

type decider struct {
	*chain
	join  *ir.Op
	depth int
	leaf  func(edge *ir.Op) *decision
	after map[*ir.Op]*decision // what follows each If and Scope within join
}

func (d decider) enter(op *ir.Op) *decision {
	switch op.Code {
	case ir.If:
		return d.branch(op.Args[0], d.block(op.Regions[0]), d.block(op.Regions[1]), d.depth)
	case ir.Scope:
		return d.block(op.Body())
	}
	return nil
}

func (d decider) block(b *ir.Block) (next *decision) {
	end, left := b.Terminator(), b.Parent
	if end.Code == ir.Break {
		left = end.Target
	}
	if next = d.after[left]; left == d.join {
		next = d.leaf(end)
	}
	for _, op := range slices.Backward(b.Ops) {
		if op.Regions != nil && op.Effects()&ir.Jumps != 0 {
			d.after[op] = next
			next = d.enter(op)
		}
	}
	return next
}

// branch returns "if cond yes else no", with cond taken apart down to the tests of the key.
func (c *chain) branch(cond *ir.Value, yes, no *decision, depth int) *decision {
	switch {
	case cond.IsInt(1):
		return yes
	case cond.IsInt(0):
		return no
	case !c.touches(cond) || depth == maxConditionDepth:
	case cond.Is(ir.Not):
		return c.branch(cond.Arg(0), no, yes, depth+1)
	case cond.Is(ir.And):
		return c.branch(cond.Arg(0), c.branch(cond.Arg(1), yes, no, depth+1), no, depth+1)
	case cond.Is(ir.Or):
		return c.branch(cond.Arg(0), yes, c.branch(cond.Arg(1), yes, no, depth+1), depth+1)
	case cond.Is(ir.Select):
		return c.branch(cond.Arg(0), c.branch(cond.Arg(1), yes, no, depth+1), c.branch(cond.Arg(2), yes, no, depth+1), depth+1)
	case cond.Is(ir.If), cond.Is(ir.Scope):
		at := slices.Index(cond.Def.Results, cond)
		return c.decide(cond.Def, depth+1, func(edge *ir.Op) *decision { return c.branch(edge.Args[at], yes, no, depth+1) })
	}
	return &decision{test: cond, yes: yes, no: no}
}

// frontier lists where the tree ends or first tests the chain's variables.
func (c *chain) frontier(root *decision) (ends []*decision) {
	seen := map[*decision]bool{}
	var visit func(*decision)
	visit = func(d *decision) {
		switch {
		case seen[d]:
		case d != nil && d.test != nil && !c.touches(d.test):
			visit(d.yes)
			visit(d.no)
		default:
			ends = append(ends, d)
		}
		seen[d] = true
	}
	visit(root)
	return ends
}

// followSelection accepts a join that the chain's own variables steer.
func (c *chain) followSelection(join *ir.Op, arrivals map[*ir.Op]state) bool {
	c.selects = true
	tree := c.decide(join, 0, func(edge *ir.Op) *decision { return &decision{edge: edge} })
	return all(c.frontier(tree), func(d *decision) bool {
		if d != nil && d.test == nil {
			return c.follow(arrivals[d.edge])
		}
		return d != nil && c.followContest(d, arrivals)
	})
}

// followContest accepts a comparison of the key with a challenger.
func (c *chain) followContest(d *decision, arrivals map[*ir.Op]state) bool {
	if !d.test.Is(ir.Lt) && !d.test.Is(ir.Le) {
		return false
	}
	key, challenger, code := d.test.Arg(0), d.test.Arg(1), ir.Max
	if c.touches(challenger) {
		key, challenger, code = challenger, key, ir.Min
	}
	s := step{kind: selection, code: code, lastWins: d.test.Is(ir.Le)}
	won, lost := c.frontier(d.yes), c.frontier(d.no)
	current := kept(lost, arrivals, key)
	if current == nil { // the challenger is taken if the test fails, as it does on NaN
		won, current = lost, kept(won, arrivals, key)
		s.code, s.lastWins, s.takesNaN = ir.Min+ir.Max-code, !s.lastWins, key.Type.IsFloat()
	}
	if current == nil || c.touches(challenger) || !all(won, func(end *decision) bool {
		return end != nil && end.test == nil && c.keepsOrTakes(offer{end.edge, arrivals[end.edge], current}, challenger)
	}) {
		return false
	}
	if len(c.slots) == 1 && key.Type.IsInt() { // tied integers cannot be told apart
		s = step{kind: arithmetic, code: s.code}
	}
	return c.claim(s) && c.follow(current)
}

// keepsOrTakes accepts what an edge brings once the challenger has won.
// Further conditions may still leave the state as it is.
func (c *chain) keepsOrTakes(o offer, challenger *ir.Value) bool {
	lead := o.values[0]
	switch {
	case slices.Equal(o.values, o.current):
		return true
	case !c.touches(o.values...):
		c.offers = append(c.offers, o)
		return c.sameValue(lead, challenger)
	case c.versions[lead] != nil || !lead.Is(ir.If) && !lead.Is(ir.Scope):
		return false
	}
	c.versions[lead] = state{} // so that no other path can claim it as a version
	arrivals, steered := c.enterJoin(o.values)
	return arrivals != nil && !steered && all(c.edges[lead], func(e edge) bool {
		return c.keepsOrTakes(offer{e.op, arrivals[e.op], o.current}, challenger)
	})
}

// kept returns the state that all the ends bring, if its key is the given one.
func kept(ends []*decision, arrivals map[*ir.Op]state, key *ir.Value) (s state) {
	for _, end := range ends {
		if end == nil || end.test != nil || arrivals[end.edge][0] != key || s != nil && !slices.Equal(s, arrivals[end.edge]) {
			return nil
		}
		s = arrivals[end.edge]
	}
	return s
}
