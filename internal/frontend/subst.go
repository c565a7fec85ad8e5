package frontend

import "go/types"

// A substitution replaces type parameters by concrete types. It also remembers
// each type that it has worked out. A nil one changes nothing.
type substitution map[types.Type]types.Type

func newSubstitution(params *types.TypeParamList, args []types.Type) substitution {
	if params.Len() == 0 {
		return nil
	}
	s := substitution{}
	for i, arg := range args {
		s[params.At(i)] = arg
	}
	return s
}

// typeParams returns those of a function, or of a method's receiver.
func typeParams(sig *types.Signature) *types.TypeParamList {
	if sig.RecvTypeParams().Len() > 0 {
		return sig.RecvTypeParams()
	}
	return sig.TypeParams()
}

func (s substitution) apply(t types.Type) types.Type {
	if s == nil {
		return t
	}
	if s[t] == nil {
		s[t] = t // for a type that refers to itself
		s[t] = s.rebuild(t)
	}
	return s[t]
}

func (s substitution) list(list *types.TypeList) []types.Type {
	var applied []types.Type
	for t := range list.Types() {
		applied = append(applied, s.apply(t))
	}
	return applied
}

func (s substitution) rebuild(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Alias:
		return s.apply(types.Unalias(t))
	case *types.Pointer:
		return types.NewPointer(s.apply(t.Elem()))
	case *types.Slice:
		return types.NewSlice(s.apply(t.Elem()))
	case *types.Array:
		return types.NewArray(s.apply(t.Elem()), t.Len())
	case *types.Struct:
		fields := make([]*types.Var, t.NumFields())
		for i := range fields {
			f := t.Field(i)
			fields[i] = types.NewField(f.Pos(), f.Pkg(), f.Name(), s.apply(f.Type()), f.Embedded())
		}
		return types.NewStruct(fields, nil)
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, s.tuple(t.Params()), s.tuple(t.Results()), t.Variadic())
	case *types.Tuple:
		return s.tuple(t)
	case *types.Named:
		return s.named(t)
	}
	return t
}

func (s substitution) tuple(t *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range t.Variables() {
		vars = append(vars, types.NewParam(v.Pos(), v.Pkg(), v.Name(), s.apply(v.Type())))
	}
	return types.NewTuple(vars...)
}

func (s substitution) named(t *types.Named) types.Type {
	name := t.Obj()
	switch {
	case t.TypeArgs().Len() > 0:
		instance, _ := types.Instantiate(nil, t.Origin(), s.list(t.TypeArgs()), false) // without validation there is no error
		return instance
	case name.Pkg() != nil && !isPackageLevel(name): // a local type may use its function's type parameters
		local := types.NewNamed(types.NewTypeName(name.Pos(), name.Pkg(), name.Name(), nil), nil, nil)
		s[t] = local
		local.SetUnderlying(s.apply(t.Underlying()))
		return local
	}
	return t
}

func isPackageLevel(obj types.Object) bool {
	return obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope()
}
