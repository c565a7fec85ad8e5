package shrink

// This file repairs what an edit leaves, going by the type checker's errors.

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/weft-go/weft/internal/difftest/portable"
)

// tidy removes what is undefined or unused. It returns text that does not
// parse if something else is wrong.
func tidy(source string) string {
	const broken = "}"
	for {
		syntax, err := parser.ParseFile(token.NewFileSet(), "in.go", source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return broken
		}
		f := file{source, syntax}
		edits := f.unreachable()
		_, err = portable.Check(source)
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			for _, err := range joined.Unwrap() {
				problem, _ := errors.AsType[types.Error](err)
				edits = append(edits, f.repair(problem)...)
			}
		}
		if edits == nil && err != nil {
			return broken
		} else if edits == nil {
			return trimSpec(emptyLines.ReplaceAllString(source, "\n$1"))
		}
		source = splice(source, edits)
	}
}

var emptyLines = regexp.MustCompile(`\n\s*\n(\t|\})`)

func (f file) repair(problem types.Error) []edit {
	at := f.FileStart + token.Pos(problem.Fset.Position(problem.Pos).Offset)
	path, _ := astutil.PathEnclosingInterval(f.File, at, at+1)
	switch message := problem.Msg; {
	case strings.Contains(message, "imported and not used"):
		if decl := path[len(path)-2].(*ast.GenDecl); len(decl.Specs) == 1 {
			return []edit{f.replace(decl, "")}
		}
		return []edit{f.replace(path[len(path)-3], "")}
	case strings.HasPrefix(message, "label") && strings.HasSuffix(message, "not used"):
		return []edit{{f.offset(at), f.offset(path[0].End()) + 1, ""}}
	case strings.HasPrefix(message, "declared and not used"):
		if loop, ok := path[1].(*ast.RangeStmt); ok && (loop.Value == nil || f.text(loop.Key) == "_") {
			return []edit{{f.offset(loop.Key.Pos()), f.offset(loop.Range), ""}}
		} else if assignment, isAssignment := path[1].(*ast.AssignStmt); ok || isAssignment && len(assignment.Lhs) > 1 {
			return []edit{f.replace(path[0], "_")}
		}
	case !strings.HasPrefix(message, "undefined:") && !strings.HasPrefix(message, "no new variables"):
		return nil
	}
	for i, node := range path[:len(path)-1] {
		switch path[i+1].(type) {
		case *ast.BlockStmt, *ast.CaseClause:
			if _, ok := node.(ast.Stmt); ok {
				return []edit{f.replace(node, "")}
			}
		}
	}
	return nil
}

// unreachable removes the top-level declarations whose names stand nowhere else.
func (f file) unreachable() (edits []edit) {
	for _, decl := range f.Decls {
		var name *ast.Ident
		var doc *ast.CommentGroup
		switch d := decl.(type) {
		case *ast.FuncDecl:
			if !strings.Contains(f.doc(d), "//weft:kernel") {
				name, doc = d.Name, d.Doc
			}
		case *ast.GenDecl:
			if spec, ok := d.Specs[0].(*ast.TypeSpec); ok && len(d.Specs) == 1 {
				name, doc = spec.Name, d.Doc
			} else if spec, ok := d.Specs[0].(*ast.ValueSpec); ok && len(d.Specs)+len(spec.Names) == 2 {
				name, doc = spec.Names[0], d.Doc
			}
		}
		e := f.replace(decl, "")
		if doc != nil {
			e.start = f.offset(doc.Pos())
		}
		if name != nil && !mentions(f.source[:e.start]+f.source[e.end:], name.Name) {
			edits = append(edits, e)
		}
	}
	return edits
}

var (
	word     = regexp.MustCompile(`\w+`)
	specLine = regexp.MustCompile(`//test:inputs.*`)
	subject  = regexp.MustCompile(`^\s*(?:\w+\()?(\w*)`)
)

func mentions(text, name string) bool { return slices.Contains(word.FindAllString(text, -1), name) }

// trimSpec drops what the //test:inputs line says of parameters that are gone.
func trimSpec(source string) string {
	code := specLine.ReplaceAllString(source, "")
	return specLine.ReplaceAllStringFunc(source, func(line string) string {
		clauses := slices.DeleteFunc(strings.Split(strings.TrimPrefix(line, "//test:inputs"), ";"), func(clause string) bool {
			name := subject.FindStringSubmatch(clause)[1]
			return len(name) > 1 && !mentions(code, name) // sizes have one letter
		})
		return "//test:inputs" + strings.Join(clauses, ";")
	})
}
