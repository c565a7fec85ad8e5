package stamp

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const original = `package p

import (
	"fmt"
	"math"
	m "example.com/model/v2"
)

const (
	low = iota
	high, top = 0XFF, 1E3
)

type grid[T any] struct{ cells []T }

func (g *grid[T]) size() int { return len(g.cells) }

func (g grid[T]) String() string { return fmt.Sprint("}", '}', ` + "`\\`" + `) /* } */ } // {

//weft:kernel
func norm(g *grid[float64]) (sum float64) {
	//weft:parallel
	for i := range g.size() {
		sum += max(g.cells[i], high) * m.Scale
	}
	return math.Sqrt(sum)
}

var unrelated = []int{1, 2}
`

var reached = strings.Fields("norm grid grid.size high max len &low")

func hashOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := fstest.MapFS{}
	for name, text := range files {
		dir[name] = &fstest.MapFile{Data: []byte(text)}
	}
	hash, err := NewSources(dir, "p", false).Hash(reached)
	if err != nil {
		t.Fatal(err)
	}
	return hash
}

func TestEdits(t *testing.T) {
	want := hashOf(t, map[string]string{"p.go": original})
	for _, c := range []struct {
		name, from, to string
		stale          bool
	}{
		{"comment", "\treturn math", "\t// The root.\n\treturn /* } */ math", false},
		{"CRLF", "\n", "\r\n", false},
		{"byte order mark", "package p", "\uFEFFpackage p", false},
		{"spaces", "\t", "  ", false},
		{"broken call", "high)", "\nhigh,\n)", false},
		{"broken block", "{ return len(g.cells) }", "{\n\treturn len(g.cells)\n}", false},
		{"case of numbers", "0XFF, 1E3", "0xFF, 1e3", false},
		{"no last newline", "{1, 2}\n", "{1, 2}", false},
		{"other variable", "{1, 2}", "{3}", false},
		{"other method", "Sprint", "Sprintln", false},
		{"name in a comment", "{1, 2}", "{1, /* low */ 2}", false},
		{"other import", `"fmt"`, "\"fmt\"\n\"os\"", false},

		{"operator", "sum +=", "sum -=", true},
		{"constant", "0XFF", "0XFE", true},
		{"iota", "low = iota", "first = iota\nlow", true},
		{"field", "cells []T", "n int; cells []T", true},
		{"method", "len(g.cells)", "cap(g.cells)", true},
		{"loop directive", "//weft:parallel", "// weft:parallel", true},
		{"kernel directive", "//weft:kernel", "//weft:kernel\n//weft:nofma", true},
		{"import path", `"math"`, `"example.com/math"`, true},
		{"named import", "model/v2", "model/v3", true},
		{"dot import", `"fmt"`, "\"fmt\"\n. \"os\"", true},
		{"statement break", "return math", "return\nmath", true},
		{"new user", "var unrelated", "func init() { _ = low }\nvar unrelated", true},
		{"hidden builtin", "var unrelated", "func max(a, b float64) float64 { return a }\nvar unrelated", true},
	} {
		edited := strings.ReplaceAll(original, c.from, c.to)
		if edited == original {
			t.Fatalf("%s: the edit changes nothing", c.name)
		}
		if stale := hashOf(t, map[string]string{"p.go": edited}) != want; stale != c.stale {
			t.Errorf("%s: stale = %v, want %v", c.name, stale, c.stale)
		}
	}
}

func TestOtherFiles(t *testing.T) {
	want := hashOf(t, map[string]string{"p.go": original})
	const hidden = "package p\nvar (\n\tx, len int\n)"
	for name, c := range map[string]struct {
		text  string
		stale bool
	}{
		"q.go":        {hidden, true},
		"q_test.go":   {hidden, false},
		"_q.go":       {hidden, false},
		"weft_gen.go": {hidden, false},
		"tool.go":     {"package main\nfunc norm() {}", false},
	} {
		if stale := hashOf(t, map[string]string{"p.go": original, name: c.text}) != want; stale != c.stale {
			t.Errorf("%s: stale = %v, want %v", name, stale, c.stale)
		}
	}
	const moved = "type grid[T any] struct{ cells []T }\n"
	if hashOf(t, map[string]string{"z.go": strings.Replace(original, moved, "", 1), "a.go": "package p\n" + moved}) != want {
		t.Error("moving a declaration to another file changed the hash")
	}
}

// A file that is excluded from the build may hold anything.
func TestTruncatedFiles(t *testing.T) {
	whole := len(outline("p.go", []byte(original), "p"))
	for n := range len(original) {
		declarations := outline("p.go", []byte(original[:n]), "p")
		for _, d := range declarations {
			d.digest()
		}
		if len(declarations) > whole+1 {
			t.Fatalf("found %d declarations in the first %d bytes, and %d in all", len(declarations), n, whole)
		}
	}
}

func TestOutlineAgreesWithParser(t *testing.T) {
	paths, err := filepath.Glob("../*/*.go")
	if err != nil || len(paths) == 0 {
		t.Fatal("no sources found:", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, d := range outline(path, text, file.Name.Name) {
			for _, name := range d.names {
				got = append(got, name[strings.Index(name, ".")+1:])
			}
		}
		if want := declaredNames(file); !slices.Equal(got, want) {
			t.Errorf("%s declares %v, want %v", path, got, want)
		}
	}
}

func declaredNames(file *ast.File) (names []string) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			names = append(names, n.Name.Name)
		case *ast.TypeSpec:
			names = append(names, n.Name.Name)
		case *ast.ValueSpec:
			for _, name := range n.Names {
				names = append(names, name.Name)
			}
		default:
			return true
		}
		return false
	})
	return names
}

func TestBuildStamps(t *testing.T) {
	program := Program{
		Other: func(string) *Sources { return nil },
		Build: func() Build {
			return Build{
				OS: "android", Arch: "amd64",
				Versions: map[string]string{Standard: "go1.26", "a.org/m": "v1.2.0"},
				Settings: map[string]string{"-tags": "noasm,x", "CGO_ENABLED": "0", "GOAMD64": "v2", "-race": "true"},
			}
		},
	}
	for s, holds := range map[Stamp]bool{
		{Module: "a.org/m", Version: "v1.2.0"}:          true,
		{Module: "a.org/m", Version: "v1.1.0"}:          false,
		{Module: Standard, Version: "go1.25"}:           false,
		{Package: "a.org/m/lost", Names: "F"}:           false,
		{Build: "linux && unix && amd64 && race"}:       true,
		{Build: "noasm && !cgo && " + runtime.Compiler}: true,
		{Build: "go1.21 && amd64.v2"}:                   true,
		{Build: "go1.27 || amd64.v3 || arm64 || no"}:    false,
	} {
		if err := program.Check(s); (err == nil) != holds {
			t.Errorf("%+v: got %v, want it to hold = %v", s, err, holds)
		}
	}
}

func TestFollow(t *testing.T) {
	sources := NewSources(fstest.MapFS{
		"a.go": {Data: []byte("package p\n\n// New.\nfunc g() {\n}\n\nfunc f() {\n}")},
		"b.go": {Data: []byte("package p\nfunc (T) m() {\n}")},
	}, "p", false)
	program := Program{Own: sources, Other: func(path string) *Sources { return map[string]*Sources{"m/p": sources}[path] }}
	starts := []Start{{"f", "a.go", 3}, {"g", "a.go", 10}, {"T.m", "a.go", 20}, {"g", "m/p/a.go", 1}}
	for _, c := range []struct {
		file     string
		line     int
		wantFile string
		wantLine int
	}{
		{"a.go", 4, "a.go", 8}, {"a.go", 10, "a.go", 4}, {"a.go", 21, "b.go", 3},
		{"m/p/a.go", 2, "m/p/a.go", 5}, {"image/image.go", 9, "image/image.go", 9}, {"c.go", 9, "c.go", 9},
	} {
		if file, line := program.Follow(starts, c.file, c.line); file != c.wantFile || line != c.wantLine {
			t.Errorf("%+v: got %s:%d", c, file, line)
		}
	}
}
