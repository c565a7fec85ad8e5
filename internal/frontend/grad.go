package frontend

// This file lowers the directives that concern derivatives: which parameters
// take part, and the helpers that say what their own derivative is.

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// markShadows marks the fields that take part in k's derivatives, and spells
// each //weft:grad as their places in the call record.
func (p *program) markShadows(k *Kernel, instance *Instance) error {
	sig := k.Object.Signature()
	for i, dir := range p.home.directives.later(k.Decl) {
		if dir.name != "grad" {
			continue
		}
		if dir.text == "" || sig.Variadic() {
			return p.home.errorf(dir.pos, "//weft:grad needs the names of the parameters that take part, and a kernel that is not variadic")
		}
		var places []string
		for name := range strings.FieldsSeq(dir.text) {
			at := slices.IndexFunc(parameters(sig), func(v *types.Var) bool { return v.Name() == name })
			if at < 0 {
				return p.home.errorf(dir.textPos, "%s has no parameter %s", k.Object.Name(), name)
			}
			field := &instance.Fields[at]
			if why := unfitForShadow(*field); why != "" {
				return p.home.errorf(dir.textPos, "cannot differentiate by %s: %s", name, why)
			}
			field.Shadowed, places = true, append(places, fmt.Sprintf("%d:%d", field.Offset, field.Offset+sizes.Sizeof(field.Type)))
		}
		instance.Func.Directives[i].Text = strings.Join(places, " ")
	}
	return p.markSeeds(k, instance)
}

func (p *program) markSeeds(k *Kernel, instance *Instance) error {
	for i, field := range instance.Fields {
		if field.Kind != Result || !k.HasGrad {
			continue
		}
		result := k.Object.Signature().Results().At(field.Index)
		own, pointed := floatsIn(field.Type)
		if ownOriginal, _ := floatsIn(result.Type()); pointed || field.ByAddress && ownOriginal {
			return p.home.errorf(result.Pos(), "this result can have no seed; write it to a slice parameter, and name that in //weft:grad")
		}
		instance.Fields[i].Shadowed = own
	}
	return nil
}

func unfitForShadow(field Field) string {
	switch own, pointed := floatsIn(field.Type); {
	case field.ByAddress:
		return "it is too large to pass by value; pass a pointer or a slice"
	case !own && !pointed:
		return "it holds no floats"
	case own && !IsPlain(field.Type):
		return "it holds both floats and pointers; pass a pointer to it"
	}
	return ""
}

// IsPlain reports whether a value of type t has only numbers and booleans.
func IsPlain(t types.Type) bool { return !shapes{}.of(t).pointers }

// floatsIn reports whether a value has floats in itself, and behind its pointers.
func floatsIn(t types.Type) (own, pointed bool) {
	seen := map[types.Type]bool{}
	var visit func(t types.Type, found *bool)
	visit = func(t types.Type, found *bool) {
		switch u := t.Underlying().(type) {
		case *types.Basic:
			*found = *found || u.Info()&(types.IsFloat|types.IsComplex) != 0
		case *types.Array:
			visit(u.Elem(), found)
		case *types.Struct:
			for field := range u.Fields() {
				visit(field.Type(), found)
			}
		case *types.Slice, *types.Pointer:
			if !seen[t] {
				seen[t] = true
				visit(elemOf(t), &pointed)
			}
		}
	}
	visit(t, &own)
	return own, pointed
}

// linearize gives the results of a call the derivatives that the callee declares, if it does.
func (l *lowering) linearize(s *source, decl *ast.FuncDecl, typeArgs []types.Type, args, results []value) []value {
	if !l.differentiable {
		return results
	}
	if name := s.Types.Path() + "." + decl.Name.Name; name == "math.Copysign" || name == preludePath+".withSign" {
		x, y := l.scalar(args[0]), l.scalar(results[0])
		slope := l.Select(l.Eq(x, y), l.Func.Float(x.Type, 1), l.Func.Float(x.Type, -1))
		return []value{newValue(results[0].typ, l.linearized(y, x, slope))}
	}
	for _, dir := range s.directives.onFunc[decl] {
		switch dir.name {
		case "nograd":
			return l.constants(decl, dir, results)
		case "derivative":
			return l.declaredDerivative(s, decl, dir, typeArgs, args, results)
		case "refine":
			return l.refined(s, decl, dir, typeArgs, args, results)
		}
	}
	return results
}

func (l *lowering) linearized(y *ir.Value, pairs ...*ir.Value) *ir.Value {
	return l.Math(ir.Linearized, y.Type, append([]*ir.Value{y}, pairs...)...)
}

func (l *lowering) differentiating() *ir.Value { return l.Math(ir.Differentiating, ir.Bool) }

// constants returns results with no derivatives.
func (l *lowering) constants(decl *ast.FuncDecl, dir directive, results []value) []value {
	for _, result := range results {
		if _, pointed := floatsIn(result.typ); pointed || l.shapes.isBig(result.typ) {
			l.refuse("%s is marked //weft:%s, so it must return its floats by value, up to %d of them", decl.Name.Name, dir.name, maxSplit)
		}
	}
	floats := floatsOf(results)
	for i, v := range floats {
		floats[i] = l.linearized(v)
	}
	return withFloats(results, floats)
}

// declaredDerivative calls the function that a //weft:derivative names, but only in a derivative.
func (l *lowering) declaredDerivative(s *source, decl *ast.FuncDecl, dir directive, typeArgs []types.Type, args, results []value) []value {
	isFloat := func(v value) bool { return has(v.typ, types.IsFloat) }
	var xs []*ir.Value
	fits := len(results) == 1 && isFloat(results[0])
	for _, arg := range args {
		if own, pointed := floatsIn(arg.typ); isFloat(arg) {
			xs = append(xs, l.scalar(arg))
		} else if own || pointed {
			fits = false
		}
	}
	fn, _ := s.Types.Scope().Lookup(dir.text).(*types.Func)
	if !fits || fn == nil || !takes(fn.Signature(), typeArgs, args) || fn.Signature().Results().Len() != len(xs) {
		l.refuse("//weft:derivative %s is for a function that returns one float and has floats only as plain parameters; %[1]s must take the same parameters, and return a derivative by each float one", dir.text)
	}
	y := l.scalar(results[0])
	slopes := l.If(l.differentiating(), func() (slopes []*ir.Value) {
		for _, slope := range l.callDeclared(fn, typeArgs, decl, args) {
			if !isFloat(slope) {
				l.refuse("%s must return floats", dir.text)
			}
			slopes = append(slopes, l.Convert(y.Type, l.scalar(slope)))
		}
		return slopes
	}, func() []*ir.Value { return slices.Repeat([]*ir.Value{l.Func.Zero(y.Type)}, len(xs)) })
	var pairs []*ir.Value
	for i, x := range xs {
		pairs = append(pairs, l.Convert(y.Type, x), slopes[i])
	}
	return []value{newValue(results[0].typ, l.linearized(y, pairs...))}
}

func takes(sig *types.Signature, typeArgs []types.Type, args []value) bool {
	if sig.TypeParams().Len() != len(typeArgs) {
		return false
	}
	subst := newSubstitution(typeParams(sig), typeArgs)
	return slices.EqualFunc(parameters(sig), args, func(p *types.Var, arg value) bool { return sameType(subst.apply(p.Type()), arg.typ) })
}
