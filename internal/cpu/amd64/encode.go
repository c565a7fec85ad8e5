package amd64

import (
	"encoding/binary"
	"slices"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/native"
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

	always      = -1
	loopAlign   = 32
	vzeroupper  = "\xc5\xf8\x77"
	sfence      = "\x0f\xae\xf8"
	returnNear  = 0xC3
	jumpNear    = 0xE9
	loadAddress = "\x48\x8d\x05" // lea rax, [rip+...]
)

type encoder struct {
	assembler
	*table
	f       *cpu.Func
	streams bool // some store bypasses the cache

	labels map[any]int // a block, an exit or a task's number, to its offset
	uses   []labelUse
}

type labelUse struct {
	at    int
	label any
}

// Encode returns the machine code of p.
func (ISA) Encode(p *cpu.Program) *cpu.Image {
	e := &encoder{table: instructions(), labels: map[any]int{}}
	for _, f := range p.Funcs {
		for _, b := range f.Blocks {
			e.streams = e.streams || slices.ContainsFunc(b.Insts, func(in cpu.Inst) bool { return e.forms[in.Form].name == "vmovntps" })
		}
	}
	image := &cpu.Image{}
	for i, f := range p.Funcs {
		e.align(16)
		image.Entries = append(image.Entries, len(e.code))
		if i > 0 { // a worker enters here, and the host part just after
			e.saveAddress(cpu.FrameTaskReturn, p.Exits[cpu.Done])
			e.labels[int64(i-1)] = len(e.code)
		}
		e.function(f, i > 0)
	}
	e.labels[p.Exits[cpu.Done]] = len(e.code)
	e.leave(int(cpu.Done))
	for _, use := range e.uses {
		e.patch(use.at, e.labels[use.label]-(use.at+4))
	}

	image.TextSize = len(e.code)
	e.align(native.FrameAlign)
	for _, use := range e.poolUses {
		e.patch(use.at, len(e.code)+int(int32(binary.LittleEndian.Uint32(e.code[use.at:])))-use.end)
	}
	image.Bytes = slices.Concat(e.code, p.Pool, make([]byte, native.FrameAlign)) // a wide instruction may read past a narrow constant
	return image
}

func (e *encoder) function(f *cpu.Func, isTask bool) {
	e.f = f
	var traps []*cpu.Exit
	for _, b := range f.Blocks {
		if b.HotLoop {
			e.align(loopAlign)
		}
		e.labels[b] = len(e.code)
		for i := range b.Insts {
			in := &b.Insts[i]
			if e.inst(in, isTask); in.Kind == cpu.Trap {
				traps = append(traps, in.Exit)
			}
		}
	}
	for _, exit := range traps {
		if _, done := e.labels[exit]; !done {
			e.labels[exit] = len(e.code)
			e.report(exit)
		}
	}
}

func (e *encoder) inst(in *cpu.Inst, isTask bool) {
	switch in.Kind {
	case cpu.Machine:
		e.machine(in)
	case cpu.Move:
		info := e.f.Regs[in.Dst]
		e.copy(info.Class, info.Bytes, e.reg(in.Dst), e.reg(in.Src[0]))
	case cpu.Load:
		e.copy(e.f.Regs[in.Dst].Class, int(in.Size), e.reg(in.Dst), e.mem(in.Mem))
	case cpu.Store:
		e.copy(e.f.Regs[in.Src[0]].Class, int(in.Size), e.mem(in.Mem), e.reg(in.Src[0]))
	case cpu.Address:
		e.emit("lea", 8, e.reg(in.Dst), e.mem(in.Mem))
	case cpu.Jump:
		e.jump(always, in.Target)
	case cpu.Branch:
		e.jump(in.Imm, in.Target)
	case cpu.Trap:
		e.jump(in.Imm, in.Exit)
	case cpu.Suspend:
		e.saveAddress(cpu.FrameResume, in)
		e.leave(in.Exit.Number)
		e.labels[in] = len(e.code)
	case cpu.Call:
		e.saveAddress(cpu.FrameTaskReturn, in)
		e.jump(always, in.Imm)
		e.labels[in] = len(e.code)
	case cpu.Return:
		if isTask {
			e.bytes(0x41, 0xFF) // jmp [frame+...]
			e.modRM(4, inFrame(cpu.FrameTaskReturn), 1)
		} else {
			e.leave(int(cpu.Done))
		}
	}
}

func (e *encoder) reg(r cpu.Reg) operand { return register(e.f.Regs[r].Physical) }

func (e *encoder) mem(m cpu.Mem) operand {
	o := operand{area: m.Area, index: noIndex, scale: max(m.Scale, 1), disp: m.Disp}
	switch m.Area {
	case cpu.InFrame:
		o.reg = frame
	case cpu.InHeap:
		o.reg = e.f.Regs[m.Base].Physical
	}
	if m.Index != 0 {
		o.index = e.f.Regs[m.Index].Physical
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
		out.mask, out.zeroing = e.f.Regs[in.Mask].Physical, in.Dst != 0 && slices.Contains(zeroMasked, out.name)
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

func (e *encoder) refer(label any) {
	e.uses = append(e.uses, labelUse{len(e.code), label})
	e.word(0)
}

func (e *encoder) jump(cond int64, label any) {
	switch cond {
	case unequalOrNaN:
		e.jump(notEqual, label)
		e.jump(parity, label)
		return
	case equalAndOrdered:
		const nearBranch = 6 // bytes
		e.bytes(0x70+parity, nearBranch, 0x0F, 0x80+equal)
		e.refer(label)
		return
	}
	if to, known := e.labels[label]; known && len(e.code)+2-to <= 128 && cond != always {
		e.bytes(0x70+byte(cond), byte(to-len(e.code)-2))
		return
	}
	if cond == always {
		e.bytes(jumpNear)
	} else {
		e.bytes(0x0F, 0x80+byte(cond))
	}
	e.refer(label)
}

func (e *encoder) saveAddress(offset int, label any) {
	e.bytes([]byte(loadAddress)...)
	e.refer(label)
	e.copy(cpu.General, 8, inFrame(offset), register(rax))
}

func (e *encoder) report(exit *cpu.Exit) {
	for i, d := range exit.Details {
		to := inFrame(native.FrameDetails + 8*i)
		if d.Reg != 0 {
			e.copy(e.f.Regs[d.Reg].Class, 8, to, e.reg(d.Reg))
		} else {
			e.copy(cpu.General, 8, register(rax), e.mem(d.Mem))
			e.copy(cpu.General, 8, to, register(rax))
		}
	}
	e.leave(exit.Number)
}

func (e *encoder) leave(status int) {
	if e.streams {
		e.bytes([]byte(sfence)...)
	}
	e.emitImm("mov#", 4, int64(status), register(rax))
	e.bytes([]byte(vzeroupper)...) // or Go's SSE code would run slowly
	e.bytes(returnNear)
}
