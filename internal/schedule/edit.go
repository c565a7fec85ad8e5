package schedule

// This file has the ways in which rewrites change the loop tree.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// replace puts what emit builds in op's place, and the values that it returns
// in the place of op's results. What it builds may hold op itself.
func (s *scheduler) replace(op *ir.Op, emit func(b *ir.Builder) []*ir.Value) {
	block, at := op.Block, op.Position()
	rest := block.Ops[at+1:]
	op.Remove()
	var results []*ir.Value
	s.f.InsertAt(block, at, func(b *ir.Builder) { b.Pos = op.Pos; results = emit(b) })
	substitute(rest, op.Results, results)
}

// substitute makes ops, and those within them, use values in place of old.
func substitute(ops []*ir.Op, old, values []*ir.Value) {
	(&ir.Block{Ops: ops}).Replace(old, values...)
}

// reindex changes what loop counts: from the new counter, old emits the old one.
func (s *scheduler) reindex(loop *ir.Op, old func(b *ir.Builder, counter *ir.Value) *ir.Value) {
	body, counter := loop.Body().Ops, loop.Index()
	s.f.InsertAt(loop.Body(), 0, func(b *ir.Builder) {
		substitute(body, []*ir.Value{counter}, []*ir.Value{old(b, counter)})
	})
}

// likeLoop gives a new loop the place, name and independence of the one it comes from.
func likeLoop(loop, original *ir.Op) *ir.Op {
	loop.Pos, loop.Name, loop.Flags, loop.Lanes = original.Pos, original.Name, original.Flags, original.Lanes
	loop.Index().Name = original.Name
	return loop
}

// prune drops the pure operations and loads in block whose results nothing uses.
func prune(block *ir.Block) {
	used := map[*ir.Value]bool{}
	var kept []*ir.Op
	for _, op := range slices.Backward(block.Ops) {
		if (op.IsPure() || op.Code == ir.Load) && !slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return used[v] }) {
			continue
		}
		kept = append(kept, op)
		for user := range (&ir.Block{Ops: []*ir.Op{op}}).All() {
			for _, arg := range user.Args {
				used[arg] = true
			}
		}
	}
	slices.Reverse(kept)
	block.Ops = kept
}

// recompute returns v's value where copies emits, after copying the operations
// within region that it comes from. Copies must be bound to all else that varies.
func recompute(copies *ir.Cloner, region *ir.Op, v *ir.Value) *ir.Value {
	if v.Def != nil && region.Defines(v) && copies.Value(v) == v {
		for _, arg := range v.Def.Args {
			recompute(copies, region, arg)
		}
		copies.Op(v.Def)
	}
	return copies.Value(v)
}

// madeOf reports whether v can be recomputed: within region, it comes only
// from values that are given, by operations that are repeatable.
func madeOf(region *ir.Op, v *ir.Value, given func(*ir.Value) bool, repeatable func(*ir.Op) bool) bool {
	seen := map[*ir.Value]bool{}
	var lacks func(v *ir.Value) bool
	lacks = func(v *ir.Value) bool {
		if seen[v] || !region.Defines(v) || given(v) {
			return false
		}
		seen[v] = true
		return v.Def == nil || !repeatable(v.Def) || slices.ContainsFunc(v.Def.Args, lacks)
	}
	return !lacks(v)
}

// invariant reports whether v can be computed before loop, by pure operations.
func invariant(loop *ir.Op, v *ir.Value) bool {
	return madeOf(loop, v, nothing, (*ir.Op).IsPure)
}

func nothing(*ir.Value) bool  { return false }
func anything(*ir.Value) bool { return true }

// hoist moves the pure operations that do not change within loop to just before it.
func (s *scheduler) hoist(loop *ir.Op) {
	s.f.Before(loop, func(b *ir.Builder) {
		var visit func(owner *ir.Op)
		visit = func(owner *ir.Op) {
			for _, block := range owner.Regions {
				block.Ops = slices.DeleteFunc(slices.Clone(block.Ops), func(op *ir.Op) bool {
					visit(op)
					moves := op.IsPure() && !slices.ContainsFunc(op.Args, loop.Defines)
					if moves {
						b.Block.Append(op)
					}
					return moves
				})
			}
		}
		visit(loop)
	})
}

// refill makes ops the body of a loop, up to its terminator.
func refill(loop *ir.Op, ops []*ir.Op) {
	body, end := loop.Body(), loop.Body().Terminator()
	body.Ops = nil
	body.Append(append(slices.Clip(ops), end)...)
	prune(body)
}
