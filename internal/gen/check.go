package gen

// This file type-checks from source. Nothing is compiled, and the function
// bodies of an import are checked only if a kernel reaches them.

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/weft-go/weft/internal/frontend"
)

// importer resolves the imports of a unit.
type importer struct {
	*unit
	needs func(*unit) bool
}

func (from importer) Import(path string) (*types.Package, error) {
	listed := from.Imports[path]
	switch {
	case path == "unsafe":
		return types.Unsafe, nil
	case listed == nil && len(from.Errors) > 0:
		return nil, errors.New(from.Errors[0].Msg)
	case listed == nil:
		return nil, errors.New("the go command does not list it")
	}
	u := from.loader.unit(listed)
	if !from.needs(u) {
		empty := types.NewPackage(u.PkgPath, u.Name)
		empty.MarkComplete()
		return empty, nil
	}
	return u.outline.get(u.checkOutline)
}

func (u *unit) config(needs func(*unit) bool, report func(error)) *types.Config {
	config := &types.Config{Importer: importer{u, needs}, Sizes: types.SizesFor("gc", "amd64"), FakeImportC: true, Error: report}
	if u.Module != nil && u.Module.GoVersion != "" {
		config.GoVersion = "go" + u.Module.GoVersion
	}
	return config
}

// checkOutline ignores type errors: if they matter to a kernel, they show again
// in the package that uses what is broken, or in check.
func (u *unit) checkOutline() (*types.Package, error) {
	s, err := u.syntax()
	if err != nil {
		return nil, err
	}
	mentioned := s.namesOutsideBodies()
	config := u.config(func(imported *unit) bool { return mentioned[imported.Name] || mentioned[imported.PkgPath] }, func(error) {})
	config.IgnoreFuncBodies = true
	pkg, _ := config.Check(u.PkgPath, u.loader.fset, s.trees(), nil)
	return pkg, nil
}

// namesOutsideBodies finds the qualifiers that an outline needs, and the paths
// of renamed imports. Most imports serve only function bodies, and leaving them
// out leaves out most of the standard library.
func (s *syntax) namesOutsideBodies() map[string]bool {
	names := map[string]bool{}
	for _, f := range s.files {
		ast.Inspect(f.File, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.ImportSpec:
				if n.Name != nil && n.Name.Name != "_" {
					names[importPath(n)] = true
				}
			case *ast.SelectorExpr:
				if qualifier, ok := n.X.(*ast.Ident); ok {
					names[qualifier.Name] = true
				}
			}
			_, isBody := n.(*ast.BlockStmt)
			return !isBody
		})
	}
	return names
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }

// check type-checks all of a unit.
func (u *unit) check() (*frontend.Package, error) {
	return u.whole.get(func() (*frontend.Package, error) {
		s, err := u.syntax()
		if err != nil {
			return nil, err
		}
		var errs []types.Error
		config := u.config(func(*unit) bool { return true }, func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok {
				errs = append(errs, e)
			}
		})
		pkg := &frontend.Package{Fset: u.loader.fset, Files: s.trees(), Info: frontend.NewInfo()}
		pkg.Types = types.NewPackage(u.PkgPath, "")
		if len(s.marks) > 0 {
			pkg.Types.Scope().Insert(types.NewTypeName(token.NoPos, pkg.Types, pendingType, types.Typ[types.Invalid]))
		}
		_ = types.NewChecker(config, pkg.Fset, pkg.Types, pkg.Info).Files(pkg.Files) // errs has them all
		s.inferDeviceCalls(pkg)
		pkg.Dependency = func(path string) (*frontend.Package, error) {
			if dependency := u.dependency(path); dependency != nil {
				return dependency.check()
			}
			return nil, fmt.Errorf("package %s is not imported", path)
		}
		return pkg, s.typeErrors(errs)
	})
}
