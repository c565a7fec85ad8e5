package frontend

// This file lowers conversions, written and implied.

import (
	"go/ast"
	"go/types"

	"github.com/weft-go/weft/internal/ir"
)

// assignable returns v as a value of type t, which it may be assigned to.
func (l *lowering) assignable(v value, t types.Type) value {
	switch {
	case isUntypedNil(v.typ):
		return l.zero(t)
	case !types.IsInterface(t), types.IsInterface(v.typ) && isError(t) == isError(v.typ):
		v.typ = t
		return v
	case types.IsInterface(v.typ):
		return l.gather(t, func(leaf) atom { return unknown{} })
	case isError(t):
		return l.errorValue(l.recipeOfValue(v))
	}
	return staticValue(t, &boxed{v, l.tick()})
}

func (l *lowering) conversion(e *ast.CallExpr) value {
	arg, t := e.Args[0], l.typeOf(e)
	if call := l.narrowable(e); call != nil {
		return l.narrowedCall(call, t)
	}
	if types.IsInterface(t) || l.frame.Info.Types[arg].IsNil() {
		return l.exprAs(arg, t)
	}
	if c := l.constantOf(arg); c != nil && has(t, types.IsFloat|types.IsComplex) {
		return l.constantValue(c, t) // to a type parameter; it must round only once
	}
	v := l.expr(arg)
	l.at(e.Pos())
	return l.convert(v, t)
}

func (l *lowering) convert(v value, t types.Type) value {
	toString, fromString := has(t, types.IsString), has(v.typ, types.IsString)
	switch {
	case isUnsafePointer(t) || isUnsafePointer(v.typ):
		l.refuse("a kernel cannot use unsafe.Pointer; use math.Float64bits and its kin, or encoding/binary")
	case toString != fromString:
		if has(v.typ, types.IsInteger) || sizes.Sizeof(elemOf(t)) != sizes.Sizeof(elemOf(v.typ)) {
			l.refuse("a kernel cannot convert between runes and strings; range over the string, or use utf8.EncodeRune")
		}
		return l.concatenate(t, l.sliceOf(v, nil))
	case has(t, types.IsNumeric):
		return newValue(t, l.convertAll(scalarType(t), l.scalars(v))...)
	case is[*types.Slice](v.typ) && is[*types.Array](t):
		return l.load(l.arrayIn(l.sliceOf(v, nil), t))
	case is[*types.Slice](v.typ) && is[*types.Pointer](t):
		array := l.arrayIn(l.sliceOf(v, nil), elemOf(t))
		return newValue(t, array.base, array.offset)
	}
	v.typ = t
	return v
}

func isUnsafePointer(t types.Type) bool { return t.Underlying() == types.Typ[types.UnsafePointer] }

func (l *lowering) convertAll(t ir.Type, values []*ir.Value) []*ir.Value {
	converted := make([]*ir.Value, len(values))
	for i, v := range values {
		converted[i] = l.Convert(t, v)
	}
	return converted
}

// arrayIn returns the start of s as an array of type t.
func (l *lowering) arrayIn(s slice, t types.Type) place {
	if s.local != nil {
		l.demand(*s.local)
	}
	length := l.Int(arrayLen(t))
	l.Check(ir.ConversionFault, l.Le(length, s.len), s.len, length)
	return place{typ: t, name: s.name, base: s.base, offset: s.offset}
}
