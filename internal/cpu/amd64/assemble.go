package amd64

// This file turns a row of the table and its operands into bytes, following
// chapter 2 of volume 2 of Intel's manual.

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/weft-go/weft/internal/cpu"
)

// The general registers that the allocator does not hand out.
const (
	rax   = 0 // scratch within one instruction, and the status
	rsp   = 4
	frame = 15

	rdx = 2 // allocated, but division borrows it
)

const noIndex = 0xff

// An operand is a physical register, or memory if area is set.
type operand struct {
	reg   uint8 // or the base
	area  cpu.Area
	index uint8
	scale uint8
	disp  int32
}

func register(n uint8) operand { return operand{reg: n} }

func inFrame(offset int) operand {
	return operand{area: cpu.InFrame, reg: frame, index: noIndex, disp: int32(offset)}
}

func (o operand) isMemory() bool { return o.area != 0 }

// uses reports whether o reads the general register n.
func (o operand) uses(n uint8) bool {
	return o.area != cpu.InPool && (o.reg == n || o.isMemory() && o.index == n)
}

// An instruction is a row with its operands.
type instruction struct {
	*form
	size     int // in bytes: of the operands, or of the vector
	operands []operand
	imm      int64
	cond     byte  // added to the opcode
	mask     uint8 // an opmask register
	zeroing  bool
}

type assembler struct{ cpu.Text }

// A poolUse is the label of a displacement in the constants, which is relative to the end of its instruction.
type poolUse struct{ end int }

func (a *assembler) bytes(b ...byte) { a.Code = append(a.Code, b...) }

func (a *assembler) word(n int32) { a.Code = binary.LittleEndian.AppendUint32(a.Code, uint32(n)) }

func (a *assembler) patch(at, n int) { binary.LittleEndian.PutUint32(a.Code[at:], uint32(n)) }

// fields are an instruction's operands by where they are encoded.
type fields struct {
	reg, vvvv uint8
	rm        operand
	immBytes  int
}

func (in *instruction) sort() fields {
	f, operands := fields{reg: in.extension}, in.operands
	for _, letter := range in.fields {
		switch letter {
		case 'I':
			f.immBytes = 1
			continue
		case 'D':
			f.immBytes = min(in.size, 4)
			continue
		case 'G', 'V', 'K':
			f.reg = operands[0].reg
		case 'B', 'H', 'J':
			f.vvvv = operands[0].reg
		case 'L':
			f.immBytes, in.imm = 1, int64(operands[0].reg)<<4
		default:
			f.rm = operands[0]
		}
		operands = operands[1:]
	}
	return f
}

func (a *assembler) assemble(in instruction) {
	f := in.sort()
	length := in.length
	if length == 0 {
		length = in.size
	}
	highRM := f.rm.reg >= 16 || f.rm.isMemory() && f.rm.index != noIndex && f.rm.index >= 16
	dispUnit := 1
	switch {
	case !in.vex && !in.evex:
		a.legacyPrefix(&in, &f)
	case in.vex && length < 64 && in.mask == 0 && f.reg < 16 && f.vvvv < 16 && !highRM:
		a.vexPrefix(&in, &f, length)
	case in.evex:
		a.evexPrefix(&in, &f, length)
		dispUnit = in.memoryBytes(in.size)
	default:
		panic("amd64: " + in.name + " has no EVEX form")
	}
	a.modRM(f.reg, f.rm, dispUnit)
	at := len(a.Code) - 4
	for k := range f.immBytes {
		a.bytes(byte(in.imm >> (8 * k)))
	}
	if f.rm.area == cpu.InPool {
		a.Refs = append(a.Refs, cpu.Ref{At: at, Label: poolUse{len(a.Code)}})
	}
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (in *instruction) wBit(evex bool) byte {
	return bit(in.w == wSet || in.w == wUnderEVEX && evex || in.w == wBySize && in.size == 8)
}

// rxb returns the fourth bits of the register numbers, as in a REX prefix.
func (f *fields) rxb() byte {
	x := f.rm.isMemory() && f.rm.index != noIndex && f.rm.index&8 != 0
	return f.reg>>3&1<<2 | bit(x)<<1 | f.rm.reg>>3&1
}

func (a *assembler) legacyPrefix(in *instruction, f *fields) {
	opcode := in.opcode + in.cond
	switch {
	case in.size == 1 && in.opMap == 0: // the byte form lies just below
		opcode--
	case opcode == 0x81 && in.imm == int64(int8(in.imm)), opcode == 0x69 && in.imm == int64(int8(in.imm)):
		opcode, f.immBytes = opcode+2, 1
	}
	if in.size == 2 {
		a.bytes(0x66)
	}
	if in.prefix != 0 {
		a.bytes([]byte{0, 0x66, 0xF3, 0xF2}[in.prefix])
	}
	// Without a prefix, byte registers 4 to 7 are AH to BH.
	if rex := bit(in.size == 8)<<3 | f.rxb(); rex != 0 || in.size == 1 || in.memory == "1" {
		a.bytes(0x40 | rex)
	}
	if in.opMap != 0 {
		a.bytes(0x0F)
	}
	a.bytes(opcode)
}

func (a *assembler) vexPrefix(in *instruction, f *fields, length int) {
	last := ^f.vvvv&15<<3 | bit(length == 32)<<2 | in.prefix
	if w := in.wBit(false); w == 0 && in.opMap == 1 && f.rxb()&3 == 0 {
		a.bytes(0xC5, ^f.rxb()&4<<5|last, in.opcode)
	} else {
		a.bytes(0xC4, ^f.rxb()<<5|in.opMap, w<<7|last, in.opcode)
	}
}

func (a *assembler) evexPrefix(in *instruction, f *fields, length int) {
	rxb, vHigh := f.rxb(), f.vvvv>>4
	if !f.rm.isMemory() {
		rxb |= f.rm.reg >> 4 << 1
	} else if in.hasVectorIndex() {
		vHigh = f.rm.index >> 4
	}
	a.bytes(0x62,
		^rxb<<5|^f.reg&16|in.opMap,
		in.wBit(true)<<7|^f.vvvv&15<<3|4|in.prefix,
		bit(in.zeroing)<<7|byte(bits.Len(uint(length))-5)<<5|^vHigh&1<<3|in.mask,
		in.opcode)
}

func (f *form) hasVectorIndex() bool {
	return strings.HasPrefix(f.name, "vgather") || strings.HasPrefix(f.name, "vscatter")
}

// modRM counts a one-byte displacement in the given unit, as EVEX does.
func (a *assembler) modRM(reg uint8, rm operand, dispUnit int) {
	reg = reg & 7 << 3
	switch {
	case !rm.isMemory():
		a.bytes(0xC0 | reg | rm.reg&7)
		return
	case rm.area == cpu.InPool:
		a.bytes(reg | 5)
		a.word(rm.disp)
		return
	}
	short := rm.disp / int32(dispUnit)
	mod := byte(0x80)
	if rm.disp == 0 && rm.reg&7 != 5 {
		mod = 0
	} else if rm.disp%int32(dispUnit) == 0 && short == int32(int8(short)) {
		mod = 0x40
	}
	switch {
	case rm.index != noIndex:
		a.bytes(mod|reg|4, byte(bits.TrailingZeros8(rm.scale))<<6|rm.index&7<<3|rm.reg&7)
	case rm.reg&7 == rsp:
		a.bytes(mod|reg|4, 0x24)
	default:
		a.bytes(mod | reg | rm.reg&7)
	}
	switch mod {
	case 0x40:
		a.bytes(byte(short))
	case 0x80:
		a.word(rm.disp)
	}
}

// The no-ops that Intel's manual recommends, by length.
var nops = [...]string{
	1: "\x90", 2: "\x66\x90", 3: "\x0f\x1f\x00", 4: "\x0f\x1f\x40\x00", 5: "\x0f\x1f\x44\x00\x00",
	6: "\x66\x0f\x1f\x44\x00\x00", 7: "\x0f\x1f\x80\x00\x00\x00\x00", 8: "\x0f\x1f\x84\x00\x00\x00\x00\x00",
	9: "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

func (a *assembler) Align(to int) {
	for gap := -len(a.Code) & (to - 1); gap > 0; gap = -len(a.Code) & (to - 1) {
		a.Code = append(a.Code, nops[min(gap, len(nops)-1)]...)
	}
}
