package gen

// This file works out what the generated forms of a kernel have in common: their
// call records, and names for their variables that hide nothing which they need.

import (
	"fmt"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"github.com/weft-go/weft/internal/frontend"
)

// A wrapper is a kernel whose forms are being written.
type wrapper struct {
	*output
	source    *frontend.Kernel
	signature *types.Signature
	handle    string

	receiver   types.Type
	typeParams []types.Type // of the function or its receiver, none of them blank

	records  []callRecord      // one for each instance
	declared map[string]string // the names of the records' types and functions, by definition

	names map[*types.Var]string // of the receiver, the parameters and the results
	taken scope
}

func newWrapper(o *output, k *frontend.Kernel) *wrapper {
	w := &wrapper{
		output: o, source: k, signature: k.Object.Signature(), handle: handleName(k.Mark),
		declared: map[string]string{}, names: map[*types.Var]string{}, taken: scope{},
	}
	w.nameTypeParams()
	w.taken.reserve("nil", "panic", w.runtime(), w.pointer(), w.handle, k.Decl.Name.Name)
	for _, instance := range k.Instances {
		r := w.declareRecord(instance)
		w.records = append(w.records, r)
		w.taken.reserve(r.typ, r.panics, r.errors)
		for _, field := range r.fields {
			w.taken.reserve(field.value)
		}
	}
	for _, field := range w.records[0].fields {
		if field.variable != nil {
			w.names[field.variable] = w.taken.fresh(w.preferredName(field.variable))
		}
	}
	return w
}

// original returns the name of the marked function, with its type if it is a method.
func (w *wrapper) original() string { return qualified(w.source.Decl, w.source.Decl.Name.Name) }

// preferredName gives a blank variable of the signature one.
func (w *wrapper) preferredName(v *types.Var) string {
	switch {
	case v.Name() != "" && v.Name() != "_":
		return v.Name()
	case v == w.signature.Recv():
		return "receiver"
	case v.Kind() == types.ResultVar:
		return "result"
	}
	return "unused"
}

func (w *wrapper) generic() bool { return len(w.typeParams) > 0 }

// nameTypeParams names the blank ones too, as each takes part in the choice of an instance.
func (w *wrapper) nameTypeParams() {
	home := w.source.Object.Pkg()
	for i, p := range slices.AppendSeq(slices.Collect(w.signature.RecvTypeParams().TypeParams()), w.signature.TypeParams().TypeParams()) {
		if p.Obj().Name() == "_" {
			p = types.NewTypeParam(types.NewTypeName(token.NoPos, home, fmt.Sprint("weftType", i), nil), p.Constraint())
		}
		w.typeParams = append(w.typeParams, p)
	}
	if v := w.signature.Recv(); v != nil {
		w.receiver = withTypeArgs(v.Type(), w.typeParams)
	}
}

func withTypeArgs(receiver types.Type, args []types.Type) types.Type {
	switch t := receiver.(type) {
	case *types.Pointer:
		return types.NewPointer(withTypeArgs(t.Elem(), args))
	case *types.Named:
		if len(args) > 0 {
			receiver, _ = types.Instantiate(nil, t.Origin(), args, false) // only validation fails
		}
	}
	return receiver
}

// typeParameters spells them in brackets, with or without their constraints.
func (w *wrapper) typeParameters(constrained bool) string {
	if !w.generic() {
		return ""
	}
	list := ""
	for _, p := range w.typeParams {
		if list += w.typeString(p); constrained {
			list += " " + w.typeString(p.(*types.TypeParam).Constraint())
		}
		list += "," // the last keeps [P *T,] from reading as an array's length
	}
	return "[" + list + "]"
}

// A scope is the identifiers that a new name must differ from.
type scope map[string]bool

// reserve adds those of some expressions that a variable could hide.
func (s scope) reserve(expressions ...string) {
	for _, source := range expressions {
		var lexer scanner.Scanner
		lexer.Init(token.NewFileSet().AddFile("", 1, len(source)), []byte(source), nil, 0)
		for previous := token.ILLEGAL; previous != token.EOF; {
			_, tok, name := lexer.Scan()
			if tok == token.IDENT && previous != token.PERIOD {
				s[name] = true
			}
			previous = tok
		}
	}
}

// fresh adds and returns stem, with a number if it is taken.
func (s scope) fresh(stem string) string {
	name := stem
	for n := 2; s[name]; n++ {
		name = stem + strconv.Itoa(n)
	}
	s[name] = true
	return name
}
