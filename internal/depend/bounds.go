package depend

// This file goes between a loop's bounds and affine constraints. Bounds such as
// min(32, n-32*t) and floor(i/4) stand for several constraints, or scaled ones.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxOpened is how deep a bound is looked into.
const maxOpened = 8

// FloorDiv emits x/n rounded down, for n > 0, in a form that the analysis knows.
func FloorDiv(b *ir.Builder, x *ir.Value, n int64) *ir.Value {
	if n&(n-1) == 0 {
		return b.WithInt(ir.Shr, x, int64(bits.TrailingZeros64(uint64(n))))
	}
	return b.WithInt(ir.Div, b.Sub(x, b.WithInt(ir.And, b.WithInt(ir.Shr, x, 63), n-1)), n)
}

// asFloorDiv undoes FloorDiv.
func asFloorDiv(v *ir.Value) (x *ir.Value, n int64, ok bool) {
	if v.Type != ir.I64 || !v.Is(ir.Shr) && !v.Is(ir.Div) {
		return nil, 0, false
	}
	x = v.Arg(0)
	if n, ok = v.Arg(1).Int(); !ok || n <= 0 || n >= maxCoefficient {
		return nil, 0, false
	}
	if v.Is(ir.Shr) {
		return x, 1 << n, n < 32
	}
	if !x.Is(ir.Sub) || !x.Arg(1).Is(ir.And) {
		return nil, 0, false
	}
	sign, mask := x.Arg(1).Arg(0), x.Arg(1).Arg(1)
	return x.Arg(0), n, mask.IsInt(n-1) && sign.Is(ir.Shr) && sign.Arg(0) == x.Arg(0) && sign.Arg(1).IsInt(63)
}

// Bounds returns polynomials that are all at least zero just for the values
// that loop's counter takes. It fails unless each is [Scope.Affine].
func (s *Scope) Bounds(loop *ir.Op) (facts []poly.Poly, ok bool) {
	i := poly.Atom(loop.Index())
	facts = append(s.open(i.Sub(s.Poly(loop.Args[0])), maxOpened), s.open(Below(i, s.Poly(loop.Args[1])), maxOpened)...)
	return facts, all(facts, s.Affine)
}

// Affine reports whether all that varies in p are counters, with constant factors.
func (s *Scope) Affine(p poly.Poly) bool {
	varying, _ := p.Partition(s.Varies)
	return tame(p) && all(varying, func(t poly.Term) bool { return len(t.Atoms) == 1 && CountedBy(t.Atoms[0]) != nil })
}

// open returns facts that together say what fact does, without its minima,
// maxima and quotients, as far as that can be done.
func (s *Scope) open(fact poly.Poly, depth int) []poly.Poly {
	for i, t := range fact {
		if len(t.Atoms) != 1 || t.Atoms[0].Type != ir.I64 || t.Atoms[0].Def == nil || !tame(fact) || depth == 0 {
			continue
		}
		v, rest := t.Atoms[0], slices.Delete(slices.Clone(fact), i, i+1)
		x, n, floor := asFloorDiv(v)
		switch {
		case v.Is(ir.Min) && t.Coef > 0, v.Is(ir.Max) && t.Coef < 0:
			with := func(arg int) []poly.Poly { return s.open(rest.Add(s.Poly(v.Arg(arg)).Scale(t.Coef)), depth-1) }
			return append(with(0), with(1)...)
		case floor && t.Coef == 1:
			return s.open(rest.Scale(n).Add(s.Poly(x)), depth-1)
		case floor && t.Coef == -1:
			return s.open(Below(s.Poly(x), rest.Add(poly.Const(1)).Scale(n)), depth-1)
		}
	}
	return []poly.Poly{fact}
}

// Open returns facts that together say what fact does, with fewer minima, maxima and quotients.
func (s *Scope) Open(fact poly.Poly) []poly.Poly { return s.open(fact, maxOpened) }
