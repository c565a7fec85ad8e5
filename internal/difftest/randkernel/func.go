package randkernel

// This file writes helpers, methods, generic functions and closures.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A helper is a pure function, which may be called anywhere.
type helper struct {
	name            string
	params, results []*typ
	method          bool
	generic         *typ // what stands for the type parameter
}

// function writes the parameters, results and body of a function.
func (g *generator) function(params, results []*typ) (declared []string, rest string) {
	body := g.scope(func() string {
		g.targets, g.inKernel = nil, false
		for _, t := range params {
			v := g.addVariable(g.local("x", t.name), t)
			declared = append(declared, v.text+" "+t.name)
		}
		g.exit = func() string {
			var values []string
			for _, t := range results {
				values = append(values, g.value(t))
			}
			return strings.TrimSpace("return " + strings.Join(values, ", "))
		}
		own := len(g.vars)
		statements := g.maybe(75, func() string { return g.statements(3) })
		exit := g.exit()
		text := join(statements, g.observe(own), exit)
		g.vars = g.vars[:own-len(params)]
		return text
	})
	var names []string
	for _, t := range results {
		names = append(names, t.name)
	}
	return declared, fmt.Sprintf("(%s) {\n%s\n}", strings.Join(names, ", "), body)
}

func (g *generator) newHelper(results ...*typ) *helper {
	h := &helper{name: g.fresh("h"), params: []*typ{g.numberType()}, results: results}
	for range g.IntN(3) {
		h.params = slices.Insert(h.params, 0, g.storedType())
	}
	outer, palette, typeParams := g.context, g.palette, ""
	defer func() { g.context, g.palette = outer, palette }()
	g.context = context{isolated: true, nesting: 3}
	if t := results[0]; len(results) == 1 && t.isNumber() && g.sometimes("generic", 50) {
		h.generic = &typ{name: "N", class: t.class, bits: map[class]int{signed: 8, unsigned: 8, floating: 32}[t.class]}
		h.params, h.results, g.palette = []*typ{h.generic, h.generic}, []*typ{h.generic}, []*typ{h.generic}
		typeParams = "[N " + constraints[t.class] + "]"
	}
	h.method = h.params[0].named
	params, rest := g.function(h.params, h.results)
	receiver := ""
	if h.method {
		receiver, params = "("+params[0]+") ", params[1:]
	}
	g.topLevel = append(g.topLevel, fmt.Sprintf("func %s%s%s(%s) %s", receiver, h.name, typeParams, strings.Join(params, ", "), rest))
	g.helpers = append(g.helpers, h)
	return h
}

var constraints = map[class]string{
	signed:   "~int8 | ~int16 | ~int32 | ~int64 | ~int",
	unsigned: "~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~uintptr",
	floating: "~float32 | ~float64",
}

// callHelper calls h, for a result of type t if it is generic.
func (g *generator) callHelper(h *helper, t *typ, depth int) string {
	var args []string
	for _, param := range h.params {
		if param == h.generic {
			param = t
		}
		args = append(args, g.expr(param, depth))
	}
	if h.method {
		return apply(group(args[0])+"."+h.name, args[1:]...)
	}
	return apply(h.name, args...)
}

func (e expression) helperCall() string {
	if e.isolated || e.inexact {
		return ""
	}
	h := find(e.generator, e.helpers, func(h *helper) bool {
		return len(h.results) == 1 && (h.results[0] == e.t || h.generic != nil && h.generic.class == e.t.class)
	})
	if h == nil && len(e.helpers) < 3 {
		h = e.newHelper(e.t)
	}
	if h == nil {
		return ""
	}
	return e.callHelper(h, e.t, e.depth/2)
}

// helperStatement calls a helper that has two results.
func (g *generator) helperStatement() string {
	if g.isolated {
		return ""
	}
	h := g.newHelper(g.storedType(), g.storedType())
	return g.defineAll(h.results, g.callHelper(h, nil, 1))
}

// closure declares a function that uses the variables around it, and calls it.
func (g *generator) closure() string {
	param, result := g.scalarType(), g.storedType()
	args := []string{g.value(param)}
	if g.affordable() && g.chance(40) {
		args = append(args, g.value(param))
	}
	params, rest := g.function([]*typ{param}, []*typ{result})
	name := g.fresh("f")
	lines := []string{fmt.Sprintf("%s := func(%s) %s", name, params[0], rest)}
	for _, arg := range args {
		lines = append(lines, g.define(result, apply(name, arg)))
	}
	return join(lines...)
}

var identifier = regexp.MustCompile(`\b[a-z][0-9]*\b`)

// outline moves some statements into a function, which gets all that they use
// as parameters.
func (g *generator) outline() string {
	if g.isolated {
		return ""
	}
	older := g.names
	body := g.scope(func() string {
		g.targets, g.totals, g.inKernel, g.exit = nil, nil, false, func() string { return "return" }
		return g.statements(3)
	})
	var params, args []string
	for _, name := range identifier.FindAllString(body, -1) {
		if d, ok := g.declared[name]; ok && (d.isParam || d.serial <= older) && !slices.Contains(args, name) {
			params, args = append(params, name+" "+d.typ), append(args, name)
		}
	}
	name := g.fresh("h")
	g.topLevel = append(g.topLevel, fmt.Sprintf("func %s(%s) {\n%s\n}", name, strings.Join(params, ", "), body))
	return apply(name, args...)
}
