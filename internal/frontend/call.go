package frontend

// This file resolves calls at compile time, and inlines them.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// A closure is a function value. It has an object, a literal or a loopBody.
type closure struct {
	object   *types.Func
	typeArgs []types.Type
	receiver *value // of a method value
	unbound  bool   // a method expression: the first argument picks the method

	literal *ast.FuncLit
	outer   *frame

	loopBody func(call ast.Node, args []value) []value // the yield function of a range statement
	born     int                                       // of the youngest variable that it captures
}

// function returns the function that e spells out, or nil if e is anything else.
func (l *lowering) function(e ast.Expr) *closure {
	switch e := e.(type) {
	case *ast.FuncLit:
		return &closure{literal: e, outer: l.frame, born: l.latestCapture(e)}
	case *ast.IndexExpr:
		return l.declaredFunction(e.X)
	case *ast.IndexListExpr:
		return l.declaredFunction(e.X)
	case *ast.SelectorExpr:
		switch selection := l.frame.Info.Selections[e]; {
		case selection == nil:
		case selection.Kind() == types.MethodVal:
			return l.bind(l.placeOf(e.X), selection.Obj())
		case selection.Kind() == types.MethodExpr:
			return &closure{object: selection.Obj().(*types.Func), unbound: true}
		}
	}
	return l.declaredFunction(e)
}

// latestCapture returns when the youngest of the variables that e captures was born.
func (l *lowering) latestCapture(e *ast.FuncLit) (born int) {
	for node := range ast.Preorder(e.Body) {
		if name, ok := node.(*ast.Ident); ok {
			if x := l.local(l.frame.Info.Uses[name]); x != nil {
				born = max(born, x.born)
			}
		}
	}
	return born
}

func (l *lowering) declaredFunction(e ast.Expr) *closure {
	fn, ok := l.frame.object(e).(*types.Func)
	if !ok {
		return nil
	}
	name, ok := ast.Unparen(e).(*ast.Ident)
	if !ok {
		name = ast.Unparen(e).(*ast.SelectorExpr).Sel
	}
	return &closure{object: fn, typeArgs: l.frame.types.list(l.frame.Info.Instances[name].TypeArgs)}
}

// bind makes a method value. It looks the method up again, as the operand's
// type may have been a type parameter.
func (l *lowering) bind(p place, method types.Object) *closure {
	found, path, _ := types.LookupFieldOrMethod(p.typ, true, method.Pkg(), method.Name())
	p = l.follow(p, path[:len(path)-1])
	if types.IsInterface(p.typ) {
		l.refuse("a kernel cannot call %s through the interface %s; use a concrete type or a type parameter", method.Name(), l.spell(p.typ))
	}
	fn := found.(*types.Func)
	var receiver value
	switch wantsPointer := is[*types.Pointer](fn.Signature().Recv().Type()); {
	case !wantsPointer:
		receiver = l.load(l.through(p))
	case is[*types.Pointer](p.typ):
		receiver = l.load(p)
	default:
		receiver = l.address(p)
	}
	typeArgs := slices.Collect(namedOf(receiver.typ).TypeArgs().Types())
	return &closure{object: fn, typeArgs: typeArgs, receiver: &receiver}
}

// callValue calls the function in v.
func (l *lowering) callValue(v value, call ast.Node, args []value) (results []value) {
	sig := v.typ.Underlying().(*types.Signature)
	switch f := v.atoms[0].(type) {
	case unknown:
		l.refuseValue(v.typ)
	case *pick:
		return l.callPicked(f, sig, call, args)
	case *closure:
		if f != nil {
			return l.invoke(l.withOwnReceiver(*f), call, args)
		}
	}
	for result := range sig.Results().Variables() {
		results = append(results, l.zero(result.Type()))
	}
	l.Check(ir.NilFault, l.Func.Bool(false))
	return results
}

// withOwnReceiver copies the receiver of a method value, which may be called again.
func (l *lowering) withOwnReceiver(c closure) *closure {
	if c.receiver != nil {
		c.receiver = new(l.load(l.view(*c.receiver)))
	}
	return &c
}

func (l *lowering) call(e *ast.CallExpr) []value {
	name := l.frame.calleeName(e)
	switch fun := l.frame.Info.Types[e.Fun]; {
	case fun.IsType():
		return []value{l.conversion(e)}
	case fun.IsBuiltin():
		return l.builtin(name, e)
	case errorMakers[name]:
		l.callsFirst(e.Args...)
		return []value{l.errorValue(l.recipeOf(e))}
	case strings.HasPrefix(name, "fmt.Sprint"):
		l.refuse("a kernel can call %s only to make the value of a panic or an error; format in the caller", name)
	}
	l.callsFirst(e.Fun)
	l.callsFirst(e.Args...)
	fun := l.expr(e.Fun)
	l.at(e.Pos())
	l.checkCallable(fun)
	args := l.arguments(e, fun.typ.Underlying().(*types.Signature))
	if l.at(e.Pos()); l.frame.isMethodCall(e) {
		return l.invoke(fun.atoms[0].(*closure), e, args)
	}
	return l.callValue(fun, e, args)
}

// worldly lists the packages whose work is outside any kernel. Naming them
// gives a better message than the first thing in their source that is refused.
var worldly = []string{"bufio", "fmt", "io", "log", "log/slog", "net", "os", "reflect", "runtime", "sync", "sync/atomic", "syscall", "time"}

func (l *lowering) checkCallable(fun value) {
	if !is[*types.Signature](fun.typ) { // weft gen has yet to declare it
		l.refuse("a kernel cannot call a device form; call the kernel itself")
	}
	if c, ok := fun.atoms[0].(*closure); ok && c.object != nil && c.object.Pkg() != nil && slices.Contains(worldly, c.object.Pkg().Path()) {
		l.refuseIO(fullName(c.object))
	}
}

func (l *lowering) refuseIO(name string) {
	l.refuse("a kernel cannot call %s: it does no I/O and has no access to the Go runtime; do this in the caller", name)
}

func (l *lowering) arguments(e *ast.CallExpr, sig *types.Signature) []value {
	params, fixed := sig.Params(), sig.Params().Len()
	if sig.Variadic() && !e.Ellipsis.IsValid() {
		fixed--
	}
	args := l.exprsAs(e.Args, func(i int) types.Type {
		if i < fixed {
			return params.At(i).Type()
		}
		return elemOf(params.At(fixed).Type())
	})
	if fixed == params.Len() {
		return args
	}
	t, extra := params.At(fixed).Type(), args[fixed:]
	if len(extra) == 0 {
		return append(args, l.zero(t))
	}
	l.at(e.Pos())
	packed := l.sliceOfArray(l.newArray(e.Rparen, elemOf(t), int64(len(extra))))
	for i, v := range extra {
		l.store(l.item(packed, l.Int(int64(i))), v)
	}
	return append(args[:fixed], packed.value(t))
}

// invoke calls c from the given syntax.
func (l *lowering) invoke(c *closure, call ast.Node, args []value) []value {
	switch {
	case c.loopBody != nil:
		return c.loopBody(call, args)
	case c.unbound:
		return l.invoke(l.bind(l.placeOfVariable(l.declare(c.object, args[0])), c.object), call, args[1:])
	case c.literal != nil:
		return l.inline(c.outer.nested(c.literal.Body), c.outer.Info.TypeOf(c.literal).(*types.Signature), call, args)
	case c.receiver != nil:
		args = append([]value{*c.receiver}, args...)
	}
	if results := l.intrinsic(c.object, args); results != nil {
		return results
	}
	if results, ok := l.gridMethod(c.object, args); ok {
		return results
	}
	return l.callDeclared(c.object, c.typeArgs, call, args)
}

func (l *lowering) callDeclared(fn *types.Func, typeArgs []types.Type, call ast.Node, args []value) []value {
	s, found := l.find(fn)
	decl := found.(*ast.FuncDecl)
	if decl.Body == nil {
		l.refuse("%s is not written in Go; call a Go version of it, which a build tag such as purego or noasm may select", fullName(fn))
	}
	for f := l.frame; typeArgs == nil && f != nil && f.outer == nil; f = f.caller {
		if f.body == decl.Body && l.frame.outer == nil {
			l.refuse("a kernel cannot use recursion, and this calls %s from within itself; use a loop, with a stack of your own if need be", fn.Name())
		}
	}
	sig, path := s.Info.Defs[decl.Name].(*types.Func).Signature(), s.Types.Path()
	callee := &frame{source: s, body: decl.Body, types: newSubstitution(typeParams(sig), typeArgs)}
	// The library's algorithms were tuned without fusing.
	callee.nofma = l.frame.nofma || s.directives.has(decl, "nofma") || path == "math" || path == "math/cmplx" || path == preludePath
	if !s.directives.has(decl, "associative") {
		return l.linearize(s, decl, typeArgs, args, l.inline(callee, sig, call, args))
	}
	if len(args) != 2 || sig.Results().Len() != 1 || !l.areOperands(args[0].typ, args[1].typ, callee.types.apply(sig.Results().At(0).Type())) {
		l.refuse("%s is marked //weft:associative, so it must take two values of one type and return a third; the type can have up to %d numbers and no pointers", fn.Name(), maxSplit)
	}
	t := args[0].typ
	return []value{newValue(t, l.associative(slices.Concat(l.scalars(args[0]), l.scalars(args[1])), func(operands []*ir.Value) []*ir.Value {
		half := len(operands) / 2
		return l.scalars(l.inline(callee, sig, call, []value{newValue(t, operands[:half]...), newValue(t, operands[half:]...)})[0])
	})...)}
}

func (l *lowering) areOperands(x, y, result types.Type) bool {
	return sameType(x, y) && sameType(x, result) && !l.shapes.of(x).pointers && !l.shapes.isBig(x)
}

// inline lowers the body of callee. A receiver is the first of args.
func (l *lowering) inline(callee *frame, sig *types.Signature, call ast.Node, args []value) []value {
	defer l.push(callee, call)()
	for i, param := range parameters(sig) {
		l.declare(param, l.assignable(args[i], callee.types.apply(param.Type())))
	}
	for result := range sig.Results().Variables() {
		callee.results = append(callee.results, l.declare(result, l.zero(callee.types.apply(result.Type()))))
	}
	l.scope(func(exit *join) {
		l.aim(token.RETURN, "", l.leaving(exit))
		l.statements(callee.body.List)
	})
	results := make([]value, len(callee.results))
	for i, x := range callee.results {
		if p := l.placeOfVariable(x); x.name == "" && l.shapes.isBig(x.typ) {
			results[i] = p.owned()
		} else {
			results[i] = l.load(p)
		}
	}
	return results
}

// nested returns a frame for a body that sees f's variables.
func (f *frame) nested(body *ast.BlockStmt) *frame {
	return &frame{source: f.source, outer: f, body: body, types: f.types, nofma: f.nofma}
}

// push makes callee the current frame, until pop is called.
func (l *lowering) push(callee *frame, call ast.Node) (pop func()) {
	caller := l.frame
	if caller.depth > maxDepth {
		l.refuse("calls nest more than %d deep here; a kernel cannot use recursion, so use a loop", maxDepth)
	}
	l.spend(16)
	callee.caller, callee.depth, callee.site = caller, caller.depth+1, caller.site.callee(call, callee.body)
	callee.targets, callee.ready, callee.pos = map[jumpKey]target{}, map[ast.Expr][]value{}, callee.body.Pos()
	l.frame = callee
	return func() {
		l.frame = caller
		l.at(caller.pos)
	}
}

// parameters lists the receiver, if there is one, and then the parameters.
func parameters(sig *types.Signature) []*types.Var {
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		return slices.Insert(params, 0, sig.Recv())
	}
	return params
}
