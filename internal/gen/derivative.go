package gen

// This file writes the derivatives of a kernel with //weft:grad. Their call
// record is an array of the kernel's, with shadows in the later elements:
//
//	func DotGrad(x, dx, y []float32, seed float32) float32 {
//		call := &[2]callOfDot{{x: x, y: y}, {x: dx, result: seed}}
//		if weftDot.Grad().Call(unsafe.Pointer(call), nil) {
//			return call[0].result
//		}
//		panic(weft.ErrNoDerivative)
//	}

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/frontend"
)

// A slot is an element of the call record, and what the names of its variables start with.
type slot struct {
	element int
	prefix  string
}

// A layout says which shadows a derivative takes and returns.
type layout struct {
	kind                  compile.Derivative
	summary               string
	records               int
	slices                []slot // taken after each named slice
	scalarsIn, scalarsOut []slot
	seeds, resultsOut     []slot
}

var layouts = []layout{
	{
		kind: compile.Grad, records: 2, slices: []slot{{1, "d"}}, scalarsOut: []slot{{1, "d"}}, seeds: []slot{{1, ""}},
		summary: "turns each adjoint from the derivative by its slice's final contents into that by the initial ones",
	},
	{
		kind: compile.Tangent, records: 2, slices: []slot{{1, "d"}}, scalarsIn: []slot{{1, "d"}}, resultsOut: []slot{{1, "d"}},
		summary: "carries a tangent along with each value",
	},
	{
		kind: compile.Hessian, records: 4, slices: []slot{{1, "d"}, {2, "v"}, {3, "h"}},
		scalarsIn: []slot{{2, "v"}}, scalarsOut: []slot{{1, "d"}, {3, "h"}}, seeds: []slot{{1, ""}},
		summary: "its gradient, and adds the product of its Hessian and the vs to the hs",
	},
}

// derivedNames lists the functions that a kernel has besides its own two.
func derivedNames(mark frontend.Mark) (names []string) {
	for _, l := range layouts {
		if name := mark.Name + l.kind.String(); mark.HasGrad {
			names = append(names, name, name+deviceSuffix)
		}
	}
	return names
}

// A shadow is a variable of a derivative, with its place in the call record.
type shadow struct {
	variable       *types.Var
	element, field int
}

// A derivative is what sets apart a form that computes one.
type derivative struct {
	layout
	taken, returned []shadow
}

func (w *wrapper) writeDerivatives() {
	returnsPointers := slices.ContainsFunc(w.newForm().results, func(v *types.Var) bool { return w.holdsPointers(v.Type()) })
	for _, l := range layouts {
		if w.newDerivative(l).write(); !returnsPointers {
			w.newDerivative(l).onDevice().write()
		}
	}
}

func (w *wrapper) newDerivative(l layout) *form {
	f := w.newForm()
	f.name, f.params, f.derived = f.name+l.kind.String(), nil, &derivative{layout: l}
	for i, field := range w.records[0].fields {
		if field.Kind == frontend.Parameter {
			f.params = append(f.params, field.variable)
		}
		switch name := w.names[field.variable]; {
		case field.variable == nil || !slices.ContainsFunc(w.records, func(r callRecord) bool { return r.fields[i].Shadowed }):
		case field.Kind == frontend.Result:
			f.addShadows(&f.params, &f.derived.taken, i, "seed", l.seeds)
			f.addShadows(&f.results, &f.derived.returned, i, name, l.resultsOut)
		case frontend.IsPlain(field.Type):
			f.addShadows(&f.params, &f.derived.taken, i, name, l.scalarsIn)
			f.addShadows(&f.results, &f.derived.returned, i, name, l.scalarsOut)
		default:
			f.addShadows(&f.params, &f.derived.taken, i, name, l.slices)
		}
	}
	return f
}

// addShadows gives a field of the record a variable in each of some slots.
func (f *form) addShadows(variables *[]*types.Var, shadows *[]shadow, field int, name string, slots []slot) {
	of := f.records[0].fields[field].variable
	t := of.Type()
	if of == f.signature.Recv() {
		t = f.receiver
	}
	for _, s := range slots {
		v := f.newVariable(s.prefix+name, t)
		*variables, *shadows = append(*variables, v), append(*shadows, shadow{v, s.element, field})
	}
}

// stackedInputs spells the array of records.
func (f *form) stackedInputs(r callRecord) string {
	elements := make([][]string, f.derived.records)
	for _, s := range f.derived.taken {
		elements[s.element] = append(elements[s.element], r.fields[s.field].name+": "+f.argument(s.variable))
	}
	list := []string{f.inputs(r)}
	for _, element := range elements[1:] {
		list = append(list, "{"+strings.Join(element, ", ")+"}")
	}
	return fmt.Sprintf("[%d]%s{\n%s,\n}", len(list), r.typ, strings.Join(list, ",\n"))
}

// stackedOutputs spells the results, as a finished call leaves them in that array.
func (f *form) stackedOutputs(r callRecord) []string {
	list := f.outputs(r, f.call+"[0]")
	for _, s := range f.derived.returned {
		list = append(list, fmt.Sprintf("%s[%d].%s", f.call, s.element, r.fields[s.field].name))
	}
	return list
}
