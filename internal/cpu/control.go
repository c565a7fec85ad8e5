package cpu

// This file turns regions into blocks and jumps. A block parameter or a
// region's result is a register that each way in assigns with a Move.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// How much more often than their surroundings blocks are taken to run.
const (
	loopWeight = 8
	armWeight  = 0.5
	coldWeight = 0.001
	maxWeight  = 1e20
)

// place continues in b, which the current block falls into.
func (l *Lowering) place(b *Block) {
	b.beforeLoop = l.beforeLoop
	l.shareStorage(b)
	l.block, l.line = b, append(l.line, b)
}

// shareStorage gives b the room that the current block has to spare.
func (l *Lowering) shareStorage(b *Block) {
	const fewest, chunk = 8, 128
	if last := l.block; last != nil {
		b.Insts, last.Insts = last.Insts[len(last.Insts):], slices.Clip(last.Insts)
	}
	if cap(b.Insts) < fewest {
		b.Insts = make([]Inst, 0, chunk)
	}
}

func (l *Lowering) jump(target *Block) { l.Emit(Inst{Kind: Jump, Target: target}) }

// branchIf goes to target if cond == want, and otherwise continues in a new block.
func (l *Lowering) branchIf(cond *ir.Value, want bool, target *Block) {
	if l.deferred[cond] {
		l.decide(cond.Def, want, target)
		return
	}
	l.shortCircuit(cond, want, maxShortCircuits, func(cond *ir.Value, want bool) { l.branchOnce(cond, want, target) })
}

// maxShortCircuits bounds the nesting that is taken apart, where operands are shared.
const maxShortCircuits = 4

// shortCircuit calls leave on the operands of And and Or, so as to leave just if cond == want.
func (l *Lowering) shortCircuit(cond *ir.Value, want bool, depth int, leave func(cond *ir.Value, want bool)) {
	if depth > 0 && cond.ID < len(l.uses) && l.uses[cond.ID] == 1 {
		depth++
	}
	switch {
	case depth == 0 || !l.IsNear(cond):
		leave(cond, want)
	case cond.Is(ir.Not):
		l.shortCircuit(cond.Arg(0), !want, depth, leave)
	case cond.Is(ir.Or) && want, cond.Is(ir.And) && !want:
		l.shortCircuit(cond.Arg(0), want, depth-1, leave)
		l.shortCircuit(cond.Arg(1), want, depth-1, leave)
	case cond.Is(ir.Or), cond.Is(ir.And):
		stay := &Block{Weight: l.block.Weight}
		l.shortCircuit(cond.Arg(0), !want, depth-1, func(cond *ir.Value, want bool) { l.branchOnce(cond, want, stay) })
		l.shortCircuit(cond.Arg(1), want, depth-1, leave)
		l.place(stay)
	default:
		leave(cond, want)
	}
}

func (l *Lowering) branchOnce(cond *ir.Value, want bool, target *Block) {
	l.Emit(Inst{Kind: Branch, Traits: UsesFlags, Imm: l.Test(cond, want), Target: target})
	l.place(&Block{Weight: l.block.Weight})
}

// sideways runs body, out of line, if cond == want. Body must end in a jump.
func (l *Lowering) sideways(cond *ir.Value, want bool, weight float32, body func()) {
	side := &Block{Weight: l.block.Weight * weight}
	l.branchIf(cond, want, side)
	here, line := l.block, l.line
	l.line = nil
	l.place(side)
	body()
	l.shareStorage(here) // which is still empty
	l.aside = append(l.aside, l.line...)
	l.block, l.line = here, line
}

// declare gives values registers that Moves will assign.
func (l *Lowering) declare(values []*ir.Value) {
	for _, v := range values {
		class, parts, bytes := l.layout(v)
		regs := make([]Reg, parts)
		for i := range regs {
			regs[i] = l.NewReg(class, bytes)
		}
		l.bind(v, regs...)
	}
}

// assign sets declared values all at once.
func (l *Lowering) assign(to, from []*ir.Value) {
	var dsts, srcs []Reg
	for i, v := range from {
		dsts, srcs = append(dsts, l.regs[to[i]]...), append(srcs, l.as(v, to[i])...)
	}
	for i, src := range srcs {
		if slices.Contains(dsts[:i], src) { // it would be overwritten too early
			srcs[i] = l.move(l.NewReg(l.Regs[src].Class, l.Regs[src].Bytes), src)
		}
	}
	for i, src := range srcs {
		l.move(dsts[i], src)
	}
}

func (l *Lowering) move(dst, src Reg) Reg {
	return l.Emit(Inst{Kind: Move, Dst: dst, Src: [3]Reg{src}})
}

// ops lowers a block. It returns what the block yields, unless it breaks.
func (l *Lowering) ops(b *ir.Block) (yields []*ir.Value, breaks bool) {
	for i, op := range b.Ops[:len(b.Ops)-1] {
		if l.onlyDecides(op, b.Ops[i+1]) {
			l.deferred[op.Result()] = true
		} else {
			l.op(op)
		}
	}
	end := b.Terminator()
	if end.Code == ir.Yield {
		return end.Args, false
	}
	l.assign(end.Target.Results, end.Args)
	l.jump(l.exits[end.Target])
	return nil, true
}

// onlyDecides reports whether op is "x && y" or "x || y", whose y needs a
// branch of its own, and next just branches on it.
func (l *Lowering) onlyDecides(op, next *ir.Op) bool {
	return op.Code == ir.If && len(op.Results) == 1 && next.Code == ir.If && next.Args[0] == op.Result() &&
		l.uses[op.Result().ID] == 1 && op.Effects()&ir.Jumps == 0
}

// decide lowers a deferred If, each of whose arms branches by itself.
func (l *Lowering) decide(op *ir.Op, want bool, target *Block) {
	second, after := &Block{Weight: l.block.Weight}, &Block{Weight: l.block.Weight}
	l.branchIf(op.Args[0], false, second)
	for k, arm := range op.Regions {
		if k == 1 {
			l.place(second)
		}
		switch yields, _ := l.ops(arm); {
		case !yields[0].IsConst():
			l.branchIf(yields[0], want, target)
			l.jump(after)
		case yields[0].IsInt(1) == want:
			l.jump(target)
		default:
			l.jump(after)
		}
	}
	l.place(after)
}

// region lowers a block whose yield sets the given values and goes to next.
func (l *Lowering) region(b *ir.Block, to []*ir.Value, next *Block) {
	if yields, breaks := l.ops(b); !breaks {
		l.assign(to, yields)
		l.jump(next)
	}
}

// rarity guesses how seldom an arm runs. It is armWeight if nothing is known.
func rarity(arm *ir.Block) float32 {
	for _, op := range arm.Ops {
		if op.Code == ir.Launch || op.Code == ir.Check && op.Args[0].IsInt(0) {
			return coldWeight
		}
	}
	if arm.IsUnlikely() {
		return coldWeight
	}
	if end := arm.Terminator(); end.Code == ir.Break {
		for outer := arm.Parent; outer != end.Target; {
			if outer = outer.Parent(); outer.Code.IsLoop() {
				return 1.0 / loopWeight
			}
		}
		if arm.Parent.EnclosingLoop() == nil && !arm.HasLoop() { // an early return
			return armWeight / 2
		}
	}
	return armWeight
}

func (l *Lowering) branch(op *ir.Op) {
	l.declare(op.Results)
	cond, then, otherwise := op.Args[0], op.Regions[0], op.Regions[1]
	after := &Block{Weight: l.block.Weight}
	want := rarity(then) <= rarity(otherwise)
	if !want {
		then, otherwise = otherwise, then
	}
	if weight := rarity(then); weight < armWeight {
		l.sideways(cond, want, weight, func() { l.region(then, op.Results, after) })
	} else {
		second := &Block{Weight: after.Weight * armWeight}
		l.branchIf(cond, false, second)
		l.block.Weight = second.Weight
		l.region(then, op.Results, after)
		l.place(second)
	}
	l.region(otherwise, op.Results, after)
	l.place(after)
}

// enterLoop places the top of a loop, and returns it with a function to call at the end.
func (l *Lowering) enterLoop(op *ir.Op) (top *Block, leave func()) {
	top = &Block{Weight: min(l.block.Weight*loopWeight, maxWeight), HotLoop: isInnermost(op), fewTrips: op.Has(ir.FewTrips)}
	outer, before := l.loop, l.block
	l.beforeLoop, before.beforeHotLoop = before, top.HotLoop
	if l.loop = nil; top.HotLoop {
		l.loop = &hotLoop{op, l.block, map[constantKey]Reg{}}
	}
	l.place(top)
	return top, func() { l.loop, l.beforeLoop = outer, before.beforeLoop }
}

// isInnermost overlooks loops that seldom run.
func isInnermost(loop *ir.Op) bool {
	var hasLoop func(*ir.Block) bool
	hasLoop = func(b *ir.Block) bool {
		if b.Parent.Code == ir.If && rarity(b) == coldWeight {
			return false
		}
		return slices.ContainsFunc(b.Ops, func(op *ir.Op) bool {
			return op.Code.IsLoop() || slices.ContainsFunc(op.Regions, hasLoop)
		})
	}
	return !hasLoop(loop.Body())
}

func (l *Lowering) breakable(op *ir.Op) {
	after := &Block{Weight: l.block.Weight}
	l.exits[op] = after
	initial, params := op.Carried()
	l.declare(op.Results)
	l.declare(params)
	l.assign(params, initial)
	if op.Code == ir.Scope {
		l.region(op.Body(), op.Results, after)
	} else {
		top, leave := l.enterLoop(op)
		l.region(op.Body(), params, top)
		leave()
	}
	l.place(after)
}

// counted tests at the bottom, so that an iteration takes one branch.
func (l *Lowering) counted(op *ir.Op) {
	lo, hi, params := op.Args[0], op.Args[1], op.Body().Params
	after := &Block{Weight: l.block.Weight}
	l.declare(params)
	l.assign(params, slices.Concat(op.Args[:1], op.Args[2:]))
	if !lo.IsConst() || !hi.IsConst() || int64(lo.Bits) >= int64(hi.Bits) {
		l.branchIf(l.Derive(ir.Lt, ir.Bool, params[0], hi), false, after)
	}
	top, leave := l.enterLoop(op)
	if yields, breaks := l.ops(op.Body()); !breaks {
		l.assign(params, append([]*ir.Value{l.Derive(ir.Add, ir.I64, params[0], l.scratch.Int(op.Imm))}, yields...))
		l.branchIf(l.Derive(ir.Lt, ir.Bool, params[0], hi), true, top)
	}
	leave()
	l.place(after)
	l.declare(op.Results)
	l.assign(op.Results, params[1:])
}
