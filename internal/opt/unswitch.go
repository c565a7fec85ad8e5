package opt

// This file takes invariant conditions out of innermost loops:
//
//	for i { if c { A } { B } }  =>  if c { for i { A } } { for i { B } }
//
// It only copies the nest; the simplifier then knows c in each copy.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

const (
	maxUnswitchedNest  = 400  // operations, over all its copies
	maxUnswitchedTotal = 1600 // added to one function
)

// unswitch reports whether it changed anything.
func unswitch(f *ir.Func) bool {
	added := 0
	ir.RewriteOuterFirst(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if !op.IsLoop() || added > maxUnswitchedTotal {
			return nil, false
		}
		conds, n := invariantConditions(op), op.Body().Size()
		for len(conds) > 0 && n<<len(conds) > maxUnswitchedNest {
			conds = conds[:len(conds)-1]
		}
		if len(conds) == 0 {
			return nil, false
		}
		added += n << len(conds)
		return copyUnder(b, conds, op), true
	})
	return added > 0
}

func invariantConditions(nest *ir.Op) []*ir.Value {
	var conds []*ir.Value
	for op := range nest.Nested() {
		if op.Code != ir.If || op.Has(ir.Unlikely) || nest.Defines(op.Args[0]) || slices.Contains(conds, op.Args[0]) {
			continue
		}
		if len(conds) < 3 && !op.EnclosingLoop().HasLoop() {
			conds = append(conds, op.Args[0])
		}
	}
	return conds
}

func copyUnder(b *ir.Builder, conds []*ir.Value, nest *ir.Op) []*ir.Value {
	if len(conds) == 0 {
		return ir.NewCloner(b).Op(nest).Results
	}
	arm := func() []*ir.Value { return copyUnder(b, conds[1:], nest) }
	return b.If(conds[0], arm, arm)
}
