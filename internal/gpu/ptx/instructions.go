package ptx

// This file spells the operations that have no regions.

import (
	"fmt"
	"math"
	"strings"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
)

// A spelling is an instruction for integers and one for floats. T stands for
// the operands' type and B for that of their registers.
type spelling struct{ integer, float string }

var spellings = map[ir.Code]spelling{
	ir.Add:       {"add.T", "add.rn.T"},
	ir.Sub:       {"sub.T", "sub.rn.T"},
	ir.Mul:       {"mul.lo.T", "mul.rn.T"},
	ir.MulHi:     {integer: "mul.hi.T"},
	ir.Div:       {"div.T", "div.rn.T"},
	ir.Rem:       {integer: "rem.T"},
	ir.And:       {integer: "and.B"},
	ir.Or:        {integer: "or.B"},
	ir.Xor:       {integer: "xor.B"},
	ir.Not:       {integer: "not.B"},
	ir.Min:       {"min.T", "min.NaN.T"},
	ir.Max:       {"max.T", "max.NaN.T"},
	ir.Abs:       {float: "abs.T"},
	ir.Sqrt:      {float: "sqrt.rn.T"},
	ir.Floor:     {float: "cvt.rmi.T.T"},
	ir.Ceil:      {float: "cvt.rpi.T.T"},
	ir.Trunc:     {float: "cvt.rzi.T.T"},
	ir.RoundEven: {float: "cvt.rni.T.T"},
	ir.FMA:       {float: "fma.rn.T"},
	ir.Eq:        {"setp.eq.T", "setp.eq.T"},
	ir.Ne:        {"setp.ne.T", "setp.neu.T"},
	ir.Lt:        {"setp.lt.T", "setp.lt.T"},
	ir.Le:        {"setp.le.T", "setp.le.T"},
	ir.Bitcast:   {"mov.B", "mov.B"},
	ir.Addr:      {integer: "add.T"},
	ir.Distance:  {integer: "sub.T"},
}

// Conceal, with the operands result, x, 0 and SameBytes, is a copy that the assembler does not see through.
const (
	Conceal   = "prmt.b32"
	SameBytes = 0x3210
)

var spaces = [...]string{gpu.Global: "global", gpu.Shared: "shared", gpu.Private: "local"}

func (p *printer) instruction(op *ir.Op) {
	s, regular := spellings[op.Code]
	switch {
	case op.Code == ir.Addr && isScaledIndex(op.Args[1]):
		offset := op.Args[1]
		p.emit("mad.wide.s32", op.Result(), offset.Arg(0).Arg(0), offset.Arg(1).Bits, op.Args[0])
	case regular:
		t, name := op.Args[0].Type, s.integer
		if t.IsFloat() {
			name = s.float
		}
		operands := []any{op.Result()}
		for _, arg := range op.Args {
			operands = append(operands, arg)
		}
		p.emit(strings.ReplaceAll(strings.ReplaceAll(name, "T", numberType(t)), "B", bitsType(t)), operands...)
		if gpu.MustStandAlone(op) && p.capability >= Hopper {
			p.emit(Conceal, op.Result(), op.Result(), 0, SameBytes)
		}
	case op.Code.IsArithmetic():
		p.irregular(op, op.Result(), op.Args[0])
	default:
		p.effect(op)
	}
}

// isScaledIndex reports whether an offset is an I32 times the size of an element.
func isScaledIndex(offset *ir.Value) bool {
	return offset.Is(ir.Mul) && offset.Arg(1).IsConst() && offset.Arg(1).Bits <= math.MaxInt32 &&
		offset.Arg(0).Is(ir.Convert) && offset.Arg(0).Arg(0).Type == ir.I32
}

func (p *printer) irregular(op *ir.Op, result, x *ir.Value) {
	t := result.Type
	switch op.Code {
	case ir.Select:
		p.emit("selp."+bitsType(t), result, op.Args[1], op.Args[2], x)
	case ir.Convert:
		p.convert(result, x)
	case ir.Neg:
		if t.IsInt() {
			t = t.Signed()
		}
		p.emit("neg."+numberType(t), result, x)
	case ir.Shl, ir.Shr:
		p.emit("cvt.u32.u32", "%t", op.Args[1]) // the count has 32 bits, whatever is shifted
		if op.Code == ir.Shl {
			p.emit("shl."+bitsType(t), result, x, "%t")
		} else {
			p.emit("shr."+numberType(t), result, x, "%t")
		}
	case ir.PopCount, ir.LeadingZeros:
		name := "popc."
		if op.Code == ir.LeadingZeros {
			name = "clz."
		}
		p.emit(name+bitsType(t), "%t", x)
		p.emit("cvt."+numberType(t.Unsigned())+".u32", result, "%t")
	default:
		panic(fmt.Sprintf("ptx: %v is not legal", op.Code))
	}
}

func (p *printer) convert(result, x *ir.Value) {
	to, from := result.Type, x.Type
	types := numberType(to) + "." + numberType(from)
	switch {
	case from == ir.Bool:
		p.emit("selp."+bitsType(to), result, 1, 0, x)
	case to.IsFloat() && (from.IsInt() || from.Size() > to.Size()):
		p.emit("cvt.rn."+types, result, x)
	case to.IsInt() && from.IsFloat():
		p.emit("cvt.rzi."+types, result, x)
	case to.Size() < 4: // read just the low bits, and extend them
		p.emit("cvt."+numberType(to)+"."+memoryType(to), result, x)
	default:
		p.emit("cvt."+types, result, x)
	}
}

func (p *printer) effect(op *ir.Op) {
	switch op.Code {
	case ir.Param:
		p.emit("ld.param."+memoryType(op.Result().Type), op.Result(), fmt.Sprintf("[args+%d]", op.Imm))
	case ir.Thread:
		p.emit("mov.u32", op.Result(), "%tid.x")
	case ir.Group:
		p.emit("mov.u32", op.Result(), "%ctaid.x")
	case ir.Alloc:
		array := fmt.Sprint("array", op.Result().ID)
		fmt.Fprintf(&p.declarations, "\t.%s .align 16 .b8 %s[%d];\n", spaces[gpu.SpaceOf(op.Result())], array, op.Args[0].Bits)
		p.emit("mov.u64", op.Result(), array)
	case ir.Barrier:
		if op.Imm > warpSize {
			p.emit("bar.sync", 0)
		} else {
			p.emit("bar.warp.sync", p.teamMask(op.Imm))
		}
	case ir.Exchange:
		segments := (warpSize-op.Imm)<<8 | (warpSize - 1)
		p.emit("shfl.sync.idx.b32", op.Result(), op.Args[0], op.Args[1], segments, p.teamMask(op.Imm))
	case ir.MatrixFMA:
		p.multiplies = p.multiplies || op.Args[0].Type.IsFloat()
		p.emit(MatrixInstruction(op), p.registers(op.Results), p.registers(op.Args[:2]), "{"+p.register(op.Args[2])+"}", p.registers(op.Args[3:]))
	case ir.Load, ir.LoadWide, ir.Peek, ir.Store, ir.StoreWide, ir.CompareSwap, ir.Atomic:
		p.access(op)
	default:
		panic(fmt.Sprintf("ptx: %v is not legal", op.Code))
	}
}

// MatrixInstruction returns the instruction for a MatrixFMA.
func MatrixInstruction(op *ir.Op) string {
	x, y := op.Args[0].Type, op.Args[2].Type
	if x.IsFloat() {
		return "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64.rn"
	}
	return fmt.Sprintf("mma.sync.aligned.m16n8k16.row.col.s32.%s.%s.s32", memoryType(ir.IntType(1, x.IsSigned())), memoryType(ir.IntType(1, y.IsSigned())))
}

const warpSize = 32

// teamMask returns an operand with a bit for each lane of this thread's team.
func (p *printer) teamMask(size int64) any {
	if size == warpSize {
		return -1
	}
	p.emit("mov.u32", "%t", "%laneid")
	p.emit("and.b32", "%t", "%t", -size)
	p.emit("shl.b32", "%t", 1<<size-1, "%t")
	return "%t"
}

func (p *printer) access(op *ir.Op) {
	base := op.Args[0]
	space, address := spaces[gpu.SpaceOf(base)], fmt.Sprintf("[%s+%d]", p.register(base), literal(op.Args[1]))
	typed := func(values []*ir.Value) string {
		if len(values) > 1 {
			return fmt.Sprintf(".v%d.%s", len(values), memoryType(values[0].Type))
		}
		return "." + memoryType(values[0].Type)
	}
	switch op.Code {
	case ir.Load, ir.LoadWide:
		if gpu.SpaceOf(base) == gpu.Global && p.unchanging(base) {
			if op.Has(ir.Streaming) {
				space += ".cs"
			}
			space += ".nc"
		}
		p.emit("ld."+space+typed(op.Results), p.registers(op.Results), address)
	case ir.Peek:
		p.emit("ld.volatile."+space+typed(op.Results), op.Result(), address)
	case ir.Store, ir.StoreWide:
		p.emit("st."+space+typed(op.Args[2:]), address, p.registers(op.Args[2:]))
	case ir.CompareSwap:
		p.emit("atom."+space+".cas."+bitsType(op.Result().Type), op.Result(), address, op.Args[2], op.Args[3])
	case ir.Atomic:
		p.emit("atom."+space+"."+atomicName(ir.Code(op.Imm), op.Result().Type), op.Result(), address, op.Args[2])
	}
}

func atomicName(code ir.Code, t ir.Type) string {
	switch {
	case code == ir.Add && t.IsInt():
		return "add." + numberType(t.Unsigned())
	case code == ir.Add || code == ir.Min || code == ir.Max:
		return code.String() + "." + numberType(t)
	}
	return code.String() + "." + bitsType(t)
}
