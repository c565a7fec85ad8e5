package gen

// This file declares the generated names before they exist, so that a package
// which already uses them can be type-checked. A stub forwards to the original,
// and follows it in the same file, where the same imports are in scope. A line
// directive gives it the original's place in messages.
//
//	func Dot(weft0 []float32, weft1 []float32, ) (float32, ) { return dot(weft0, weft1) }

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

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
		stubs[f] += fmt.Sprintf("\n\n//line :%d:1\n%s", l.fset.Position(mark.Decl.Pos()).Line, f.stub(mark))
		if s.hasDeviceForm(mark) {
			stubs[f] += f.deviceStub(mark)
		}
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
	return fmt.Sprintf("func %s%s%s(%s) (%s) { %s %s(%s) }\n\nvar %s %s\n",
		receiver, mark.Name, typeParams, params, results, verb, callee, args, handleName(mark), pendingType)
}

// pendingType stands in stubs for types from package weft, which the file may
// not import, and which may depend on the original's. It is invalid, so the checker
// accepts any use of it.
const pendingType = "weftPending"

func (f *sourceFile) deviceStub(mark frontend.Mark) string {
	decl, name := mark.Decl, mark.Name+deviceSuffix
	if decl.Recv.NumFields() == 0 {
		return fmt.Sprintf("var %s %s\n", name, pendingType)
	}
	results := len(fieldTypes(decl.Type.Results))
	if !endsInError(decl) {
		results++
	}
	return fmt.Sprintf("func (weft %s) %s(...%s) (%s) { for {} }\n",
		f.spelling(decl.Recv.List[0].Type), name, pendingType, strings.Repeat(pendingType+", ", results))
}

// isPendingDerivative reports whether the type checker only misses a derivative.
// These have no stubs, as the number of their results depends on types.
func (s *syntax) isPendingDerivative(message string) bool {
	return slices.ContainsFunc(s.marks, func(mark frontend.Mark) bool {
		return slices.ContainsFunc(derivedNames(mark), func(name string) bool {
			return message == "undefined: "+name || strings.HasPrefix(message, "undefined: ") && strings.HasSuffix(message, "."+name) ||
				strings.Contains(message, "."+name+" undefined (")
		})
	})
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

// inStub reports whether pos is past the hand-written part of its file.
func (s *syntax) inStub(pos token.Pos) bool {
	f := s.fileAt(pos)
	return f != nil && int(pos-f.FileStart) > len(f.text)
}

// typeErrors reports the errors in hand-written code. One in a stub only
// repeats them, unless there are none: then its name is at fault.
func (s *syntax) typeErrors(errs []types.Error) error {
	var written, inStubs []error
	for _, e := range errs {
		placed := &frontend.Error{Pos: e.Fset.Position(e.Pos), Msg: e.Msg}
		switch {
		case strings.HasPrefix(e.Msg, "\t"): // continues the previous error
		case strings.Contains(e.Msg, "invalid type"): // follows from another, or from pendingType
		case strings.Contains(e.Msg, "have (unknown type)"): // f(g()), where the results of g are pending
		case e.Soft && strings.Contains(e.Msg, "not used"): // the arguments of a pending call are not looked at
		case s.isPendingDerivative(e.Msg):
		case s.inStub(e.Pos):
			placed.Msg += renameAdvice
			inStubs = append(inStubs, placed)
		default:
			written = append(written, placed)
		}
	}
	return cmp.Or(errors.Join(written...), errors.Join(inStubs...))
}
