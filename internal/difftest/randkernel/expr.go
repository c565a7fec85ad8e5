package randkernel

// This file writes expressions. None is constant, since Go refuses constant
// expressions that overflow, and none has effects, since Go leaves their order open.

import (
	"fmt"
	"slices"
	"strings"
)

// value returns an expression of type t and of ordinary depth.
func (g *generator) value(t *typ) string { return g.expr(t, pick(g, 0, 1, 1, 2, 2, 3)) }

func (g *generator) condition() string { return g.expr(boolType, pick(g, 1, 1, 1, 2, 3)) }

func (g *generator) expr(t *typ, depth int) string {
	if depth <= 0 {
		return g.leaf(t)
	}
	e := expression{g, t, depth - 1}
	text := g.choose(choice{"", 12, e.ownForm}, choice{"helper", 1, e.helperCall}, choice{"repeat", 3, e.repeat})
	if !g.inexact {
		g.written = append(slices.Clip(g.written), &written{text, t, len(g.loops)})
	}
	return text
}

// A written expression may be used again within the same loops.
type written struct {
	text  string
	t     *typ
	level int
}

func (e expression) repeat() string {
	if w := find(e.generator, e.written, func(w *written) bool { return w.t == e.t && w.level == len(e.loops) }); w != nil {
		return w.text
	}
	return ""
}

// An expression is being written: its type, and the depth of its operands.
type expression struct {
	*generator
	t     *typ
	depth int
}

func (e expression) ownForm() string {
	switch e.t.class {
	case signed, unsigned:
		return e.integer()
	case floating:
		return e.float()
	case boolean:
		return e.boolean()
	case complexNumber:
		return e.complex()
	}
	return "(" + e.literal(e.t, func(t *typ) string { return e.expr(t, 0) }) + ")"
}

func (e expression) sub(t *typ) string { return e.expr(t, e.depth-e.IntN(2)) }

// operands returns two of type t, of which one may be constant. Now and then
// they are the same, which is what many algebraic rules look for.
func (e expression) operands(t *typ) (x, y string) {
	x = e.sub(t)
	switch n := e.IntN(20); {
	case n == 0:
		return x, x
	case n < 3:
		return e.constant(t), x
	case n < 8:
		return x, e.constant(t)
	}
	return x, e.sub(t)
}

func (e expression) binary(operators ...string) func() string {
	return func() string {
		x, y := e.operands(e.t)
		return infix(x, pick(e.generator, operators...), y)
	}
}

func (e expression) unary(operators ...string) func() string {
	return func() string { return pick(e.generator, operators...) + group(e.sub(e.t)) }
}

func infix(x, operator, y string) string { return group(x) + " " + operator + " " + group(y) }

// group puts parentheses around an expression that has an operator outermost.
func group(text string) string {
	depth := 0
	for _, c := range text {
		switch {
		case strings.ContainsRune("([{", c):
			depth++
		case strings.ContainsRune(")]}", c):
			depth--
		case depth == 0 && strings.ContainsRune(" +-^!*&/%>", c):
			return "(" + text + ")"
		}
	}
	return text
}

func (e expression) minMax() string {
	x, y := e.operands(e.t)
	if e.chance(15) {
		return apply(pick(e.generator, "min", "max"), x, y, e.sub(e.t))
	}
	return apply(pick(e.generator, "min", "max"), x, y)
}

func (e expression) conversion() string {
	from := e.scalarType()
	if e.chance(20) {
		from = pick(e.generator, numberTypes...)
	}
	return e.convert(e.expr(from, e.depth), from, e.t)
}

// convert turns a scalar of one type into one of another.
func (g *generator) convert(text string, from, to *typ) string {
	switch {
	case from == to:
		return text
	case from.class == boolean:
		return g.convert(g.call("bit", text), uint8Type, to)
	case from.class == complexNumber:
		return g.convert(apply(pick(g, "real", "imag"), text), floatOf[from.bits], to)
	case to.class == boolean:
		return infix(text, pick(g, "<", ">", ">=", "!="), fmt.Sprint(g.IntN(6)))
	case to.class == complexNumber:
		return apply("complex", g.convert(text, from, floatOf[to.bits]), g.constant(float32Type))
	case from.class == floating && to.isInt() && !g.inexact:
		lo, hi := "0", map[int]string{8: "255", 16: "65535", 32: "4e9", 64: "1.8e19"}[to.bits]
		if to.class == signed {
			hi = map[int]string{8: "127", 16: "32767", 32: "2e9", 64: "9e18"}[to.bits]
			lo = "-" + hi
		}
		text = g.call("within", text, lo, hi)
	}
	return apply(to.name, text)
}

// as returns an operand of type t that is computed in a type of the palette.
func (e expression) as(t *typ) string {
	from := e.t
	if !from.isNumber() || e.chance(30) {
		from = e.numberType()
	}
	return e.convert(e.sub(from), from, t)
}

// risky says whether to leave out a guard, so that the program may panic.
func (g *generator) risky() bool { return !g.inexact && g.sometimes("risk", 4) }

func (e expression) boolean() string {
	return e.choose(
		choice{"", 10, func() string {
			t := e.numberType()
			x, y := e.operands(t)
			return infix(x, pick(e.generator, "<", "<", "<=", ">", ">", ">=", "==", "!="), y)
		}},
		choice{"", 2, e.positionTest},
		choice{"", 3, func() string {
			return infix(e.expr(boolType, max(e.depth, 1)), pick(e.generator, "&&", "&&", "||", "||", "==", "!="), e.sub(boolType))
		}},
		choice{"", 1, e.unary("!")},
		choice{"equal", 1, func() string {
			t := e.storedType()
			return infix(e.sub(t), pick(e.generator, "==", "!="), e.sub(t))
		}},
		choice{"classify", 1, func() string {
			x := e.as(float64Type)
			if e.chance(30) {
				return apply("math.Signbit", e.call("number", x))
			}
			return pick(e.generator, apply("math.IsNaN", x), apply("math.IsInf", x, fmt.Sprint(e.IntN(3)-1)))
		}})
}

// positionTest compares a loop's counter, as code at a border does.
func (e expression) positionTest() string {
	if len(e.loops) == 0 {
		return ""
	}
	l := pick(e.generator, e.loops...)
	other := pick(e.generator, "0", "1", "5", l.String()+"-1", pick(e.generator, e.loops...).index)
	if e.chance(25) {
		return fmt.Sprintf("%s%%%d == 0", l.index, 2+e.IntN(3))
	}
	return infix(l.index, pick(e.generator, "<", ">", ">=", "==", "!="), other)
}
