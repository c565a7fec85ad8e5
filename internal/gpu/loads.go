package gpu

// This file orders the operations of a jam so that its loads are in flight together.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// loadsFirst moves loads, with what they need, ahead of other arithmetic and of
// writes to other arrays. Drivers do not move them past a branch, and a division hides one.
// No load passes a loop, which may need the registers.
func (l *lowering) loadsFirst(ops []*ir.Op) []*ir.Op {
	if next := slices.IndexFunc(ops, isLongLoop) + 1; 0 < next && next < len(ops) {
		return slices.Concat(l.loadsFirst(ops[:next]), l.loadsFirst(ops[next:]))
	}
	free := slices.IndexFunc(ops, func(op *ir.Op) bool { return op.Effects()&^(ir.Reads|ir.Writes) != 0 })
	if free < 0 {
		free = len(ops)
	}
	stuck := l.followWrites(ops[:free])
	var first, others []*ir.Op
	needed := map[*ir.Op]bool{}
	for _, op := range slices.Backward(ops[:free]) {
		if stuck[op] || op.Code != ir.Load && !needed[op] {
			others = append(others, op)
			continue
		}
		first = append(first, op)
		for _, v := range op.Inputs() {
			needed[v.Def] = true
		}
	}
	slices.Reverse(first)
	slices.Reverse(others)
	return slices.Concat(first, others, ops[free:])
}

// followWrites finds the operations that write, and those that must come after one.
func (l *lowering) followWrites(ops []*ir.Op) map[*ir.Op]bool {
	stuck := map[*ir.Op]bool{}
	var written []*ir.Value
	isWritten := func(op *ir.Op) bool {
		return isAccess(op) && slices.ContainsFunc(written, func(p *ir.Value) bool { return l.aliases.MayAlias(p, op.Args[0]) })
	}
	for _, op := range ops {
		all := append(slices.Collect(op.Nested()), op)
		stuck[op] = op.Effects()&ir.Writes != 0 || slices.ContainsFunc(all, isWritten) ||
			slices.ContainsFunc(op.Inputs(), func(v *ir.Value) bool { return stuck[v.Def] })
		for _, inner := range all {
			if isWrite(inner) && !slices.Contains(written, inner.Args[0]) {
				written = append(written, inner.Args[0])
			}
		}
	}
	return stuck
}
