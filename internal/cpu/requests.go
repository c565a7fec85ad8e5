package cpu

// This file lowers the operations for which native code may leave its function,
// to come back later.

import "github.com/weft-go/weft/internal/ir"

func (l *Lowering) suspend(e Exit) { l.Emit(Inst{Kind: Suspend, Exit: l.newExit(e)}) }

// unless runs rare, out of line, if ok does not hold.
func (l *Lowering) unless(ok *ir.Value, rare func()) {
	after := &Block{Weight: l.block.Weight}
	l.sideways(ok, false, coldWeight, func() { rare(); l.jump(after) })
	l.place(after)
}

func (l *Lowering) task(op *ir.Op) {
	for i, arg := range op.Args {
		r := l.One(arg) // all of it, so that the task's loads are forwarded
		l.Emit(Inst{Kind: Store, Size: uint8(min(l.Regs[r].Bytes, 8)), Src: [3]Reg{r}, Mem: Frame(FrameTaskArgs + 8*i)})
	}
	if op.Code == ir.Launch {
		l.suspend(Exit{Kind: NeedsThreads, Task: int(op.Imm)})
		return
	}
	l.saveMeter()
	l.Emit(Inst{Kind: Call, Imm: op.Imm})
	l.loadMeter()
}

func (l *Lowering) request(op *ir.Op) {
	for i, arg := range op.Args {
		l.StoreParts(Frame(FrameDetails+8*i), arg)
	}
	l.suspend(Exit{Kind: NeedsServer, Task: int(op.Imm)})
	l.bind(op.Result(), l.load(General, 8, Frame(FrameDetails)))
}

// alloc places a small array in the frame: one of a constant size, or of fewer
// bytes than op.Imm. Others come from the engine.
func (l *Lowering) alloc(op *ir.Op) {
	size, ptr := op.Args[0], op.Result()
	switch n, isConstant := size.Int(); {
	case isConstant && n <= ir.MaxFrameArray && !op.Has(ir.Escapes):
		l.inFrame[ptr] = l.newSlot(int(max(n, 1)))
		l.bind(ptr, l.AddressOf(l.inFrame[ptr]))
	case op.Imm == 0:
		l.bind(ptr, l.engineArray(op))
	default:
		l.declare(op.Results)
		l.move(l.One(ptr), l.AddressOf(l.newSlot(int(op.Imm))))
		l.unless(l.below(size, l.scratch.Int(op.Imm)), func() { l.move(l.One(ptr), l.engineArray(op)) })
	}
}

// engineArray asks for memory, unless the frame has kept enough from the last run of op.
func (l *Lowering) engineArray(op *ir.Op) Reg {
	size, slot := op.Args[0], l.newSlot(16)
	request := func() {
		l.StoreParts(Frame(FrameDetails), size)
		l.suspend(Exit{Kind: NeedsMemory, Slot: int(slot.Disp), Fresh: op.Has(ir.Escapes), Fault: ir.Fault{Kind: ir.MakeFault, Pos: op.Pos}})
	}
	if op.Has(ir.Escapes) {
		request()
	} else {
		held := l.Source.NewValue(ir.I64)
		l.bind(held, l.load(General, 8, slot.Plus(8)))
		l.Pinned = true
		// The engine gives more than is asked, so that even no bytes get an address.
		l.unless(l.Derive(ir.Lt, ir.Bool, size, held), request)
	}
	return l.load(General, 8, slot)
}

func spends(f *ir.Func) bool {
	return f.Body.Contains(func(op *ir.Op) bool { return op.Code == ir.Spend })
}

// startMeter gives a register to what the call has spent, if this function needs one.
func (l *Lowering) startMeter() {
	if !l.Metered || l.isTask && !spends(l.Source) {
		return
	}
	l.spent = l.Source.NewValue(ir.I64)
	if l.declare([]*ir.Value{l.spent}); l.isTask {
		l.loadMeter()
	} else {
		l.setMeter(l.scratch.Int(0))
	}
}

func (l *Lowering) setMeter(to *ir.Value) { l.move(l.One(l.spent), l.One(to)) }

func (l *Lowering) saveMeter() {
	if l.spent != nil {
		l.StoreParts(Frame(FrameSpent), l.spent)
	}
}

func (l *Lowering) loadMeter() {
	if l.spent != nil {
		l.move(l.One(l.spent), l.load(General, 8, Frame(FrameSpent)))
	}
}

func (l *Lowering) spend(op *ir.Op) {
	l.setMeter(l.Derive(ir.Add, ir.I64, l.spent, op.Args[0]))
	l.unless(l.Derive(ir.Le, ir.Bool, l.spent, l.scratch.Int(op.Imm)), func() {
		l.suspend(Exit{Kind: Overdue})
		l.move(l.One(l.spent), l.load(General, 8, l.Pooled(Word(1<<63)))) // far from overdue again
	})
}
