// Package mathlib replaces calls of math functions by their code, so that every
// back end computes the same bits and can vectorise them.
//
// The functions are Go, in package source. Program fit makes their polynomials,
// and program lower turns them into the IR text that this package embeds, as
// kernels are compiled where there is no frontend.
package mathlib

//go:generate go run ./fit source/fitted.go
//go:generate go run ./lower source library.ir

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// library holds functions with names like "Exp.f32". Their arguments are
// adjacent in the call record.
//
//go:embed library.ir
var library string

// Inline replaces every Math operation of f.
func Inline(f *ir.Func) (err error) {
	parsed := map[string]*ir.Func{}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.Math || err != nil {
			return nil, false
		}
		t := narrow(f, op)
		name := op.Name + "." + t.String()
		if parsed[name] == nil {
			if parsed[name], err = find(name); err != nil {
				return nil, false
			}
		}
		return []*ir.Value{b.Convert(op.Result().Type, expand(b, parsed[name], op))}, true
	})
	return err
}

// narrow gives float32 arguments to a call that is as exact with them, as a vector holds twice as many.
// It returns the type in which to compute.
func narrow(f *ir.Func, call *ir.Op) ir.Type {
	t := call.Result().Type
	if t != ir.F64 || !slices.Contains([]string{"Round", "Min", "Max"}, call.Name) {
		return t
	}
	args := make([]*ir.Value, len(call.Args))
	for i, x := range call.Args {
		switch c := t.ToFloat(x.Bits); {
		case x.Is(ir.Convert) && x.Arg(0).Type == ir.F32:
			args[i] = x.Arg(0)
		case x.IsConst() && float64(float32(c)) == c:
			args[i] = f.Float(ir.F32, c)
		default:
			return t
		}
	}
	call.Args = args
	return ir.F32
}

// find parses just one function, as the whole library would take too long.
func find(name string) (*ir.Func, error) {
	start := strings.Index(library, fmt.Sprintf("\nfunc %q ", name))
	if start < 0 {
		return nil, fmt.Errorf("the math library has no function %s", name)
	}
	text, _, _ := strings.Cut(library[start+1:], "\nfunc ")
	return ir.Parse(text + "\n")
}

// expand emits function's code in place of call, and returns its result.
func expand(b *ir.Builder, function *ir.Func, call *ir.Op) (result *ir.Value) {
	cloner := ir.NewCloner(b)
	for _, op := range function.Body.Ops {
		switch op.Code {
		case ir.Param:
			cloner.Bind(op.Results, call.Args[int(op.Imm)/op.Result().Type.Size()])
		case ir.Result:
			result = cloner.Value(op.Args[0])
		case ir.Yield:
		default:
			copied := cloner.Op(op)
			copied.Pos = call.Pos
			for inner := range copied.Nested() {
				inner.Pos = call.Pos
			}
		}
	}
	return result
}
