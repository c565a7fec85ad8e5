package frontend

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// finish completes the function, once its body is lowered.
func (l *lowering) finish() {
	l.Yield()
	body := l.Func.Body
	body.Prepend(l.prologue.Block.Ops...)
	l.expandErrorPanics()
	prune(body, l.Func.UseCounts())
	l.layOut()
	aliases := alias.Analyze(l.Func)
	l.findBuffers(aliases)
	l.expandOverlapTests(aliases)
}

// prune removes the unused scalars that splitting values leaves behind. That
// is not for speed: a pointer that is read becomes a buffer, which every call
// has to check for overlap and a device has to copy.
func prune(block *ir.Block, uses []int) {
	for i, op := range slices.Backward(block.Ops) {
		for _, region := range op.Regions {
			prune(region, uses)
		}
		if (op.IsPure() || op.Code == ir.Load || op.Code == ir.Alloc) && uses[op.Result().ID] == 0 {
			for _, arg := range op.Args {
				uses[arg.ID]--
			}
			block.Ops[i] = nil
		}
	}
	block.Ops = slices.DeleteFunc(block.Ops, func(op *ir.Op) bool { return op == nil })
}
