package gpu

// This file is for a few rows with long reductions, as in the sums of a tall
// matrix's columns. A team for each row would leave most of the device idle, or
// read scattered memory. So each block of the fixed tree becomes a point:
//
//	for j { s = reduce i < n { ... }; S }
//	=>  for k < n/1024 { for j { t[k,j] = reduce block k } }; combine t pairwise along k; for j { s = t[0,j]; S }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	fanIn      = 16      // totals that a thread combines
	maxLongSum = 1 << 36 // iterations, which bounds the memory for the totals
)

// A longSum is the first loop of each row, with the totals of its blocks.
type longSum struct {
	*nest
	whole  box
	sum    *ir.Op
	totals reduce.Array
}

// rowsOrBlocks runs rows that have the given team loops.
func (n *nest) rowsOrBlocks(whole box, loops []*ir.Op) {
	b, s := n.b, longSum{nest: n, whole: whole, sum: loops[0]}
	if !s.canSplit() {
		n.withTeams(whole, loops)
		return
	}
	rows, length := whole.cappedVolume(b), b.Trips(s.sum.Args[0], s.sum.Args[1])
	blocks, across := reduce.Spans(b, length, ir.ReduceBlock), !n.runsAlongRows(s.sum)
	pays := b.And(b.Le(rows, b.Int(int64(max(n.Threads/2048, 2)))), b.Le(b.Int(int64(n.Threads/2)), length))
	if across {
		pays = b.And(b.Lt(rows, b.Int(int64(n.Threads/8))), b.Le(b.Int(int64(n.Threads/sparseness)), b.Mul(rows, blocks)))
	}
	pays = b.And(pays, b.And(b.Lt(b.Int(ir.ReduceBlock), length), b.Le(length, b.Int(maxLongSum))))
	n.either(pays, func() {
		s.totals = reduce.NewArray(b, "totals", s.sum.Results, b.Mul(rows, blocks))
		s.sumBlocks(blocks, across)
		s.combine(rows, blocks)
		s.finish()
	}, func() { n.withTeams(whole, loops) })
}

// canSplit reports whether the sum, and what comes before it, can run again for each block.
func (s longSum) canSplit() bool {
	return s.sum.Code == ir.Reduce && s.sum.Parent() == s.inner && s.sum.Effects()&^ir.Reads == 0 && s.triangle == nil && !s.inner.IsGroup() &&
		s.combinesAlike(s.sum) && !s.hasOwnBounds(s.sum) &&
		!slices.ContainsFunc(s.prelude(), func(op *ir.Op) bool { return op.Effects()&^ir.Reads != 0 || op.IsLoop() || op.HasLoop() })
}

// combinesAlike reports whether a Reduce has the same identities and ⊕ in all rows, and no pointers.
func (n *nest) combinesAlike(sum *ir.Op) bool {
	ofRow := func(v *ir.Value) bool { return n.loops[0].Defines(v) && !sum.Defines(v) }
	for op := range sum.Regions[1].All() {
		if slices.ContainsFunc(op.Args, ofRow) {
			return false
		}
	}
	return !slices.ContainsFunc(reduce.Identities(sum), ofRow) && !slices.Contains(ir.Types(sum.Results), ir.Ptr)
}

func (s longSum) prelude() []*ir.Op {
	ops := s.inner.Body().Ops
	return ops[:slices.Index(ops, s.sum)]
}

// start emits the prelude of the row at a point. It returns the row's rank too.
func (s longSum) start(point tuple) (c *ir.Cloner, rank *ir.Value) {
	c, offsets := ir.NewCloner(s.b), make(tuple, len(point))
	c.Bind(s.indices(), point...)
	for _, op := range s.prelude() {
		c.Op(op)
	}
	for a, loop := range s.loops {
		offsets[a] = s.b.Sub(point[a], loop.Args[0])
	}
	return c, s.whole.position(s.b, offsets)
}

// sumBlocks gives each block a thread if adjacent rows are adjacent in memory, and otherwise a warp.
func (s longSum) sumBlocks(blocks *ir.Value, across bool) {
	b, rows := s.b, s.whole.cappedVolume(s.b)
	n := s.newNest(s.detachedNest(append([]tuple{{b.Int(0), blocks}}, s.bounds()...), func(point tuple) {
		c, rank := s.start(point[1:])
		start, end := reduce.Span(b, s.sum.Args[0], s.sum.Args[1], point[0], b.Int(ir.ReduceBlock))
		block := c.Op(s.sum)
		block.Args[0], block.Args[1] = start, end
		s.totals.Store(b.Add(b.Mul(point[0], rows), rank), block.Results)
	}))
	if across {
		n.launch(n.extent(), n.plain())
	} else {
		n.launchTeams(n.extent(), warpSize)
	}
}

// combine leaves each row's total in the place of its first block's.
func (s longSum) combine(rows, blocks *ir.Value) {
	b := s.b
	s.levels(blocks, fanIn, func(count, apart, groups *ir.Value) {
		n := s.newNest(s.detachedNest([]tuple{{b.Int(0), groups}, {b.Int(0), rows}}, func(point tuple) {
			place := func(k *ir.Value) *ir.Value { return b.Add(b.Mul(b.Mul(k, apart), rows), point[1]) }
			first := b.WithInt(ir.Mul, point[0], fanIn)
			s.totals.Store(place(first), s.subtree(s.sum, first, count, fanIn, func(k *ir.Value) tuple { return s.totals.Load(place(k)) }))
		}))
		n.launch(n.extent(), n.plain())
	})
}

// finish runs the rest of each row.
func (s longSum) finish() {
	s.lowering.nest(s.detachedNest(s.bounds(), func(point tuple) {
		c, rank := s.start(point)
		c.Bind(s.sum.Results, s.totals.Load(rank)...)
		ops := s.inner.Body().Ops
		for _, op := range ops[len(s.prelude())+1 : len(ops)-1] {
			c.Op(op)
		}
	}))
}
