package autodiff

// This file reverses a loop. The result is always a counted loop, which carries
// the adjoints of what the loop carried, and a sum for each value that it read
// from outside. The adjoint of a running sum never changes, so it is not
// carried; if nothing else orders the iterations, they then run forwards.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// A thread is a value that a reversed loop carries.
type thread struct {
	initial, current, next *ir.Value
	owner                  *ir.Value // whose adjoint gets its final value, or nil
	step                   *ir.Op    // what makes the value that the loop yields
}

func (fr *frame) loop(op *ir.Op) {
	body, index := fr.enter(op.Body()), fr.f.NewValue(ir.I64)
	body.primals[op.Index()] = index
	threads, sums := fr.iteration(body, op)

	with, winner := map[*ir.Value]*ir.Value{}, fr.soleWinner(op, threads)
	threads = slices.DeleteFunc(threads, func(t thread) bool {
		if t.next == t.current {
			with[t.current] = t.initial
			fr.add(t.owner, fr.startsAhead(op, t))
		}
		return t.next == t.current
	})
	independent := len(threads) == 0 && fr.isIndependent(op)
	for _, v := range body.outside() {
		total := fr.f.NewValue(v.Type)
		threads = append(threads, thread{fr.f.Zero(v.Type), total, sum(body.b, total, body.adjoints[v]), v, nil})
	}
	// The reverse of a scan is one too.
	regroups := op.Has(ir.Parallel) && (independent || fr.isIndependent(op)) || independent && len(threads) > 0 && isLong(op)
	if op == fr.sweep.turn && (!independent || regroups && sums != nil && !op.Has(ir.Parallel)) {
		fr.keepStraight(op)
	}
	threads = append(sums, threads...)
	body.b.Yield(mapped(threads, func(t thread) *ir.Value { return t.next })...)

	reversed := fr.over(op, threads, independent, winner, func(i *ir.Value, carried []*ir.Value) {
		with[index] = i
		for k, t := range threads {
			with[t.current] = carried[k]
		}
		body.b.Block.Substitute(with)
		fr.b.Block.Append(body.b.Block.Ops...)
	})
	if fr.independent[reversed] = independent; regroups {
		reversed.Flags = ir.Parallel | ir.Derived
	}
	fr.sweep.cloner.Bind(op.Results[:len(sums)], reversed.Results...)
	for k, t := range threads {
		if t.owner != nil {
			fr.add(t.owner, reversed.Results[k])
		}
	}
}

// over emits a loop that walks op's iterations, or only the winner if there is one.
func (fr *frame) over(op *ir.Op, threads []thread, forwards bool, winner *ir.Value, walk func(i *ir.Value, carried []*ir.Value)) *ir.Op {
	lo, hi := limits(op)
	lo, hi = fr.primal(lo), fr.primal(hi)
	b, end := fr.b, hi
	if b.Pos = op.Pos; !forwards && fr.keepsInStep(op) {
		end = b.Add(lo, fr.sweep.levels[op].most)
	}
	loop := b.For(lo, end, mapped(threads, func(t thread) *ir.Value { return t.initial }), func(i *ir.Value, carried []*ir.Value) []*ir.Value {
		if i.Name = op.Index().Name; !forwards {
			i = b.Sub(b.Add(lo, b.WithInt(ir.Add, end, -1)), i)
		}
		runs := b.Func.Bool(true)
		if winner != nil {
			runs = b.Eq(i, winner)
		} else if end != hi {
			runs = b.Lt(i, hi)
		}
		return provided(b, runs, carried, func() []*ir.Value { walk(i, carried); return nil })
	})
	loop.Name = op.Name
	return loop
}

// keepsInStep reports whether a loop of changing length within a parallel one goes
// down the columns of an array. It then starts back from where the longest ended, so
// that neighbouring lanes or threads are in one row.
func (fr *frame) keepsInStep(loop *ir.Op) bool {
	l, outer := fr.sweep.levels[loop], fr.sweep.root.Parent
	return l != nil && l.most != nil && l.outer == nil && outer.Code == ir.For && fr.checkpoints[outer] == nil &&
		slices.ContainsFunc(fr.scope(outer).In(loop), func(a *depend.Access) bool {
			down, _, _ := a.Offset.Linear(loop.Index())
			return len(down) > 0 && isDense(a.Offset, outer)
		})
}

// iteration walks a loop's body, and returns what passes from one iteration to the one
// before, and if the loop turns, to the next.
func (fr *frame) iteration(body *frame, op *ir.Op) (threads, sums []thread) {
	initial, params := op.Carried()
	var carried []*ir.Value
	for k, p := range params {
		if next := op.Body().Terminator().Args[k]; p.Type.IsFloat() && (fr.isActive(p) || fr.isActive(op.Results[k])) {
			t := thread{initial: fr.adjoint(op.Results[k]), current: fr.f.NewValue(p.Type), owner: initial[k], step: next.Def}
			body.add(next, t.current)
			threads, carried = append(threads, t), append(carried, p)
		}
	}
	switch {
	case op == fr.sweep.turn:
		sums = body.turn(op)
	case fr.checkpoints[op] != nil || fr.shouldReplay(op):
		body.replay(op)
	default:
		body.backwards()
	}
	for k, p := range carried {
		threads[k].next = body.adjoint(p)
	}
	return threads, sums
}

// shortLoop is the most trips of a loop that will be unrolled.
const shortLoop = 16

func isShort(loop *ir.Op) bool { return loop.IsShort(shortLoop) }

func isLong(loop *ir.Op) bool { return !isShort(loop) }

// findWinners has each loop that takes a running maximum or minimum note which
// iteration won. The adjoint then goes to that one, and need not be carried.
func (r *reverser) findWinners() {
	r.winners = map[*ir.Op]*ir.Value{}
	for _, loop := range slices.Collect(r.f.Body.All()) {
		if loop.Code != ir.For || isShort(loop) {
			continue
		}
		_, params := loop.Carried()
		for k, p := range params {
			op := loop.Body().Terminator().Args[k].Def
			if op != nil && isExtreme(op) && op.Args[0] == p && r.uses[p.ID] == 1 && r.uses[op.Result().ID] == 1 && r.isActive(p) {
				r.winners[op] = addWinner(r.f, loop, op, loop.Args[2+k])
			}
		}
	}
}

func isMaximum(op *ir.Op) bool { return op.Code == ir.Max || op.IsMath("Max") }

func isExtreme(op *ir.Op) bool { return isMaximum(op) || op.Code == ir.Min || op.IsMath("Min") }

// addWinner returns the first iteration in which op took its final value, or the loop's end.
func addWinner(f *ir.Func, loop, op *ir.Op, initial *ir.Value) *ir.Value {
	body, v := loop.Body(), op.Args[1]
	best, at, end := f.AddParam(body, v.Type), f.AddParam(body, ir.I64), body.Terminator()
	body.Ops = body.Work()
	b := &ir.Builder{Func: f, Block: body, Pos: op.Pos}
	below, above := best, v
	if !isMaximum(op) {
		below, above = v, best
	}
	next := b.If(b.Lt(below, above), func() []*ir.Value { return []*ir.Value{v, loop.Index()} }, func() []*ir.Value { return []*ir.Value{best, at} })
	b.Yield(slices.Concat(end.Args, next)...)
	if loop.Args = append(loop.Args, initial, loop.Args[1]); loop.Has(ir.Parallel) {
		loop.Flags |= ir.Derived
	}
	f.AddResult(loop, v.Type)
	return f.AddResult(loop, ir.I64)
}

// soleWinner returns the one iteration that has an adjoint, if a loop only takes an extreme.
func (fr *frame) soleWinner(loop *ir.Op, threads []thread) *ir.Value {
	if len(threads) != 1 || fr.winners[threads[0].step] == nil || loop.Contains(fr.isShadowedStore) {
		return nil
	}
	return fr.primal(fr.winners[threads[0].step])
}

// extreme is the adjoint of one step of a running maximum or minimum.
func (fr *frame) extreme(op *ir.Op, winner, d *ir.Value) {
	won := fr.b.Eq(fr.primal(op.Parent().Index()), fr.primal(winner))
	fr.add(op.Args[0], d)
	fr.add(op.Args[1], fr.b.Select(won, d, fr.f.Zero(d.Type)))
}

// startsAhead returns the part of an unchanging adjoint that goes to the loop's
// initial value: all of it, unless an iteration has won.
func (fr *frame) startsAhead(loop *ir.Op, t thread) *ir.Value {
	if winner := fr.winners[t.step]; winner != nil {
		return fr.b.Select(fr.b.Eq(fr.primal(winner), fr.primal(loop.Args[1])), t.initial, fr.f.Zero(t.initial.Type))
	}
	return t.initial
}
