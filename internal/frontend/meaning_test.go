package frontend_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/inputs"
)

// TestMeaning compares the interpreter and this machine's back ends with the Go
// function, on each kernel in testdata/meaning.
func TestMeaning(t *testing.T) {
	var kernels []*difftest.Kernel
	for _, source := range readAll(t, "testdata/meaning/*.go") {
		kernels = append(kernels, difftest.FromSource(t, source)...)
	}
	difftest.AddGo(t, kernels...)
	for _, k := range kernels {
		t.Run(k.IR.Name, func(t *testing.T) {
			if err := difftest.Check(k, nil, k.Spec.Calls(k.Signature, inputs.Limits{Calls: 40, Volume: 200})); err != nil {
				t.Fatal(err)
			}
			if err := difftest.Check(k, difftest.Host(), k.Spec.Calls(k.Signature, inputs.Limits{Calls: 6, Volume: 200})); err != nil {
				t.Error(err)
			}
		})
	}
}

// readAll returns the files that match a pattern, by name.
func readAll(t *testing.T, pattern string) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || paths == nil {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(text)
	}
	return files
}
