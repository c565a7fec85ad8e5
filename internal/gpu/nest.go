package gpu

// This file lowers a perfect nest of Independent loops.
//
// The plain way gives each point a thread. A tiling gives each thread several
// points, for as much of the nest as whole tiles cover; the strips that remain
// along each axis are then launched the plain way. So no thread has code for
// edges, and the host may decline the tiling for a small nest by covering nothing.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// A nest is loops, the outermost first, whose bounds the host knows.
type nest struct {
	*lowering
	loops []*ir.Op
	inner *ir.Op // the last of the loops, whose body is a point
	order []int  // the axes, first the one along which memory is closest

	triangle *triangle // if set, points outside it do nothing that lasts
	relay    *ir.Op    // if set, the serial loop whose terms a row's team shares
}

func (l *lowering) newNest(outer *ir.Op) *nest {
	n := &nest{lowering: l, loops: []*ir.Op{outer}, inner: outer}
	for {
		ops := n.inner.Body().Ops
		if n.inner.IsGroup() || len(ops) != 2 || ops[0].Code != ir.For || !ops[0].IsParallel() || slices.ContainsFunc(ops[0].Args, outer.Defines) {
			break
		}
		n.loops, n.inner = append(n.loops, ops[0]), ops[0]
	}
	n.order = n.orderAxes()
	return n
}

// parallelNest emits Independent loops with the given bounds, within the outer ones.
func (l *lowering) parallelNest(bounds []tuple, outer tuple, body func(point tuple)) *ir.Op {
	loop := l.b.Each(bounds[0][0], bounds[0][1], func(i *ir.Value) {
		if len(bounds) == 1 {
			body(append(outer, i))
		} else {
			l.parallelNest(bounds[1:], append(outer, i), body)
		}
	})
	loop.Flags = ir.Independent
	return loop
}

func (l *lowering) nest(outer *ir.Op) {
	n := l.newNest(outer).asRectangle()
	whole := n.extent()
	if n.inner.IsGroup() && n.inGroups(whole) {
		return
	}
	if n.inner.IsGroup() || n.inner.Contains((*ir.Op).IsGroup) {
		n.remark("gpu_tile is not followed, as its tiles cannot be dealt out to groups; each iteration of the loops around them gets threads")
	}
	n.relayOr(whole, func() { n.threadsOrTeams(whole) })
}

func (n *nest) threadsOrTeams(whole box) {
	b := n.b
	inner, _ := teamLoops(n.inner.Body())
	if inner == nil {
		t := n.chooseTiling()
		n.remark("runs on the GPU with %v", t)
		n.tiled(whole, t)
		return
	}
	if serial, t, ok := n.asContraction(inner); ok {
		n.remark("runs on the GPU, if it is large, with %v", t)
		large := b.Le(b.Int(product(t.copies)*int64(n.Threads/sparseness)), whole.cappedVolume(b))
		n.either(large, func() { serial.tiled(whole, t) }, func() { n.withTeams(whole, inner) })
		return
	}
	n.remark("runs on the GPU with a team of threads for each iteration, sized by its inner loops")
	t, gathers := n.plain(), n.f.Bool(false)
	if t.bins = n.chooseBins(); t.bins != nil { // many rows are better off with those than with teams
		rows := whole.cappedVolume(b)
		gathers = b.And(b.Le(b.Int(int64(n.Threads/leastShare)), rows), t.bins.pay(b, rows))
	}
	n.either(gathers, func() { n.launch(whole, t) }, func() { n.rowsOrBlocks(whole, inner) })
}

// extent emits the box of all n's points.
func (n *nest) extent() box {
	whole := make(box, len(n.loops))
	for a, loop := range n.loops {
		whole[a] = span{n.b.Int(0), n.b.Trips(loop.Args[0], loop.Args[1])}
	}
	return whole
}

func (n *nest) bounds() []tuple {
	bounds := make([]tuple, len(n.loops))
	for a, loop := range n.loops {
		bounds[a] = loop.Args
	}
	return bounds
}

// detachedNest returns a nest that is made from n, to be lowered in its place.
func (n *nest) detachedNest(bounds []tuple, body func(point tuple)) *ir.Op {
	outer := n.detached(func() *ir.Op { return n.parallelNest(bounds, nil, body) })
	outer.Pos = n.loops[0].Pos
	return outer
}

// asContraction returns n with its one inner reduction as a plain loop, if that
// gives the same bits, and lets a register tile share the loads along two axes.
func (n *nest) asContraction(inner []*ir.Op) (serial *nest, t tiling, ok bool) {
	if op := inner[0]; len(n.loops) < 2 || len(inner) > 1 || op.Code != ir.Reduce || !op.Has(ir.Exact) || op.Parent() != n.inner {
		return nil, t, false
	}
	serial = n.newNest(n.detached(func() *ir.Op { return ir.NewCloner(n.b).Op(n.loops[0]) }))
	serial.triangle = n.triangle
	body, chained := serial.inner.Body(), map[*ir.Value]*ir.Value{}
	replaceAll(n.f, []*ir.Op{body.Ops[slices.Index(n.inner.Body().Ops, inner[0])]}, func(b *ir.Builder, op *ir.Op) {
		for k, v := range reduce.Serial(b, op) {
			chained[op.Results[k]] = v
		}
	})
	body.Substitute(chained)
	t = serial.chooseTiling()
	return serial, t, product(t.copies) == tileSide*tileSide
}

// hasOwnBounds reports whether an inner loop's bounds may differ between points.
func (n *nest) hasOwnBounds(loop *ir.Op) bool {
	return slices.ContainsFunc(loop.Args[:2], n.loops[0].Defines)
}

func (n *nest) remark(format string, args ...any) { n.f.Remarkf(n.loops[0].Pos, format, args...) }

func (n *nest) tiled(whole box, t tiling) {
	b := n.b
	if t.isPlain() {
		n.untiled(whole)
		return
	}
	tiles := make(box, len(whole))
	for a, s := range whole {
		tiles[a] = span{s.start, b.WithInt(ir.Div, s.count, t.copies[a])}
	}
	worthwhile := b.And(b.Le(b.Int(int64(n.Threads/sparseness)), tiles.cappedVolume(b)), t.bins.pay(b, whole.cappedVolume(b)))
	for a, side := range t.patch { // or most of its threads would idle
		if side/8 > 0 {
			worthwhile = b.And(worthwhile, b.Le(b.Int(side/8), tiles[a].count))
		}
	}
	if t.staged != nil {
		worthwhile = b.And(worthwhile, b.Le(b.Int(t.depth()), b.Trips(t.staged.Args[0], t.staged.Args[1])))
	}
	for a := range tiles {
		tiles[a].count = b.Select(worthwhile, tiles[a].count, b.Int(0))
	}
	n.launch(tiles, t)
	n.times(b.Int(int64(len(whole))), func(axis *ir.Value) {
		strip := make(box, len(whole))
		for a, s := range whole {
			covered := b.WithInt(ir.Mul, tiles[a].count, t.copies[a])
			start := b.Select(b.Eq(axis, b.Int(int64(a))), covered, b.Int(0))
			strip[a] = span{start, b.Sub(b.Select(b.Lt(b.Int(int64(a)), axis), covered, s.count), start)}
		}
		n.untiled(strip)
	})
}

func (n *nest) untiled(points box) {
	if bursts := n.findBursts(); bursts != nil {
		n.scatter(points, bursts)
	} else {
		n.launch(points, n.plain())
	}
}

// sparseness is how many times fewer threads than the device holds still keep it usefully busy.
const sparseness = 64

// launch runs a box of tiles.
func (n *nest) launch(tiles box, t tiling) {
	b := n.b
	// Patches that hang over the edges multiply the threads by up to their size.
	limit := b.WithInt(ir.Div, n.threadLimit(n.inner), product(t.patch))
	n.cover(tiles, b.Min(limit, n.tileLimit(tiles, t)), func(part box) {
		y := newLayout(b, part, n.order, t.patch)
		tile := func(number *ir.Value) {
			if t.matrix != nil {
				number = inQuads(b, number)
			}
			offsets, inside := y.point(b, number)
			if t.staged != nil {
				n.stagedTile(y, offsets, inside, t)
				return
			}
			n.when(b.And(inside, n.isNeeded(n.corner(part, offsets, t.copies), t.copies)), func() {
				n.batch(n.inner, n.inner.Body(), n.points(part, offsets, t.copies), nil, func(k *ir.Value) *ir.Value {
					return b.Add(b.WithInt(ir.Mul, part.position(b, offsets), product(t.copies)), k)
				}, nil)
			})
		}
		if t.bins != nil {
			n.privatized(t.bins, y.numbered, product(t.copies), tile)
			return
		}
		size := int64(groupSize)
		if product(t.patch) == 1 && (product(t.copies) >= warpSize || n.inner.HasLoop()) { // few, heavy threads spread better in finer groups
			size /= 2
		}
		n.grid(y.numbered, size, func(th thread) { tile(th.global) })
	})
}

// indices returns the loops' counters.
func (n *nest) indices() tuple {
	indices := make(tuple, len(n.loops))
	for a, loop := range n.loops {
		indices[a] = loop.Index()
	}
	return indices
}

// corner emits the first point of the tile at the given offsets in part.
func (n *nest) corner(part box, offsets tuple, copies []int64) tuple {
	b, corner := n.b, make(tuple, len(part))
	for a, s := range part {
		corner[a] = b.Add(n.loops[a].Args[0], b.WithInt(ir.Mul, b.Add(s.start, offsets[a]), copies[a]))
	}
	return corner
}

// points lists the points of a tile, in the nest's order.
func (n *nest) points(part box, offsets tuple, copies []int64) points {
	corner := n.corner(part, offsets, copies)
	p := points{indices: n.indices(), values: []tuple{nil}}
	p.counter = func(k *ir.Value) *ir.Value { return n.b.Add(corner[0], k) }
	for a, count := range copies {
		along := make(tuple, count)
		for k := range along {
			along[k] = n.b.WithInt(ir.Add, corner[a], int64(k))
		}
		var longer []tuple
		for _, prefix := range p.values {
			for _, v := range along {
				longer = append(longer, append(slices.Clip(prefix), v))
			}
		}
		p.values = longer
	}
	return p
}

func product(factors []int64) int64 {
	p := int64(1)
	for _, f := range factors {
		p *= f
	}
	return p
}
