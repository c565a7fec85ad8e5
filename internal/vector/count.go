package vector

// This file handles the scan of a filter, to which each iteration adds 0 or 1.
// The total stays scalar and grows by the count of a mask. Packing needs no more
// than that, so the running value of each lane is worked out only on demand.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
	"github.com/weft-go/weft/internal/reduce"
)

// A count is a running total within one step.
type count struct {
	first, next *ir.Value // before the first lane, and after the last
	adds        *ir.Value // the lanes that add one
	inclusive   bool      // a lane sees its own
}

// onlyCounts reports whether all the totals of a Scan are counts.
func onlyCounts(scan *ir.Op) bool {
	var facts ranges.Facts
	combine := scan.Regions[1]
	for k, x := range scan.Regions[2].Terminator().Args {
		sum := combine.Terminator().Args[k]
		if x.Type != ir.I64 || !facts.Of(x).Within(ranges.From(0, 2)) || !sum.Is(ir.Add) ||
			!slices.Contains(sum.Def.Args, combine.Params[k]) || !slices.Contains(sum.Def.Args, combine.Params[len(scan.Results)+k]) {
			return false
		}
	}
	return true
}

func (v *vectorizer) countingScan(b *ir.Builder) tuple {
	op, lanes := v.loop, v.loop.Lanes
	do := func(w *widener, totals tuple) (next tuple) {
		params := op.Body().Params[1:]
		for k, x := range w.region(op.Regions[2]) {
			adds := w.And(w.mask, onesOf(b, x))
			next = append(next, w.Add(totals[k], w.Convert(ir.I64, w.Apply(ir.PopCount, w.Value(ir.MaskBits, ir.U64, adds)))))
			w.counts[params[k]] = count{totals[k], next[k], adds, false}
			w.counts[params[len(totals)+k]] = count{totals[k], next[k], adds, true}
		}
		w.region(op.Body())
		return next
	}
	end, totals := v.streamingSteps(b, lanes, reduce.Initial(op), do)
	return v.maskedSteps(b, lanes, end, op.Args[1], totals, do)
}

// onesOf returns the mask of the lanes of x that are 1, where all others are 0.
func onesOf(b *ir.Builder, x *ir.Value) *ir.Value {
	switch {
	case x.Type.IsBool():
		return x
	case x.Is(ir.Convert) && (x.Arg(0).Type.IsBool() || x.Arg(0).Type.IsInt() && x.Arg(0).Type.Size() <= x.Type.Size()):
		return onesOf(b, x.Arg(0))
	case x.Is(ir.Select) && x.Arg(1).IsInt(1) && x.Arg(2).IsInt(0):
		return x.Arg(0)
	case x.Is(ir.Select) && x.Arg(1).IsInt(0) && x.Arg(2).IsInt(1):
		return b.Not(x.Arg(0))
	}
	return isSet(b, x)
}

// inLanes emits what each lane sees of c.
func (c count) inLanes(b *ir.Builder) *ir.Value {
	own := b.Convert(ir.I32, c.adds)
	sums := runningSums(b, own)
	if !c.inclusive {
		sums = b.Sub(sums, own)
	}
	return b.Add(b.Splat(c.first, own.Type.Lanes()), b.Convert(ir.I64, sums))
}

func runningSums(b *ir.Builder, x *ir.Value) *ir.Value {
	return sklansky(b, one(x), one(b.Func.Zero(x.Type)), func(x, y tuple) tuple { return one(b.Add(x[0], y[0])) })[0]
}

// isBelow emits whether all lanes are sure to see c within 0..length.
func (c count) isBelow(b *ir.Builder, length *ir.Value) *ir.Value {
	return b.And(b.Below(c.first, length), b.Below(c.next, length))
}
