package gpu

// This file has what every lowering asks of operations.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// enclosing returns the innermost operation around op that has the given code, or nil.
func enclosing(op *ir.Op, code ir.Code) *ir.Op {
	for op = op.Parent(); op != nil && op.Code != code; {
		op = op.Parent()
	}
	return op
}

func mayFault(op *ir.Op) bool { return op.Effects()&ir.Faults != 0 }

// exceedsReading reports whether op has any effect but reading memory.
func exceedsReading(op *ir.Op) bool { return op.Effects()&^ir.Reads != 0 }

// isShort reports whether loop has too few iterations to share out.
func isShort(loop *ir.Op) bool { return loop.IsShort(warpSize/2 - 1) }

func isLongLoop(op *ir.Op) bool { return op.IsLoop() && !isShort(op) }

// overwrites reports whether the code within scope may write what p points into.
func (l *lowering) overwrites(scope *ir.Op, p *ir.Value) bool {
	return scope.Contains(func(op *ir.Op) bool { return isWrite(op) && l.aliases.MayAlias(op.Args[0], p) })
}

// without returns a view of block, to be copied, that lacks the operations that match.
func without(block *ir.Block, matches func(*ir.Op) bool) *ir.Block {
	return &ir.Block{Params: block.Params, Ops: slices.DeleteFunc(slices.Clone(block.Ops), matches)}
}

// standIn returns an operation that has the effects of ops.
func standIn(ops []*ir.Op) *ir.Op { return &ir.Op{Code: ir.Scope, Regions: []*ir.Block{{Ops: ops}}} }

// isAccess reports whether op's first arguments are a base and an offset that it reads or writes.
func isAccess(op *ir.Op) bool {
	return op.Code.OwnEffects()&(ir.Reads|ir.Writes) != 0 && len(op.Args) > 1 && op.Args[0].Type == ir.Ptr
}

func isWrite(op *ir.Op) bool { return isAccess(op) && op.Code.OwnEffects()&ir.Writes != 0 }

// replaceAll puts what replace emits in the place of each of ops. It leaves the uses of their results.
func replaceAll(f *ir.Func, ops []*ir.Op, replace func(*ir.Builder, *ir.Op)) {
	pending := map[*ir.Op]bool{}
	for _, op := range ops {
		pending[op] = true
	}
	for _, first := range ops {
		if !pending[first] {
			continue
		}
		b := &ir.Builder{Func: f, Block: first.Block}
		old := b.Block.Ops
		b.Block.Ops = nil
		for _, op := range old {
			if b.Pos = op.Pos; pending[op] {
				delete(pending, op)
				replace(b, op)
			} else {
				b.Block.Append(op)
			}
		}
	}
}
