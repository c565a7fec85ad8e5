package randkernel

// This file writes loops.

import (
	"fmt"
	"slices"
)

// A loop has a counter whose values are distinct subscripts of its dimension.
type loop struct {
	dimension
	index       string // the counter, as an int
	skipsFirst  bool   // the counter is never 0
	independent bool   // what is generated in it keeps its iterations apart
	marked      bool   // with //weft:parallel
	plain       bool   // it covers its dimension, and has no reductions
	triangular  bool   // but its bounds follow an outer loop
	claims      map[*array]claim
}

// The sizes n, m and l may be large. Of the bounded ones, k is for short loops and
// t and u for nests that use one size twice or three times.
var sizeBounds = map[string]int{"k": 10, "t": 44, "u": 22}

func (g *generator) size(name string) string {
	if _, ok := g.declared[name]; !ok {
		if g.specify("sizes(%s)", g.param(name, "int")); sizeBounds[name] != 0 {
			g.specify("%s < %d", name, sizeBounds[name])
		}
	}
	return name
}

func (g *generator) uses(size string) (count int) {
	for _, l := range g.loops {
		if l.size == size {
			count++
		}
	}
	return count
}

// affordable reports whether one more short loop leaves the program quick.
func (g *generator) affordable() bool { return g.uses("")+g.uses("k") < 2 }

// nextSize returns a size for a loop here, or "" if the nest is deep enough.
func (g *generator) nextSize() string {
	switch {
	case g.isolated:
		return ""
	case g.uses("t") == 1 || len(g.loops) == 0 && g.sometimes("square", 15):
		return g.size("t")
	case g.uses("t")+g.uses("n") == 0 && (g.uses("m") > 0 || g.chance(90)):
		return g.size("n")
	case g.uses("t")+g.uses("m") == 0 && g.chance(75):
		return g.size("m")
	case g.uses("k") == 0 && g.affordable():
		return g.size("k")
	}
	return ""
}

func (g *generator) sizedLoop() string {
	size := g.nextSize()
	if size == "" {
		return ""
	}
	l := g.newLoop(dimension{size: size}, 70)
	return g.countedLoop(l, func() string {
		if g.chance(30) {
			if inner := g.sizedLoop(); inner != "" {
				return join(inner, g.maybe(30, g.statement))
			}
		}
		return g.statements(4)
	})
}

func (g *generator) maybe(percent int, write func() string) string {
	if g.chance(percent) {
		return write()
	}
	return ""
}

func (g *generator) smallLoop() string {
	if !g.affordable() {
		return ""
	}
	return g.countedLoop(g.newLoop(dimension{extra: pick(g, 2, 3, 3, 4, 5, 8)}, 20), func() string { return g.statements(2) })
}

// newLoop returns a loop that is independent with the given chance.
func (g *generator) newLoop(d dimension, percent int) *loop {
	l := &loop{dimension: d, independent: g.chance(percent) && !g.isolated, claims: map[*array]claim{}}
	l.marked = l.independent && g.chance(65)
	for _, v := range g.vars {
		for _, a := range v.aliases {
			l.claims[a] = claim{how: reading}
		}
	}
	return l
}

// countedLoop writes l with its reductions, and with what body gives.
func (g *generator) countedLoop(l *loop, body func() string) string {
	totals := g.newAccumulators(l)
	jumps := []string{"break", "continue"}
	if l.independent {
		jumps = jumps[1:]
	}
	text := g.labelled(jumps, func() string {
		return l.directive() + g.scope(func() string {
			header := g.header(l)
			return header + " {\n" + g.loopBody(l, totals, body)
		}) + "\n}"
	})
	return join(totals.declarations(), text, totals.finish())
}

func (g *generator) loopBody(l *loop, totals accumulators, body func() string) string {
	if g.loops = append(slices.Clip(g.loops), l); l.independent {
		g.exit = nil
	}
	first := totals.begin(g)
	text := body()
	return join("_ = "+l.index, first, text, totals.end())
}

// header chooses how l counts, and names its counter.
func (g *generator) header(l *loop) string {
	i, d := g.fresh("i"), l.dimension
	counter := intType
	defer func() {
		g.declared[i], l.index = declaration{typ: counter.name, serial: g.names}, i
		if counter != intType {
			l.index = apply("int", i)
		}
	}()
	form := func(formats ...string) func() string {
		return func() string { return fmt.Sprintf("for "+pick(g, formats...), i, d) }
	}
	whole := form("%s := range %v", "%s := 0; %[1]s < %v; %[1]s++")
	if l.triangular && len(g.loops) > 0 {
		return g.triangleHeader(l, i)
	} else if l.plain {
		return whole()
	}
	return g.choose(
		choice{"", 8, whole},
		choice{"", 3, func() string { return g.rangeHeader(l, i) }},
		choice{"", 6, func() string { return g.triangleHeader(l, i) }},
		choice{"from one", 2, func() string {
			l.skipsFirst = true
			return form("%s := 1; %[1]s < %v; %[1]s++", "%s := 1; %[1]s < %v-1; %[1]s++")()
		}},
		choice{"reverse", 1, form("%s := %v - 1; %[1]s >= 0; %[1]s--", "%s := %v - 1; %[1]s > -1; %[1]s -= 2")},
		choice{"step", 2, form("%s := 0; %[1]s < %v; %[1]s += 2", "%s := 1; %[1]s <= %v-1; %[1]s += 3", "%s := 0; %v > %[1]s; %[1]s = %[1]s + 1")},
		choice{"run-time step", 1, func() string {
			if l.marked || g.isolated {
				return ""
			}
			return form("%s := 0; %[1]s < %v; %[1]s += " + g.size("k") + " + 1")()
		}},
		choice{"counter", 2, func() string {
			counter = pick(g, int32Type, uint32Type, uintType, uintptrType)
			return fmt.Sprintf(pick(g, "for %s := range %s(%v)", "for %s := %s(0); %[1]s < %[2]s(%v); %[1]s++"), i, counter.name, d)
		}},
		choice{"ragged", 3, func() string { return g.raggedHeader(l, i) }})
}

// rangeHeader ranges over a slice of l's length, and perhaps over its values.
func (g *generator) rangeHeader(l *loop, i string) string {
	if l.size == "" && l.marked { // nothing would say how short the loop is
		return ""
	}
	values := g.chance(60)
	a, row := g.someRow(reading, func(a *array) bool { return a.dims[len(a.dims)-1] == l.dimension })
	if a == nil && !g.isolated {
		a = g.newParam(g.storedType(), []dimension{l.dimension}, false)
		g.globalArrays, row = append(g.globalArrays, a), g.row(a, reading)
	}
	switch {
	case a == nil:
		return ""
	case !values:
		return fmt.Sprintf(pick(g, "for %s := range %s", "for %s := 0; %[1]s < len(%s); %[1]s++"), i, row)
	}
	for _, root := range a.roots() {
		l.claims[root] = claim{how: reading}
	}
	v := g.addVariable(g.local("v", a.elem.name), a.elem)
	v.level++
	return fmt.Sprintf("for %s, %s := range %s", i, v.text, row)
}

// triangleHeader bounds l by the counter of an outer loop of its size.
func (g *generator) triangleHeader(l *loop, i string) string {
	outer := find(g, g.loops, func(outer *loop) bool { return outer.size != "" && outer.fits(l.dimension) })
	if outer == nil {
		return ""
	}
	return fmt.Sprintf(pick(g,
		"for %s := 0; %[1]s <= %[3]s; %[1]s++", "for %s := range %[3]s",
		"for %s := %[3]s; %[1]s < %[2]v; %[1]s++", "for %s := %[3]s + 1; %[1]s < %[2]v; %[1]s++",
		"for %s := max(%[3]s-2, 0); %[1]s < min(%[3]s+3, %[2]v); %[1]s++"), i, l.dimension, outer.index)
}

// raggedHeader takes l's bounds from data, as a loop over a sparse row does.
func (g *generator) raggedHeader(l *loop, i string) string {
	outer := find(g, g.loops, func(outer *loop) bool { return outer.size != "" })
	if outer == nil || l.size == "" || g.chance(40) {
		return fmt.Sprintf("for %s := range min(int(%s), %v)", i, g.expr(g.integerType(), 1), l.dimension)
	}
	starts := g.newParam(g.indexType(), []dimension{{outer.size, outer.extra + 1}}, false).text
	g.specify("%s < %v+1; sorted(%[1]s)", starts, l.dimension)
	if l.marked { // which needs a count that no store can change
		return fmt.Sprintf("for %s, end := int(%s[%s]), int(%[2]s[%[3]s+1]); %[1]s < end; %[1]s++", i, starts, outer.index)
	}
	return fmt.Sprintf("for %s := int(%s[%s]); %[1]s < int(%[2]s[%[3]s+1]); %[1]s++", i, starts, outer.index)
}

// whileLoop writes a loop that runs for as long as data says, but not for long.
func (g *generator) whileLoop() string {
	if !g.affordable() {
		return ""
	}
	l := g.newLoop(dimension{extra: 6}, 0)
	l.index = g.local("i", "int")
	var before, header, first string
	switch i := l.index; g.IntN(4) {
	case 0:
		header = fmt.Sprintf("%s := 0; %[1]s < 6 && %s; %[1]s++", i, group(g.condition()))
	case 1:
		before, first = i+" := -1", fmt.Sprintf("if %s++; %[1]s == 6 || %s {\nbreak\n}", i, group(g.condition()))
	case 2:
		header = fmt.Sprintf("%s := int(%s) & 5; %[1]s != 0; %[1]s >>= 1", i, g.value(g.integerType()))
	default:
		before, header, first = fmt.Sprintf("%s := int(%s) %% 7", i, g.value(g.integerType())), i+" > 0", i+"--"
	}
	return join(before, g.labelled([]string{"break", "continue"}, func() string {
		body := g.scope(func() string { return g.loopBody(l, nil, func() string { return g.statements(3) }) })
		return "for " + header + " {\n" + join(first, body) + "\n}"
	}))
}

// search leaves a loop that writes nothing at the first element that passes a test.
func (g *generator) search() string {
	size := g.nextSize()
	if size == "" {
		return ""
	}
	l := g.newLoop(dimension{size: size}, 100)
	found := g.local("v", "int")
	text := g.scope(func() string {
		outer := len(g.vars)
		header := g.header(l)
		g.loops = append(slices.Clip(g.loops), l)
		test := g.choose(choice{"", 1, g.condition}, choice{"", 2, func() string {
			return infix(g.expr(g.numberType(), 1), "==", pick(g, "7", "24", "39"))
		}})
		for _, v := range g.vars[outer:] {
			v.pending = false // to observe it would be to write
		}
		return fmt.Sprintf("%s {\nif %s {\n%s = %s\nbreak\n}", header, test, found, l.index)
	})
	g.addVariable(found, intType)
	return found + " := -1\n" + l.directive() + text + "\n}"
}

func (l *loop) directive() string {
	if l.marked {
		return "//weft:parallel\n"
	}
	return ""
}
