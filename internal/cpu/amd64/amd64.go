// Package amd64 is the selector and the encoder for x86-64 with AVX2 or
// AVX-512. It builds on any host.
package amd64

import (
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// An ISA is a level of x86-64.
type ISA struct {
	// AVX512 adds to x86-64-v3 what Ice Lake and Zen 4 have: AVX-512 F, CD, BW,
	// DQ, VL, VBMI, VBMI2, VNNI, BITALG and VPOPCNTDQ.
	AVX512 bool
	// FastGather says that the gather instructions beat loading lane by lane.
	FastGather bool
}

var (
	generalRegisters = []uint8{1, 3, 6, 7, 8, 9, 10, 11, 12, 13, 14, 5, 2}
	maskRegisters    = []uint8{1, 2, 3, 4, 5, 6, 7} // k0 cannot be a write mask
	vectorRegisters  = cpu.FirstRegisters(32)
)

// Registers lists the registers that may be allocated.
func (isa ISA) Registers(class cpu.Class) []uint8 {
	switch {
	case class == cpu.General:
		return generalRegisters
	case class == cpu.Mask && isa.AVX512:
		return maskRegisters
	case class == cpu.Mask:
		return nil
	case isa.AVX512:
		return vectorRegisters
	}
	return vectorRegisters[:16]
}

// VectorBytes returns the size of the widest register.
func (isa ISA) VectorBytes() int {
	if isa.AVX512 {
		return 64
	}
	return 32
}

// Selects reports whether the selector takes op as it is. The rest must first
// be written in terms of operations that it does take.
func (isa ISA) Selects(op *ir.Op) bool {
	switch op.Code {
	case ir.Convert, ir.RawConvert:
		return isa.converts(op.Code, op.Args[0].Type, op.Result().Type)
	case ir.Load, ir.Store:
		return op.Mask() == nil || isa.AVX512 || op.AccessType().Size() >= 4
	case ir.Gather:
		return (isa.FastGather || !op.Mask().IsInt(1)) && op.AccessType().Size() >= 4
	case ir.Scatter:
		return isa.AVX512 && op.AccessType().Size() >= 4
	case ir.Dot:
		x, y := op.Args[0].Type, op.Args[1].Type
		return x.Size() == 2 || isa.AVX512 && x.IsSigned() != y.IsSigned()
	case ir.Lookup:
		t := op.Args[1].Type
		return isa.AVX512 || len(op.Args) == 2 && (t.Size() == 4 || t.Size() == 1 && t.Lanes() == 16)
	case ir.Saturate:
		return op.Args[0].Type.Size() <= 4
	case ir.Compress:
		return isa.AVX512
	case ir.EstimateRoot:
		return isa.AVX512 && op.Result().Type.Elem() == ir.F32
	case ir.LeadingZeros:
		return !op.Args[0].Type.IsVector() || isa.has(integerInstruction(op.Code, op.Args[0].Type))
	case ir.TrailingZeros:
		return !op.Args[0].Type.IsVector()
	case ir.PopCount, ir.ByteSwap:
		return true
	}
	if !op.Code.IsArithmetic() || !op.Args[0].Type.IsVector() || !op.Args[0].Type.IsInt() {
		return !op.Code.IsOptional()
	}
	t := op.Args[0].Type
	switch op.Code {
	case ir.Div, ir.Rem:
		return false
	case ir.Mul:
		return t.Size() > 1
	case ir.MulHi:
		return t.Size() == 2 || t.Size() == 4
	case ir.Shl, ir.Shr:
		return isa.shifts(op)
	case ir.Min, ir.Max:
		return isa.has(integerInstruction(op.Code, t))
	}
	return !op.Code.IsOptional()
}

func (isa ISA) has(name string) bool {
	f := instructions().byName[name]
	return f != nil && (f.vex || isa.AVX512)
}

func (isa ISA) converts(code ir.Code, from, to ir.Type) bool {
	switch {
	case from.IsFloat() == to.IsFloat():
		return true
	case from.IsFloat() && code == ir.Convert:
		return false
	case !from.IsVector():
		return from != ir.U64
	}
	return isa.has(conversions[[2]ir.Type{from.Elem(), to.Elem()}])
}

func (isa ISA) shifts(op *ir.Op) bool {
	t, count := op.Args[0].Type, op.Args[1]
	if t.Size() == 1 {
		return count.IsConst() && shiftFamily(op) != "vpsra"
	}
	if count.IsConst() || count.Is(ir.Splat) {
		return isa.has(shiftFamily(op) + suffix(t))
	}
	return isa.has(shiftFamily(op) + "v" + suffix(t))
}
