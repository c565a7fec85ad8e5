package amd64

// This file selects the operations that make, combine and use masks.

import (
	"slices"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// The immediates of vcmp and vpcmp.
var predicates = map[ir.Code]int64{ir.Eq: 0, ir.Lt: 1, ir.Le: 2, ir.Ne: 4}

// maskLetter returns the suffix of the mask instructions that cover the lanes.
func maskLetter(lanes int) string { return sizeLetter(max(lanes/8, 1)) }

func (s *selector) MaskParts(v *ir.Value, width int) []reg {
	lanes, from := v.Type.Lanes(), s.MaskWidth(v)
	sh := s.ShapeFor(lanes, width)
	switch {
	case v.IsConst() && s.AVX512:
		return slices.Repeat([]reg{s.Constant(cpu.Mask, cpu.Word(-v.Bits))}, sh.Parts)
	case v.IsConst():
		return slices.Repeat([]reg{s.Repeated(-v.Bits, 8, sh.Size())}, sh.Parts)
	case from == width:
		return s.Bound(v)
	}
	return s.Recast(v, width, func() []reg {
		switch {
		case s.AVX512:
			return s.recut(s.Bound(v), s.ShapeFor(lanes, from).Lanes, sh)
		case from < width:
			return s.widen("vpmovsx"+sizeLetter(from)+sizeLetter(width), s.Bound(v), lanes, from, width)
		}
		return s.narrow(s.Bound(v), lanes, from, width, true)
	})
}

// recut splits or joins mask registers that hold the given number of lanes each.
func (s *selector) recut(parts []reg, lanes int, to cpu.Shape) []reg {
	for ; lanes < to.Lanes; lanes *= 2 {
		name := "kunpck" + maskLetter(lanes) + maskLetter(2*lanes)
		parts = cpu.Each(len(parts)/2, func(i int) reg { return s.op(name, 0, parts[2*i+1], parts[2*i]) })
	}
	return cpu.Each(to.Parts, func(i int) reg {
		r, shift := parts[i*to.Lanes/lanes], i*to.Lanes%lanes
		if shift == 0 {
			return r
		}
		return s.withImm("kshiftrq", 0, int64(shift), r)
	})
}

// exactMask is MaskParts with the undefined lanes above a short one turned off.
func (s *selector) exactMask(v *ir.Value, width int) []reg {
	parts, sh := s.MaskParts(v, width), s.ShapeFor(v.Type.Lanes(), width)
	switch {
	case s.AVX512 && (sh.Lanes < 8 || sh.Bytes < 16):
		return []reg{s.op("kandw", 0, parts[0], s.Constant(cpu.Mask, cpu.Word(1<<sh.Lanes-1)))}
	case sh.Bytes < 16:
		return []reg{s.op("vandps", 16, parts[0], s.Tabulated(1, sh.Bytes, func(int) int64 { return -1 }))}
	}
	return parts
}

func (s *selector) splatMask(cond *ir.Value, sh cpu.Shape) reg {
	all := s.overwriting("neg", 8, 0, s.extended(cond))
	if s.AVX512 {
		return s.op("kmovq.in", 0, all)
	}
	return s.op("vpbroadcastq", sh.Size(), s.op("vmovq", 16, all))
}

func (s *selector) MaskOp(op *ir.Op) []reg {
	v := op.Result()
	if cpu.IsComparison(v) {
		return s.compare(op)
	}
	width := s.MaskWidth(v)
	sh := s.ShapeFor(v.Type.Lanes(), width)
	apply := func(mask, vector string, operands ...[]reg) []reg {
		return s.partwise(cpu.Either(s.AVX512, mask+maskLetter(sh.Lanes), vector), sh.Size(), 0, operands...)
	}
	if regs := s.compareUnderMask(op, width); regs != nil {
		return regs
	}
	if x, y, ok := s.Complemented(op); ok {
		return apply("kandn", "vandnps", s.MaskParts(y, width), s.MaskParts(x, width))
	}
	x := s.MaskParts(op.Args[0], width)
	switch {
	case op.Code != ir.Not:
		return apply("k"+op.Code.String(), bitwise[op.Code], x, s.MaskParts(op.Args[1], width))
	case s.AVX512:
		return apply("knot", "", x)
	}
	return s.invert(x, sh.Size())
}

// compareUnderMask merges an And into the comparison that feeds it, which
// saves a mask register as well as an instruction.
func (s *selector) compareUnderMask(op *ir.Op, width int) []reg {
	const opposite = 4 // in a predicate
	for i := len(op.Args) - 1; i >= 0 && s.AVX512 && op.Code == ir.And; i-- {
		cond, flip := op.Args[i], int64(0)
		if s.Near(cond, ir.Not) {
			cond, flip = cond.Arg(0), opposite
		}
		if !cpu.IsComparison(cond) || cond.Block() != op.Block || cond.Arg(0).Type.Size() != width {
			continue
		}
		t, x, y, mask := cond.Arg(0).Type, s.Parts(cond.Arg(0)), s.Parts(cond.Arg(1)), s.MaskParts(op.Args[1-i], width)
		return cpu.Each(len(x), func(k int) reg {
			in := s.inst(maskComparison(t), s.ShapeOf(t).Size(), x[k], y[k])
			in.Imm, in.Mask = predicates[cond.Def.Code]^flip, mask[k]
			return s.define(in)
		})
	}
	return nil
}

func maskComparison(t ir.Type) string {
	if t.IsFloat() {
		return "vcmp" + suffix(t) + ".k"
	}
	return cpu.Either(t.IsSigned(), "vpcmp", "vpcmpu") + suffix(t)
}

func (s *selector) invert(parts []reg, size int) []reg {
	return cpu.Each(len(parts), func(i int) reg { return s.op("vxorps", size, parts[i], s.Repeated(^uint64(0), 8, size)) })
}

func (s *selector) compare(op *ir.Op) []reg {
	t, x, y := op.Args[0].Type, s.Parts(op.Args[0]), s.Parts(op.Args[1])
	size := s.ShapeOf(t).Size()
	switch {
	case s.AVX512:
		return s.partwise(maskComparison(t), size, predicates[op.Code], x, y)
	case t.IsFloat():
		return s.partwise("vcmp"+suffix(t), size, predicates[op.Code], x, y)
	}
	// AVX2 has only equal and signed greater.
	name := "vpcmpgt" + suffix(t)
	if sign := uint64(1) << (t.Bits() - 1); op.Code == ir.Eq || op.Code == ir.Ne {
		name = "vpcmpeq" + suffix(t)
	} else if !t.IsSigned() {
		x, y = s.withBits("vxorps", t, x, sign), s.withBits("vxorps", t, y, sign)
	}
	if op.Code == ir.Eq || op.Code == ir.Lt {
		return s.partwise(name, size, 0, y, x)
	}
	return s.invert(s.partwise(name, size, 0, x, y), size)
}

func (s *selector) Blend(op *ir.Op) []reg {
	if regs := s.bareExtreme(op); regs != nil {
		return regs
	}
	t := op.Result().Type
	cond, on, off := cpu.SelectOperands(op)
	var mask []reg
	switch {
	case t.IsVector():
		if mask = s.MaskParts(cond, t.Size()); s.AVX512 && s.Near(on, ir.FMA) && s.HasOneUse(on) && on.Arg(2) == off && !off.Is(ir.Neg) {
			return s.fma(on.Def, mask)
		}
	case cpu.IsComparison(cond) && cond.Arg(0).Type == t && s.IsNear(cond):
		mask = s.compare(cond.Def)
	default:
		mask = []reg{s.splatMask(cond, s.ShapeOf(t))}
	}
	return s.blendParts(t, mask, on, off)
}

func (s *selector) blendParts(t ir.Type, mask []reg, on, off *ir.Value) []reg {
	size, x, y := s.ShapeOf(t).Size(), s.Parts(on), s.Parts(off)
	switch {
	case s.AVX512:
		return cpu.Each(len(x), func(i int) reg {
			in := s.inst("vpblendm"+sizeLetter(t.Size()), size, y[i], x[i])
			in.Mask = mask[i]
			return s.define(in)
		})
	case cpu.IsZero(off):
		return s.partwise("vandps", size, 0, mask, x)
	case cpu.IsZero(on):
		return s.partwise("vandnps", size, 0, mask, y)
	}
	name := map[int]string{1: "vpblendvb", 2: "vpblendvb", 4: "vblendvps", 8: "vblendvpd"}[t.Size()]
	return s.partwise(name, size, 0, y, x, mask)
}

// ones converts a mask to integers.
func (s *selector) ones(mask *ir.Value, t ir.Type) []reg {
	return s.blendParts(t, s.MaskParts(mask, t.Size()), s.Source.Int(t, 1), s.Source.Zero(t))
}

func (s *selector) testAny(mask *ir.Value) int64 {
	width := s.MaskWidth(mask)
	parts, sh := s.exactMask(mask, width), s.ShapeFor(mask.Type.Lanes(), width)
	for len(parts) > 1+int(bit(s.AVX512)) {
		name := cpu.Either(s.AVX512, "kor"+maskLetter(sh.Lanes), "vorps")
		parts = s.partwise(name, sh.Size(), 0, parts[:len(parts)/2], parts[len(parts)/2:])
	}
	if s.AVX512 {
		s.setFlags("kortest"+maskLetter(sh.Lanes), 0, 0, parts[0], parts[len(parts)-1])
	} else {
		signs := s.op("vpmovmskb", sh.Size(), parts[0])
		s.setFlags("test", 4, 0, signs, signs)
	}
	return notEqual
}

func (s *selector) maskBits(mask *ir.Value) (all reg) {
	width := s.MaskWidth(mask)
	if s.AVX512 || width == 2 {
		width = 1
	}
	sh := s.ShapeFor(mask.Type.Lanes(), width)
	name := map[int]string{1: "vpmovmskb", 4: "vmovmskps", 8: "vmovmskpd"}[width]
	for i, part := range s.exactMask(mask, width) {
		bits := s.op(cpu.Either(s.AVX512, "kmov"+maskLetter(sh.Lanes)+".out", name), sh.Size(), part)
		if i > 0 {
			bits = s.overwriting("or", 8, 0, all, s.overwriting("shl#", 8, int64(i*sh.Lanes), bits))
		}
		all = bits
	}
	return all
}
