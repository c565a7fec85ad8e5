package gpu

// This file stages the operands of a contraction in shared memory.
//
// A group is a square patch of register tiles. Each load of the inner loop is
// the same along one side of the square, so the group fetches a slab of it,
// stageDepth elements deep, just once. There are two slabs: threads fetch the
// next into registers while they compute with the current one.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	patchSide  = 16
	slabSide   = patchSide * tileSide
	stageDepth = 8
	slabRun    = slabSide * stageDepth / groupSize // adjacent elements that one thread fetches
	slabPitch  = slabSide + slabRun                // so that rows start in different banks
)

// stageable returns the inner loop to stage for a tile along axes x and y, or nil.
func (n *nest) stageable(x, y int) *ir.Op {
	loops, ops := n.inner.Find((*ir.Op).IsLoop), n.inner.Body().Ops
	loop := loops[0]
	if len(loops) > 1 || loop.Parent() != n.inner || loop.Effects() != ir.Reads ||
		slices.ContainsFunc(ops[:slices.Index(ops, loop)], exceedsReading) {
		return nil
	}
	counters := append(n.indices(), loop.Index())
	computed := func(v *ir.Value) bool { return n.loops[0].Defines(v) && !slices.Contains(counters, v) }
	bytes := 0
	for _, load := range loop.Find(isAccess) {
		base := load.Args[0]
		if load.Parent() != loop || load.AccessType() == ir.Ptr || computed(base) || n.polys.Of(load.Args[1]).Mentions(computed) ||
			n.stride(load, n.loops[x]).isZero() == n.stride(load, n.loops[y]).isZero() ||
			n.overwrites(n.inner, base) {
			return nil
		}
		bytes += 2 * stageDepth * slabPitch * load.AccessType().Size()
	}
	if bytes > n.L1 {
		return nil
	}
	return loop
}

// A slab holds one load's values for the points along one side of a patch.
type slab struct {
	*nest
	load   *ir.Op
	matrix *matrixProduct
	t      ir.Type // of an element
	axis   int
	memory *ir.Value
	// The thread fetches a run of the slab from this point and iteration on.
	point            tuple
	run, depth       *ir.Value
	runsAlongTheLoop bool
}

func (n *nest) newSlab(load, loop *ir.Op, y layout, offsets tuple, t tiling) *slab {
	b := n.b
	s := &slab{nest: n, load: load, matrix: t.matrix, t: t.matrix.elementType(load), runsAlongTheLoop: n.stride(load, loop).isClose()}
	for a, loop := range n.loops {
		if t.copies[a] > 1 && !n.stride(load, loop).isZero() {
			s.axis = a
		}
	}
	element := int64(s.t.Size())
	s.memory = b.Alloc("slab", element, b.Int(2*stageDepth*slabPitch*element), ir.Shared|ir.Uninitialized)
	local := threadOf(b, groupSize).local
	first := b.WithInt(ir.Mul, b.WithInt(ir.And, offsets[s.axis], -patchSide), tileSide)
	count := b.WithInt(ir.Mul, y.box[s.axis].count, tileSide)
	var along *ir.Value // a run past the edge fetches the last one again
	if s.runsAlongTheLoop {
		s.run, s.depth = b.WithInt(ir.Shr, local, 1), b.WithInt(ir.Mul, b.WithInt(ir.And, local, 1), slabRun)
		along = b.Min(b.Add(first, s.run), b.WithInt(ir.Sub, count, 1))
	} else {
		s.run, s.depth = b.WithInt(ir.Mul, b.WithInt(ir.And, local, warpSize-1), slabRun), b.WithInt(ir.Shr, local, 5)
		along = b.WithInt(ir.Mul, b.WithInt(ir.Shr, b.Min(b.Add(first, s.run), b.WithInt(ir.Sub, count, slabRun)), 2), slabRun)
	}
	side := slices.Clone(offsets)
	side[s.axis] = b.Int(0)
	s.point = n.corner(y.box, side, t.copies)
	s.point[s.axis] = b.Add(s.point[s.axis], along)
	return s
}

// element returns where the kth element of the thread's run lies in the slab.
func (s *slab) element(k int64) (along, down int64) {
	if s.runsAlongTheLoop {
		return 0, k
	}
	return k, 0
}

// fetch reads the thread's run of the slab that starts at iteration i of loop.
func (s *slab) fetch(loop *ir.Op, i *ir.Value) tuple {
	b, values, packed := s.b, make(tuple, slabRun), s.matrix.packed()
	for k := range values {
		along, down := s.element(int64(k))
		point, loaded := slices.Clone(s.point), make(tuple, packed)
		point[s.axis] = b.WithInt(ir.Add, point[s.axis], along)
		first := b.Add(i, b.WithInt(ir.Mul, b.WithInt(ir.Add, s.depth, down), packed))
		for step := range loaded {
			loaded[step] = s.loadAt(loop, append(point, b.WithInt(ir.Add, first, int64(step))))
		}
		values[k] = s.matrix.element(s.load, loaded)
	}
	return values
}

// loadAt emits the load for given values of the nest's counters, and then of loop's.
func (s *slab) loadAt(loop *ir.Op, at tuple) *ir.Value {
	counters := append(s.indices(), loop.Index())
	offset := s.polys.Of(s.load.Args[1]).Substitute(func(v *ir.Value) poly.Poly {
		if i := slices.Index(counters, v); i >= 0 {
			return s.polys.Of(at[i])
		}
		return poly.Atom(v)
	})
	return s.b.Load(s.load.AccessType(), s.load.Args[0], offset.Emit(s.b))
}

// offset emits the place of point first+k of a tile, in a row of the slab. A tile lies
// in pieces of one wide access each, so that those of adjacent threads are adjacent.
// First is a multiple of a piece, unless k is 0.
func (s *slab) offset(parity, depth, tile, first *ir.Value, k int64) *ir.Value {
	b, element := s.b, int64(s.t.Size())
	length := min(slabRun, wideBytes/element)
	piece := b.WithInt(ir.Add, shiftDown(b, first, length), k/length)
	within := b.Int(k % length)
	if s.runsAlongTheLoop {
		within = b.Add(within, b.WithInt(ir.And, first, length-1))
	}
	row := b.Add(b.WithInt(ir.Mul, parity, stageDepth), depth)
	column := b.Add(b.WithInt(ir.Mul, b.Add(b.WithInt(ir.Mul, piece, patchSide), tile), length), within)
	return b.WithInt(ir.Mul, b.Add(b.WithInt(ir.Mul, row, slabPitch), column), element)
}

func (s *slab) store(parity *ir.Value, values tuple) {
	b := s.b
	tile, first := b.WithInt(ir.Shr, s.run, 3), b.WithInt(ir.And, s.run, tileSide-1)
	for k, v := range values {
		along, down := s.element(int64(k))
		b.Store(s.memory, s.offset(parity, b.WithInt(ir.Add, s.depth, down), tile, first, along), v)
	}
}

func (s *slab) read(offset *ir.Value) *ir.Value {
	return s.b.Load(s.t, s.memory, offset)
}

// supply gives each copy in j its value of the load, for one iteration of the slab.
func (s *slab) supply(j *jam, parity *ir.Value, depth int64, offsets tuple, copies []int64) {
	b, values := s.b, make(tuple, tileSide)
	tile := b.WithInt(ir.And, offsets[s.axis], patchSide-1)
	for k := range int64(tileSide) {
		values[k] = s.read(s.offset(parity, b.Int(depth), tile, b.Int(0), k))
	}
	for k, c := range j.copies {
		c.Bind(s.load.Results, values[int64(k)/product(copies[s.axis+1:])%tileSide])
	}
}

// stagedTile emits a thread's tile. A thread beyond the edge still fetches its
// share; it computes on the last tile's operands, and stores nothing.
func (n *nest) stagedTile(y layout, offsets tuple, inside *ir.Value, t tiling) {
	b, loop := n.b, t.staged
	clamped := make(tuple, len(offsets))
	for a, offset := range offsets {
		clamped[a] = b.Min(offset, b.WithInt(ir.Sub, y.box[a].count, 1))
	}
	var slabs []*slab
	for _, load := range loop.Find(isAccess) {
		slabs = append(slabs, n.newSlab(load, loop, y, offsets, t))
	}
	j, ops := n.newJam(n.inner, n.points(y.box, clamped, t.copies)), n.inner.Body().Ops
	at := slices.Index(ops, loop)
	j.ops(ops[:at])
	j.loop(loop, func(carried tuple, step func(*ir.Value, tuple) tuple) tuple {
		j.supplied = true
		end := b.Select(n.isPatchNeeded(y, offsets, t), loop.Args[1], loop.Args[0])
		done, carried := n.pipeline(t, end, slabs, carried, func(i, parity *ir.Value, carried tuple) tuple {
			if t.matrix != nil {
				return t.matrix.multiply(slabs, parity, offsets, t.copies, carried)
			}
			for depth := range int64(stageDepth) {
				for _, s := range slabs {
					s.supply(j, parity, depth, offsets, t.copies)
				}
				carried = step(b.WithInt(ir.Add, i, depth), carried)
			}
			return carried
		})
		j.supplied = false
		return b.For(done, end, carried, step).Results
	})
	n.when(inside, func() { j.finish(ops[at+1:]) })
}

func (n *nest) isPatchNeeded(y layout, offsets tuple, t tiling) *ir.Value {
	first, sides := make(tuple, len(offsets)), make([]int64, len(offsets))
	for a, offset := range offsets {
		first[a], sides[a] = n.b.WithInt(ir.And, offset, -t.patch[a]), t.patch[a]*t.copies[a]
	}
	return n.isNeeded(n.corner(y.box, first, t.copies), sides)
}

// pipeline emits the iterations before end of t's staged loop that fill whole
// slabs, and returns the first that remains. The loop itself fills at least one.
func (n *nest) pipeline(t tiling, end *ir.Value, slabs []*slab, sums tuple,
	compute func(i, parity *ir.Value, sums tuple) tuple) (done *ir.Value, results tuple) {
	b, lo := n.b, t.staged.Args[0]
	count := shiftDown(b, b.Trips(lo, end), t.depth())
	start := func(k *ir.Value) *ir.Value { return b.Add(lo, b.WithInt(ir.Mul, k, t.depth())) }
	fetch := func(k *ir.Value) (values tuple) {
		i := start(b.Min(k, b.WithInt(ir.Max, b.WithInt(ir.Sub, count, 1), 0)))
		for _, s := range slabs {
			values = append(values, s.fetch(t.staged, i)...)
		}
		return values
	}
	store := func(parity *ir.Value, values tuple) {
		for i, s := range slabs {
			s.store(parity, values[i*slabRun:][:slabRun])
		}
	}
	// Drivers move loads down towards their use, but not past the end of a loop's
	// body. The matrix units are too quick to cover the wait that would be left.
	early := func(k *ir.Value) tuple {
		if t.matrix == nil {
			return nil
		}
		return fetch(k)
	}
	store(b.Int(0), fetch(b.Int(0)))
	initial, held := slices.Concat(sums, early(b.Int(1))), len(sums)
	barrier(b, groupSize)
	results = b.For(b.Int(0), count, initial, func(k *ir.Value, carried tuple) tuple {
		parity, next := b.WithInt(ir.And, k, 1), carried[held:]
		if len(next) == 0 {
			next = fetch(b.WithInt(ir.Add, k, 1))
		}
		sums := compute(start(k), parity, carried[:held:held])
		store(b.WithInt(ir.Xor, parity, 1), next)
		carried = slices.Concat(sums, early(b.WithInt(ir.Add, k, 2)))
		barrier(b, groupSize)
		return carried
	}).Results
	return start(count), results[:held:held]
}
