package depend

// This file recovers the dimensions of flat arrays. Where a[i*n+j] meets
// a[k*n+l], the distance is n*(k-i) + (l-j): not affine. But it has the form
// stride*q + r, and if |r| < stride, it is zero just if q and r both are.
// The loop bounds often prove that; otherwise a guard can test it.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// equate adds that d is zero, and returns the parts of d that it could not split
// into dimensions. If excluded is not nil, it may rule out cases by adding them there.
func (s *System) equate(d poly.Poly, excluded *[]badCase) (unsolved []poly.Poly) {
	stride := s.scope.stride(d)
	if stride == nil {
		// A constant stride is affine as it is, but a guard can still keep rows apart.
		if s.assumeZero(d); constantStride(d) == nil {
			return nil
		} else if excluded == nil {
			return []poly.Poly{d}
		}
		stride = constantStride(d)
	}
	for _, stride := range append(s.scope.beforeSkew(stride), stride) {
		q, r := Divide(d, stride)
		// The shifts serve rows that are walked backwards, as in a[i*n+n-1-j].
		for _, shift := range []int64{0, 1, -1} {
			if r := r.Add(stride.Scale(shift)); all(spills(r, stride), func(c []poly.Poly) bool { return !s.Possible(c...) }) {
				return append(s.equate(q.Sub(poly.Const(shift)), excluded), s.equate(r, excluded)...)
			}
		}
	}
	if q, r := Divide(d, stride); excluded != nil {
		if cases, ok := s.excludeSpills(r, stride); ok {
			*excluded = append(*excluded, cases...)
			return append(s.equate(q, excluded), s.equate(r, excluded)...)
		}
	}
	return []poly.Poly{d}
}

// RememberRows notes by how many elements each access moves with loop. A skew
// hides that: a[i*n+j] becomes a[i*(n-1)+j], though its rows are still n long.
func (s *Scope) RememberRows(loop *ir.Op) {
	for _, a := range s.Accesses {
		bytes, _, _ := a.Offset.Linear(loop.Index())
		if row, whole := bytes.Div(a.Size); whole && row.Mentions(func(*ir.Value) bool { return true }) && !slices.ContainsFunc(s.rows, row.Equal) {
			s.rows = append(s.rows, row)
		}
	}
}

// beforeSkew returns the remembered rows that a skew may have turned into stride.
func (a *Analysis) beforeSkew(stride poly.Poly) (rows []poly.Poly) {
	for _, row := range a.rows {
		if f, constant := row.Sub(stride).Int(); constant && f != 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// spills lists the cases in which stride*q + r may be zero although q is not.
func spills(r, stride poly.Poly) [][]poly.Poly {
	if len(r) == 0 {
		return [][]poly.Poly{{stride, stride.Scale(-1)}}
	}
	return [][]poly.Poly{{r.Sub(stride)}, {r.Scale(-1).Sub(stride)}}
}

// stride returns the least run-time factor by which d moves with an index, or nil.
func (s *Scope) stride(d poly.Poly) poly.Poly {
	var best poly.Poly
	for _, t := range d {
		for _, atom := range t.Atoms {
			if len(t.Atoms) == 1 || !s.Varies(atom) && CountedBy(atom) == nil {
				continue
			}
			coef, _, ok := d.Linear(atom)
			if !ok || coef.Mentions(s.Varies) {
				continue
			}
			if leading(coef).Coef < 0 {
				coef = coef.Scale(-1)
			}
			if best == nil || bySize(coef, best) < 0 {
				best = coef
			}
		}
	}
	return best
}

// constantStride returns the least constant by which d moves with a counter, of
// those that are large enough to be the length of a row, or nil.
func constantStride(d poly.Poly) (stride poly.Poly) {
	const shortestRow = 16
	for _, t := range d {
		n := max(t.Coef, -t.Coef)
		if n >= shortestRow && len(t.Atoms) == 1 && CountedBy(t.Atoms[0]) != nil && (stride == nil || n < stride[0].Coef) {
			stride = poly.Const(n)
		}
	}
	return stride
}

func bySize(p, q poly.Poly) int {
	s, t := leading(p), leading(q)
	return cmp.Or(cmp.Compare(len(s.Atoms), len(t.Atoms)), cmp.Compare(len(p), len(q)), cmp.Compare(s.Coef, t.Coef))
}

// leading returns the first of p's terms of highest degree.
func leading(p poly.Poly) poly.Term {
	return slices.MaxFunc(p, func(s, t poly.Term) int { return cmp.Compare(len(s.Atoms), len(t.Atoms)) })
}

// Divide writes p as stride*q + r, where no term of r is a multiple of
// stride's leading term. It splits a flat offset into a row and a column.
func Divide(p, stride poly.Poly) (q, r poly.Poly) {
	lead := leading(stride)
	for r = p; ; {
		var step poly.Poly
		for _, t := range r {
			if atoms, ok := without(t.Atoms, lead.Atoms); ok && t.Coef%lead.Coef == 0 {
				step = append(step, poly.Term{Coef: t.Coef / lead.Coef, Atoms: atoms})
			}
		}
		if step == nil {
			return q, r
		}
		step = poly.Sum(step...)
		q, r = q.Add(step), r.Sub(step.Mul(stride))
	}
}

func without(atoms, factors []*ir.Value) (rest []*ir.Value, ok bool) {
	rest = slices.Clone(atoms)
	for _, factor := range factors {
		i := slices.Index(rest, factor)
		if i < 0 {
			return nil, false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return rest, true
}
