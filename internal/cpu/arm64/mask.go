package arm64

// This file selects the operations that make, combine and use masks.

import (
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// asIntegers returns the type whose lanes are those of a mask of the given width.
func asIntegers(mask *ir.Value, width int) ir.Type { return mask.Type.With(ir.IntType(width, true)) }

func (s *selector) MaskParts(v *ir.Value, width int) []reg {
	if v.IsConst() {
		return s.Parts(s.Source.Int(asIntegers(v, width), -int64(v.Bits)))
	}
	return s.resize(s.Bound(v), asIntegers(v, s.MaskWidth(v)), width)
}

func (s *selector) MaskOp(op *ir.Op) []reg {
	if !cpu.IsComparison(op.Result()) {
		return s.vectorLogic(op, func(v *ir.Value) []reg { return s.MaskParts(v, s.MaskWidth(op.Result())) })
	}
	t := op.Args[0].Type
	names := map[ir.Code]string{ir.Eq: "cmeq", ir.Ne: "cmeq", ir.Lt: "cmgt", ir.Le: "cmge"}
	if t.IsInt() && !t.IsSigned() {
		names[ir.Lt], names[ir.Le] = "cmhi", "cmhs"
	}
	parts := s.partwise(cpu.Either(t.IsFloat(), "f", "")+names[op.Code], t.Size(), 0, s.Parts(op.Args[1]), s.Parts(op.Args[0]))
	if op.Code == ir.Ne {
		return s.partwise("mvn.v", 1, 0, parts)
	}
	return parts
}

func (s *selector) Blend(op *ir.Op) []reg {
	t := op.Result().Type
	if !t.IsVector() {
		return []reg{s.choose("fcsel", t.Size(), op)}
	}
	cond, on, off := cpu.SelectOperands(op)
	switch mask := s.MaskParts(cond, t.Size()); {
	case cpu.IsZero(off):
		return s.partwise("and.v", 1, 0, s.Parts(on), mask)
	case cpu.IsZero(on):
		return s.partwise("bic.v", 1, 0, s.Parts(off), mask)
	default:
		return cpu.Partwise([][]reg{mask, s.Parts(on), s.Parts(off)}, func(srcs [3]reg) reg {
			return s.emit(cpu.Destructive, "bsl", 1, 0, srcs[:]...)
		})
	}
}

// testAny folds a mask until it fits in a general register.
func (s *selector) testAny(mask *ir.Value) int64 {
	width := s.MaskWidth(mask)
	parts, bytes := s.MaskParts(mask, width), s.ShapeFor(mask.Type.Lanes(), width).Bytes
	for len(parts) > 1 {
		parts = s.partwise("orr.v", 1, 0, parts[:len(parts)/2], parts[len(parts)/2:])
	}
	if bytes == vectorBytes {
		parts, bytes = s.partwise("umaxp", 4, 0, parts, parts), 8
	}
	s.emit(cpu.SetsFlags, "cmp#", 8, 0, s.lowBytes(parts[0], bytes))
	return notEqual
}

// maskBits gives each lane's byte the weight of its bit, and adds them up in eights.
func (s *selector) maskBits(mask *ir.Value) reg {
	lanes := mask.Type.Lanes()
	weights := s.Tabulated(1, min(lanes, vectorBytes), func(k int) int64 { return 1 << (k % 8) })
	parts := s.MaskParts(mask, 1)
	parts = cpu.Each(len(parts), func(i int) reg { return s.op("and.v", 1, parts[i], weights) })
	if lanes <= 8 {
		return s.lowBytes(s.op("addv", 1, parts[0]), 4)
	}
	for range 3 {
		parts = s.pairwise("addp", 1, parts)
	}
	return s.lowBytes(parts[0], lanes/8)
}
