package frontend

// This file lowers simple statements, and dispatches the others.

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/weft-go/weft/internal/ir"
)

func (l *lowering) stmt(s ast.Stmt) {
	if s != nil {
		l.labeledStmt(s, "")
	}
}

func (l *lowering) labeledStmt(s ast.Stmt, label string) {
	l.at(s.Pos())
	l.spend(1)
	switch s := s.(type) {
	case *ast.LabeledStmt:
		l.labeledStmt(s.Stmt, s.Label.Name)
	case *ast.BlockStmt:
		l.statements(s.List)
	case *ast.DeclStmt:
		l.declStmt(s.Decl.(*ast.GenDecl))
	case *ast.ExprStmt:
		l.callsFirst(s.X)
		l.tuple(s.X)
	case *ast.AssignStmt:
		l.assignStmt(s)
	case *ast.IncDecStmt:
		l.incDecStmt(s)
	case *ast.IfStmt:
		l.ifStmt(s)
	case *ast.SwitchStmt:
		l.breakable(s.Init, label, func() { l.switchStmt(s) })
	case *ast.TypeSwitchStmt:
		l.breakable(s.Init, label, func() { l.typeSwitchStmt(s) })
	case *ast.ForStmt:
		l.forStmt(s, label)
	case *ast.RangeStmt:
		l.rangeStmt(s, label)
	case *ast.BranchStmt:
		if s.Tok != token.FALLTHROUGH {
			l.jump(keyOf(s))
		}
	case *ast.ReturnStmt:
		l.returnStmt(s)
	case *ast.GoStmt:
		l.refuse("a kernel cannot start a goroutine; mark a loop //weft:parallel instead")
	case *ast.DeferStmt:
		l.refuse("a kernel cannot use defer; make the call before each return, or defer in the caller")
	case *ast.SendStmt, *ast.SelectStmt:
		l.refuseValue(types.NewChan(types.SendRecv, intType))
	}
}

func (l *lowering) ifStmt(s *ast.IfStmt) {
	links := 0
	for link, ok := s, true; ok; link, ok = link.Else.(*ast.IfStmt) {
		links++
	}
	l.chain(links, func(end func()) { l.ifLink(s, end) })
}

func (l *lowering) ifLink(s *ast.IfStmt, end func()) {
	if l.stmt(s.Init); l.stopped() {
		return
	}
	cond, flags := l.condition(s.Cond), ir.Flags(0)
	if l.frame.calleeName(s.Cond) == preludePath+".seldom" {
		flags = ir.Unlikely
	}
	l.at(s.Pos())
	l.branchWith(flags, cond, func() { l.stmt(s.Body); end() }, func() {
		if next, ok := s.Else.(*ast.IfStmt); ok {
			l.at(next.Pos())
			l.ifLink(next, end)
		} else {
			l.stmt(s.Else)
		}
	})
}

// condition evaluates a whole boolean expression.
func (l *lowering) condition(e ast.Expr) *ir.Value {
	l.callsFirst(e)
	return l.scalar(l.expr(e))
}

func (l *lowering) declStmt(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		names := make([]ast.Expr, len(spec.Names))
		for i, name := range spec.Names {
			names[i] = name
		}
		if spec.Values != nil {
			l.assign(names, spec.Values)
			continue
		}
		for _, d := range l.destinations(names) {
			if d.declares != nil {
				l.deliver(d, l.zero(d.typ))
			}
		}
	}
}

func (l *lowering) assignStmt(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		l.assign(s.Lhs, s.Rhs)
		return
	}
	l.callsFirst(s.Lhs[0], s.Rhs[0])
	p := l.placeOf(s.Lhs[0])
	operator := s.Tok - token.ADD_ASSIGN + token.ADD
	result := l.operate(operator, s.TokPos, operand{value: l.load(p)}, l.rightOperand(s.Rhs[0], operator))
	l.at(s.Pos())
	l.store(p, result)
}

func (l *lowering) incDecStmt(s *ast.IncDecStmt) {
	l.callsFirst(s.X)
	p, operator := l.placeOf(s.X), token.ADD
	if s.Tok == token.DEC {
		operator = token.SUB
	}
	l.store(p, l.binary(operator, l.load(p), l.constantValue(one, p.typ)))
}

// A destination is the left side of an assignment: a new variable, a place, or
// if it has no type, the blank identifier.
type destination struct {
	place
	declares types.Object
	pos      token.Pos
}

func (l *lowering) destinations(targets []ast.Expr) []destination {
	list := make([]destination, len(targets))
	for i, e := range targets {
		d := &list[i]
		d.pos = e.Pos()
		name, _ := e.(*ast.Ident)
		switch obj := l.frame.Info.Defs[name]; {
		case !isWanted(e):
		case obj != nil:
			d.declares, d.typ = obj, l.frame.types.apply(obj.Type())
		default:
			d.place = l.placeOf(e)
		}
	}
	return list
}

func (l *lowering) deliver(d destination, v value) {
	switch l.at(d.pos); {
	case d.declares != nil:
		l.declare(d.declares, l.assignable(v, d.typ))
	case d.typ != nil:
		l.store(d.place, l.assignable(v, d.typ))
	}
}

// assign evaluates the operands of both sides before it changes anything.
func (l *lowering) assign(targets, sources []ast.Expr) {
	l.callsFirst(targets...)
	l.callsFirst(sources...)
	list := l.destinations(targets)
	if d := list[0]; len(list) == 1 && d.base != nil && l.shapes.isBig(d.typ) && l.frame.Info.Types[sources[0]].Addressable() {
		l.movePlace(d.place, l.placeOf(sources[0]))
		return
	}
	for i, v := range l.exprsAs(sources, func(i int) types.Type { return list[i].typ }) {
		l.deliver(list[i], v)
	}
}

func (l *lowering) returnStmt(s *ast.ReturnStmt) {
	results := l.frame.results
	l.callsFirst(s.Results...)
	for i, v := range l.exprsAs(s.Results, func(i int) types.Type { return results[i].typ }) {
		l.store(l.placeOfVariable(results[i]), v)
	}
	l.at(s.Pos())
	l.jump(jumpKey{keyword: token.RETURN})
}
