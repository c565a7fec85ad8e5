package schedule

// This file maps tiles to the groups of a GPU. After gpu_tile(i, j, n, m), each
// iteration of j0 belongs to a group, and other commands may add to what it does.
// In the end its arrays get constant sizes, to fit shared memory, and each of its
// parallel nests becomes one loop, with an iteration for each thread:
//
//	for i1 < a { for j1 < b { S } }
//	=>  for k < n*m { i1, j1 = k/m, k%m; if i1 < a { if j1 < b { S } } }

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	maxGroup  = 1024     // threads
	maxShared = 30 << 10 // bytes; every device has 32 KiB, and the back end needs the rest
	maxSpread = 1 << 20  // iterations of a nest that becomes one loop
)

func (s *scheduler) gpuTile(o operands) error {
	outer, inner, threads := o.loops[0], o.loops[1], o.numbers[0]*o.numbers[1]
	switch {
	case threads > maxGroup || threads < 2:
		return fmt.Errorf("a group has from 2 to %d threads, not %d", maxGroup, threads)
	case groupAround(inner) != nil || outer.Contains((*ir.Op).IsGroup):
		return errors.New("the nest already has a gpu_tile")
	case outer.Encloses(inner.Block) && !rectangular(outer, inner):
		return fmt.Errorf("the bounds of loop %s change with loop %s", inner.Name, outer.Name)
	}
	for _, loop := range o.loops {
		if err := s.independent(loop); err != nil {
			return err
		}
	}
	if err := s.tile(o); err != nil {
		return err
	}
	group := outer.Parent()
	group.Flags, group.Lanes = group.Flags|ir.Threaded, int(threads)
	return nil
}

// groupAround returns the loop over groups that op is, or is within, or nil.
func groupAround(op *ir.Op) *ir.Op {
	for op != nil && !op.IsGroup() {
		op = op.Parent()
	}
	return op
}

// sparesGroups checks that a command leaves the loops over groups as they are.
func sparesGroups(name string, o operands) error {
	for _, loop := range o.loops {
		if loop.IsGroup() && name != "cache" && name != "compute_at" {
			return fmt.Errorf("loop %s counts the groups of a gpu_tile", loop.Name)
		}
	}
	return nil
}

// prepareToShare makes loop one that a group's threads go through together.
func (s *scheduler) prepareToShare(loop *ir.Op) error {
	group := groupAround(loop)
	if group == nil {
		return fmt.Errorf("shared memory belongs to a group, and loop %s is not within a gpu_tile", loop.Name)
	}
	if loop == group {
		return nil
	}
	around := loopsFrom(group, loop)[1:]
	threads := slices.DeleteFunc(slices.Clone(around), func(op *ir.Op) bool { return !op.IsParallel() })
	switch {
	case len(threads) == 0 && !loop.IsParallel():
		return nil
	case len(threads) < 2:
		return fmt.Errorf("loop %s counts threads; name loop %s, or one that each thread runs", loop.Name, group.Name)
	case len(threads) > 2 || loop.Parent() != threads[1] || threads[1].Parent() != threads[0]:
		return fmt.Errorf("loop %s is not directly within loop %s", loop.Name, threads[1].Name)
	}
	if err := s.renumberable(loop); err != nil {
		return err
	}
	if err := s.spill(loop, threads[0], threads[1]); err != nil {
		return err
	}
	for range threads {
		if err := s.fission(loop.Parent(), loop); err != nil {
			return err
		}
		if err := s.swap(loop.Parent(), loop); err != nil {
			return err
		}
	}
	loop.Flags &^= ir.Independent | ir.Parallel
	return nil
}

// spill keeps what loop carries in arrays, with an element for each thread.
func (s *scheduler) spill(loop, rows, columns *ir.Op) error {
	if len(loop.Results) == 0 {
		return nil
	}
	height, tall := mostTrips(rows)
	width, wide := mostTrips(columns)
	if !tall || !wide || slices.Contains(ir.Types(loop.Results), ir.Ptr) {
		return fmt.Errorf("what each iteration of %s hands to the next cannot be kept in shared memory", loop.Name)
	}
	stage, pos := destination(columns, loop)
	var arrays []column
	for _, v := range loop.Results {
		c, bytes := column{loop: columns, elem: v.Type}, int64(v.Type.Size())
		s.f.Before(rows, func(b *ir.Builder) { c.base = b.Alloc(stage, bytes, b.Int(height*width*bytes), ir.Uninitialized) })
		s.f.Before(columns, func(b *ir.Builder) { c.start = b.WithInt(ir.Mul, b.Sub(rows.Index(), rows.Args[0]), width*bytes) })
		arrays = append(arrays, c)
	}
	s.keepInMemory(loop, arrays, pos)
	return nil
}

// finishGroups gives each loop over groups the shape that the back end expects.
func (s *scheduler) finishGroups() (refusal error) {
	if !s.machine.GPU {
		return nil
	}
	for _, group := range s.f.Body.Find((*ir.Op).IsGroup) {
		if err := s.finishGroup(group); err != nil {
			group.Lanes, refusal = 0, ir.Errorf(group.Pos, "cannot follow gpu_tile: %v", err)
		}
	}
	return refusal
}

func (s *scheduler) finishGroup(group *ir.Op) error {
	if outer := group.Parent(); outer != nil && outer.IsParallel() && len(loopsIn(outer)) > 1+len(loopsIn(group)) {
		return fmt.Errorf("loop %s holds more than the groups of loop %s", outer.Name, group.Name)
	}
	s.promoteWithin(group)
	bytes, err := s.shareOut(group.Body())
	if err == nil && bytes > maxShared {
		return fmt.Errorf("an iteration of loop %s needs %d bytes of shared memory, and a group has %d", group.Name, bytes, maxShared)
	}
	return err
}

// shareOut shapes a block that a group runs, and returns the bytes in its arrays.
func (s *scheduler) shareOut(block *ir.Block) (total int64, err error) {
	for _, op := range slices.Clone(block.Ops) {
		switch {
		case op.Code == ir.Alloc:
			bytes, ok := mostBytes(op.Args[0])
			if !ok {
				return 0, fmt.Errorf("%s has no constant size, which shared memory needs; split the loops that run over it", op.Buffer.Name)
			}
			total += s.fixSize(op, bytes)
		case op.Code == ir.For && op.IsParallel():
			s.spread(op)
		case op.Code == ir.For || op.Code == ir.If:
			for _, region := range op.Regions {
				bytes, err := s.shareOut(region)
				if err != nil {
					return 0, err
				}
				total += bytes
			}
		}
	}
	return total, nil
}

// fixSize gives alloc at least that many bytes, and has the threads clear them. It returns how many.
func (s *scheduler) fixSize(alloc *ir.Op, bytes int64) int64 {
	words := 2 * max((bytes+15)/16, 1) // arrays are aligned for the widest access
	alloc.Args[0] = s.f.Int(ir.I64, 8*words)
	if !alloc.Has(ir.Uninitialized) {
		alloc.Flags |= ir.Uninitialized
		s.f.After(alloc, func(b *ir.Builder) {
			b.Each(b.Int(0), b.Int(words), func(k *ir.Value) {
				b.Store(alloc.Result(), b.WithInt(ir.Mul, k, 8), s.f.Zero(ir.U64))
			}).Flags = ir.Independent | ir.Threaded
		})
	}
	return 8 * words
}

// spread makes one loop for threads of outer, and of the parallel loops within
// it that have constant bounds and stand alone.
func (s *scheduler) spread(outer *ir.Op) {
	loops, sides, points := s.spreadable(outer)
	if len(loops) < 2 {
		outer.Flags |= ir.Threaded
		return
	}
	s.replace(outer, func(b *ir.Builder) []*ir.Value {
		copies := ir.NewCloner(b)
		var level func(k int, number *ir.Value, stride int64)
		level = func(k int, number *ir.Value, stride int64) {
			loop, bounds := loops[k], copies.Values(loops[k].Args)
			i := b.Add(bounds[0], b.Convert(ir.I64, b.WithInt(ir.Div, number, stride)))
			copies.Bind(loop.Body().Params, i)
			b.When(b.Lt(i, bounds[1]), func() {
				for _, op := range loop.Body().Ops {
					if k+1 < len(loops) && op == loops[k+1] {
						level(k+1, b.WithInt(ir.Rem, number, stride), stride/sides[k+1])
					} else {
						copies.Op(op)
					}
				}
			})
		}
		whole := b.Each(b.Int(0), b.Int(points), func(k *ir.Value) { level(0, b.Convert(ir.U32, k), points/sides[0]) })
		likeLoop(whole, outer).Flags |= ir.Threaded
		return nil
	})
}

// spreadable returns the loops that spread joins, their most iterations, and the product of those.
func (s *scheduler) spreadable(outer *ir.Op) (loops []*ir.Op, sides []int64, points int64) {
	points = 1
	for loop := outer; ; {
		side, ok := mostTrips(loop)
		if !ok || side*points > maxSpread {
			break
		}
		loops, sides, points = append(loops, loop), append(sides, side), points*side
		at := slices.IndexFunc(loop.Body().Ops, func(op *ir.Op) bool { return op.Code == ir.For && op.IsParallel() })
		if at < 0 || companion(s.deps.Within(loop), loop, loop.Body().Ops[at]) != nil {
			break
		}
		loop = loop.Body().Ops[at]
	}
	return loops, sides, points
}

// mostTrips returns a bound, from 1 to maxSpread, on a loop's iterations.
func mostTrips(loop *ir.Op) (int64, bool) {
	polys := poly.Cache{}
	n, ok := ceiling(polys, polys.Of(loop.Args[1]).Sub(polys.Of(loop.Args[0])), new(maxAttempts))
	return max(n, 1), ok && n <= maxSpread
}

// mostBytes returns a bound on a size that is a product of extents, none negative.
func mostBytes(size *ir.Value) (int64, bool) {
	if size.Is(ir.Mul) {
		x, okX := mostBytes(size.Arg(0))
		y, okY := mostBytes(size.Arg(1))
		return min(x*y, maxNumber*maxGroup), okX && okY
	}
	polys := poly.Cache{}
	n, ok := ceiling(polys, polys.Of(size), new(maxAttempts))
	return min(n, maxNumber*maxGroup), ok && n >= 0
}

// ceiling returns a constant that p never exceeds, if its minima and maxima show one.
func ceiling(polys poly.Cache, p poly.Poly, attempts *int) (int64, bool) {
	if n, constant := p.Int(); constant {
		return n, true
	}
	for _, t := range p {
		either, both := extremum(t, ir.Min), extremum(t, ir.Max)
		if either == nil && both == nil || *attempts == 0 {
			continue
		}
		*attempts--
		v := t.Atoms[0]
		with := func(arg *ir.Value) (int64, bool) {
			return ceiling(polys, p.Add(polys.Of(arg).Sub(poly.Atom(v)).Scale(t.Coef)), attempts)
		}
		x, okX := with(v.Arg(0))
		y, okY := with(v.Arg(1))
		switch {
		case both != nil:
			return max(x, y), okX && okY
		case okX && (!okY || x < y):
			return x, true
		}
		return y, okY
	}
	return 0, false
}

// suggestTiles remarks on a gpu_tile for the innermost two parallel loops of a nest.
func (s *scheduler) suggestTiles(nest *ir.Op) {
	for _, inner := range slices.Backward(loopsIn(nest)) {
		outer, store := inner.Parent(), storeIn(inner)
		if store == nil || !isFree(inner) || !isFree(outer) || isShort(inner) || reorderable(outer) != nil || !rectangular(outer, inner) {
			continue
		}
		if len(depend.FreeNest(outer)) > 1 {
			s.f.Remarkf(outer.Pos, "%sgpu %s.gpu_tile(%s, %s, 8, 32)", suggestionRemark, s.stageOf(store), outer.Name, inner.Name)
			return
		}
	}
}
