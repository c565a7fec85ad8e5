package autodiff

// This file settles what the frontend leaves in a kernel for its derivatives' sake.

import "github.com/weft-go/weft/internal/ir"

// Enable makes f compute the partial derivatives that its helpers declare.
func Enable(f *ir.Func) {
	ir.Rewrite(f, func(_ *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		return []*ir.Value{f.Bool(true)}, op.IsMath(ir.Differentiating)
	})
}

// Strip removes the declared derivatives from a function that will not be
// differentiated any further.
func Strip(f *ir.Func) {
	if !IsRequested(f) {
		return
	}
	ir.Rewrite(f, func(_ *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.IsMath(ir.Linearized) {
			return op.Args[:1], true
		}
		return []*ir.Value{f.Bool(false)}, op.IsMath(ir.Differentiating)
	})
}
