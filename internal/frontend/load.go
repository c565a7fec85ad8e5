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
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Loader makes packages from source, and keeps those that they import. It
// checks the function bodies of an import only when a kernel reaches them. It
// is not safe for concurrent use.
type Loader struct {
	fset     *token.FileSet
	context  build.Context
	imported map[string]*imported // by package path
}

type imported struct {
	dir     string
	files   []*ast.File
	outline *types.Package // without function bodies; nil while it is being checked
	whole   *Package
}

// NewLoader returns a loader that has imported nothing yet.
func NewLoader() *Loader {
	l := &Loader{fset: token.NewFileSet(), context: build.Default, imported: map[string]*imported{}}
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
	files, err := l.parseDir(dir)
	if err != nil {
		return nil, err
	}
	return l.check(files[0].Name.Name, dir, files)
}

const parseMode = parser.ParseComments | parser.SkipObjectResolution

func (l *Loader) parseDir(dir string) ([]*ast.File, error) {
	found, err := l.context.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, name := range found.GoFiles {
		if name == "weft_gen.go" {
			continue
		}
		file, err := parser.ParseFile(l.fset, filepath.Join(dir, name), nil, parseMode)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	if files == nil {
		return nil, fmt.Errorf("no Go source in %s", dir)
	}
	return files, nil
}

func (l *Loader) check(path, dir string, files []*ast.File) (*Package, error) {
	pkg, err := checkWhole(l.fset, path, files, l.importer(dir))
	if err != nil {
		return nil, err
	}
	pkg.Dependency = l.dependency
	return pkg, nil
}

func checkWhole(fset *token.FileSet, path string, files []*ast.File, imports importer) (*Package, error) {
	pkg := &Package{Fset: fset, Files: files, Info: NewInfo()}
	var errs []error
	config := types.Config{Importer: imports, Sizes: sizes, Error: func(err error) { errs = append(errs, err) }}
	if pkg.Types, _ = config.Check(path, fset, files, pkg.Info); errs != nil {
		return nil, errors.Join(errs...)
	}
	return pkg, nil
}

func (l *Loader) dependency(path string) (*Package, error) {
	dep := l.imported[path]
	if dep == nil {
		return nil, fmt.Errorf("package %s is not imported", path)
	}
	var err error
	if dep.whole == nil {
		dep.whole, err = l.check(path, dep.dir, dep.files)
	}
	return dep.whole, err
}

type importer func(path string) (*types.Package, error)

func (find importer) Import(path string) (*types.Package, error) { return find(path) }

// importer resolves the imports of the package in dir.
func (l *Loader) importer(dir string) importer {
	return func(path string) (*types.Package, error) {
		if path == "unsafe" {
			return types.Unsafe, nil
		}
		if dep := l.imported[path]; dep != nil && dep.outline != nil {
			return dep.outline, nil
		}
		if err := l.findGoSource(); err != nil {
			return nil, err
		}
		dir, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		found, err := l.context.Import(path, dir, build.FindOnly)
		if err != nil {
			return nil, err
		}
		return l.outline(found.ImportPath, found.Dir)
	}
}

// findGoSource asks the go command, if this program does not know where Go is: it
// was built with -trimpath, or on another machine.
func (l *Loader) findGoSource() error {
	if hasGoSource(l.context.GOROOT) {
		return nil
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if l.context.GOROOT = strings.TrimSpace(string(root)); err != nil || !hasGoSource(l.context.GOROOT) {
		return errors.New("an import needs Go's source on this machine: install Go, or set GOROOT")
	}
	return nil
}

func hasGoSource(root string) bool {
	_, err := os.Stat(filepath.Join(root, "src", "math"))
	return root != "" && err == nil
}

func (l *Loader) outline(path, dir string) (*types.Package, error) {
	if dep := l.imported[path]; dep != nil {
		if dep.outline == nil {
			return nil, fmt.Errorf("import cycle through %s", path)
		}
		return dep.outline, nil
	}
	files, err := l.parseDir(dir)
	if err != nil {
		return nil, err
	}
	dep := &imported{dir: dir, files: files}
	l.imported[path] = dep
	config := types.Config{Importer: l.importer(dir), Sizes: sizes, IgnoreFuncBodies: true}
	if dep.outline, err = config.Check(path, l.fset, files, nil); err != nil {
		delete(l.imported, path)
		return nil, err
	}
	return dep.outline, nil
}
