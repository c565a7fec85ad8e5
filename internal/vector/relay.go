package vector

// This file emits the steps of a loop that carries values. Between steps, each is in all lanes of a vector.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// relaySteps emits the whole steps, and leaves the rest to the loop itself.
func (v *vectorizer) relaySteps(b *ir.Builder) {
	loop, lanes, n := v.loop, v.loop.Lanes, len(v.loop.Results)
	lo, hi := loop.Args[0], loop.Args[1]
	open, ok := v.distances(lanes)
	if !ok || v.relay == nil { // a task may know less of its pointers than the planner did
		loop.Lanes = 0
		return
	}
	long := b.Le(b.Int(v.fewestTrips()), b.Trips(lo, hi))
	resumed := b.If(b.And(long, areSafe(b, open, lanes)), func() tuple {
		carried := splatAll(b, loop.Args[2:], lanes)
		end, carried := v.wholeSteps(b, lanes, lo, hi, slices.Concat(carried, anchorsOf(b, carried)), (*widener).relayStep)
		return append(one(end), shuffleAll(b, 1, always(0), carried[:n])...)
	}, func() tuple { return append(one(lo), loop.Args[2:]...) })
	loop.Args, loop.Lanes = slices.Concat(resumed[:1], one(hi), resumed[1:]), 0
}

// relayStep takes the carried values, and then an anchor for each.
func (w *widener) relayStep(carried tuple) tuple {
	r, next, known := w.relay, slices.Clone(carried), slots(0)
	w.bind(w.loop.Body().Params[:1], one(w.counters()))
	w.runAll(func(op *ir.Op) bool { return r.opNeed[op] == 0 && op.Effects()&ir.Writes == 0 })
	for _, c := range r.chains {
		k := c.list()[0]
		switch {
		case c.shape.isDelay:
			next[k] = w.handOn(k, carried[k], w.vector(r.next(k)))
		case c.shape.isGuessable():
			next[k], next[len(w.loop.Results)+k] = w.guess(c, carried[k], carried[len(w.loop.Results)+k])
		default:
			before, after := w.chainByLanes(c, ir.Pick(carried, c.list()))
			for i, k := range c.list() {
				w.values[r.param(k)], next[k] = before[i], after[i]
			}
		}
		known |= c.slots
		w.runAll(func(op *ir.Op) bool {
			return r.opNeed[op]&c.slots != 0 && r.opNeed[op]&^known == 0 && op.Effects()&ir.Writes == 0
		})
	}
	w.runAll(func(op *ir.Op) bool { return op.Effects()&ir.Writes != 0 })
	return next
}

func (w *widener) runAll(matches func(*ir.Op) bool) {
	w.run(slices.DeleteFunc(slices.Clone(w.relay.body()), func(op *ir.Op) bool { return !matches(op) }))
}

// run widens some operations of the body, perhaps not for the first time.
func (w *widener) run(ops []*ir.Op) {
	clear(w.offsets)
	for _, op := range ops {
		w.op(op)
	}
}

// handOn gives each lane what the one before it leaves in slot k, and returns what the last leaves.
func (w *widener) handOn(k int, first, after *ir.Value) *ir.Value {
	w.values[w.relay.param(k)] = shuffleAll(w.Builder, w.lanes, from(w.lanes-1), one(first), one(after))[0]
	return shuffleAll(w.Builder, w.lanes, always(w.lanes-1), one(after))[0]
}

// chainByLanes runs a chain as scalar code. It returns its values before each lane, and after the last.
func (w *widener) chainByLanes(c chain, first tuple) (before, after tuple) {
	var params, nexts tuple
	var seen []laneArray
	for i, k := range c.list() {
		params, nexts = append(params, w.relay.param(k)), append(nexts, w.relay.next(k))
		seen = append(seen, newLaneArray(w.Builder, memoryTypeOf(first[i].Type)))
	}
	inputs, lookUp := w.spreadInputs(c, nexts)
	loop := w.For(w.Int(0), w.Int(int64(w.lanes)), shuffleAll(w.Builder, 1, always(0), first), func(lane *ir.Value, values tuple) tuple {
		cloner := ir.NewCloner(w.Builder)
		for i, x := range inputs {
			cloner.Bind(one(x), lookUp[i](lane))
		}
		for i, x := range values {
			seen[i].set(lane, asNumbers(w.Builder, x))
		}
		cloner.Bind(params, values...)
		for _, op := range c.ops {
			cloner.Op(op)
		}
		return cloner.Values(nexts)
	})
	for i, a := range seen {
		before = append(before, asType(w.Builder, params[i].Type, a.vector()))
	}
	return before, splatAll(w.Builder, loop.Results, w.lanes)
}

// spreadInputs lists what a chain takes from the rest of the body, with a way to get each for one lane.
func (w *widener) spreadInputs(c chain, nexts tuple) (inputs tuple, lookUp []func(lane *ir.Value) *ir.Value) {
	used := slices.Clone(nexts)
	for _, op := range c.ops {
		used = append(used, op.Inputs()...)
	}
	for _, x := range used {
		if !w.loop.Defines(x) || w.relay.needs[x]&c.slots != 0 || slices.Contains(inputs, x) {
			continue
		}
		inputs = append(inputs, x)
		if p, linear := w.progression(x); linear {
			lookUp = append(lookUp, func(lane *ir.Value) *ir.Value {
				return w.Convert(x.Type, w.Add(w.scalar(p.first), w.Mul(lane, w.scalar(p.stride))))
			})
			continue
		}
		lanes := spread(w.Builder, w.get(x))
		lookUp = append(lookUp, func(lane *ir.Value) *ir.Value { return asType(w.Builder, x.Type, lanes.get(lane)) })
	}
	return inputs, lookUp
}
