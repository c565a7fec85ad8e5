package frontend

// This file reads and writes places.

import (
	"go/types"

	"github.com/weft-go/weft/internal/ir"
)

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
	v := value{typ: p.typ}
	if l.isMixed(p) {
		l.eachPlace(p, func(part place) { v.atoms = append(v.atoms, l.split(part).atoms...) })
		return v
	}
	for i := range l.shapes.of(p.typ).count {
		v.atoms = append(v.atoms, l.cellAt(p, i))
	}
	return v
}

// cellAt reads the ith cell of p.
func (l *lowering) cellAt(p place, i int) atom {
	a := p.owner.cells[p.choices[0].first+i].atom
	for _, c := range p.choices[1:] {
		a = l.choose(c.when, p.owner.cells[c.first+i].atom, a)
	}
	return a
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
		l.pointers[v.Def], l.nonNil[v] = pointerRead{leaf.of, l.blamed().pos}, !is[*types.Pointer](leaf.of)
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
	return l.oneOf([]atom{x, y}, func(v []*ir.Value) *ir.Value { return l.Select(cond, v[0], v[1]) })
}

func (l *lowering) store(p place, v value) {
	switch {
	case v.indirect:
		l.assignPlace(p, l.view(v))
	case p.base != nil:
		l.writeLeaves(p, v, func(*ir.Value) bool { return true })
	case p.owner.frozen:
		l.refuseStore(p.typ)
	case l.isMixed(p):
		rest := v.atoms
		l.eachPlace(p, func(part place) {
			n := l.shapes.of(part.typ).count
			l.store(part, value{typ: part.typ, atoms: rest[:n]})
			rest = rest[n:]
		})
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

// movePlace is assignPlace for places that may overlap in part. Only arrays behind
// pointers can, as a pointer that is converted from a slice may start at any element.
func (l *lowering) movePlace(dst, src place) {
	if !is[*types.Array](dst.typ) || dst.class != anywhere || src.class != anywhere || src.base == nil {
		l.assignPlace(dst, src)
		return
	}
	l.copySlice(l.sliceOfArray(dst), l.sliceOfArray(src), l.Int(arrayLen(dst.typ)))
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
