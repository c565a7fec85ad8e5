package frontend

// This file type-checks source without the go command, which is quick for code
// that imports only the standard library.

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strconv"
)

// A Loader makes packages from source, and keeps those that they import. It is
// not safe for concurrent use.
type Loader struct {
	fset     *token.FileSet
	context  build.Context
	imported map[string]*Package // by directory; nil while it is being loaded
}

// NewLoader returns a loader that has imported nothing yet.
func NewLoader() *Loader {
	l := &Loader{fset: token.NewFileSet(), context: build.Default, imported: map[string]*Package{}}
	l.context.CgoEnabled = false
	return l
}

// Source makes a package of one file, given as text.
func (l *Loader) Source(filename, source string) (*Package, error) {
	file, err := parser.ParseFile(l.fset, filename, source, parseMode)
	if err != nil {
		return nil, err
	}
	return l.check(file.Name.Name, ".", []*ast.File{file})
}

// Dir makes a package of the Go files in dir, tests and weft_gen.go apart.
func (l *Loader) Dir(dir string) (*Package, error) {
	found, err := l.context.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}
	return l.load(found.Name, found)
}

const parseMode = parser.ParseComments | parser.SkipObjectResolution

func (l *Loader) load(path string, found *build.Package) (*Package, error) {
	var files []*ast.File
	for _, name := range found.GoFiles {
		if name == "weft_gen.go" {
			continue
		}
		file, err := parser.ParseFile(l.fset, filepath.Join(found.Dir, name), nil, parseMode)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return l.check(path, found.Dir, files)
}

func (l *Loader) check(path, dir string, files []*ast.File) (*Package, error) {
	imports := map[string]*Package{}
	for _, file := range files {
		for _, spec := range file.Imports {
			name, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			if name == "unsafe" || imports[name] != nil {
				continue
			}
			imported, err := l.importFrom(name, dir)
			if err != nil {
				return nil, &Error{l.fset.Position(spec.Pos()), err.Error()}
			}
			imports[name] = imported
		}
	}
	return check(l.fset, path, files, imports)
}

func (l *Loader) importFrom(path, dir string) (*Package, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	found, err := l.context.Import(path, dir, build.FindOnly)
	if err != nil {
		return nil, err
	}
	pkg, seen := l.imported[found.Dir]
	switch {
	case pkg != nil:
		return pkg, nil
	case seen:
		return nil, fmt.Errorf("import cycle through %s", path)
	}
	l.imported[found.Dir] = nil
	contents, err := l.context.ImportDir(found.Dir, 0)
	if err == nil {
		pkg, err = l.load(found.ImportPath, contents)
	}
	if l.imported[found.Dir] = pkg; err != nil {
		delete(l.imported, found.Dir)
	}
	return pkg, err
}

// An importer holds the imports of one package, by path.
type importer map[string]*Package

func (imports importer) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	return imports[path].Types, nil
}

func check(fset *token.FileSet, path string, files []*ast.File, imports importer) (*Package, error) {
	pkg := &Package{Fset: fset, Files: files, Info: &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Instances:  map[*ast.Ident]types.Instance{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	for _, imported := range imports {
		pkg.Imports = append(pkg.Imports, imported)
	}
	var errs []error
	config := types.Config{Importer: imports, Sizes: sizes, Error: func(err error) { errs = append(errs, err) }}
	if pkg.Types, _ = config.Check(path, fset, files, pkg.Info); errs != nil {
		return nil, errors.Join(errs...)
	}
	return pkg, nil
}
