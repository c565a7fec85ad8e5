package frontend

// This file lowers Go's built-in functions.

import (
	"go/ast"
	"go/types"

	"github.com/weft-go/weft/internal/ir"
)

func (l *lowering) builtin(name string, e *ast.CallExpr) []value {
	if name == "panic" {
		l.panicCall(e)
		return nil
	}
	l.callsFirst(e.Args...)
	l.at(e.Pos())
	switch name {
	case "print", "println":
		l.refuseIO(name)
	case "recover":
		l.refuse("a kernel cannot recover; recover in the caller")
	case "len", "cap":
		return []value{newValue(intType, l.length(name, e.Args[0]))}
	case "make":
		return []value{l.makeCall(e)}
	case "new":
		return []value{l.newCall(e)}
	case "Sizeof":
		return []value{newValue(l.typeOf(e), l.Func.Int(ir.U64, sizes.Sizeof(l.typeOf(e.Args[0]))))}
	case "append", "clear", "close", "complex", "copy", "delete", "imag", "max", "min", "real":
	default:
		l.refuse("a kernel cannot use unsafe.%s; use slices and ordinary pointers", name)
	}
	args := l.exprsAs(e.Args, func(int) types.Type { return nil })
	l.at(e.Pos())
	return l.builtinOnValues(name, e, args)
}

func (l *lowering) builtinOnValues(name string, e *ast.CallExpr, args []value) []value {
	var result value
	switch name {
	case "append":
		result = l.appendCall(e, args)
	case "copy":
		dst, src := l.sliceOf(args[0], e.Args[0]), l.sliceOf(args[1], e.Args[len(e.Args)-1])
		n := l.Min(dst.len, src.len)
		l.copySlice(dst, src, n)
		result = newValue(intType, n)
	case "min":
		result = l.extreme(ir.Min, args)
	case "max":
		result = l.extreme(ir.Max, args)
	case "complex":
		result = newValue(l.typeOf(e), l.scalar(args[0]), l.scalar(args[1]))
	case "real":
		result = newValue(l.typeOf(e), l.scalars(args[0])[0])
	case "imag":
		result = newValue(l.typeOf(e), l.scalars(args[0])[1])
	default: // clear, close and delete
		if !is[*types.Slice](args[0].typ) {
			l.refuseValue(args[0].typ)
		}
		l.clearSlice(l.sliceOf(args[0], e.Args[0]))
		return nil
	}
	return []value{result}
}

func (l *lowering) length(name string, e ast.Expr) *ir.Value {
	switch t := l.typeOf(e); t.Underlying().(type) {
	case *types.Array, *types.Pointer:
		l.placeOf(e) // it may panic
		return l.Int(arrayLen(t))
	case *types.Map, *types.Chan:
		l.refuseValue(t)
	}
	s := l.sliceOf(l.expr(e), e)
	if name == "cap" {
		return s.cap
	}
	return s.len
}

func (l *lowering) makeCall(e *ast.CallExpr) value {
	t := l.typeOf(e)
	if !is[*types.Slice](t) {
		l.refuseValue(t)
	}
	length := l.integer(e.Args[1])
	capacity := length
	if len(e.Args) > 2 {
		capacity = l.integer(e.Args[2])
	}
	l.at(e.Pos())
	return l.checkedMake(elemOf(t), length, capacity).value(t)
}

func (l *lowering) newCall(e *ast.CallExpr) value {
	var initial value
	if t := elemOf(l.typeOf(e)); l.frame.Info.Types[e.Args[0]].IsType() {
		initial = l.zero(t)
	} else {
		initial = l.exprAs(e.Args[0], t)
	}
	return l.address(l.placeOfVariable(l.declare(e.Lparen, initial)))
}

func (l *lowering) appendCall(e *ast.CallExpr, args []value) value {
	t, s := args[0].typ, l.sliceOf(args[0], e.Args[0])
	if !e.Ellipsis.IsValid() {
		longer := l.extend(s, l.Int(int64(len(args)-1)))
		for i, v := range args[1:] {
			l.store(l.item(longer, l.Add(s.len, l.Int(int64(i)))), v)
		}
		return longer.value(t)
	}
	if isUntypedNil(args[1].typ) {
		return args[0]
	}
	more := l.sliceOf(args[1], e.Args[1])
	longer := l.extend(s, more.len)
	l.copySlice(l.from(longer, s.len), more, more.len)
	return longer.value(t)
}

// extreme is min or max.
func (l *lowering) extreme(code ir.Code, args []value) value {
	best := args[0]
	for _, v := range args[1:] {
		if !has(v.typ, types.IsString) {
			best = newValue(v.typ, l.Apply(code, l.scalar(best), l.scalar(v)))
			continue
		}
		least, greatest := v, best
		if code == ir.Max {
			least, greatest = best, v
		}
		best = newValue(v.typ, l.SelectAll(l.order(ir.Lt, least, greatest), l.scalars(v), l.scalars(best))...)
	}
	return best
}
