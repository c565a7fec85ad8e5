package gen

// This file finds the type arguments in calls of a generic kernel's device form.
// The checker has not, as the form was still pending: see pendingType.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/weft-go/weft/internal/frontend"
)

// inferDeviceCalls records each such call as a use of the original.
func (s *syntax) inferDeviceCalls(pkg *frontend.Package) {
	originals := map[types.Object]types.Object{} // by their device forms
	for _, mark := range s.marks {
		if mark.Decl.Type.TypeParams != nil && s.hasDeviceForm(mark) {
			originals[pkg.Types.Scope().Lookup(mark.Name+deviceSuffix)] = pkg.Info.Defs[mark.Decl.Name]
		}
	}
	if len(originals) == 0 {
		return
	}
	for _, f := range s.files {
		for n := range ast.Preorder(f.File) {
			name, typeArgs, call := splitUse(n)
			if original := originals[pkg.Info.Uses[name]]; name != nil && original != nil {
				infer(pkg, original, typeArgs, call)
			}
		}
	}
}

// splitUse takes apart f[A, B](device, x), in which either bracket may be missing.
func splitUse(n ast.Node) (name *ast.Ident, typeArgs []ast.Expr, call *ast.CallExpr) {
	if call, _ = n.(*ast.CallExpr); call != nil {
		n = ast.Unparen(call.Fun)
	}
	switch e := n.(type) {
	case *ast.IndexExpr:
		n, typeArgs = e.X, []ast.Expr{e.Index}
	case *ast.IndexListExpr:
		n, typeArgs = e.X, e.Indices
	}
	name, _ = n.(*ast.Ident)
	return name, typeArgs, call
}

// infer checks a like use of the original, in a package that has a name for each part.
func infer(pkg *frontend.Package, original types.Object, typeArgs []ast.Expr, call *ast.CallExpr) {
	scratch := types.NewPackage("scratch", "scratch")
	standIns := func(list []ast.Expr) (names []ast.Expr) {
		for _, e := range list {
			name := fmt.Sprint("_", scratch.Scope().Len())
			scratch.Scope().Insert(standIn(scratch, name, pkg.Info.Types[e]))
			names = append(names, ast.NewIdent(name))
		}
		return names
	}
	name := ast.NewIdent(original.Name())
	scratch.Scope().Insert(types.NewFunc(token.NoPos, scratch, name.Name, original.Type().(*types.Signature)))
	var use ast.Expr = name
	if typeArgs != nil {
		use = &ast.IndexListExpr{X: use, Indices: standIns(typeArgs)}
	}
	if call != nil && len(call.Args) > 0 {
		use = &ast.CallExpr{Fun: use, Args: standIns(call.Args[1:]), Ellipsis: call.Ellipsis}
	}
	info := frontend.NewInfo()
	_ = types.CheckExpr(pkg.Fset, scratch, token.NoPos, use, info) // the Go compiler will report any mistake
	if instance, ok := info.Instances[name]; ok {
		pkg.Info.Uses[name], pkg.Info.Instances[name] = original, instance
	}
}

// standIn returns an object of an expression's type, with a slice for a buffer.
func standIn(in *types.Package, name string, e types.TypeAndValue) types.Object {
	t := e.Type
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Name() == "Buffer" && named.Obj().Pkg().Path() == runtimePath {
		t = types.NewSlice(named.TypeArgs().At(0))
	}
	switch {
	case t == nil: // it is pending too, and tells as little as nil does
		return types.NewVar(token.NoPos, in, name, types.Typ[types.UntypedNil])
	case e.IsType():
		return types.NewTypeName(token.NoPos, in, name, t)
	case e.Value != nil:
		return types.NewConst(token.NoPos, in, name, t, e.Value)
	}
	return types.NewVar(token.NoPos, in, name, t)
}
