package vector

// This file loads a[i/k], for a power of two k, as upsampling and the scales of
// quantised blocks do. Runs of k lanes read one element, so two short vectors hold them all.

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A repetition is the offset rest + (counter>>shift) elements.
type repetition struct {
	rest, counter poly.Poly
	shift         int64
	shifted       ir.Type // signed or not
}

func (a *variance) repetitionOf(op *ir.Op) (r repetition, ok bool) {
	const maxShift = 32
	rest, atom, coef := a.scaledAtom(op.Args[1])
	if op.Code != ir.Load || atom == nil || !atom.Is(ir.Shr) || coef != int64(op.AccessType().Size()) {
		return r, false
	}
	p, linear := a.progression(atom.Arg(0))
	shift, _ := atom.Arg(1).Int()
	return repetition{rest, p.first, shift, atom.Type}, linear && p.stride.Equal(poly.Const(1)) && 0 < shift && shift < maxShift
}

// loadRepeated reads from the first lane's element on, and up to the last lane's.
// Each run of lanes starts in the one vector and ends in the other.
func (w *widener) loadRepeated(op *ir.Op) *ir.Value {
	r, _ := w.repetitionOf(op)
	t, counter, run := w.memoryType(op), w.scalar(r.counter), min(1<<r.shift, w.lanes)
	load := func(lane int) *ir.Value {
		element := w.WithInt(ir.Shr, w.Convert(r.shifted, w.WithInt(ir.Add, counter, int64(lane))), r.shift)
		offset := w.Add(w.scalar(r.rest), w.WithInt(ir.Mul, w.Convert(ir.I64, element), int64(t.Size())))
		v := w.Load(t.Vector(w.lanes/run), w.get(op.Args[0]), offset)
		if run == w.lanes {
			return w.Splat(v, w.lanes)
		}
		return w.Shuffle(w.lanes, func(l int) int { return l / run }, v)
	}
	left := w.WithInt(ir.Min, w.Sub(w.Int(1<<r.shift), w.WithInt(ir.And, counter, 1<<r.shift-1)), int64(run))
	place := w.WithInt(ir.And, w.Ramp(t.Signed(), 1), int64(run-1))
	return w.Select(w.Lt(place, w.Splat(w.Convert(t.Signed().Elem(), left), w.lanes)), load(0), load(run-1))
}
