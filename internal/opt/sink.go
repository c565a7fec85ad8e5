package opt

// This file moves a pure operation into the one branch that uses it, but never into a loop.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

type sinker struct {
	params bool                   // they move too
	users  []*ir.Block            // by Value.ID: the innermost block that holds all its uses
	sunk   map[*ir.Block][]*ir.Op // last first
}

// Sink is the pass for a back end that reads the call record wherever it likes.
func Sink(f *ir.Func) {
	// A derivative's results take the place of some parameters.
	first := slices.IndexFunc(f.Body.Ops, func(op *ir.Op) bool { return op.Code == ir.Result })
	sink(f, first < 0 || !slices.ContainsFunc(f.Body.Ops[first:], func(op *ir.Op) bool { return op.Regions != nil }))
}

func sink(f *ir.Func, params bool) {
	s := sinker{params: params, users: make([]*ir.Block, f.NumValues()), sunk: map[*ir.Block][]*ir.Op{}}
	s.block(f.Body)
	for b, ops := range s.sunk {
		slices.Reverse(ops)
		b.Prepend(ops...)
	}
}

func (s *sinker) block(b *ir.Block) {
	for i, op := range slices.Backward(b.Ops) {
		for _, region := range op.Regions {
			s.block(region)
		}
		home := b
		if (op.Code.IsArithmetic() || s.params && op.Code == ir.Param) && s.users[op.Result().ID] != nil {
			home = outsideLoops(s.users[op.Result().ID], b)
		}
		if home != b {
			b.Ops[i], s.sunk[home] = nil, append(s.sunk[home], op)
		}
		for _, arg := range op.Args {
			if !arg.IsConst() {
				s.users[arg.ID] = commonBlock(s.users[arg.ID], home)
			}
		}
	}
	b.Ops = slices.DeleteFunc(b.Ops, func(op *ir.Op) bool { return op == nil })
}

// outsideLoops returns the innermost block around inner that no loop within outer holds.
func outsideLoops(inner, outer *ir.Block) *ir.Block {
	for b := inner; b != outer; b = b.Parent.Block {
		if b.Parent.IsLoop() {
			inner = b.Parent.Block
		}
	}
	return inner
}

// commonBlock returns the innermost block that holds both x, if there is one, and y.
func commonBlock(x, y *ir.Block) *ir.Block {
	if x == nil || x == y {
		return y
	}
	for deeper := x.Depth() - y.Depth(); x != y; {
		if deeper > 0 {
			x, deeper = x.Parent.Block, deeper-1
		} else {
			y, deeper = y.Parent.Block, deeper+1
		}
	}
	return x
}
