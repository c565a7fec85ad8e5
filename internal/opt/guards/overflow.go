package guards

// This file keeps polynomials from overflowing. A magnitude is a polynomial in
// entry values, with positive coefficients, that bounds another's absolute
// value. It is small if its lone atoms are, and the factors of its products:
//
//	guard (a | b | c | a*b) < 2^29   // so 3*a*b*c + a*b is under 2^61

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

const (
	maxCoef        = 1 << 26 // products of two, summed, still fit
	maxTerms       = 32
	maxProductMass = 1 << 16 // the sum of the coefficients of products
)

// tame reports whether arithmetic on p's coefficients is safe.
func tame(p poly.Poly) bool {
	return len(p) <= maxTerms && !slices.ContainsFunc(p, func(t poly.Term) bool { return t.Coef < -maxCoef || t.Coef > maxCoef })
}

// exact returns a polynomial whose true value is v, given d's magnitudes, to which it may add.
func (h *hoister) exact(v *ir.Value, d *domain) poly.Poly {
	p := h.poly(v)
	if h.cannotOverflow(p, h.rangeOf) {
		return p
	}
	if m, ok := h.magnitude(p); ok {
		d.magnitudes = append(slices.Clip(d.magnitudes), m)
		return p
	}
	return poly.Atom(v)
}

func (*entry) cannotOverflow(p poly.Poly, rangeOf func(*ir.Value) ranges.Range) bool {
	var sum ranges.Range
	var ok bool
	for _, t := range p {
		product := ranges.Point(t.Coef)
		for _, atom := range t.Atoms {
			if product, ok = product.Mul(rangeOf(atom)); !ok {
				return false
			}
		}
		if sum, ok = sum.Add(product); !ok {
			return false
		}
	}
	return true
}

// magnitudeOf bounds a loop's bound v, which may be a Min or Max as code says.
func (h *hoister) magnitudeOf(v *ir.Value, code ir.Code) (poly.Poly, bool) {
	if !h.splits(v, code) {
		return h.magnitude(h.poly(v))
	}
	x, okX := h.magnitudeOf(v.Arg(0), code)
	y, okY := h.magnitudeOf(v.Arg(1), code)
	return x.Add(y), okX && okY
}

func (h *hoister) magnitude(p poly.Poly) (m poly.Poly, ok bool) {
	if !tame(p) {
		return nil, false
	}
	m = slices.Clone(p)
	for i := range m {
		m[i].Coef = abs(m[i].Coef)
	}
	for atom := h.innermost(m); atom != nil; atom = h.innermost(m) {
		image := h.counters[atom]
		if r := h.facts.Of(atom); r.Within(ranges.Range{Lo: -maxCoef, Hi: maxCoef}) {
			image = poly.Const(max(-r.Lo, r.Hi, 1))
		}
		coef, rest, linear := m.Linear(atom)
		if m = coef.Mul(image).Add(rest); image == nil || !linear || !tame(m) {
			return nil, false
		}
	}
	_, products := masses(m)
	return m, products <= maxProductMass
}

// masses sums the sizes of the coefficients of p's lone atoms, and of its products.
func masses(p poly.Poly) (lone, products int64) {
	for _, t := range p {
		if len(t.Atoms) == 1 {
			lone += abs(t.Coef)
		} else if len(t.Atoms) > 1 {
			products += abs(t.Coef)
		}
	}
	return lone, products
}

// computable reports whether guards can make c's polynomials safe to compute.
func (h *hoister) computable(c clause) bool {
	return !slices.ContainsFunc(c, func(l literal) bool {
		_, products := masses(l.poly)
		return !tame(l.poly) || products > maxProductMass
	})
}

// A group is a set of products that one guard keeps under 2^bits in size.
type group struct {
	products [][]*ir.Value
	bits     int
}

func (g *group) add(atoms []*ir.Value) {
	if !g.has(atoms...) {
		g.products = append(g.products, atoms)
	}
}

func (g *group) has(atoms ...*ir.Value) bool {
	return slices.ContainsFunc(g.products, func(p []*ir.Value) bool { return slices.Equal(p, atoms) })
}

// limit arranges that no polynomial in entry values with one of these magnitudes overflows.
func (e *entry) limit(magnitudes ...poly.Poly) {
	for _, m := range magnitudes {
		lone, products := masses(m)
		e.terms.bits = min(e.terms.bits, 62-bits.Len64(uint64(lone)))
		e.factors.bits = min(e.factors.bits, (61-bits.Len64(uint64(products)))/2)
		for _, t := range m {
			if len(t.Atoms) == 1 {
				e.terms.add(t.Atoms)
				continue
			}
			for i := range t.Atoms {
				e.factors.add(t.Atoms[i : i+1])
				if i > 1 {
					e.factors.add(t.Atoms[:i])
				}
			}
		}
	}
}

// emitLimit emits the guard of g, leaving out what is done already.
func (e *entry) emitLimit(g *group, done *group) {
	b := e.builder
	all := b.Int(0)
	for _, atoms := range g.products {
		if done.has(atoms...) && done.bits <= g.bits {
			continue
		}
		r := e.known.Of(atoms[0])
		if len(atoms) == 1 && r.Within(ranges.Range{Lo: -1 << g.bits, Hi: 1 << g.bits}) && (r.Lo >= 0 || !e.sizes[atoms[0]]) {
			continue
		}
		v := poly.Poly{{Coef: 1, Atoms: atoms}}.Emit(b)
		if slices.ContainsFunc(atoms, func(atom *ir.Value) bool { return !e.sizes[atom] && e.known.Of(atom).Lo < 0 }) {
			v = b.WithInt(ir.Add, v, 1<<(g.bits-1))
		}
		all = b.Or(all, v)
	}
	e.guard(b.Lt(b.Convert(ir.U64, all), b.Func.Int(ir.U64, 1<<g.bits)))
}
