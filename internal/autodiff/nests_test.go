package autodiff_test

// This file checks random nests whose iterations are independent, so that their
// adjoints are gathered: stencils, windows, triangles and products, with clamped
// and wrapped indices, conditions and scratch.

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type nestGenerator struct{ generator }

// coordinate is from 0 to 3n+1.
func (g *nestGenerator) coordinate() string {
	i, j := g.pick(g.counters...), g.pick(g.counters...)
	return "(" + g.pick(i, i, i, i+"+1", i+"+2", i+"+"+j, i+"+n-"+j, i+"*step+"+j, "2*"+i+"+"+j, "n-"+i, "1", "max("+i+"-1, 0)",
		"min(max("+i+"+"+j+"-1, 0), n-1)", "("+i+"+1)%n", "("+i+"+n-1)%n", i+"/2", i+"%3", i+"/(step+1)", "2*"+i+"+1", "2*"+i, "2*"+i+"+2") + ")"
}

func (g *nestGenerator) read() string {
	if g.IntN(6) == 0 {
		return g.pick(g.floats...)
	}
	return g.pick(g.arrays...) + "[" + g.pick(g.coordinate(), g.coordinate()+"*n+"+g.coordinate(), g.coordinate()+"*n+"+g.coordinate()) + "]"
}

func (g *nestGenerator) term() string {
	x, y := g.read(), g.read()
	return g.pick(x, x+"*"+y, x+"*"+y, x+"-"+y, "math.Sin("+x+")*"+y, x+"/(2+"+y+"*"+y+")")
}

func (g *nestGenerator) test() string {
	i, j := g.pick(g.counters...), g.pick(g.counters...)
	return g.pick(i+" > 0", i+" < n-1", i+" != "+j, i+"+"+j+" < n", i+" >= 1 && "+j+" < n-2", g.read()+" > 0.4321", i+" > n")
}

// around puts the lines that body makes in a loop.
func (g *nestGenerator) around(body func(i string) string) string {
	outer, i, last := g.counters, g.fresh("i"), g.counters[len(g.counters)-1]
	header := g.pick("range n", "range n", "range n", "range 3", "1; "+i+" < n-1; "+i+"++", "range "+last, last+"; "+i+" < n; "+i+"++")
	g.counters = append(slices.Clip(outer), i, i)
	defer func() { g.counters = outer }()
	return fmt.Sprintf("for %s := %s { _ = %[1]s\n%[3]s\n}", i, header, body(i))
}

// sum returns statements that add to a variable.
func (g *nestGenerator) sum(total string, depth int) string {
	switch kind := g.IntN(8); {
	case kind < 3 && depth > 0:
		return g.around(func(string) string { return g.sum(total, depth-1) })
	case kind == 3:
		return "if " + g.test() + " {\n" + g.sum(total, depth) + "\n}"
	case kind == 4 && depth > 0:
		t, outer := g.fresh("t"), g.arrays
		fill := t + " := make([]float64, len(x))\n" + g.around(func(i string) string { return t + "[" + i + "] = " + g.term() })
		g.arrays = append(slices.Clip(outer), t, t)
		defer func() { g.arrays = outer }()
		return "{\n" + fill + "\n" + g.sum(total, depth) + "\n}"
	case kind == 5:
		return total + " += " + g.term() + "\n" + g.sum(total, depth)
	}
	return total + " += " + g.term()
}

// sweep returns a nest that writes one array or adds to the result.
func (g *nestGenerator) sweep(out string) string {
	g.arrays, g.counters = slices.DeleteFunc([]string{"x", "y", "z"}, func(name string) bool { return name == out }), []string{"1"}
	return g.pick("", "//weft:parallel\n") + g.around(func(i string) string {
		return g.around(func(j string) string {
			value := g.pick("0.1*s", "math.Tanh(0.1*s)", "max(0.1*s, 0.05)")
			return "s := 0.0\n" + g.sum("s", g.IntN(3)) + "\n" + g.pick(out+"["+i+"*n+"+j+"] = ", out+"["+i+"*n+"+j+"] = ", out+"["+i+"*n+"+j+"] += ", "total += ") + value
		})
	})
}

// stencil returns a sweep whose gather can take over the zeroing of the one before.
func (g *nestGenerator) stencil(out, in string) string {
	var terms []string
	for range 2 + g.IntN(3) {
		terms = append(terms, fmt.Sprintf("%s[(i+%d)*n+j+%d]%s", in, g.IntN(3)-1, g.IntN(3)-1, g.pick("", "", "*a", "*"+in+"[i*n+j]")))
	}
	return fmt.Sprintf("for i := 1; i < n-%d; i++ { for j := %d; j < n-1; j++ { %s[i*n+j] = 0.2*(%s) } }", 1+g.IntN(2), 1+g.IntN(2), out, strings.Join(terms, " + "))
}

// table returns a nest that reads the array that it fills, maybe only where that is finished.
func (g *nestGenerator) table() string {
	g.arrays, g.counters = []string{"x", "y"}, []string{"1"}
	return g.around(func(i string) string {
		return g.around(func(j string) string {
			near := func() string { return fmt.Sprintf("y[(%s+%d)*n+%s+%d]", i, g.IntN(5)/2, j, g.IntN(5)/2) }
			return fmt.Sprintf("y[(%s+1)*n+%s+1] = math.Sin(%s*%s + %s)", i, j, near(), near(), g.pick(near(), "a", g.term()))
		})
	})
}

func randomNests(seed uint64) string {
	g := &nestGenerator{generator{Rand: rand.New(rand.NewPCG(seed, 2)), floats: []string{"a"}}}
	var body string
	switch g.IntN(7) {
	case 2:
		body = g.table() + "\n" + g.pick("", g.sweep("z"), g.sweep("y"))
	case 0:
		body = g.sweep("y") + "\n" + g.sweep("z")
	case 1:
		body = "for range n-" + g.pick("2", "3", "n") + " {\n" + g.stencil("y", "x") + "\n" + g.pick(g.stencil("x", "y"), "x, y = y, x") + "\n}"
	default:
		body = g.sweep("y")
	}
	return "package p; import \"math\"; var _ = math.Pi\n//weft:kernel\n//weft:grad " + g.pick("x y", "a x y z") +
		"\nfunc f(a float64, x, y, z []float64, n int) (total float64) {\nstep := n % 3; _ = step\n" + body + "\nreturn " + g.pick("total", "total", "total * total") + "\n}"
}

func TestRandomNests(t *testing.T) { checkRandom(t, randomNests, 5) }
