package gpu

// This file runs several independent iterations in one thread, operation by
// operation (unroll and jam):
//
//	a0 = x[i]; y[i] = f(a0); a1 = x[i+1]; y[i+1] = f(a1)
//	=>  a0 = x[i]; a1 = x[i+1]; y[i] = f(a0); y[i+1] = f(a1)
//
// Loads are then in flight together, neighbours can merge into wide accesses,
// and what the copies have in common is done once: that is all there is to
// register tiles and to sliding a stencil down its rows.

import (
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// points are the iterations that one thread runs together.
type points struct {
	indices tuple   // the counters in the source
	values  []tuple // of the counters, for each point
	// If valid is set, a point that is not valid repeats the first, which is.
	// Its loads and stores are harmless, as they too are the first's.
	valid tuple
	// counter emits the only counter of point k again. Points that may fault need it.
	counter func(k *ir.Value) *ir.Value
}

// jammable reports whether iterations of a region can be jammed. Checks must
// come before all writes, so that a batch that fails one can be run again in order.
func jammable(region *ir.Block) bool {
	written := false
	late := dependents(region)
	for _, op := range region.Ops {
		effects := op.Effects()
		if effects&(ir.Allocates|ir.Spins) != 0 || effects&ir.Faults != 0 && (written || op.Regions != nil || late[op]) {
			return false
		}
		written = written || effects&ir.Writes != 0
	}
	return true
}

// repeatable reports whether a jammed iteration can stand in for a missing one.
func repeatable(region *ir.Block) bool {
	late := dependents(region)
	return jammable(region) && !slices.ContainsFunc(region.Ops, func(op *ir.Op) bool {
		return op.Effects()&ir.Writes != 0 && (op.Regions != nil || late[op])
	})
}

// batch emits one of source's regions for each of the points, and lets finish
// make the results. Position gives the place in the order of faults of point k.
func (l *lowering) batch(source *ir.Op, region *ir.Block, p points, fallbacks tuple,
	position func(k *ir.Value) *ir.Value, finish func(*jam) tuple) (results tuple, failed *ir.Value) {
	b := l.b
	run := func(p points, refuse func()) tuple {
		j := l.start(source, region, p, refuse)
		if finish == nil {
			return nil
		}
		return finish(j)
	}
	if len(p.values) == 1 || !mayFault(source) {
		return l.attempt(source, func() *ir.Value { return position(b.Int(0)) }, fallbacks, func() tuple { return run(p, nil) })
	}
	whole := b.Scope(append(ir.Types(fallbacks), ir.Bool), func(whole *ir.Op) tuple {
		b.Scope(nil, func(hopeful *ir.Op) tuple {
			b.Break(whole, append(run(p, func() { b.Break(hopeful) }), l.f.Bool(false))...)
			return nil
		})
		l.replay(source, region, p, position)
		return append(slices.Clip(fallbacks), l.f.Bool(true))
	})
	return whole.Results[:len(fallbacks)], whole.Results[len(fallbacks)]
}

// replay runs the checks of the points in order, to find the fault that comes first.
func (l *lowering) replay(source *ir.Op, region *ir.Block, p points, position func(k *ir.Value) *ir.Value) {
	b, late, last := l.b, dependents(region), 0
	for i, op := range region.Ops {
		if mayFault(op) {
			last = i
		}
	}
	b.Each(b.Int(0), b.Int(int64(len(p.values))), func(k *ir.Value) {
		l.attempt(source, func() *ir.Value { return position(k) }, nil, func() tuple {
			j := l.newJam(source, points{indices: p.indices, values: []tuple{{p.counter(k)}}})
			j.ops(slices.DeleteFunc(slices.Clone(region.Ops[:last+1]), func(op *ir.Op) bool { return late[op] }))
			return nil
		})
	})
}

type jam struct {
	*lowering
	points
	copies  []*ir.Cloner
	written []*ir.Value // the bases that the source writes through
	known   map[expression]*ir.Value

	region *ir.Block
	late   map[*ir.Op]bool
	refuse func() // if set, it leaves the jam, in place of a fault

	supplied bool // the copies have been given the results of loads
}

// An expression identifies a value that copies may share.
type expression struct {
	code   ir.Code
	t      ir.Type
	args   [3]*ir.Value
	offset string
}

func (l *lowering) newJam(source *ir.Op, p points) *jam {
	j := &jam{lowering: l, points: p, known: map[expression]*ir.Value{}}
	for _, op := range source.Find(isWrite) {
		if !slices.Contains(j.written, op.Args[0]) {
			j.written = append(j.written, op.Args[0])
		}
	}
	for _, values := range p.values {
		c := ir.NewCloner(l.b)
		c.Bind(p.indices, values...)
		j.copies = append(j.copies, c)
	}
	return j
}

// start emits, for each of the points, all of a region that needs no accumulator.
func (l *lowering) start(source *ir.Op, region *ir.Block, p points, refuse func()) *jam {
	j := l.newJam(source, p)
	j.region, j.late, j.refuse = region, dependents(region), refuse
	ops := l.loadsFirst(without(region, func(op *ir.Op) bool { return j.late[op] }).Ops)
	end := len(ops)
	if j.valid == nil && refuse == nil && slices.ContainsFunc(ops, isLongLoop) {
		for !isLongLoop(ops[end-1]) {
			end--
		}
	}
	j.ops(ops[:end])
	j.finish(ops[end:])
	return j
}

// finish emits what follows a tile's last loop. If that loads, it takes a few
// copies at a time, as the loads of all would not fit in the registers beside their sums.
func (j *jam) finish(ops []*ir.Op) {
	together := len(j.copies)
	if slices.ContainsFunc(ops, func(op *ir.Op) bool { return op.Code == ir.Load }) {
		together = 2 * tileSide
	}
	for copies := range slices.Chunk(j.copies, together) {
		few := *j
		few.copies = copies
		few.ops(ops)
	}
}

// rest emits what remains of copy k, given its accumulators, and returns what it yields.
func (j *jam) rest(k int, accumulators tuple) tuple {
	c := j.copies[k]
	c.Bind(j.region.Params[1:], accumulators...)
	for _, op := range j.region.Ops {
		if j.late[op] && op.Code != ir.Yield {
			c.Op(op)
		}
	}
	return c.Values(j.region.Terminator().Args)
}

func (j *jam) ops(ops []*ir.Op) {
	for _, op := range ops {
		j.b.Pos = op.Pos
		switch {
		case op.Code == ir.Yield || op.Code == ir.Load && j.supplied:
		case j.refuse != nil && op.Code.OwnEffects()&ir.Faults != 0:
			j.check(op)
		case op.Code == ir.For && len(j.copies) > 1 && j.agree(op.Args[:2]) && op.Effects()&ir.Jumps == 0:
			bounds := j.copies[0].Values(op.Args[:2])
			j.loop(op, func(initial tuple, step func(i *ir.Value, carried tuple) tuple) tuple {
				loop := j.b.For(bounds[0], bounds[1], initial, step)
				loop.Name = op.Name
				return loop.Results
			})
		case op.Code == ir.If && len(j.copies) > 1 && j.agree(op.Args) && op.Effects()&^ir.Reads == 0:
			arm := func(k int) func() tuple { return func() tuple { return j.block(op.Regions[k]) } }
			j.scatter(op.Results, j.b.If(j.copies[0].Value(op.Args[0]), arm(0), arm(1)))
		case op.Code == ir.If && len(j.copies) > 1 && op.Has(ir.Unlikely) && op.Effects()&^(ir.Reads|ir.Writes) == 0 && (j.valid == nil || op.Effects()&ir.Writes == 0):
			j.rareBranch(op)
		default:
			for _, k := range j.order(op) {
				j.copy(k, op)
			}
		}
	}
}

// isUsualAccess is isAccess, outside unlikely arms.
func isUsualAccess(op *ir.Op) bool {
	for inner := op; inner.Parent() != nil && !inner.Parent().IsLoop(); inner = inner.Parent() {
		if inner.Block.IsUnlikely() {
			return false
		}
	}
	return isAccess(op)
}

// rareBranch lets one test pass over an unlikely arm for all the copies.
func (j *jam) rareBranch(op *ir.Op) {
	taken := j.f.Bool(false)
	for _, cond := range j.gather(op.Args) {
		taken = j.b.Or(taken, cond)
	}
	j.scatter(op.Results, j.b.If(taken, func() (results tuple) {
		for _, c := range j.copies {
			results = append(results, c.Op(op).Results...)
		}
		return results
	}, func() tuple { return j.block(op.Regions[1]) }))
}

// order lists the copies. For a Store, those that write neighbours come together, so that they can merge.
func (j *jam) order(op *ir.Op) []int {
	order, rows := make([]int, len(j.copies)), make([]string, len(j.copies))
	for k, c := range j.copies {
		if order[k] = k; op.Code == ir.Store && len(j.copies) > 1 {
			_, row := j.polys.Of(c.Value(op.Args[1])).Constant()
			rows[k] = row.String()
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Index(rows, rows[a]) - slices.Index(rows, rows[b]) })
	return order
}

// block jams a nested block, and returns what the copies yield.
func (j *jam) block(block *ir.Block) tuple {
	outer := j.known
	j.known = maps.Clone(outer)
	j.ops(block.Ops)
	j.known = outer
	return j.gather(block.Terminator().Args)
}

func (j *jam) copy(k int, op *ir.Op) {
	c := j.copies[k]
	e, shared := j.expression(c, op)
	switch {
	case shared && j.known[e] != nil:
		c.Bind(op.Results, j.known[e])
	case shared:
		j.known[e] = c.Op(op).Result()
	case op.Code == ir.Update && j.valid != nil:
		j.when(j.valid[k], func() { c.Op(op) })
	default:
		c.Op(op)
	}
}

func (j *jam) expression(c *ir.Cloner, op *ir.Op) (e expression, shared bool) {
	unchanging := op.Code == ir.Load &&
		!slices.ContainsFunc(j.written, func(p *ir.Value) bool { return j.aliases.MayAlias(p, op.Args[0]) })
	if len(j.copies) == 1 || !unchanging && !op.Code.IsArithmetic() {
		return e, false
	}
	e.code, e.t = op.Code, op.Result().Type
	copy(e.args[:], c.Values(op.Args))
	if unchanging {
		e.args[1], e.offset = nil, j.polys.Of(e.args[1]).String()
	}
	return e, true
}

// agree reports whether the values are the same in all copies.
func (j *jam) agree(values tuple) bool {
	first := j.copies[0].Values(values)
	return !slices.ContainsFunc(j.copies, func(c *ir.Cloner) bool { return !slices.Equal(c.Values(values), first) })
}

func (j *jam) check(op *ir.Op) {
	ok := j.f.Bool(true)
	for _, c := range j.copies {
		ok = j.b.And(ok, j.b.Passes(op.Code, c.Values(op.Args)))
	}
	j.b.When(j.b.Not(ok), j.refuse)
}

// loop jams a For. Drive emits the loop itself, around calls of step.
func (j *jam) loop(op *ir.Op, drive func(initial tuple, step func(i *ir.Value, carried tuple) tuple) tuple) {
	initial, params := op.Carried()
	results := drive(j.gather(initial), func(i *ir.Value, carried tuple) tuple {
		for _, c := range j.copies {
			c.Bind(op.Body().Params[:1], i)
		}
		j.scatter(params, carried)
		return j.block(op.Body())
	})
	j.scatter(op.Results, results)
}

// gather lists the values of the first copy, then those of the second, and so on.
func (j *jam) gather(values tuple) (all tuple) {
	for _, c := range j.copies {
		all = append(all, c.Values(values)...)
	}
	return all
}

func (j *jam) scatter(values, all tuple) {
	for k, c := range j.copies {
		c.Bind(values, all[k*len(values):]...)
	}
}
