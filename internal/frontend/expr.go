package frontend

// This file lowers expressions, to values or to places.

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

var one = constant.MakeInt64(1)

// callsFirst evaluates the calls, slicings, && and || within exprs, from left
// to right, and keeps their values for tuple. Go leaves open whether a variable
// is read before or after a call that changes it; the gc compiler reads it
// after, and so a kernel does. An absent expression may be nil.
func (l *lowering) callsFirst(exprs ...ast.Expr) {
	for _, e := range exprs {
		if e == nil {
			continue
		}
		ast.Inspect(e, func(node ast.Node) bool {
			e, ok := node.(ast.Expr)
			if _, isLiteral := node.(*ast.FuncLit); !ok || isLiteral || l.frame.Info.Types[e].Value != nil {
				return false
			}
			if !l.isOrdered(e) {
				return true
			}
			l.frame.ready[e] = l.evaluate(e)
			return false
		})
	}
}

func (l *lowering) isOrdered(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return e.Op == token.LAND || e.Op == token.LOR
	case *ast.CallExpr:
		if l.frame.converted(e) != nil {
			return l.narrowable(e) != nil
		}
		return !formatters[l.frame.calleeName(e)]
	case *ast.SliceExpr:
		return true
	}
	return false
}

// tuple returns the values of e: several for some calls, and otherwise one.
func (l *lowering) tuple(e ast.Expr) []value {
	e = ast.Unparen(e)
	if values, ok := l.frame.ready[e]; ok {
		delete(l.frame.ready, e)
		return values
	}
	return l.evaluate(e)
}

func (l *lowering) expr(e ast.Expr) value { return l.tuple(e)[0] }

// exprAs evaluates e for assignment to the type t, which may be nil for any.
func (l *lowering) exprAs(e ast.Expr, t types.Type) value {
	switch {
	case t == nil:
		return l.expr(e)
	case l.frame.Info.Types[e].IsNil():
		return l.zero(t)
	case isError(t) && !types.IsInterface(l.typeOf(e)):
		return l.errorValue(l.recipeOf(e))
	}
	return l.assignable(l.expr(e), t)
}

// exprsAs evaluates a list of expressions, or one with several values.
func (l *lowering) exprsAs(exprs []ast.Expr, typeOf func(i int) types.Type) []value {
	var values []value
	for i, e := range exprs {
		if !is[*types.Tuple](l.frame.Info.TypeOf(e)) {
			values = append(values, l.exprAs(e, typeOf(i)))
			continue
		}
		values = l.tuple(e)
		for i, v := range values {
			if t := typeOf(i); t != nil {
				values[i] = l.assignable(v, t)
			}
		}
	}
	return values
}

func (l *lowering) evaluate(e ast.Expr) []value {
	l.at(e.Pos())
	l.spend(1)
	if c := l.constantOf(e); c != nil {
		return []value{l.constantValue(c, l.typeOf(e))}
	}
	switch e := e.(type) {
	case *ast.CallExpr:
		return l.call(e)
	case *ast.TypeAssertExpr:
		v, ok := l.assert(l.expr(e.X), l.typeOf(e.Type))
		if commaOk, isPair := l.frame.Info.TypeOf(e).(*types.Tuple); isPair {
			return []value{v, newValue(types.Default(commaOk.At(1).Type()), l.Func.Bool(ok))}
		}
		if !ok {
			l.refuse("this type assertion always fails; use the form v, ok := x.(T)")
		}
		return []value{v}
	}
	return []value{l.single(e)}
}

func (l *lowering) constantOf(e ast.Expr) constant.Value {
	// Package math has a Go version of every function that it has in assembly.
	if name, ok := e.(*ast.Ident); ok && l.frame.Types.Path() == "math" && strings.HasPrefix(name.Name, "haveArch") {
		return constant.MakeBool(false)
	}
	return l.frame.Info.Types[e].Value
}

func (l *lowering) single(e ast.Expr) value {
	if l.frame.Info.Types[e].IsNil() {
		return staticValue(types.Typ[types.UntypedNil], nilAtom{})
	}
	if c := l.function(e); c != nil {
		return staticValue(l.typeOf(e), c)
	}
	switch e := e.(type) {
	case *ast.UnaryExpr:
		return l.unaryExpr(e)
	case *ast.BinaryExpr:
		return l.binaryExpr(e)
	case *ast.SliceExpr:
		return l.sliceExpr(e)
	case *ast.CompositeLit:
		return l.literal(e)
	}
	p := l.placeOf(e)
	l.at(e.Pos())
	return l.load(p)
}

// placeOf returns where e is. A value that is nowhere gets a temporary variable.
func (l *lowering) placeOf(e ast.Expr) place {
	e = ast.Unparen(e)
	p, ok := l.locate(e)
	if !ok {
		return l.placeOfVariable(l.declare(e, l.expr(e)))
	}
	if p.base != nil || isAggregate(p.typ) || is[*types.Pointer](p.typ) {
		p.name = l.frame.text(e)
	}
	return p
}

func (l *lowering) locate(e ast.Expr) (place, bool) {
	l.at(e.Pos())
	if v, ok := l.frame.object(e).(*types.Var); ok {
		return l.lookup(v), true
	}
	switch e := e.(type) {
	case *ast.StarExpr:
		pointer := l.expr(e.X)
		l.at(e.Pos())
		return l.deref(pointer), true
	case *ast.IndexExpr:
		return l.indexExpr(e), true
	case *ast.SelectorExpr:
		if selection := l.frame.Info.Selections[e]; selection != nil && selection.Kind() == types.FieldVal {
			return l.follow(l.placeOf(e.X), selection.Index()), true
		}
	}
	return place{}, false
}

// follow selects a chain of fields, through any pointers on the way.
func (l *lowering) follow(p place, fields []int) place {
	for _, index := range fields {
		p = l.field(l.through(p), index)
	}
	return p
}

func (l *lowering) indexExpr(e *ast.IndexExpr) place {
	t := l.typeOf(e.X)
	if is[*types.Map](t) {
		l.refuseValue(t)
	}
	index := func(length *ir.Value) *ir.Value {
		i := l.integer(e.Index)
		l.at(e.Pos())
		if k, known := i.Int(); !known || !length.IsConst() || uint64(k) >= length.Bits {
			l.Emit(ir.Bounds, nil, i, length).Name = l.frame.text(e)
		}
		return i
	}
	if is[*types.Array](t) || is[*types.Pointer](t) {
		array := l.through(l.placeOf(e.X))
		return l.element(array, index(l.Int(arrayLen(array.typ))))
	}
	x := l.sliceOf(l.expr(e.X), e.X)
	return l.item(x, index(x.len))
}

// integer evaluates an index or a size. A uint64 that is too big for an I64
// becomes negative, and so is still out of range.
func (l *lowering) integer(e ast.Expr) *ir.Value {
	if c := l.constantOf(e); c != nil {
		return l.number(c, ir.I64)
	}
	return l.Convert(ir.I64, l.scalar(l.expr(e)))
}

func (l *lowering) literal(e *ast.CompositeLit) value {
	t := l.typeOf(e)
	switch t.Underlying().(type) {
	case *types.Map:
		l.refuseValue(t)
	case *types.Slice:
		array := l.newArray(e.Lbrace, elemOf(t), l.literalLen(e))
		l.fill(array, e)
		return l.sliceOfArray(array).value(t)
	case *types.Pointer: // the & is implied
		return l.address(l.literalPlace(e, elemOf(t)))
	}
	p := l.literalPlace(e, t)
	if l.shapes.isBig(t) {
		return p.owned()
	}
	return l.load(p)
}

func (l *lowering) literalPlace(e *ast.CompositeLit, t types.Type) place {
	p := l.placeOfVariable(l.declare(e.Lbrace, l.zero(t)))
	l.fill(p, e)
	return p
}

// eachElement visits the values in a literal, each with its index.
func (l *lowering) eachElement(e *ast.CompositeLit, t types.Type, visit func(index int64, e ast.Expr)) {
	var index int64
	for _, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			if element = pair.Value; is[*types.Struct](t) {
				key := l.frame.object(pair.Key)
				_, path, _ := types.LookupFieldOrMethod(t, false, key.Pkg(), key.Name())
				index = int64(path[0])
			} else {
				index, _ = l.integer(pair.Key).Int()
			}
		}
		visit(index, element)
		index++
	}
}

func (l *lowering) literalLen(e *ast.CompositeLit) (n int64) {
	l.eachElement(e, l.typeOf(e), func(index int64, _ ast.Expr) { n = max(n, index+1) })
	return n
}

func (l *lowering) fill(p place, e *ast.CompositeLit) {
	l.eachElement(e, p.typ, func(index int64, element ast.Expr) {
		var part place
		if is[*types.Struct](p.typ) {
			part = l.field(p, int(index))
		} else {
			part = l.element(p, l.Int(index))
		}
		l.initializeMemory(part, l.exprAs(element, part.typ))
	})
}
