package gpu

// This file deals the points of a box out to threads.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// A box is a range along each axis of a nest, the outermost first.
type box []span

type span struct{ start, count *ir.Value }

// cappedVolume emits the points in x, or maxThreads if there are more.
func (x box) cappedVolume(b *ir.Builder) *ir.Value {
	volume := b.Int(1)
	for _, s := range x {
		volume = b.WithInt(ir.Min, b.Mul(volume, b.WithInt(ir.Min, s.count, maxThreads)), maxThreads)
	}
	return volume
}

// position emits the rank, in the nest's own order, of the point at the given offsets in x.
func (x box) position(b *ir.Builder, offsets tuple) *ir.Value {
	rank := b.Int(0)
	for a, s := range x {
		rank = b.Add(b.Mul(rank, s.count), offsets[a])
	}
	return rank
}

// cover emits host loops that cut whole into non-empty parts of at most limit
// points, in the nest's order. No product of its extents is ever needed, so
// none overflows.
func (l *lowering) cover(whole box, limit *ir.Value, visit func(part box)) {
	b, steps := l.b, make(tuple, len(whole))
	filled := l.f.Bool(true)
	for a, s := range slices.Backward(whole) {
		filled = b.And(filled, b.Lt(b.Int(0), s.count))
		if steps[a] = b.WithInt(ir.Max, limit, 1); a > 0 {
			steps[a] = b.Max(b.Min(s.count, limit), b.Int(1))
			limit = b.Apply(ir.Div, limit, steps[a])
		}
	}
	var cut func(part box)
	cut = func(part box) {
		a := len(part)
		if a == len(whole) {
			visit(part)
			return
		}
		more := b.Apply(ir.Div, b.WithInt(ir.Sub, whole[a].count, 1), steps[a])
		b.Each(b.Int(0), b.WithInt(ir.Add, more, 1), func(k *ir.Value) {
			done := b.Mul(k, steps[a])
			cut(append(part, span{b.Add(whole[a].start, done), b.Min(b.Sub(whole[a].count, done), steps[a])}))
		})
	}
	l.when(filled, func() { cut(nil) })
}

// A layout numbers the points of a box. Consecutive numbers fill a patch, and
// then move to the next patch; both go fastest along the first axis of order.
type layout struct {
	box
	order    []int
	patch    []int64   // by axis; powers of two
	patches  []divisor // by axis
	numbered *ir.Value // a multiple of the patch's size
}

// newLayout is host code.
func newLayout(b *ir.Builder, x box, order []int, patch []int64) layout {
	y := layout{box: x, order: order, patch: patch, patches: make([]divisor, len(x)), numbered: b.Int(1)}
	for k, a := range order {
		count := reduce.Spans(b, x[a].count, patch[a])
		y.numbered = b.Mul(y.numbered, b.WithInt(ir.Mul, count, patch[a]))
		if k < len(order)-1 {
			y.patches[a] = newDivisor(b, count)
		}
	}
	return y
}

// point emits the offsets in the box of the point with the given number, and
// whether there is such a point.
func (y layout) point(b *ir.Builder, number *ir.Value) (offsets tuple, inside *ir.Value) {
	rest, offsets := b.Convert(ir.U32, number), make(tuple, len(y.box))
	for _, a := range y.order {
		offsets[a] = b.WithInt(ir.And, rest, y.patch[a]-1)
		rest = shiftDown(b, rest, y.patch[a])
	}
	inside = b.Func.Bool(true)
	for k, a := range y.order {
		patch, last := rest, k == len(y.order)-1
		if !last {
			rest, patch = y.patches[a].divide(b, rest)
		}
		offset := b.Add(b.WithInt(ir.Mul, patch, y.patch[a]), offsets[a])
		if last || y.patch[a] > 1 {
			inside = b.And(inside, b.Lt(offset, b.Convert(ir.U32, y.box[a].count)))
		}
		offsets[a] = b.Convert(ir.I64, b.Convert(ir.I32, offset))
	}
	return offsets, inside
}

// A divisor divides numbers below 2^31 with a multiplication (Granlund and
// Montgomery, 1994): n/d is n*m >> (31+s), where s = ⌈log2 d⌉ and m = ⌈2^(31+s)/d⌉.
type divisor struct{ d, m, s *ir.Value }

func newDivisor(b *ir.Builder, d *ir.Value) divisor {
	s := reduce.CeilLog(b, d)
	m := ceilDiv(b, b.Apply(ir.Shl, b.Int(1<<31), s), d)
	return divisor{b.Convert(ir.U32, d), b.Convert(ir.U32, m), b.Convert(ir.U32, s)}
}

func (v divisor) divide(b *ir.Builder, n *ir.Value) (quotient, remainder *ir.Value) {
	quotient = b.Apply(ir.Shr, b.Apply(ir.MulHi, b.Add(n, n), v.m), v.s)
	return quotient, b.Sub(n, b.Mul(quotient, v.d))
}
