package gpu

// This file scans in one pass, by decoupled look-back (Merrill and Garland,
// 2016). A group keeps its tile's terms in registers, publishes their total, and
// then adds up what earlier groups have published until it meets a finished
// running total. The grouping depends on timing, so the scan must be Exact.
//
// Tiles are handed out in the order in which groups start, so a group waits only
// for others that are running. Each published word holds its state beside 32 bits
// of data, so no fence is needed.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// The states of a tile's words, after zero.
const (
	tileTotal    = 1
	runningTotal = 2
)

// tileWords bounds the registers that a thread gives to terms.
const tileWords = 32

// termsPerThread returns how many terms of op a thread takes in one pass, or 0 if it needs more passes.
func (l *lowering) termsPerThread(op *ir.Op) int64 {
	words := int64(len(wordTypes(op.Results)))
	if !op.Has(ir.Exact) || l.termsInFlight(op) == 1 || len(pooled(op)) > 0 || words > tileWords/batchSize {
		return 0
	}
	if count := tileWords / words; count*int64(op.Size()) <= 2*maxStream {
		return count
	}
	return 0
}

// wordTypes lists the types of a tuple's members, with those of 64 bits twice.
func wordTypes(like tuple) (types []ir.Type) {
	for _, v := range like {
		types = append(types, slices.Repeat([]ir.Type{v.Type}, (v.Type.Size()+3)/4)...)
	}
	return types
}

// A board holds what the tiles of a scan have published.
type board struct {
	*lowering
	op     *ir.Op
	memory *ir.Value // a counter of tiles, then the words of each
}

func (l *lowering) scanOnce(op *ir.Op, start, end *ir.Value, initial tuple, running reduce.Array) {
	b, count := l.b, l.termsPerThread(op)
	tiles := ceilDiv(b, b.Sub(end, start), b.Int(groupSize*count))
	posts := board{lowering: l, op: op}
	posts.memory = b.Alloc("published totals", 8, posts.offset(tiles, 0), 0)
	l.teamGrid(tiles, groupSize, func(group team, _ *ir.Value) {
		group.position = func(i *ir.Value) *ir.Value { return b.Sub(i, start) }
		warp, number := group.part(warpSize)
		tile := b.Convert(ir.I64, group.broadcast(l.provided(group.leads(), tuple{l.f.Zero(ir.I32)}, func() tuple {
			return tuple{atomic(b, ir.Add, posts.memory, b.Int(0), l.f.Int(ir.I32, 1))}
		}))[0])
		first := b.Add(b.Add(start, b.WithInt(ir.Mul, b.Add(b.WithInt(ir.Mul, tile, groupSize/warpSize), number), count*warpSize)), warp.lane)
		within, _ := warp.terms(op, first, end, count)
		total := reduce.Identities(op)
		for k, term := range within {
			within[k] = reduce.Combine(b, op, total, warp.sklansky(op, term))
			total = warp.from(b.Int(warpSize-1), within[k])
		}
		// Lane w of the first warp stands for warp w.
		total = l.b.SelectAll(b.Lt(warp.lane, b.Int(groupSize/warpSize)), group.from(b.WithInt(ir.Mul, warp.lane, warpSize), total), reduce.Identities(op))
		before := group.from(number, l.provided(b.Eq(number, b.Int(0)), total, func() tuple {
			before, after := posts.settle(warp, tile, total, initial)
			b.When(b.And(warp.leads(), b.Eq(b.WithInt(ir.Add, tile, 1), tiles)), func() { running.Store(b.Int(0), after) })
			return before
		}))
		failed := l.f.Bool(false)
		for k := range within {
			groups := reduce.Identities(op)
			if k > 0 && usesBefore(op) {
				groups = warp.from(b.Int(warpSize-1), within[k-1])
			}
			failed = warp.scanBody(op, b.WithInt(ir.Add, first, int64(k)*warpSize), end, before, groups, within[k], failed)
		}
	})
}

// settle publishes a tile whose parts' totals are in the lanes of warp. It
// returns the running totals before each part, and after the tile.
func (p board) settle(warp team, tile *ir.Value, parts, initial tuple) (before, after tuple) {
	b, op := p.b, p.op
	parts = warp.sklansky(op, parts)
	total := warp.from(b.Int(warpSize-1), parts)
	b.When(warp.leads(), func() { p.publish(tile, tileTotal, total) })
	earlier := p.lookBack(warp, tile, initial)
	after = reduce.Combine(b, op, earlier, total)
	b.When(warp.leads(), func() { p.publish(tile, runningTotal, after) })
	return p.b.SelectAll(warp.leads(), earlier, reduce.Combine(b, op, earlier, warp.from(b.WithInt(ir.Sub, warp.lane, 1), parts))), after
}

func (p board) offset(tile *ir.Value, word int) *ir.Value {
	words := int64(len(wordTypes(p.op.Results)))
	return p.b.WithInt(ir.Mul, p.b.WithInt(ir.Add, p.b.WithInt(ir.Mul, tile, words), int64(1+word)), 8)
}

func (p board) publish(tile *ir.Value, state int64, values tuple) {
	b, word := p.b, 0
	for _, v := range values {
		for shift := int64(0); shift < int64(v.Type.Bits()); shift += 32 {
			data := b.WithInt(ir.And, b.WithInt(ir.Shr, toBits(b, v), shift), 1<<32-1)
			atomic(b, ir.Max, p.memory, p.offset(tile, word), b.WithInt(ir.Or, data, state<<32))
			word++
		}
	}
}

// await returns a tile's values, and then whether they are running totals, once all its words are in one state.
func (p board) await(tile *ir.Value) tuple {
	b := p.b
	return b.Loop(append(ir.Types(p.op.Results), ir.Bool), nil, func(wait *ir.Op, _ tuple) tuple {
		var values tuple
		states, word := p.f.Int(ir.U64, -1), 0
		for _, like := range p.op.Results {
			bits := p.f.Zero(ir.U64)
			for shift := int64(0); shift < int64(like.Type.Bits()); shift += 32 {
				seen := b.Value(ir.Peek, ir.U64, p.memory, p.offset(tile, word))
				bits = b.Or(bits, b.WithInt(ir.Shl, b.WithInt(ir.And, seen, 1<<32-1), shift))
				states, word = b.And(states, b.WithInt(ir.Shr, seen, 32)), word+1
			}
			values = append(values, fromBits(b, like.Type, bits))
		}
		b.When(b.Ne(states, p.f.Zero(ir.U64)), func() {
			b.Break(wait, append(values, b.Eq(states, p.f.Int(ir.U64, runningTotal)))...)
		})
		return nil
	}).Results
}

// lookBack returns the running total before a tile. Each lane reads one of the tiles before it.
func (p board) lookBack(warp team, tile *ir.Value, initial tuple) tuple {
	b, n := p.b, len(p.op.Results)
	// Under this operation, a running total hides all that came before it.
	m := &ir.Op{Regions: []*ir.Block{nil}}
	b.Region(m, slices.Repeat(append(ir.Types(initial), ir.Bool), 2), func(params tuple) tuple {
		x, y := params[:n+1], params[n+1:]
		return append(p.b.SelectAll(y[n], y[:n], reduce.Combine(b, p.op, x[:n], y[:n])), b.Or(x[n], y[n]))
	})
	return b.Loop(ir.Types(initial), append(tuple{tile}, reduce.Identities(p.op)...), func(search *ir.Op, carried tuple) tuple {
		window := b.WithInt(ir.Sub, carried[0], warpSize)
		mine := b.Add(window, warp.lane)
		seen := p.provided(b.Le(b.Int(0), mine), append(slices.Clip(initial), p.f.Bool(true)), func() tuple { return p.await(mine) })
		seen = warp.broadcast(warp.pairwise(m, 1, seen))
		sum := reduce.Combine(b, p.op, seen[:n], carried[1:])
		b.When(seen[n], func() { b.Break(search, sum...) })
		return append(tuple{window}, sum...)
	}).Results
}
