package randkernel

// This file keeps the variables, and finds things to read and to assign.

import (
	"fmt"
	"slices"
)

type variable struct {
	text     string // its name, or for a pointer, what it points to
	t        *typ
	level    int // how many loops enclose its declaration
	readOnly bool
	pending  bool     // its value has not been used yet
	aliases  []*array // the memory that it is in, if it is a pointer's target
}

func (g *generator) addVariable(text string, t *typ) *variable {
	v := &variable{text: text, t: t, level: len(g.loops), pending: true}
	g.vars = append(slices.Clip(g.vars), v)
	return v
}

// mayChange reports whether what was declared within so many loops may be
// assigned here.
func (g *generator) mayChange(level int) bool {
	return !slices.ContainsFunc(g.loops[min(level, len(g.loops)):], func(l *loop) bool { return l.independent })
}

// A place is something that can be assigned.
type place struct {
	text string
	t    *typ
}

// descend follows fields and elements of p down to a scalar, or to a want.
func (g *generator) descend(p place, want *typ) place {
	for p.t != want && p.t.isAggregate() {
		i := g.IntN(len(p.t.fields))
		if at := slices.Index(p.t.fields, want); at >= 0 && p.t.fields[i] != want {
			i = at
		}
		if p.t.class == structure {
			p.text += fmt.Sprint(".f", i)
		} else {
			p.text += "[" + g.subscript(dimension{extra: p.t.length}) + "]"
		}
		p.t = p.t.fields[i]
	}
	return p
}

func (t *typ) holds(part *typ) bool {
	return t == part || slices.ContainsFunc(t.fields, func(field *typ) bool { return field.holds(part) })
}

// read returns a part of p as a value of type t.
func (g *generator) read(p place, t *typ) string {
	for p.t != t && t.isAggregate() {
		i := slices.IndexFunc(p.t.fields, func(field *typ) bool { return field.holds(t) })
		p = g.descend(p, p.t.fields[i])
	}
	p = g.descend(p, t)
	return g.convert(p.text, p.t, t)
}

// leaf returns a variable, an element or a counter, as a value of type t.
func (g *generator) leaf(t *typ) string {
	variableOf := func(list []*variable, test func(*variable) bool) func() string {
		return func() string {
			v := find(g, list, func(v *variable) bool { return test(v) && (v.t.holds(t) || !t.isAggregate()) })
			if v == nil {
				return ""
			}
			v.pending = false
			return g.read(place{v.text, v.t}, t)
		}
	}
	sameType := func(v *variable) bool { return v.t.holds(t) }
	text := g.choose(
		choice{"", 12, variableOf(g.vars, func(v *variable) bool { return v.pending })},
		choice{"", 6, variableOf(g.vars, sameType)},
		choice{"", 1, variableOf(g.vars, func(*variable) bool { return true })},
		choice{"", 14, func() string { return g.load(t) }},
		choice{"", 2, func() string { return g.counter(t) }},
		choice{"", 2, func() string {
			if g.isolated {
				return ""
			}
			if find(g, g.globalVars, sameType) == nil {
				g.newInvariant(t)
			}
			return variableOf(g.globalVars, sameType)()
		}})
	if text == "" { // in a helper with no parameter of this type
		return "(" + g.literal(t, g.leaf) + ")"
	}
	return text
}

func (g *generator) counter(t *typ) string {
	if len(g.loops) == 0 || t.isAggregate() {
		return ""
	}
	return g.convert(pick(g, g.loops...).index, intType, t)
}

// newInvariant adds a parameter, or a package variable, that is only read.
func (g *generator) newInvariant(t *typ) {
	name := g.fresh("p")
	switch {
	case g.sometimes("global", 30):
		g.topLevel = append(g.topLevel, fmt.Sprintf("var %s = %s", name, g.typedConstant(t)))
	case t.isAggregate() && g.sometimes("pointer", 50):
		name = "(*" + g.param(name, "*"+t.name) + ")"
	default:
		g.param(name, t.name)
		if t == intType {
			g.specify("%s < 50", name)
		}
	}
	g.globalVars = append(g.globalVars, &variable{text: name, t: t, readOnly: true})
}

// changeable returns a variable that may be assigned here, or nil.
func (g *generator) changeable() *variable {
	v := find(g, g.vars, func(v *variable) bool { return !v.readOnly && g.mayChange(v.level) })
	if v != nil {
		v.pending = true
	}
	return v
}

// part mostly narrows an aggregate to one of its scalars.
func (g *generator) part(p place) place {
	if g.chance(25) {
		return p
	}
	return g.descend(p, nil)
}

// observe makes the unused values of g.vars[first:] show in the outcome.
func (g *generator) observe(first int) string {
	var lines []string
	for i := len(g.vars) - 1; i >= first; i-- {
		if v := g.vars[i]; v.pending {
			v.pending = false
			lines = append(lines, g.sink(place{v.text, v.t}))
		} else {
			lines = append(lines, "_ = "+v.text)
		}
	}
	return join(lines...)
}

func (g *generator) sink(p place) string {
	switch {
	case g.isolated:
		return "_ = " + p.text
	case g.nesting == 0:
		return g.result(p.t.name) + " = " + p.text
	case p.t.scalars() > 12:
		p = g.descend(p, nil)
	}
	return g.element(g.newOutput(p.t), writing) + " = " + p.text
}
