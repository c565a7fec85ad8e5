package patterns

// This file adds a variable to a chain. It passes through the same joins as the
// others, so it can record when and whether they were last given new values.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A shadow is the new variable.
type shadow struct {
	*chain
	slot int
	of   map[*ir.Value]*ir.Value // its version, by the chain's
}

// addShadow declares the variable, in the loop and at the joins. The caller
// gives it versions at the chain's other steps, and then connects it.
func (c *chain) addShadow(t ir.Type, name string) *shadow {
	s := &shadow{chain: c, slot: len(c.Results), of: map[*ir.Value]*ir.Value{}}
	c.Args = append(c.Args, c.f.Zero(t))
	c.f.AddResult(c.Op, t)
	s.of[c.params()[c.slots[0]]] = c.f.AddParam(c.Body(), t)
	for _, v := range c.joins {
		switch {
		case s.of[v] != nil:
		case v.Is(ir.For):
			s.addToFor(v.Def, slices.Index(v.Def.Results, v), t)
		case v.Def != nil:
			s.of[v] = c.f.AddResult(v.Def, t)
		case v.Block().Parent.Code == ir.For:
			s.addToFor(v.Block().Parent, slices.Index(v.Block().Params, v)-1, t)
		default:
			s.of[v] = c.f.AddParam(v.Block(), t)
		}
	}
	for _, v := range s.of {
		v.Name = name
	}
	return s
}

// addToFor declares a parameter and a result, which share their edges.
func (s *shadow) addToFor(op *ir.Op, at int, t ir.Type) {
	s.of[op.Body().Params[1+at]], s.of[op.Results[at]] = s.f.AddParam(op.Body(), t), s.f.AddResult(op, t)
}

// connect fills in the edges. Those that bring new values bring what fresh emits.
func (s *shadow) connect(fresh func(b *ir.Builder, o offer) *ir.Value) {
	type passage struct {
		edge
		at int
	}
	done := map[passage]bool{}
	bring := func(e edge, at int) {
		if done[passage{e, at}] {
			return
		}
		done[passage{e, at}] = true
		v := s.of[e.from]
		switch {
		case v != nil:
		case s.isUnreachable(e.op):
			v = s.f.Zero(s.Results[s.slot].Type)
		default:
			o := s.offers[slices.IndexFunc(s.offers, func(o offer) bool { return e == edge{o.edge, o.values[0]} })]
			s.f.Before(e.op, func(b *ir.Builder) { v = fresh(b, o) })
		}
		e.op.Args = append(e.op.Args, v)
	}
	for _, v := range s.joins {
		for _, e := range s.edges[v] {
			bring(e, placeOf(v))
		}
	}
	bring(edge{s.Body().Terminator(), s.yields()[s.slots[0]]}, 0)
}

// placeOf returns where a join stands among those that the same edges fill.
func placeOf(v *ir.Value) int {
	if v.Def != nil {
		return slices.Index(v.Def.Results, v)
	}
	_, params := v.Block().Parent.Carried()
	return slices.Index(params, v)
}
