package clike

// This file spells tasks in OpenCL C.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// OpenCL returns OpenCL C for a device that holds the given number of threads at
// once, at most groupThreads of them in a group. A kernel has an argument for
// each of the task's [Params], and then a pointer that stands for nil among
// them: NVIDIA's driver takes a nil argument for one that is not set.
func OpenCL(threads, groupThreads int) gpu.Dialect {
	return gpu.Dialect{
		Machine: machine.Machine{Name: "opencl", GPU: true, L1: 32 << 10, Threads: threads, GroupThreads: groupThreads},
		Native:  nativeInOpenCL,
		Print:   func(task *ir.Func, threads int) string { return new(openCL).print(task, threads) },
	}
}

// Params lists the Param operations of a task, in order.
func Params(task *ir.Func) []*ir.Op {
	return task.Body.Find(func(op *ir.Op) bool { return op.Code == ir.Param })
}

func nativeInOpenCL(op *ir.Op) bool {
	return op.Code == ir.Atomic && op.Result().Type.IsInt() && op.Result().Type.Size() >= 4 && ir.Code(op.Imm) != ir.Mul
}

const openCLPrelude = `#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
`

var (
	openCLTypes = map[ir.Type]string{
		ir.Bool: "bool", ir.F32: "float", ir.F64: "double", ir.Ptr: "ulong",
		ir.I8: "char", ir.I16: "short", ir.I32: "int", ir.I64: "long",
		ir.U8: "uchar", ir.U16: "ushort", ir.U32: "uint", ir.U64: "ulong",
	}
	openCLSpaces = [...]string{gpu.Global: "global", gpu.Shared: "local", gpu.Private: "private"}
)

// In a template, $T is the result's type and $U the unsigned type of its size,
// in which integers wrap around. The second template, if any, is for floats.
var openCLTemplates = map[ir.Code][]string{
	ir.Add:          {"($U)$0 + ($U)$1", "$0 + $1"},
	ir.Sub:          {"($U)$0 - ($U)$1", "$0 - $1"},
	ir.Mul:          {"($U)$0 * ($U)$1", "$0 * $1"},
	ir.MulHi:        {"mul_hi($0, $1)"},
	ir.Div:          {"$0 / $1"},
	ir.Rem:          {"$0 % $1"},
	ir.Neg:          {"-($U)$0", "-$0"},
	ir.And:          {"$0 & $1"},
	ir.Or:           {"$0 | $1"},
	ir.Xor:          {"$0 ^ $1"},
	ir.Not:          {"~$0"},
	ir.Shl:          {"($U)$0 << $1"},
	ir.Shr:          {"$0 >> $1"},
	ir.Min:          {"min($0, $1)"},
	ir.Max:          {"max($0, $1)"},
	ir.Abs:          {"fabs($0)"},
	ir.Sqrt:         {"sqrt($0)"},
	ir.Floor:        {"floor($0)"},
	ir.Ceil:         {"ceil($0)"},
	ir.Trunc:        {"trunc($0)"},
	ir.RoundEven:    {"rint($0)"},
	ir.FMA:          {"fma($0, $1, $2)"},
	ir.PopCount:     {"popcount($0)"},
	ir.LeadingZeros: {"clz($0)"},
	ir.Eq:           {"$0 == $1"},
	ir.Ne:           {"$0 != $1"},
	ir.Lt:           {"$0 < $1"},
	ir.Le:           {"$0 <= $1"},
	ir.Select:       {"$0 ? $1 : $2"},
	ir.Convert:      {"($T)$0"},
	ir.Bitcast:      {"as_$T($0)"},
	ir.Addr:         {"$0 + $1"},
	ir.Distance:     {"(ulong)$0 - (ulong)$1"},
	ir.Thread:       {"get_local_id(0)"},
	ir.Group:        {"get_group_id(0)"},
}

type openCL struct {
	warps   bool
	arrays  strings.Builder // which must be declared outermost
	aliased []string        // the types through which memory is reached
}

func (l *openCL) print(task *ir.Func, threads int) string {
	p := newPrinter(l)
	p.block(task.Body)
	var typedefs string
	for _, t := range l.aliased {
		typedefs += fmt.Sprintf("typedef %s __attribute__((may_alias)) any_%[1]s;\n", t)
	}
	var params []string
	for _, op := range Params(task) {
		params = append(params, l.declare(op.Result(), p.name(op.Result())))
	}
	params = append(params, "global char *none")
	return fmt.Sprintf("%s%s\nkernel __attribute__((reqd_work_group_size(%d, 1, 1)))\nvoid %s(%s) {\n%s%s}\n",
		openCLPrelude, typedefs, threads, gpu.EntryName(task), strings.Join(params, ", "), &l.arrays, p)
}

func (*openCL) declare(v *ir.Value, name string) string {
	if v.Type == ir.Ptr {
		return openCLSpaces[gpu.SpaceOf(v)] + " char *" + name
	}
	return openCLTypes[v.Type] + " " + name
}

func (*openCL) literal(v *ir.Value) string {
	switch t := v.Type; {
	case t == ir.Ptr:
		return fmt.Sprintf("((global char *)%#xul)", v.Bits)
	case t.IsFloat():
		return fmt.Sprintf("as_%s((%s)%#xul)", openCLTypes[t], openCLTypes[t.Unsigned()], v.Bits)
	case t == ir.I32 && v.Bits < 1<<31:
		return fmt.Sprint(v.Bits)
	default:
		return fmt.Sprintf("(%s)%#xul", openCLTypes[t], v.Bits)
	}
}

func (*openCL) enclose(p *printer, op *ir.Op) {
	if op.Code == ir.Loop {
		p.region("for (;;) {", op.Body())
	} else {
		p.region("{", op.Body())
	}
	p.line("} end%d:;", p.labels[op])
}

func (*openCL) leave(p *printer, target *ir.Op) { p.line("goto end%d;", p.labels[target]) }

func (l *openCL) operation(p *printer, op *ir.Op) {
	if l.warps && l.inWarps(p, op) {
		return
	}
	switch op.Code {
	case ir.Param:
		if v := op.Result(); v.Type == ir.Ptr {
			p.line("if (%s == none) %[1]s = 0;", v)
		}
	case ir.Barrier:
		p.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
	case ir.Alloc:
		v := op.Result()
		space := openCLSpaces[gpu.SpaceOf(v)]
		fmt.Fprintf(&l.arrays, "\t%s uint4 array%d[%d];\n", space, v.ID, (op.Args[0].Bits+15)/16)
		p.define(v, fmt.Sprintf("(%s char *)array%d", space, v.ID))
	case ir.Load, ir.LoadWide:
		l.load(p, op)
	case ir.Store, ir.StoreWide:
		values := make([]string, len(op.Args)-2)
		for i, v := range op.Args[2:] {
			values[i] = p.name(v)
		}
		t := vectorType(op.Args[2:])
		p.line("%s = (%s)(%s);", l.element(p, op, t), t, strings.Join(values, ", "))
	case ir.Atomic, ir.CompareSwap:
		p.define(op.Result(), p.fill(atomicTemplate(op), op))
	default:
		p.define(op.Result(), p.fill(template(op), op))
	}
}

func template(op *ir.Op) string {
	t, templates := op.Result().Type, openCLTemplates[op.Code]
	if templates == nil {
		panic(fmt.Sprintf("clike: %v is not legal", op.Code))
	}
	s := templates[0]
	switch {
	case t.IsFloat():
		s = templates[len(templates)-1]
	case op.Code == ir.Not && t == ir.Bool:
		s = "!$0"
	case op.Code == ir.Convert && op.Args[0].Type.IsFloat():
		s = "convert_$T_sat($0)"
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "$T", openCLTypes[t]), "$U", openCLTypes[t.Unsigned()])
}

func vectorType(values []*ir.Value) string {
	if len(values) == 1 {
		return openCLTypes[values[0].Type]
	}
	return fmt.Sprint(openCLTypes[values[0].Type], len(values))
}

// element returns the memory that op reaches, as a variable of type t. Memory
// has no type in the IR, so t is one that may alias.
func (l *openCL) element(p *printer, op *ir.Op, t string) string {
	if !slices.Contains(l.aliased, t) {
		l.aliased = append(l.aliased, t)
	}
	return p.fill(fmt.Sprintf("*(%s any_%s *)($0 + $1)", openCLSpaces[gpu.SpaceOf(op.Args[0])], t), op)
}

func (l *openCL) load(p *printer, op *ir.Op) {
	first, t := op.Results[0], vectorType(op.Results)
	switch element := l.element(p, op, t); {
	case first.Type == ir.Ptr:
		p.define(first, "(global char *)"+element)
	case op.Code == ir.Load:
		p.define(first, element)
	default:
		p.line("%s %s_all = %s;", t, first, element)
		for i, v := range op.Results {
			p.define(v, fmt.Sprintf("%s_all.s%d", p.name(first), i))
		}
	}
}

func atomicTemplate(op *ir.Op) string {
	t, family, name, operands := op.Result().Type, "atomic", ir.Code(op.Imm).String(), "$2"
	if t.Size() == 8 {
		family = "atom"
	}
	if op.Code == ir.CompareSwap {
		name, operands = "cmpxchg", "$2, $3"
	}
	return fmt.Sprintf("%s_%s((volatile %s %s *)($0 + $1), %s)", family, name, openCLSpaces[gpu.SpaceOf(op.Args[0])], openCLTypes[t], operands)
}
