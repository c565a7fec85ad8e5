package frontend

// This file lists the type arguments to compile a generic kernel for: those
// that its package uses, and those that its constraints spell out.

import (
	"go/types"
	"slices"
	"strings"
)

func (p *program) typeArguments(k *Kernel) ([][]types.Type, error) {
	params := typeParams(k.Object.Signature())
	if params.Len() == 0 {
		return [][]types.Type{nil}, nil
	}
	lists := append(p.usedTypeArguments(k), listedTypeArguments(params)...)
	slices.SortStableFunc(lists, func(a, b []types.Type) int { return strings.Compare(spellTypeArgs(a), spellTypeArgs(b)) })
	var distinct [][]types.Type
	for _, list := range lists {
		isSame := func(other []types.Type) bool { return slices.EqualFunc(list, other, types.Identical) }
		if p.canSpellAll(list) && !slices.ContainsFunc(distinct, isSame) {
			distinct = append(distinct, list)
		}
	}
	switch pos := k.Decl.Name.Pos(); {
	case len(distinct) == 0:
		return nil, p.home.errorf(pos, "there are no types to compile %s for; list them in its constraints, or use it with concrete types in this package", k.Object.Name())
	case len(distinct) > maxInstances:
		return nil, p.home.errorf(pos, "%s has more than %d instances; list fewer types in its constraints", k.Object.Name(), maxInstances)
	}
	return distinct, nil
}

func (p *program) usedTypeArguments(k *Kernel) [][]types.Type {
	names := []string{k.Object.Name(), k.Name}
	if receiver := k.Object.Signature().Recv(); receiver != nil {
		names = []string{namedOf(receiver.Type()).Obj().Name()}
	}
	var lists [][]types.Type
	for id, instance := range p.home.Info.Instances {
		if obj := p.home.Info.Uses[id]; obj != nil && obj.Pkg() == p.home.Types && slices.Contains(names, id.Name) {
			lists = append(lists, slices.Collect(instance.TypeArgs.Types()))
		}
	}
	return lists
}

// listedTypeArguments returns every combination of the terms of the
// constraints. A term may mention other parameters, as in [S ~[]E, E ~int].
func listedTypeArguments(params *types.TypeParamList) [][]types.Type {
	lists := [][]types.Type{nil}
	for param := range params.TypeParams() {
		var longer [][]types.Type
		terms, _ := termsOf(param.Constraint())
		for _, list := range lists[:min(len(lists), maxInstances+1)] {
			for _, term := range terms {
				longer = append(longer, append(slices.Clone(list), term))
			}
		}
		lists = longer
	}
	return slices.DeleteFunc(lists, func(list []types.Type) bool { return !resolve(params, list) })
}

// resolve substitutes the list into itself, and reports whether it then
// satisfies the constraints.
func resolve(params *types.TypeParamList, list []types.Type) bool {
	for range list {
		subst := newSubstitution(params, list)
		for i, t := range list {
			list[i] = subst.apply(t)
		}
	}
	subst := newSubstitution(params, list)
	for i, t := range list {
		constraint := subst.apply(params.At(i).Constraint()).Underlying().(*types.Interface)
		terms, _ := termsOf(constraint)
		for j := range terms {
			terms[j] = subst.apply(terms[j])
		}
		if missing, _ := types.MissingMethod(t, constraint, true); missing != nil || !containsType(terms, t) {
			return false
		}
	}
	return true
}

func containsType(list []types.Type, t types.Type) bool {
	return slices.ContainsFunc(list, func(other types.Type) bool { return types.Identical(other, t) })
}

// termsOf lists the types that a constraint names, with T standing for ~T.
// It reports false if the constraint admits types of any shape.
func termsOf(t types.Type) (terms []types.Type, finite bool) {
	switch u := t.Underlying().(type) {
	case *types.Union:
		for term := range u.Terms() {
			inner, finite := termsOf(term.Type())
			if !finite {
				return nil, false
			}
			terms = append(terms, inner...)
		}
		return terms, true
	case *types.Interface:
		for embedded := range u.EmbeddedTypes() {
			switch inner, limits := termsOf(embedded); {
			case limits && finite:
				terms = slices.DeleteFunc(terms, func(t types.Type) bool { return !containsType(inner, t) })
			case limits:
				terms, finite = inner, true
			}
		}
		return terms, finite
	}
	return []types.Type{t}, true
}
