package gen

// This file writes the derivatives of a kernel with //weft:grad. Their call
// record is an array of the kernel's, with shadows in the later elements:
//
//	func DotGrad(x, dx, y []float32, seed float32) float32 {
//		var call [2]struct { x, y []float32; result float32 }
//		call[0].x, call[0].y, call[1].x, call[1].result = x, y, dx, seed
//		if weftDot.Grad().Call(unsafe.Pointer(&call), nil) {
//			return call[0].result
//		}
//		panic(weft.ErrNoDerivative)
//	}

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/ir"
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
			names = append(names, name, name+"On")
		}
	}
	return names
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

// A shadow is a variable of a derivative, with its field in the call record.
type shadow struct {
	variable, of *types.Var
	element      int
}

// A derivative is the wrapper's state while it writes one.
type derivative struct {
	layout
	params          []*types.Var
	inputs, outputs []shadow
}

func (o *output) derivatives(k *frontend.Kernel) {
	if !k.HasGrad || len(k.Instances) == 0 {
		return
	}
	for _, l := range layouts {
		w := newWrapper(o, k, nil)
		w.writeDerivative(&o.functions, l)
		if !slices.ContainsFunc(slices.Collect(w.signature.Results().Variables()), func(v *types.Var) bool { return w.holdsPointers(v.Type()) }) {
			newWrapper(o, k, &deviceForm{"_", "_", "_"}).writeDerivative(&o.functions, l)
		}
	}
}

// isShadowed reports whether field i of the call record has a shadow in some instance.
func (w *wrapper) isShadowed(i int) bool {
	return slices.ContainsFunc(w.source.Instances, func(instance *frontend.Instance) bool { return instance.Fields[i].Shadowed })
}

func (w *wrapper) shadows(v *types.Var, name string, slots []slot) (list []shadow) {
	t := v.Type()
	if v == w.signature.Recv() {
		t = w.receiver
	}
	for _, s := range slots {
		fresh := w.fresh(s.prefix+name, "")
		variable := types.NewParam(token.NoPos, nil, fresh, t)
		w.names[variable], list = fresh, append(list, shadow{variable, v, s.element})
	}
	return list
}

func variables(list []shadow) (vars []*types.Var) {
	for _, s := range list {
		vars = append(vars, s.variable)
	}
	return vars
}

func (w *wrapper) planDerivative(l layout) *derivative {
	d := &derivative{layout: l}
	take := func(list []shadow) {
		d.inputs, d.params = append(d.inputs, list...), append(d.params, variables(list)...)
	}
	arguments := slices.Collect(w.signature.Params().Variables())
	if receiver := w.signature.Recv(); receiver != nil {
		arguments = slices.Insert(arguments, 0, receiver)
	}
	for i, v := range arguments {
		if v != w.signature.Recv() {
			d.params = append(d.params, v)
		}
		switch {
		case !w.isShadowed(i):
		case frontend.IsPlain(w.source.Instances[0].Fields[i].Type):
			take(w.shadows(v, w.name(v), l.scalarsIn))
			d.outputs = append(d.outputs, w.shadows(v, w.name(v), l.scalarsOut)...)
		default:
			take(w.shadows(v, w.name(v), l.slices))
		}
	}
	for i := range w.signature.Results().Len() {
		if v := w.signature.Results().At(i); w.isShadowed(len(arguments) + i) {
			take(w.shadows(v, "seed", l.seeds))
			d.outputs = append(d.outputs, w.shadows(v, w.name(v), l.resultsOut)...)
		}
	}
	return d
}

func (w *wrapper) writeDerivative(t *text, l layout) {
	w.derived = w.planDerivative(l)
	name, original := w.source.Name+l.kind.String(), qualified(w.source.Decl, w.source.Decl.Name.Name)
	params := w.declare(types.NewTuple(w.derived.params...), true)
	results := w.declare(types.NewTuple(slices.Collect(w.signature.Results().Variables())...), true)
	results = strings.Trim(results+", "+w.declare(types.NewTuple(variables(w.derived.outputs)...), true), ", ")
	if w.on == nil {
		t.line("\n// %s runs %s and\n// %s.", name, original, l.summary)
		w.heading(t, name, params, results)
	} else {
		t.line("\n// %sOn is %[1]s on a given device. It returns an error where that would panic.", name)
		w.heading(t, name+"On", fmt.Sprintf("%s *%s.Device, %s", w.on.device, w.runtime(), params), strings.TrimPrefix(results+", "+w.on.err+" error", ", "))
		t.line("%s := %s.Begin(%q)\ndefer %[1]s.End(&%[4]s)", w.on.launch, w.on.device, original, w.on.err)
	}
	if w.generic() {
		w.dispatch(t)
	} else {
		t.WriteString(w.attempt(w.source.Instances[0], w.handle))
	}
	t.line("panic(%s.ErrNoDerivative)\n}", w.runtime())
}

// attemptDerivative is wrapper.attempt for a derivative.
func (w *wrapper) attemptDerivative(instance *frontend.Instance, kernel string) string {
	d, a := w.derived, &attempt{wrapper: w, instance: instance, record: w.call + "[0]"}
	for i, field := range instance.Fields {
		a.field(i, field)
	}
	for _, s := range d.inputs {
		a.before.line("%s[%d].%s = %s", w.call, s.element, w.name(s.of), w.value(s.variable))
	}
	for _, s := range d.outputs {
		a.results = append(a.results, fmt.Sprintf("%s[%d].%s", w.call, s.element, w.name(s.of)))
	}
	call := fmt.Sprintf("%s.%s().Call(", kernel, d.kind)
	if w.on != nil {
		call, a.results = fmt.Sprintf("%s.Call(%s.%s(), ", w.on.launch, kernel, d.kind), append(a.results, "nil")
	}
	var t text
	t.line("var %s [%d]struct {\n%s}", w.call, d.records, a.fields.String())
	t.line("%sif %s%s(&%s), %s) {", a.before.String(), call, a.pointer(), w.call, a.panicValue())
	t.line("%sreturn %s\n}", a.after.String(), strings.Join(a.results, ", "))
	return t.String()
}

// checkDerivatives returns what keeps a kernel with //weft:grad from being differentiated.
func checkDerivatives(f *ir.Func) error {
	for _, kind := range []compile.Derivative{compile.Tangent, compile.Grad} {
		derived, err := compile.Derive(f, kind, compile.Options{})
		if err == nil {
			_, err = compile.Run(derived, compile.Options{Through: compile.Meaning})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// neededNames lists what the package must leave to a kernel.
func neededNames(mark frontend.Mark) []string {
	names := []string{qualified(mark.Decl, mark.Name), handleName(mark)}
	for _, name := range derivedNames(mark) {
		names = append(names, qualified(mark.Decl, name))
	}
	return names
}
