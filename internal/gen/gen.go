// Package gen finds the kernels of Go packages and writes weft_gen.go, the file
// that holds their IR and the functions that call them.
//
// Work goes in two steps, so that a failure changes nothing: [Plan] computes
// every file, and [Change.Apply] replaces one at a stroke.
package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weft-go/weft/internal/stamp"
	"github.com/weft-go/weft/internal/wholefile"
)

// A Change brings one generated file up to date.
type Change struct {
	Name string // for messages
	Path string
	Text []byte // nil if the file is no longer needed
}

// Plan returns what must change in the packages that the patterns match. The
// error joins every mistake that it found, most as file:line:col: message.
func Plan(c Config, patterns ...string) ([]Change, error) {
	l, err := newLoader(c)
	if err != nil {
		return nil, err
	}
	units, err := l.list(l.Dir, patterns...)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{} // by path
	var errs []error
	for _, u := range units {
		errs = append(errs, u.generate(files))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, l.tidy(err)
	}
	for _, u := range units {
		errs = append(errs, u.findOrphans(files))
	}
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(files)) {
		change := Change{l.relative(path), path, files[path]}
		needed, err := change.needed()
		if errs = append(errs, err); needed {
			changes = append(changes, change)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, l.tidy(err)
	}
	return changes, nil
}

// generate adds to files those that the unit's own kernels need.
func (u *unit) generate(files map[string][]byte) error {
	kernels, err := u.kernels()
	if err != nil || len(kernels) == 0 {
		return err
	}
	if u.PkgPath == noPackage {
		return errors.New("weft gen takes packages, not files: name the directory")
	} else if u.Module == nil || !u.Module.Main {
		return fmt.Errorf("%s is not in the main module: run weft gen on a package of a module that you are working in", u.PkgPath)
	}
	if err := u.verify(kernels); err != nil {
		return err
	}
	s := u.checkedSyntax()
	outputs := map[string]*output{}
	for _, k := range kernels {
		target := targetOf(s.fileAt(k.Decl.Pos()))
		if outputs[target.name] == nil {
			outputs[target.name] = newOutput(u, s.name, target)
		}
		stamps, others, err := u.stamps(k, target)
		if err != nil {
			return err
		}
		outputs[target.name].kernel(k, stamps)
		for _, other := range others {
			if files[filepath.Join(other.Dir, stampFile)], err = stampSource(other); err != nil {
				return err
			}
		}
	}
	for name, out := range outputs {
		if files[filepath.Join(u.Dir, name)], err = out.source(); err != nil {
			return err
		}
	}
	return nil
}

// findOrphans marks for removal the generated files whose kernels are gone. It
// spares those that belong to other builds, and the one that other packages need.
func (u *unit) findOrphans(files map[string][]byte) error {
	if u.Module == nil || !u.Module.Main || u.ForTest != "" {
		return nil
	}
	spared := map[string]bool{stampFile: true}
	for _, path := range u.IgnoredFiles {
		spared[companionName(filepath.Base(path))] = true
	}
	names, err := fs.Glob(os.DirFS(u.Dir), "weft_*.go")
	for _, name := range names {
		path := filepath.Join(u.Dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if files[path] == nil && !spared[name] && bytes.Contains(text, []byte(stamp.Header)) {
			files[path] = nil
		}
	}
	return err
}

// needed reports whether the file differs, in more than the line endings and
// byte order mark that version control or an editor may have given it.
func (c Change) needed() (bool, error) {
	old, err := os.ReadFile(c.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	case err != nil:
		return false, err
	case !stamp.IsGenerated(filepath.Base(c.Path), old):
		return false, fmt.Errorf("%s is in the way: weft gen needs that name, and did not write it", c.Name)
	}
	return strings.NewReplacer("\r\n", "\n", "\uFEFF", "").Replace(string(old)) != string(c.Text), nil
}

// Apply makes the change. The file is never seen half-written.
func (c Change) Apply() error {
	if c.Text == nil {
		return os.Remove(c.Path)
	}
	return wholefile.Write(c.Path, c.Name, 0o666, c.Text)
}

func inParallel(n int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait() // nothing fails
}
