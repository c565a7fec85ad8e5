package gen

// This file turns package patterns into syntax trees. The go command only lists
// the files, and generated ones are left out.

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/stamp"
)

// A Config says how to find packages.
type Config struct {
	Dir  string // that patterns and messages are relative to; "" is the current one
	Tags string // build tags, as for go build -tags
}

type loader struct {
	Config
	fset    *token.FileSet
	units   map[*packages.Package]*unit
	indexed map[sourcesKey]*stamp.Sources
	release memo[string]
}

func newLoader(c Config) (*loader, error) {
	var err error
	c.Dir, err = filepath.Abs(c.Dir)
	return &loader{Config: c, fset: token.NewFileSet(), units: map[*packages.Package]*unit{}, indexed: map[sourcesKey]*stamp.Sources{}}, err
}

// list returns the packages that the patterns match, with their test variants.
func (l *loader) list(dir string, patterns ...string) ([]*unit, error) {
	config := &packages.Config{
		Mode:  packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule | packages.NeedForTest,
		Dir:   dir,
		Tests: true,
	}
	if l.Tags != "" {
		config.BuildFlags = []string{"-tags=" + l.Tags}
	}
	listed, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, goCommandError(err)
	}
	var units []*unit
	for _, p := range listed {
		if p.Name != "main" || !strings.HasSuffix(p.ID, ".test") { // not a test's generated main
			units = append(units, l.unit(p))
		}
	}
	if units == nil {
		return nil, fmt.Errorf("no packages match %s", strings.Join(patterns, " "))
	}
	return units, nil
}

// goCommandError keeps only what the go command itself said.
func goCommandError(err error) error {
	if _, said, ok := strings.Cut(err.Error(), "stderr: "); ok {
		return errors.New(strings.TrimSpace(said))
	}
	return err
}

// A unit is a package, or one of its test variants. Each stage of loading it
// happens once, when it is first needed.
type unit struct {
	*packages.Package
	loader       *loader
	dependencies map[string]*unit // by path

	parsed  memo[*syntax]
	outline memo[*types.Package] // without function bodies
	whole   memo[*frontend.Package]
}

func (l *loader) unit(p *packages.Package) *unit {
	if l.units[p] == nil {
		l.units[p] = &unit{Package: p, loader: l}
	}
	return l.units[p]
}

// A memo holds a result that is computed once.
type memo[T any] struct {
	started bool
	value   T
	err     error
}

func (m *memo[T]) get(compute func() (T, error)) (T, error) {
	if !m.started {
		m.started, m.err = true, errors.New("import cycle") // for a get from within compute
		m.value, m.err = compute()
	}
	return m.value, m.err
}

// syntax is the hand-written source of a unit, with stubs for what gen declares.
type syntax struct {
	name  string
	files []*sourceFile
	marks []frontend.Mark
	bad   error // mistakes in directives and generated names

	taken map[string]string // why a name is not free to generate, if the package has kernels
}

type sourceFile struct {
	*ast.File
	path string
	text []byte // as on disk; the tree also has the stubs that follow it
}

func (s *syntax) trees() []*ast.File {
	trees := make([]*ast.File, len(s.files))
	for i, f := range s.files {
		trees[i] = f.File
	}
	return trees
}

// fileAt returns the file that holds pos.
func (s *syntax) fileAt(pos token.Pos) *sourceFile {
	for _, f := range s.files {
		if f.FileStart <= pos && pos <= f.FileEnd {
			return f
		}
	}
	return nil
}

func (u *unit) isStandard() bool { return u.Module == nil && u.PkgPath != noPackage }

var fileInMessage = regexp.MustCompile(`[^/\\ ]*\.go:`)

// read returns the unit's hand-written files, not yet parsed.
func (u *unit) read() ([]*sourceFile, error) {
	for _, e := range u.Errors {
		text := strings.TrimPrefix(e.Error(), "-: ")
		// A file that the go command cannot read, in UTF-16 say, must not pass for one without kernels.
		if file := fileInMessage.FindString(text); len(u.GoFiles) == 0 || file != "" && !strings.HasPrefix(file, "weft_") {
			return nil, errors.New(text)
		}
	}
	var files []*sourceFile
	for _, path := range u.GoFiles {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if !stamp.IsGenerated(filepath.Base(path), text) {
			files = append(files, &sourceFile{path: path, text: text})
		}
	}
	return files, nil
}

func (u *unit) syntax() (*syntax, error) {
	return u.parsed.get(func() (*syntax, error) {
		files, err := u.read()
		if err != nil {
			return nil, err
		}
		s := &syntax{name: u.Name, files: files}
		if err := u.loader.parse(files, nil); err != nil {
			return nil, err
		}
		if len(files) > 0 {
			s.name = files[0].Name.Name // an old generated file may have misled the go command
		}
		if u.isStandard() {
			return s, nil
		}
		return s, s.addStubs(u.loader)
	})
}

// checkedSyntax is for a unit that has been type-checked, and so has parsed.
func (u *unit) checkedSyntax() *syntax { return u.parsed.value }

// parse gives each file its tree, after adding whatever stubs has for it.
func (l *loader) parse(files []*sourceFile, stubs map[*sourceFile]string) error {
	errs := make([]error, len(files))
	inParallel(len(files), func(i int) {
		f := files[i]
		text := string(f.text) + stubs[f]
		f.File, errs[i] = parser.ParseFile(l.fset, f.path, text, parser.ParseComments|parser.SkipObjectResolution)
		if list, ok := errors.AsType[scanner.ErrorList](errs[i]); ok {
			errs[i] = &frontend.Error{Pos: list[0].Pos, Msg: list[0].Msg}
		}
	})
	return errors.Join(errs...)
}

// dependency finds u itself, or a package that it imports, directly or not.
func (u *unit) dependency(path string) *unit {
	if u.dependencies == nil {
		u.dependencies = map[string]*unit{}
		for p := range packages.Postorder([]*packages.Package{u.Package}) {
			u.dependencies[p.PkgPath] = u.loader.unit(p)
		}
	}
	return u.dependencies[path]
}
