package autodiff

// This file reverses a running maximum or minimum. The loop notes which iteration
// won. The adjoint then goes to that one, and need not be carried.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A contest is a step that keeps a loop's carried value, or replaces it by a candidate.
type contest struct {
	carried, candidate, result *ir.Value
	winner                     *ir.Value // the iteration that replaced it last, or the loop's end
}

func (r *reverser) findWinners() {
	r.contests = map[*ir.Value]*contest{}
	for _, loop := range r.f.Body.Find(func(op *ir.Op) bool { return op.Code == ir.For && isLong(op) }) {
		initial, params := loop.Carried()
		for k, p := range params {
			next := loop.Body().Terminator().Args[k]
			if next.Def == nil || !r.isActive(p) || !p.Type.IsFloat() || r.uses[next.ID] != 1 {
				continue
			}
			c := &contest{carried: p, result: next}
			if op := next.Def; isExtreme(op) && op.Args[0] == p && r.uses[p.ID] == 1 {
				c.candidate = op.Args[1]
				c.noteWinner(r.f, loop, shadowExtreme(r.f, loop, op, initial[k]), 0)
			} else if arm := r.replacingArm(p, next); arm >= 0 {
				c.candidate = op.Regions[arm].Terminator().Args[slices.Index(op.Results, next)]
				c.noteWinner(r.f, loop, op, arm)
			} else {
				continue
			}
			r.contests[p], r.contests[next] = c, c
		}
	}
}

func isMaximum(op *ir.Op) bool { return op.Code == ir.Max || op.IsMath("Max") }

func isExtreme(op *ir.Op) bool { return isMaximum(op) || op.Code == ir.Min || op.IsMath("Min") }

// replacingArm spots "if v > p { p = v }", with no other float in it and no other use of p. Otherwise it returns -1.
func (r *reverser) replacingArm(p, next *ir.Value) int {
	branch := next.Def
	if branch.Code != ir.If || branch.Size() != 2 || branch.Block != p.Block() || r.uses[p.ID] != 2 ||
		branch.Args[0].Def == nil || !branch.Args[0].Def.Code.IsComparison() || !slices.Contains(branch.Args[0].Def.Args, p) ||
		slices.ContainsFunc(branch.Results, func(v *ir.Value) bool { return v != next && !v.Type.IsInt() }) {
		return -1
	}
	k := slices.Index(branch.Results, next)
	return slices.IndexFunc([]*ir.Block{branch.Regions[1], branch.Regions[0]}, func(other *ir.Block) bool { return other.Terminator().Args[k] == p })
}

// shadowExtreme has a loop take an extreme again by a branch, which it returns. That lets the first of equals win.
func shadowExtreme(f *ir.Func, loop, op *ir.Op, initial *ir.Value) (branch *ir.Op) {
	v := op.Args[1]
	carry(f, loop, initial, func(best *ir.Value) (next *ir.Value) {
		f.Before(loop.Body().Terminator(), func(b *ir.Builder) {
			below, above := best, v
			if b.Pos = op.Pos; !isMaximum(op) {
				below, above = v, best
			}
			next = b.If(b.Lt(below, above), func() []*ir.Value { return []*ir.Value{v} }, func() []*ir.Value { return []*ir.Value{best} })[0]
		})
		branch = next.Def
		return next
	})
	return branch
}

// noteWinner has the loop carry the last iteration that took an arm of a branch.
func (c *contest) noteWinner(f *ir.Func, loop, branch *ir.Op, arm int) {
	c.winner = carry(f, loop, loop.Args[1], func(at *ir.Value) *ir.Value {
		won, lost := branch.Regions[arm].Terminator(), branch.Regions[1-arm].Terminator()
		won.Args, lost.Args = append(won.Args, loop.Index()), append(lost.Args, at)
		return f.AddResult(branch, ir.I64)
	})
	if loop.Has(ir.Parallel) {
		loop.Flags |= ir.Derived
	}
}

// carry has a counted loop carry one more value, and returns its last.
func carry(f *ir.Func, loop *ir.Op, initial *ir.Value, step func(*ir.Value) *ir.Value) *ir.Value {
	next, end := step(f.AddParam(loop.Body(), initial.Type)), loop.Body().Terminator()
	loop.Args, end.Args = append(loop.Args, initial), append(end.Args, next)
	return f.AddResult(loop, initial.Type)
}

// contestAt returns the contest that op decides, or nil.
func (r *reverser) contestAt(op *ir.Op) *contest {
	for _, v := range op.Results {
		if c := r.contests[v]; c != nil {
			return c
		}
	}
	return nil
}

// soleWinner returns the one iteration that has an adjoint, if a loop only takes an extreme.
func (fr *frame) soleWinner(loop *ir.Op, threads []thread) *ir.Value {
	if len(threads) != 1 || threads[0].contest == nil || loop.Contains(fr.isShadowedStore) {
		return nil
	}
	return fr.primal(threads[0].contest.winner)
}

// award is the adjoint of one step.
func (fr *frame) award(c *contest) {
	if d := fr.adjoints[c.result]; d != nil {
		won := fr.b.Eq(fr.primal(c.carried.Block().Parent.Index()), fr.primal(c.winner))
		fr.add(c.carried, d)
		fr.add(c.candidate, fr.b.Select(won, d, fr.f.Zero(d.Type)))
	}
}

// startsAhead returns the part of an unchanging adjoint that goes to the loop's
// initial value: all of it, unless an iteration has won.
func (fr *frame) startsAhead(loop *ir.Op, t thread) *ir.Value {
	if t.contest == nil {
		return t.initial
	}
	return fr.b.Select(fr.b.Eq(fr.primal(t.contest.winner), fr.primal(loop.Args[1])), t.initial, fr.f.Zero(t.initial.Type))
}
