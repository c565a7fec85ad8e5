// Package frontendtest gives the tests of any package the IR of Go source.
package frontendtest

import (
	"strings"
	"sync"
	"testing"

	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/ir"
)

// One loader serves a whole test binary, so that each import is checked once.
var (
	loader  = frontend.NewLoader()
	loading sync.Mutex
)

// Source returns the kernels of a file called in.go. If source has no package
// clause, it gets one on its first line, so that line numbers stay the same.
func Source(t testing.TB, source string) []*frontend.Kernel {
	t.Helper()
	if !strings.Contains("\n"+source, "\npackage ") {
		source = "package p; " + source
	}
	return compile(t, func() (*frontend.Package, error) { return loader.Source("in.go", source) })
}

// Func returns the IR of the first kernel in source, which is as for Source.
func Func(t testing.TB, source string) *ir.Func {
	t.Helper()
	return Source(t, source)[0].Instances[0].Func
}

// Dir returns the kernels of the package in dir.
func Dir(t testing.TB, dir string) []*frontend.Kernel {
	t.Helper()
	return compile(t, func() (*frontend.Package, error) { return loader.Dir(dir) })
}

func compile(t testing.TB, load func() (*frontend.Package, error)) []*frontend.Kernel {
	t.Helper()
	loading.Lock()
	defer loading.Unlock()
	pkg, err := load()
	if err != nil {
		t.Fatal(err)
	}
	kernels, err := frontend.Compile(pkg)
	if err != nil {
		t.Fatal(err)
	}
	if len(kernels) == 0 {
		t.Fatal("no function is marked //weft:kernel")
	}
	return kernels
}
