package gpu

// This file is for rows that are too few to fill the device, and whose loop must
// keep its order but spends its time on terms that need nothing from earlier ones:
//
//	for i { for g { s += float32(dot(w[i,g], x[g])) * scale[g] } }
//
// A warp takes each row. Its lanes compute 32 terms at once, and then all of them
// run what remains of those iterations, in order.

import (
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	exchangeWork = 4 // operations that take as long as passing a word between lanes
	heavyTerm    = 8 // times the work that remains in order
)

// findRelay returns a row's only loop, if its terms are worth sharing out and the host knows its lengths.
func (n *nest) findRelay() *ir.Op {
	loops := slices.DeleteFunc(slices.Clone(n.inner.Body().Ops), func(op *ir.Op) bool { return !op.IsLoop() && !op.HasLoop() })
	if n.Warp == 0 || len(loops) != 1 || loops[0].Code != ir.For || exceedsReading(loops[0]) || n.inner.IsGroup() {
		return nil
	}
	loop, early := loops[0], earlyPart(loops[0])
	inner, ok := teamLoops(n.inner.Body())
	if !ok || early == nil || isShort(loop) || slices.ContainsFunc(append(inner, loop), n.hasOwnBounds) || slices.Contains(ir.Types(loop.Results), ir.Ptr) {
		return nil
	}
	parts := newFission(loop, early)
	if operations(parts.first) < heavyTerm*(operations(parts.second)+exchangeWork*float64(len(wordTypes(parts.crossing)))) {
		return nil
	}
	return loop
}

func operations(ops []*ir.Op) (count float64) {
	for _, op := range ops {
		count++
		for _, region := range op.Regions {
			count += cost.Runs(op, region) * operations(region.Ops)
		}
	}
	return count
}

// relayOr runs the rows by relay if that suits their number and lengths.
func (n *nest) relayOr(whole box, otherwise func()) {
	b, relayed := n.b, *n
	if relayed.relay = n.findRelay(); relayed.relay == nil {
		otherwise()
		return
	}
	n.f.Remarkf(relayed.relay.Pos, "keeps its order on the GPU; unless many run at once, a warp computes %d of its terms at a time", warpSize)
	inner, _ := teamLoops(n.inner.Body())
	few := b.Lt(whole.cappedVolume(b), b.Int(int64(n.Threads/8)))
	lengths := b.And(b.Le(b.Int(warpSize/2), n.longest([]*ir.Op{relayed.relay})), b.Le(n.longest(inner), b.Int(shortRow)))
	n.either(b.And(few, lengths), func() { relayed.launchTeams(whole, warpSize) }, otherwise)
}

// relay emits iterations lo..hi of a loop. Lanes past the end repeat its last term.
func (t team) relay(loop *ir.Op, lo, hi *ir.Value) tuple {
	b, body, parts := t.b, loop.Body(), newFission(loop, earlyPart(loop))
	return reduce.EachSpan(b, lo, hi, t.size, loop.Args[2:], func(start, end *ir.Value, carried tuple) tuple {
		own := ir.NewCloner(b)
		own.Inline(&ir.Block{Params: body.Params[:1], Ops: parts.first}, b.Min(b.Add(start, t.lane), b.WithInt(ir.Sub, end, 1)))
		count := b.WithInt(ir.Min, b.Trips(start, end), t.size)
		return t.inBatches(count, batchSize, carried, func(lanes, carried tuple) tuple {
			for _, lane := range lanes {
				carried = parts.finish(b, body, t.from(lane, own.Values(parts.crossing)), append(tuple{b.Add(start, lane)}, carried...))
			}
			return carried
		})
	})
}
