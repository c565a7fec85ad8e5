package frontend

// This file keeps local variables. Each starts split into cells, one for each
// leaf, and a pointer to it is a compile-time atom. If that proves not to be
// enough, the variable is put in memory and the function is lowered again. As
// memory holds no pointers, a variable that has some sends only parts there.

import (
	"go/types"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A cell holds the current atom of one leaf of a variable.
type cell struct {
	atom atom
	born int
	name string
}

// A variable has a cell for each leaf or, if it is in memory, for its base and offset.
type variable struct {
	key      any
	name     string
	typ      types.Type
	cells    []*cell
	born     int
	inMemory bool
	islands  map[int]bool // the first cell of each part that is in memory, which holds its base
	frozen   bool         // it is the kernel's copy of a package variable
}

// An island is a variable without pointers, or a largest such part of another.
type island struct {
	key   any // the variable's
	first int // among its cells
}

// declare makes a fresh variable that starts as v. The key is a types.Object,
// or for a temporary, the syntax that needs it.
func (l *lowering) declare(key any, v value) *variable {
	x := l.frame.site.variables[key]
	if x == nil {
		x = &variable{key: key}
		if obj, ok := key.(types.Object); ok {
			x.name = obj.Name()
		}
		l.frame.site.variables[key] = x
	}
	l.initialize(x, l.settle(x, v), l.tick())
	return x
}

// settle returns what x's cells hold for the value v, once its islands that
// need an address have been put in fresh memory.
func (l *lowering) settle(x *variable, v value) value {
	switch {
	case v.indirect || !l.demanded[x.key]:
		return v
	case !l.shapes.of(v.typ).pointers:
		return l.spill(v, x.name)
	}
	v.atoms, x.islands = slices.Clone(v.atoms), map[int]bool{}
	var visit func(p place)
	visit = func(p place) {
		first, shape := p.choices[0].first, l.shapes.of(p.typ)
		if shape.pointers {
			l.eachPlace(p, visit)
		} else if shape.count > 0 && l.inMemory[island{x.key, first}] {
			v.atoms[first], x.islands[first] = l.spill(l.split(p), x.name+p.name).atoms[0], true
		}
	}
	visit(l.view(v))
	return v
}

func (l *lowering) initialize(x *variable, v value, born int) {
	x.typ, x.born, x.inMemory = v.typ, born, v.indirect
	for i, a := range v.atoms {
		if i == len(x.cells) {
			x.cells = append(x.cells, &cell{name: x.name})
			if x.name != "" && !v.indirect {
				x.cells[i].name += l.shapes.leaves(v.typ)[i].path
			}
		}
		x.cells[i].born = born
		x.cells[i].hold(a)
	}
}

// hold also names a value after the first variable that holds it.
func (c *cell) hold(a atom) {
	c.atom = a
	if v, ok := a.(*ir.Value); ok && v.Name == "" && !v.IsConst() {
		if v.Name = c.name; v.Is(ir.Alloc) && v.Def.Buffer.Name == "" {
			v.Def.Buffer.Name = c.name
		}
	}
}

// temporary returns a cell that lets a scalar cross the end of a branch.
func (l *lowering) temporary(v *ir.Value) *cell { return &cell{atom: v, born: l.tick()} }

// lookup returns the place of a local or package variable.
func (l *lowering) lookup(obj types.Object) place {
	if x := l.local(obj); x != nil {
		return l.placeOfVariable(x)
	}
	return l.placeOfVariable(l.global(obj.(*types.Var)))
}

// local returns nil unless obj is a variable of this function or of one around it.
func (l *lowering) local(obj types.Object) *variable {
	for f := l.frame; f != nil; f = f.outer {
		if x := f.site.variables[obj]; x != nil {
			return x
		}
	}
	return nil
}

func (l *lowering) placeOfVariable(x *variable) place {
	if x.inMemory {
		return place{typ: x.typ, name: x.name, base: x.cells[0].atom.(*ir.Value), offset: x.cells[1].atom.(*ir.Value), class: wholeVariable}
	}
	return place{typ: x.typ, name: x.name, owner: x, choices: []choice{{when: l.Func.Bool(true)}}}
}

// demand notes that p needs an address, which dooms this try. It returns a
// stand-in, so that the try can go on to find other such places.
func (l *lowering) demand(p place) *ir.Value {
	if l.shapes.of(p.typ).pointers {
		l.refuse("a local value of type %s needs an address here, and a kernel cannot store pointers in memory; copy the value, or keep its slices and pointers in separate variables", l.spell(p.typ))
	}
	for _, c := range p.choices {
		l.demanded[p.owner.key], l.inMemory[island{p.owner.key, c.island}] = true, true
	}
	return l.prologue.Param(ir.Ptr, 0)
}

// land returns p, which is an island, as a place in memory if it has been put there.
func (l *lowering) land(p place) place {
	if !slices.ContainsFunc(p.choices, func(c choice) bool { return p.owner.islands[c.first] }) {
		return p
	}
	var base *ir.Value
	if slices.ContainsFunc(p.choices, func(c choice) bool { return !p.owner.islands[c.first] }) {
		base = l.demand(p)
	} else {
		base = l.cellAt(p, 0).(*ir.Value)
	}
	return place{typ: p.typ, name: p.name, class: p.class, base: base, offset: l.Int(0)}
}
