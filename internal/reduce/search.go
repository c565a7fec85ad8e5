package reduce

// This file turns the iterations of a search into tests that may run in any order.
// Those past its end can run too, as a load that is not safe for them has its check.

import "github.com/weft-go/weft/internal/ir"

// IsSearch reports whether loop carries nothing, holds no loop, only reads, and may end early.
func IsSearch(loop *ir.Op) bool {
	return loop.Code == ir.For && len(loop.Results) == 0 && !loop.HasLoop() && loop.Effects()&^(ir.Reads|ir.Faults) == ir.Jumps
}

// StopAtEvents makes scope, which holds an iteration of a search, give true where that would leave or fault.
func StopAtEvents(f *ir.Func, scope *ir.Op) { stopAtEvents(f, scope, scope.Body()) }

func stopAtEvents(f *ir.Func, scope *ir.Op, block *ir.Block) {
	b, ops := &ir.Builder{Func: f, Block: block}, block.Ops
	stop := func() { b.Break(scope, f.Bool(true)) }
	block.Ops = nil
	for _, op := range ops {
		switch b.Pos = op.Pos; {
		case op.Code == ir.Bounds:
			b.When(b.Le(b.Convert(ir.U64, op.Args[1]), b.Convert(ir.U64, op.Args[0])), stop)
		case op.Code == ir.Check:
			b.When(b.Not(op.Args[0]), stop)
		case op.Code == ir.Break && !scope.Encloses(op.Target.Block):
			stop()
		default:
			block.Append(op)
			for _, region := range op.Regions {
				stopAtEvents(f, scope, region)
			}
		}
	}
}
