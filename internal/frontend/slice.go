package frontend

// This file lowers what is done to slices and strings as a whole.

import (
	"go/ast"
	"go/types"

	"github.com/weft-go/weft/internal/ir"
)

// A slice is a slice or a string, taken apart. A string's capacity is its length.
type slice struct {
	elem                   types.Type
	name                   string
	base, offset, len, cap *ir.Value

	// local stands in for the base if the array is a variable that cannot go to
	// memory, such as the literal in "range [][]float32{r, g, b}".
	local *place
}

// sliceOf takes v apart. If e is not nil, it is how the source spells v.
func (l *lowering) sliceOf(v value, e ast.Expr) slice {
	s := slice{elem: elemOf(v.typ)}
	if s.local, _ = v.atoms[0].(*place); s.local == nil {
		s.base = l.scalar(v)
		s.name = s.base.Name
	}
	s.offset, s.len, s.cap = v.atoms[1].(*ir.Value), v.atoms[2].(*ir.Value), v.atoms[len(v.atoms)-1].(*ir.Value)
	if name, ok := e.(*ast.Ident); ok {
		s.name = name.Name
	}
	return s
}

func (l *lowering) sliceOfArray(p place) slice {
	length := l.Int(arrayLen(p.typ))
	s := slice{elem: elemOf(p.typ), name: p.name, offset: l.Int(0), len: length, cap: length}
	if len(p.choices) == 1 && l.shapes.of(p.typ).pointers {
		s.local = &p
	} else {
		parts := l.scalars(l.address(p))
		s.base, s.offset = parts[0], parts[1]
	}
	return s
}

// newArray returns the zeroed array of a slice literal or of variadic arguments.
func (l *lowering) newArray(key any, elem types.Type, length int64) place {
	t := types.NewArray(elem, length)
	if l.shapes.of(t).pointers {
		return l.placeOfVariable(l.declare(key, l.zero(t)))
	}
	return l.allocate(t, "")
}

func (s slice) value(t types.Type) value {
	switch {
	case s.local != nil:
		return value{typ: t, atoms: []atom{s.local, s.offset, s.len, s.cap}}
	case has(t, types.IsString):
		return newValue(t, s.base, s.offset, s.len)
	}
	return newValue(t, s.base, s.offset, s.len, s.cap)
}

// item returns element i, which is in range.
func (l *lowering) item(s slice, i *ir.Value) place {
	if s.local != nil {
		return l.element(*s.local, l.Add(l.WithInt(ir.Div, s.offset, sizes.Sizeof(s.elem)), i))
	}
	return l.elementAt(s.elem, s.name+"[]", s.base, s.offset, i)
}

// from returns s[i:], which is in range.
func (l *lowering) from(s slice, i *ir.Value) slice {
	s.offset, s.len, s.cap = l.Add(s.offset, l.Mul(i, l.Int(sizes.Sizeof(s.elem)))), l.Sub(s.len, i), l.Sub(s.cap, i)
	return s
}

func (l *lowering) sliceExpr(e *ast.SliceExpr) value {
	l.callsFirst(e.X, e.Low, e.High, e.Max)
	var s slice
	t := l.typeOf(e.X)
	if is[*types.Array](t) || is[*types.Pointer](t) {
		s = l.sliceOfArray(l.through(l.placeOf(e.X)))
	} else {
		s = l.sliceOf(l.expr(e.X), e.X)
	}
	bound := func(e ast.Expr, omitted *ir.Value) *ir.Value {
		if e == nil {
			return omitted
		}
		return l.integer(e)
	}
	low, high, limit := bound(e.Low, l.Int(0)), bound(e.High, s.len), bound(e.Max, s.cap)
	l.at(e.Pos())
	check := func(written bool, ok func() *ir.Value, bound, limit *ir.Value) {
		if written && bound != limit {
			l.Check(ir.SliceFault, ok(), bound, limit)
		}
	}
	check(e.Max != nil, func() *ir.Value { return l.Le(limit, s.cap) }, limit, s.cap)
	check(e.High != nil, func() *ir.Value { return l.Le(high, limit) }, high, limit)
	check(e.High != nil || e.Low != nil, func() *ir.Value { return l.Le(low, high) }, low, high)
	l.Check(ir.SliceFault, l.Le(l.Int(0), low), low, high)
	if s.local == nil && s.len != s.cap && !isAtMost(high, s.len) && !isAtMost(limit, s.len) {
		l.pastLen = append(l.pastLen, s.base)
	}
	s.len, s.cap = high, limit
	return l.from(s, low).value(l.typeOf(e))
}

// isAtMost reports whether x is plainly no more than the length n.
func isAtMost(x, n *ir.Value) bool {
	if k, ok := x.Int(); ok {
		return k <= 0
	}
	if x == n || x.Def == nil {
		return x == n
	}
	switch x.Def.Code {
	case ir.Min:
		return x.Arg(0) == n || x.Arg(1) == n
	case ir.Sub, ir.Div, ir.Shr:
		k, ok := x.Arg(1).Int()
		return ok && k > 0 && x.Arg(0) == n
	}
	return false
}

// makeSlice allocates a slice whose sizes are in range.
func (l *lowering) makeSlice(elem types.Type, length, capacity *ir.Value) slice {
	l.checkStorable(elem)
	size := sizes.Sizeof(elem)
	return slice{elem: elem, base: l.alloc("", size, l.Mul(capacity, l.Int(size))), offset: l.Int(0), len: length, cap: capacity}
}

func (l *lowering) checkedMake(elem types.Type, length, capacity *ir.Value) slice {
	l.Check(ir.MakeFault, l.Le(l.Int(0), length))
	if capacity != length {
		l.Check(ir.MakeFault, l.Le(length, capacity))
	}
	if size := sizes.Sizeof(elem); size > 0 {
		l.Check(ir.MakeFault, l.Le(capacity, l.Int(maxAllocated/size)))
	}
	return l.makeSlice(elem, length, capacity)
}

// copySlice copies n elements as if through a temporary array.
func (l *lowering) copySlice(dst, src slice, n *ir.Value) {
	l.checkStorable(dst.elem)
	move := func(i *ir.Value) { l.assignPlace(l.item(dst, i), l.item(src, i)) }
	forwards := func() { l.Each(l.Int(0), n, move) }
	if areApart(dst.base, src.base) {
		forwards()
		return
	}
	ahead := l.Sub(dst.offset, src.offset)
	if dst.base != src.base {
		ahead = l.Add(ahead, l.Value(ir.Distance, ir.I64, dst.base, src.base))
	}
	overtakes := l.And(l.Lt(l.Int(0), ahead), l.Lt(ahead, l.Mul(n, l.Int(sizes.Sizeof(dst.elem)))))
	l.branch(overtakes, func() {
		last := l.Sub(n, l.Int(1))
		l.Each(l.Int(0), n, func(i *ir.Value) { move(l.Sub(last, i)) })
	}, forwards)
}

func (l *lowering) clearSlice(s slice) {
	clearItem := func(i *ir.Value) { l.clearPlace(l.item(s, i)) }
	if s.local == nil {
		l.Each(l.Int(0), s.len, clearItem)
		return
	}
	for k := range arrayLen(s.local.typ) { // Each cannot carry cells
		l.branch(l.Lt(l.Int(k), s.len), func() { clearItem(l.Int(k)) }, nothing)
	}
}

// concatenate returns a new slice or string, of type t, that holds the parts.
func (l *lowering) concatenate(t types.Type, parts ...slice) value {
	length := l.Int(0)
	for _, part := range parts {
		length = l.Add(length, part.len)
	}
	whole := l.makeSlice(elemOf(t), length, length)
	rest := whole
	for _, part := range parts {
		l.copySlice(rest, part, part.len)
		rest = l.from(rest, part.len)
	}
	return whole.value(t)
}

// extend makes s longer by n. If it has to move, its capacity at least doubles.
func (l *lowering) extend(s slice, n *ir.Value) slice {
	l.checkStorable(s.elem)
	l.pastLen = append(l.pastLen, s.base)
	length := l.Add(s.len, n)
	base, offset, capacity := l.temporary(s.base), l.temporary(s.offset), l.temporary(s.cap)
	l.branchWith(ir.Unlikely, l.Lt(s.cap, length), func() {
		grown := l.makeSlice(s.elem, length, l.Max(length, l.Add(s.cap, s.cap)))
		grown.base.Def.Buffer.Name = s.name
		move := l.Each(l.Int(0), s.len, func(i *ir.Value) { l.assignPlace(l.item(grown, i), l.item(s, i)) })
		move.Flags = ir.Parallel // s may be what this very Alloc gave earlier, so no analysis tells them apart
		l.set(base, grown.base)
		l.set(offset, grown.offset)
		l.set(capacity, grown.cap)
	}, nothing)
	s.base, s.offset, s.len, s.cap = base.atom.(*ir.Value), offset.atom.(*ir.Value), length, capacity.atom.(*ir.Value)
	return s
}
