package frontend

// This file says what a Go value is while it is being compiled.

import (
	"go/constant"
	"go/types"

	"github.com/weft-go/weft/internal/ir"
)

// An atom is the content of one leaf. It is an *ir.Value, or else something
// that exists only at compile time:
//
//	*place    the base of a pointer to a variable that has no address
//	*closure  a function
//	*pick     one of several functions
//	*boxed    an interface
//	nilAtom   a nil function, interface, map or channel
//	unknown   any of these whose identity is not known; using it is refused
type atom any

type (
	nilAtom struct{}
	unknown struct{}
)

// A boxed is an interface whose dynamic type is known.
type boxed struct {
	value
	born int
}

// A value has an atom for each leaf of its type. If it is indirect, it has
// instead the base and offset of a copy in memory that nothing else refers to.
type value struct {
	typ      types.Type
	atoms    []atom
	indirect bool
}

func newValue(t types.Type, scalars ...*ir.Value) value {
	atoms := make([]atom, len(scalars))
	for i, v := range scalars {
		atoms[i] = v
	}
	return value{typ: t, atoms: atoms}
}

func staticValue(t types.Type, a atom) value { return value{typ: t, atoms: []atom{a}} }

// scalars returns the run-time form of v.
func (l *lowering) scalars(v value) []*ir.Value {
	scalars := make([]*ir.Value, len(v.atoms))
	for i, a := range v.atoms {
		if scalars[i] = l.materialize(a); scalars[i] == nil {
			l.refuseValue(v.typ)
		}
	}
	return scalars
}

// scalar returns the run-time form of a boolean or a real number.
func (l *lowering) scalar(v value) *ir.Value { return l.scalars(v)[0] }

// materialize returns the run-time form of a, or nil if it has none.
func (l *lowering) materialize(a atom) *ir.Value {
	switch a := a.(type) {
	case *ir.Value:
		return a
	case *place:
		return l.demand(*a)
	}
	return nil
}

// refuseValue explains why a value of type t cannot be used.
func (l *lowering) refuseValue(t types.Type) {
	switch t.Underlying().(type) {
	case *types.Map:
		l.refuse("a kernel cannot use a map; index a slice or an array instead")
	case *types.Chan:
		l.refuse("a kernel cannot use a channel; pass slices in and out instead")
	case *types.Signature:
		l.refuse("this function value is not known at compile time; name it within the kernel, and keep it no longer than an iteration or the variables that it captures")
	case *types.Interface:
		if isError(t) {
			l.refuse("this error does not come from the kernel; use nil, errors.New, fmt.Errorf, or a package variable that is never reassigned")
		}
		l.refuse("a kernel cannot use the interface type %s; use a concrete type or a type parameter", l.spell(t))
	}
	l.refuse("a kernel cannot use this value of type %s; use numbers, arrays, structs, slices and pointers", l.spell(t))
}

// leavesOf is shapes.leaves, within the limit.
func (l *lowering) leavesOf(t types.Type) []leaf {
	if l.shapes.of(t).count > maxLeaves {
		l.refuse("a value of type %s holds pointers and is over %d scalars, so a kernel cannot copy it; use a pointer to it", l.spell(t), maxLeaves)
	}
	leaves := l.shapes.leaves(t)
	l.spend(len(leaves))
	return leaves
}

// gather makes a value from the atom of each leaf.
func (l *lowering) gather(t types.Type, atomOf func(leaf) atom) value {
	leaves := l.leavesOf(t)
	v := value{typ: t, atoms: make([]atom, len(leaves))}
	for i, leaf := range leaves {
		v.atoms[i] = atomOf(leaf)
	}
	return v
}

func (l *lowering) zero(t types.Type) value {
	if l.shapes.isBig(t) {
		return l.allocate(t, "").owned()
	}
	return l.gather(t, func(leaf leaf) atom {
		if leaf.role == compileTime {
			return nilAtom{}
		}
		return l.Func.Zero(leaf.typ)
	})
}

// constantValue returns c as a value of type t.
func (l *lowering) constantValue(c constant.Value, t types.Type) value {
	switch {
	case has(t, types.IsString):
		return l.stringValue(constant.StringVal(c), t)
	case has(t, types.IsComplex):
		return newValue(t, l.number(constant.Real(c), scalarType(t)), l.number(constant.Imag(c), scalarType(t)))
	}
	return newValue(t, l.number(c, scalarType(t)))
}

// number rounds c as Go does, so the reports of inexactness mean nothing.
func (l *lowering) number(c constant.Value, t ir.Type) *ir.Value {
	switch {
	case t.IsBool():
		return l.Func.Bool(constant.BoolVal(c))
	case t == ir.F32:
		x, _ := constant.Float32Val(constant.ToFloat(c))
		return l.Func.Float(t, float64(x)+0) // a constant is never -0
	case t == ir.F64:
		x, _ := constant.Float64Val(constant.ToFloat(c))
		return l.Func.Float(t, x+0)
	case t.IsSigned():
		n, _ := constant.Int64Val(constant.ToInt(c))
		return l.Func.Int(t, n)
	}
	n, _ := constant.Uint64Val(constant.ToInt(c))
	return l.Func.Const(t, n)
}
