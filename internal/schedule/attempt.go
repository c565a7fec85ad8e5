package schedule

// This file lets a tactic take back a series of commands. Half of a plan can be
// slower than none, and only the rewrites can tell whether the rest is legal.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// maxWasted, in operations put back, keeps a huge nest from being tried once for each of its loops.
const maxWasted = 20_000

// attempt runs steps, which change only the nest around op. If they report
// failure, it puts everything back as it was, each operation under its old identity.
func (s *scheduler) attempt(op *ir.Op, steps func() bool) bool {
	if s.wasted > maxWasted {
		return false
	}
	for op.Parent() != nil {
		op = op.Parent()
	}
	var undo []func()
	saveBlock := func(b *ir.Block) {
		saved := ir.Block{Params: slices.Clone(b.Params), Ops: slices.Clone(b.Ops), Parent: b.Parent}
		undo = append(undo, func() { *b = saved })
	}
	saveBlock(s.f.Body)
	changed := []*ir.Op{op}
	if len(op.Results) > 0 {
		changed = s.f.Body.Ops[op.Position():] // their users may get others
	}
	for op := range (&ir.Block{Ops: changed}).All() {
		saved := *op
		saved.Args = slices.Clone(op.Args)
		undo = append(undo, func() { *op = saved })
		for _, region := range op.Regions {
			saveBlock(region)
		}
	}
	chosen, forgetGuards := s.chosen, s.deps.Checkpoint()
	if steps() {
		return true
	}
	for _, restore := range undo {
		restore()
	}
	s.chosen, s.wasted = chosen, s.wasted+len(undo)
	forgetGuards()
	return false
}
