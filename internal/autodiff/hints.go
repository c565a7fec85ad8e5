package autodiff

// This file settles what the frontend leaves in a kernel for its derivatives' sake.

import "github.com/weft-go/weft/internal/ir"

// Enable makes f compute the partial derivatives that its helpers declare.
func Enable(f *ir.Func) {
	ir.Rewrite(f, func(_ *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		return []*ir.Value{f.Bool(true)}, isMath(op, ir.Differentiating)
	})
}

// Strip removes the declared derivatives from a function that will not be
// differentiated any further.
func Strip(f *ir.Func) {
	if !IsRequested(f) {
		return
	}
	ir.Rewrite(f, func(_ *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if isMath(op, ir.Linearized) {
			return op.Args[:1], true
		}
		return []*ir.Value{f.Bool(false)}, isMath(op, ir.Differentiating)
	})
}

func isMath(op *ir.Op, name string) bool { return op.Code == ir.Math && op.Name == name }
