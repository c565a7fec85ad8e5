package cpu

// Math functions work on the sign and the exponent of a scalar float. This file keeps
// such steps in its vector register, as the way to a general one and back takes long.

import "github.com/weft-go/weft/internal/ir"

const mostBitSteps = 4

// isOnFloatBits reports whether v is computed from floats and constants alone, by
// steps that every instruction set has for vectors.
func (l *Lowering) isOnFloatBits(v *ir.Value, steps int) bool {
	switch {
	case v.IsConst():
		return steps < mostBitSteps
	case l.Near(v, ir.Bitcast):
		return v.Arg(0).Type.IsFloat()
	case v.Def == nil || steps == 0 || !l.IsNear(v):
		return false
	}
	switch v.Def.Code {
	case ir.And, ir.Or, ir.Xor, ir.Add, ir.Sub:
		return l.isOnFloatBits(v.Arg(0), steps-1) && l.isOnFloatBits(v.Arg(1), steps-1)
	case ir.Shl, ir.Shr:
		return (v.Is(ir.Shl) || !v.Type.IsSigned()) && v.Arg(1).IsConst() && l.isOnFloatBits(v.Arg(0), steps-1)
	}
	return false
}

// inVector selects such a value again, as the first lane of a vector.
func (l *Lowering) inVector(v *ir.Value) *ir.Value {
	t := v.Type.Vector(MinVector / v.Type.Size())
	switch {
	case v.IsConst():
		return l.Source.Const(t, v.Bits)
	case v.Is(ir.Bitcast):
		bits := l.Source.NewValue(t)
		l.bind(bits, l.Parts(v.Arg(0))...)
		return bits
	}
	return l.Derive(v.Def.Code, t, l.inVector(v.Arg(0)), l.inVector(v.Arg(1)))
}
