package opt_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/tools/txtar"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/opt"
)

var update = flag.Bool("update", false, "rewrite the before and after of the golden tests")

var passes = map[string]func(*ir.Func){
	"clean": opt.Clean, "optimize": opt.Optimize, "guards": opt.HoistChecks, "unroll": opt.Unroll,
	"hoist": opt.HoistLoads, "bytes": opt.MergeBytes, "narrow": opt.Narrow, "tidy": opt.Tidy, "polish": opt.Polish,
}

// TestGolden runs testdata/*.txtar. Each has these sections:
//
//	in.go   a kernel, which is run after the passes and compared with its plain IR (optional)
//	passes  what to run; the last one is under test
//	gone    operations that must not remain in any loop (optional)
//	before  the last pass's input; -update makes it afresh from in.go
//	after   what the last pass makes of before; -update rewrites it
func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no tests", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			golden{t, archive}.run()
			if *update {
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

type golden struct {
	*testing.T
	archive *txtar.Archive
}

func (g golden) index(name string) int {
	return slices.IndexFunc(g.archive.Files, func(f txtar.File) bool { return f.Name == name })
}

func (g golden) section(name string) string {
	if i := g.index(name); i >= 0 {
		return string(g.archive.Files[i].Data)
	}
	return ""
}

func (g golden) set(name, text string) {
	if g.index(name) < 0 {
		g.archive.Files = append(g.archive.Files, txtar.File{Name: name})
	}
	g.archive.Files[g.index(name)].Data = []byte(text)
}

func (g golden) run() {
	names := strings.Fields(g.section("passes"))
	earlier, last := names[:len(names)-1], names[len(names)-1:]
	if source := g.section("in.go"); source != "" {
		k := load(g.T, source)
		difftest.Test(g, k, config(g.T, nil), config(g.T, names))
		f := k.IR.Clone()
		if apply(g.T, f, earlier); *update {
			g.set("before", f.Listing())
		}
		apply(g.T, f, last)
		g.checkGone(f)
	}
	f := ir.MustParse(g.section("before"))
	apply(g.T, f, last)
	if g.checkGone(f); *update {
		g.set("after", f.Listing())
	} else if f.Listing() != g.section("after") {
		g.Errorf("after is now\n%s", f.Listing())
	}
}

func (g golden) checkGone(f *ir.Func) {
	for op := range f.Body.All() {
		if op.EnclosingLoop() != nil && slices.Contains(strings.Fields(g.section("gone")), op.Code.String()) {
			g.Errorf("%v: a %v remains in a loop", op.Pos, op.Code)
		}
	}
}

func load(t *testing.T, source string) *difftest.Kernel {
	kernels, err := difftest.Load(source)
	if err != nil {
		t.Fatal(err)
	}
	return kernels[0]
}

func apply(t *testing.T, f *ir.Func, names []string) {
	for _, name := range names {
		passes[name](f)
		if err := ir.Verify(f); err != nil {
			t.Fatalf("after %s: %v\n%s", name, err, f.Listing())
		}
	}
}

// config interprets the source after just the named passes. It also insists that
// guards fail only in calls that go on to fault.
func config(t *testing.T, names []string) difftest.Config {
	return difftest.Config{Name: strings.Join(names, ","), Backend: func(source *ir.Func, o compile.Options) (engine.Program, error) {
		f := source.Clone()
		for i, sharing := range o.Assume.Overlap {
			f.Buffers[i].Class = sharing.Class
		}
		apply(t, f, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "guards" && o.Assume.Nothing }))
		return program(func(record unsafe.Pointer) error {
			err := ir.Interpret(f, record)
			if _, faulted := errors.AsType[*ir.Fault](err); o.Assume.Nothing && !faulted {
				t.Error("a guard failed in a valid call")
			}
			return err
		}), nil
	}}
}

type program func(record unsafe.Pointer) error

func (p program) Run(record unsafe.Pointer) error { return p(record) }
