package frontend

// This file finds places: parts of variables, and memory.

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
	when   *ir.Value
	first  int // among the owner's cells
	island int // the first cell of the island that it lies in
}

// A class is what Go's types say of an address: variables, array elements and
// fields of different names never coincide, but what a pointer refers to may be anywhere.
type class string

const (
	anywhere      class = ""
	inArray       class = "[]"
	wholeVariable class = "var"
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
	shape := l.shapes.of(t)
	isIsland := l.shapes.of(p.typ).pointers && !shape.pointers && shape.count > 0
	p.typ, p.class = t, c
	if p.base != nil {
		p.offset = l.Add(p.offset, l.Int(bytes))
		return p
	}
	p.choices = slices.Clone(p.choices)
	for i := range p.choices {
		if p.choices[i].first += cells; isIsland {
			p.choices[i].island = p.choices[i].first
		}
	}
	if isIsland {
		return l.land(p)
	}
	return p
}

// eachPlace visits the fields or elements of p, if it has any.
func (l *lowering) eachPlace(p place, visit func(place)) {
	cells := 0
	eachPart(p.typ, func(t types.Type, offset int64, step string, c class) {
		part := l.part(p, t, c, offset, cells)
		part.name += step
		cells += l.shapes.of(t).count
		visit(part)
	})
}

// isMixed reports whether p may be partly in cells and partly in memory.
func (l *lowering) isMixed(p place) bool {
	return p.base == nil && len(p.owner.islands) > 0 && isAggregate(p.typ) && l.shapes.of(p.typ).pointers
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
	case !l.shapes.of(elem).pointers:
		return l.elementAt(elem, p.name, l.demand(p), l.Int(0), i)
	}
	l.spend(len(p.choices) * int(length) * cells)
	picked := place{typ: elem, name: p.name, owner: p.owner}
	for _, c := range p.choices {
		for k := range int(length) {
			picked.choices = append(picked.choices, choice{when: l.And(c.when, l.Eq(i, l.Int(int64(k)))), first: c.first + k*cells})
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
		return newValue(t, l.demand(p), l.Int(0))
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
		l.Check(ir.NilFault, l.Ne(parts[0], l.Func.Zero(ir.Ptr)))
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
