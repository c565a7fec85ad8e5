package frontend

// This file says how a Go type is split into scalars, and where those lie in memory.

import (
	"go/types"
	"strconv"

	"github.com/weft-go/weft/internal/ir"
)

var (
	sizes = types.SizesFor("gc", "amd64")

	intType   = types.Typ[types.Int]
	boolType  = types.Typ[types.Bool]
	byteType  = types.Typ[types.Byte]
	errorType = types.Universe.Lookup("error").Type()
)

// A role is the part that a scalar plays in a Go value.
type role uint8

const (
	number      role = iota
	baseOf           // a slice, string or pointer
	offsetOf         // in bytes from the base; in memory it is folded into the base
	countOf          // a length or capacity
	errorWord        // see panic.go
	compileTime      // a function, map, channel or interface, which has no scalars
)

// errorWords is the size of an error: the number of its recipe, then details.
const errorWords = 5

// A leaf is one scalar of a type.
type leaf struct {
	role   role
	typ    ir.Type
	offset int64
	path   string     // from the whole value, as in ".pos[2]"
	class  class      // empty for a value that is not within an aggregate
	of     types.Type // the unsplittable Go value that it belongs to
}

type shape struct {
	count    int  // of leaves; it stops growing once it passes maxLeaves
	pointers bool // it has a leaf that a kernel cannot store
	leaves   []leaf
}

// shapes caches the shape of each type.
type shapes map[types.Type]*shape

func (cache shapes) of(t types.Type) *shape {
	if s := cache[t]; s != nil {
		return s
	}
	s := &shape{}
	include := func(part types.Type, times int64) {
		inner := cache.of(part)
		s.count = min(s.count+inner.count*int(min(times, maxLeaves+1)), maxLeaves+1)
		s.pointers = s.pointers || inner.pointers && times > 0
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		include(u.Elem(), u.Len())
	case *types.Struct:
		for field := range u.Fields() {
			include(field.Type(), 1)
		}
	default:
		s.leaves = primitiveLeaves(t)
		s.count, s.pointers = len(s.leaves), s.leaves[0].role != number
	}
	cache[t] = s
	return s
}

// isBig reports whether values of type t stay in memory and are copied by loops.
func (cache shapes) isBig(t types.Type) bool {
	s := cache.of(t)
	return s.count > maxSplit && !s.pointers
}

// leaves lists the scalars of t, which has at most maxLeaves.
func (cache shapes) leaves(t types.Type) []leaf {
	s := cache.of(t)
	if len(s.leaves) == s.count {
		return s.leaves
	}
	eachPart(t, func(part types.Type, offset int64, step string, c class) {
		for _, inner := range cache.leaves(part) {
			inner.offset, inner.path = inner.offset+offset, step+inner.path
			if inner.class == anywhere {
				inner.class = c
			}
			s.leaves = append(s.leaves, inner)
		}
	})
	return s.leaves
}

// eachPart visits the elements of an array or the fields of a struct.
func eachPart(t types.Type, visit func(part types.Type, offset int64, step string, c class)) {
	switch u := t.Underlying().(type) {
	case *types.Array:
		size := sizes.Sizeof(u.Elem())
		for i := range u.Len() {
			visit(u.Elem(), i*size, "["+strconv.FormatInt(i, 10)+"]", inArray)
		}
	case *types.Struct:
		for i, offset := range fieldOffsets(u) {
			field := u.Field(i)
			visit(field.Type(), offset, "."+field.Name(), inField(field))
		}
	}
}

func fieldOffsets(s *types.Struct) []int64 {
	fields := make([]*types.Var, s.NumFields())
	for i := range fields {
		fields[i] = s.Field(i)
	}
	return sizes.Offsetsof(fields)
}

func primitiveLeaves(t types.Type) []leaf {
	header := []leaf{
		{role: baseOf, typ: ir.Ptr, of: t},
		{role: offsetOf, typ: ir.I64, path: ".offset", of: t},
		{role: countOf, typ: ir.I64, offset: 8, path: ".len", of: t},
		{role: countOf, typ: ir.I64, offset: 16, path: ".cap", of: t},
	}
	switch {
	case is[*types.Slice](t):
		return header
	case has(t, types.IsString):
		return header[:3]
	case is[*types.Pointer](t):
		return header[:2]
	case has(t, types.IsComplex):
		part := scalarType(t)
		return []leaf{{typ: part, path: ".real", of: t}, {typ: part, offset: int64(part.Size()), path: ".imag", of: t}}
	case has(t, types.IsNumeric|types.IsBoolean):
		return []leaf{{typ: scalarType(t), of: t}}
	case isError(t):
		words := make([]leaf, errorWords)
		for i := range words {
			words[i] = leaf{role: errorWord, typ: ir.U64, of: t}
		}
		return words
	}
	return []leaf{{role: compileTime, of: t}}
}

// scalarType returns the IR type of a boolean, a real number, or each half of a complex one.
func scalarType(t types.Type) ir.Type {
	size := int(sizes.Sizeof(t))
	switch {
	case has(t, types.IsBoolean):
		return ir.Bool
	case has(t, types.IsInteger):
		return ir.IntType(size, !has(t, types.IsUnsigned))
	case size == 4, size == 8 && has(t, types.IsComplex):
		return ir.F32
	}
	return ir.F64
}

// is reports whether t's underlying type is a T.
func is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// has reports whether t is a basic type with any of the properties.
func has(t types.Type, properties types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&properties != 0
}

func isError(t types.Type) bool { return types.Unalias(t) == errorType }

func isAggregate(t types.Type) bool { return is[*types.Array](t) || is[*types.Struct](t) }

// elemOf returns what a slice, array or string holds, or a pointer points to.
func elemOf(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return container.Elem()
	}
	return byteType
}

// arrayLen returns the length of an array, or of the one that t points to.
func arrayLen(t types.Type) int64 {
	if is[*types.Pointer](t) {
		t = elemOf(t)
	}
	return t.Underlying().(*types.Array).Len()
}

// sameType is types.Identical for types that separate checks may have made.
func sameType(x, y types.Type) bool {
	isLocal := func(t types.Type) bool { return namedOf(t) != nil && !isPackageLevel(namedOf(t).Obj()) }
	return types.Identical(x, y) || !isLocal(x) && !isLocal(y) && types.Unalias(x).String() == types.Unalias(y).String()
}
