package threads

// This file bounds the iterations of a Loop whose test compares integers that
// draw nearer on every path through it, as in "for i < n { i += size }".

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

// maxPaths bounds the search through the branches of one loop.
const maxPaths = 200

func (e *estimator) spins(loop *ir.Op) (most *ir.Value, known bool) {
	if e.ranges == nil {
		return e.b.Int(e.spinsGuess), true
	}
	for _, op := range loop.Body().Ops {
		if distance, ok := e.distanceTested(op); ok {
			if most, ok := e.spinsToClose(loop, distance); ok {
				return most, true
			}
		}
	}
	return nil, false
}

// distanceTested returns what must not be negative for op to let its loop go on.
func (e *estimator) distanceTested(op *ir.Op) (distance poly.Poly, ok bool) {
	exit := slices.IndexFunc(op.Regions, func(arm *ir.Block) bool { return arm.Terminator().Code == ir.Break })
	if op.Code != ir.If || exit < 0 {
		return nil, false
	}
	x, y, _, ok := ranges.Ordering(op.Args[0], exit == 1)
	if !ok || x.Type != ir.I64 {
		return nil, false
	}
	return e.polys.Of(y).Sub(e.polys.Of(x)), true
}

func (e *estimator) spinsToClose(loop *ir.Op, distance poly.Poly) (most *ir.Value, ok bool) {
	params := loop.Body().Params
	if distance.Mentions(func(v *ir.Value) bool { return loop.Defines(v) && !slices.Contains(params, v) }) {
		return nil, false
	}
	with := func(values []*ir.Value) poly.Poly {
		return distance.Substitute(func(atom *ir.Value) poly.Poly {
			if k := slices.Index(params, atom); k >= 0 {
				return e.polys.Of(values[k])
			}
			return poly.Atom(atom)
		})
	}
	end, paths := loop.Body().Terminator(), maxPaths
	if end.Code != ir.Yield {
		return nil, false
	}
	step, first := e.least(loop, distance.Sub(with(end.Args)), &paths), e.bound(with(loop.Args), true)
	if step < 1 || !first.known {
		return nil, false
	}
	steps := e.b.WithInt(ir.Shr, first.Emit(e.b), int64(math.Ilogb(float64(step))))
	return e.b.WithInt(ir.Add, e.b.WithInt(ir.Min, steps, saturation), 1), true
}

// least returns a lower limit of p on all paths through loop, or MinInt64.
func (e *estimator) least(loop *ir.Op, p poly.Poly, paths *int) int64 {
	if *paths--; *paths < 0 {
		return math.MinInt64
	}
	for _, term := range p {
		for _, atom := range term.Atoms {
			if sources := alternatives(atom); sources != nil && loop.Defines(atom) {
				least := int64(math.MaxInt64)
				for _, source := range sources {
					least = min(least, e.least(loop, p.Substitute(func(v *ir.Value) poly.Poly {
						if v == atom {
							return e.polys.Of(source)
						}
						return poly.Atom(v)
					}), paths))
				}
				return max(least, e.leastByRanges(p))
			}
		}
	}
	return e.leastByRanges(p)
}

func (e *estimator) leastByRanges(p poly.Poly) int64 {
	var ok bool
	sum := ranges.Point(0)
	for _, term := range p {
		product := ranges.Point(term.Coef)
		for _, atom := range term.Atoms {
			if product, ok = product.Mul(e.ranges().Of(atom)); !ok {
				return math.MinInt64
			}
		}
		if sum, ok = sum.Add(product); !ok {
			return math.MinInt64
		}
	}
	return sum.Lo
}

// alternatives returns the values of which a branch or a Select makes v one, or nil.
func alternatives(v *ir.Value) (sources []*ir.Value) {
	switch {
	case v.Is(ir.Select):
		return v.Def.Args[1:]
	case !v.Is(ir.If) && !v.Is(ir.Scope):
		return nil
	}
	collect := func(to, from *ir.Value) {
		if to == v {
			sources = append(sources, from)
		}
	}
	for op := range v.Def.Nested() {
		op.Flows(collect)
	}
	return sources
}
