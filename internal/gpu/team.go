package gpu

// This file lets a team of threads run one loop together.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/reduce"
)

// A team is adjacent threads that have the same values, but for their lanes.
// On a machine without warps, all the teams of a group must also take the same path.
type team struct {
	*lowering
	size int64
	lane *ir.Value
	// position orders the faults of a loop's iterations.
	position func(i *ir.Value) *ir.Value
}

// batchSize is how many iterations a thread has in flight.
const batchSize = 8

// part returns the team of the given size that this thread is in, and that team's number.
func (t team) part(size int64) (part team, number *ir.Value) {
	if size == t.size {
		return t, t.b.Int(0)
	}
	part = t
	part.size, part.lane = size, t.b.WithInt(ir.And, t.lane, size-1)
	return part, shiftDown(t.b, t.lane, size)
}

func (t team) leads() *ir.Value { return t.b.Eq(t.lane, t.b.Int(0)) }

func barrier(b *ir.Builder, size int64) { b.Emit(ir.Barrier, nil).Imm = size }

// from emits the values that the given lane has, which is taken modulo the team's size.
func (t team) from(lane *ir.Value, values tuple) tuple {
	b, got := t.b, slices.Clone(values)
	for k, v := range values {
		if t.size > 1 && !v.IsConst() {
			op := b.Emit(ir.Exchange, []ir.Type{v.Type}, v, b.Convert(ir.I32, b.WithInt(ir.And, lane, t.size-1)))
			op.Imm, got[k] = t.size, op.Result()
		}
	}
	return got
}

func (t team) broadcast(values tuple) tuple { return t.from(t.b.Int(0), values) }

// all emits, in every lane, the combination of the team's x by an operation that allows any order.
func (t team) all(code ir.Code, x *ir.Value) *ir.Value {
	for apart := int64(1); apart < t.size; apart *= 2 {
		x = t.b.Apply(code, x, t.from(t.b.WithInt(ir.Xor, t.lane, apart), tuple{x})[0])
	}
	return x
}

// each shares out the numbers below count.
func (t team) each(count *ir.Value, body func(k *ir.Value)) {
	b := t.b
	b.Each(b.Int(0), reduce.Spans(b, b.Trips(t.lane, count), t.size), func(round *ir.Value) {
		body(b.Add(b.WithInt(ir.Mul, round, t.size), t.lane))
	})
}

// inFlight returns how many iterations of region to run at once.
func inFlight(op *ir.Op, region *ir.Block) int64 {
	if op.Has(ir.Threaded) || !repeatable(region) || op.HasLoop() || batchSize*op.Size() > maxStream {
		return 1
	}
	return batchSize
}

// strided lists count iterations, a team's size apart, among those that remain from i on.
func (t team) strided(region *ir.Block, i, remaining *ir.Value, count int64) points {
	b := t.b
	left := b.Convert(ir.I32, b.WithInt(ir.Min, remaining, count*t.size))
	step := func(k *ir.Value) *ir.Value { return b.Convert(ir.I32, b.WithInt(ir.Mul, k, t.size)) }
	p := points{indices: region.Params[:1], values: []tuple{{i}}, valid: tuple{t.f.Bool(true)}}
	p.counter = func(k *ir.Value) *ir.Value {
		return b.Add(i, b.Convert(ir.I64, b.Select(b.Lt(step(k), left), step(k), t.f.Zero(ir.I32))))
	}
	for k := int64(1); k < count; k++ {
		p.values, p.valid = append(p.values, tuple{p.counter(b.Int(k))}), append(p.valid, b.Lt(step(b.Int(k)), left))
	}
	return p
}

// sweep emits iterations of a For or Reduce from lo on, dealt out to the lanes in
// turn. A thread deals its own out to the given number of accumulators.
func (t team) sweep(op *ir.Op, lo, trips *ir.Value, held int) (accumulators []tuple, failed *ir.Value) {
	b, n, count := t.b, len(op.Results), inFlight(op, op.Body())
	initial := slices.Repeat(reduce.Identities(op), held)
	rounds := reduce.Spans(b, b.Sub(trips, t.lane), count*t.size)
	results := b.Scope(append(ir.Types(initial), ir.Bool), func(whole *ir.Op) tuple {
		loop := b.For(b.Int(0), rounds, initial, func(round *ir.Value, carried tuple) tuple {
			done := b.Add(t.lane, b.WithInt(ir.Mul, round, count*t.size))
			i := b.Add(lo, done)
			p := t.strided(op.Body(), i, b.Sub(trips, done), count)
			position := func(k *ir.Value) *ir.Value { return t.position(b.Add(i, b.WithInt(ir.Mul, k, t.size))) }
			next, failed := t.batch(op, op.Body(), p, carried, position, func(j *jam) tuple {
				next := slices.Clone(carried)
				for k, valid := range p.valid {
					mine := next[k%held*n:][:n]
					copy(mine, t.b.SelectAll(valid, j.rest(k, mine), mine))
				}
				return next
			})
			if !failed.IsInt(0) {
				b.When(failed, func() { b.Break(whole, append(slices.Clip(next), failed)...) })
			}
			return next
		})
		return append(slices.Clip(loop.Results), t.f.Bool(false))
	}).Results
	for k := range held {
		accumulators = append(accumulators, slices.Clip(results[k*n:][:n]))
	}
	return accumulators, results[held*n]
}

// monoid returns a stand-in for op whose tuples, if op may fault, end with whether one did.
func (l *lowering) monoid(op *ir.Op) *ir.Op {
	identities, n := slices.Clip(reduce.Identities(op)), len(op.Results)
	if mayFault(op) {
		identities = append(identities, l.f.Bool(false))
	}
	m := &ir.Op{Args: append(op.Args[:2:2], identities...), Results: identities, Regions: op.Regions[:1:1]}
	l.b.Region(m, slices.Repeat(ir.Types(identities), 2), func(params tuple) (combined tuple) {
		x, y := params[:len(identities)], params[len(identities):]
		if n > 0 {
			combined = reduce.Combine(l.b, op, x[:n], y[:n])
		}
		if len(x) > n {
			combined = append(combined, l.b.Or(x[n], y[n]))
		}
		return combined
	})
	return m
}

// blockShape returns the lanes and the iterations in a block of op. If the
// grouping is free and only the order is not, short blocks keep loads close together.
func blockShape(op *ir.Op) (lanes, iterations int64) {
	switch {
	case !op.Has(ir.Ordered):
		return ir.ReduceLanes, ir.ReduceBlock
	case op.Has(ir.Exact):
		return 1, batchSize
	}
	return 1, ir.ReduceBlock
}

func anyOrder(op *ir.Op) bool { return op.Code == ir.For || op.Has(ir.Exact) && !op.Has(ir.Ordered) }

// reduce emits iterations of op from lo on, and gives lane 0 their total under m.
// The team splits into crews, which take a block each in this many rounds; with
// nil, it is as many as it takes.
func (t team) reduce(op, m *ir.Op, lo, trips, rounds *ir.Value) tuple {
	b := t.b
	lanes, iterations := blockShape(op)
	crew, number := t.part(min(lanes, t.size))
	crews := t.size / crew.size
	if anyOrder(op) {
		accumulators, failed := t.sweep(op, lo, trips, 1)
		return t.pairwise(m, crew.size, crew.halves(m, accumulators, failed))
	}
	if rounds == nil {
		rounds = reduce.Spans(b, trips, iterations*crews)
	}
	return reduce.Pairwise(b, m, rounds, func(round *ir.Value) tuple {
		start, count := piece(b, lo, trips, b.Add(b.WithInt(ir.Mul, round, crews), number), iterations)
		accumulators, failed := crew.sweep(op, start, count, int(lanes/crew.size))
		return t.pairwise(m, crew.size, crew.halves(m, accumulators, failed))
	})
}

// piece emits where piece k of some iterations starts, and its length, which is
// plainly small and is zero past the end.
func piece(b *ir.Builder, lo, trips, k *ir.Value, size int64) (start, count *ir.Value) {
	done := b.WithInt(ir.Mul, k, size)
	return b.Add(lo, done), b.WithInt(ir.Max, b.WithInt(ir.Min, b.Sub(trips, done), size), 0)
}

// halves folds the lanes of a block by halves: first those within a thread.
func (t team) halves(m *ir.Op, held []tuple, failed *ir.Value) tuple {
	for k := range held {
		held[k] = append(held[k], failed)[:len(m.Results)]
	}
	for half := len(held) / 2; half > 0; half /= 2 {
		for k := range half {
			held[k] = reduce.Combine(t.b, m, held[k], held[k+half])
		}
	}
	total := held[0]
	for half := t.size / 2; half > 0; half /= 2 {
		total = reduce.Combine(t.b, m, total, t.from(t.b.WithInt(ir.Add, t.lane, half), total))
	}
	return total
}

// pairwise combines, level by level, the totals in lanes 0, apart, 2*apart and so on.
func (t team) pairwise(m *ir.Op, apart int64, total tuple) tuple {
	for ; apart < t.size; apart *= 2 {
		near, _ := t.part(min(max(2*apart, warpSize), t.size))
		total = reduce.Combine(t.b, m, total, near.from(t.b.WithInt(ir.Add, near.lane, apart), total))
	}
	return total
}

// ShareExchanges passes through shared memory each Exchange that is wider than
// the machine's warps. It widens such barriers to the group, all of which reaches them.
func ShareExchanges(f *ir.Func, m machine.Machine) {
	slots := map[*ir.Op]*ir.Value{}
	wide := func(op *ir.Op) bool { return op.Code == ir.Exchange && op.Imm > int64(m.Warp) }
	for op := range f.Body.All() {
		if op.Code == ir.Grid && op.Contains(wide) {
			b := &ir.Builder{Func: f, Block: &ir.Block{}, Pos: op.Pos}
			slots[op] = b.Alloc("exchange", 8, b.Int(8*int64(op.Lanes)), ir.Shared|ir.Uninitialized)
			slots[op].Def.Block, op.Body().Ops = op.Body(), slices.Concat(b.Block.Ops, op.Body().Ops)
		}
	}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code == ir.Barrier && op.Imm > int64(m.Warp) {
			op.Imm = int64(enclosing(op, ir.Grid).Lanes)
		}
		if !wide(op) {
			return nil, false
		}
		grid, x := enclosing(op, ir.Grid), op.Args[0]
		me := threadOf(b, int64(grid.Lanes)).local
		other := b.Add(b.WithInt(ir.And, me, -op.Imm), b.Convert(ir.I64, op.Args[1]))
		b.Store(slots[grid], b.WithInt(ir.Mul, me, 8), x)
		barrier(b, int64(grid.Lanes))
		got := b.Load(x.Type, slots[grid], b.WithInt(ir.Mul, other, 8))
		barrier(b, int64(grid.Lanes))
		return tuple{got}, true
	})
}
