// Package frontend translates type-checked Go to IR.
//
// It is an abstract interpreter of the syntax tree. Every call is inlined, every
// generic function is instantiated, and structs and small arrays are split into
// scalars. Function values and pointers to local variables exist only while
// compiling. What cannot be known in one pass, such as which variables a loop
// carries or which locals need an address, is guessed, and the code is lowered
// again when the guess proves wrong.
package frontend

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A Package is type-checked source, function bodies and comments included.
type Package struct {
	Fset  *token.FileSet
	Files []*ast.File
	Types *types.Package
	Info  *types.Info // from NewInfo

	// Dependency returns a package that this one imports, directly or not. It
	// is called only when a kernel reaches that package's code. The result may
	// have been checked afresh: objects are matched by name, not by identity.
	Dependency func(path string) (*Package, error)
}

// NewInfo returns a types.Info with the maps that a Package needs.
func NewInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Instances:  map[*ast.Ident]types.Instance{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
}

// A Mark is a function with a //weft:kernel comment.
type Mark struct {
	Name    string // of the function to generate
	Decl    *ast.FuncDecl
	HasGrad bool // it also has a //weft:grad
}

// A Kernel is a marked function, translated.
type Kernel struct {
	Mark
	Object *types.Func

	// Instances has one element, unless the function or its receiver is generic.
	Instances []*Instance

	// Reached lists every declaration that the translation depends on, the
	// kernel's own among them, ordered by package and position.
	Reached []Declaration
}

// An Instance is a kernel with concrete types.
type Instance struct {
	TypeArgs []types.Type // for the receiver's type parameters, or the function's
	Func     *ir.Func

	// ExactTypes says that the code can tell a type argument from another type
	// with the same underlying one, and so must not stand in for that.
	ExactTypes bool

	// Fields are those of the call record, a Go struct, in order.
	Fields []Field

	// Recipes make the values that only Go code can. A fault of kind
	// ir.FirstPanic+k is a panic with the value of Recipes[k] on Fault.Details.
	// See also ErrorResult.
	Recipes []Recipe
}

// A Declaration is a function, or a whole const, type or var declaration.
type Declaration struct {
	Package *Package
	Node    ast.Decl
}

// An Error is a mistake in a kernel, or Go that Weft refuses.
type Error struct {
	Pos token.Position
	Msg string
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Msg }

// Marks lists the kernels among files, in source order. It needs no types, so
// that the generated functions can be declared before the package is checked.
// The error joins an *Error for each malformed, unknown or misplaced directive.
func Marks(fset *token.FileSet, files []*ast.File) ([]Mark, error) {
	d := scanDirectives(fset, files)
	return d.marks, errors.Join(d.errs...)
}

// Compile translates the kernels of pkg. It returns those that it could, and
// an error that joins an *Error for each mistake that it found.
func Compile(pkg *Package) ([]*Kernel, error) {
	p := newProgram(pkg)
	errs := slices.Clone(p.home.directives.errs)
	var kernels []*Kernel
	for _, mark := range p.home.directives.marks {
		k, err := p.kernel(mark)
		if err == nil {
			kernels = append(kernels, k)
		} else if !slices.ContainsFunc(errs, func(e error) bool { return e.Error() == err.Error() }) {
			errs = append(errs, err)
		}
	}
	return kernels, errors.Join(errs...)
}
