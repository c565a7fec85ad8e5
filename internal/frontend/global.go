package frontend

// This file reaches package variables. The generated code passes those that it
// can name. Another package's private variable is usable only if that package
// never changes it: then its initialiser is run now, and the bytes are passed.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func (l *lowering) global(v *types.Var) *variable {
	key := fullName(v)
	if x := l.globals[key]; x != nil {
		return x
	}
	x := &variable{name: v.Name(), frozen: true}
	if v.Pkg().Path() != l.home.Types.Path() {
		x.name = v.Pkg().Name() + "." + x.name
	}
	l.initialize(x, l.globalValue(v, x.name), 0)
	l.globals[key] = x
	return x
}

func (l *lowering) globalValue(v *types.Var, name string) value {
	t, shape := v.Type(), l.shapes.of(v.Type())
	s, decl := l.find(v)
	switch {
	case shape.count == 0:
		return value{typ: t}
	case isError(t) && l.canName(v) && s.isSentinel(v.Name(), decl):
		return l.errorValue(&draft{lowering: l, parts: []any{reference{v.Pkg(), v.Name()}}})
	case !isAggregate(t) && shape.leaves[0].role >= errorWord:
		return l.gather(t, func(leaf) atom { return unknown{} })
	case !l.canName(v):
		return l.tableValue(s, decl, v.Name())
	}
	// No kernel changes a slice or a pointer in memory, so a copy is as good.
	byAddress := isAggregate(t) || !shape.pointers || !l.canSpell(t)
	return l.addField(Field{Kind: Variable, Type: t, Var: v, ByAddress: byAddress}, name)
}

// canName reports whether generated code may refer to a field or a package-level object.
func (p *program) canName(obj types.Object) bool {
	if obj.Pkg() == nil {
		return true
	}
	path, home := obj.Pkg().Path(), p.home.Types.Path()
	if path == home {
		return obj.Name() != "_"
	}
	if strings.HasPrefix(path, "vendor/") { // the standard library's own copies
		return false
	}
	i := strings.LastIndex("/"+path+"/", "/internal/")
	return obj.Exported() && (i < 0 || i > 0 && strings.HasPrefix(home+"/", path[:i]))
}

// canSpell reports whether generated code may write the type t.
func (p *program) canSpell(t types.Type) bool {
	switch t := t.(type) {
	case *types.Basic:
		return true
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		return (t.Obj().Pkg() == nil || isPackageLevel(t.Obj())) && p.canName(t.Obj()) &&
			p.canSpellAll(slices.Collect(t.TypeArgs().Types()))
	case *types.Pointer, *types.Slice, *types.Array:
		return p.canSpell(elemOf(t))
	case *types.Struct:
		for field := range t.Fields() {
			if !p.canName(field) || !p.canSpell(field.Type()) {
				return false
			}
		}
		return true
	}
	return false
}

func (p *program) canSpellAll(list []types.Type) bool {
	return !slices.ContainsFunc(list, func(t types.Type) bool { return !p.canSpell(t) })
}

// initializer returns the expression that a package variable starts as, or nil.
func initializer(name string, decl ast.Decl) ast.Expr {
	for _, spec := range decl.(*ast.GenDecl).Specs {
		spec := spec.(*ast.ValueSpec)
		i := slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Name == name })
		if i >= 0 && len(spec.Values) == len(spec.Names) {
			return spec.Values[i]
		}
	}
	return nil
}

// isSentinel reports whether an error variable is never nil.
func (s *source) isSentinel(name string, decl ast.Decl) bool {
	e := initializer(name, decl)
	if e == nil || s.isModified(name) || s.Info.Types[e].IsNil() {
		return false
	}
	return errorMakers[s.calleeName(e)] || !types.IsInterface(s.Info.TypeOf(e))
}

// isModified reports whether the package may change one of its variables, or
// what that refers to, after initialising it.
func (s *source) isModified(name string) bool {
	if s.modified == nil {
		s.modified = map[*types.Var]bool{}
		for _, file := range s.Files {
			ast.PreorderStack(file, nil, func(node ast.Node, parents []ast.Node) bool {
				if id, ok := node.(*ast.Ident); ok {
					if v, ok := s.Info.Uses[id].(*types.Var); ok && isPackageLevel(v) && !s.onlyReads(id, parents) {
						s.modified[v] = true
					}
				}
				return true
			})
		}
	}
	// Package math picks among its tables of coefficients through pointers.
	return s.Types.Path() != "math" && s.modified[s.Types.Scope().Lookup(name).(*types.Var)]
}

// onlyReads reports whether e's context neither changes it nor keeps a way to.
func (s *source) onlyReads(e ast.Expr, parents []ast.Node) bool {
	outer := func() bool { return s.onlyReads(parents[len(parents)-1].(ast.Expr), parents[:len(parents)-1]) }
	switch parent := parents[len(parents)-1].(type) {
	case *ast.ParenExpr, *ast.StarExpr:
		return outer()
	case *ast.IndexExpr:
		return parent.X != e || outer()
	case *ast.SliceExpr:
		return parent.X != e || outer()
	case *ast.SelectorExpr:
		selection := s.Info.Selections[parent]
		if selection == nil || selection.Kind() == types.FieldVal {
			return outer()
		}
		if is[*types.Pointer](selection.Obj().(*types.Func).Signature().Recv().Type()) {
			return false
		}
	case *ast.UnaryExpr:
		return parent.Op != token.AND
	case *ast.IncDecStmt:
		return false
	case *ast.AssignStmt:
		if slices.Contains(parent.Lhs, e) {
			return false
		}
	case *ast.RangeStmt:
		return parent.X == e
	case *ast.CallExpr:
		if name := s.calleeName(parent); name == "len" || name == "cap" || name == "copy" && parent.Args[0] != e {
			return true
		}
	}
	t := s.Info.TypeOf(e)
	return t != nil && !is[*types.Slice](t) && !is[*types.Pointer](t) // code that uses what weft gen has yet to declare has no types
}
