package gen

// This file writes the function that users call. It fills in a call record on
// its stack, and falls back on the original if the run time says so:
//
//	func Dot(x, y []float32) float32 {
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
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/frontend"
)

type wrapper struct {
	*output
	source    *frontend.Kernel
	signature *types.Signature
	handle    string

	receiver   types.Type
	typeParams []types.Type // of the function or its receiver, none of them blank

	names   map[*types.Var]string // of the receiver, the parameters and the results
	taken   map[string]bool       // identifiers that a new local name must not hide
	call    string                // the record's name
	on      *deviceForm           // nil in the form that has the original's signature
	derived *derivative           // nil in the kernel's own forms
}

func newWrapper(o *output, k *frontend.Kernel, on *deviceForm) *wrapper {
	w := &wrapper{output: o, source: k, signature: k.Object.Signature(), handle: handleName(k.Mark), on: on}
	w.nameTypeParams()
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
	if on != nil {
		w.nameDeviceForm()
	}
	return w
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

func (w *wrapper) write(t *text) {
	w.comment(t)
	results := w.signature.Results()
	named := results.Len() > 0 && results.At(0).Name() != ""
	w.heading(t, w.source.Name, w.declare(w.signature.Params(), true), w.declare(results, named))
	w.body(t)
	t.line("}")
}

func (w *wrapper) heading(t *text, name, params, results string) {
	t.WriteString("func ")
	if receiver := w.signature.Recv(); receiver != nil {
		fmt.Fprintf(t, "(%s %s) ", w.name(receiver), w.typeString(w.receiver))
	}
	t.line("%s%s(%s) (%s) {", name, w.typeParameters(true), params, results)
}

func (w *wrapper) isVariadic(v *types.Var) bool {
	params := w.signature.Params()
	return w.signature.Variadic() && v == params.At(params.Len()-1)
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
		if w.isVariadic(v) {
			t = "..." + strings.TrimPrefix(t, "[]")
		} else if element := w.element(v); element != nil {
			t = w.runtime() + ".Buffer[" + w.typeString(element) + "]"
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
		t.WriteString(w.attempt(w.source.Instances[0], w.handle))
	}
	var args []string
	for v := range w.signature.Params().Variables() {
		args = append(args, w.value(v))
	}
	if w.signature.Variadic() {
		args[len(args)-1] += "..."
	}
	call := fmt.Sprintf("%s%s(%s)", w.source.Decl.Name.Name, w.typeParameters(false), strings.Join(args, ", "))
	if receiver := w.signature.Recv(); receiver != nil {
		call = w.name(receiver) + "." + call
	}
	switch {
	case w.on != nil:
		w.fallBackOnDevice(t, call)
	case w.signature.Results().Len() > 0:
		t.line("return %s", call)
	default:
		t.line("%s", call)
	}
}
