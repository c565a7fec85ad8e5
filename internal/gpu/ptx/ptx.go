// Package ptx spells tasks in PTX, the assembly language that NVIDIA's driver
// compiles. Each value is a register. Integers of under 32 bits are kept
// extended, and every float operation names its rounding, so that none is fused.
package ptx

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// A Capability is a compute capability, times ten.
type Capability int

// The generations that matter here.
const (
	Pascal Capability = 60 // the oldest that serves; it adds float64 atomically
	Volta  Capability = 70 // the threads of a warp may take their own paths
	Ampere Capability = 80 // min and max can keep a NaN, and matrices of bytes have 16 rows
	Hopper Capability = 90
)

// Dialect returns PTX for a device that holds the given number of threads at once.
func Dialect(c Capability, threads int) gpu.Dialect {
	m := machine.Machine{Name: "ptx", GPU: true, L1: 48 << 10, Threads: threads, GroupThreads: 1024}
	if c >= Volta {
		m.Warp = 32
	}
	m.Matrices = c == Hopper // PTX leaves the order of their sums open, and it was tested only there
	m.ByteMatrices = c >= Ampere
	return gpu.Dialect{Machine: m, Native: c.native, Print: c.print}
}

// Typical is the dialect of a large, recent device.
func Typical() gpu.Dialect { return Dialect(Hopper, 1<<18) }

func (c Capability) native(op *ir.Op) bool {
	if len(op.Results) != 1 {
		return false
	}
	switch t := op.Result().Type; op.Code {
	case ir.Atomic:
		return t.Size() >= 4 && (ir.Code(op.Imm) == ir.Add || t.IsInt() && ir.Code(op.Imm) != ir.Mul)
	case ir.Exchange:
		return t.Size() == 4
	case ir.Shl, ir.Shr:
		return t.Size() == 4
	case ir.Min, ir.Max:
		return t == ir.F32 && c >= Ampere
	case ir.Convert:
		return op.Args[0].Type == ir.F32 && t.Size() == 4 // only here does a NaN give 0
	}
	return false
}

type printer struct {
	declarations, code strings.Builder

	capability Capability
	multiplies bool   // matrices of floats
	declared   []bool // by Value.ID
	labels     map[*ir.Op]int
	unchanging func(*ir.Value) bool
}

func (c Capability) print(task *ir.Func, threads int) string {
	p := &printer{capability: c, declared: make([]bool, task.NumValues()), labels: map[*ir.Op]int{}, unchanging: gpu.Unchanging(task)}
	p.block(task.Body)
	header := ".version 6.0\n.target sm_60"
	switch {
	case p.multiplies:
		header = ".version 7.8\n.target sm_90"
	case c >= Ampere:
		header = ".version 7.0\n.target sm_80"
	case c >= Volta:
		header = ".version 6.0\n.target sm_70"
	}
	return fmt.Sprintf("%s\n.address_size 64\n\n.visible .entry %s(.param .align 8 .b8 args[%d])\n.maxntid %d, 1, 1\n%s{\n"+
		"\t.reg .b32 %%t;\n%s%s\tret;\n}\n", header, gpu.EntryName(task), task.RecordSize, threads, registerLimit(task, threads), &p.declarations, &p.code)
}

// registerLimit gives 128 registers to a loop with a register tile, or with a
// long batch of loads and little else. Left alone, the assembler spends twice
// that on the first, so that too few warps fit, and saves registers on the
// second by putting each load just before its use.
func registerLimit(task *ir.Func, threads int) string {
	const (
		usefulThreads = 512 // on a multiprocessor with 65,536 registers
		many, tooMany = 32, 80
	)
	wanted := false
	for op := range task.Body.All() {
		if op.Code != ir.Loop {
			continue
		}
		if words(op.Args) > tooMany {
			return ""
		}
		loaded, floats := 0, 0
		for _, inner := range op.Body().Ops {
			if inner.Code == ir.Load || inner.Code == ir.LoadWide {
				loaded += words(inner.Results)
			} else if inner.Code.IsArithmetic() && inner.Code != ir.Bitcast && inner.Result().Type.IsFloat() {
				floats++
			}
		}
		wanted = wanted || words(op.Args) >= many || loaded >= many && floats <= 2*loaded
	}
	if !wanted || threads >= usefulThreads {
		return ""
	}
	return fmt.Sprintf(".minnctapersm %d\n", min(usefulThreads/threads, 16))
}

func words(values []*ir.Value) (n int) {
	for _, v := range values {
		n += (v.Type.Size() + 3) / 4
	}
	return n
}

// emit writes an instruction. Operands that are values become their registers.
func (p *printer) emit(instruction string, operands ...any) {
	p.code.WriteString("\t" + instruction)
	separator := " "
	for _, operand := range operands {
		if v, ok := operand.(*ir.Value); ok {
			operand = p.register(v)
		}
		fmt.Fprint(&p.code, separator, operand)
		separator = ", "
	}
	p.code.WriteString(";\n")
}

func (p *printer) register(v *ir.Value) string {
	name := "%v" + strconv.Itoa(v.ID)
	if !p.declared[v.ID] {
		p.declared[v.ID] = true
		fmt.Fprintf(&p.declarations, "\t.reg .%s %s;\n", bitsType(v.Type), name)
		if v.IsConst() {
			fmt.Fprintf(&p.declarations, "\tmov.%s %s, %d;\n", bitsType(v.Type), name, literal(v))
		}
	}
	return name
}

func literal(v *ir.Value) int64 {
	if v.Type.Size() < 8 {
		return int64(int32(v.Bits))
	}
	return int64(v.Bits)
}

func (p *printer) registers(values []*ir.Value) string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = p.register(v)
	}
	if len(names) == 1 {
		return names[0]
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// bitsType returns the type of the register that holds a t.
func bitsType(t ir.Type) string {
	if t == ir.Bool {
		return "pred"
	}
	return fmt.Sprint("b", max(t.Bits(), 32))
}

// memoryType returns t's own name.
func memoryType(t ir.Type) string {
	switch {
	case t.IsFloat():
		return fmt.Sprint("f", t.Bits())
	case t.IsSigned():
		return fmt.Sprint("s", t.Bits())
	}
	return fmt.Sprint("u", t.Bits())
}

// numberType returns the type of the arithmetic on a t.
func numberType(t ir.Type) string {
	if t.Size() < 4 {
		t = ir.IntType(4, t.IsSigned())
	}
	return memoryType(t)
}

func (p *printer) label(op *ir.Op, part string) string {
	if _, ok := p.labels[op]; !ok {
		p.labels[op] = len(p.labels)
	}
	return fmt.Sprint("$", part, p.labels[op])
}

func (p *printer) mark(op *ir.Op, part string) { p.code.WriteString(p.label(op, part) + ":\n") }

func (p *printer) move(to, from []*ir.Value) {
	for i, v := range from {
		p.emit("mov."+bitsType(v.Type), to[i], v)
	}
}

// carry sets the next values of a loop's parameters. They wait in registers of
// their own, as one may be another's present value.
func (p *printer) carry(loop *ir.Op, values []*ir.Value) {
	for i, v := range values {
		p.emit("mov."+bitsType(v.Type), p.register(loop.Body().Params[i])+"n", v)
	}
}

func (p *printer) block(b *ir.Block) {
	for i := 0; i < len(b.Ops); i++ {
		if batch := p.batchAt(b.Ops[i:]); batch != nil {
			p.refine(batch)
			i += len(batch) - 1
			continue
		}
		switch op := b.Ops[i]; op.Code {
		case ir.If:
			p.emit("@!"+p.register(op.Args[0])+" bra", p.label(op, "else"))
			p.block(op.Regions[0])
			if op.Regions[0].Terminator().Code == ir.Yield {
				p.emit("bra", p.label(op, "end"))
			}
			p.mark(op, "else")
			p.block(op.Regions[1])
			p.mark(op, "end")
		case ir.Scope:
			p.move(op.Body().Params, op.Args)
			p.block(op.Body())
			p.mark(op, "end")
		case ir.Loop:
			p.loop(op)
		case ir.Break:
			p.move(op.Target.Results, op.Args)
			p.emit("bra", p.label(op.Target, "end"))
		case ir.Yield:
			if parent := op.Parent(); parent != nil && parent.Code == ir.Loop {
				p.carry(parent, op.Args)
				p.emit("bra", p.label(parent, "loop"))
			} else if parent != nil {
				p.move(parent.Results, op.Args)
			}
		default:
			p.instruction(op)
		}
	}
}

func (p *printer) loop(op *ir.Op) {
	p.carry(op, op.Args)
	p.mark(op, "loop")
	for _, v := range op.Body().Params {
		next := p.register(v) + "n"
		fmt.Fprintf(&p.declarations, "\t.reg .%s %s;\n", bitsType(v.Type), next)
		p.emit("mov."+bitsType(v.Type), v, next)
	}
	p.block(op.Body())
	p.mark(op, "end")
}
