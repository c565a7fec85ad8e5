package gen

// This file writes the part of a generated function that depends on the call
// record: filling it in, calling, and taking results and panics back out.

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/frontend"
)

// An attempt is the statements that call one instance, in four parts.
type attempt struct {
	*wrapper
	instance *frontend.Instance
	record   string

	fields, before, after text
	results               []string
}

// attempt returns statements that return from the function if kernel has run.
func (w *wrapper) attempt(instance *frontend.Instance, kernel string) string {
	if w.derived != nil {
		return w.attemptDerivative(instance, kernel)
	}
	a := &attempt{wrapper: w, instance: instance, record: cmp.Or(w.call, "_")}
	for i, field := range instance.Fields {
		a.field(i, field)
	}
	var t text
	t.line("var %s struct {\n%s}", a.record, a.fields.String())
	call := kernel + ".Call("
	if w.on != nil && w.generic() {
		call = w.on.launch + ".Call(" + kernel + ", "
	} else if w.on != nil {
		call = w.on.launch + ".Call(&" + kernel + ", "
	}
	t.line("%sif %s%s(&%s), %s) {", a.before.String(), call, a.pointer(), a.record, a.panicValue())
	t.line("%s%s\n}", a.after.String(), w.returning(a.results))
	return t.String()
}

func (a *attempt) pointer() string { return a.importAs("unsafe", "unsafe") + ".Pointer" }

func (a *attempt) field(i int, field frontend.Field) {
	switch field.Kind {
	case frontend.Receiver:
		a.argument(a.signature.Recv(), a.receiver, field)
	case frontend.Parameter:
		v := a.signature.Params().At(field.Index)
		a.argument(v, v.Type(), field)
	case frontend.Result:
		a.result(a.signature.Results().At(field.Index), field)
	case frontend.ErrorResult:
		a.errorResult(a.signature.Results().At(field.Index), field)
	case frontend.Variable:
		variable := strings.TrimPrefix(a.qualify(field.Var.Pkg())+"."+field.Var.Name(), ".")
		a.input(a.local(fmt.Sprint("variable", i)), field.Type, variable, field.ByAddress)
	case frontend.Constant:
		a.input(a.local(fmt.Sprint("constant", i)), field.Type, strconv.Quote(field.Data), false)
	}
}

// argument declares its field with the type in the signature, which in a
// generic function is laid out like the instance's.
func (a *attempt) argument(v *types.Var, t types.Type, field frontend.Field) {
	a.input(a.name(v), t, a.value(v), field.ByAddress)
}

func (a *attempt) input(name string, t types.Type, value string, byAddress bool) {
	if byAddress {
		a.fields.line("%s %s", name, a.pointer())
		value = a.pointer() + "(&" + value + ")"
	} else {
		a.fields.line("%s %s", name, a.typeString(t))
	}
	a.before.line("%s.%s = %s", a.record, name, value)
}

func (a *attempt) result(v *types.Var, field frontend.Field) {
	name, t := a.name(v), a.typeString(v.Type())
	if !field.ByAddress {
		a.fields.line("%s %s", name, t)
		a.results = append(a.results, a.record+"."+name)
		return
	}
	a.fields.line("%s *%s", name, t)
	a.before.line("%s.%s = new(%s)", a.record, name, t)
	a.results = append(a.results, "*"+a.record+"."+name)
}

func (a *attempt) errorResult(v *types.Var, field frontend.Field) {
	name := a.name(v)
	a.fields.line("%s %s", name, a.typeString(field.Type))
	a.results = append(a.results, name)
	if v.Name() == "" {
		a.after.line("var %s error", name)
	}
	words := a.record + "." + name
	a.after.line("switch %s[0] {", words)
	for k, recipe := range a.instance.Recipes {
		if recipe.IsError {
			a.after.line("case %d:\n%s = %s", k+1, name, recipe.Source(a.qualify, func(i int) string { return fmt.Sprintf("%s[%d]", words, i+1) }))
		}
	}
	a.after.line("}")
}

// panicValue spells a weft.PanicValue for the panics that the instance can raise.
func (a *attempt) panicValue() string {
	if !slices.ContainsFunc(a.instance.Recipes, func(r frontend.Recipe) bool { return r.IsPanic }) {
		return "nil"
	}
	site, details := a.local("site"), a.local("details")
	var t text
	t.line("func(%s int, %s []uint64) any {\nswitch %[1]s {", site, details)
	for k, recipe := range a.instance.Recipes {
		if recipe.IsPanic {
			t.line("case %d:\nreturn %s", k, recipe.Source(a.qualify, func(i int) string { return fmt.Sprintf("%s[%d]", details, i) }))
		}
	}
	return t.String() + "}\nreturn nil\n}"
}
