package gen

// This file decides which generated file a kernel goes to. That file calls the
// original, so it must be in exactly the builds that have it: a kernel in a test
// file, or under a build constraint, gets a companion to its source file.

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/stamp"
)

// A target is a generated file.
type target struct {
	name  string
	build string // an expression for //go:build, or ""
}

func targetOf(f *sourceFile) target {
	if build := f.constraint(); build != "" || isTest(f.path) {
		return target{companionName(filepath.Base(f.path)), build}
	}
	return target{name: stamp.MainFile}
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

func companionName(source string) string {
	name := "weft_gen_" + source
	if isTest(name) == isTest(source) && slices.Equal(tagsInName(name), tagsInName(source)) {
		return name
	}
	// The prefix has made a suffix of a name such as linux.go.
	if stem, ok := strings.CutSuffix(source, "_test.go"); ok {
		return "weft_gen_" + stem + "__test.go"
	}
	return strings.TrimSuffix(name, ".go") + "_.go"
}

// constraint returns the condition under which a build has f, or "".
func (f *sourceFile) constraint() string {
	var terms []string
	for _, group := range f.Comments {
		for _, comment := range group.List {
			if comment.Pos() > f.Package {
				break
			}
			if expr, err := constraint.Parse(comment.Text); err == nil {
				terms = append(terms, "("+expr.String()+")")
			}
		}
	}
	terms = append(slices.Compact(terms), tagsInName(filepath.Base(f.path))...)
	if slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool { return importPath(spec) == "C" }) {
		terms = append(terms, "cgo")
	}
	expr, err := constraint.Parse("//go:build " + strings.Join(terms, " && "))
	if err != nil { // there are no terms, as the go command has accepted each
		return ""
	}
	return expr.String()
}

// tagsInName returns the system and architecture that a name such as
// dot_linux_amd64.go asks for. Only go/build knows which words those are.
func tagsInName(name string) []string {
	stem, _, _ := strings.Cut(name, ".")
	words := strings.Split(strings.TrimSuffix(stem, "_test"), "_")
	context := build.Context{OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	for n := range min(len(words), 3) {
		context.BuildTags = words[len(words)-n:]
		if ok, _ := context.MatchFile("", name); ok {
			return context.BuildTags
		}
	}
	return nil
}
