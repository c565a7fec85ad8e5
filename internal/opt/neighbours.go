package opt

// This file checks neighbouring indices together, at the first of them. Their loads
// then follow each other with no check between, and a back end can join them:
//
//	a[p]; a[p+4]; a[p+1]; a[p+5]  =>  check p and p+5; a[p]; a[p+4]; a[p+1]; a[p+5]

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxNeighbour keeps the distances between indices from overflowing.
const maxNeighbour = 1 << 20

// neighbours are the Bounds of one block whose indices differ by constants.
type neighbours struct {
	first, least, greatest *ir.Op
	from, to               int64 // the last two, less the first
}

func joinChecks(f *ir.Func) {
	type key struct {
		block  *ir.Block
		length *ir.Value
		rest   string
	}
	polys, open, groups := poly.Cache{}, map[key]*neighbours{}, map[*ir.Op]*neighbours{}
	for op := range f.Body.All() {
		if op.Code == ir.Break || op.Code == ir.Loop || op.IsPanic() {
			clear(open)
		}
		if op.Code != ir.Bounds || op.EnclosingLoop() == nil {
			continue
		}
		_, rest := polys.Of(op.Args[0]).Constant()
		k := key{op.Block, op.Args[1], rest.String()}
		g := open[k]
		if g == nil {
			open[k] = &neighbours{first: op, least: op, greatest: op}
		} else if g.admit(op, polys) {
			groups[g.first], groups[op] = g, g
		}
	}
	if len(groups) == 0 {
		return
	}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		g := groups[op]
		if g != nil && op == g.first {
			g.emit(b, g.least, g.from)
			g.emit(b, g.greatest, g.to)
		}
		return nil, g != nil
	})
}

func (g *neighbours) admit(check *ir.Op, polys poly.Cache) bool {
	distance, ok := polys.Of(check.Args[0]).Sub(polys.Of(g.first.Args[0])).Int()
	switch {
	case !ok || distance < -maxNeighbour || distance > maxNeighbour:
		return false
	case distance < g.from:
		g.least, g.from = check, distance
	case distance > g.to:
		g.greatest, g.to = check, distance
	}
	return true
}

func (g *neighbours) emit(b *ir.Builder, like *ir.Op, distance int64) {
	b.Pos = like.Pos
	b.Emit(ir.Bounds, nil, b.WithInt(ir.Add, g.first.Args[0], distance), g.first.Args[1]).Name = like.Name
}
