package gpu

// This file emits the code of one row for its team.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// row emits one row for a team. Gate, if set, sees its length before anything is written.
func (n *nest) row(t team, y rows, number *ir.Value, gate func(length *ir.Value)) {
	b := n.b
	offsets, _ := y.point(b, number)
	r := rowRunner{team: t, cloner: ir.NewCloner(b), relayed: n.relay, failed: n.f.Bool(false), gate: gate}
	r.cloner.Bind(n.indices(), n.corner(y.box, offsets, n.plain().copies)...)
	r.place = func(offset *ir.Value) *ir.Value {
		return b.Add(b.Mul(y.position(b, offsets), y.positions), b.Min(offset, b.WithInt(ir.Sub, y.positions, 1)))
	}
	r.block(n.inner.Body(), n.f.Bool(true))
}

// A rowRunner emits code for a team. All its threads repeat what only reads, and
// the first does what writes. No barrier stands in a branch, which some drivers
// get wrong: code that is not to run is turned off, one operation at a time.
type rowRunner struct {
	team
	cloner  *ir.Cloner
	relayed *ir.Op
	place   func(offset *ir.Value) *ir.Value // the position of a fault within the row
	gate    func(length *ir.Value)
	failed  *ir.Value
	pending ir.Effects // since the last barrier

	sharedBytes int
}

func (r *rowRunner) block(block *ir.Block, reached *ir.Value) (yields tuple) {
	b, c := r.b, r.cloner
	for _, op := range block.Work() {
		b.Pos = op.Pos
		if op.IsPure() || isSharedArray(op) {
			c.Op(op)
			continue
		}
		switch active := b.And(reached, b.Not(r.failed)); {
		case isRowArray(op):
			r.allocate(op, active)
		case isTeamLoop(op), op == r.relayed:
			c.Bind(op.Results, r.share(op, active)...)
		case !isTeamPath(op):
			c.Bind(op.Results, r.repeat(op, active)...)
		case op.Code == ir.For:
			c.Bind(op.Results, r.serialLoop(op, active)...)
		default:
			cond := c.Value(op.Args[0])
			then := r.block(op.Regions[0], b.And(reached, cond))
			c.Bind(op.Results, r.b.SelectAll(cond, then, r.block(op.Regions[1], b.And(reached, b.Not(cond))))...)
		}
	}
	return c.Values(block.Terminator().Args)
}

// allocate makes an array for the whole team, which clears it.
func (r *rowRunner) allocate(op *ir.Op, active *ir.Value) {
	b, array := r.b, r.cloner.Op(op)
	array.Lanes, array.Flags = int(r.size), array.Flags|ir.Uninitialized
	// What a thread reaches straight from an Alloc is taken to be its own.
	r.cloner.Bind(op.Results, b.Emit(ir.Addr, []ir.Type{ir.Ptr}, array.Result(), b.Int(0)).Result())
	if op.Has(ir.Uninitialized) {
		return
	}
	if r.pending != 0 {
		barrier(b, r.size)
	}
	r.pending = ir.Writes
	r.each(b.Select(active, reduce.Spans(b, array.Args[0], 8), b.Int(0)), func(k *ir.Value) {
		b.Store(array.Result(), b.WithInt(ir.Mul, k, 8), r.f.Zero(ir.U64))
	})
}

// order emits a barrier if op could race with what came before it.
func (r *rowRunner) order(op *ir.Op) {
	effects := op.Effects() & (ir.Reads | ir.Writes)
	if effects != 0 && r.pending != 0 && (effects|r.pending)&ir.Writes != 0 {
		barrier(r.b, r.size)
		r.pending = 0
	}
	r.pending |= effects
}

func (r *rowRunner) repeat(op *ir.Op, active *ir.Value) tuple {
	r.order(op)
	writes, zeros := op.Effects()&ir.Writes != 0, r.f.Zeros(op.Results)
	if writes {
		active = r.b.And(active, r.leads())
	}
	results := r.provided(active, append(zeros, r.f.Bool(false)), func() tuple {
		results, failed := r.attempt(op, func() *ir.Value { return r.place(r.b.Int(0)) }, zeros, func() tuple { return r.cloner.Op(op).Results })
		return append(slices.Clip(results), failed)
	})
	if !mayFault(op) {
		results = results[:len(zeros)]
	}
	if writes {
		results = r.broadcast(results)
	}
	return r.noteFailure(op, results)
}

// noteFailure takes the flag, if there is one, off the end of op's results.
func (r *rowRunner) noteFailure(op *ir.Op, results tuple) tuple {
	n := len(op.Results)
	if len(results) > n {
		r.failed = r.b.Or(r.failed, results[n])
	}
	return results[:n]
}

func (r *rowRunner) serialLoop(op *ir.Op, active *ir.Value) tuple {
	b, args := r.b, r.cloner.Values(op.Args)
	initial := args[2:]
	if mayFault(op) {
		initial = append(initial, r.failed)
	}
	before, failed := r.pending|op.Effects()&(ir.Reads|ir.Writes), r.failed
	loop := b.For(args[0], b.Select(active, args[1], args[0]), initial, func(i *ir.Value, carried tuple) tuple {
		r.pending = before
		r.cloner.Bind(op.Body().Params, append(tuple{i}, r.noteFailure(op, carried)...)...)
		return append(r.block(op.Body(), active), r.failed)[:len(initial)]
	})
	r.pending, r.failed = before, failed
	return r.noteFailure(op, loop.Results)
}

func (r *rowRunner) share(source *ir.Op, active *ir.Value) tuple {
	b := r.b
	op := r.detached(func() *ir.Op { return r.cloner.Op(source) })
	lo, hi := op.Args[0], b.Select(active, op.Args[1], op.Args[0])
	trips := b.Trips(lo, hi)
	if r.gate != nil {
		r.gate(trips)
		r.gate = nil
	}
	r.order(op)
	if source == r.relayed {
		return r.relay(op, lo, hi)
	}
	r.markStreams(op)
	t := r.team
	t.position = func(i *ir.Value) *ir.Value { return r.place(b.Sub(i, lo)) }
	if op.Code == ir.Scan {
		return r.noteFailure(op, t.scanRow(op, lo, hi))
	}
	var blocks *ir.Value
	if t.size < warpSize {
		blocks = b.Int(1)
	} else if t.size == sharingTeam && !op.Has(ir.Ordered) {
		op, blocks = r.spread(t, op, lo, trips), b.Int(1)
	}
	return r.noteFailure(op, t.broadcast(t.reduce(op, t.monoid(op), lo, trips, blocks)))
}

// spread lets all of a team compute the terms of a short Reduce, whose fixed
// tree has lanes for only some of them. It returns the Reduce that remains.
func (r *rowRunner) spread(t team, op *ir.Op, lo, trips *ir.Value) *ir.Op {
	if anyOrder(op) || mayFault(op) || earlyPart(op) == nil {
		return op
	}
	b, parts := r.b, newFission(op, earlyPart(op))
	for _, v := range parts.crossing {
		r.sharedBytes += sharedRow * v.Type.Size()
	}
	if r.sharedBytes > t.L1/2 {
		return op
	}
	terms := sharedArray(b, "terms", parts.crossing, sharedRow)
	producer, consumer := t.distribute(op, parts, terms, lo, b.Add(lo, trips))
	t.sweep(producer, lo, trips, 1)
	barrier(b, t.size)
	return consumer
}

func sharedArray(b *ir.Builder, name string, like tuple, n int64) reduce.Array {
	emitted := len(b.Block.Ops)
	array := reduce.NewArray(b, name, like, b.Int(n))
	for _, alloc := range b.Block.Ops[emitted:] {
		alloc.Flags |= ir.Shared
	}
	return array
}

// markStreams keeps what a loop reads in order from evicting what it gathers.
func (l *lowering) markStreams(loop *ir.Op) {
	loads := loop.Find(func(op *ir.Op) bool { return op.Code == ir.Load })
	if slices.ContainsFunc(loads, func(op *ir.Op) bool { return !l.stride(op, loop).known }) {
		for _, op := range loads {
			if l.stride(op, loop).isClose() {
				op.Flags |= ir.Streaming
			}
		}
	}
}
