package gen

// This file writes what only a generic function needs: its type parameters, and
// the choice among its instances.

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

func (w *wrapper) generic() bool { return len(w.typeParams) > 0 }

// nameTypeParams names the blank ones too, as each takes part in the choice.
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

// typeParameters spells a function's, with or without their constraints.
func (w *wrapper) typeParameters(constrained bool) string {
	if w.signature.TypeParams().Len() == 0 {
		return ""
	}
	list := make([]string, len(w.typeParams))
	for i, p := range w.typeParams {
		if list[i] = w.typeString(p); constrained {
			list[i] += " " + w.typeString(p.(*types.TypeParam).Constraint())
		}
	}
	return "[" + strings.Join(list, ", ") + "]"
}

// dispatch picks an instance. Those that are called alike, as most are, share a case.
func (w *wrapper) dispatch(t *text) {
	index, kernel := w.local("instance"), w.local("kernel")
	var attempts []string
	cases := map[string][]string{}
	for i, instance := range w.source.Instances {
		attempt := w.attempt(instance, kernel)
		if cases[attempt] == nil {
			attempts = append(attempts, attempt)
		}
		cases[attempt] = append(cases[attempt], strconv.Itoa(i))
	}
	if attempts == nil {
		kernel = "_"
	}
	t.line("switch %s, %s := %s.Find(%s); %[1]s {", index, kernel, w.handle, w.typeList(w.typeParams))
	for _, attempt := range attempts {
		fmt.Fprintf(t, "case %s:\n%s", strings.Join(cases[attempt], ", "), attempt)
	}
	t.line("}")
}
