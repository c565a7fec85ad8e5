package frontend

// This file lowers range statements.

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/weft-go/weft/internal/ir"
)

func (l *lowering) rangeStmt(s *ast.RangeStmt, label string) {
	if method := l.rangesOverCells(s); method != nil {
		l.rangeOverCells(s, label, method)
		return
	}
	l.callsFirst(s.X)
	t := l.typeOf(s.X)
	counted := !has(t, types.IsString) && !is[*types.Signature](t)
	if l.at(s.Pos()); !counted && l.frame.directives.parallel[s] {
		l.refuse("a //weft:parallel loop needs a count that is known when it starts; range over an integer, a slice or an array")
	}
	switch t.Underlying().(type) {
	case *types.Signature:
		l.rangeOverFunction(s, label)
	case *types.Slice:
		x := l.sliceOf(l.expr(s.X), s.X)
		l.rangeCounted(s, label, intType, x.len, func(i *ir.Value) place { return l.item(x, i) })
	case *types.Array, *types.Pointer:
		l.rangeOverArray(s, label)
	case *types.Basic:
		if counted {
			l.rangeCounted(s, label, t, l.tripCount(l.scalar(l.expr(s.X))), nil)
		} else {
			l.rangeOverString(s, label)
		}
	default:
		l.refuseValue(t)
	}
}

func isWanted(e ast.Expr) bool {
	name, ok := ast.Unparen(e).(*ast.Ident)
	return e != nil && (!ok || name.Name != "_")
}

func (l *lowering) rangeOverArray(s *ast.RangeStmt, label string) {
	var copied *variable
	if isWanted(s.Value) {
		copied = l.declare(s, l.expr(s.X))
	} else if s.Value != nil || !l.frame.hasConstantLen(s.X) {
		l.placeOf(s.X) // it may panic
	}
	l.rangeCounted(s, label, intType, l.Int(arrayLen(l.typeOf(s.X))), func(i *ir.Value) place {
		return l.element(l.through(l.placeOfVariable(copied)), i)
	})
}

func (l *lowering) rangeCounted(s *ast.RangeStmt, label string, key types.Type, count *ir.Value, element func(i *ir.Value) place) {
	name := ""
	if isWanted(s.Key) {
		name = l.frame.text(s.Key)
	}
	l.scope(func(exit *join) {
		body := l.iterate(s, func() {
			i := l.Func.AddParam(l.Block, ir.I64)
			values := []value{newValue(key, l.Convert(scalarType(key), i))}
			if isWanted(s.Value) {
				l.at(s.Value.Pos())
				p := element(i)
				p.name = l.frame.text(s.X) + "[" + name + "]"
				values = append(values, l.load(p))
			}
			l.assignRangeVariables(s, values)
			l.loopBlock(s.Body, label, exit)
		})
		l.emitFor(s, l.Int(0), count, name, body)
	})
}

func (l *lowering) assignRangeVariables(s *ast.RangeStmt, values []value) {
	var targets []ast.Expr
	var wanted []value
	for i, e := range []ast.Expr{s.Key, s.Value} {
		if isWanted(e) {
			targets, wanted = append(targets, e), append(wanted, values[i])
		}
	}
	l.callsFirst(targets...)
	for i, d := range l.destinations(targets) {
		l.deliver(d, wanted[i])
	}
}

func (l *lowering) rangeOverString(s *ast.RangeStmt, label string) {
	text := l.expr(s.X)
	exit := l.openJoin(ir.Loop)
	next := l.placeOfVariable(l.declare(s, l.zero(intType)))
	l.emitLoop(exit, l.iterate(s, func() {
		i := l.load(next)
		l.branch(l.Le(l.sliceOf(text, s.X).len, l.scalar(i)), func() { l.leave(exit) }, func() {
			decoded := l.callPrelude("DecodeRune", s, text, i)
			l.store(next, decoded[1])
			l.assignRangeVariables(s, []value{i, decoded[0]})
			l.loopBlock(s.Body, label, exit)
		})
	}))
}

// rangeOverFunction inlines an iterator, with the loop's body as its yield
// function. A jump out of the body makes yield return false, and is finished
// after the iterator has returned.
func (l *lowering) rangeOverFunction(s *ast.RangeStmt, label string) {
	outer, iterator := l.frame, l.expr(s.X)
	jumps, pending := outer.jumps(), l.declare(s, l.zero(intType)).cells[0] // the number of a jump, from 1
	isPending := func(number int) *ir.Value { return l.Eq(pending.atom.(*ir.Value), l.Int(int64(number))) }
	yield := &closure{born: l.tick(), loopBody: func(call ast.Node, args []value) []value {
		l.Check(ir.IteratorFault, isPending(0))
		body := outer.nested(s.Body)
		body.results = outer.results
		defer l.push(body, call)()
		l.scope(func(done *join) {
			postpone := func(number int) target {
				return func() {
					l.set(pending, l.Int(int64(number)))
					l.leave(done)
				}
			}
			for i, key := range jumps {
				body.targets[key] = postpone(i + 1)
			}
			l.aim(token.BREAK, label, postpone(len(jumps)+1))
			l.aim(token.CONTINUE, label, l.leaving(done))
			l.assignRangeVariables(s, args)
			l.statements(s.Body.List)
		})
		return []value{newValue(boolType, isPending(0))}
	}}
	yieldType := l.typeOf(s.X).Underlying().(*types.Signature).Params().At(0).Type()
	l.callValue(iterator, s, []value{staticValue(yieldType, yield)})
	for i, key := range jumps {
		if !l.stopped() && mayJump(s.Body, key) {
			l.branch(isPending(i+1), outer.targets[key], nothing)
		}
	}
}
