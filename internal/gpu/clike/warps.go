package clike

// This file adds warps to OpenCL C. NVIDIA's driver has no sub-groups, but it
// takes PTX inline. That also serves to hide values on which its compiler goes wrong.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/ir"
)

const warpSize = 32

// OpenCLWithWarps is [OpenCL] for NVIDIA's GPUs from Volta on.
func OpenCLWithWarps(c ptx.Capability, threads, groupThreads int) gpu.Dialect {
	d, m := OpenCL(threads, groupThreads), ptx.Dialect(c, threads).Machine
	d.Machine.Warp, d.Machine.Matrices, d.Machine.ByteMatrices = m.Warp, m.Matrices, m.ByteMatrices
	d.Machine.L1 = m.L1 - 1<<10 // the driver keeps a little
	d.Native = func(op *ir.Op) bool { return nativeInOpenCL(op) || addsFloats(op) }
	d.Print = func(task *ir.Func, threads int) string { return (&openCL{warps: true}).print(task, threads) }
	return d
}

func addsFloats(op *ir.Op) bool {
	return op.Code == ir.Atomic && ir.Code(op.Imm) == ir.Add && op.Result().Type.IsFloat() && gpu.SpaceOf(op.Args[0]) == gpu.Global
}

// inWarps writes op if it is one that NVIDIA's GPUs spell their own way, and reports whether it was.
func (l *openCL) inWarps(p *printer, op *ir.Op) bool {
	assemble := func(format string, args ...any) {
		for _, v := range op.Results {
			p.line("%s;", l.declare(v, p.name(v)))
		}
		p.line("asm volatile("+format+");", args...)
	}
	switch {
	case op.Code == ir.Barrier && op.Imm <= warpSize:
		assemble(`"bar.warp.sync %%0;" :: "r"(%s) : "memory"`, teamMask(op.Imm))
	case op.Code == ir.Exchange:
		assemble(`"shfl.sync.idx.b32 %%0, %%1, %%2, %d, %%3;" : "=r"(%s) : %s, "r"(%s)`,
			(warpSize-op.Imm)<<8|(warpSize-1), op.Result(), operands(p, "", op.Args), teamMask(op.Imm))
	case addsFloats(op):
		assemble(`"atom.global.add.%v %%0, [%%1], %%2;" : "=%s"(%s) : "l"(%s + %s), "%[2]s"(%[6]s) : "memory"`,
			op.Result().Type, constraint(op.Result()), op.Result(), op.Args[0], op.Args[1], op.Args[2])
	case op.Code == ir.MatrixFMA:
		assemble(`"%s {%%0, %%1, %%2, %%3}, {%%4, %%5}, {%%6}, {%%7, %%8, %%9, %%10};" : %s : %s`,
			ptx.MatrixInstruction(op), operands(p, "=", op.Results), operands(p, "", op.Args))
	case gpu.MustStandAlone(op):
		p.define(op.Result(), p.fill(template(op), op))
		p.line(`asm("%s %%0, %%0, 0, %d;" : "+r"(%s));`, ptx.Conceal, ptx.SameBytes, op.Result())
	case misleading(op) != nil:
		hiding(p, op, misleading(op))
	case op.Code == ir.Peek:
		p.define(op.Result(), p.fill(fmt.Sprintf("*(volatile global %s *)($0 + $1)", openCLTypes[op.Result().Type]), op))
	default:
		return false
	}
	return true
}

// misleading returns the argument of op that NVIDIA's compiler must not see through, if any. It
// would narrow a negation to 16 bits, which then does not wrap, and take a choice
// between two ordered floats for their minimum or maximum, which may be the other zero.
func misleading(op *ir.Op) *ir.Value {
	switch {
	case op.Code == ir.Convert && op.Result().Type.Size() < 4 && op.Args[0].Type.Size() >= 4:
		return op.Args[0]
	case op.Code != ir.Lt && op.Code != ir.Le || !op.Args[0].Type.IsFloat():
		return nil
	case op.Args[0].IsConst():
		return op.Args[1]
	}
	return op.Args[0]
}

// hiding writes op with the argument x passed through an empty instruction.
func hiding(p *printer, op *ir.Op, x *ir.Value) {
	t, hidden := x.Type, p.name(op.Result())+"_hidden"
	if t.IsInt() {
		t = ir.U32
	}
	p.line(`%s %s = %s; asm("" : "+%s"(%[2]s));`, openCLTypes[t], hidden, x, constraint(x))
	p.define(op.Result(), p.fill(strings.ReplaceAll(template(op), fmt.Sprint("$", slices.Index(op.Args, x)), hidden), op))
}

// constraint names the kind of register that holds a float or a 32-bit integer.
func constraint(v *ir.Value) string {
	return cmp.Or(map[ir.Type]string{ir.F32: "f", ir.F64: "d"}[v.Type], "r")
}

func operands(p *printer, prefix string, values []*ir.Value) string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = fmt.Sprintf(`"%s%s"(%s)`, prefix, constraint(v), p.name(v))
	}
	return strings.Join(list, ", ")
}

// teamMask spells the lanes of this thread's team.
func teamMask(size int64) string {
	return fmt.Sprintf("%#xu << ((uint)get_local_id(0) & %du)", uint64(1)<<size-1, warpSize-size)
}
