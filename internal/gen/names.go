package gen

// This file names what a kernel adds to its package, and sees that the names are free.

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft-go/weft/internal/frontend"
)

const handlePrefix = "weft"

// handleName names the variable that holds a kernel: weftDot, or weftGridBlur for a method.
func handleName(mark frontend.Mark) string {
	return handlePrefix + capitalized(receiverName(mark.Decl)) + capitalized(mark.Name)
}

func capitalized(name string) string {
	if name == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + name[size:]
}

// receiverName returns the name of a method's type, or "" for a function.
func receiverName(decl *ast.FuncDecl) string {
	if decl.Recv.NumFields() > 0 {
		for n := range ast.Preorder(decl.Recv.List[0].Type) {
			if name, ok := n.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
}

// qualified returns name, or for a method, Type.name.
func qualified(decl *ast.FuncDecl, name string) string {
	return strings.TrimPrefix(receiverName(decl)+"."+name, ".")
}

// declaredNames lists the names in a declaration, as package stamp spells them.
func declaredNames(decl ast.Decl) (names []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		return []string{qualified(decl, decl.Name.Name)}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "_" })
}

const renameAdvice = "; pick another with //weft:kernel Name"

// neededNames lists what the package must leave to a kernel.
func neededNames(mark frontend.Mark) []string {
	names := []string{qualified(mark.Decl, mark.Name), handleName(mark)}
	for _, name := range derivedNames(mark) {
		names = append(names, qualified(mark.Decl, name))
	}
	return names
}

// clashes finds generated names that are taken, and fills in s.taken.
func (s *syntax) clashes(fset *token.FileSet, marks []frontend.Mark) error {
	if len(marks) == 0 {
		return nil
	}
	taken := map[string]string{"init": "Go reserves it", packageVariable: "Weft needs it", filesVariable: "Weft needs it", pendingType: "Weft needs it"}
	for _, f := range s.files {
		for _, decl := range f.Decls {
			for _, name := range append(declaredNames(decl), fieldNames(decl)...) {
				taken[name] = "it is declared at " + shortPosition(fset.Position(decl.Pos()))
			}
		}
	}
	s.taken = taken
	var errs []error
	for _, mark := range marks {
		for _, name := range neededNames(mark) {
			if why := taken[name]; why != "" {
				errs = append(errs, &frontend.Error{
					Pos: fset.Position(mark.Decl.Name.Pos()),
					Msg: fmt.Sprintf("kernel %s needs the name %s, but %s", mark.Decl.Name.Name, name, why) + renameAdvice,
				})
				break
			}
			taken[name] = "kernel " + mark.Decl.Name.Name + " has it"
		}
	}
	return errors.Join(errs...)
}

// fieldNames lists those of the structs in a declaration, as Type.field.
func fieldNames(decl ast.Decl) (names []string) {
	group, ok := decl.(*ast.GenDecl)
	if !ok || group.Tok != token.TYPE {
		return nil
	}
	for _, spec := range group.Specs {
		spec := spec.(*ast.TypeSpec)
		if s, ok := spec.Type.(*ast.StructType); ok {
			for _, field := range s.Fields.List {
				for _, name := range field.Names {
					names = append(names, spec.Name.Name+"."+name.Name)
				}
			}
		}
	}
	return names
}
