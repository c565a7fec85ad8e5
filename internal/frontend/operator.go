package frontend

// This file lowers Go's operators.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

var arithmetic = map[token.Token]ir.Code{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.SHL: ir.Shl, token.SHR: ir.Shr,
}

func (l *lowering) unaryExpr(e *ast.UnaryExpr) value {
	if e.Op == token.AND {
		return l.address(l.placeOf(e.X))
	}
	x := l.expr(e.X)
	l.at(e.Pos())
	parts := l.scalars(x)
	for i, part := range parts {
		switch e.Op {
		case token.SUB:
			parts[i] = l.Apply(ir.Neg, part)
		case token.NOT, token.XOR:
			parts[i] = l.Not(part)
		case token.ARROW:
			l.refuseValue(x.typ)
		}
	}
	return newValue(x.typ, parts...)
}

func (l *lowering) binaryExpr(e *ast.BinaryExpr) value {
	var result value
	if e.Op == token.LAND || e.Op == token.LOR {
		result = newValue(nil, l.shortCircuit(e.Op, l.condition(e.X), func() *ir.Value { return l.condition(e.Y) }))
	} else {
		result = l.operate(e.Op, e.OpPos, l.operand(e.X, e.Op), l.rightOperand(e.Y, e.Op))
	}
	result.typ = l.typeOf(e)
	return result
}

func (l *lowering) shortCircuit(operator token.Token, x *ir.Value, y func() *ir.Value) *ir.Value {
	result := l.temporary(l.Func.Bool(operator == token.LOR))
	evaluate := func() { l.set(result, y()) }
	if operator == token.LOR {
		l.branch(x, nothing, evaluate)
	} else {
		l.branch(x, evaluate, nothing)
	}
	return result.atom.(*ir.Value)
}

// An operand is a value, or a product that is held back so that it can be fused.
type operand struct {
	value
	times *ir.Value
}

func (l *lowering) operand(e ast.Expr, of token.Token) operand {
	product, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if ok && product.Op == token.MUL && (of == token.ADD || of == token.SUB) &&
		l.constantOf(e) == nil && has(l.typeOf(e), types.IsFloat) && !l.frame.nofma {
		return operand{l.expr(product.X), l.scalar(l.expr(product.Y))}
	}
	return operand{value: l.expr(e)}
}

// rightOperand knows that a constant shift count has no type: it may be 2.0, or 1<<63.
func (l *lowering) rightOperand(e ast.Expr, of token.Token) operand {
	if c := l.constantOf(e); c != nil && (of == token.SHL || of == token.SHR) {
		return operand{value: l.constantValue(c, types.Typ[types.Uint64])}
	}
	return l.operand(e, of)
}

// operate applies a binary operator, and fuses a product that it adds or
// subtracts: of two, the right one.
func (l *lowering) operate(operator token.Token, pos token.Pos, x, y operand) value {
	l.at(pos)
	if x.times == nil && y.times == nil {
		return l.binary(operator, x.value, y.value)
	}
	left, right := l.scalar(x.value), l.negateIf(operator == token.SUB, l.scalar(y.value))
	if y.times == nil {
		return newValue(x.typ, l.Apply(ir.FMA, left, x.times, right))
	}
	if x.times != nil {
		left = l.Mul(left, x.times)
	}
	return newValue(x.typ, l.Apply(ir.FMA, right, y.times, left))
}

func (l *lowering) binary(operator token.Token, x, y value) value {
	switch operator {
	case token.EQL:
		return newValue(boolType, l.equal(x, y))
	case token.NEQ:
		return newValue(boolType, l.differ(l.equal(x, y)))
	case token.LSS:
		return newValue(boolType, l.order(ir.Lt, x, y))
	case token.LEQ:
		return newValue(boolType, l.order(ir.Le, x, y))
	case token.GTR:
		return newValue(boolType, l.order(ir.Lt, y, x))
	case token.GEQ:
		return newValue(boolType, l.order(ir.Le, y, x))
	}
	switch {
	case has(x.typ, types.IsString):
		return l.concatenate(x.typ, l.sliceOf(x, nil), l.sliceOf(y, nil))
	case has(x.typ, types.IsComplex):
		return newValue(x.typ, l.complexOperation(operator, l.scalars(x), l.scalars(y))...)
	}
	return newValue(x.typ, l.realOperation(operator, l.scalar(x), l.scalar(y)))
}

func (l *lowering) realOperation(operator token.Token, x, y *ir.Value) *ir.Value {
	switch operator {
	case token.AND_NOT:
		return l.And(x, l.Not(y))
	case token.SHL, token.SHR:
		y = l.shiftCount(y, x.Type)
	case token.QUO, token.REM:
		if y.Type.IsInt() {
			l.Check(ir.DivideFault, l.Ne(y, l.Func.Zero(y.Type)))
		}
	}
	return l.Apply(arithmetic[operator], x, y)
}

// shiftCount converts a count to the type t of what is shifted.
func (l *lowering) shiftCount(n *ir.Value, t ir.Type) *ir.Value {
	if n.Type.IsSigned() {
		l.Check(ir.ShiftFault, l.Le(l.Func.Zero(n.Type), n))
	}
	if n.Type.Size() > t.Size() || n.IsConst() {
		n = l.WithInt(ir.Min, n, int64(t.Bits()))
	}
	return l.Convert(t, n)
}

// complexOperation multiplies and divides in float64, as Go does for complex64 too.
func (l *lowering) complexOperation(operator token.Token, x, y []*ir.Value) []*ir.Value {
	t, operands := x[0].Type, slices.Concat(x, y)
	switch operator {
	case token.MUL:
		return l.associative(operands, func(operands []*ir.Value) []*ir.Value {
			w := l.convertAll(ir.F64, operands)
			return l.convertAll(t, []*ir.Value{
				l.Sub(l.Mul(w[0], w[2]), l.Mul(w[1], w[3])),
				l.Add(l.Mul(w[0], w[3]), l.Mul(w[1], w[2])),
			})
		})
	case token.QUO:
		w, wide := l.convertAll(ir.F64, operands), types.Typ[types.Complex128]
		return l.convertAll(t, l.scalars(l.callPrelude("Divide", nil, newValue(wide, w[:2]...), newValue(wide, w[2:]...))[0]))
	}
	return []*ir.Value{l.Apply(arithmetic[operator], x[0], y[0]), l.Apply(arithmetic[operator], x[1], y[1])}
}

// associative marks an operation whose result has the scalars of one of its two operands.
func (l *lowering) associative(operands []*ir.Value, combine func([]*ir.Value) []*ir.Value) []*ir.Value {
	op := l.Emit(ir.Scope, ir.Types(operands[:len(operands)/2]), operands...)
	op.Flags = ir.Associative
	l.Region(op, ir.Types(operands), combine)
	return op.Results
}

func (l *lowering) order(test ir.Code, x, y value) *ir.Value {
	if has(x.typ, types.IsString) {
		return l.Compare(test, l.scalar(l.callPrelude("Compare", nil, x, y)[0]), l.Int(0))
	}
	return l.Compare(test, l.scalar(x), l.scalar(y))
}

// differ negates an equality.
func (l *lowering) differ(equal *ir.Value) *ir.Value {
	if equal.Is(ir.Eq) {
		return l.Ne(equal.Arg(0), equal.Arg(1))
	}
	return l.Not(equal)
}

func (l *lowering) equal(x, y value) *ir.Value {
	switch {
	case isUntypedNil(x.typ):
		return l.isNil(y)
	case isUntypedNil(y.typ):
		return l.isNil(x)
	case types.IsInterface(x.typ) || types.IsInterface(y.typ):
		l.refuse("a kernel can compare an interface or an error only with nil; compare concrete values, or do this in the caller")
	case has(x.typ, types.IsString):
		return l.scalar(l.callPrelude("Equal", nil, x, y)[0])
	case is[*types.Pointer](x.typ):
		return l.samePointer(x, y)
	case isAggregate(x.typ):
		return l.equalAt(l.view(x), l.view(y))
	}
	result, others := l.Func.Bool(true), l.scalars(y)
	for i, part := range l.scalars(x) {
		result = l.And(result, l.Eq(part, others[i]))
	}
	return result
}

func (l *lowering) equalAt(x, y place) *ir.Value {
	result := l.Func.Bool(true)
	switch t := x.typ.Underlying().(type) {
	case *types.Struct:
		for i := range t.NumFields() {
			if t.Field(i).Name() != "_" {
				result = l.And(result, l.equalAt(l.field(x, i), l.field(y, i)))
			}
		}
	case *types.Array:
		if x.base != nil && y.base != nil {
			return l.For(l.Int(0), l.Int(t.Len()), []*ir.Value{result}, func(i *ir.Value, same []*ir.Value) []*ir.Value {
				return []*ir.Value{l.And(same[0], l.equalAt(l.element(x, i), l.element(y, i)))}
			}).Result()
		}
		for i := range t.Len() {
			l.spend(1)
			result = l.And(result, l.equalAt(l.element(x, l.Int(i)), l.element(y, l.Int(i))))
		}
	default:
		return l.equal(l.load(x), l.load(y))
	}
	return result
}

func (l *lowering) samePointer(x, y value) *ir.Value {
	p, xIsLocal := x.atoms[0].(*place)
	q, yIsLocal := y.atoms[0].(*place)
	if xIsLocal || yIsLocal {
		return l.Func.Bool(xIsLocal && yIsLocal && p.owner == q.owner && p.choices[0] == q.choices[0])
	}
	a, b := l.scalars(x), l.scalars(y)
	if a[0] == b[0] {
		return l.Eq(a[1], b[1])
	}
	return l.Eq(l.pointerTo(a[0], a[1]), l.pointerTo(b[0], b[1]))
}

func (l *lowering) pointerTo(base, offset *ir.Value) *ir.Value {
	if offset.IsInt(0) {
		return base
	}
	return l.Value(ir.Addr, ir.Ptr, base, offset)
}

func isUntypedNil(t types.Type) bool { return t == types.Typ[types.UntypedNil] }

func (l *lowering) isNil(v value) *ir.Value {
	switch first := v.atoms[0].(type) {
	case *ir.Value:
		return l.Eq(first, l.Func.Zero(first.Type))
	case *pick:
		return l.Eq(first.number, l.Int(0))
	case unknown:
		l.refuseValue(v.typ)
	}
	return l.Func.Bool(v.atoms[0] == nilAtom{})
}
