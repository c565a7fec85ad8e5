package amd64

// This file selects arithmetic on vectors of integers.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

var (
	bitwise = map[ir.Code]string{ir.And: "vandps", ir.Or: "vorps", ir.Xor: "vxorps"}

	// The families for signed and for unsigned lanes.
	integerFamilies = map[ir.Code][2]string{
		ir.Add: {"vpadd", "vpadd"}, ir.Sub: {"vpsub", "vpsub"}, ir.Mul: {"vpmull", "vpmull"}, ir.MulHi: {"vpmulh", "vpmulhu"},
		ir.Min: {"vpmins", "vpminu"}, ir.Max: {"vpmaxs", "vpmaxu"},
		ir.AddClamped: {"vpadds", "vpaddus"}, ir.SubClamped: {"vpsubs", "vpsubus"}, ir.Mean: {"", "vpavg"},
		ir.PopCount: {"vpopcnt", "vpopcnt"}, ir.LeadingZeros: {"vplzcnt", "vplzcnt"},
	}
)

func integerInstruction(code ir.Code, t ir.Type) string {
	return integerFamilies[code][bit(!t.IsSigned())] + suffix(t)
}

func (s *selector) Integer(op *ir.Op) []reg {
	t := op.Result().Type
	sh := s.ShapeOf(t)
	x := s.Parts(op.Args[0])
	switch {
	case op.Code == ir.And || op.Code == ir.Or || op.Code == ir.Xor:
		return s.vectorLogic(op)
	case op.Code == ir.Dot:
		return s.dot(op, s.Parts(s.Source.Zero(t)))
	case op.Code == ir.Add && s.Near(op.Args[1], ir.Dot) && op.Args[1].Arg(0).Type.Size() == 1:
		return s.dot(op.Args[1].Def, x)
	case op.Code == ir.SumBytes:
		return s.sumBytes(op.Args[0])
	case op.IsAbs():
		return s.partwise("vpabs"+suffix(t), sh.Size(), 0, x)
	case op.Code == ir.Not:
		return s.withBits("vxorps", t, x, ^uint64(0))
	case op.Code == ir.Neg:
		return cpu.Each(sh.Parts, func(i int) reg { return s.op("vpsub"+suffix(t), sh.Size(), s.Repeated(0, 8, sh.Size()), x[i]) })
	case op.Code == ir.Shl || op.Code == ir.Shr:
		return s.vectorShift(op)
	case op.Code == ir.ByteSwap:
		order := s.Tabulated(1, sh.Size(), func(l int) int64 { return int64(l ^ (t.Size() - 1)) })
		return cpu.Each(sh.Parts, func(i int) reg { return s.op("vpshufb", sh.Size(), x[i], order) })
	case op.Code == ir.PopCount && !s.AVX512:
		return s.countInLanes(t, x)
	case op.Code == ir.Mul && t.Size() == 8:
		return s.product64(op)
	case op.Code == ir.MulHi && t.Size() == 4:
		return s.highProduct32(op)
	case len(op.Args) == 1:
		return s.partwise(integerInstruction(op.Code, t), sh.Size(), 0, x)
	}
	return s.partwise(integerInstruction(op.Code, t), sh.Size(), 0, x, s.Parts(op.Args[1]))
}

// dot adds a Dot of bytes to sums. For one of words, sums must be zero.
func (s *selector) dot(op *ir.Op, sums []reg) []reg {
	unsigned, signed, size := op.Args[0], op.Args[1], s.ShapeOf(op.Result().Type).Size()
	if unsigned.Type.IsSigned() {
		unsigned, signed = signed, unsigned
	}
	x, y := s.Parts(unsigned), s.Parts(signed)
	if signed.Type.Size() == 2 {
		return s.partwise("vpmaddwd", size, 0, x, y)
	}
	return cpu.Each(len(x), func(i int) reg {
		in := s.inst("vpdpbusd", size, sums[i], x[i], y[i])
		in.Traits, in.Foldable = cpu.Destructive|cpu.EarlyClobber, 0b100
		return s.define(in)
	})
}

// sumBytes has an instruction that sums the distances between two vectors.
func (s *selector) sumBytes(v *ir.Value) []reg {
	x, y := v, s.Source.Zero(v.Type)
	if s.Near(v, ir.Sub) && v.Arg(0).Is(ir.Max) && v.Arg(1).Is(ir.Min) && slices.Equal(v.Arg(0).Def.Args, v.Arg(1).Def.Args) {
		x, y = v.Arg(0).Arg(0), v.Arg(0).Arg(1)
	}
	return s.partwise("vpsadbw", s.ShapeOf(v.Type).Size(), 0, s.Parts(x), s.Parts(y))
}

// countInLanes looks up the count of each half of each byte, and adds those within a lane.
func (s *selector) countInLanes(t ir.Type, x []reg) []reg {
	size := s.ShapeOf(t).Size()
	table := s.Tabulated(1, size, func(k int) int64 { return int64(bits.OnesCount(uint(k % 16))) })
	lookUp := func(r reg) reg {
		return s.op("vpshufb", size, table, s.op("vandps", size, r, s.Repeated(0x0f, 1, size)))
	}
	return cpu.Each(len(x), func(i int) reg {
		counts := s.op("vpaddb", size, lookUp(x[i]), lookUp(s.withImm("vpsrlw#", size, 4, x[i])))
		if t.Size() == 8 {
			return s.op("vpsadbw", size, counts, s.Repeated(0, 8, size))
		}
		for lane := 1; lane < t.Size(); lane *= 2 {
			counts = s.op(cpu.Either(lane == 1, "vpmaddubsw", "vpmaddwd"), size, counts, s.Repeated(1, lane, size))
		}
		return counts
	})
}

func (s *selector) vectorLogic(op *ir.Op) []reg {
	t := op.Result().Type
	size := s.ShapeOf(t).Size()
	if x, n, ok := cpu.Rotation(op); ok && s.AVX512 {
		return s.partwise("vprol"+suffix(t)+"#", size, n, s.Parts(x))
	}
	if x, y, ok := s.Complemented(op); ok {
		return s.partwise("vandnps", size, 0, s.Parts(y), s.Parts(x))
	}
	return s.partwise(bitwise[op.Code], size, 0, s.Parts(op.Args[0]), s.Parts(op.Args[1]))
}

func shiftFamily(op *ir.Op) string {
	return cpu.Either(op.Code == ir.Shl, "vpsll", cpu.Either(op.Result().Type.IsSigned(), "vpsra", "vpsrl"))
}

// vectorShift needs no care for large counts, which these instructions treat as Go does.
func (s *selector) vectorShift(op *ir.Op) []reg {
	t, x, count := op.Result().Type, s.Parts(op.Args[0]), op.Args[1]
	family, size, n := shiftFamily(op), s.ShapeOf(t).Size(), min(count.Bits, 64)
	switch {
	case t.Size() == 1: // shift pairs, and clear what crossed over
		kept := cpu.Either(op.Code == ir.Shl, uint8(0xff)<<n, uint8(0xff)>>n)
		return s.withBits("vandps", t, s.partwise(family+"w#", size, int64(n), x), uint64(kept))
	case count.IsConst():
		return s.partwise(family+suffix(t)+"#", size, int64(n), x)
	case s.has(family + "v" + suffix(t)):
		return s.partwise(family+"v"+suffix(t), size, 0, x, s.Parts(count))
	}
	uniform := s.op("vpmovzx"+suffix(t)+"q", 16, s.One(count))
	return cpu.Each(len(x), func(i int) reg { return s.op(family+suffix(t), size, x[i], uniform) })
}

func (s *selector) product64(op *ir.Op) []reg {
	size, x, y := s.ShapeOf(op.Result().Type).Size(), s.Parts(op.Args[0]), s.Parts(op.Args[1])
	apply := func(name string, a, b []reg) []reg { return s.partwise(name, size, 0, a, b) }
	switch {
	case cpu.FitsIn32(op.Args[0], false) && cpu.FitsIn32(op.Args[1], false):
		return apply("vpmuludq", x, y)
	case cpu.FitsIn32(op.Args[0], true) && cpu.FitsIn32(op.Args[1], true):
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
	t, x, y := op.Result().Type, s.Parts(op.Args[0]), s.Parts(op.Args[1])
	sh, name := s.ShapeOf(t), cpu.Either(t.IsSigned(), "vpmuldq", "vpmuludq")
	down := func(v []reg) []reg { return s.partwise("vpsrlq#", sh.Size(), 32, v) }
	even := down(s.partwise(name, sh.Size(), 0, x, y))
	if !op.Args[1].IsConst() && !op.Args[1].Is(ir.Splat) {
		y = down(y)
	}
	odd := s.partwise(name, sh.Size(), 0, down(x), y)
	return cpu.Each(sh.Parts, func(i int) reg {
		return s.op("vorps", sh.Size(), even[i], s.op("vandps", sh.Size(), odd[i], s.Repeated(0xffffffff<<32, 8, sh.Size())))
	})
}
