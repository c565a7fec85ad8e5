package opt

// This file gives compound exit conditions their short circuits back. An exit is
// seldom taken, so branches on its parts are cheaper than combining them:
//
//	if a && b { break }  =>  if a { if b { break } }
//	if a || b { break }  =>  if a { break }; if b { break }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

const (
	maxExitSize  = 4 // operations in an arm that may be copied
	maxExitDepth = 3 // of a condition
)

// splitExits reports whether there were any. It leaves those that mask lanes of an outer loop.
func splitExits(f *ir.Func) (changed bool) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		k := slices.IndexFunc(op.Regions, (*ir.Block).Breaks)
		if op.Code != ir.If || k < 0 || len(op.Results) > 0 || op.Regions[k].Size() > maxExitSize || op.Regions[1-k].Size() > 1 || op.Regions[1-k].Breaks() {
			return nil, false
		}
		if loop := op.EnclosingLoop(); loop == nil || mayVectorize(loop.EnclosingLoop()) || !isCompound(op.Args[0]) {
			return nil, false
		}
		changed = true
		branchOn(b, op.Args[0], k == 0, maxExitDepth, func() { b.Inline(op.Regions[k]) })
		return nil, true
	})
	return changed
}

func isCompound(cond *ir.Value) bool {
	return cond.Is(ir.And) || cond.Is(ir.Or) || cond.Is(ir.Not) && isCompound(cond.Arg(0))
}

// branchOn emits exit, which always ends in a Break if it does anything, for when cond has the given truth.
func branchOn(b *ir.Builder, cond *ir.Value, truth bool, depth int, exit func()) {
	switch {
	case cond.Is(ir.Not):
		branchOn(b, cond.Arg(0), !truth, depth, exit)
	case depth > 0 && isCompound(cond) && cond.Is(ir.And) == truth:
		branchOn(b, cond.Arg(0), truth, depth-1, func() { branchOn(b, cond.Arg(1), truth, depth-1, exit) })
	case depth > 0 && isCompound(cond):
		branchOn(b, cond.Arg(0), truth, depth-1, exit)
		branchOn(b, cond.Arg(1), truth, depth-1, exit)
	case truth:
		b.When(cond, exit)
	default:
		b.If(cond, nil, func() []*ir.Value { exit(); return nil })
	}
}
