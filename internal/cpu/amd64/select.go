package amd64

// This file holds what the selector's parts share: layouts, constants and
// ways to emit an instruction.

import (
	"bytes"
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

// A shape is how a vector, or a scalar float, is cut into registers.
type shape struct {
	parts int
	lanes int // in each part
	bytes int // in each part
}

// size returns the size of the instructions that work on a part.
func (sh shape) size() int { return max(sh.bytes, 16) }

func (s *selector) shapeFor(lanes, laneBytes int) shape {
	perPart := min(lanes, s.vectorBytes()/laneBytes)
	return shape{lanes / perPart, perPart, perPart * laneBytes}
}

func (s *selector) shapeOf(t ir.Type) shape { return s.shapeFor(t.Lanes(), t.Size()) }

func isMask(t ir.Type) bool { return t.IsBool() && t.IsVector() }

func isGeneral(t ir.Type) bool { return !t.IsVector() && !t.IsFloat() }

func (s *selector) Layout(v *ir.Value) (class cpu.Class, parts, bytes int) {
	t := v.Type
	switch {
	case isGeneral(t):
		return cpu.General, 1, 8
	case !isMask(t):
		return cpu.Vector, s.shapeOf(t).parts, s.shapeOf(t).bytes
	}
	sh := s.shapeFor(t.Lanes(), s.MaskWidth(v))
	if s.AVX512 {
		return cpu.Mask, sh.parts, 8
	}
	return cpu.Vector, sh.parts, sh.size()
}

func (s *selector) As(v, like *ir.Value) []reg {
	if isMask(v.Type) {
		return s.mask(v, s.MaskWidth(like))
	}
	return s.parts(v)
}

// parts returns the registers of anything but a mask.
func (s *selector) parts(v *ir.Value) []reg {
	switch {
	case !v.IsConst():
		return s.Bound(v)
	case isGeneral(v.Type):
		return []reg{s.immediate(int64(v.Bits))}
	}
	sh := s.shapeOf(v.Type)
	return slices.Repeat([]reg{s.repeated(v.Bits, v.Type.Size(), sh.bytes)}, sh.parts)
}

func (s *selector) one(v *ir.Value) reg { return s.parts(v)[0] }

func (s *selector) immediate(n int64) reg {
	if n != int64(int32(n)) {
		return s.Constant(cpu.General, cpu.Word(uint64(n)))
	}
	return s.withImm("mov#", 8, n)
}

// repeated returns a vector with the same bits in each lane.
func (s *selector) repeated(bits uint64, laneBytes, size int) reg {
	return s.Constant(cpu.Vector, bytes.Repeat(cpu.Word(bits)[:laneBytes], size/laneBytes))
}

// tabulated returns a vector of at least 16 bytes whose lane l is lane(l).
func (s *selector) tabulated(laneBytes, lanes int, lane func(l int) int64) reg {
	data := make([]byte, max(16, lanes*laneBytes))
	for l := range lanes {
		copy(data[l*laneBytes:], cpu.Word(uint64(lane(l)))[:laneBytes])
	}
	return s.Constant(cpu.Vector, data)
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

func (s *selector) Select(op *ir.Op) {
	if cpu.IsAddressed(op) {
		s.access(op)
		return
	}
	v, t := op.Result(), op.Result().Type
	switch {
	case op.Code == ir.Convert || op.Code == ir.RawConvert || op.Code == ir.Bitcast || op.Code == ir.PointerBits:
		s.Bind(v, s.convert(op)...)
	case op.Code == ir.Splat || op.Code == ir.Ramp || op.Code == ir.First || op.Code == ir.Shuffle || op.Code == ir.Insert:
		s.Bind(v, s.rearrange(op)...)
	case isMask(t):
		s.Bind(v, s.maskOp(op)...)
	case isGeneral(t):
		s.Bind(v, s.general(op))
	case op.Code == ir.Select:
		s.Bind(v, s.blend(op)...)
	case t.IsFloat():
		s.Bind(v, s.float(op)...)
	default:
		s.Bind(v, s.integer(op)...)
	}
}

// each returns the registers that part emits for each of n parts.
func each(n int, part func(i int) reg) []reg {
	regs := make([]reg, n)
	for i := range regs {
		regs[i] = part(i)
	}
	return regs
}

// partwise applies an instruction to the matching parts of its operands.
func (s *selector) partwise(name string, size int, imm int64, operands ...[]reg) []reg {
	return each(len(operands[0]), func(i int) reg {
		var srcs [3]reg
		for k, parts := range operands {
			srcs[k] = parts[i]
		}
		return s.withImm(name, size, imm, srcs[:]...)
	})
}

// near reports whether v comes from an operation that may be merged into its user.
func (s *selector) near(v *ir.Value, code ir.Code) bool { return v.Is(code) && s.IsNear(v) }
