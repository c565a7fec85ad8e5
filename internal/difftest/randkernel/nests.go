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
	if len(dims) == 2 && g.sometimes("flat", 15) {
		return g.flatNest(dims, independent, body)
	}
	l := g.newLoop(dims[0], independent)
	l.marked, l.plain = l.marked && g.mayChange(0), true
	return g.countedLoop(l, func() string { return g.nest(dims[1:], independent, body) })
}

// flatNest is a nest of two as one loop, whose counter is taken apart.
func (g *generator) flatNest(dims []dimension, independent int, body func() string) string {
	i := g.local("i", "int")
	return fmt.Sprintf("for %s := range %s {\n%s\n}", i, volume(dims), g.scope(func() string {
		var lines []string
		for at, operator := range []string{"/", "%"} {
			l := g.newLoop(dims[at], independent)
			l.index, g.loops = g.local("i", "int"), append(slices.Clip(g.loops), l)
			lines = append(lines, fmt.Sprintf("%s := %s %s %v\n_ = %[1]s", l.index, i, operator, dims[1]))
		}
		return join(join(lines...), body())
	}))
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
	dims := []dimension{{size: g.size("n")}, {size: g.size("m")}, {size: g.size("l")}}[:pick(g, 1, 1, 2, 2, 2, 3)]
	var padded []dimension
	for _, d := range dims {
		padded = append(padded, dimension{d.size, g.IntN(3)})
	}
	t := g.numberType()
	if g.chance(50) {
		return g.relax(dims, g.newParam(t, padded, false), g.newParam(t, padded, false))
	}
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

// relax goes back and forth between two grids, for some steps.
func (g *generator) relax(dims []dimension, grids ...*array) string {
	from := func(i int) string {
		sweep := g.nest(dims, 100, func() string { return g.window(grids[1-i], grids[i:i+1]) })
		if edge := dims[min(1, len(dims)):]; grids[0].dims[0].extra > 0 && g.chance(30) {
			return join(sweep, g.nest(edge, 0, func() string { return g.window(grids[1-i], grids) }))
		}
		return sweep
	}
	return g.nest([]dimension{{size: g.size("k")}}, 0, func() string {
		if g.chance(40) {
			return fmt.Sprintf("%s\n%s, %s = %[3]s, %[2]s", from(0), grids[0].text, grids[1].text)
		}
		return join(from(0), from(1))
	})
}

// cube runs three loops over square matrices, as a factorisation does.
func (g *generator) cube() string {
	g.budget -= 5
	t, side := g.numberType(), dimension{size: g.size("u")}
	matrices := []*array{g.newParam(t, []dimension{side, side}, true), g.newParam(t, []dimension{side, side}, true)}
	step := func() string {
		at := func(a *array, row, column int) string {
			last := len(g.loops) - 1
			pinned := map[int]string{0: g.loops[min(row, last)].index, 1: g.loops[min(column, last)].index}
			return g.elementAt(a, pinned)
		}
		p := pick(g, []int{0, 1, 2}, []int{0, 1, 2}, []int{1, 2, 0}, []int{1, 2, 0}, g.Perm(3))
		to, x, y := at(matrices[0], p[0], p[1]), at(pick(g, matrices...), p[0], p[2]), at(pick(g, matrices...), p[2], p[1])
		if g.noteStage(to); g.chance(30) {
			return g.operation(to, "min", infix(x, "+", y))
		}
		return g.operation(to, pick(g, "+", "-"), g.unfused(t, infix(x, "*", y)))
	}
	var loops func(depth int) string
	loops = func(depth int) string {
		if depth == 0 {
			return step()
		}
		l := g.newLoop(side, 0)
		l.plain, l.triangular = true, g.chance(45)
		return g.countedLoop(l, func() string { return join(g.maybe(10, step), loops(depth-1), g.maybe(15, step)) })
	}
	return loops(3)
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
	if g.sometimes("border", 25) && g.loops != nil {
		test := expression{generator: g}.positionTest()
		return fmt.Sprintf("if %s {\n%s = %s\n}", test, to, sum) + pick(g, "", fmt.Sprintf(" else {\n%s = 1\n}", to))
	}
	return to + " = " + sum
}
