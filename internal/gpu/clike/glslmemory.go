package clike

// This file gives GLSL pointers. A device's memory is a few large buffers, its
// segments, all of which every shader binds as arrays of 32-bit words. A pointer
// is a number: a segment and an offset. Values of other sizes are packed into
// words or spread over two.

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
)

const (
	// Segments is as many buffers as OpenGL lets any compute shader bind. Segment k has binding k.
	Segments = 8
	// ReservedBytes at the start of segment 0 must be zero when a task starts:
	// the word for giving up, and then the locks.
	ReservedBytes = 1 << 16

	segmentShift = 40
)

// Address returns the pointer to a byte of a segment. The high bits keep it apart
// from Go's memory, and let it stray below the start and keep its segment.
func Address(segment int, offset uint32) uint64 {
	return 1<<60 | uint64(segment)<<segmentShift | 1<<(segmentShift-1) | uint64(offset)
}

// Locate is the reverse of Address.
func Locate(address uint64) (segment int, offset uint32) {
	return int(address >> segmentShift % Segments), uint32(address)
}

// nativeInGLSL is true of the atomic operations that are right on unsigned words.
func nativeInGLSL(op *ir.Op) bool {
	if op.Code != ir.Atomic || !op.Result().Type.IsInt() || op.Result().Type.Size() < 4 {
		return false
	}
	code := ir.Code(op.Imm)
	return glslAtomics[code] != "" && (!op.Result().Type.IsSigned() || code != ir.Min && code != ir.Max)
}

var glslAtomics = map[ir.Code]string{
	ir.Add: "atomicAdd", ir.And: "atomicAnd", ir.Or: "atomicOr", ir.Xor: "atomicXor", ir.Min: "atomicMin", ir.Max: "atomicMax",
}

func isLongAtomic(op *ir.Op) bool {
	return (op.Code == ir.Atomic || op.Code == ir.CompareSwap) && op.Result().Type.Size() == 8
}

func (gl OpenGL) locks(op *ir.Op) bool {
	return isLongAtomic(op) && (!gl.Atomics64 || gpu.SpaceOf(op.Args[0]) != gpu.Global)
}

// Locks reports whether a task builds 64-bit atomic operations from locks. Nothing
// promises that the holder of one will run, so a thread waits only so long.
func (gl OpenGL) Locks(task *ir.Func) bool { return task.Body.Contains(gl.locks) }

// buffers starts a shader. It declares the segments, and a second view of them if the task needs it.
func (gl OpenGL) buffers(task *ir.Func) string {
	qualifier := ""
	if gl.Locks(task) || task.Body.Contains(func(op *ir.Op) bool { return op.Code == ir.Barrier }) {
		qualifier = "coherent "
	}
	return preamble(qualifier, task.Body.Contains(func(op *ir.Op) bool { return isLongAtomic(op) && !gl.locks(op) }))
}

func preamble(qualifier string, longs bool) string {
	const block = "layout(std430, binding = 0) %sbuffer %s { %s[]; } %s[%d];\n"
	text := fmt.Sprintf(block, qualifier, "Words", "uint words", "memory", Segments)
	if longs { // NVIDIA has some of the functions only with the second extension
		text = "#extension GL_NV_shader_atomic_int64 : require\n#extension GL_NV_gpu_shader5 : enable\n" +
			text + fmt.Sprintf(block, qualifier, "Longs", "uint64_t longs", "longMemory", Segments)
	}
	return "#version 430\n#extension GL_ARB_gpu_shader_int64 : require\n" + text
}

// Atomics64Probe returns a shader that uses every 64-bit atomic operation.
func Atomics64Probe() string {
	text := preamble("", true) + "layout(local_size_x = 1) in;\nuniform uint k;\nvoid main() {\n\tuint64_t x = atomicCompSwap(longMemory[k].longs[0], 1ul, 2ul);\n"
	for _, name := range slices.Sorted(maps.Values(glslAtomics)) {
		text += "\tx = " + name + "(longMemory[k].longs[0], x);\n"
	}
	return text + "\tmemory[k].words[0] = uint(x);\n}\n"
}

// alloc declares an array. A pointer into it is just an offset.
func (l *glsl) alloc(p *printer, op *ir.Op) {
	if op.Has(ir.Shared) {
		l.arrays.WriteString("shared ")
	}
	fmt.Fprintf(&l.arrays, "uint array%d[%d];\n", op.Result().ID, max((op.Args[0].Bits+3)/4, 1))
	p.define(op.Result(), "0ul")
}

// A cell is the memory that an operation reaches. Its offset is in the variable at.
type cell struct {
	*printer
	words, longs string // the array, in its two views
	private      bool
}

func (l *glsl) access(p *printer, op *ir.Op) {
	for _, v := range op.Results {
		p.line("%s;", l.declare(v, p.name(v)))
	}
	p.line("{")
	p.depth++
	p.line("uint at = uint(%s) + uint(%s);", op.Args[0], op.Args[1])
	inSegment := func(k any) cell {
		return cell{printer: p, words: fmt.Sprintf("memory[%v].words", k), longs: fmt.Sprintf("longMemory[%v].longs", k)}
	}
	root := op.Args[0]
	for root.Is(ir.Addr) {
		root = root.Arg(0)
	}
	segmentOf := func(v *ir.Value) string {
		return fmt.Sprintf("uint(%s >> %d) & %du", p.name(v), segmentShift, Segments-1)
	}
	switch {
	case root.Is(ir.Alloc):
		l.reach(cell{printer: p, words: fmt.Sprint("array", root.ID), private: gpu.SpaceOf(root) == gpu.Private}, op)
	case isUniform(root):
		l.reach(inSegment(segmentOf(root)), op)
	default: // GLSL lets a variable pick a buffer only if all threads agree
		for k := range Segments {
			p.line("if ((%s) == %du) {", segmentOf(op.Args[0]), k)
			p.depth++
			l.reach(inSegment(k), op)
			p.depth--
			p.line("}")
		}
	}
	p.depth--
	p.line("}")
}

// isUniform reports whether all threads plainly agree on v. No task changes a pointer in memory.
func isUniform(v *ir.Value) bool {
	if v.Is(ir.Addr) || v.Is(ir.Load) && v.Type == ir.Ptr {
		return isUniform(v.Arg(0)) && isUniform(v.Arg(1))
	}
	return v.IsConst() || v.Is(ir.Param)
}

func (l *glsl) reach(c cell, op *ir.Op) {
	switch {
	case op.Code == ir.Load || op.Code == ir.LoadWide:
		for k, v := range op.Results {
			c.line("%s = %s;", v, fromBits(v.Type, c.load(v.Type, k)))
		}
	case op.Code == ir.Store || op.Code == ir.StoreWide:
		for k, v := range op.Args[2:] {
			c.store(v.Type, k, toBits(v.Type, c.name(v)))
		}
	case l.locks(op):
		l.underLock(c, op)
	default:
		c.atomic(op)
	}
}

// word spells the word that holds the byte at a distance from the cell's start.
func (c cell) word(distance int) string {
	if distance == 0 {
		return c.words + "[at >> 2]"
	}
	return fmt.Sprintf("%s[at + %du >> 2]", c.words, distance)
}

func shiftInWord(distance int) string { return fmt.Sprintf("int(at + %du & 3u) * 8", distance) }

// load spells the bits of the kth value of type t, extended to at least a word.
func (c cell) load(t ir.Type, k int) string {
	distance := k * t.Size()
	switch word := c.word(distance); t.Size() {
	case 8:
		return fmt.Sprintf("packUint2x32(uvec2(%s, %s))", word, c.word(distance+4))
	case 4:
		return word
	default:
		return fmt.Sprintf("uint(bitfieldExtract(%s(%s), %s, %d))", glslTypes[t], word, shiftInWord(distance), t.Bits())
	}
}

func (c cell) store(t ir.Type, k int, bits string) {
	distance := k * t.Size()
	into := func(word string) string {
		return fmt.Sprintf("bitfieldInsert(%s, %s, %s, %d)", word, bits, shiftInWord(distance), t.Bits())
	}
	switch word := c.word(distance); {
	case t.Size() == 8:
		c.line("%s = unpackUint2x32(%s).x;", word, bits)
		c.line("%s = unpackUint2x32(%s).y;", c.word(distance+4), bits)
	case t.Size() == 4:
		c.line("%s = %s;", word, bits)
	case c.private:
		c.line("%s = %s;", word, into(word))
	default: // other threads may be writing the rest of the word
		c.line("atomicAnd(%s, %s);", word, into("~0u"))
		c.line("atomicOr(%s, %s);", word, into("0u"))
	}
}

func (c cell) atomic(op *ir.Op) {
	t, name, place := op.Result().Type, glslAtomics[ir.Code(op.Imm)], c.word(0)
	if t.Size() == 8 {
		place = c.longs + "[at >> 3]"
	}
	if op.Code == ir.CompareSwap {
		name = "atomicCompSwap"
	}
	for _, operand := range op.Args[2:] {
		place += ", " + toBits(t, c.name(operand))
	}
	c.line("%s = %s;", op.Result(), fromBits(t, name+"("+place+")"))
}

// maxSpins bounds the wait for a lock.
const maxSpins = 1 << 22

// underLock takes and releases a lock within one iteration, so that threads in
// lock step take turns.
func (l *glsl) underLock(c cell, op *ir.Op) {
	old, key := op.Result(), "at >> 3"
	if gpu.SpaceOf(op.Args[0]) == gpu.Shared {
		key = "(at >> 3) + gl_WorkGroupID.x * 257u"
	}
	updated := fmt.Sprintf("(%s == %s ? %s : %[1]s)", c.name(old), c.name(op.Args[2]), c.name(op.Args[len(op.Args)-1]))
	if op.Code == ir.Atomic {
		step := &ir.Op{Code: ir.Code(op.Imm), Args: []*ir.Value{old, op.Args[2]}, Results: slices.Clone(op.Results)}
		updated = c.fill(l.template(step), step)
	}
	c.line("uint lock = 1u + (%s) %% %du;", key, ReservedBytes/4-1)
	c.line("bool done = false;")
	c.line("for (int spins = 0; !done && spins < %d; spins++) {", maxSpins)
	c.line("\tif (atomicCompSwap(memory[0].words[lock], 0u, 1u) == 0u) {")
	c.depth += 2
	c.line("memoryBarrier();")
	c.line("%s = %s;", old, fromBits(old.Type, c.load(old.Type, 0)))
	c.store(old.Type, 0, toBits(old.Type, updated))
	c.line("memoryBarrier();")
	c.line("done = atomicExchange(memory[0].words[lock], 0u) == 1u;")
	c.depth -= 2
	c.line("\t}")
	c.line("}")
	giveUpUnless(c.printer, "done", LockBusy)
}
