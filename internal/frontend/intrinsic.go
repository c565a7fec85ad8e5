package frontend

// This file knows the library functions that are not compiled from their source.

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// exactMath maps functions of package math to operations. For a float32
// argument, each gives the same bits in float32 as in float64.
var exactMath = map[string]ir.Code{
	"Abs": ir.Abs, "Sqrt": ir.Sqrt, "Floor": ir.Floor, "Ceil": ir.Ceil, "Trunc": ir.Trunc, "RoundToEven": ir.RoundEven,
}

// libraryMath lists the functions that package mathlib has in both precisions.
var libraryMath = strings.Fields(`Exp Exp2 Expm1 Log Log2 Log10 Log1p Sin Cos Tan Asin Acos Atan Atan2
	Sinh Cosh Tanh Asinh Acosh Atanh Pow Erf Erfc Cbrt Hypot Mod Round Max Min`)

func hasBothPrecisions(name string) bool {
	_, exact := exactMath[name]
	return exact || slices.Contains(libraryMath, name)
}

// intrinsic returns the results of fn, or nil if it has to be inlined.
func (l *lowering) intrinsic(fn *types.Func, args []value) []value {
	path := fn.Pkg().Path()
	if path != "math" && path != "math/bits" || len(args) == 0 {
		return nil
	}
	operands := make([]*ir.Value, len(args))
	for i, arg := range args {
		if operands[i], _ = arg.atoms[0].(*ir.Value); operands[i] == nil {
			return nil
		}
	}
	lower := l.mathFunction
	if path == "math/bits" {
		lower = l.bitsFunction
	}
	var results []value
	for i, v := range lower(fn.Name(), operands) {
		t := fn.Signature().Results().At(i).Type()
		results = append(results, newValue(t, l.Convert(scalarType(t), v)))
	}
	return results
}

func (l *lowering) mathFunction(name string, args []*ir.Value) []*ir.Value {
	if code, ok := exactMath[name]; ok {
		return []*ir.Value{l.Apply(code, args...)}
	}
	switch name {
	case "FMA":
		return []*ir.Value{l.Apply(ir.FMA, args...)}
	case "Float32bits", "Float64bits":
		return []*ir.Value{l.Bitcast(args[0].Type.Unsigned(), args[0])}
	case "Float32frombits":
		return []*ir.Value{l.Bitcast(ir.F32, args[0])}
	case "Float64frombits":
		return []*ir.Value{l.Bitcast(ir.F64, args[0])}
	case "Sincos":
		return append(l.mathFunction("Sin", args), l.mathFunction("Cos", args)...)
	}
	if !slices.Contains(libraryMath, name) {
		return nil
	}
	return []*ir.Value{l.Math(name, args[0].Type, args...)}
}

func (l *lowering) bitsFunction(name string, args []*ir.Value) []*ir.Value {
	x := args[0]
	switch strings.TrimRight(name, "0123456789") {
	case "OnesCount":
		return []*ir.Value{l.Apply(ir.PopCount, x)}
	case "LeadingZeros":
		return []*ir.Value{l.Apply(ir.LeadingZeros, x)}
	case "TrailingZeros":
		return []*ir.Value{l.Apply(ir.TrailingZeros, x)}
	case "Len":
		return []*ir.Value{l.Sub(l.Func.Int(x.Type, int64(x.Type.Bits())), l.Apply(ir.LeadingZeros, x))}
	case "ReverseBytes":
		return []*ir.Value{l.Apply(ir.ByteSwap, x)}
	case "Mul":
		return []*ir.Value{l.Apply(ir.MulHi, x, args[1]), l.Mul(x, args[1])}
	}
	return nil
}

// narrowable returns the call in float32(math.F(float64(x), ...)), if F has a
// float32 version and each argument is a float32 or a constant that fits one.
func (l *lowering) narrowable(conversion *ast.CallExpr) *ast.CallExpr {
	name, isMath := strings.CutPrefix(l.frame.calleeName(conversion.Args[0]), "math.")
	if !isMath || !hasBothPrecisions(name) || !l.isFloat32(conversion) {
		return nil
	}
	call := ast.Unparen(conversion.Args[0]).(*ast.CallExpr)
	widened := false
	for _, arg := range call.Args {
		if c := l.constantOf(arg); c != nil {
			if _, exact := constant.Float32Val(c); !exact {
				return nil
			}
		} else if widened = l.isFloat32(l.frame.converted(arg)); !widened {
			return nil
		}
	}
	if !widened {
		return nil
	}
	return call
}

func (l *lowering) isFloat32(e ast.Expr) bool {
	return e != nil && l.typeOf(e).Underlying() == types.Typ[types.Float32]
}

func (l *lowering) narrowedCall(call *ast.CallExpr, t types.Type) value {
	l.callsFirst(call.Args...)
	args := make([]*ir.Value, len(call.Args))
	for i, arg := range call.Args {
		if c := l.constantOf(arg); c != nil {
			args[i] = l.number(c, ir.F32)
		} else {
			args[i] = l.scalar(l.expr(l.frame.converted(arg)))
		}
	}
	l.at(call.Pos())
	return newValue(t, l.mathFunction(l.frame.object(call.Fun).Name(), args)...)
}
