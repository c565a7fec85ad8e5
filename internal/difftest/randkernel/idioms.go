package randkernel

// This file writes the rarer parts of Go, each in the way that people use it.

import (
	"fmt"
	"strings"
)

func (g *generator) idiom() string {
	if g.isolated {
		return ""
	}
	return g.choose(
		choice{"goto", 1, g.gotoStatement},
		choice{"iterator", 1, g.iterate},
		choice{"append", 1, g.appendSome},
		choice{"consume", 1, g.consume},
		choice{"range over array", 1, g.rangeOverArray},
		choice{"runes", 1, g.runes},
		choice{"table", 1, g.lookUp},
		choice{"array conversion", 1, g.arrayOfRow},
		choice{"mutator", 1, g.mutate},
		choice{"error", 1, g.fail},
		choice{"variadic", 1, g.variadic},
		choice{"narrow counter", 1, g.narrowCounter})
}

func (g *generator) gotoStatement() string {
	label := g.fresh("L")
	if g.affordable() && g.chance(40) {
		count := g.local("i", "int")
		body := g.repeated(count, 3, g.block)
		return fmt.Sprintf("%s := 0\n%s:\n%s\nif %[1]s++; %[1]s < 3 && %[4]s {\ngoto %[2]s\n}", count, label, body, group(g.condition()))
	}
	return fmt.Sprintf("if %s {\ngoto %s\n}\n%s\n%[2]s:\n_ = 0", g.condition(), label, g.block())
}

// repeated returns what write gives within a loop whose index is below limit.
func (g *generator) repeated(index string, limit int, write func() string) string {
	l := g.newLoop(dimension{extra: limit}, 0)
	l.index = index
	return g.scope(func() string { return g.loopBody(l, nil, write) })
}

// shortLoop writes a loop with the given header, whose index is below limit.
func (g *generator) shortLoop(header, index string, limit int, first func() string) string {
	return g.labelled([]string{"break", "continue"}, func() string {
		return header + " {\n" + g.repeated(index, limit, func() string { return join(first(), g.statements(2)) }) + "\n}"
	})
}

func nothing() string { return "" }

func (g *generator) iterate() string {
	if !g.affordable() {
		return ""
	}
	bound := infix(apply("int", g.value(g.integerType())), "&", "7")
	i := g.local("i", "int")
	return g.shortLoop(fmt.Sprintf("for %s := range %s", i, g.call("evens", bound)), i, 8, nothing)
}

// narrowCounter counts in a type whose range ends, or wraps, within the loop.
func (g *generator) narrowCounter() string {
	if !g.affordable() {
		return ""
	}
	name := g.fresh("i")
	header, t := pick(g, "%s := uint8(253); %[1]s != 2; %[1]s++", "%s := uint8(4); %[1]s < 5; %[1]s--"), "uint8"
	if g.chance(50) {
		header, t = pick(g, "%s := int8(124); %[1]s > 0; %[1]s++", "%s := int8(-100); %[1]s < 100; %[1]s += 50"), "int8"
	}
	g.declared[name] = declaration{typ: t, serial: g.names}
	return g.shortLoop("for "+fmt.Sprintf(header, name), "(int("+name+") & 7)", 8, nothing)
}

// shortRow returns a row that is only read, and has a few elements.
func (g *generator) shortRow(elem *typ, length int) string {
	return g.row(g.newParam(elem, append(g.loopDimensions(2), dimension{extra: length}), false), reading)
}

// consume walks a slice by cutting off its front.
func (g *generator) consume() string {
	if !g.affordable() {
		return ""
	}
	t, step := g.storedType(), 1+g.IntN(3)
	row := g.shortRow(t, 5+g.IntN(3))
	rest := g.local("a", "[]"+t.name)
	header := fmt.Sprintf("for %s := %s; len(%[1]s) >= %[3]d; %[1]s = %[1]s[%[3]d:]", rest, row, step)
	return g.shortLoop(header, apply("len", rest), 8, func() string { return g.define(t, fmt.Sprintf("%s[%d]", rest, g.IntN(step))) })
}

// rangeOverArray ranges over a copy of a variable, or through a pointer to it,
// while the body may change it.
func (g *generator) rangeOverArray() string {
	a := find(g, g.vars, func(v *variable) bool { return v.t.class == fixedArray && v.t.length <= 8 })
	if a == nil || !g.affordable() {
		return ""
	}
	i, v := g.local("i", "int"), g.local("v", a.t.fields[0].name)
	header := fmt.Sprintf("for %s, %s := range %s", i, v, fmt.Sprintf(pick(g, "%s", "&%s", "%s[:]"), a.text))
	return g.shortLoop(header, i, a.t.length, func() string {
		g.addVariable(v, a.t.fields[0])
		return ""
	})
}

func (g *generator) runes() string {
	if !g.affordable() {
		return ""
	}
	text := `"añ€\xff𝄞"`
	if g.chance(60) {
		text = g.param(g.fresh("a"), "string")
		g.specify("%s[7]", text)
	}
	i, r := g.local("i", "int"), g.local("v", "int32")
	return g.shortLoop(fmt.Sprintf("for %s, %s := range %s", i, r, text), i, 12, func() string {
		g.addVariable(r, int32Type)
		return ""
	})
}

func (g *generator) appendSome() string {
	t := g.storedType()
	first, second, condition := g.value(t), g.value(t), g.condition()
	a := &array{elem: t, dims: []dimension{{extra: 1}}, grown: true}
	list := fmt.Sprintf("append(make([]%s, 0, 3), %s)", t.name, first)
	if g.chance(40) {
		list = fmt.Sprintf("[]%s{%s}", t.name, first)
	}
	text := fmt.Sprintf("%s\nif %s {\n%s = append(%[3]s, %s)\n}", g.declareArray(a, list), condition, a.text, second)
	return join(text, g.define(t, fmt.Sprintf("%s[len(%[1]s)-1]", a.text)))
}

// lookUp reads a constant string, a literal or a package's table.
func (g *generator) lookUp() string {
	at := g.subscript(dimension{extra: 16})
	t := g.scalarType()
	var entries []string
	for range 16 {
		entries = append(entries, g.constant(t))
	}
	table := fmt.Sprintf("[%s]%s{%s}", pick(g, "16", "...", ""), t.name, strings.Join(entries, ", "))
	switch g.IntN(3) {
	case 0:
		return g.define(uint8Type, g.call("digit", at))
	case 1:
		return g.define(t, table+"["+at+"]")
	}
	name := g.fresh("table")
	g.topLevel = append(g.topLevel, fmt.Sprintf("var %s = %s", name, table))
	if strings.HasPrefix(table, "[]") {
		g.specify("%s[16]", name)
	}
	return g.define(t, name+"["+at+"]")
}

func (g *generator) arrayOfRow() string {
	t := find(g, g.palette, func(t *typ) bool { return t.class == fixedArray && t.scalars() <= 12 })
	if t == nil {
		return ""
	}
	return g.define(t, fmt.Sprintf(pick(g, "%s(%s)", "*(*%s)(%s)"), t.name, g.shortRow(t.fields[0], t.length+g.IntN(2))))
}

// mutate changes a variable or an element through a pointer parameter or receiver.
func (g *generator) mutate() string {
	p := g.anyPlace()
	arg := g.scalarType()
	value, name := g.value(arg), g.fresh("h")
	outer := g.context
	g.context = context{isolated: true, nesting: 3}
	self, other := g.fresh("x"), g.fresh("x")
	g.addVariable("(*"+self+")", p.t)
	g.addVariable(other, arg)
	body := g.assignTo(g.descend(place{"(*" + self + ")", p.t}, nil))
	g.context = outer
	if p.t.named {
		g.topLevel = append(g.topLevel, fmt.Sprintf("func (%s *%s) %s(%s %s) {\n%s\n}", self, p.t.name, name, other, arg.name, body))
		return apply(p.text+"."+name, value)
	}
	g.topLevel = append(g.topLevel, fmt.Sprintf("func %s(%s *%s, %s %s) {\n%s\n}", name, self, p.t.name, other, arg.name, body))
	return apply(name, "&"+p.text, value)
}

// fail returns an error from the kernel.
func (g *generator) fail() string {
	if !g.inKernel || g.exit == nil {
		return ""
	}
	return fmt.Sprintf("if %s {\n%s = errors.New(\"no good\")\nreturn\n}", g.condition(), g.result("error"))
}

func (g *generator) variadic() string {
	t := g.numberType()
	args := []string{g.value(t)}
	if g.chance(40) {
		return g.define(t, g.call("largest", args[0], g.shortRow(t, 3)+"..."))
	}
	for range g.IntN(4) {
		args = append(args, g.value(t))
	}
	return g.define(t, g.call("largest", args...))
}
