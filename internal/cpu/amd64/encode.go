package amd64

import (
	"encoding/binary"
	"slices"

	"github.com/weft-go/weft/internal/cpu"
)

// The conditions of jcc, setcc and cmovcc. The opposite of c is c^1.
const (
	below      = 0x2
	aboveEqual = 0x3
	equal      = 0x4
	notEqual   = 0x5
	belowEqual = 0x6
	above      = 0x7
	parity     = 0xA
	less       = 0xC
	lessEqual  = 0xE
	greater    = 0xF
	notLess    = less ^ 1
	// After a float comparison, which sets the parity flag for NaN.
	equalAndOrdered = 0x10
	unequalOrNaN    = equalAndOrdered ^ 1

	vzeroupper  = "\xc5\xf8\x77"
	sfence      = "\x0f\xae\xf8"
	returnNear  = 0xC3
	jumpShort   = 0xEB
	jumpNear    = 0xE9
	loadAddress = "\x48\x8d\x05" // lea rax, [rip+...]
)

type encoder struct {
	assembler
	*table
	streams map[*cpu.Func]bool // some store bypasses the cache
	isWide  bool               // some register has more than 16 bytes
}

// Encode returns the machine code of p.
func (ISA) Encode(p *cpu.Program) *cpu.Image {
	e := &encoder{table: instructions(), streams: map[*cpu.Func]bool{}}
	streaming := e.form("vmovntps").id
	for _, f := range p.Funcs {
		e.streams[f] = f.Contains(func(in *cpu.Inst) bool { return in.Kind == cpu.Machine && in.Form == streaming })
		e.isWide = e.isWide || f.Contains(func(in *cpu.Inst) bool { return in.Size > 16 || f.Regs[in.Dst].Bytes > 16 })
	}
	return cpu.Assemble(p, &e.Text, e)
}

func (e *encoder) Link() {
	for _, ref := range e.Refs {
		if use, ok := ref.Label.(poolUse); ok {
			e.patch(ref.At, len(e.Code)+int(int32(binary.LittleEndian.Uint32(e.Code[ref.At:])))-use.end)
		} else {
			e.patch(ref.At, e.Labels[ref.Label]-(ref.At+4))
		}
	}
}

func (e *encoder) Encode(insts []cpu.Inst) int {
	switch in := &insts[0]; in.Kind {
	case cpu.Machine:
		e.machine(in)
	case cpu.Move:
		info := e.Func.Regs[in.Dst]
		e.copy(info.Class, info.Bytes, e.reg(in.Dst), e.reg(in.Src[0]))
	case cpu.Load:
		e.copy(e.Func.Regs[in.Dst].Class, int(in.Size), e.reg(in.Dst), e.mem(in.Mem))
	case cpu.Store:
		e.copy(e.Func.Regs[in.Src[0]].Class, int(in.Size), e.mem(in.Mem), e.reg(in.Src[0]))
	case cpu.Address:
		e.emit("lea", 8, e.reg(in.Dst), e.mem(in.Mem))
	}
	return 1
}

func (e *encoder) reg(r cpu.Reg) operand { return register(e.Physical(r)) }

func (e *encoder) mem(m cpu.Mem) operand {
	o := operand{area: m.Area, index: noIndex, scale: max(m.Scale, 1), disp: m.Disp}
	switch m.Area {
	case cpu.InFrame:
		o.reg = frame
	case cpu.InHeap:
		o.reg = e.Physical(m.Base)
	}
	if m.Index != 0 {
		o.index = e.Physical(m.Index)
	}
	return o
}

func (e *encoder) emit(name string, size int, operands ...operand) {
	e.emitImm(name, size, 0, operands...)
}

func (e *encoder) emitImm(name string, size int, imm int64, operands ...operand) {
	e.assemble(instruction{form: e.form(name), size: size, imm: imm, operands: operands})
}

// machine lists an instruction's operands for its row, or for its expansion.
func (e *encoder) machine(in *cpu.Inst) {
	out := instruction{form: e.forms[in.Form], size: int(in.Size), imm: in.Imm, operands: make([]operand, 0, 4)}
	if in.Dst != 0 {
		out.operands = append(out.operands, e.reg(in.Dst))
	}
	hasMem := in.Mem.Area != 0
	for _, r := range in.Src {
		if r != 0 {
			out.operands = append(out.operands, e.reg(r))
		} else if hasMem {
			out.operands, hasMem = append(out.operands, e.mem(in.Mem)), false
		}
	}
	if in.Mask != 0 {
		out.mask, out.zeroing = e.Physical(in.Mask), in.Dst != 0 && slices.Contains(zeroMasked, out.name)
	}
	if out.expand != nil {
		out.expand(e, out)
	} else {
		e.assemble(out)
	}
}

// Under a mask, these clear the lanes that are off; the others merge or blend.
var zeroMasked = []string{"vmovdqu8", "vmovdqu16", "vmovdqu32", "vmovdqu64", "vpcompressb", "vpcompressw", "vpcompressd", "vpcompressq"}

// copy moves bytes between two registers, or a register and memory.
func (e *encoder) copy(class cpu.Class, bytes int, dst, src operand) {
	if dst == src {
		return
	}
	name, size, isMove := "", max(bytes, 16), !dst.isMemory() && !src.isMemory()
	switch {
	case class == cpu.Mask:
		name = "kmovq"
	case class == cpu.General && isMove:
		name, size = "mov", 8
	case class == cpu.General && bytes < 4 && src.isMemory():
		name, size = zeroExtensions[bytes], 4
	case class == cpu.General:
		name, size = "mov", bytes
	case isMove || bytes >= 16:
		name = "vmovups"
	case bytes == 2 && dst.isMemory():
		e.emit("vpextrw", size, dst, src)
		return
	default:
		name = map[int]string{2: "vpbroadcastw", 4: "vmovss", 8: "vmovsd"}[bytes]
	}
	if dst.isMemory() {
		name += ".store"
	}
	e.emit(name, size, dst, src)
}

var (
	zeroExtensions = [...]string{1: "movzx.1", 2: "movzx.2", 4: "mov"}
	signExtensions = [...]string{1: "movsx.1", 2: "movsx.2", 4: "movsxd"}
)

func (e *encoder) refer(label cpu.Label) {
	e.Refer(label)
	e.word(0)
}

func (e *encoder) Jump(cond int64, label cpu.Label) {
	switch cond {
	case unequalOrNaN:
		e.Jump(notEqual, label)
		e.Jump(parity, label)
		return
	case equalAndOrdered:
		const nearBranch = 6 // bytes
		e.bytes(0x70+parity, nearBranch, 0x0F, 0x80+equal)
		e.refer(label)
		return
	}
	if to, known := e.Labels[label]; known && len(e.Code)+2-to <= 128 {
		e.bytes(cpu.Either(cond == cpu.Always, jumpShort, 0x70+byte(cond)), byte(to-len(e.Code)-2))
		return
	}
	if cond == cpu.Always {
		e.bytes(jumpNear)
	} else {
		e.bytes(0x0F, 0x80+byte(cond))
	}
	e.refer(label)
}

func (e *encoder) SaveAddress(offset int, label cpu.Label) {
	e.bytes([]byte(loadAddress)...)
	e.refer(label)
	e.copy(cpu.General, 8, inFrame(offset), register(rax))
}

func (e *encoder) JumpThrough(offset int) {
	e.bytes(0x41, 0xFF) // jmp [frame+...]
	e.modRM(4, inFrame(offset), 1)
}

func (e *encoder) SaveDetail(offset int, d cpu.Detail) {
	if d.Reg != 0 {
		e.copy(e.Func.Regs[d.Reg].Class, 8, inFrame(offset), e.reg(d.Reg))
		return
	}
	e.copy(cpu.General, 8, register(rax), e.mem(d.Mem))
	e.copy(cpu.General, 8, inFrame(offset), register(rax))
}

func (e *encoder) Enter() {}

func (e *encoder) Flush() {
	if e.streams[e.Func] {
		e.bytes([]byte(sfence)...)
	}
}

func (e *encoder) Leave(status int) {
	e.emitImm("mov#", 4, int64(status), register(rax))
	if e.isWide {
		e.bytes([]byte(vzeroupper)...) // or Go's SSE code would run slowly
	}
	e.bytes(returnNear)
}
