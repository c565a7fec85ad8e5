package gen

// This file declares the generated names before they exist, so that a package
// which already uses them can be type-checked. A stub forwards to the original,
// and follows it in the same file, where the same imports are in scope:
//
//	func Dot(weft0 []float32, weft1 []float32, ) (float32, ) { return dot(weft0, weft1) }

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft-go/weft/internal/frontend"
)

func (s *syntax) addStubs(l *loader) error {
	marks, bad := frontend.Marks(l.fset, s.trees())
	if s.bad = errors.Join(bad, s.clashes(l.fset, marks)); len(marks) == 0 {
		return nil
	}
	stubs := map[*sourceFile]string{}
	var changed []*sourceFile
	for _, mark := range marks {
		f := s.fileAt(mark.Decl.Pos())
		if stubs[f] == "" {
			changed = append(changed, f)
		}
		stubs[f] += f.stub(mark)
	}
	if err := l.parse(changed, stubs); err != nil {
		return err
	}
	s.marks, _ = frontend.Marks(l.fset, s.trees()) // the same, in the new trees
	return nil
}

func (f *sourceFile) spelling(n ast.Node) string {
	return string(f.text[n.Pos()-f.FileStart : n.End()-f.FileStart])
}

func (f *sourceFile) stub(mark frontend.Mark) string {
	decl := mark.Decl
	receiver, typeParams, callee := "", "", decl.Name.Name
	if decl.Recv.NumFields() > 0 {
		receiver, callee = "(weft "+f.spelling(decl.Recv.List[0].Type)+") ", "weft."+callee
	}
	if list := decl.Type.TypeParams; list != nil {
		var names []string
		for _, field := range list.List {
			for _, name := range field.Names {
				names = append(names, name.Name)
			}
		}
		typeParams, callee = f.spelling(list), callee+"["+strings.Join(names, ", ")+"]"
	}
	var params, args, results, verb string
	for i, t := range fieldTypes(decl.Type.Params) {
		params += fmt.Sprintf("weft%d %s, ", i, f.spelling(t))
		args += fmt.Sprintf("weft%d", i)
		if _, variadic := t.(*ast.Ellipsis); variadic {
			args += "..."
		}
		args += ", "
	}
	for _, t := range fieldTypes(decl.Type.Results) {
		results, verb = results+f.spelling(t)+", ", "return"
	}
	return fmt.Sprintf("\n\nfunc %s%s%s(%s) (%s) { %s %s(%s) }\n\nvar %s interface{ Compile() error }\n",
		receiver, mark.Name, typeParams, params, results, verb, callee, args, handleName(mark))
}

// fieldTypes has an element for each parameter or result.
func fieldTypes(list *ast.FieldList) (types []ast.Expr) {
	if list != nil {
		for _, field := range list.List {
			types = append(types, slices.Repeat([]ast.Expr{field.Type}, max(len(field.Names), 1))...)
		}
	}
	return types
}

// handleName names the variable that holds a kernel: weftDot, or weftGridBlur for a method.
func handleName(mark frontend.Mark) string {
	return "weft" + capitalized(receiverName(mark.Decl)) + capitalized(mark.Name)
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

// clashes finds generated names that are taken.
func (s *syntax) clashes(fset *token.FileSet, marks []frontend.Mark) error {
	if len(marks) == 0 {
		return nil
	}
	taken := map[string]string{"init": "Go reserves it", packageVariable: "Weft needs it", filesVariable: "Weft needs it"}
	for _, f := range s.files {
		for _, decl := range f.Decls {
			for _, name := range declaredNames(decl) {
				taken[name] = "it is declared at " + shortPosition(fset.Position(decl.Pos()))
			}
		}
	}
	var errs []error
	for _, mark := range marks {
		for _, name := range []string{qualified(mark.Decl, mark.Name), handleName(mark)} {
			if why := taken[name]; why != "" {
				errs = append(errs, nameError(fset, mark, fmt.Sprintf("needs the name %s, but %s", name, why)))
				break
			}
			taken[name] = "kernel " + mark.Decl.Name.Name + " has it"
		}
	}
	return errors.Join(errs...)
}

func nameError(fset *token.FileSet, mark frontend.Mark, problem string) error {
	return &frontend.Error{
		Pos: fset.Position(mark.Decl.Name.Pos()),
		Msg: fmt.Sprintf("kernel %s %s; pick another with //weft:kernel Name", mark.Decl.Name.Name, problem),
	}
}

// typeErrors reports the errors in hand-written code. One in a stub only
// repeats them, unless there are none: then its name is at fault.
func (s *syntax) typeErrors(errs []types.Error) error {
	var written, inStubs []error
	for _, e := range errs {
		f := s.fileAt(e.Pos)
		switch {
		case strings.HasPrefix(e.Msg, "\t"): // continues the previous error
		case f == nil || int(e.Pos-f.FileStart) <= len(f.text):
			written = append(written, &frontend.Error{Pos: e.Fset.Position(e.Pos), Msg: e.Msg})
		default:
			inStubs = append(inStubs, nameError(e.Fset, s.markOfStub(f, e.Pos), "cannot have its name: "+e.Msg))
		}
	}
	if written == nil {
		return errors.Join(inStubs...)
	}
	return errors.Join(written...)
}

// markOfStub returns the kernel whose stub, a function and a variable, holds pos.
func (s *syntax) markOfStub(f *sourceFile, pos token.Pos) frontend.Mark {
	marks := slices.DeleteFunc(slices.Clone(s.marks), func(m frontend.Mark) bool { return s.fileAt(m.Decl.Pos()) != f })
	stubs := f.Decls[len(f.Decls)-2*len(marks):]
	return marks[max(slices.IndexFunc(stubs, func(d ast.Decl) bool { return pos <= d.End() }), 0)/2]
}
