package amd64

// This file selects arithmetic on vectors of integers.

import (
	"github.com/weft-go/weft/internal/ir"
)

var (
	bitwise = map[ir.Code]string{ir.And: "vandps", ir.Or: "vorps", ir.Xor: "vxorps"}

	// The families for signed and for unsigned lanes.
	integerFamilies = map[ir.Code][2]string{
		ir.Add: {"vpadd", "vpadd"}, ir.Sub: {"vpsub", "vpsub"}, ir.Mul: {"vpmull", "vpmull"}, ir.MulHi: {"vpmulh", "vpmulhu"},
		ir.Min: {"vpmins", "vpminu"}, ir.Max: {"vpmaxs", "vpmaxu"},
		ir.PopCount: {"vpopcnt", "vpopcnt"}, ir.LeadingZeros: {"vplzcnt", "vplzcnt"},
	}
)

func integerInstruction(code ir.Code, t ir.Type) string {
	return integerFamilies[code][bit(!t.IsSigned())] + suffix(t)
}

func (s *selector) integer(op *ir.Op) []reg {
	t := op.Result().Type
	sh := s.shapeOf(t)
	x := s.parts(op.Args[0])
	switch {
	case op.Code == ir.And || op.Code == ir.Or || op.Code == ir.Xor:
		return s.vectorLogic(op)
	case op.Code == ir.Not:
		return s.withBits("vxorps", t, x, ^uint64(0))
	case op.Code == ir.Neg:
		return each(sh.parts, func(i int) reg { return s.op("vpsub"+suffix(t), sh.size(), s.repeated(0, 8, sh.size()), x[i]) })
	case op.Code == ir.Shl || op.Code == ir.Shr:
		return s.vectorShift(op)
	case op.Code == ir.ByteSwap:
		order := s.tabulated(1, sh.size(), func(l int) int64 { return int64(l ^ (t.Size() - 1)) })
		return each(sh.parts, func(i int) reg { return s.op("vpshufb", sh.size(), x[i], order) })
	case op.Code == ir.Mul && t.Size() == 8:
		return s.product64(op)
	case op.Code == ir.MulHi && t.Size() == 4:
		return s.highProduct32(op)
	case len(op.Args) == 1:
		return s.partwise(integerInstruction(op.Code, t), sh.size(), 0, x)
	}
	return s.partwise(integerInstruction(op.Code, t), sh.size(), 0, x, s.parts(op.Args[1]))
}

func (s *selector) vectorLogic(op *ir.Op) []reg {
	t := op.Result().Type
	size := s.shapeOf(t).size()
	if x, n, ok := rotation(op); ok && s.AVX512 {
		return s.partwise("vprol"+suffix(t)+"#", size, n, s.parts(x))
	}
	if x, y, ok := s.complemented(op); ok {
		return s.partwise("vandnps", size, 0, s.parts(y), s.parts(x))
	}
	return s.partwise(bitwise[op.Code], size, 0, s.parts(op.Args[0]), s.parts(op.Args[1]))
}

func shiftFamily(op *ir.Op) string {
	return pick(op.Code == ir.Shl, "vpsll", pick(op.Result().Type.IsSigned(), "vpsra", "vpsrl"))
}

// vectorShift needs no care for large counts, which these instructions treat as Go does.
func (s *selector) vectorShift(op *ir.Op) []reg {
	t, x, count := op.Result().Type, s.parts(op.Args[0]), op.Args[1]
	family, size, n := shiftFamily(op), s.shapeOf(t).size(), min(count.Bits, 64)
	switch {
	case t.Size() == 1: // shift pairs, and clear what crossed over
		kept := pick(op.Code == ir.Shl, uint8(0xff)<<n, uint8(0xff)>>n)
		return s.withBits("vandps", t, s.partwise(family+"w#", size, int64(n), x), uint64(kept))
	case count.IsConst():
		return s.partwise(family+suffix(t)+"#", size, int64(n), x)
	case s.has(family + "v" + suffix(t)):
		return s.partwise(family+"v"+suffix(t), size, 0, x, s.parts(count))
	}
	uniform := s.op("vpmovzx"+suffix(t)+"q", 16, s.one(count))
	return each(len(x), func(i int) reg { return s.op(family+suffix(t), size, x[i], uniform) })
}

// fitsIn32 reports whether v's lanes are 32-bit numbers of the given signedness, extended.
func fitsIn32(v *ir.Value, signed bool) bool {
	if v.Is(ir.Splat) {
		v = v.Arg(0)
	}
	switch {
	case v.IsConst():
		return v.Bits == ir.IntType(4, signed).Normalize(v.Bits)
	case v.Is(ir.And):
		_, mask := constantLast(v.Def)
		return mask.IsConst() && mask.Bits < 1<<(32-bit(signed))
	case v.Is(ir.Shr) && !v.Type.IsSigned():
		return v.Arg(1).IsConst() && v.Arg(1).Bits >= 32+uint64(bit(signed))
	case v.Is(ir.Convert) && v.Arg(0).Type.IsInt():
		from := v.Arg(0).Type
		return from.Size() <= 4 && from.IsSigned() == signed || from.Size() < 4 && signed
	}
	return false
}

func (s *selector) product64(op *ir.Op) []reg {
	size, x, y := s.shapeOf(op.Result().Type).size(), s.parts(op.Args[0]), s.parts(op.Args[1])
	apply := func(name string, a, b []reg) []reg { return s.partwise(name, size, 0, a, b) }
	switch {
	case fitsIn32(op.Args[0], false) && fitsIn32(op.Args[1], false):
		return apply("vpmuludq", x, y)
	case fitsIn32(op.Args[0], true) && fitsIn32(op.Args[1], true):
		return apply("vpmuldq", x, y)
	case s.AVX512:
		return apply("vpmullq", x, y)
	}
	high := func(v []reg) []reg { return s.partwise("vpsrlq#", size, 32, v) }
	cross := apply("vpaddq", apply("vpmuludq", high(x), y), apply("vpmuludq", x, high(y)))
	return apply("vpaddq", apply("vpmuludq", x, y), s.partwise("vpsllq#", size, 32, cross))
}

// highProduct32 multiplies the even and the odd lanes apart.
func (s *selector) highProduct32(op *ir.Op) []reg {
	t, x, y := op.Result().Type, s.parts(op.Args[0]), s.parts(op.Args[1])
	sh, name := s.shapeOf(t), pick(t.IsSigned(), "vpmuldq", "vpmuludq")
	down := func(v []reg) []reg { return s.partwise("vpsrlq#", sh.size(), 32, v) }
	even := down(s.partwise(name, sh.size(), 0, x, y))
	odd := s.partwise(name, sh.size(), 0, down(x), down(y))
	return each(sh.parts, func(i int) reg {
		return s.op("vorps", sh.size(), even[i], s.op("vandps", sh.size(), odd[i], s.repeated(0xffffffff<<32, 8, sh.size())))
	})
}

// saturated recognises a narrowing conversion of a clamped sum or difference,
// or of a rounded mean, whose operands were widened from the result's type.
func (s *selector) saturated(op *ir.Op) []reg {
	to, v := op.Result().Type, op.Args[0]
	least, greatest := to.Limits()
	peel := func(code ir.Code, constant uint64) bool {
		if !v.Is(code) {
			return false
		}
		x, c := constantLast(v.Def)
		if found := c.IsConst() && c.Bits == constant && (c == v.Arg(1) || code.IsCommutative()); !found {
			return false
		}
		v = x
		return true
	}
	mean := !to.IsSigned() && peel(ir.Shr, 1)
	if mean && !peel(ir.Add, 1) {
		return nil
	}
	capped := !mean && peel(ir.Min, greatest)
	floored := !mean && v.Type.IsSigned() && peel(ir.Max, least)
	capped = capped || !mean && peel(ir.Min, greatest)
	if to.Size() > 2 || !v.Is(ir.Add) && !v.Is(ir.Sub) || !widenedFrom(v.Arg(0), to) || !widenedFrom(v.Arg(1), to) {
		return nil
	}
	family := ""
	switch {
	case mean && v.Is(ir.Add):
		family = "vpavg"
	case to.IsSigned() && capped && floored:
		family = "vp" + v.Def.Code.String() + "s"
	case !to.IsSigned() && pick(v.Is(ir.Add), capped, floored):
		family = "vp" + v.Def.Code.String() + "us"
	default:
		return nil
	}
	return s.partwise(family+suffix(to), s.shapeOf(to).size(), 0, s.parts(v.Arg(0).Arg(0)), s.parts(v.Arg(1).Arg(0)))
}

func widenedFrom(v *ir.Value, t ir.Type) bool { return v.Is(ir.Convert) && v.Arg(0).Type == t }
