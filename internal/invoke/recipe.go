package invoke

// This file makes the values of panics and errors, which generated code leaves
// to the Go compiler. Numbers, strings, and what errors and fmt make of those
// come out as in Go. Anything else, such as a package variable, is its source text.

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"math"
	"reflect"
	"strconv"
)

const detailsName = "details"

var recipeFuncs = map[string]any{
	"errors.New": errors.New, "fmt.Errorf": fmt.Errorf,
	"fmt.Sprint": fmt.Sprint, "fmt.Sprintf": fmt.Sprintf, "fmt.Sprintln": fmt.Sprintln,
	"strconv.Itoa": strconv.Itoa, "strconv.FormatInt": strconv.FormatInt, "strconv.FormatUint": strconv.FormatUint,
	"strconv.FormatFloat": strconv.FormatFloat, "strconv.Quote": strconv.Quote,
	"math.Float32frombits": math.Float32frombits, "math.Float64frombits": math.Float64frombits,
}

// follow evaluates the source of a recipe.
func follow(recipe string, details []uint64) any {
	e, err := parser.ParseExpr(recipe)
	if err != nil {
		return recipe
	}
	return evaluator(details).value(e)
}

// An evaluator is the details that compiled code has passed out.
type evaluator []uint64

func (ev evaluator) value(expr ast.Expr) any {
	text := types.ExprString(expr)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	} else if s, err := strconv.Unquote(text); err == nil {
		return s
	}
	switch e := expr.(type) {
	case *ast.IndexExpr:
		if k, ok := ev.value(e.Index).(int64); ok && types.ExprString(e.X) == detailsName {
			return ev[k]
		}
	case *ast.BinaryExpr: // a truth value, or two strings
		if bits, ok := ev.value(e.X).(uint64); ok {
			return bits != 0
		}
		return fmt.Sprint(ev.value(e.X)) + fmt.Sprint(ev.value(e.Y))
	case *ast.CompositeLit:
		parts := fmt.Sprint(ev.values(e.Elts))
		return "{" + parts[1:len(parts)-1] + "}"
	case *ast.CallExpr:
		if v, ok := apply(types.ExprString(e.Fun), ev.values(e.Args)); ok {
			return v
		}
	}
	return text
}

func (ev evaluator) values(list []ast.Expr) []any {
	values := make([]any, len(list))
	for i, e := range list {
		values[i] = ev.value(e)
	}
	return values
}

// apply calls a function or converts to a type. A named type is left out.
func apply(name string, args []any) (any, bool) {
	if f, ok := recipeFuncs[name]; ok {
		return callWith(reflect.ValueOf(f), args)
	}
	if len(args) != 1 {
		return nil, false
	}
	if t, ok := types.Universe.Lookup(name).(*types.TypeName); ok {
		if basic, ok := t.Type().(*types.Basic); ok && reflect.TypeOf(args[0]).ConvertibleTo(basics[basic.Kind()]) {
			return reflect.ValueOf(args[0]).Convert(basics[basic.Kind()]).Interface(), true
		}
	}
	return args[0], true
}

func callWith(f reflect.Value, args []any) (any, bool) {
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = reflect.ValueOf(arg)
		if isRest := f.Type().IsVariadic() && i >= f.Type().NumIn()-1; !isRest && in[i].Type() != f.Type().In(i) {
			return nil, false
		}
	}
	return f.Call(in)[0].Interface(), true
}
