package cpu

// This file holds what a selector works with, and hands out the operations.
// Control flow is in control.go, and what needs the engine in requests.go.

import (
	"encoding/binary"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/native"
)

// A Lowering is one function on its way to machine IR.
type Lowering struct {
	*Program
	*Func
	Source *ir.Func

	vectorBytes      int
	hasMaskRegisters bool

	selector Selector
	isTask   bool
	scratch  *ir.Builder // for operations that are selected but are not in the function

	regs        map[*ir.Value][]Reg
	inFrame     map[*ir.Value]Mem
	maskWidths  map[*ir.Value]int
	deferred    map[*ir.Value]bool // see onlyDecides
	sums        map[sumKey]Reg     // see Plain
	recast      map[recastKey][]Reg
	record      Reg // the address of the call record, in recordBlock
	recordBlock *Block
	spent       *ir.Value // see ir.Spend; nil if the function need not count
	uses        []int     // by Value.ID
	lastEffect  *ir.Op    // the latest operation that is not pure

	block      *Block
	line       []*Block          // those that lead up to it, each falling into the next
	aside      []*Block          // the lines that are finished; they follow the main one
	exits      map[*ir.Op]*Block // where a Break goes
	loop       *hotLoop
	beforeLoop *Block // the block that falls into the loop that is being lowered
}

// A hotLoop is the innermost loop being lowered. Its constants are loaded before it.
type hotLoop struct {
	op        *ir.Op
	before    *Block
	constants map[constantKey]Reg
}

type constantKey struct {
	class Class
	bytes int
	home  Mem
}

func lower(p *Program, f *ir.Func, isTask bool, isa ISA) *Func {
	size := f.Body.Size()
	l := &Lowering{
		Program: p, Func: &Func{Regs: make([]RegInfo, 1, 1+2*size)}, Source: f, isTask: isTask, scratch: &ir.Builder{Func: f, Block: &ir.Block{}},
		regs: make(map[*ir.Value][]Reg, size), inFrame: map[*ir.Value]Mem{},
		maskWidths: maskWidths(f), deferred: map[*ir.Value]bool{}, uses: f.UseCounts(), exits: map[*ir.Op]*Block{}, sums: map[sumKey]Reg{},
		recast: map[recastKey][]Reg{},
	}
	l.vectorBytes, l.hasMaskRegisters = isa.VectorBytes(), len(isa.Registers(Mask)) > 0
	l.selector = isa.NewSelector(l)
	l.place(&Block{Weight: 1})
	l.startMeter()
	if l.ops(f.Body); isTask {
		l.saveMeter()
	}
	l.Emit(Inst{Kind: Return})
	l.Blocks = append(l.line, l.aside...)
	for i, b := range l.Blocks {
		b.Index = i
	}
	return l.Func
}

// Emit appends an instruction and returns its destination.
func (l *Lowering) Emit(in Inst) Reg {
	if in.losesRegisters() {
		clear(l.sums) // one that lies outside its array would not keep that alive
	}
	l.block.Insts = append(l.block.Insts, in)
	return in.Dst
}

// bind says that v is in regs.
func (l *Lowering) bind(v *ir.Value, regs ...Reg) { l.regs[v] = regs }

// Bound returns the registers of a value that is not a constant.
func (l *Lowering) Bound(v *ir.Value) []Reg { return l.regs[v] }

// MaskWidth returns the size of the lanes that a mask is laid out for.
func (l *Lowering) MaskWidth(mask *ir.Value) int {
	if width := l.maskWidths[mask]; width != 0 {
		return width
	}
	return defaultMaskWidth
}

// IsNear reports whether using v's operands here, in place of v, would not
// drag them into the innermost loop.
func (l *Lowering) IsNear(v *ir.Value) bool {
	return v.Def != nil && (l.loop == nil || v.Block() == l.scratch.Block || l.loop.op.Defines(v))
}

// IsUnchanged reports whether what load has read is surely still in memory at
// op, which is being selected, and op alone needs it.
func (l *Lowering) IsUnchanged(load, op *ir.Op) bool {
	return load == l.lastEffect && load.Block == op.Block && l.uses[load.Result().ID] == 1 && l.uses[op.Stored().ID] == 1
}

// Constant returns a register that holds data.
func (l *Lowering) Constant(class Class, data []byte) Reg {
	key := constantKey{class, len(data), l.Pooled(data)}
	const mostHoisted = 48 // more could not stay in registers, and would only slow the allocator
	if l.loop == nil || len(l.loop.constants) >= mostHoisted && l.loop.constants[key] == 0 {
		return l.atHome(class, len(data), key.home)
	}
	if l.loop.constants[key] == 0 {
		here := l.block
		l.block = l.loop.before
		l.loop.constants[key] = l.atHome(class, len(data), key.home)
		l.block = here
	}
	return l.loop.constants[key]
}

// Word returns the eight bytes of a constant.
func Word(bits uint64) []byte { return binary.LittleEndian.AppendUint64(nil, bits) }

func (l *Lowering) load(class Class, bytes int, mem Mem) Reg {
	return l.Emit(Inst{Kind: Load, Size: uint8(bytes), Dst: l.NewReg(class, bytes), Mem: mem})
}

func (l *Lowering) atHome(class Class, bytes int, home Mem) Reg {
	r := l.load(class, bytes, home)
	l.Regs[r].home = home
	return r
}

// Derive selects an operation that the function does not contain.
func (l *Lowering) Derive(code ir.Code, t ir.Type, args ...*ir.Value) *ir.Value {
	op := l.scratch.Emit(code, []ir.Type{t}, args...)
	if IsComparison(op.Result()) && t.IsVector() {
		l.maskWidths[op.Result()] = args[0].Type.Size()
	}
	l.compute(op)
	return op.Result()
}

func (l *Lowering) op(op *ir.Op) {
	switch op.Code {
	case ir.If:
		l.branch(op)
	case ir.Scope, ir.Loop:
		l.breakable(op)
	case ir.For:
		l.counted(op)
	case ir.Param:
		l.param(op)
	case ir.Brief:
		l.bind(op.Result(), l.load(General, 8, Frame(native.FrameBrief)))
	case ir.Spend:
		l.spend(op)
	case ir.Result:
		l.StoreParts(l.inRecord(op), op.Args[0])
	case ir.Alloc:
		l.alloc(op)
	case ir.Request:
		l.request(op)
	case ir.Bounds:
		l.fault(op, l.below(op.Args[0], op.Args[1]))
	case ir.Check:
		l.fault(op, op.Args[0])
	case ir.Guard:
		l.trapUnless(op.Args[0], l.newExit(Exit{Kind: guardExits[op.Imm]}))
	case ir.Call, ir.Launch:
		l.task(op)
	default:
		l.compute(op)
	}
	if !op.IsPure() {
		l.lastEffect = op
	}
}

// below selects the test of whether 0 <= i < n.
func (l *Lowering) below(i, n *ir.Value) *ir.Value {
	unsigned := func(v *ir.Value) *ir.Value {
		if v.IsConst() {
			return l.Source.Const(ir.U64, v.Bits)
		}
		return l.Derive(ir.Convert, ir.U64, v)
	}
	if i.IsConst() && n.IsConst() {
		return l.Source.Bool(i.Bits < n.Bits)
	}
	return l.Derive(ir.Lt, ir.Bool, unsigned(i), unsigned(n))
}

// inRecord returns the operand of a Param or a Result. Each block loads the record's
// address anew, so that it holds no register in between.
func (l *Lowering) inRecord(op *ir.Op) Mem {
	if l.recordBlock != l.block {
		l.record, l.recordBlock = l.atHome(General, 8, Frame(native.FrameRecord)), l.block
	}
	return Mem{Area: InHeap, Base: l.record, Disp: int32(op.Imm)}
}

func (l *Lowering) param(op *ir.Op) {
	v := op.Result()
	class, _, bytes := l.layout(v)
	if l.isTask {
		l.bind(v, l.atHome(class, bytes, Frame(FrameTaskArgs+int(op.Imm))))
		return
	}
	mem := l.inRecord(op)
	l.bind(v, l.Emit(Inst{Kind: Load, Size: uint8(v.Type.Size()), Dst: l.NewReg(class, bytes), Mem: mem}))
}

func (l *Lowering) fault(op *ir.Op, ok *ir.Value) {
	exit := l.newExit(Exit{Kind: Faulted, Fault: op.Fault()})
	for _, v := range op.FaultDetails() {
		if v.IsConst() {
			exit.Details = append(exit.Details, Detail{Type: v.Type, Mem: l.Pooled(Word(v.Bits))})
		} else {
			exit.Details = append(exit.Details, Detail{Type: v.Type, Reg: l.One(v)})
		}
	}
	l.trapUnless(ok, exit)
}

func (l *Lowering) trapUnless(ok *ir.Value, exit *Exit) {
	depth := maxShortCircuits
	if exit.Details != nil { // only one Trap may refer to them
		depth = 0
	}
	l.shortCircuit(ok, false, depth, func(cond *ir.Value, want bool) {
		l.Emit(Inst{Kind: Trap, Traits: UsesFlags, Imm: l.Test(cond, want), Exit: exit})
	})
}
