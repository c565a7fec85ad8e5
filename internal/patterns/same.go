package patterns

// This file compares code by its structure. In "if f(x[i]) > m { m = f(x[i]) }"
// the value compared and the value kept are two computations of one thing.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

type comparer struct {
	*loop
	known        map[[2]*ir.Value]bool
	targets      map[*ir.Op]*ir.Op
	old, standIn *ir.Value // if set, the left side is read with standIn in place of old
}

func (l *loop) newComparer() comparer {
	return comparer{loop: l, known: map[[2]*ir.Value]bool{}, targets: map[*ir.Op]*ir.Op{}}
}

// sameValue reports whether x and y are sure to be equal in an iteration that computes both.
func (l *loop) sameValue(x, y *ir.Value) bool { return x == y || l.newComparer().values(x, y) }

// sameFunction reports whether two Scopes compute the same from their arguments.
func (l *loop) sameFunction(x, y *ir.Op) bool { return l.newComparer().regions(x, y) }

func (c comparer) values(x, y *ir.Value) bool {
	if x == y || x == c.old && y == c.standIn || c.samePolynomial(x, y) {
		return true
	}
	pair := [2]*ir.Value{x, y}
	same, ok := c.known[pair]
	if !ok && x.Def != nil && y.Def != nil {
		same = slices.Index(x.Def.Results, x) == slices.Index(y.Def.Results, y) && c.ops(x.Def, y.Def)
		c.known[pair] = same
	}
	return same
}

// samePolynomial sees through the folding that turns (2*k)*4 into k*8.
func (c comparer) samePolynomial(x, y *ir.Value) bool {
	return c.old != nil && x.Type == ir.I64 && y.Type == ir.I64 && c.polys.Of(y).Equal(c.polys.Of(x).Substitute(func(atom *ir.Value) poly.Poly {
		if atom == c.old {
			return c.polys.Of(c.standIn)
		}
		return poly.Atom(atom)
	}))
}

func (c comparer) ops(x, y *ir.Op) bool {
	switch {
	case x.Code != y.Code || x.Imm != y.Imm || x.Flags != y.Flags || c.targets[x.Target] != y.Target,
		x.Code == ir.Math && x.Name != y.Name,
		x.Code.OwnEffects()&(ir.Writes|ir.Allocates) != 0,
		x.Code == ir.Load && (!c.Encloses(x.Block) || !c.Encloses(y.Block) || c.epoch[x] != c.epoch[y]):
		return false
	}
	return slices.Equal(ir.Types(x.Results), ir.Types(y.Results)) &&
		slices.EqualFunc(x.Args, y.Args, c.values) && c.regions(x, y)
}

func (c comparer) regions(x, y *ir.Op) bool {
	c.targets[x] = y
	return slices.EqualFunc(x.Regions, y.Regions, func(a, b *ir.Block) bool {
		return c.pair(a.Params, b.Params) && slices.EqualFunc(a.Ops, b.Ops, func(p, q *ir.Op) bool {
			return c.ops(p, q) && c.pair(p.Results, q.Results)
		})
	})
}

// pair takes two lists of definitions to be the same, if their types are.
func (c comparer) pair(xs, ys []*ir.Value) bool {
	return slices.EqualFunc(xs, ys, func(x, y *ir.Value) bool {
		c.known[[2]*ir.Value{x, y}] = true
		return x.Type == y.Type
	})
}
