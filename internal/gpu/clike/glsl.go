package clike

// This file spells tasks as compute shaders in GLSL 4.30. The language has no
// goto, pointers or small integers, and promises little about arithmetic:
// glslmemory.go and glslmath.go make up for the last three.

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// An OpenGL is a device with GL_ARB_gpu_shader_int64, as far as shaders depend on it.
type OpenGL struct {
	Threads   int  // that it holds at once
	Fuses     bool // fma rounds once
	Flushes   bool // float32 arithmetic takes subnormal numbers for zero, and shaders must avoid it
	Atomics64 bool // it compiles Atomics64Probe
	EndsLoops bool // it silently ends a thread's loops after some number of iterations
}

// TypicalOpenGL is a large, recent device.
func TypicalOpenGL() OpenGL { return OpenGL{Threads: 1 << 16, Fuses: true, Atomics64: true} }

// Dialect returns GLSL for the device. A shader has two uniforms: arguments, an
// array of uvec2, and firstGroup, the number in the grid of a dispatch's group 0.
func (gl OpenGL) Dialect() gpu.Dialect {
	return gpu.Dialect{
		Machine: machine.Machine{Name: "glsl", GPU: true, L1: 32 << 10, Threads: gl.Threads, GroupThreads: 256},
		Native:  nativeInGLSL,
		Print:   gl.print,
	}
}

// A thread that cannot go on puts one of these in the first word of segment 0, and ends.
const (
	LoopEnded = 1 + iota // see OpenGL.EndsLoops
	LockBusy             // see OpenGL.Locks
)

// MayGiveUp reports whether the threads of a task can do that.
func (gl OpenGL) MayGiveUp(task *ir.Func) bool {
	return gl.Locks(task) || gl.EndsLoops && task.Body.Contains(func(op *ir.Op) bool { return op.Code == ir.Loop })
}

type glsl struct {
	OpenGL
	arrays  strings.Builder
	targets map[*ir.Op]bool // of breaks
	open    []*construct    // from the outermost
	deepest int
}

// A construct is a statement that break can leave.
type construct struct {
	op      *ir.Op
	leaving []string // the flags of the breaks that pass through it
}

// maxNesting is below the depth at which llvmpipe silently drops conditions.
const maxNesting = 70

// widestVector is the most threads that llvmpipe runs as one vector. Lanes that
// have no thread still go round loops, and would use up the iterations.
const widestVector = 16

func (gl OpenGL) print(task *ir.Func, threads int) string {
	l := &glsl{OpenGL: gl, targets: map[*ir.Op]bool{}}
	for op := range task.Body.All() {
		l.targets[op.Target] = true
	}
	p := newPrinter(l)
	if gl.EndsLoops && threads < widestVector {
		p.line("if (gl_LocalInvocationID.x >= %du) return;", threads)
		threads = widestVector
	}
	p.block(task.Body)

	var t strings.Builder
	t.WriteString(gl.buffers(task))
	if l.deepest > maxNesting {
		fmt.Fprintf(&t, "#error loops and conditions are nested more than %d deep\n", maxNesting)
	}
	fmt.Fprintf(&t, "layout(local_size_x = %d) in;\nuniform uint firstGroup;\nuniform uvec2 arguments[%d];\n", threads, max(task.RecordSize/8, 1))
	fmt.Fprintf(&t, "%s\n%s// %s\nvoid main() {\n%s}\n", &l.arrays, helpersFor(p.String()), gpu.EntryName(task), p)
	return t.String()
}

func leftFlag(p *printer, target *ir.Op) string { return fmt.Sprint("left", p.labels[target]) }

// leave sets the target's flag and breaks. Each construct on the way tests the
// flag, and breaks again.
func (l *glsl) leave(p *printer, target *ir.Op) {
	flag := leftFlag(p, target)
	for _, c := range slices.Backward(l.open) {
		if c.op == target {
			break
		}
		if !slices.Contains(c.leaving, flag) {
			c.leaving = append(c.leaving, flag)
		}
	}
	p.line("%s = true;", flag)
	p.line("break;")
}

func (l *glsl) enclose(p *printer, op *ir.Op) {
	if op.Code != ir.Loop && !l.targets[op] {
		p.region("{", op.Body())
		p.line("}")
		return
	}
	c, opening, closing := &construct{op: op}, "do {", "} while (false);"
	if op.Code == ir.Loop {
		opening, closing = "for (;;) {", "}"
	}
	p.line("bool %s = false;", leftFlag(p, op))
	l.open = append(l.open, c)
	p.region(opening, op.Body())
	l.open = l.open[:len(l.open)-1]
	p.line("%s", closing)
	if op.Code == ir.Loop && l.EndsLoops {
		giveUpUnless(p, "loopsStillRun()", LoopEnded)
	}
	if c.leaving != nil {
		p.line("if (%s) break;", strings.Join(c.leaving, " || "))
	}
}

func giveUpUnless(p *printer, condition string, reason int) {
	p.line("if (!(%s)) { memory[0].words[0] = %du; return; }", condition, reason)
}

// A small integer is kept in 32 bits, extended as its sign requires.
var glslTypes = map[ir.Type]string{
	ir.Bool: "bool", ir.F32: "float", ir.F64: "double", ir.Ptr: "uint64_t",
	ir.I8: "int", ir.I16: "int", ir.I32: "int", ir.I64: "int64_t",
	ir.U8: "uint", ir.U16: "uint", ir.U32: "uint", ir.U64: "uint64_t",
}

// declare makes everything precise, as a float may be compared or converted
// on its way to a value of any type.
func (*glsl) declare(v *ir.Value, name string) string {
	return "precise " + glslTypes[v.Type] + " " + name
}

// literal hides the floats on which compilers use identities that do not always hold, precise or not.
func (*glsl) literal(v *ir.Value) string {
	if t := v.Type; t.IsFloat() && (t.ToFloat(v.Bits) == 0 || math.IsNaN(0*t.ToFloat(v.Bits))) {
		return fromBits(t, glslConstant(t.Unsigned(), v.Bits)+" | "+hiddenZero)
	}
	return glslConstant(v.Type, v.Bits)
}

const hiddenZero = "firstGroup >> 31"

func glslConstant(t ir.Type, bits uint64) string {
	switch {
	case t == ir.Bool:
		return fmt.Sprint(bits != 0)
	case t.Size() == 8:
		return fromBits(t, fmt.Sprintf("%#xul", bits))
	case t.IsSigned() && bits < 1<<31:
		return fmt.Sprint(bits)
	}
	return fromBits(t, fmt.Sprintf("%#xu", uint32(bits)))
}

func (l *glsl) operation(p *printer, op *ir.Op) {
	l.deepest = max(l.deepest, p.depth)
	switch op.Code {
	case ir.Param:
		word := fmt.Sprintf("arguments[%d].x", op.Imm/8)
		if op.Result().Type.Size() == 8 {
			word = fmt.Sprintf("packUint2x32(arguments[%d])", op.Imm/8)
		}
		p.define(op.Result(), fromBits(op.Result().Type, word))
	case ir.Barrier:
		p.line("groupMemoryBarrier();")
		p.line("barrier();")
	case ir.Alloc:
		l.alloc(p, op)
	case ir.Load, ir.LoadWide, ir.Store, ir.StoreWide, ir.Atomic, ir.CompareSwap:
		l.access(p, op)
	default:
		p.define(op.Result(), p.fill(l.template(op), op))
	}
}
