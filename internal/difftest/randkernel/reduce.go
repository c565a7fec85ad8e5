package randkernel

// This file writes the dependences that //weft:parallel allows: reductions,
// scans, filters and updates.

import (
	"fmt"
	"slices"
)

// An accumulator is one or two variables that a loop carries in a pattern.
// They are hidden from other code until the loop has ended.
type accumulator struct {
	declaration string
	step        func() string
	position    position
	stepped     bool
	finish      func() string // runs after the loop
}

// A position says where an accumulator's step may stand.
type position int

const (
	anywhere position = iota // any number of times, also in branches and inner loops
	last                     // once, in the loop's own body
	first                    // once, before anything else
)

type accumulators []*accumulator

func (g *generator) newAccumulators(l *loop) (list accumulators) {
	if l.plain {
		return nil
	}
	for range pick(g, 0, 0, 0, 1, 1, 1, 2, 3) {
		a := &accumulator{}
		option := func(build func(*accumulator, *loop)) func() string {
			return func() string {
				build(a, l)
				return a.declaration
			}
		}
		g.choose(
			choice{"", 5, option(g.reduction)},
			choice{"inexact", 3, option(g.floatSum)},
			choice{"extreme", 2, option(g.extreme)},
			choice{"flag", 2, option(g.flag)},
			choice{"best index", 1, option(g.bestIndex)},
			choice{"associative", 1, option(g.associative)},
			choice{"hash", 1, option(g.hash)},
			choice{"scan", 2, option(g.scan)},
			choice{"filter", 2, option(g.filter)})
		list = append(list, a)
	}
	return list
}

func (list accumulators) each(write func(*accumulator) string) string {
	var lines []string
	for _, a := range list {
		lines = append(lines, write(a))
	}
	return join(lines...)
}

func (list accumulators) declarations() string {
	return list.each(func(a *accumulator) string { return a.declaration })
}

// begin returns the steps that open the loop's body.
func (list accumulators) begin(g *generator) string {
	return list.each(func(a *accumulator) string {
		if a.position == anywhere {
			g.totals = append(slices.Clip(g.totals), a)
		}
		if a.stepped = a.position == first; !a.stepped {
			return ""
		}
		return a.step()
	})
}

// end returns the steps that the body has not taken.
func (list accumulators) end() string {
	return list.each(func(a *accumulator) string {
		if a.stepped {
			return ""
		}
		return a.step()
	})
}

func (list accumulators) finish() string {
	return list.each(func(a *accumulator) string { return a.finish() })
}

func (g *generator) accumulate() string {
	if len(g.totals) == 0 {
		return ""
	}
	a := pick(g, g.totals...)
	a.stepped = true
	return a.step()
}

// total declares a variable for a, which other code can use after the loop.
func (g *generator) total(a *accumulator, t *typ, initial string) string {
	name, earlier := g.local("s", t.name), a.finish
	a.declaration = join(a.declaration, name+" := "+initial)
	a.finish = func() string {
		if g.addVariable(name, t); earlier != nil {
			return earlier()
		}
		return ""
	}
	return name
}

func (g *generator) initial(t *typ) string {
	if g.chance(30) {
		return g.leaf(t)
	}
	return g.typedConstant(t)
}

// whole returns a float whose sums are exact in any order.
func (g *generator) whole(t *typ) string {
	return apply(t.name, infix(g.value(g.integerType()), "&", "7"))
}

// operation returns a step that combines a value with p, in one of its spellings.
func (g *generator) operation(p, operator, value string) string {
	switch {
	case operator == "min" || operator == "max":
		return p + " = " + pick(g, apply(operator, p, value), apply(operator, value, p))
	case operator == "&&" || operator == "||" || g.chance(15):
		return p + " = " + infix(p, operator, value)
	}
	return fmt.Sprintf("%s %s= %s", p, operator, value)
}

// combination picks an operator for type t, and returns an initial value and
// terms for which it is exact in any order, if that matters.
func (g *generator) combination(t *typ, anyOrder bool) (operator, initial string, term func() string) {
	term = func() string { return g.value(t) }
	if t.isInt() {
		return pick(g, "+", "+", "+", "-", "*", "&", "|", "^", "min", "max"), g.initial(t), term
	}
	operator = pick(g, "+", "+", "+", "-", "min", "max")
	if anyOrder && len(operator) == 1 {
		return operator, apply(t.name, fmt.Sprint(g.IntN(9))), func() string { return g.whole(t) }
	}
	return operator, g.initial(t), term
}

func (g *generator) reduction(a *accumulator, l *loop) {
	t := g.numberType()
	// An inner loop may be parallel although this one is not.
	inOrder := !l.marked && g.chance(50)
	operator, initial, term := g.combination(t, !inOrder)
	name := g.total(a, t, initial)
	if a.step = func() string { return g.operation(name, operator, term()) }; inOrder {
		a.position = last
	}
}

// floatSum is a reduction or a scan whose bits depend on the shape of the tree.
func (g *generator) floatSum(a *accumulator, _ *loop) {
	if g.isolated {
		return
	}
	t, accuracy := g.floatType(), pick(g, "near", "near", "free")
	name := g.local("s", t.name)
	a.declaration = fmt.Sprintf("%s := %s(%s)", name, t.name, pick(g, "0", "0", "1.5"))
	keep := func() string {
		out := g.newOutput(t)
		g.specify("%s(%s)", accuracy, out.text)
		return g.element(out, writing) + " = " + name
	}
	operator := pick(g, " += ", " += ", " -= ")
	a.finish, a.step = keep, func() string {
		if accuracy == "free" {
			return name + operator + g.inexactValue(t)
		}
		return name + operator + g.tame(t) + g.maybe(60, func() string { return " * " + g.tame(t) })
	}
	if add := a.step; g.sometimes("scan", 30) {
		a.position, a.step = first, func() string { return join(add(), keep()) }
	}
}

// extreme keeps the least or greatest value, and perhaps where it is.
func (g *generator) extreme(a *accumulator, l *loop) {
	t := g.numberType()
	best, where := g.total(a, t, g.initial(t)), ""
	if g.chance(60) {
		where = g.total(a, intType, "-1")
	}
	a.position, a.step = last, func() string {
		value := g.value(t)
		v := g.local("v", t.name)
		take := best + " = " + v
		if where != "" {
			take = pick(g, take+"\n"+where+" = "+l.index, fmt.Sprintf("%s, %s = %s, %s", best, where, v, l.index))
		}
		test := infix(v, pick(g, "<", ">", "<", ">", "<=", ">="), best)
		switch g.IntN(6) {
		case 0:
			test = "!" + group(test)
		case 1:
			test = infix(g.condition(), "&&", test)
		}
		return fmt.Sprintf("if %s := %s; %s {\n%s\n}", v, value, test, take)
	}
}

// flag notes whether something held for all iterations or for any, or the last
// value for which it did.
func (g *generator) flag(a *accumulator, _ *loop) {
	if g.chance(50) {
		name, operator := g.total(a, boolType, g.initial(boolType)), pick(g, "&&", "||")
		a.position, a.step = last, func() string {
			condition := g.condition()
			v := g.local("v", "bool")
			return fmt.Sprintf("%s := %s\n%s", v, condition, g.operation(name, operator, v))
		}
		return
	}
	t := g.scalarType()
	name := g.total(a, t, g.initial(t))
	a.step = func() string { return fmt.Sprintf("if %s {\n%s = %s\n}", g.condition(), name, g.value(t)) }
}

// bestIndex finds the place of an extreme without keeping its value.
func (g *generator) bestIndex(a *accumulator, l *loop) {
	if g.isolated {
		return
	}
	x, best := g.newParam(g.numberType(), []dimension{l.dimension}, false).text, g.total(a, intType, "0")
	a.position, a.step = last, func() string {
		return fmt.Sprintf("if %s[%s] %s %[1]s[%[4]s] {\n%[4]s = %[2]s\n}", x, l.index, pick(g, "<", ">", ">="), best)
	}
}

func (g *generator) associative(a *accumulator, _ *loop) {
	if g.isolated {
		return
	}
	t, name := &typ{name: "affine"}, "compose"
	operand := func() string {
		return fmt.Sprintf("affine{%s | 1, %s}", group(g.value(uint32Type)), g.value(uint32Type))
	}
	if g.chance(40) {
		t.name, name = "span", "widen"
		operand = func() string { return fmt.Sprintf("span{%s, %s, 1}", g.value(int16Type), g.value(int16Type)) }
	}
	s := g.local("s", t.name)
	a.declaration, a.position = s+" := "+operand(), last
	a.step = func() string { return s + " = " + g.call(name, s, operand()) }
	a.finish = func() string { return g.sink(place{s, t}) }
}

// scan keeps a running total, which the rest of the body reads.
func (g *generator) scan(a *accumulator, _ *loop) {
	t := g.numberType()
	operator, initial, term := g.combination(t, true)
	name := g.total(a, t, initial)
	a.position, a.step = first, func() string {
		step := g.operation(name, operator, term())
		if g.chance(25) {
			step = fmt.Sprintf("if %s {\n%s\n}", g.condition(), step)
		}
		if g.chance(35) {
			return join(g.define(t, name), step)
		}
		return join(step, g.define(t, name))
	}
}

// hash scales an integer and adds to it, which only a plain loop may do.
func (g *generator) hash(a *accumulator, l *loop) {
	if l.marked {
		return
	}
	t := g.integerType()
	name := g.total(a, t, g.initial(t))
	a.position, a.step = last, func() string {
		return fmt.Sprintf(pick(g, "%s = %[1]s*31 + %s", "%s = %[1]s<<3 - %[1]s - %s", "%s = %[1]s*%s + 1"), name, group(g.value(t)))
	}
}

// filter packs the values that pass a test into a slice.
func (g *generator) filter(a *accumulator, l *loop) {
	if g.isolated || !g.mayChange(0) {
		return
	}
	out := g.newParam(g.storedType(), []dimension{l.dimension}, false)
	count := g.total(a, intType, "0")
	if !l.marked && g.sometimes("append", 50) { // there is room for all, so the capacity is no secret
		kept := g.local("a", "[]"+out.elem.name)
		a.declaration = fmt.Sprintf("%s\n%s := %s[:0:len(%[3]s)]", a.declaration, kept, out.text)
		a.position, a.step = first, func() string {
			return fmt.Sprintf("if %s {\n%s = append(%[2]s, %s)\n}", g.condition(), kept, g.value(out.elem))
		}
		finish := a.finish
		a.finish = func() string { return join(count+" += "+apply("len", kept), finish()) }
		return
	}
	a.position, a.step = first, func() string {
		return fmt.Sprintf("if %s {\n%s[%s] = %s\n%[3]s++\n}", g.condition(), out.text, count, g.value(out.elem))
	}
}

// update combines a value with an element that other iterations may hit too.
func (g *generator) update() string {
	if g.isolated {
		return ""
	}
	t := g.numberType()
	operator, _, term := g.combination(t, true)
	d := dimension{extra: pick(g, 1, 4, 16, 37, 256)}
	if g.chance(30) {
		d = dimension{g.size("n"), 1}
	}
	bins := g.newParam(t, []dimension{d}, false).text
	if !t.isInt() {
		g.specify("%s < 9", bins)
	}
	var lines []string
	for range pick(g, 1, 1, 2) {
		at := g.local("v", "int")
		lines = append(lines, at+" := "+g.computedSubscript(d), g.operation(bins+"["+at+"]", operator, term()))
	}
	return join(lines...)
}
