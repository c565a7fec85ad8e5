package randkernel

// This file brings slices into being, and writes the statements that work on
// them whole.

import (
	"fmt"
	"slices"
	"strings"
)

// loopDimensions returns dimensions for up to limit of the loops around.
func (g *generator) loopDimensions(limit int) []dimension {
	loops := slices.Clone(g.loops)
	for len(loops) > limit || len(loops) > 1 && g.chance(35) {
		i := g.IntN(len(loops))
		loops = slices.Delete(loops, i, i+1)
	}
	return g.dimensionsOf(loops)
}

func (g *generator) dimensionsOf(loops []*loop) []dimension {
	var dims []dimension
	for _, l := range loops {
		d := l.dimension
		if g.sometimes("offset", 50) {
			d.extra += 1 + g.IntN(3)
		}
		dims = append(dims, d)
	}
	if len(dims) > 1 && g.chance(15) {
		dims[0], dims[len(dims)-1] = dims[len(dims)-1], dims[0]
	}
	if dims == nil || g.sometimes("stride", 20) {
		dims = append(dims, dimension{extra: pick(g, 2, 2, 3, 4, 4, 5, 8)})
	}
	return dims
}

// newParam adds a slice parameter that nothing else knows of yet.
func (g *generator) newParam(elem *typ, dims []dimension, anyForm bool) *array {
	a := &array{text: g.fresh("a"), elem: elem, dims: dims}
	switch {
	case anyForm && len(dims) == 2 && g.sometimes("rows", 40):
		a.rows = true
		g.specify("%s[%v][%v]", g.param(a.text, "[][]"+elem.name), dims[0], dims[1])
		return a
	case anyForm && len(dims) == 2 && g.mayChange(0) && g.sometimes("pitch", 30):
		a.pitch = g.param(g.fresh("p"), "int")
		g.specify("%s[%v*20+%v]; %s < 21", g.param(a.text, "[]"+elem.name), dims[0], dims[1], a.pitch)
		return a
	case anyForm && g.sometimes("spill", 25):
		a.spill = pick(g, 1, 2, 9, 20)
		g.specify("%s[%s+%d]", g.param(a.text, "[]"+elem.name), volume(dims), a.spill)
		return a
	case anyForm && g.sometimes("holder", 20):
		holder := g.fresh("M")
		g.topLevel = append(g.topLevel, fmt.Sprintf("type %s struct {\ntag uint8\ndata []%s\n}", holder, elem.name))
		a.text = g.param(a.text, pick(g, "", "*")+holder) + ".data"
	default:
		g.param(a.text, "[]"+elem.name)
	}
	g.specify("%s[%s]", a.text, volume(dims))
	return a
}

func (g *generator) newInput(elem *typ) *array {
	dims := g.loopDimensions(3)
	if g.sometimes("gather", 10) {
		dims = []dimension{{extra: pick(g, 4, 16, 256, 37)}}
	}
	var a *array
	if elem == uint8Type && g.sometimes("string", 40) {
		a = &array{text: g.param(g.fresh("a"), "string"), elem: elem, dims: dims, isString: true, readOnly: true}
		g.specify("%s[%s]", a.text, volume(dims))
	} else {
		a = g.newParam(elem, dims, true)
	}
	g.globalArrays = append(g.globalArrays, a)
	return a
}

// newOutput adds a slice in which each independent loop around has a dimension.
func (g *generator) newOutput(elem *typ) *array {
	loops := slices.DeleteFunc(slices.Clone(g.loops), func(l *loop) bool { return !l.independent && g.chance(15) })
	for {
		a := &array{dims: g.dimensionsOf(loops)}
		if g.couldOwn(a) {
			return g.newParam(elem, a.dims, true)
		}
	}
}

// couldOwn reports whether a could be written here, if nothing had used it yet.
func (g *generator) couldOwn(a *array) bool {
	_, ok := g.reserve(a, writing, len(a.dims))
	return ok
}

func (g *generator) addArray(a *array) *array {
	a.text, a.level = g.local("a", "[]"+a.elem.name), len(g.loops)
	g.arrays = append(slices.Clip(g.arrays), a)
	return a
}

// declareArray declares a, and uses it in case nothing else does.
func (g *generator) declareArray(a *array, value string) string {
	return fmt.Sprintf("%s := %s\n_ = %[1]s", g.addArray(a).text, value)
}

func (g *generator) makeSlice() string {
	if g.isolated {
		return ""
	}
	d := dimension{extra: pick(g, 2, 3, 4, 8)}
	if len(g.loops) == 0 {
		d = dimension{g.size("n"), g.IntN(3)}
	} else if g.chance(40) {
		d = dimension{g.size("k"), 1}
	}
	a := &array{elem: g.storedType(), dims: []dimension{d}}
	return g.declareArray(a, fmt.Sprintf("make([]%s, %v%s)", a.elem.name, d, pick(g, "", "", ", "+d.String()+"+2")))
}

// returnMade returns some of the slices that the kernel made.
func (g *generator) returnMade() string {
	var lines []string
	for _, a := range g.arrays {
		if g.sometimes("return slice", 60) && !a.grown {
			lines = append(lines, g.result("[]"+a.elem.name)+" = "+a.text)
		}
	}
	return join(lines...)
}

func (g *generator) someArray(test func(*array) bool) *array {
	if g.isolated {
		return nil
	}
	return find(g, slices.Concat(g.globalArrays, g.arrays), func(a *array) bool { return !a.isString && a.pitch == "" && a.spill == 0 && !a.grown && test(a) })
}

// row returns the last dimension of a as a slice, or "" if the access is forbidden.
func (g *generator) row(a *array, how access) string {
	outer, last := a.dims[:len(a.dims)-1], a.dims[len(a.dims)-1]
	if !g.inReach(&array{dims: outer}) {
		return ""
	}
	pinned, ok := g.reserve(a, how, len(outer))
	switch {
	case !ok:
		return ""
	case len(outer) == 0:
		return a.text
	}
	_, at := g.offset(outer, pinned)
	if a.rows {
		return a.text + "[" + at + "]"
	}
	form := pick(g, "%s[%s*%v:][:%[3]v]", "%s[%s*%v:(%[2]s+1)*%[3]v]", "%s[%s*%v:%[2]s*%[3]v+%[3]v:%[2]s*%[3]v+%[3]v]")
	return fmt.Sprintf(form, a.text, group(at), last)
}

// someRow returns a row of a slice that passes the test, or nil.
func (g *generator) someRow(how access, test func(*array) bool) (a *array, text string) {
	a = g.someArray(func(a *array) bool {
		if test(a) {
			text = g.row(a, how)
		}
		return text != ""
	})
	return a, text
}

// reslice declares a view of a row, or of a part of one.
func (g *generator) reslice() string {
	how := pick(g, reading, writing)
	a, text := g.someRow(how, func(*array) bool { return true })
	if a == nil {
		return ""
	}
	d := a.dims[len(a.dims)-1]
	if d.extra > 1 && g.chance(60) {
		d.extra--
		text += pick(g, "[1:]", fmt.Sprintf("[:%v]", d))
	}
	view := &array{elem: a.elem, dims: []dimension{d}, readOnly: how == reading, viewOf: a.roots()}
	other, second := g.someRow(how, func(b *array) bool {
		return b != a && b.elem == a.elem && b.dims[len(b.dims)-1] == d && g.chance(50)
	})
	if other == nil {
		return g.declareArray(view, text)
	}
	view.viewOf = slices.Concat(view.viewOf, other.roots())
	condition := g.condition()
	return fmt.Sprintf("%s\nif %s {\n%s = %s\n}", g.declareArray(view, text), condition, view.text, second)
}

func (g *generator) copyOrClear() string {
	short := func(a *array) bool { // enough to copy in every iteration
		d := a.dims[len(a.dims)-1]
		return len(g.loops) == 0 || d.size == "" || d.size == "k"
	}
	a, to := g.someRow(writing, short)
	if a == nil {
		return ""
	}
	if a.dims[len(a.dims)-1].extra > 0 && g.chance(50) {
		to += "[1:]"
	}
	if b, from := g.someRow(reading, func(b *array) bool { return b.elem == a.elem && g.chance(75) }); b != nil {
		if g.chance(30) {
			return g.define(intType, apply("copy", to, from))
		}
		return apply("copy", to, from)
	}
	return apply("clear", to)
}

// swapSlices exchanges two slices, as a stencil does between steps.
func (g *generator) swapSlices() string {
	whole := func(a *array) bool {
		return a.viewOf == nil && !a.readOnly && !a.rows && !strings.Contains(a.text, ".") && a.level == 0
	}
	if !g.mayChange(0) || slices.ContainsFunc(g.arrays, func(a *array) bool { return a.viewOf != nil }) ||
		slices.ContainsFunc(g.vars, func(v *variable) bool { return v.aliases != nil }) {
		return ""
	}
	var b *array
	a := g.someArray(func(a *array) bool {
		b = g.someArray(func(b *array) bool {
			return a != b && whole(a) && whole(b) && a.elem == b.elem && slices.Equal(a.dims, b.dims)
		})
		return b != nil
	})
	if a == nil {
		return ""
	}
	return fmt.Sprintf("%s, %s = %[2]s, %[1]s", a.text, b.text)
}

// wordAt returns the bytes of one word for encoding/binary.
func (g *generator) wordAt(how access, bits int) string {
	dims := append(g.dimensionsOf(g.loops), dimension{extra: bits/8 + g.IntN(2)})
	return g.row(g.newParam(uint8Type, dims, false), how)
}

func (g *generator) byteOrder() string { return pick(g, "binary.LittleEndian", "binary.BigEndian") }

func (e expression) decodeBytes() string {
	if e.isolated || e.t.bits == 8 {
		return ""
	}
	return apply(e.t.name, apply(fmt.Sprintf("%s.Uint%d", e.byteOrder(), e.t.bits), e.wordAt(reading, e.t.bits)))
}

func (g *generator) encodeBytes() string {
	if g.isolated {
		return ""
	}
	from, to := g.numberType(), unsignedOf[pick(g, 16, 32, 64)]
	word := g.wordAt(writing, to.bits)
	if word == "" {
		return ""
	}
	return apply(fmt.Sprintf("%s.PutUint%d", g.byteOrder(), to.bits), word, g.convert(g.value(from), from, to))
}

// checkArguments starts a kernel as careful people do.
func (g *generator) checkArguments() string {
	a := g.newParam(g.storedType(), []dimension{{size: g.size("n")}}, false)
	g.globalArrays = append(g.globalArrays, a)
	test := pick(g, "len(%s) != n", "len(%s) < n", "%s == nil || len(%[1]s) == 0", "cap(%s) < n")
	return fmt.Sprintf("if "+test+" {\n"+pick(g, "return", `panic("bad length")`)+"\n}", a.text)
}
