package arm64

// This file holds the ways to emit an instruction, and selects loads and stores.

import (
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

type reg = cpu.Reg

type selector struct {
	*cpu.Lowering
	table *table
}

// NewSelector returns the selector for one function.
func (ISA) NewSelector(l *cpu.Lowering) cpu.Selector { return &selector{l, instructions()} }

// emit gives the instruction a destination if its row has one.
func (s *selector) emit(traits cpu.Traits, name string, size int, imm int64, srcs ...reg) reg {
	f := s.table.form(name)
	in := cpu.Inst{Traits: traits, Form: f.id, Size: uint8(size), Imm: imm}
	copy(in.Src[:], srcs)
	if first := f.operands[0]; first[1] == 'd' && strings.Contains("RWX", first[:1]) {
		in.Dst = s.NewReg(cpu.General, 8)
	} else if first[1] == 'd' {
		in.Dst = s.NewReg(cpu.Vector, vectorBytes)
	}
	return s.Emit(in)
}

func (s *selector) op(name string, size int, srcs ...reg) reg {
	return s.emit(0, name, size, 0, srcs...)
}

func (s *selector) withImm(name string, size int, imm int64, srcs ...reg) reg {
	return s.emit(0, name, size, imm, srcs...)
}

// accumulates marks an instruction that overwrites its first source.
const accumulates = cpu.Destructive | cpu.EarlyClobber

// onto emits an instruction that overwrites its first source.
func (s *selector) onto(name string, size int, imm int64, srcs ...reg) reg {
	return s.emit(accumulates, name, size, imm, srcs...)
}

// partwise applies an instruction to the matching parts of its operands.
func (s *selector) partwise(name string, size int, imm int64, operands ...[]reg) []reg {
	return cpu.Partwise(operands, func(srcs [3]reg) reg { return s.withImm(name, size, imm, srcs[:]...) })
}

// partwiseOnto is partwise for an instruction that overwrites its first source.
func (s *selector) partwiseOnto(name string, size int, imm int64, operands ...[]reg) []reg {
	return cpu.Partwise(operands, func(srcs [3]reg) reg { return s.onto(name, size, imm, srcs[:]...) })
}

// apply is partwise on the arguments of op.
func (s *selector) apply(name string, op *ir.Op) []reg {
	operands := make([][]reg, len(op.Args))
	for k, v := range op.Args {
		operands[k] = s.Parts(v)
	}
	return s.partwise(name, op.Args[0].Type.Size(), 0, operands...)
}

// sign returns the letter by which instructions on t start or end.
func sign(t ir.Type) string { return cpu.Either(t.IsSigned(), "s", "u") }

// sized returns the name of the row for one size.
func sized(family string, bytes int) string { return family + strconv.Itoa(bytes) }

func (s *selector) Immediate(n int64) reg {
	if n < -1<<16 || n >= 1<<16 {
		return s.Constant(cpu.General, cpu.Word(uint64(n)))
	}
	return s.withImm(cpu.Either(n < 0, "mov#.inverted", "mov#"), 8, n)
}

// Access adds the index to the base first, unless one instruction can do it all.
func (s *selector) Access(op *ir.Op) []reg {
	mem := s.Address(op.Args[0], op.Args[1])
	switch op.Code {
	case ir.CompareSwap:
		size := op.Result().Type.Size()
		return []reg{s.emit(cpu.WritesMemory|cpu.EarlyClobber, sized("ldaxr.", size), size, 0, s.AddressOf(mem), s.One(op.Args[2]), s.One(op.Args[3]))}
	case ir.Prefetch:
		s.Emit(cpu.Inst{Traits: cpu.WritesMemory, Mem: s.Plain(mem)})
		return nil
	}
	if sh := s.ShapeOf(op.AccessType()); sh.Parts > 1 || !(transfer{size: sh.Bytes}).indexes(mem) {
		mem = s.Plain(mem)
	}
	if op.Code == ir.Load {
		return s.LoadParts(op.AccessType(), mem)
	}
	s.StoreParts(mem, op.Stored())
	return nil
}
