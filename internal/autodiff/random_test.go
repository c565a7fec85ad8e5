package autodiff_test

// This file checks random kernels. They are smooth between their branches and
// their values stay small, so that finite differences can judge them.

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("first", 0, "the first seed of a random kernel")
	seedCount = flag.Uint64("seeds", 20, "how many random kernels to check")
)

type generator struct {
	*rand.Rand
	names                    int
	floats, counters, labels []string
	arrays                   []string
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) fresh(stem string) string {
	g.names++
	return fmt.Sprint(stem, g.names)
}

// cell is within n³ elements if n is at least 4.
func (g *generator) cell() string {
	i, j := g.pick(g.counters...), g.pick(g.counters...)
	return g.pick(g.arrays...) + "[" + g.pick(i, i+"+1", i+"*n+"+j, i+"*n+"+j+"+1", "("+i+"+1)*n+"+j, i+"+"+j, "at["+i+"]", "n-"+i) + "]"
}

func (g *generator) value(depth int) string {
	if depth == 0 {
		return g.pick(g.cell(), g.cell(), g.pick(g.floats...))
	}
	x, y := g.value(depth-1), g.value(g.IntN(depth))
	return g.pick(x, "("+x+" - "+y+")*0.5", "math.Sin("+x+" * "+y+")", "math.Tanh("+x+") * "+y, "max("+x+", "+y+")", x+" / (1.5 + math.Cos("+y+")*0.3)")
}

func (g *generator) condition() string {
	return g.pick(g.value(1)+" > 0.4321", g.value(0)+" < 0.3456", "("+g.pick(g.counters...)+"+n)%3 == 0")
}

func (g *generator) block(depth int) string {
	outer := *g
	var lines []string
	for range 1 + g.IntN(3) {
		lines = append(lines, g.statement(depth))
	}
	g.floats, g.arrays = outer.floats, outer.arrays
	return "{\n" + strings.Join(lines, "\n") + "\n}"
}

func (g *generator) statement(depth int) string {
	place := g.pick(g.cell(), g.pick(g.floats...))
	switch kind := g.IntN(16); {
	case kind < 6 && depth > 0:
		return g.loop(depth)
	case kind == 6 && depth > 0:
		return "if " + g.condition() + g.block(depth-1) + " else " + g.block(depth-1)
	case kind == 7:
		jumps := []string{"return " + g.value(1)}
		for _, label := range g.labels {
			jumps = append(jumps, "break "+label, "continue "+label, "continue "+label)
		}
		return "if " + g.condition() + " { " + g.pick(jumps...) + " }"
	case kind == 8:
		name, value := g.fresh("v"), g.value(2)
		g.floats = append(slices.Clip(g.floats), name)
		return name + " := " + value + "; _ = " + name
	case kind == 9:
		name, from := g.fresh("t"), g.pick(g.arrays...)
		g.arrays = append(slices.Clip(g.arrays), name)
		return name + " := make([]float64, len(x)); copy(" + name + ", " + from + ")"
	case kind == 11:
		best, v := g.pick(g.floats...), g.fresh("v")
		return fmt.Sprintf("if %s := %s; %[1]s %[3]s %s { %[4]s = %[1]s }", v, g.value(1), g.pick("<", ">", ">="), best)
	case kind == 10 && g.IntN(2) == 0:
		x, y := g.pick(g.arrays...), g.pick(g.arrays...)
		return fmt.Sprintf("%s, %s = %[2]s, %[1]s", x, y)
	}
	return place + g.pick(" = ", " = ", " += 0.1*", " += 0.1*", " *= 0.9 + 0.1*") + g.value(2)
}

func (g *generator) loop(depth int) string {
	outer, i, label := *g, g.fresh("i"), g.fresh("loop")
	header := g.pick("range n", "range n", "range n", "range 3", "range "+g.pick(g.counters...), "range at["+g.pick(g.counters...)+"]",
		"n-1; "+i+" >= 0; "+i+"--", "1; "+i+" < n && "+g.condition()+"; "+i+" *= 2")
	g.counters, g.labels = append(slices.Clip(g.counters), i, i, i), append(slices.Clip(g.labels), label)
	body := g.block(depth - 1)
	g.counters, g.labels = outer.counters, outer.labels
	return fmt.Sprintf("%s:\nfor %s := %s { _ = %[2]s; if false { break %[1]s }\n%[4]s }", label, i, header, body)
}

func randomKernel(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), floats: []string{"a", "b"}, counters: []string{"1"}, arrays: []string{"x", "y", "z"}}
	named, body := g.pick("a x", "a b x y", "x y z", "b y"), g.block(3)
	return "package p; import \"math\"\n//weft:kernel\n//weft:grad " + named + "\nfunc f(a, b float64, x, y, z []float64, at []int, n int) float64 {\n" +
		body + "\n" + g.loop(3) + "\nreturn math.Sin(a*b) + x[1]*z[2] + y[n]\n}"
}

func TestRandomKernels(t *testing.T) { checkRandom(t, randomKernel, 4) }

// checkRandom checks each seed in one of the configurations, at size n or the next.
func checkRandom(t *testing.T, generate func(seed uint64) string, n int) {
	configs := everywhere(t)
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			source := generate(seed)
			t.Log(source)
			check(t, translate(t, source)[0].Kernel, configs[int(seed)%len(configs):][:1], n+int(seed%2))
		})
	}
}
