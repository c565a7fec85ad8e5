package frontend

// This file makes errors and panics of recipes. An error is the number of a
// recipe, from 1, followed by that recipe's details.

import (
	"go/ast"
	"go/types"

	"github.com/weft-go/weft/internal/ir"
)

func (l *lowering) errorValue(d *draft) value {
	v, k := l.zero(errorType), d.register(errorWords-1)
	v.atoms[0], l.recipes[k].IsError = l.Func.Int(ir.U64, int64(k+1)), true
	for i, word := range d.details {
		v.atoms[1+i] = word
	}
	return v
}

// anyError is the kind of a Check whose details are an error, until expandErrorPanics.
const anyError = ir.FaultKind(-1)

func isCallOfPanic(op *ir.Op) bool {
	return op.IsPanic() || op.Code == ir.Check && op.Fault().Kind == anyError
}

// libraryFaults lists the variables through which a library panics as the runtime would.
var libraryFaults = map[string]ir.FaultKind{"math/bits.divideError": ir.DivideFault, "math/bits.overflowError": ir.OverflowFault}

func (l *lowering) panicCall(e *ast.CallExpr) {
	arg, never := e.Args[0], l.Func.Bool(false)
	variable, _ := l.frame.object(arg).(*types.Var)
	isGlobal := variable != nil && isPackageLevel(variable)
	if isGlobal && libraryFaults[fullName(variable)] != 0 {
		l.Pos = l.frame.caller.position(l.frame.caller.pos) // where gc, for which these are intrinsics, reports it
		l.Check(libraryFaults[fullName(variable)], never)
		return
	}
	kind, details := anyError, []*ir.Value(nil)
	makesError := errorMakers[l.frame.calleeName(arg)]
	if makesError { // as a recipe it may have more details than as an error
		l.callsFirst(ast.Unparen(arg).(*ast.CallExpr).Args...)
	} else {
		l.callsFirst(arg)
	}
	if isError(l.typeOf(arg)) && !isGlobal && !makesError {
		details = l.scalars(l.expr(arg))
	} else {
		d := l.recipeOf(arg)
		kind, details = l.panicKind(d.register(ir.MaxFaultDetails)), d.details
	}
	l.at(e.Pos())
	l.Check(kind, never, details...)
}

func (l *lowering) panicKind(recipe int) ir.FaultKind {
	l.recipes[recipe].IsPanic = true
	return ir.FirstPanic + ir.FaultKind(recipe)
}

// expandErrorPanics gives a panic with a variable error one Check for each
// recipe. Only at the end is it known which there are.
func (l *lowering) expandErrorPanics() {
	ir.Rewrite(l.Func, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.Check || ir.FaultKind(op.Imm) != anyError {
			return nil, false
		}
		ok, number := op.Args[0], op.Args[1]
		for k, recipe := range l.recipes {
			if recipe.IsError {
				other := b.Ne(number, l.Func.Int(ir.U64, int64(k+1)))
				b.Check(l.panicKind(k), b.Or(ok, other), op.Args[2:]...)
			}
		}
		b.Check(l.panicKind((&draft{lowering: l, parts: []any{"nil"}}).register(0)), ok)
		return nil, true
	})
}
