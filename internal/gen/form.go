package gen

// This file writes a function that users call. It fills in a call record on its
// stack, and falls back on the original if the run time says so:
//
//	func Dot(x, y []float32) float32 {
//		call := &callOfDot{x: x, y: y}
//		if weftDot.Call(unsafe.Pointer(call), nil) {
//			return call.result
//		}
//		return dot(x, y)
//	}
//
// The literal is behind a pointer, as Go would otherwise build it apart and copy it.

import (
	"fmt"
	"go/build/constraint"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/frontend"
)

// A form is one generated function: the kernel or a derivative, on a given device or not.
type form struct {
	*wrapper
	text
	name            string
	params, results []*types.Var
	locals          scope
	call            string // the record's name

	derived *derivative // or nil
	on      *deviceForm // or nil
}

func (w *wrapper) newForm() *form {
	f := &form{
		wrapper: w, name: w.source.Name, locals: maps.Clone(w.taken),
		params: slices.Collect(w.signature.Params().Variables()), results: slices.Collect(w.signature.Results().Variables()),
	}
	f.call = f.locals.fresh("call")
	return f
}

// newVariable returns a parameter or result that the original does not have.
func (f *form) newVariable(name string, t types.Type) *types.Var {
	v := types.NewParam(0, nil, f.locals.fresh(name), t)
	f.names[v] = v.Name()
	return v
}

func (f *form) write() {
	f.comment()
	f.heading()
	if f.on != nil {
		f.begin()
	}
	if f.generic() {
		f.dispatch()
	} else {
		f.WriteString(f.attempt(f.records[0], f.handle))
	}
	f.fallBack()
	f.functions.line("\n%s}", f.String())
}

// comment repeats the original's documentation under the new name.
func (f *form) comment() {
	original, doc := f.source.Decl.Name.Name, f.source.Decl.Doc.Text()
	switch rest, startsWithName := strings.CutPrefix(doc, original+" "); {
	case f.on != nil:
		doc = f.name + " is " + strings.TrimSuffix(f.name, deviceSuffix) + " on a given device. It returns an error where that would panic."
	case f.derived != nil:
		doc = f.name + " runs " + f.original() + " and\n" + f.derived.summary + "."
	case startsWithName:
		doc = f.name + " " + rest + "\nIt is " + original + ", compiled by Weft."
	default:
		doc = f.name + " is " + original + ", compiled by Weft.\n\n" + doc
	}
	for line := range strings.Lines(strings.TrimSpace(doc)) {
		if line = "// " + strings.TrimRight(line, "\r\n"); !constraint.IsPlusBuild(line) { // gofmt would obey it
			f.line("%s", line)
		}
	}
}

func (f *form) heading() {
	receiver, params := "", f.declare(f.params, true)
	if v := f.signature.Recv(); v != nil {
		receiver = fmt.Sprintf("(%s %s) ", f.names[v], f.typeString(f.receiver))
	}
	if f.on != nil {
		params = fmt.Sprintf("%s *%s.Device, %s", f.on.device, f.runtime(), params)
	}
	named := f.on != nil || f.derived != nil || len(f.results) > 0 && f.results[0].Name() != ""
	f.line("func %s%s%s(%s) (%s) {", receiver, f.name, f.ownTypeParameters(true), params, f.declare(f.results, named))
}

// ownTypeParameters leaves out those of a receiver.
func (f *form) ownTypeParameters(constrained bool) string {
	if f.signature.Recv() != nil {
		return ""
	}
	return f.typeParameters(constrained)
}

func (f *form) isVariadic(v *types.Var) bool {
	return f.signature.Variadic() && v == f.params[len(f.params)-1]
}

// declare spells parameters or results, neighbours of one type together.
func (f *form) declare(vars []*types.Var, named bool) string {
	list := make([]string, len(vars))
	following := ""
	for i, v := range slices.Backward(vars) {
		t := f.typeString(v.Type())
		if f.isVariadic(v) {
			t = "..." + strings.TrimPrefix(t, "[]")
		} else if element := f.element(v); element != nil {
			t = f.runtime() + ".Buffer[" + f.typeString(element) + "]"
		}
		switch {
		case !named:
			list[i] = t
		case t == following:
			list[i] = f.names[v]
		default:
			list[i] = f.names[v] + " " + t
		}
		following = t
	}
	return strings.Join(list, ", ")
}

// dispatch picks an instance of a generic kernel. Those that are called alike share a case.
func (f *form) dispatch() {
	index, kernel := f.locals.fresh("instance"), f.locals.fresh("kernel")
	var attempts []string
	cases := map[string][]string{}
	for i, r := range f.records {
		attempt := f.attempt(r, kernel)
		if cases[attempt] == nil {
			attempts = append(attempts, attempt)
		}
		cases[attempt] = append(cases[attempt], strconv.Itoa(i))
	}
	f.line("switch %s, %s := %s.Find(%s); %[1]s {", index, kernel, f.handle, f.typeList(f.typeParams))
	for _, attempt := range attempts {
		fmt.Fprintf(f, "case %s:\n%s", strings.Join(cases[attempt], ", "), attempt)
	}
	f.line("}")
}

// attempt spells the statements that return from the function if kernel has run.
func (f *form) attempt(r callRecord, kernel string) string {
	literal, results := r.typ+f.inputs(r), f.outputs(r, f.call)
	if f.derived != nil {
		kernel = fmt.Sprintf("%s.%s()", kernel, f.derived.kind)
		literal, results = f.stackedInputs(r), f.stackedOutputs(r)
	}
	call := kernel + ".Call("
	if f.on != nil {
		if kernel == f.handle {
			kernel = "&" + kernel
		}
		call = f.on.launch + ".Call(" + kernel + ", "
	}
	return fmt.Sprintf("%s := &%s\nif %s%s(%[1]s), %[5]s) {\n%s\n}\n", f.call, literal, call, f.pointer(), r.panics, f.returning(results))
}

// inputs spells the contents of a record, in braces.
func (f *form) inputs(r callRecord) string {
	var list []string
	for _, field := range r.fields {
		if field.Kind == frontend.Receiver || field.Kind == frontend.Parameter {
			field.value = f.pass(field.Field, f.argument(field.variable))
		}
		if field.value != "" {
			list = append(list, field.name+": "+field.value)
		}
	}
	return "{" + strings.Join(list, ", ") + "}"
}

// outputs spells the original's results, as a finished call leaves them in a record.
func (f *form) outputs(r callRecord, record string) (list []string) {
	for _, field := range r.fields {
		switch value := record + "." + field.name; {
		case field.Kind == frontend.ErrorResult:
			list = append(list, r.errors+"("+value+"[:])")
		case field.Kind == frontend.Result && field.ByAddress:
			list = append(list, "*"+value)
		case field.Kind == frontend.Result:
			list = append(list, value)
		}
	}
	return list
}

// fallBack writes what happens if no compiled code has run.
func (f *form) fallBack() {
	if f.derived != nil {
		f.line("panic(%s.ErrNoDerivative)", f.runtime())
		return
	}
	var args []string
	for _, v := range f.params {
		args = append(args, f.argument(v))
	}
	if f.signature.Variadic() {
		args[len(args)-1] += "..."
	}
	call := fmt.Sprintf("%s%s(%s)", f.source.Decl.Name.Name, f.ownTypeParameters(false), strings.Join(args, ", "))
	if receiver := f.signature.Recv(); receiver != nil {
		call = f.names[receiver] + "." + call
	}
	switch {
	case f.on != nil:
		f.fallBackOnDevice(call)
	case len(f.results) > 0:
		f.line("return %s", call)
	default:
		f.line("%s", call)
	}
}
