package frontend

// This file reads and writes places: parts of variables, and memory.

import (
	"go/types"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A place is somewhere that a value can be: in memory if it has a base, and
// otherwise in the cells of its owner.
type place struct {
	typ  types.Type
	name string // as the source spells it

	base, offset *ir.Value
	class        class

	owner *variable
	// choices has several elements after a run-time index into an array that
	// cannot go to memory, as it holds pointers. Exactly one of them holds.
	choices []choice
}

type choice struct {
	when  *ir.Value
	first int // among the owner's cells
}

// A class is what Go's types say of an address: array elements and fields of
// different names never coincide, but what a pointer refers to may be anywhere.
type class string

const (
	anywhere class = ""
	inArray  class = "[]"
)

func inField(field *types.Var) class { return class(field.Name()) }

func (c class) mayCoincide(other class) bool { return c == other || c == anywhere || other == anywhere }

// owned returns the value in p, which nothing else may refer to.
func (p place) owned() value {
	v := newValue(p.typ, p.base, p.offset)
	v.indirect = true
	return v
}

// allocate returns fresh, zeroed memory for one t.
func (l *lowering) allocate(t types.Type, name string) place {
	size := sizes.Sizeof(t)
	if size < 0 || size > maxAllocated {
		l.refuse("type %s is too large for any machine", l.spell(t))
	}
	unit := t
	for is[*types.Array](unit) {
		unit = elemOf(unit)
	}
	return place{typ: t, name: name, base: l.alloc(name, sizes.Sizeof(unit), l.Int(size)), offset: l.Int(0)}
}

func (l *lowering) alloc(name string, elemSize int64, bytes *ir.Value) *ir.Value {
	base := l.Alloc(name, elemSize, bytes, 0)
	l.nonNil[base] = true
	return base
}

// spill returns v as an indirect value.
func (l *lowering) spill(v value, name string) value {
	p := l.allocate(v.typ, name)
	l.initializeMemory(p, v)
	return p.owned()
}

// view returns a place that holds v, to read its parts from.
func (l *lowering) view(v value) place {
	x := &variable{}
	l.initialize(x, v, l.tick())
	return l.placeOfVariable(x)
}

// part returns the place that lies the given number of bytes, or cells, into p.
func (l *lowering) part(p place, t types.Type, c class, bytes int64, cells int) place {
	p.typ, p.class = t, c
	if p.base != nil {
		p.offset = l.Add(p.offset, l.Int(bytes))
		return p
	}
	p.choices = slices.Clone(p.choices)
	for i := range p.choices {
		p.choices[i].first += cells
	}
	return p
}

func (l *lowering) field(p place, index int) place {
	s := p.typ.Underlying().(*types.Struct)
	cells := 0
	for i := range index {
		cells += l.shapes.of(s.Field(i).Type()).count
	}
	field := s.Field(index)
	p.name += "." + field.Name()
	return l.part(p, field.Type(), inField(field), fieldOffsets(s)[index], cells)
}

// element returns element i, which is in range, of the array in p.
func (l *lowering) element(p place, i *ir.Value) place {
	elem, length := elemOf(p.typ), arrayLen(p.typ)
	cells := l.shapes.of(elem).count
	n, known := i.Int()
	switch {
	case p.base != nil:
		return l.elementAt(elem, p.name, p.base, p.offset, i)
	case length == 0: // the index check has failed
		return l.view(l.zero(elem))
	case known:
		return l.part(p, elem, inArray, 0, cells*int(min(max(n, 0), length-1)))
	case cells == 0:
		return l.part(p, elem, inArray, 0, 0)
	case !l.shapes.of(p.owner.typ).pointers:
		return l.elementAt(elem, p.name, l.demand(p.owner), l.Int(0), i)
	}
	l.spend(len(p.choices) * int(length) * cells)
	picked := place{typ: elem, name: p.name, owner: p.owner}
	for _, c := range p.choices {
		for k := range int(length) {
			picked.choices = append(picked.choices, choice{l.And(c.when, l.Eq(i, l.Int(int64(k)))), c.first + k*cells})
		}
	}
	return picked
}

func (l *lowering) elementAt(elem types.Type, name string, base, offset, i *ir.Value) place {
	offset = l.Add(offset, l.Mul(i, l.Int(sizes.Sizeof(elem))))
	return place{typ: elem, name: name, base: base, offset: offset, class: inArray}
}

// address returns a pointer to p.
func (l *lowering) address(p place) value {
	t := types.NewPointer(p.typ)
	switch {
	case p.base != nil:
		return newValue(t, p.base, p.offset)
	case len(p.choices) > 1:
		return newValue(t, l.demand(p.owner), l.Int(0))
	}
	return value{typ: t, atoms: []atom{&p, l.Int(0)}}
}

// deref returns the place that a pointer refers to, once it is known not to be nil.
func (l *lowering) deref(pointer value) place {
	if p, ok := pointer.atoms[0].(*place); ok {
		target := *p
		target.typ = elemOf(pointer.typ)
		return target
	}
	parts := l.scalars(pointer)
	if !l.nonNil[parts[0]] {
		l.Check(ir.NilFault, l.Compare(ir.Ne, parts[0], l.Func.Zero(ir.Ptr)))
	}
	return place{typ: elemOf(pointer.typ), base: parts[0], offset: parts[1]}
}

// through follows p if it holds a pointer, as selectors and indices do.
func (l *lowering) through(p place) place {
	if !is[*types.Pointer](p.typ) {
		return p
	}
	target := l.deref(l.load(p))
	target.name = p.name
	return target
}

func (l *lowering) load(p place) value {
	switch big := l.shapes.isBig(p.typ); {
	case big && p.base != nil:
		fresh := l.allocate(p.typ, "")
		l.assignPlace(fresh, p)
		return fresh.owned()
	case big:
		return l.spill(l.split(p), "")
	}
	return l.split(p)
}

// split reads each leaf of p.
func (l *lowering) split(p place) value {
	if p.base != nil {
		return l.gather(p.typ, func(leaf leaf) atom {
			return l.read(leaf, func() *ir.Value {
				v := l.Load(leaf.typ, p.base, l.Add(p.offset, l.Int(leaf.offset)))
				l.describe(v.Def, p, leaf)
				return v
			})
		})
	}
	v := value{typ: p.typ, atoms: make([]atom, l.shapes.of(p.typ).count)}
	for i := range v.atoms {
		v.atoms[i] = p.owner.cells[p.choices[0].first+i].atom
		for _, c := range p.choices[1:] {
			v.atoms[i] = l.choose(c.when, p.owner.cells[c.first+i].atom, v.atoms[i])
		}
	}
	return v
}

// read returns a leaf that lies in memory or in the call record. fetch emits the access.
func (l *lowering) read(leaf leaf, fetch func() *ir.Value) atom {
	switch leaf.role {
	case offsetOf:
		return l.Int(0)
	case errorWord, compileTime:
		return unknown{}
	}
	v := fetch()
	if leaf.role == countOf && sizes.Sizeof(elemOf(leaf.of)) > 0 {
		v.Def.Flags |= ir.Length
	}
	if leaf.role == baseOf {
		// A pointer gets the base of a slice only from an index that was in range.
		l.pointers[v.Def], l.nonNil[v] = leaf, !is[*types.Pointer](leaf.of)
	}
	return v
}

func (l *lowering) describe(access *ir.Op, p place, leaf leaf) {
	if access.Name = p.name + leaf.path; leaf.role != number {
		return
	}
	if l.classes[access] = leaf.class; leaf.class == anywhere {
		l.classes[access] = p.class
	}
}

func (l *lowering) choose(cond *ir.Value, x, y atom) atom {
	if x == y || cond.IsInt(1) {
		return x
	}
	if x, y := l.materialize(x), l.materialize(y); x != nil && y != nil {
		return l.Select(cond, x, y)
	}
	return unknown{}
}

func (l *lowering) store(p place, v value) {
	switch {
	case v.indirect:
		l.assignPlace(p, l.view(v))
	case p.base != nil:
		l.writeLeaves(p, v, func(*ir.Value) bool { return true })
	case p.owner.frozen:
		l.refuseStore(p.typ)
	default:
		for _, c := range p.choices {
			for i, a := range v.atoms {
				cell := p.owner.cells[c.first+i]
				l.set(cell, l.choose(c.when, a, cell.atom))
			}
		}
	}
}

// initializeMemory is store for a place that is known to be zero.
func (l *lowering) initializeMemory(p place, v value) {
	if p.base == nil || v.indirect {
		l.store(p, v)
		return
	}
	l.writeLeaves(p, v, func(x *ir.Value) bool { return x != l.Func.Zero(x.Type) })
}

func (l *lowering) writeLeaves(p place, v value, needed func(*ir.Value) bool) {
	l.checkStorable(p.typ)
	scalars := l.scalars(v)
	for i, leaf := range l.leavesOf(p.typ) {
		if needed(scalars[i]) {
			l.describe(l.Store(p.base, l.Add(p.offset, l.Int(leaf.offset)), scalars[i]), p, leaf)
		}
	}
}

func (l *lowering) checkStorable(t types.Type) {
	if l.shapes.of(t).pointers {
		l.refuseStore(t)
	}
}

func (l *lowering) refuseStore(t types.Type) {
	l.refuse("a kernel cannot store pointers in memory, and type %s holds one; store indices instead, or do this in the caller", l.spell(t))
}

// assignPlace copies src to dst, with loops if they are big.
func (l *lowering) assignPlace(dst, src place) {
	if dst.base == nil || src.base == nil || !l.shapes.isBig(dst.typ) {
		l.store(dst, l.split(src))
		return
	}
	l.zipParts(dst, src, l.assignPlace)
}

// zipParts visits the matching fields or elements of two aggregates in memory.
// For arrays it emits a loop.
func (l *lowering) zipParts(x, y place, visit func(x, y place)) {
	if s, ok := x.typ.Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			visit(l.field(x, i), l.field(y, i))
		}
		return
	}
	l.Each(l.Int(0), l.Int(arrayLen(x.typ)), func(i *ir.Value) { visit(l.element(x, i), l.element(y, i)) })
}

// clearPlace sets memory to zero.
func (l *lowering) clearPlace(p place) {
	if l.shapes.isBig(p.typ) {
		l.zipParts(p, p, func(part, _ place) { l.clearPlace(part) })
	} else {
		l.store(p, l.zero(p.typ))
	}
}
