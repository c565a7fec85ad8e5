package portable

// This file cuts a kernel out of its package, with all that it needs to build as
// Go. The rest of the package need not build, as before the first weft gen, and
// none of its init functions run.

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/difftest/gorun"
	"github.com/weft-go/weft/internal/frontend"
)

// New describes an instance of a kernel in a package that was loaded with the given build tags.
func New(k *frontend.Kernel, instance *frontend.Instance, tags string) (*Kernel, error) {
	out, err := describe(k, instance, "")
	if err != nil {
		return nil, err
	}
	e := newExcerpt(k.Package())
	out.Go.Variables = nil
	for _, f := range instance.Fields {
		if f.Kind == frontend.Variable {
			out.Go.Variables = append(out.Go.Variables, e.variable(f.Var))
		}
	}
	out.Go.Expr = expression(k.Object, instance.TypeArgs, e.qualify)
	e.addNamesIn(out.Go.Expr)
	for _, d := range k.Reached {
		if fn, ok := d.Node.(*ast.FuncDecl); ok && d.Package.Types.Path() == e.Types.Path() {
			e.add(e.Info.Defs[fn.Name])
		}
	}
	out.Go.Source = e.text()
	out.Go.Home = gorun.Home{Dir: filepath.Dir(e.Fset.File(k.Decl.Pos()).Name()), Tags: tags}
	return out, nil
}

type excerpt struct {
	*frontend.Package
	declarations map[types.Object]ast.Decl
	seen         map[types.Object]bool
	taken        []ast.Decl
	methods      map[string]bool // the names of those that a value may need, though no call is seen
	imports      map[string]bool
	variables    strings.Builder
}

func newExcerpt(pkg *frontend.Package) *excerpt {
	e := &excerpt{
		Package: pkg, declarations: map[types.Object]ast.Decl{}, seen: map[types.Object]bool{},
		methods: map[string]bool{"Error": true, "String": true}, imports: map[string]bool{},
	}
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			e.index(decl)
		}
	}
	return e
}

// index takes groups apart, except those of constants, which iota binds together.
func (e *excerpt) index(decl ast.Decl) {
	group, ok := decl.(*ast.GenDecl)
	if !ok {
		e.declarations[e.Info.Defs[decl.(*ast.FuncDecl).Name]] = decl
		return
	}
	for _, spec := range group.Specs {
		if group.Tok != token.CONST {
			decl = &ast.GenDecl{TokPos: spec.Pos(), Tok: group.Tok, Specs: []ast.Spec{spec}}
		}
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			e.declarations[e.Info.Defs[spec.Name]] = decl
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				e.declarations[e.Info.Defs[name]] = decl
			}
		}
	}
}

// variable returns the name of one that each call sets. The package's own is
// declared without its initialiser.
func (e *excerpt) variable(v *types.Var) string {
	if pkg := e.qualify(v.Pkg()); pkg != "" {
		return pkg + "." + v.Name()
	}
	e.seen[v] = true
	spelling := types.TypeString(v.Type(), e.qualify)
	e.addNamesIn(spelling)
	fmt.Fprintf(&e.variables, "var %s %s\n", v.Name(), spelling)
	return v.Name()
}

// qualify is a types.Qualifier that imports what it names.
func (e *excerpt) qualify(p *types.Package) string {
	if p.Path() == e.Types.Path() {
		return ""
	}
	e.addImport(p.Name(), p)
	return p.Name()
}

func (e *excerpt) addImport(name string, p *types.Package) {
	e.imports[fmt.Sprintf("import %s %q", name, p.Path())] = true
}

// addNamesIn adds what a type or a function that package types has spelled may refer to.
func (e *excerpt) addNamesIn(spelling string) {
	expr, _ := parser.ParseExpr(spelling) // it is good Go
	for node := range ast.Preorder(expr) {
		if id, ok := node.(*ast.Ident); ok {
			if t, ok := e.Types.Scope().Lookup(id.Name).(*types.TypeName); ok {
				e.add(t)
			}
		}
	}
}

// add takes an object's declaration, and those that it refers to.
func (e *excerpt) add(object types.Object) {
	if fn, ok := object.(*types.Func); ok {
		object = fn.Origin()
	}
	decl := e.declarations[object]
	if decl == nil || e.seen[object] {
		return
	}
	if e.seen[object] = true; !slices.Contains(e.taken, decl) {
		e.taken = append(e.taken, decl)
		e.addUses(decl)
	}
}

func (e *excerpt) addUses(root ast.Node) {
	selected := map[*ast.Ident]bool{}
	for node := range ast.Preorder(root) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			selected[node.Sel] = true
		case *ast.InterfaceType:
			for method := range e.Info.TypeOf(node).(*types.Interface).Methods() {
				e.methods[method.Name()] = true
			}
		case *ast.Ident:
			object := e.Info.Uses[node]
			if name, ok := object.(*types.PkgName); ok {
				e.addImport(name.Name(), name.Imported())
			} else if object != nil && !selected[node] && e.isForeign(object) {
				e.addImport(".", object.Pkg())
			}
			e.add(object)
		}
	}
}

// isForeign reports whether an object is at the top level of another package.
func (e *excerpt) isForeign(object types.Object) bool {
	return object.Pkg() != nil && object.Pkg() != e.Types && object.Parent() == object.Pkg().Scope()
}

// addMethods adds those that interfaces ask of the types that it has.
func (e *excerpt) addMethods() {
	for before := 0; before < len(e.taken); {
		before = len(e.taken)
		for _, object := range slices.Collect(maps.Keys(e.seen)) {
			if named, ok := object.Type().(*types.Named); ok {
				for method := range named.Methods() {
					if e.methods[method.Name()] {
						e.add(method)
					}
				}
			}
		}
	}
}

// text returns the file. Lines keep their numbers.
func (e *excerpt) text() string {
	e.addMethods()
	var out strings.Builder
	fmt.Fprintf(&out, "package p\n%s\n%s", strings.Join(slices.Sorted(maps.Keys(e.imports)), "\n"), &e.variables)
	slices.SortFunc(e.taken, func(a, b ast.Decl) int { return int(a.Pos() - b.Pos()) })
	for _, decl := range e.taken {
		_ = (&printer.Config{Mode: printer.SourcePos, Tabwidth: 8}).Fprint(&out, e.Fset, decl) // a Builder does not fail
		out.WriteString("\n")
	}
	return out.String()
}
