// Package arm64 is the selector and the encoder for Armv8.0 with NEON. It
// builds on any host.
package arm64

import (
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// ISA is the instruction set.
type ISA struct{}

// The general registers that the allocator does not hand out. It also leaves
// alone X18, which is the system's; X28, from which Go's signal handler takes
// the goroutine; the frame pointer X29; and the return address in X30.
const (
	scratch      = 16 // within one instruction
	scratchIndex = 17
	pool         = 25
	frame        = 26
)

var registers = map[cpu.Class][]uint8{
	cpu.General: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 27},
	cpu.Vector:  cpu.FirstRegisters(32),
}

// Registers lists the registers that may be allocated.
func (ISA) Registers(class cpu.Class) []uint8 { return registers[class] }

const vectorBytes = 16

// VectorBytes returns the size of a vector register.
func (ISA) VectorBytes() int { return vectorBytes }

// Selects reports whether the selector takes op as it is. The rest must first
// be written in terms of operations that it does take.
func (ISA) Selects(op *ir.Op) bool {
	switch op.Code {
	case ir.Load, ir.Store:
		return op.Mask() == nil
	case ir.Gather, ir.Scatter, ir.Compress, ir.EstimateRoot, ir.Saturate:
		return false
	case ir.Lookup:
		return len(op.Args) == 2 && op.Args[1].Type.Size() == 1
	case ir.Dot:
		t := op.Args[0].Type
		return t == op.Args[1].Type && t.Lanes()*t.Size() >= vectorBytes
	case ir.Convert:
		from, to := op.Args[0].Type, op.Result().Type
		roundsTwice := from.IsVector() && from.IsInt() && from.Size() == 8 && to.Elem() == ir.F32
		return !roundsTwice && (!from.IsFloat() || to.Size() >= 4)
	case ir.Div, ir.Rem, ir.TrailingZeros:
		return !op.Args[0].Type.IsVector() || op.Args[0].Type.IsFloat()
	case ir.Min, ir.Max, ir.MulHi, ir.LeadingZeros:
		t := op.Args[0].Type
		return !t.IsVector() || t.IsFloat() || t.Size() < 8
	case ir.PopCount, ir.ByteSwap:
		return true
	}
	return !op.Code.IsOptional()
}
