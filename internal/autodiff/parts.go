package autodiff

// This file cuts a long sum for few cells into parts, such as that over a batch
// for a model's weights, which would leave most of a GPU idle:
//
//	for part { for cell { partial[part, cell] = the part's terms } }
//	for cell { d[cell] += the sum over partial[..., cell] }
//
// The outermost sum is cut into blocks. An innermost one along which memory runs
// is dealt out to lanes. Their numbers depend only on the loops' lengths, and so do the bits.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// A grain says how many partial sums are enough, and how few terms one may have.
type grain struct{ partials, terms int64 }

var (
	plainGrain   = grain{1 << 18, 64}
	productGrain = grain{1 << 22, 512} // a thread takes a tile of them, and a term costs little
	windowGrain  = grain{1 << 19, 512} // the same, with a tile's other side in the fields
)

const (
	leastParts  = 8  // that are worth a second pass
	serialParts = 64 // that are best added up in order
)

// A cut is a summed loop in parts of one length, and then some shorter ones.
// The zero loop stands for no cut: one part.
type cut struct {
	loop   *ir.Op
	lo     *ir.Value
	dealt  bool
	passes [2]struct{ parts, length *ir.Value }
}

func (c cut) parts(b *ir.Builder) *ir.Value {
	if c.loop == nil {
		return b.Int(1)
	}
	return b.Add(c.passes[0].parts, c.passes[1].parts)
}

// newCut cuts a loop that is not empty into about the greatest power of two that is at most most.
func (p *partials) newCut(loop *ir.Op, most *ir.Value, dealt bool) cut {
	b := p.Builder
	c, all := cut{loop: loop, lo: p.ranges[loop].lo, dealt: dealt}, p.ranges[loop].trips(b)
	full, rest := &c.passes[0], &c.passes[1]
	parts := reduce.FloorPower(b, b.WithInt(ir.Max, b.Min(most, all), 1))
	if dealt {
		full.parts, full.length = parts, b.Apply(ir.Div, all, parts)
		rest.parts, rest.length = b.Apply(ir.Rem, all, parts), b.Int(1)
		return c
	}
	full.length = b.Apply(ir.Div, b.Add(all, b.WithInt(ir.Sub, parts, 1)), parts)
	full.parts, rest.length = b.Apply(ir.Div, all, full.length), b.Apply(ir.Rem, all, full.length)
	rest.parts = b.WithInt(ir.Min, rest.length, 1)
	return c
}

// A pass is the parts of a cut that have one length.
type pass struct {
	cut
	count, length *ir.Value
	part, first   *ir.Value // those before it, and their iterations
}

// eachPass emits a loop over them, so that one piece of code serves both.
func (c cut) eachPass(b *ir.Builder, body func(pass)) {
	if c.loop == nil {
		body(pass{})
		return
	}
	full, rest := c.passes[0], c.passes[1]
	b.Each(b.Int(0), b.WithInt(ir.Add, b.WithInt(ir.Min, rest.parts, 1), 1), func(k *ir.Value) {
		pick := func(x, y *ir.Value) *ir.Value { return b.Select(b.Eq(k, b.Int(0)), x, y) }
		before := pick(b.Int(0), full.parts)
		body(pass{c, pick(full.parts, rest.parts), pick(full.length, rest.length), before, b.Add(c.lo, b.Mul(before, full.length))})
	}).Name = "pass"
}

// eachPart emits a loop over the parts of a pass, and narrows the cut's loop among the sums to each.
func (p pass) eachPart(b *ir.Builder, over []summation, body func(part *ir.Value)) {
	if p.loop == nil {
		body(b.Int(0))
		return
	}
	loop := b.Each(b.Int(0), p.count, func(k *ir.Value) {
		s := &over[slices.IndexFunc(over, func(s summation) bool { return s.of == p.loop })]
		if s.interval = (interval{b.Int(0), p.length}); p.dealt {
			s.first, s.step, s.regroups = b.Add(p.first, k), p.count, false
		} else {
			s.first = b.Add(p.first, b.Mul(k, p.length))
		}
		body(b.Add(p.part, k))
	})
	loop.Name, loop.Flags = p.loop.Name+"_part", ir.Parallel|ir.Derived
}

// inParts emits the sums for a box of cells, in parts if that pays.
func (g *gathering) inParts(b *ir.Builder, box []interval) {
	whole := func() []*ir.Value { g.cells(b, box, func(cell []*ir.Value) { g.interior(b, cell) }); return nil }
	p := partials{gathering: g, Builder: b, box: box}
	pays := p.choose()
	if pays == nil {
		whole()
		return
	}
	b.If(pays, func() []*ir.Value { p.cut(); p.fill(); p.combine(); return nil }, whole)
}

// partials are the sums for each part of each cell, in an array for each field.
type partials struct {
	*gathering
	*ir.Builder
	box           []interval
	blocks, lanes cut
	grain         grain

	volume, length, parts *ir.Value // the cells, and the terms and parts of each
	arrays                []*ir.Value
}

// choose picks the loops to cut, and emits whether that pays. It returns nil
// if the gather has as much parallelism as the nest had.
func (p *partials) choose() (pays *ir.Value) {
	long := slices.DeleteFunc(slices.Clone(p.summed), isShort)
	deals := p.regroups && len(long) > 1
	if p.isInner() || p.isRare() || len(long) == 0 || !deals && (len(p.owners) == 0 || long[0] != slices.DeleteFunc(p.loopsOf(p.updates[0].Block), isShort)[0]) {
		return nil
	}
	switch p.grain = plainGrain; {
	case p.isProduct() && len(p.fields()) > 1:
		p.grain = windowGrain
	case p.isProduct():
		p.grain = productGrain
	}
	cuttable := []*ir.Op{long[0]}
	if p.blocks.loop = long[0]; deals {
		p.lanes.loop, cuttable = long[len(long)-1], append(cuttable, long[len(long)-1])
	}
	points := func(loops []*ir.Op) *ir.Value {
		return volume(p.Builder, mapped(loops, func(loop *ir.Op) interval { return p.ranges[loop] }))
	}
	p.volume, p.length = volume(p.Builder, p.box), points(p.summed)
	fewCells, manyTerms := p.Le(p.volume, p.Int(p.grain.partials/leastParts)), p.Le(p.Int(leastParts*p.grain.terms), p.length)
	return p.And(p.And(fewCells, manyTerms), p.Le(p.Int(leastParts), points(cuttable)))
}

func volume(b *ir.Builder, box []interval) *ir.Value {
	n := b.Int(1)
	for _, x := range box {
		n = b.Mul(n, x.trips(b))
	}
	return n
}

// cut emits the numbers and lengths of the parts.
func (p *partials) cut() {
	most := p.Min(p.Apply(ir.Div, p.Int(p.grain.partials), p.volume), p.WithInt(ir.Div, p.length, p.grain.terms))
	if p.lanes.loop != nil {
		p.lanes = p.newCut(p.lanes.loop, p.WithInt(ir.Min, most, ir.ReduceLanes), true)
	}
	p.blocks = p.newCut(p.blocks.loop, p.Apply(ir.Div, most, p.lanes.parts(p.Builder)), false)
	p.parts = p.Mul(p.blocks.parts(p.Builder), p.lanes.parts(p.Builder))
}

// offset emits the place of a partial sum. Memory runs along the lanes if there
// are any, and otherwise along the cells.
func (p *partials) offset(cell []*ir.Value, part *ir.Value, t ir.Type) *ir.Value {
	slot := p.Int(0)
	for k, i := range cell {
		slot = p.Add(p.Mul(slot, p.box[k].trips(p.Builder)), p.Sub(i, p.box[k].lo))
	}
	if p.lanes.loop != nil {
		slot = p.Add(p.Mul(slot, p.parts), part)
	} else {
		slot = p.Add(p.Mul(part, p.volume), slot)
	}
	return p.WithInt(ir.Mul, slot, int64(t.Size()))
}

// fill emits the partial sums.
func (p *partials) fill() {
	b, over := p.Builder, p.summations(p.Builder)
	p.arrays = mapped(p.zeros(b, false), func(zero *ir.Value) *ir.Value {
		size := int64(zero.Type.Size())
		return b.Alloc("partial", size, b.WithInt(ir.Mul, b.Mul(p.volume, p.parts), size), ir.Uninitialized)
	})
	store := func(cell []*ir.Value, part *ir.Value) {
		for k, total := range p.totals(b, cell, over, false) {
			b.Store(p.arrays[k], p.offset(cell, part, total.Type), total).Name = "partial"
		}
	}
	cells := func(box []interval, outer []*ir.Value, body func(cell []*ir.Value)) {
		p.cellsFrom(b, box, outer, ir.Parallel|ir.Derived, body)
	}
	p.blocks.eachPass(b, func(blocks pass) {
		p.lanes.eachPass(b, func(lanes pass) {
			// With lanes there may be just one block, which would leave no work for threads.
			outer := p.box[:0]
			if p.lanes.loop != nil {
				outer = p.box[:min(len(p.box), 1)]
			}
			cells(outer, nil, func(cell []*ir.Value) {
				blocks.eachPart(b, over, func(block *ir.Value) {
					cells(p.box, cell, func(cell []*ir.Value) {
						lanes.eachPart(b, over, func(lane *ir.Value) { store(cell, b.Add(b.Mul(block, p.lanes.parts(b)), lane)) })
					})
				})
			})
		})
	})
}

// combine adds them to the cells.
func (p *partials) combine() {
	b := p.Builder
	with := func(flags ir.Flags) func() []*ir.Value {
		return func() []*ir.Value {
			p.cells(b, p.box, func(cell []*ir.Value) {
				loop := b.For(b.Int(0), p.parts, p.zeros(b, false), func(part *ir.Value, totals []*ir.Value) (next []*ir.Value) {
					for k, total := range totals {
						next = append(next, b.Add(total, b.Load(total.Type, p.arrays[k], p.offset(cell, part, total.Type))))
					}
					return next
				})
				loop.Flags, loop.Name = flags, "part"
				p.addTotals(b, cell, loop.Results)
			})
			return nil
		}
	}
	if regrouped := with(ir.Parallel | ir.Derived); p.lanes.loop != nil {
		regrouped()
	} else {
		b.If(b.Le(p.parts, b.Int(serialParts)), with(0), regrouped)
	}
}
