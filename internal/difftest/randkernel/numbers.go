package randkernel

// This file writes the expressions of each kind of number.

import (
	"fmt"
	"strings"
)

func (e expression) integer() string {
	return e.choose(
		choice{"", 10, e.binary("+", "+", "-", "*")},
		choice{"", 2, e.conversion},
		choice{"", 1, e.unary("-", "^")},
		choice{"bitwise", 4, e.binary("&", "|", "^", "&^")},
		choice{"shift", 3, func() string { return infix(e.sub(e.t), pick(e.generator, "<<", ">>", ">>"), e.count(e.t)) }},
		choice{"divide", 3, func() string { return infix(e.sub(e.t), pick(e.generator, "/", "%"), e.divisor(e.t)) }},
		choice{"minmax", 2, e.minMax},
		choice{"algebra", 3, e.algebra},
		choice{"saturate", 2, e.saturate},
		choice{"widened", 3, e.widened},
		choice{"bits", 2, e.bits},
		choice{"bitcast", 1, func() string {
			t := floatOf[pick(e.generator, 32, 64)]
			return apply(e.t.name, apply(fmt.Sprintf("math.Float%dbits", t.bits), e.call("number", e.as(t))))
		}},
		choice{"binary", 2, e.decodeBytes})
}

// identities are the forms that rewrite rules look for, and some that they must
// leave alone. X and Y are operands, C and D constants, and S and T shift counts.
var identities = []string{
	"X + Y - Y", "X - (X + Y)", "X - Y + Y", "X + C + D", "C - X - D", "X*C + X", "X*C - X*D", "X * C * D", "(X + C) * D",
	"X * C / C", "X * C / D", "(X*C + Y) / C", "(X*C + Y) % C", "(X*C + D) / C", "X/C*C + X%C", "X - X/C*C", "X / C / D", "X % C % D",
	"X << S >> S", "X >> S << S", "X << S >> T", "X >> S >> T", "X << S << T", "X<<S | X>>T", "X >> S & C", "(X & C) >> S", "X<<S | Y&C",
	"X & C & D", "X&C | X&D", "X&Y | X&^Y", "X ^ Y ^ Y", "(X | C) & D", "X & -X", "X & (X - 1)", "^X + 1", "-(X - Y)", "X&C + Y&D",
	"min(max(X, C), D)", "max(X, Y) - min(X, Y)", "min(X+C, X)", "max(X, -X)", "min(X, C) + D", "(X & C) / D", "(X & C) % D",
}

func (e expression) algebra() string {
	small := func() string { return group(pick(e.generator, e.nonZero(e.t), "2", "3", "4", "8", "15", "16", "100")) }
	shift := func() string { return fmt.Sprint(e.IntN(e.t.bits)) }
	return strings.NewReplacer("X", group(e.sub(e.t)), "Y", group(e.sub(e.t)), "C", small(), "D", small(), "S", shift(), "T", shift()).
		Replace(pick(e.generator, identities...))
}

// saturate clamps a wide sum, difference or conversion to about the range of a narrow type.
func (e expression) saturate() string {
	if e.t.bits > 16 || e.t.name == "N" {
		return ""
	}
	var x string
	if wide, from := pick(e.generator, intType, int32Type), e.floatType(); e.chance(25) {
		x = e.convert(e.sub(from), from, wide)
	} else {
		x = infix(apply(wide.name, e.sub(e.t)), pick(e.generator, "+", "-"), apply(wide.name, e.sub(e.t)))
	}
	lo, hi := 0, 1<<e.t.bits-1
	if e.t.class == signed {
		lo, hi = -(hi+1)/2, hi/2
	}
	form := pick(e.generator, "min(max(%s, %d), %d)", "max(min(%s, %[3]d), %[2]d)", "min(%s, %[3]d)", "max(%[1]s, %[2]d)")
	return apply(e.t.name, fmt.Sprintf(form, x, lo+pick(e.generator, 0, 0, 0, 1), hi+pick(e.generator, 0, 0, 0, 1, -1)))
}

func (g *generator) divisor(t *typ) string {
	switch {
	case g.risky():
		return g.expr(t, 1)
	case g.chance(60):
		return g.nonZero(t)
	}
	return infix(g.expr(t, g.IntN(2)), "|", "1")
}

// count returns the right side of a shift of a t.
func (g *generator) count(t *typ) string {
	by := g.integerType()
	switch {
	case g.chance(55):
		return fmt.Sprint(pick(g, 1, 2, g.IntN(t.bits), g.IntN(t.bits), g.IntN(t.bits+2)))
	case by.class == unsigned && g.chance(50) || g.risky():
		return g.expr(by, 1)
	}
	return infix(g.expr(by, 1), "&", pick(g, "3", "7", "15", "31", "63", "127"))
}

// widened computes in a wide type on narrow operands, as image code does, so
// that ranges decide how many bits are needed.
func (e expression) widened() string {
	wide := pick(e.generator, intType, intType, int32Type, uint32Type, uint16Type, int16Type)
	narrow := e.typeOr(uint8Type, func(t *typ) bool { return t.isInt() && t.bits < wide.bits })
	term := func() string {
		x := apply(wide.name, e.expr(narrow, e.depth/2))
		if e.chance(40) {
			return infix(x, "*", pick(e.generator, "2", "3", "77", "150", "256", apply(wide.name, e.leaf(narrow))))
		}
		return x
	}
	sum := term()
	for range 1 + e.IntN(3) {
		sum += pick(e.generator, " + ", " + ", " - ") + term()
	}
	sum += pick(e.generator, "", "", " + 1", " + 128")
	sum = group(sum) + pick(e.generator, "", " >> 1", " >> 8", " / 3", " / 255", " / 4", " % 7")
	if e.chance(40) {
		limits := pick(e.generator, [2]int{0, 255}, [2]int{0, 255}, [2]int{0, 32767}, [2]int{-128, 127}, [2]int{-32768, 32767})
		if wide.class == unsigned {
			limits[0] = 0
		}
		sum = fmt.Sprintf("min(max(%s, %d), %d)", sum, limits[0], limits[1])
	}
	return e.convert(sum, wide, e.t)
}

func (e expression) bits() string {
	t := unsignedOf[e.t.bits]
	name := pick(e.generator, "OnesCount", "LeadingZeros", "TrailingZeros", "Len", "Reverse", "ReverseBytes", "RotateLeft")
	args := []string{e.as(t)}
	switch {
	case name == "RotateLeft":
		args = append(args, pick(e.generator, fmt.Sprint(e.IntN(80)-10), apply("int", e.count(t)+" & 63")))
	case name == "ReverseBytes" && t.bits == 8:
		name = "Reverse"
	}
	return apply(e.t.name, apply(fmt.Sprintf("bits.%s%d", name, t.bits), args...))
}

func (e expression) float() string {
	return e.choose(
		choice{"", 7, e.binary("+", "-")},
		choice{"", 5, func() string { return e.unfused(e.t, e.binary("*")()) }},
		choice{"", 2, e.conversion},
		choice{"", 1, e.unary("-")},
		choice{"divide", 2, func() string {
			if e.chance(40) {
				return infix(e.sub(e.t), "/", e.nonZero(e.t))
			}
			return infix(e.sub(e.t), "/", e.sub(e.t))
		}},
		choice{"minmax", 2, e.minMax},
		choice{"math", 3, e.exactMath},
		choice{"transcendental", 4, e.anyMath},
		choice{"bitcast", 1, func() string {
			return apply(e.t.name, apply(fmt.Sprintf("math.Float%dfrombits", e.t.bits), e.as(unsignedOf[e.t.bits])))
		}})
}

// unfused keeps a product out of a fused multiply-add, if it must equal Go's.
func (g *generator) unfused(t *typ, product string) string {
	if g.inexact || g.noFMA {
		return product
	}
	return apply(t.name, product)
}

func (e expression) math(name string, operands int) string {
	args := make([]string, operands)
	for i := range args {
		args[i] = e.as(float64Type)
	}
	if name == "Copysign" {
		args[1] = e.call("number", args[1])
	}
	return e.convert(apply("math."+name, args...), float64Type, e.t)
}

func (e expression) exactMath() string {
	switch n := e.IntN(20); {
	case n == 0:
		return e.math("FMA", 3)
	case n < 5:
		return e.math(pick(e.generator, "Max", "Min", "Copysign", "Max", "Min", "Copysign", "Mod", "Dim"), 2)
	}
	return e.math(pick(e.generator, "Abs", "Abs", "Sqrt", "Sqrt", "Floor", "Ceil", "Trunc", "Round", "RoundToEven"), 1)
}

// smooth lists functions that are well conditioned from 1/4 to 4.
var smooth = []string{
	"Exp", "Exp", "Log", "Log", "Sin", "Cos", "Tanh", "Atan", "Exp2", "Expm1", "Log2", "Log10", "Log1p",
	"Erf", "Erfc", "Cbrt", "Sinh", "Cosh", "Asinh",
}

func (e expression) anyMath() string {
	switch n := e.IntN(10); {
	case !e.inexact:
		return ""
	case n == 0:
		return e.math(pick(e.generator, "Pow", "Atan2", "Hypot"), 2)
	case n == 1:
		return e.math(pick(e.generator, "Tan", "Asin", "Acos", "Acosh", "Atanh"), 1)
	}
	return e.math(pick(e.generator, smooth...), 1)
}

// tame returns a float from 1/4 to 4, on which rounding errors stay small.
func (g *generator) tame(t *typ) string { return g.call("within", g.expr(t, g.IntN(2)), "0.25", "4") }

// nearValue returns a float that Weft may round differently from Go.
func (g *generator) nearValue(t *typ) string {
	if g.sometimes("transcendental", 50) {
		x := apply("math."+pick(g, smooth...), g.convert(g.tame(t), t, float64Type))
		return g.convert(x, float64Type, t)
	}
	product := func() string { return g.tame(t) + "*" + g.tame(t) }
	operands := []string{product(), pick(g, g.tame, func(*typ) string { return product() })(t)}
	first := g.IntN(2)
	return operands[first] + pick(g, " + ", " - ") + operands[1-first]
}

func (e expression) complex() string {
	part := floatOf[e.t.bits]
	return e.choose(
		choice{"", 6, e.binary("+", "-")},
		choice{"", 4, func() string { return e.unfused(e.t, e.binary("*")()) }},
		choice{"", 1, e.unary("-")},
		choice{"", 3, func() string { return apply("complex", e.as(part), e.as(part)) }},
		choice{"", 1, func() string { return apply(e.t.name, apply("cmplx.Conj", apply("complex128", e.sub(e.t)))) }},
		choice{"divide", 1, func() string { return infix(e.sub(e.t), "/", e.sub(e.t)) }})
}
