package schedule

// This file runs several iterations of a loop together, through one copy of
// each inner loop. They share loads, and their sums overlap in time; each sum
// keeps its order:
//
//	for p { s += a[0][p]*b[p] }; for p { t += a[1][p]*b[p] }
//	=>  for p { x = b[p]; s += a[0][p]*x; t += a[1][p]*x }

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

type jammer struct {
	*ir.Builder
	loop     *ir.Op
	scope    *depend.Scope
	copies   []*ir.Cloner // one for each iteration
	real     []*ir.Value  // if padded: whether each iteration exists
	doubtful []*ir.Op     // new loops whose flags may be wrong
}

// run emits the iterations that have the given counters.
func (j *jammer) run(counters []*ir.Value) {
	for _, i := range counters {
		c := ir.NewCloner(j.Builder)
		c.Bind(j.loop.Body().Params, i)
		j.copies = append(j.copies, c)
	}
	j.block(j.loop.Body())
}

// pad is run for a tile that may be partial. Iterations past its end repeat the
// last one, but store nothing: that is faster than a loop without the jam.
func (j *jammer) pad(counters []*ir.Value, nonEmpty bool) {
	hi := j.loop.Args[1]
	last := j.Sub(hi, j.Int(1))
	j.real = []*ir.Value{j.Func.Bool(true)}
	for k, i := range counters[1:] {
		j.real, counters[k+1] = append(j.real, j.Lt(i, hi)), j.Min(i, last)
	}
	if nonEmpty {
		j.run(counters)
	} else {
		j.When(j.Lt(counters[0], hi), func() { j.run(counters) })
	}
}

// paddable reports whether an iteration that stores nothing is harmless, and cheap to make so.
func paddable(scope *depend.Scope, loop *ir.Op) bool {
	steady := func(v *ir.Value) bool { return madeOf(loop, v, depend.IsCounter, rereadable(scope)) }
	for op := range loop.Nested() {
		switch {
		case op.IsPure() || op.Code == ir.Yield:
		case op.Code == ir.If || op.Code == ir.Reduce:
			if slices.ContainsFunc(shape(op), func(v *ir.Value) bool { return uses(v, loop) || !steady(v) }) {
				return false // it would not be jammed
			}
		case op.Code != ir.For && op.Code != ir.Load && op.Code != ir.Store,
			!steady(op.Args[0]) || !steady(op.Args[1]),
			op.Code == ir.Store && isInnermost(op):
			return false
		}
	}
	return loop.Has(ir.Independent)
}

// shape returns the arguments of an If or a Reduce that copies must share to be jammed.
func shape(op *ir.Op) []*ir.Value { return op.Args[:min(len(op.Args), 2)] }

// isInnermost reports whether the loop directly around op has no long one within it.
func isInnermost(op *ir.Op) bool {
	around := loopsAround(op)
	return len(longLoops(around[len(around)-1])) == 0
}

// block emits the copies of src, and returns what they yield, one after another.
func (j *jammer) block(src *ir.Block) (yields []*ir.Value) {
	start := 0
	for at, op := range src.Ops {
		if op.Code != ir.Yield && op.Code != ir.For && op.Code != ir.Reduce && op.Code != ir.If {
			continue
		}
		if op.Code == ir.If && !j.loop.Has(ir.Independent) {
			continue // a later copy may overtake an earlier one only from iteration to iteration
		}
		j.straight(src.Ops[start:at])
		switch start = at + 1; {
		case op.Code == ir.Yield:
		case op.Code == ir.For:
			j.forLoop(op)
		case slices.ContainsFunc(shape(op), func(v *ir.Value) bool { return !j.alike(v) }):
			start = at
		case op.Code == ir.Reduce:
			j.reduce(op)
		default:
			arm := func(k int) func() []*ir.Value { return func() []*ir.Value { return j.block(op.Regions[k]) } }
			j.bindAll(op.Results, j.If(j.copies[0].Value(op.Args[0]), arm(0), arm(1)))
		}
	}
	return j.all(src.Terminator().Args)
}

// straight emits ops for each copy in turn. What the first has computed is not repeated.
func (j *jammer) straight(ops []*ir.Op) {
	first, repeatable := j.copies[0], rereadable(j.scope)
	for k, c := range j.copies {
		for _, op := range ops {
			// What two independent iterations both read, neither writes.
			shared := k > 0 && (repeatable(op) || op.Code == ir.Load && j.loop.Has(ir.Independent))
			switch {
			case shared && slices.Equal(c.Values(op.Args), first.Values(op.Args)):
				c.Bind(op.Results, first.Values(op.Results)...)
			case k > 0 && j.real != nil && op.Code == ir.Store:
				j.When(j.real[k], func() { c.Op(op) })
			default:
				c.Op(op)
			}
		}
	}
}

// all returns each copy's values, one copy after another.
func (j *jammer) all(values []*ir.Value) (copied []*ir.Value) {
	for _, c := range j.copies {
		copied = append(copied, c.Values(values)...)
	}
	return copied
}

// bindAll undoes all.
func (j *jammer) bindAll(old, values []*ir.Value) {
	for k, c := range j.copies {
		c.Bind(old, values[k*len(old):]...)
	}
}

func (j *jammer) alike(v *ir.Value) bool {
	return !slices.ContainsFunc(j.copies, func(c *ir.Cloner) bool { return c.Value(v) != j.copies[0].Value(v) })
}

// forLoop jams the range that all copies of op share. Each runs the rest of its own alone.
func (j *jammer) forLoop(op *ir.Op) {
	los, his, carried := j.all(op.Args[:1]), j.all(op.Args[1:2]), j.all(op.Args[2:])
	lo, hi := los[0], his[0]
	for k := range j.copies {
		if los[k] != los[0] {
			lo = j.Max(lo, los[k])
		}
		if his[k] != his[0] {
			hi = j.Min(hi, his[k])
		}
	}
	for k := 0; !j.alike(op.Args[0]) && k < len(j.copies); k++ {
		j.alone(k, op, los[k], j.Min(lo, his[k]), carried)
	}
	carried = slices.Clone(j.joint(op, lo, hi, carried).Results)
	for k := 0; !j.alike(op.Args[1]) && k < len(j.copies); k++ {
		j.alone(k, op, j.Max(lo, hi), his[k], carried)
	}
	j.bindAll(op.Results, carried)
}

// alone emits a part of copy k of op, and updates that copy's share of carried.
func (j *jammer) alone(k int, op *ir.Op, lo, hi *ir.Value, carried []*ir.Value) {
	if j.real != nil {
		hi = j.Select(j.real[k], hi, lo)
	}
	own := carried[k*len(op.Results):][:len(op.Results)]
	part := j.copies[k].Op(op)
	part.Args = slices.Concat([]*ir.Value{lo, hi}, own)
	copy(own, part.Results)
	if isLeaf(part) {
		part.Lanes = 1 // it is short, if the bounds move as slowly as in a triangle
	}
}

// joint emits one loop for all copies of op.
func (j *jammer) joint(op *ir.Op, lo, hi *ir.Value, initial []*ir.Value) *ir.Op {
	loop := j.For(lo, hi, initial, func(i *ir.Value, carried []*ir.Value) []*ir.Value {
		for _, c := range j.copies {
			c.Bind(op.Body().Params[:1], i)
		}
		j.bindAll(op.Body().Params[1:], carried)
		return j.block(op.Body())
	})
	if !j.loop.Has(ir.Independent) {
		j.doubtful = append(j.doubtful, loop)
	}
	return likeLoop(loop, op)
}

// reduce jams reductions into one with more accumulators, each in its own fixed shape.
func (j *jammer) reduce(op *ir.Op) {
	first, n := j.copies[0], len(op.Results)
	loop := j.joint(op, first.Value(op.Args[0]), first.Value(op.Args[1]), j.all(op.Args[2:]))
	loop.Code = ir.Reduce
	types := ir.Types(loop.Results)
	j.Region(loop, slices.Concat(types, types), func(params []*ir.Value) []*ir.Value {
		j.bindAll(op.Regions[1].Params[:n], params)
		j.bindAll(op.Regions[1].Params[n:], params[len(types):])
		return j.block(op.Regions[1])
	})
	j.bindAll(op.Results, loop.Results)
}
