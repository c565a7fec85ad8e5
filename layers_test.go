package weft_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/weft-go/weft"

// layers lists the packages from the top down. A package may import only from
// later lines, and from its own directory tree. An entry covers the packages
// below it that have none of their own.
var layers = [][]string{
	{"bench"},
	{"examples", "docs", "cmd", "internal/crossvet", "internal/mathlib/lower"},
	{"internal/gen", "internal/difftest", "internal/tune", "internal/clib", "jit"},
	{"internal/invoke", "internal/values"},
	{"device", "field", "linalg", "random"},
	{"."},
	{"internal/host", "internal/cpu/listing"},
	{"internal/engine"},
	{"internal/compile"},
	{ // the stages
		"internal/frontend", "internal/fields", "internal/autodiff", "internal/patterns", "internal/opt", "internal/schedule",
		"internal/distribute", "internal/offload", "internal/threads", "internal/vector", "internal/cpu", "internal/gpu",
	},
	{"internal/depend", "internal/reduce", "internal/mathlib", "internal/cost", "internal/workers"},
	{"internal/alias", "internal/ranges", "internal/record", "internal/storage"},
	{"internal/poly", "internal/promote", "internal/machine"},
	{"internal/ir", "internal/intset", "internal/native", "internal/stamp", "internal/npy", "internal/wholefile"},
	{"internal/layout"},
}

// entryOf returns the entry that covers a package of this module, and its line.
func entryOf(path string) (entry string, line int) {
	dir := strings.TrimPrefix(path, module+"/")
	if path == module {
		dir = "."
	}
	for i, layer := range layers {
		for _, e := range layer {
			if strings.HasPrefix(dir+"/", e+"/") && len(e) > len(entry) {
				entry, line = e, i
			}
		}
	}
	return entry, line
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatalf("go list %v: %v", args, err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImportsFlowDown(t *testing.T) {
	for _, row := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(row)
		pkg := paths[0]
		entry, line := entryOf(pkg)
		if entry == "" {
			t.Errorf("%s has no place in the layers", pkg)
		}
		if strings.HasSuffix(pkg, "test") { // it helps tests, which may import anything
			continue
		}
		for _, imported := range paths[1:] {
			if other, otherLine := entryOf(imported); other != "" && other != entry && otherLine <= line {
				t.Errorf("%s imports %s, which is not below it", pkg, imported)
			}
			if strings.Contains(imported, "/purego") && entry != "device" {
				t.Errorf("%s imports purego, which only drivers may", pkg)
			}
		}
	}
}

func TestRunTimeStaysSmall(t *testing.T) {
	for _, pkg := range goList(t, "-deps", ".") {
		entry, _ := entryOf(pkg)
		if slices.Contains([]string{"go/types", "runtime/cgo", "net", "os/exec"}, pkg) ||
			strings.Contains(pkg, "/purego") || entry == "internal/frontend" {
			t.Errorf("every program that has a kernel would link %s", pkg)
		}
	}
}
