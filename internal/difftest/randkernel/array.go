package randkernel

// This file keeps the slices, and writes subscripts that are in range.
//
// A slice is a row-major array whose extents are a size plus a constant. In a
// loop that is to be independent, each slice is only read, only updated with
// one operator, or owned: one of its subscripts is then always the same
// function of the counter.

import (
	"fmt"
	"slices"
	"strings"
)

// A dimension has size+extra elements. Without a size it is constant.
type dimension struct {
	size  string
	extra int
}

func (d dimension) String() string {
	switch {
	case d.size == "":
		return fmt.Sprint(d.extra)
	case d.extra == 0:
		return d.size
	}
	return fmt.Sprintf("(%s+%d)", d.size, d.extra)
}

func volume(dims []dimension) string {
	var factors []string
	for _, d := range dims {
		factors = append(factors, d.String())
	}
	return strings.Join(factors, "*")
}

type array struct {
	text     string
	elem     *typ
	dims     []dimension
	rows     bool // a slice of slices
	isString bool
	spill    int    // elements after the last row, so that an offset may run into the next
	pitch    string // if set, a parameter that gives the distance between rows, which may overlap
	readOnly bool
	grown    bool     // by append, so that its capacity is Go's secret
	level    int      // how many loops enclose its declaration
	viewOf   []*array // the slices that it was cut from
}

func (a *array) roots() []*array {
	if a.viewOf != nil {
		return a.viewOf
	}
	return []*array{a}
}

// An access is how a loop uses a slice: reading, writing, or an update's operator.
type access string

const (
	reading access = "read"
	writing access = "write"
)

// A claim is a loop's use of a slice and of all that shares its memory.
type claim struct {
	how       access
	through   *array
	dim       int // if writing: the subscript that is pinned
	subscript string
}

// reserve claims a in each independent loop around, and returns the subscripts
// that are pinned, by dimension. Only the first count may be.
func (g *generator) reserve(a *array, how access, count int) (pinned map[int]string, ok bool) {
	if how != reading && (a.readOnly || a.pitch != "" && !g.mayChange(0)) {
		return nil, false
	}
	pinned = map[int]string{}
	claims := map[*loop]claim{}
	for _, l := range g.loops[min(a.level, len(g.loops)):] {
		if !l.independent {
			continue
		}
		c, ok := g.claimIn(l, a, how, pinned)
		if previous, taken := pinned[c.dim]; !ok || c.how == writing && (c.dim >= count || taken && previous != c.subscript) {
			return nil, false
		}
		if claims[l] = c; c.how == writing {
			pinned[c.dim] = c.subscript
		}
	}
	for l, c := range claims {
		for _, root := range a.roots() {
			l.claims[root] = c
		}
	}
	return pinned, true
}

func (g *generator) claimIn(l *loop, a *array, how access, pinned map[int]string) (claim, bool) {
	var found []claim
	for _, root := range a.roots() {
		if c, ok := l.claims[root]; ok {
			found = append(found, c)
		}
	}
	for _, c := range found {
		if shared := c.how == how && how != writing; !shared && (c.how != writing || c.through != a) {
			return c, false
		}
	}
	switch {
	case found != nil:
		return found[0], true
	case how != writing:
		return claim{how: how}, true
	}
	for i, d := range a.dims {
		if _, taken := pinned[i]; !taken && l.fits(d) {
			return claim{writing, a, i, g.along(l, d)}, true
		}
	}
	return claim{}, false
}

// fits reports whether every value of l's counter is a subscript of d.
func (l *loop) fits(d dimension) bool { return l.size == d.size && l.extra <= d.extra }

// along returns a subscript that is different in each iteration of l.
func (g *generator) along(l *loop, d dimension) string {
	room := d.extra - l.extra
	switch {
	case g.sometimes("reverse", 10):
		return fmt.Sprintf("%v-1-%s", d, l.index)
	case room > 0 && g.chance(70):
		return fmt.Sprintf("%s+%d", l.index, 1+g.IntN(room))
	case l.skipsFirst && g.chance(50):
		return l.index + "-1"
	}
	return l.index
}

func (g *generator) subscript(d dimension) string {
	l := find(g, g.loops, func(l *loop) bool { return l.fits(d) })
	return g.choose(
		choice{"", 20, func() string {
			if l == nil {
				return ""
			}
			tap := find(g, g.loops, func(tap *loop) bool { return tap.size == "" && tap.extra-1 <= d.extra-l.extra })
			if tap != nil && tap != l && g.chance(70) {
				return l.index + "+" + tap.index
			}
			return g.along(l, d)
		}},
		choice{"", 1, func() string { return fmt.Sprint(g.IntN(max(d.extra, 1))) }},
		choice{"halve", 1, func() string {
			if l == nil {
				return ""
			}
			return l.index + pick(g, "/2", "/3", ">>1", "&^1", "%4")
		}},
		choice{"clamp", 1, func() string {
			if l == nil {
				return ""
			}
			return fmt.Sprintf(pick(g, "max(%[1]s-2, 0)", "min(%s+1, %v-1)", "(%s+3)%%%v"), l.index, d)
		}},
		choice{"gather", 2, func() string { return g.computedSubscript(d) }})
}

// computedSubscript returns one that depends on data.
func (g *generator) computedSubscript(d dimension) string {
	if g.subscripts > 1 {
		return ""
	}
	inexact := g.inexact
	g.subscripts, g.inexact = g.subscripts+1, false
	defer func() { g.subscripts, g.inexact = g.subscripts-1, inexact }()
	if !g.isolated && g.chance(50) {
		indices := g.newParam(g.indexType(), g.loopDimensions(1), false)
		g.specify("%s < %v", indices.text, d)
		return apply("int", g.element(indices, reading))
	}
	t := g.integerType()
	x := apply("int", g.expr(t, g.IntN(2)))
	switch {
	case !g.owning && g.risky():
		return x
	case d.size == "" && d.extra&(d.extra-1) == 0:
		return fmt.Sprintf("%s&%d", x, d.extra-1)
	case g.chance(50):
		return fmt.Sprintf("min(max(%s, 0), %v-1)", x, d)
	}
	return fmt.Sprintf("int(uint(%s)%%uint(%v))", x, d)
}

func (g *generator) indexType() *typ { return pick(g, intType, int32Type, int32Type, uint32Type) }

// offset returns the position of the element or row at the given subscripts.
func (g *generator) offset(dims []dimension, pinned map[int]string) (subscripts []string, linear string) {
	defer func(outer bool) { g.owning = outer }(g.owning)
	g.owning = len(pinned) > 0
	for i, d := range dims {
		s, ok := pinned[i]
		if !ok {
			s = g.subscript(d)
		}
		if subscripts = append(subscripts, s); i == 0 {
			linear = s
		} else {
			linear = fmt.Sprintf("%s*%v+%s", group(linear), d, group(s))
		}
	}
	return subscripts, linear
}

// element returns an element of a, or "" if the loops around forbid the access.
func (g *generator) element(a *array, how access) string {
	pinned, ok := g.reserve(a, how, len(a.dims))
	if !ok {
		return ""
	}
	return g.elementAt(a, pinned)
}

// elementAt chooses the subscripts that are not pinned.
func (g *generator) elementAt(a *array, pinned map[int]string) string {
	subscripts, linear := g.offset(a.dims, pinned)
	switch {
	case a.rows:
		linear = strings.Join(subscripts, "][")
	case a.pitch != "":
		linear = fmt.Sprintf("%s*%s+%s", group(subscripts[0]), a.pitch, group(subscripts[1]))
	case g.sometimes("int32 index", 20):
		linear = "int32(" + subscripts[0] + ")"
		for i, d := range a.dims[1:] {
			linear = fmt.Sprintf("%s*int32(%v)+int32(%s)", group(linear), d, subscripts[i+1])
		}
	case a.spill > 0 && len(pinned) == 0 && g.chance(50):
		linear = fmt.Sprintf("%s+%d", group(linear), 1+g.IntN(a.spill))
	}
	return a.text + "[" + linear + "]"
}

// inReach reports whether every extent of a is sure to be positive here.
func (g *generator) inReach(a *array) bool {
	return !slices.ContainsFunc(a.dims, func(d dimension) bool {
		return d.extra == 0 && !slices.ContainsFunc(g.loops, func(l *loop) bool { return l.fits(d) })
	})
}

// someElement returns an element of a slice that passes the test, if any does.
func (g *generator) someElement(how access, test func(*array) bool) (p place) {
	find(g, slices.Concat(g.globalArrays, g.arrays), func(a *array) bool {
		if test(a) && g.inReach(a) {
			p = place{g.element(a, how), a.elem}
		}
		return p.text != ""
	})
	return p
}

func (g *generator) load(t *typ) string {
	if g.isolated {
		return ""
	}
	anyElem := !t.isAggregate() && g.chance(20)
	p := place{}
	if g.chance(75) || len(g.globalArrays) > 5 {
		p = g.someElement(reading, func(a *array) bool { return anyElem || a.elem.holds(t) })
	}
	if p.text == "" {
		elem := t
		if holder := g.storedType(); holder.holds(t) {
			elem = holder
		}
		if elem.scalars() > 12 {
			return ""
		}
		a := g.newInput(elem)
		p = place{g.element(a, reading), elem}
	}
	return g.read(p, t)
}

// destination returns an element that may be written.
func (g *generator) destination() place {
	if g.chance(60) {
		if p := g.someElement(writing, func(*array) bool { return true }); p.text != "" {
			return g.part(p)
		}
	}
	a := g.newOutput(g.storedType())
	g.globalArrays = append(g.globalArrays, a)
	return g.part(place{g.element(a, writing), a.elem})
}
