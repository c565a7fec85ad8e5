package amd64

// This file bridges three-address machine IR and the instructions that
// overwrite a source or use fixed registers. RAX is free for that.

import (
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/cpu"
)

// An expansion emits an instruction whose operands are Dst, then the sources.
type expansion func(e *encoder, in instruction)

func (t *table) addMacros() {
	expandAll := func(expand expansion, names string) {
		for name := range strings.FieldsSeq(names) {
			t.form(name).expand = expand
		}
	}
	expandAll(commutingTwoAddress, "add or and xor imul")
	expandAll(twoAddress, "sub add# or# and# xor# not neg shl# shr# sar#")
	expandAll(conditionalMove, "cmovo")
	expandAll(compareSwap, "cmpxchg")
	expandAll(setCondition, "seto")
	expandAll(wideMultiply, "mul imul.wide")
	for _, f := range t.forms {
		f.commutes = len(f.fields) > 1 && f.name != "andn" && !strings.ContainsAny(f.name, "#.") &&
			slices.ContainsFunc(commutingFamilies, func(family string) bool { return strings.HasPrefix(f.name, family) })
		switch {
		case strings.HasPrefix(f.name, "vpermt2"), strings.HasPrefix(f.name, "vgather"), f.name == "vpdpbusd", f.name == "vpternlogd":
			f.expand = overwriteFirst
		case f.commutes && f.expand == nil:
			f.expand = memoryLast
		case strings.HasPrefix(f.name, "vf") && strings.Contains(f.name, "231"):
			f.expand = fusedMultiplyAdd
		}
	}
	t.add("bswap", "", "").expand = byteSwap
	for _, name := range []string{"div", "idiv"} {
		t.add(name+".quotient", "", "").expand = divide(name, rax)
		t.add(name+".remainder", "", "").expand = divide(name, rdx)
	}
}

var commutingFamilies = []string{
	"add", "or", "and", "xor", "imul", "vadd", "vmul", "vandps", "vorps", "vxorps",
	"vpadd", "vpmul", "vpmin", "vpmax", "vpavg", "vpcmpeq",
}

func memoryLast(e *encoder, in instruction) {
	if o := in.operands; o[1].isMemory() {
		o[1], o[2] = o[2], o[1]
	}
	e.assemble(in)
}

func commutingTwoAddress(e *encoder, in instruction) {
	o := in.operands
	if o[1].isMemory() || o[2] == o[0] {
		o[1], o[2] = o[2], o[1]
	}
	if in.name == "add" && o[0] != o[1] && !o[2].isMemory() {
		e.emit("lea", 8, o[0], operand{area: cpu.InHeap, reg: o[1].reg, index: o[2].reg, scale: 1})
		return
	}
	twoAddress(e, in)
}

func twoAddress(e *encoder, in instruction) {
	dst, first := in.operands[0], in.operands[1]
	work := dst
	if len(in.operands) > 2 && dst != first && in.operands[2].uses(dst.reg) {
		work = register(rax)
	}
	e.copy(cpu.General, in.size, work, first)
	in.operands = in.operands[1:]
	in.operands[0] = work
	e.assemble(in)
	e.copy(cpu.General, 8, dst, work)
}

// conditionalMove gives the second source if condition imm holds, and otherwise the first.
func conditionalMove(e *encoder, in instruction) {
	in.cond = byte(in.imm)
	if o := in.operands; o[2] == o[0] {
		o[1], o[2], in.cond = o[2], o[1], in.cond^1
	}
	if in.cond < equalAndOrdered {
		twoAddress(e, in)
		return
	}
	dst, otherwise, then := in.operands[0], in.operands[1], in.operands[2]
	if in.cond == equalAndOrdered {
		otherwise, then = then, otherwise
	}
	e.copy(cpu.General, in.size, register(rax), otherwise)
	for _, cond := range []byte{notEqual, parity} {
		e.assemble(instruction{form: in.form, size: in.size, cond: cond, operands: []operand{register(rax), then}})
	}
	e.copy(cpu.General, 8, dst, register(rax))
}

func setCondition(e *encoder, in instruction) {
	dst := in.operands[0]
	set := func(to operand, cond int64) {
		e.assemble(instruction{form: in.form, size: in.size, cond: byte(cond), operands: []operand{to}})
	}
	if in.imm < equalAndOrdered {
		set(register(rax), in.imm)
	} else {
		negated := in.imm & 1
		set(register(rax), equal^negated)
		set(dst, parity^1^negated)
		e.emit(cpu.Either(negated == 0, "and", "or"), 4, register(rax), dst)
	}
	e.emit("movzx.1", 4, dst, register(rax))
}

func compareSwap(e *encoder, in instruction) {
	const lock = 0xF0
	seen, cell, old, value := in.operands[0], in.operands[1], in.operands[2], in.operands[3]
	e.copy(cpu.General, 8, register(rax), old)
	e.bytes(lock)
	e.emit(in.name, in.size, cell, value)
	e.copy(cpu.General, 8, seen, register(rax))
}

func byteSwap(e *encoder, in instruction) {
	dst := in.operands[0]
	e.copy(cpu.General, 8, dst, in.operands[1])
	e.bytes(0x40|bit(in.size == 8)<<3|dst.reg>>3, 0x0F, 0xC8|dst.reg&7)
}

// overwriteFirst is for an instruction whose destination is also its first source.
func overwriteFirst(e *encoder, in instruction) {
	e.copy(cpu.Vector, in.size, in.operands[0], in.operands[1])
	in.operands = slices.Delete(in.operands, 1, 2)
	e.assemble(in)
}

// fusedMultiplyAdd has the sources addend, x and y, and picks the order of
// operands that overwrites the right one.
func fusedMultiplyAdd(e *encoder, in instruction) {
	if in.mask != 0 {
		overwriteFirst(e, in)
		return
	}
	dst, addend, x, y := in.operands[0], in.operands[1], in.operands[2], in.operands[3]
	if x.isMemory() || y == dst {
		x, y = y, x
	}
	name := in.name
	switch {
	case x != dst || addend == dst:
		if bytes := in.memoryBytes(in.size); addend.isMemory() {
			e.copy(cpu.Vector, bytes, dst, addend)
		} else {
			e.copy(cpu.Vector, in.size, dst, addend)
		}
		e.emit(name, in.size, dst, x, y)
	case y.isMemory():
		e.emit(strings.Replace(name, "231", "132", 1), in.size, dst, addend, y)
	default:
		e.emit(strings.Replace(name, "231", "213", 1), in.size, dst, y, addend)
	}
}

// borrowRDX runs body with the first source in RAX and RDX free, passing it the
// second source. It then moves the given one of the two to the destination.
func (e *encoder) borrowRDX(in instruction, result uint8, body func(second operand)) {
	dst, second, saved := in.operands[0], in.operands[2], inFrame(cpu.FrameScratch)
	e.copy(cpu.General, 8, saved, register(rdx))
	e.copy(cpu.General, 8, register(rax), in.operands[1])
	if second.reg == rdx {
		second = saved
	}
	body(second)
	e.copy(cpu.General, 8, dst, register(result))
	if dst.reg != rdx {
		e.copy(cpu.General, 8, register(rdx), saved)
	}
}

func wideMultiply(e *encoder, in instruction) {
	e.borrowRDX(in, rdx, func(second operand) { e.emit(in.name, in.size, second) })
}

// divide steps around the two divisors at which the processor would fault.
// For 0 and -1, x/d is x*d and x%d is x&^d.
func divide(name string, result uint8) expansion {
	return func(e *encoder, in instruction) {
		e.borrowRDX(in, result, func(divisor operand) {
			special, done := new(int), new(int)
			e.emit("mov", in.size, register(rdx), divisor)
			if name == "idiv" {
				e.emitImm("add#", in.size, 1, register(rdx))
				e.emitImm("cmp#", in.size, 1, register(rdx))
				e.Jump(belowEqual, special)
				e.emit("mov", in.size, register(rdx), register(rax))
				e.emitImm("sar#", in.size, int64(8*in.size-1), register(rdx))
			} else {
				e.emit("test", in.size, register(rdx), register(rdx))
				e.Jump(equal, special)
				e.emit("xor", 4, register(rdx), register(rdx))
			}
			e.emit(name, in.size, divisor)
			e.Jump(cpu.Always, done)
			e.Place(special)
			e.emit("mov", in.size, register(rdx), divisor)
			e.emit("andn", in.size, register(rdx), register(rdx), register(rax))
			e.emit("imul", in.size, register(rax), divisor)
			e.Place(done)
		})
	}
}
