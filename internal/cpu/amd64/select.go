package amd64

// This file holds what the selector's parts share: ways to emit an instruction.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

type reg = cpu.Reg

type selector struct {
	*cpu.Lowering
	ISA
	table *table
}

// NewSelector returns the selector for one function.
func (isa ISA) NewSelector(l *cpu.Lowering) cpu.Selector { return &selector{l, isa, instructions()} }

func (s *selector) Immediate(n int64) reg {
	if n != int64(int32(n)) {
		return s.Constant(cpu.General, cpu.Word(uint64(n)))
	}
	return s.withImm("mov#", cpu.Either(n < 0, 8, 4), n)
}

// sizeLetter returns b, w, d or q.
func sizeLetter(bytes int) string { return integers[bits.TrailingZeros(uint(bytes))].suffix }

// suffix returns the end of the names of instructions on t.
func suffix(t ir.Type) string {
	switch {
	case !t.IsFloat():
		return sizeLetter(t.Size())
	case t.IsVector():
		return packedFloats[t.Size()/8].suffix
	}
	return scalarFloats[t.Size()/8].suffix
}

// inst returns the instruction Dst = name(srcs), and lets it read from memory
// the source that its row allows.
func (s *selector) inst(name string, size int, srcs ...reg) cpu.Inst {
	f := s.table.form(name)
	in := cpu.Inst{Form: f.id, Size: uint8(size), FoldSize: uint8(f.memoryBytes(size))}
	copy(in.Src[:], srcs)
	rm := slices.IndexFunc(f.fields, func(field byte) bool { return field == 'E' || field == 'W' || field == 'R' })
	switch {
	case in.FoldSize == 0 || rm < 1:
	case f.commutes:
		in.Foldable = 0b11
	default:
		in.Foldable = 1 << (rm - 1)
	}
	return in
}

// define emits in with a new destination, of the class that its row says.
func (s *selector) define(in cpu.Inst) reg {
	class, bytes := cpu.General, 8
	if fields := s.table.forms[in.Form].fields; len(fields) > 0 {
		switch fields[0] {
		case 'V', 'H', 'W':
			class, bytes = cpu.Vector, max(int(in.Size), 16)
		case 'K':
			class = cpu.Mask
		}
	}
	in.Dst = s.NewReg(class, bytes)
	return s.Emit(in)
}

func (s *selector) op(name string, size int, srcs ...reg) reg {
	return s.define(s.inst(name, size, srcs...))
}

func (s *selector) withImm(name string, size int, imm int64, srcs ...reg) reg {
	in := s.inst(name, size, srcs...)
	in.Imm = imm
	return s.define(in)
}

// setFlags emits a comparison, which has no destination.
func (s *selector) setFlags(name string, size int, imm int64, srcs ...reg) {
	in := s.inst(name, size, srcs...)
	in.Imm, in.Traits, in.Foldable = imm, cpu.SetsFlags, in.Foldable<<1
	if name == "cmp#" || name == "test#" {
		in.Foldable = 1
	}
	s.Emit(in)
}

// partwise applies an instruction to the matching parts of its operands.
func (s *selector) partwise(name string, size int, imm int64, operands ...[]reg) []reg {
	return cpu.Partwise(operands, func(srcs [3]reg) reg { return s.withImm(name, size, imm, srcs[:]...) })
}
