package gen

// This file writes the function that users call. It fills in a call record on
// its stack, and falls back on the original if the run time says so:
//
//	func Dot(x []float32, y []float32) float32 {
//		var call struct { x, y []float32; result float32 }
//		call.x, call.y = x, y
//		if weftDot.Call(unsafe.Pointer(&call), nil) {
//			return call.result
//		}
//		return dot(x, y)
//	}

import (
	"cmp"
	"fmt"
	"go/build/constraint"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/frontend"
)

type wrapper struct {
	*output
	source    *frontend.Kernel
	signature *types.Signature
	instances []*frontend.Instance // those whose types can be spelled
	handle    string

	names map[*types.Var]string // of the receiver, the parameters and the results
	taken map[string]bool       // identifiers that a new local name must not hide
	call  string                // the record's name
}

func newWrapper(o *output, k *frontend.Kernel) *wrapper {
	w := &wrapper{output: o, source: k, signature: k.Object.Signature(), handle: handleName(k.Mark)}
	for _, instance := range k.Instances {
		if !slices.ContainsFunc(instance.TypeArgs, func(t types.Type) bool { return !canSpell(t, k.Object.Pkg()) }) {
			w.instances = append(w.instances, instance)
		}
	}
	// A draft without local names shows which identifiers the function needs.
	var draft text
	w.body(&draft)
	w.taken = identifiers(draft.String() + w.typeParameters(true))

	w.names = map[*types.Var]string{}
	if receiver := w.signature.Recv(); receiver != nil {
		w.names[receiver] = w.fresh(receiver.Name(), "receiver")
	}
	for v := range w.signature.Params().Variables() {
		w.names[v] = w.fresh(v.Name(), "unused")
	}
	for v := range w.signature.Results().Variables() {
		w.names[v] = w.fresh(v.Name(), "result")
	}
	w.call = w.fresh("call", "")
	return w
}

// canSpell reports whether a file of package home can name t at its top level.
func canSpell(t types.Type, home *types.Package) bool {
	visible := func(obj types.Object) bool { return obj.Exported() || obj.Pkg() == nil || obj.Pkg() == home }
	var parts []types.Type
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		if obj := t.Obj(); !visible(obj) || obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope() {
			return false
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if parts = append(parts, field.Type()); !visible(field) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(parts, func(part types.Type) bool { return !canSpell(part, home) })
}

// identifiers finds those in source that a local variable could hide.
func identifiers(source string) map[string]bool {
	found := map[string]bool{}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", 1, len(source)), []byte(source), nil, 0)
	for previous := token.ILLEGAL; previous != token.EOF; {
		_, tok, name := s.Scan()
		if tok == token.IDENT && previous != token.PERIOD {
			found[name] = true
		}
		previous = tok
	}
	return found
}

// fresh returns name, or otherwise if that is blank, numbered if it is taken.
func (w *wrapper) fresh(name, otherwise string) string {
	if name == "" || name == "_" {
		name = otherwise
	}
	stem := name
	for n := 2; w.taken[name]; n++ {
		name = stem + strconv.Itoa(n)
	}
	w.taken[name] = true
	return name
}

// local names a variable that the function declares for itself.
func (w *wrapper) local(name string) string {
	if w.names == nil {
		return "_"
	}
	for w.taken[name] {
		name += "_"
	}
	return name
}

func (w *wrapper) name(v *types.Var) string { return cmp.Or(w.names[v], "_") }

func (w *wrapper) typeParams() []*types.TypeParam {
	return slices.AppendSeq(slices.Collect(w.signature.RecvTypeParams().TypeParams()), w.signature.TypeParams().TypeParams())
}

func (w *wrapper) generic() bool { return len(w.typeParams()) > 0 }

// typeParameters spells a function's, with or without their constraints.
func (w *wrapper) typeParameters(constrained bool) string {
	var list []string
	for p := range w.signature.TypeParams().TypeParams() {
		if list = append(list, p.Obj().Name()); constrained {
			list[len(list)-1] += " " + w.typeString(p.Constraint())
		}
	}
	if list == nil {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}

func (w *wrapper) write(t *text) {
	w.comment(t)
	t.WriteString("func ")
	if receiver := w.signature.Recv(); receiver != nil {
		fmt.Fprintf(t, "(%s %s) ", w.name(receiver), w.typeString(receiver.Type()))
	}
	results := w.signature.Results()
	named := results.Len() > 0 && results.At(0).Name() != ""
	t.line("%s%s(%s) (%s) {", w.source.Name, w.typeParameters(true), w.declare(w.signature.Params(), true), w.declare(results, named))
	w.body(t)
	t.line("}")
}

// comment repeats the original's documentation under the new name.
func (w *wrapper) comment(t *text) {
	original := w.source.Decl.Name.Name
	doc := w.source.Decl.Doc.Text()
	if rest, ok := strings.CutPrefix(doc, original+" "); ok {
		doc = w.source.Name + " " + rest + "\nIt is " + original + ", compiled by Weft."
	} else {
		doc = w.source.Name + " is " + original + ", compiled by Weft.\n\n" + doc
	}
	t.line("")
	for line := range strings.Lines(strings.TrimSpace(doc)) {
		if line = "// " + strings.TrimRight(line, "\r\n"); !constraint.IsPlusBuild(line) { // gofmt would obey it
			t.line("%s", line)
		}
	}
}

// declare spells parameters or results, neighbours of one type together.
func (w *wrapper) declare(vars *types.Tuple, named bool) string {
	list := make([]string, vars.Len())
	following := ""
	for i := vars.Len() - 1; i >= 0; i-- {
		v := vars.At(i)
		t := w.typeString(v.Type())
		if vars == w.signature.Params() && w.signature.Variadic() && following == "" {
			t = "..." + strings.TrimPrefix(t, "[]")
		}
		switch {
		case !named:
			list[i] = t
		case t == following:
			list[i] = w.name(v)
		default:
			list[i] = w.name(v) + " " + t
		}
		following = t
	}
	return strings.Join(list, ", ")
}

func (w *wrapper) body(t *text) {
	if w.generic() {
		w.dispatch(t)
	} else {
		t.WriteString(w.attempt(w.instances[0], w.handle))
	}
	var args []string
	for v := range w.signature.Params().Variables() {
		args = append(args, w.name(v))
	}
	if w.signature.Variadic() {
		args[len(args)-1] += "..."
	}
	if w.signature.Results().Len() > 0 {
		t.WriteString("return ")
	}
	if receiver := w.signature.Recv(); receiver != nil {
		t.WriteString(w.name(receiver) + ".")
	}
	t.line("%s%s(%s)", w.source.Decl.Name.Name, w.typeParameters(false), strings.Join(args, ", "))
}

// dispatch picks an instance. Those that are called alike, as most are, share a case.
func (w *wrapper) dispatch(t *text) {
	index, kernel := w.local("instance"), w.local("kernel")
	var attempts []string
	cases := map[string][]string{}
	for i, instance := range w.instances {
		attempt := w.attempt(instance, kernel)
		if cases[attempt] == nil {
			attempts = append(attempts, attempt)
		}
		cases[attempt] = append(cases[attempt], strconv.Itoa(i))
	}
	var params []types.Type
	for _, p := range w.typeParams() {
		params = append(params, p)
	}
	if attempts == nil {
		kernel = "_"
	}
	t.line("switch %s, %s := %s.Find(%s); %[1]s {", index, kernel, w.handle, w.typeList(params))
	for _, attempt := range attempts {
		fmt.Fprintf(t, "case %s:\n%s", strings.Join(cases[attempt], ", "), attempt)
	}
	t.line("}")
}
