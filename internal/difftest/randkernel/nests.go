package randkernel

// This file writes the whole loop nests that the scheduler looks for.

import (
	"fmt"
	"slices"
)

// nest writes whole loops over dims around what body gives.
func (g *generator) nest(dims []dimension, independent int, body func() string) string {
	if len(dims) == 0 {
		return body()
	}
	l := g.newLoop(dims[0], independent)
	l.marked, l.plain = l.marked && len(g.loops) == 0, true
	return g.countedLoop(l, func() string { return g.nest(dims[1:], independent, body) })
}

// operand returns an element of a new slice that some of the loops index, in any order.
func (g *generator) operand(t *typ, loops ...*loop) string {
	loops = slices.Clone(loops)
	if g.chance(30) {
		g.Shuffle(len(loops), func(i, j int) { loops[i], loops[j] = loops[j], loops[i] })
	}
	elem := pick(g, t, t, t, g.numberType())
	return group(g.convert(g.element(g.newParam(elem, g.dimensionsOf(loops), true), reading), elem, t))
}

// contraction writes a matrix product, or one of its relatives.
func (g *generator) contraction() string {
	g.budget -= 5
	t, outer := g.numberType(), []dimension{{size: g.size("n")}, {size: g.size("m")}}[:pick(g, 1, 2, 2, 2)]
	inner := []dimension{{size: g.size("l")}, {extra: 3}}[:pick(g, 1, 1, 1, 2)]
	if g.chance(35) { // the sum is kept in memory, and its loop may be any
		out := g.newParam(t, outer, true)
		order := slices.Insert(slices.Clone(outer), g.IntN(len(outer)+1), inner[0])
		return g.nest(order, 0, func() string {
			g.noteStage(out.text)
			return g.element(out, writing) + " += " + g.product(t, outer)
		})
	}
	return g.nest(outer, 100, func() string {
		to, sum := g.element(g.newOutput(t), writing), g.local("s", t.name)
		g.noteStage(to)
		initial := pick(g, apply(t.name, "0"), apply(t.name, "0"), to, g.operand(t, g.loops[0]))
		loops := g.nest(inner, 0, func() string { return sum + pick(g, " += ", " += ", " -= ") + g.product(t, outer) })
		result := pick(g, sum, sum, apply("max", sum, "0"), g.unfused(t, sum+" * 3")+" + "+to)
		return fmt.Sprintf("%s := %s\n%s\n%s = %s", sum, initial, loops, to, result)
	})
}

// product multiplies two operands, each of which lacks one of the outer dimensions.
func (g *generator) product(t *typ, outer []dimension) string {
	without := func(d dimension) []*loop {
		return slices.DeleteFunc(slices.Clone(g.loops), func(l *loop) bool { return l.dimension == d })
	}
	left := g.loops
	if len(outer) > 1 {
		left = without(outer[1])
	}
	return g.unfused(t, g.operand(t, left...)+" * "+g.operand(t, without(outer[0])...))
}

// sweep updates a grid in place or from another, with dependences of all directions.
func (g *generator) sweep() string {
	g.budget -= 4
	dims := []dimension{{size: g.size("n")}, {size: g.size("m")}}[:pick(g, 1, 2, 2)]
	var padded []dimension
	for _, d := range dims {
		padded = append(padded, dimension{d.size, g.IntN(3)})
	}
	t := g.numberType()
	grids := []*array{g.newParam(t, padded, true), g.newParam(t, padded, true)}
	pass := func() string {
		if g.chance(25) {
			slices.Reverse(dims)
		}
		return g.nest(dims, 0, func() string {
			step := func() string { return g.window(pick(g, grids...), grids) }
			return join(step(), g.maybe(30, step))
		})
	}
	return g.nest([]dimension{{size: g.size("k")}}[:g.IntN(2)], 0, func() string { return join(pass(), g.maybe(50, pass)) })
}

// timeSteps repeats some sweeps, as a solver does.
func (g *generator) timeSteps() string {
	l := g.newLoop(dimension{size: g.size("k")}, 0)
	return g.countedLoop(l, func() string { return join(g.sizedLoop(), g.maybe(60, g.sizedLoop), g.maybe(50, g.swapSlices)) })
}

// pipeline writes stages that each read a window of the one before.
func (g *generator) pipeline() string {
	sizes := []string{g.size("n")}
	if g.chance(70) {
		sizes = append(sizes, g.size("m"))
	}
	stages := 2 + g.IntN(2)
	dims := make([][]dimension, stages+1)
	for s := stages; s >= 0; s-- {
		for i, size := range sizes {
			d := dimension{size: size}
			if s < stages {
				d.extra = dims[s+1][i].extra + pick(g, 0, 0, 1, 2, 2)
			}
			dims[s] = append(dims[s], d)
		}
	}
	earlier := []*array{g.newParam(g.numberType(), dims[0], false)}
	var lines []string
	for s := 1; s <= stages; s++ {
		out := &array{elem: pick(g, earlier[s-1].elem, g.numberType()), dims: dims[s]}
		if s < stages && g.chance(80) {
			lines = append(lines, g.declareArray(out, fmt.Sprintf("make([]%s, %s)", out.elem.name, volume(out.dims))))
		} else {
			out = g.newParam(out.elem, out.dims, false)
		}
		lines = append(lines, g.nest(out.dims, 100, func() string { return g.window(out, earlier) }))
		earlier = append(earlier, out)
		g.budget -= 2
	}
	return join(lines...)
}

// window sets an element of out from a few of the earlier slices, mostly of the last.
func (g *generator) window(out *array, earlier []*array) string {
	to, sum := g.element(out, writing), ""
	g.noteStage(to)
	for tap := range 1 + g.IntN(4) {
		in := earlier[len(earlier)-1]
		if tap > 0 {
			sum += pick(g, " + ", " + ", " - ")
			in = pick(g, in, in, pick(g, earlier...))
		}
		term := g.convert(g.element(in, reading), in.elem, out.elem)
		if g.chance(25) {
			term = g.unfused(out.elem, infix(term, "*", g.expr(out.elem, 0)))
		}
		sum += group(term)
	}
	if g.chance(30) {
		sum = group(sum) + pick(g, " / 3", " / 4")
	}
	return to + " = " + sum
}
