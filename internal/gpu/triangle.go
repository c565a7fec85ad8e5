package gpu

// This file gives a product over a triangle the tiles of one over a rectangle:
//
//	for i { for j <= i { s = c[i,j]; for p { s += a[i,p]*b[j,p] }; c[i,j] = s } }
//	=>  for i { for j { s = j <= i ? c[i,j] : 0; for p { ... }; if j <= i { c[i,j] = s } } }
//
// Every row and column of the rectangle meets the triangle, so a load that follows
// only one of them is in range at any point. Tiles that miss the triangle are skipped.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A triangle is the points (i, j), along the last two axes of a nest, on one side of a diagonal.
type triangle struct {
	upper  bool  // j >= i+offset, and otherwise j < i+offset
	offset int64 // from -1 to 1
}

// meets emits whether t has any of the points from (i, j) on, in so many rows and columns.
func (t *triangle) meets(b *ir.Builder, i, j *ir.Value, rows, columns int64) *ir.Value {
	if t.upper {
		return b.Le(b.WithInt(ir.Add, i, t.offset), b.WithInt(ir.Add, j, columns-1))
	}
	return b.Lt(j, b.WithInt(ir.Add, i, t.offset+rows-1))
}

// isNeeded emits whether the nest has any point in the box with that corner and those sides.
func (n *nest) isNeeded(corner tuple, sides []int64) *ir.Value {
	if n.triangle == nil {
		return n.f.Bool(true)
	}
	i := len(corner) - 2
	return n.triangle.meets(n.b, corner[i], corner[i+1], sides[i], sides[i+1])
}

// findTriangle returns the loop over the columns of a triangle, if that is all that a point of n does.
func (n *nest) findTriangle() (columns *ir.Op, t *triangle) {
	loops := depend.FreeNest(n.inner)
	if len(loops) < 2 || slices.ContainsFunc(loops, (*ir.Op).IsGroup) || mayFault(n.inner) {
		return nil, nil
	}
	for side, bound := range loops[1].Args {
		offset, constant := n.polys.Of(bound).Sub(poly.Atom(n.inner.Index())).Int()
		if constant && -1 <= offset && offset <= 1 && !n.loops[0].Defines(loops[1].Args[1-side]) {
			return loops[1], &triangle{side == 0, offset}
		}
	}
	return nil, nil
}

// sumIn returns the one loop within columns, if it can run at any point of the rectangle.
func (n *nest) sumIn(columns *ir.Op) *ir.Op {
	loops, ops := columns.Find((*ir.Op).IsLoop), columns.Body().Ops
	if len(loops) != 1 {
		return nil
	}
	sum := loops[0]
	if !sum.Code.IsCounted() || sum.Parent() != columns || sum.Effects() != ir.Reads || n.hasOwnBounds(sum) ||
		slices.ContainsFunc(ops[:slices.Index(ops, sum)], exceedsReading) ||
		slices.ContainsFunc(sum.Find(isAccess), func(op *ir.Op) bool { return op.Parent() != sum || !n.followsOneAxis(op, columns) }) {
		return nil
	}
	return sum
}

func (n *nest) followsOneAxis(op, columns *ir.Op) bool {
	uses := func(loop *ir.Op) bool { return usesCounter(op.Result(), loop.Index(), n.inner, map[*ir.Value]bool{}) }
	return op.Code == ir.Load && (!uses(n.inner) || !uses(columns))
}

// usesCounter is follows, but takes no account of the bounds of loops within outer.
func usesCounter(v, counter *ir.Value, outer *ir.Op, seen map[*ir.Value]bool) bool {
	switch {
	case v == counter || seen[v] || !outer.Defines(v):
		return v == counter
	case v.Def == nil:
		return v != v.Block().Params[0]
	}
	seen[v] = true
	return v.Def.Regions != nil || slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return usesCounter(arg, counter, outer, seen) })
}

// asRectangle returns n with one more axis, if it is a product over a triangle, and otherwise n.
func (n *nest) asRectangle() *nest {
	columns, t := n.findTriangle()
	if t == nil || n.sumIn(columns) == nil {
		return n
	}
	b, top, bottom, left, right := n.b, n.inner.Args[0], n.inner.Args[1], columns.Args[0], columns.Args[1]
	if t.upper {
		bottom, left = b.Min(bottom, b.WithInt(ir.Sub, right, t.offset)), b.WithInt(ir.Add, top, t.offset)
	} else {
		top, right = b.Max(top, b.WithInt(ir.Add, left, 1-t.offset)), b.WithInt(ir.Add, bottom, t.offset-1)
	}
	bounds := append(n.bounds()[:len(n.loops)-1], tuple{top, bottom}, tuple{left, right})
	r := n.newNest(n.detachedNest(bounds, func(point tuple) { n.rectanglePoint(columns, t, point) }))
	if r.triangle = t; !r.hasRegisterTiles() {
		return n
	}
	return r
}

func (n *nest) hasRegisterTiles() bool {
	if inner, _ := teamLoops(n.inner.Body()); inner != nil {
		_, _, ok := n.asContraction(inner)
		return ok
	}
	return product(n.chooseTiling().copies) == tileSide*tileSide
}

func (n *nest) rectanglePoint(columns *ir.Op, t *triangle, point tuple) {
	b, c, ops := n.b, ir.NewCloner(n.b), columns.Body().Ops
	c.Bind(append(n.indices(), columns.Index()), point...)
	for _, op := range n.inner.Body().Ops {
		if op.IsPure() {
			c.Op(op)
		}
	}
	inside, at := t.meets(b, point[len(point)-2], point[len(point)-1], 1, 1), slices.Index(ops, n.sumIn(columns))
	for _, op := range ops[:at+1] {
		if op.Effects() == 0 || op == ops[at] || n.followsOneAxis(op, columns) {
			c.Op(op)
		} else {
			c.Bind(op.Results, n.provided(inside, n.f.Zeros(op.Results), func() tuple { return c.Op(op).Results })...)
		}
	}
	n.when(inside, func() {
		for _, op := range ops[at+1 : len(ops)-1] {
			c.Op(op)
		}
	})
}
