package vector

// This file finds loops that are not independent, but still may run in vectors.
// A step does each operation for all its lanes before the next, so it keeps a
// dependence that reaches further than a vector, and that of a store on a load before it:
//
//	for i { y[i] = x[i] + g*y[i-delay] }   if delay >= lanes, or delay <= 0
//	for i { v[i] = v[i] + v[i+1] }         always

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxDistances is the most accesses that are compared with each other.
const maxDistances = 16

// A distance says in bytes how far an access runs ahead of another, which must
// not come to its cell in a later lane of the same step.
type distance struct {
	ahead      poly.Poly
	step, size int64 // of both
}

// tooShort returns the distances, from least up to but not including end, at which that happens.
func (d distance) tooShort(lanes int) (least, end int64) {
	return d.step - d.size + 1, d.step * int64(lanes)
}

// areSafe emits the test of distances that are known only at run time.
func areSafe(b *ir.Builder, distances []distance, lanes int) *ir.Value {
	safe := b.Func.Bool(true)
	for _, d := range distances {
		least, end := d.tooShort(lanes)
		safe = b.And(safe, b.Le(b.Func.Int(ir.U64, end-least), b.Convert(ir.U64, d.ahead.Sub(poly.Const(least)).Emit(b))))
	}
	return safe
}

// distances returns those that remain to be tested at run time. It fails if one
// is too short, or changes as the loop runs.
func (v *vectorizer) distances(lanes int) (open []distance, ok bool) {
	if v.loop.Has(ir.Independent) {
		return nil, true
	}
	accesses := v.loop.Find((*ir.Op).IsAccess)
	if len(accesses) > maxDistances {
		return nil, false
	}
	for i, first := range accesses {
		for j, second := range accesses {
			keepsOrder := first.Code == ir.Load && (second.Code == ir.Load || i < j && first.Block == v.loop.Body())
			if keepsOrder || !v.aliases.MayAlias(first.Args[0], second.Args[0]) {
				continue
			}
			d, ok := v.distanceBetween(first, second)
			least, end := d.tooShort(lanes)
			switch n, constant := d.ahead.Int(); {
			case !ok || constant && least <= n && n < end:
				return nil, false
			case !constant && !slices.ContainsFunc(open, d.equal):
				open = append(open, d)
			}
		}
	}
	return open, true
}

func (d distance) equal(e distance) bool {
	return d.step == e.step && d.size == e.size && d.ahead.Equal(e.ahead)
}

func (a *variance) distanceBetween(x, y *ir.Op) (d distance, ok bool) {
	const longestStep = 1 << 20
	if x.Code == ir.Update || y.Code == ir.Update || x.Args[0] != y.Args[0] || a.loop.Defines(x.Args[0]) || !a.isKnownAtTop(x.Args[1]) {
		return d, false
	}
	p, linear := a.progression(x.Args[1])
	d.ahead, d.size = p.first.Sub(a.polys.Of(y.Args[1])), int64(max(x.AccessType().Size(), y.AccessType().Size()))
	if d.step, ok = p.stride.Int(); d.step < 0 {
		d.ahead, d.step = d.ahead.Scale(-1), -d.step
	}
	return d, ok && linear && d.size <= d.step && d.step <= longestStep && !d.ahead.Mentions(a.loop.Defines)
}
