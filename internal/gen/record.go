package gen

// This file declares what all the forms of a kernel share: the type of its call
// record, and the functions that make the values of its panics and errors.

import (
	"fmt"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/frontend"
)

// A callRecord is how generated code spells the record of one instance.
type callRecord struct {
	typ    string // with its type arguments
	fields []recordField
	panics string // a weft.PanicValue
	errors string // a function from an ErrorResult to its error
}

type recordField struct {
	frontend.Field
	name     string
	variable *types.Var // of the signature, if it stands for one
	value    string     // that it starts with, unless it is an argument
}

func (w *wrapper) declareRecord(instance *frontend.Instance) callRecord {
	r := callRecord{panics: "nil"}
	var body text
	taken := scope{}
	for _, field := range instance.Fields {
		f, t := w.describeField(field)
		f.name = taken.fresh(f.name)
		body.line("%s %s", f.name, t)
		r.fields = append(r.fields, f)
	}
	r.typ = w.declareOnce("type", "callOf", w.typeParameters(true)+" struct {\n"+body.String()+"}") + w.typeParameters(false)

	site, details := w.freeName("site"), w.freeName("details")
	if cases := w.recipeCases(instance, details, 0, func(r frontend.Recipe) bool { return r.IsPanic }); cases != "" {
		r.panics = w.declareOnce("func", "panicOf", fmt.Sprintf("(%s int, %s []uint64) any {\nswitch %[1]s {\n%[3]s}\nreturn nil\n}", site, details, cases))
	}
	if slices.ContainsFunc(r.fields, func(f recordField) bool { return f.Kind == frontend.ErrorResult }) {
		cases := w.recipeCases(instance, details, 1, func(r frontend.Recipe) bool { return r.IsError })
		r.errors = w.declareOnce("func", "errorOf", fmt.Sprintf("(%s []uint64) error {\nswitch %[1]s[0] {\n%s}\nreturn nil\n}", details, cases))
	}
	return r
}

// describeField also returns the field's type. That is the one in the signature,
// which in a generic function is laid out like the instance's.
func (w *wrapper) describeField(field frontend.Field) (recordField, string) {
	f, t := recordField{Field: field}, field.Type
	switch field.Kind {
	case frontend.Receiver:
		f.variable, t = w.signature.Recv(), w.receiver
	case frontend.Parameter:
		f.variable = w.signature.Params().At(field.Index)
		t = f.variable.Type()
	case frontend.Result:
		f.variable = w.signature.Results().At(field.Index)
		if t = f.variable.Type(); field.ByAddress {
			f.value, t = "new("+w.typeString(t)+")", types.NewPointer(t)
		}
	case frontend.ErrorResult:
		f.variable = w.signature.Results().At(field.Index)
	case frontend.Variable:
		f.name, f.value = field.Var.Name(), w.pass(field, strings.TrimPrefix(w.qualify(field.Var.Pkg())+"."+field.Var.Name(), "."))
	case frontend.Constant:
		f.name, f.value = "constant", strconv.Quote(field.Data)
	}
	if f.variable != nil {
		f.name = w.preferredName(f.variable)
	}
	if field.ByAddress && field.Kind != frontend.Result {
		return f, w.pointer()
	}
	return f, w.typeString(t)
}

// pass spells what a field holds for a value.
func (o *output) pass(field frontend.Field, value string) string {
	if field.ByAddress {
		return o.pointer() + "(&" + value + ")"
	}
	return value
}

// recipeCases spells a case for each wanted recipe. Cases and details count from first.
func (w *wrapper) recipeCases(instance *frontend.Instance, details string, first int, wanted func(frontend.Recipe) bool) string {
	var t text
	for k, recipe := range instance.Recipes {
		if wanted(recipe) {
			t.line("case %d:\nreturn %s", first+k, recipe.Source(w.qualify, func(i int) string { return fmt.Sprintf("%s[%d]", details, first+i) }))
		}
	}
	return t.String()
}

// declareOnce returns the name of a declaration. Instances that are called alike, as most are, share it.
func (w *wrapper) declareOnce(keyword, prefix, definition string) string {
	if w.declared[definition] == "" {
		name := w.freeName(prefix + strings.TrimPrefix(w.handle, handlePrefix))
		w.declared[definition], w.own[name] = name, true
		w.data.line("\n%s %s %s", keyword, name, definition)
	}
	return w.declared[definition]
}
