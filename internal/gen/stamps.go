package gen

// This file records what a kernel reaches, for the staleness check.

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/stamp"
)

// stampFile embeds the source of a package that other packages' kernels reach.
const stampFile = "weft_stamp.go"

// stamps returns those of a kernel, and the packages that need a stampFile.
func (u *unit) stamps(k *frontend.Kernel, in target) (stamps []stamp.Stamp, others []*unit, err error) {
	reached := map[string][]frontend.Declaration{}
	for _, d := range k.Reached {
		path := d.Package.Types.Path()
		reached[path] = append(reached[path], d)
	}
	add := func(s stamp.Stamp) {
		if s != (stamp.Stamp{}) && !slices.Contains(stamps, s) {
			stamps = append(stamps, s)
		}
	}
	promoted := promotedNames(k.Reached)
	for _, path := range slices.Sorted(maps.Keys(reached)) {
		other := u.dependency(path)
		var s stamp.Stamp
		switch {
		case other == u:
			s, err = u.sourceStamp(u.namesToWatch(reached[path], promoted), isTest(in.name))
		case other.isStandard():
			s, err = u.loader.standardStamp(path)
		case other.Module.Path != u.Module.Path:
			s = moduleStamp(other)
		default:
			names := other.namesToWatch(reached[path], promoted)
			s, err = other.sourceStamp(append(names, frozenTables(k, reached[path])...), false)
			s.Package, others = path, append(others, other)
		}
		if err != nil {
			return nil, nil, err
		}
		add(s)
		for _, build := range other.constraints(reached[path]) {
			if build != in.build {
				add(stamp.Stamp{Build: build})
			}
		}
	}
	return stamps, others, nil
}

// starts lists the functions that a kernel reaches in its own module.
func (u *unit) starts(k *frontend.Kernel) (starts []stamp.Start) {
	for _, d := range k.Reached {
		other := u.dependency(d.Package.Types.Path())
		s := other.checkedSyntax()
		fn, ok := d.Node.(*ast.FuncDecl)
		if !ok || other.isStandard() || other.Module.Path != u.Module.Path || s.inStub(fn.Pos()) {
			continue
		}
		pos := u.loader.fset.Position(fn.Pos())
		start := stamp.Start{Func: qualified(fn, fn.Name.Name), File: filepath.Base(pos.Filename), Line: pos.Line}
		if other != u {
			start.File = other.PkgPath + "/" + start.File
		}
		if pos == u.loader.fset.PositionFor(fn.Pos(), false) { // a line directive has the last word
			starts = append(starts, start)
		}
	}
	return starts
}

// constraints lists those of the files that the declarations stand in. Every
// build of the standard library means the same.
func (u *unit) constraints(declarations []frontend.Declaration) (builds []string) {
	if s, err := u.syntax(); err == nil && !u.isStandard() {
		for _, d := range declarations {
			builds = append(builds, s.fileAt(d.Node.Pos()).constraint())
		}
	}
	return builds
}

// standardStamp ties a kernel to a release of Go, whose next may lay out a struct
// differently. The packages of pure functions are fixed by their documentation.
func (l *loader) standardStamp(path string) (stamp.Stamp, error) {
	if slices.Contains([]string{"math", "math/bits", "math/cmplx", "encoding/binary", "cmp", "errors", "fmt"}, path) {
		return stamp.Stamp{}, nil
	}
	release, err := l.release.get(func() (string, error) {
		cmd := exec.Command("go", "env", "GOVERSION")
		cmd.Dir = l.Dir
		out, err := cmd.Output()
		return stamp.Release(strings.TrimSpace(string(out))), err
	})
	return stamp.Stamp{Module: stamp.Standard, Version: release}, err
}

func moduleStamp(u *unit) stamp.Stamp {
	switch m := u.Module; {
	case m.Main: // in a workspace, where it has no version
		return stamp.Stamp{}
	case m.Replace != nil:
		return stamp.Stamp{Module: m.Path, Version: stamp.Replaced(m.Replace.Path, m.Replace.Version)}
	default:
		return stamp.Stamp{Module: m.Path, Version: m.Version}
	}
}

// namesToWatch lists the declarations, and the names that would change their
// meaning if they came to be declared: builtins, and methods that would hide
// what a struct gets by embedding.
func (u *unit) namesToWatch(declarations []frontend.Declaration, promoted []string) (names []string) {
	s := u.checkedSyntax()
	for _, d := range declarations {
		if !s.inStub(d.Node.Pos()) {
			names = append(names, declaredNames(d.Node)[0])
		}
		for n := range ast.Preorder(d.Node) {
			switch n := n.(type) {
			case *ast.Ident:
				if obj := d.Package.Info.Uses[n]; obj != nil && obj.Parent() == types.Universe {
					names = append(names, n.Name)
				}
			case *ast.TypeSpec:
				for _, method := range promoted {
					names = append(names, n.Name.Name+"."+method)
				}
			}
		}
	}
	return names
}

// frozenTables covers another package's variables whose contents the kernel
// holds. That is right only while nothing there assigns to them.
func frozenTables(k *frontend.Kernel, declarations []frontend.Declaration) (names []string) {
	passed := map[string]bool{}
	for _, instance := range k.Instances {
		for _, field := range instance.Fields {
			if field.Kind == frontend.Variable {
				passed[field.Var.Pkg().Path()+"."+field.Var.Name()] = true
			}
		}
	}
	for _, d := range declarations {
		pkg := d.Package.Types
		for _, name := range declaredNames(d.Node) {
			if v, ok := pkg.Scope().Lookup(name).(*types.Var); ok && !types.IsInterface(v.Type()) && !passed[pkg.Path()+"."+name] {
				names = append(names, stamp.UsersOf+name)
			}
		}
	}
	return names
}

func (u *unit) sourceStamp(names []string, tests bool) (stamp.Stamp, error) {
	s := u.checkedSyntax()
	slices.Sort(names)
	names = slices.Compact(names)
	hash, err := u.loader.sources(u.Dir, s.name, tests).Hash(names)
	if err != nil {
		err = fmt.Errorf("reading %s: %w", u.loader.relative(u.Dir), err)
	}
	return stamp.Stamp{Names: strings.Join(names, " "), Hash: hash}, err
}

// promotedNames lists the fields and methods that may be selected through embedding.
func promotedNames(declarations []frontend.Declaration) (names []string) {
	for _, d := range declarations {
		for n := range ast.Preorder(d.Node) {
			selector, _ := n.(*ast.SelectorExpr)
			if selection := d.Package.Info.Selections[selector]; selection != nil {
				if len(selection.Index()) > 1 || types.IsInterface(selection.Recv()) {
					names = append(names, selector.Sel.Name)
				}
			}
		}
	}
	return names
}

type sourcesKey struct {
	dir, name string
	tests     bool
}

// sources returns a package's files as the run time will see them.
func (l *loader) sources(dir, name string, tests bool) *stamp.Sources {
	key := sourcesKey{dir, name, tests}
	if l.indexed[key] == nil {
		l.indexed[key] = stamp.NewSources(os.DirFS(dir), name, tests)
	}
	return l.indexed[key]
}
