package schedule

// This file gives a temporary, a slice that the kernel makes, the dimensions of
// the loops that fill it. Any offset into it then has a subscript for each:
//
//	for y { for x { t[y*w+x] = ... } };  t[i*w+j+w]  is at  (i+1, j)
//
// Subscripts are unique because each is proved to lie within its dimension.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/intset"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A grid lists dimensions, longest stride first. The last counts the bytes of a cell.
type grid []dimension

type dimension struct {
	loop   *ir.Op    // nil for the bytes
	stride poly.Poly // in bytes
	extent poly.Poly // nil for a first dimension whose rows do not make up the array
}

var one = poly.Const(1)

// gridOf returns the grid that the loops of nest give to the array of store, or nil.
func gridOf(scope *depend.Scope, nest, store *ir.Op) grid {
	var dims grid
	offset := scope.Poly(store.Args[1])
	for _, loop := range loopsFrom(nest, store) {
		stride, rest, linear := offset.Linear(loop.Index())
		if !linear || stride.Mentions(nest.Defines) || len(stride) > 0 && magnitude(stride).Coef < 0 {
			return nil
		}
		if offset = rest; len(stride) > 0 {
			dims = append(dims, dimension{loop: loop, stride: stride})
		}
	}
	if dims == nil || offset.Mentions(nest.Defines) {
		return nil
	}
	slices.SortStableFunc(dims, func(a, b dimension) int { return byMagnitude(magnitude(b.stride), magnitude(a.stride)) })
	return append(dims, dimension{stride: one}).measured(scope.Poly(store.Args[0].Arg(0)))
}

func magnitude(p poly.Poly) poly.Term { return slices.MaxFunc(p, byMagnitude) }

func byMagnitude(s, t poly.Term) int {
	return cmp.Or(cmp.Compare(len(s.Atoms), len(t.Atoms)), cmp.Compare(s.Coef, t.Coef))
}

// measured sets the extents of an array of the given size. It returns nil
// unless each stride divides the one before.
func (g grid) measured(bytes poly.Poly) grid {
	for k := range g {
		if g[k].extent = quotient(bytes, g[k].stride); g[k].extent == nil && k > 0 {
			return nil
		}
		bytes = g[k].stride
	}
	return g
}

// quotient returns p/q, or nil if that is no polynomial.
func quotient(p, q poly.Poly) poly.Poly {
	if whole, rest := depend.Divide(p, q); len(rest) == 0 {
		return whole
	}
	return nil
}

// coarser returns g with the cells of its last loop taken as one.
func (g grid) coarser() grid {
	last := len(g) - 2
	return append(g[:last:last], dimension{stride: one, extent: g[last-1].stride})
}

// locate returns the subscripts of an access, or nil.
func (g grid) locate(p *prover, access *ir.Op) []poly.Poly {
	at, rest := make([]poly.Poly, len(g)), p.Poly(access.Args[1])
	for k, d := range g {
		at[k], rest = depend.Divide(rest, d.stride)
	}
	width := poly.Const(int64(access.AccessType().Size()))
	for k := len(g) - 1; k > 0; k, width = k-1, one {
		// Division cannot tell the end of one row from the start of the next.
		extent, guess := g[k].extent, int64(0)
		if n, ok := extent.Int(); ok && n > 0 {
			start, _ := at[k].Constant()
			guess = intset.FloorDiv(start, n)
		}
		carries := []int64{guess, guess + 1, guess - 1}
		fits := slices.IndexFunc(carries, func(carry int64) bool {
			i := at[k].Sub(extent.Scale(carry))
			return p.proves(access.Block, i) && p.proves(access.Block, extent.Sub(width).Sub(i))
		})
		if fits < 0 {
			return nil
		}
		at[k], at[k-1] = at[k].Sub(extent.Scale(carries[fits])), at[k-1].Add(poly.Const(carries[fits]))
	}
	return at
}

// A prover proves facts in one scope. It remembers them, as the reads of a
// stencil raise the same questions with other constants.
type prover struct {
	*depend.Scope
	known    map[*ir.Block]*depend.System
	least    map[claim]int64 // the least constant with which a claim is proved
	attempts int
	margins  []poly.Poly // taken to be at least zero
}

type claim struct {
	block *ir.Block
	terms string
}

// newProver returns a prover for a scope that lies in block. Its answers may rest on guards.
func newProver(scope *depend.Scope, block *ir.Block) *prover {
	margins := slices.DeleteFunc(scope.Margins(), func(r poly.Poly) bool { return !scope.Expect(block, r) })
	return &prover{Scope: scope, known: map[*ir.Block]*depend.System{}, least: map[claim]int64{}, margins: margins}
}

// proves reports whether fact is at least zero wherever block runs.
func (p *prover) proves(block *ir.Block, fact poly.Poly) bool {
	for _, part := range p.Open(fact) {
		n, terms := part.Constant()
		key := claim{block, terms.String()}
		if least, ok := p.least[key]; ok && least <= n || len(terms) == 0 && n >= 0 {
			continue
		}
		if p.known[block] == nil {
			p.known[block] = p.At(block).With(p.margins...)
		}
		if !p.known[block].Proves(part) && !p.provesEither(block, part) {
			return false
		}
		p.least[key] = n
	}
	return true
}

// provesEither proves a fact that subtracts a minimum, or adds a maximum, from one of its arguments.
func (p *prover) provesEither(block *ir.Block, fact poly.Poly) bool {
	for _, t := range fact {
		if v := extremum(t, ir.Max); v != nil {
			if p.attempts++; p.attempts > maxAttempts {
				return false
			}
			return slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool {
				return p.proves(block, fact.Add(p.Poly(arg).Sub(poly.Atom(v)).Scale(t.Coef)))
			})
		}
	}
	return false
}

// maxAttempts bounds that search, which is exponential.
const maxAttempts = 256
