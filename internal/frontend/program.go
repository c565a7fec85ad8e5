package frontend

// This file finds declarations, in the kernels' package and in its dependencies.

import (
	"fmt"
	"go/ast"
	"go/printer"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// A program is a package with those of its dependencies that kernels have reached.
type program struct {
	home    *source
	sources map[string]*source // by package path
	shapes  shapes
	tables  map[*types.Var]*table
}

// A source is a package, indexed.
type source struct {
	*Package
	prefix     string // of the file names in an ir.Pos
	directives *directives
	decls      map[string]ast.Decl // by declaredName
	texts      map[ast.Expr]string
	modified   map[*types.Var]bool // see isModified
}

func newProgram(pkg *Package) *program {
	home := newSource(pkg, "")
	return &program{home, map[string]*source{pkg.Types.Path(): home}, shapes{}, map[*types.Var]*table{}}
}

func newSource(pkg *Package, prefix string) *source {
	s := &source{
		Package: pkg, prefix: prefix, directives: scanDirectives(pkg.Fset, pkg.Files),
		decls: map[string]ast.Decl{}, texts: map[ast.Expr]string{},
	}
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			for _, name := range declaredIdents(decl) {
				if obj := pkg.Info.Defs[name]; obj != nil {
					s.decls[declaredName(obj)] = decl
				}
			}
		}
	}
	return s
}

func declaredIdents(decl ast.Decl) []*ast.Ident {
	var names []*ast.Ident
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		names = append(names, decl.Name)
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			}
		}
	}
	return names
}

// declaredName tells the objects of a package apart: it is "f" or "T.method".
func declaredName(obj types.Object) string {
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		if named := namedOf(fn.Signature().Recv().Type()); named != nil {
			return named.Obj().Name() + "." + obj.Name()
		}
	}
	return obj.Name()
}

// fullName is declaredName with the package's path.
func fullName(obj types.Object) string { return obj.Pkg().Path() + "." + declaredName(obj) }

// namedOf returns the named type T, given T or *T, and otherwise nil.
func namedOf(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

// declaration finds the source of a method or a package-level object.
func (p *program) declaration(obj types.Object) (*source, ast.Decl, error) {
	path := obj.Pkg().Path()
	if p.sources[path] == nil {
		if p.home.Dependency == nil {
			return nil, nil, fmt.Errorf("the source of package %s is not available", path)
		}
		pkg, err := p.home.Dependency(path)
		if err != nil {
			return nil, nil, fmt.Errorf("the source of package %s does not load: %w", path, err)
		}
		p.sources[path] = newSource(pkg, path+"/")
	}
	s := p.sources[path]
	if decl := s.decls[declaredName(obj)]; decl != nil {
		return s, decl, nil
	}
	return nil, nil, fmt.Errorf("%s is not declared in Go source", fullName(obj))
}

func (s *source) position(pos token.Pos) ir.Pos {
	p := s.Fset.Position(pos)
	return ir.Pos{File: s.prefix + filepath.Base(p.Filename), Line: p.Line, Col: p.Column}
}

// text spells e on one line, spaced as gofmt would.
func (s *source) text(e ast.Expr) string {
	if name, ok := e.(*ast.Ident); ok {
		return name.Name
	}
	if s.texts[e] == "" {
		var text strings.Builder
		_ = printer.Fprint(&text, token.NewFileSet(), e) // a Builder does not fail
		s.texts[e] = strings.Join(strings.Fields(text.String()), " ")
	}
	return s.texts[e]
}

func (s *source) errorf(pos token.Pos, format string, args ...any) *Error {
	return &Error{s.Fset.Position(pos), fmt.Sprintf(format, args...)}
}

// object returns the package-level object or field that e names, or nil.
func (s *source) object(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return s.Info.Uses[e]
	case *ast.SelectorExpr:
		if s.Info.Selections[e] == nil {
			return s.Info.Uses[e.Sel]
		}
	}
	return nil
}

// calleeName returns the builtin or the package-level function that e calls,
// as in "copy" or "math.Exp", or else "".
func (s *source) calleeName(e ast.Expr) string {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		switch obj := s.object(call.Fun).(type) {
		case *types.Builtin:
			return obj.Name()
		case *types.Func:
			return fullName(obj)
		}
	}
	return ""
}

// hasConstantLen reports whether len(e) of an array would be a constant, for which Go does not evaluate e.
func (s *source) hasConstantLen(e ast.Expr) bool {
	for node := range ast.Preorder(e) {
		if call, ok := node.(*ast.CallExpr); ok && s.Info.Types[call].Value == nil && s.converted(call) == nil {
			return false
		}
	}
	return !types.IsInterface(s.Info.TypeOf(e)) // as a type parameter is
}

func (s *source) isMethodCall(call *ast.CallExpr) bool {
	method, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	selection := s.Info.Selections[method]
	return selection != nil && selection.Kind() == types.MethodVal
}

// converted returns x if e is a conversion T(x), and otherwise nil.
func (s *source) converted(e ast.Expr) ast.Expr {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && s.Info.Types[call.Fun].IsType() {
		return call.Args[0]
	}
	return nil
}
