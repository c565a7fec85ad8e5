package cpu

// This file recognises the patterns that every instruction set has something for.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// Near reports whether v comes from an operation that may be merged into its user.
func (l *Lowering) Near(v *ir.Value, code ir.Code) bool { return v.Is(code) && l.IsNear(v) }

// ConstantLast orders the arguments of a commutative operation.
func ConstantLast(op *ir.Op) (x, y *ir.Value) {
	if op.Args[0].IsConst() {
		return op.Args[1], op.Args[0]
	}
	return op.Args[0], op.Args[1]
}

// IsComparison reports whether v is the result of one.
func IsComparison(v *ir.Value) bool { return v.Def != nil && v.Def.Code.IsComparison() }

// Rotation recognises x<<n | x>>(width-n).
func Rotation(op *ir.Op) (x *ir.Value, n int64, ok bool) {
	left, right := op.Args[0], op.Args[len(op.Args)-1]
	if left.Is(ir.Shr) {
		left, right = right, left
	}
	t := left.Type
	if op.Code == ir.And || t.IsSigned() || t.Size() < 4 || !left.Is(ir.Shl) || !right.Is(ir.Shr) || left.Arg(0) != right.Arg(0) {
		return nil, 0, false
	}
	n, ok = left.Arg(1).Int()
	return left.Arg(0), n, ok && 0 < n && n < int64(t.Bits()) && right.Arg(1).IsInt(int64(t.Bits())-n)
}

// Complemented recognises x &^ y.
func (l *Lowering) Complemented(op *ir.Op) (x, y *ir.Value, ok bool) {
	for i, arg := range op.Args {
		if op.Code == ir.And && l.Near(arg, ir.Not) {
			return op.Args[1-i], arg.Arg(0), true
		}
	}
	return nil, nil, false
}

// Scaled writes v as an index times a scale that an address can have.
func (l *Lowering) Scaled(v *ir.Value) (index *ir.Value, scale uint8) {
	factor := uint64(0)
	if l.Near(v, ir.Mul) {
		var c *ir.Value
		if index, c = ConstantLast(v.Def); c.IsConst() {
			factor = c.Bits
		}
	} else if l.Near(v, ir.Shl) && v.Arg(1).IsConst() {
		index, factor = v.Arg(0), 1<<v.Arg(1).Bits
	}
	if factor == 2 || factor == 4 || factor == 8 {
		return index, uint8(factor)
	}
	return v, 1
}

// AddressOf returns a register that holds the address of mem.
func (l *Lowering) AddressOf(mem Mem) Reg {
	return l.Emit(Inst{Kind: Address, Dst: l.NewReg(General, 8), Mem: mem})
}

// maxDisp leaves room in a displacement for a place in the frame and a vector's parts.
const maxDisp = 1 << 30

// splitConstant writes an offset as a value, which may be nil, plus a displacement.
func (l *Lowering) splitConstant(offset *ir.Value) (rest *ir.Value, disp int) {
	c := offset
	if l.Near(offset, ir.Add) {
		rest, c = ConstantLast(offset.Def)
	}
	if n, ok := c.Int(); ok && -maxDisp < n && n < maxDisp {
		return rest, int(n)
	}
	return offset, 0
}

// Address returns the operand for an offset from a pointer.
func (l *Lowering) Address(base, offset *ir.Value) Mem {
	mem, inFrame := l.inFrame[base]
	if !inFrame {
		mem = Mem{Area: InHeap, Base: l.One(base)}
	}
	rest, disp := l.splitConstant(offset)
	if rest != nil {
		index, scale := l.Scaled(rest)
		mem.Index, mem.Scale = l.One(index), scale
	}
	return mem.Plus(disp)
}

// Plain returns mem without an index register. The accesses of a block share the sum.
func (l *Lowering) Plain(mem Mem) Mem {
	if mem.Index == 0 {
		return mem
	}
	key := sumKey{l.block, mem.Plus(-int(mem.Disp))}
	if l.sums[key] == 0 {
		l.sums[key] = l.AddressOf(key.mem)
	}
	return Mem{Area: InHeap, Base: l.sums[key], Disp: mem.Disp}
}

type sumKey struct {
	block *Block
	mem   Mem
}

// FitsIn32 reports whether v's lanes are 32-bit numbers of the given signedness, extended.
func FitsIn32(v *ir.Value, signed bool) bool {
	if v.Is(ir.Splat) {
		v = v.Arg(0)
	}
	switch {
	case v.IsConst():
		return v.Bits == ir.IntType(4, signed).Normalize(v.Bits)
	case v.Is(ir.Shuffle):
		return !slices.ContainsFunc(v.Def.Args, func(x *ir.Value) bool { return x.Is(ir.Shuffle) || !FitsIn32(x, signed) })
	case v.Is(ir.And):
		_, mask := ConstantLast(v.Def)
		return mask.IsConst() && mask.Bits < 1<<Either(signed, 31, 32)
	case v.Is(ir.Shr) && !v.Type.IsSigned():
		return v.Arg(1).IsConst() && v.Arg(1).Bits >= Either[uint64](signed, 33, 32)
	case v.Is(ir.Convert) && v.Arg(0).Type.IsInt():
		from := v.Arg(0).Type
		return from.Size() <= 4 && from.IsSigned() == signed || from.Size() < 4 && signed
	}
	return false
}

// IsBelowWidth reports whether a shift's count has been masked to less than its width.
func IsBelowWidth(count *ir.Value) bool {
	if !count.Is(ir.And) {
		return false
	}
	_, limit := ConstantLast(count.Def)
	return limit.IsConst() && limit.Bits < uint64(count.Type.Bits())
}

// FMAOperands returns x, y and z without their negations, and says whether the
// product and z are negated.
func (l *Lowering) FMAOperands(op *ir.Op) (args [3]*ir.Value, product, addend bool) {
	var negated [3]bool
	for k, v := range op.Args {
		if negated[k] = l.Near(v, ir.Neg); negated[k] {
			v = v.Arg(0)
		}
		args[k] = v
	}
	return args, negated[0] != negated[1], negated[2]
}

// HasOneUse reports whether v's definition goes away once its user has absorbed it.
func (l *Lowering) HasOneUse(v *ir.Value) bool { return v.ID < len(l.uses) && l.uses[v.ID] == 1 }

// IsZero reports whether v is a constant with no bit set.
func IsZero(v *ir.Value) bool { return v.IsConst() && v.Bits == 0 }

// SignedBits returns a constant as a signed number of its own size.
func SignedBits(v *ir.Value) int64 { return int64(v.Type.Signed().Normalize(v.Bits)) }

// SelectOperands returns those of a Select, with a negated condition turned round.
func SelectOperands(op *ir.Op) (cond, on, off *ir.Value) {
	if cond = op.Args[0]; cond.Is(ir.Not) {
		return cond.Arg(0), op.Args[2], op.Args[1]
	}
	return cond, op.Args[1], op.Args[2]
}

// StartsVector reports whether an Insert just moves a word to a vector register.
func StartsVector(op *ir.Op) bool {
	return IsZero(op.Args[0]) && op.Imm == 0 && op.Result().Type.Size() >= 4
}

// Conditions holds, for each comparison, the condition that means true after
// comparing its operands in order, and the other way round.
type Conditions map[ir.Code][2]int64

// Order puts a constant operand last, and returns the condition for that order.
func (c Conditions) Order(code ir.Code, x, y *ir.Value) (first, second *ir.Value, cond int64) {
	if x.IsConst() {
		return y, x, c[code][1]
	}
	return x, y, c[code][0]
}

// Test sets the flags, and returns the condition that then means cond == want.
func (l *Lowering) Test(cond *ir.Value, want bool) int64 {
	switch opposite := Either[int64](want, 0, 1); {
	case l.Near(cond, ir.Not):
		return l.Test(cond.Arg(0), !want)
	case (IsComparison(cond) || cond.Is(ir.Any)) && l.IsNear(cond):
		return l.selector.Compare(cond.Def) ^ opposite
	default:
		return l.selector.TestBool(cond) ^ opposite
	}
}
