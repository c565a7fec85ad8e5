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
	contest                *contest  // if the loop only takes an extreme in it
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
			return len(down) > 0 && !isDense(a.Offset, loop) && isDense(a.Offset, outer)
		})
}

// iteration walks a loop's body, and returns what passes from one iteration to the one
// before, and if the loop turns, to the next.
func (fr *frame) iteration(body *frame, op *ir.Op) (threads, sums []thread) {
	initial, params := op.Carried()
	var carried []*ir.Value
	for k, p := range params {
		if next := op.Body().Terminator().Args[k]; p.Type.IsFloat() && (fr.isActive(p) || fr.isActive(op.Results[k])) {
			t := thread{initial: fr.adjoint(op.Results[k]), current: fr.f.NewValue(p.Type), owner: initial[k], contest: fr.contests[p]}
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
