package frontend

import (
	_ "embed"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
)

// preludePath is that of no real package, as it has a space.
const preludePath = "weft prelude"

//go:embed prelude/prelude.go
var preludeSource string

// preludeMath is all that the prelude needs of package math. These are
// intrinsics, so the prelude works where Go's own source is not installed.
const preludeMath = `package math
func Abs(float64) float64
func Float64bits(float64) uint64
func Float64frombits(uint64) float64`

// callPrelude inlines a function of package prelude.
func (l *lowering) callPrelude(name string, call ast.Node, args ...value) []value {
	if l.sources[preludePath] == nil {
		math := mustCheck("math", preludeMath, nil)
		pkg := mustCheck(preludePath, preludeSource, func(string) (*types.Package, error) { return math.Types, nil })
		l.sources[preludePath] = newSource(pkg, "")
	}
	return l.callDeclared(l.sources[preludePath].Types.Scope().Lookup(name).(*types.Func), nil, call, args)
}

func mustCheck(path, source string, imports importer) *Package {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, source, parseMode)
	if err != nil {
		panic(err)
	}
	pkg, err := checkWhole(fset, path, []*ast.File{file}, imports)
	if err != nil {
		panic(err)
	}
	return pkg
}
