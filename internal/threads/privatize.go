package threads

// This file runs a loop with updates, such as a histogram, on threads. The
// first thread updates the array itself, each other one a copy that starts at
// the identity, and the copies are merged at the end.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// An updatedArray is memory that a loop only updates, all in one way.
type updatedArray struct {
	base *ir.Value
	code ir.Code
	t    ir.Type
}

// updatedArrays lists what loop updates, or says why it cannot have copies.
func (s *splitter) updatedArrays(loop *ir.Op) (arrays []updatedArray, why string) {
	for op := range loop.Nested() {
		if op.Code != ir.Update || op.Args[0].Is(ir.Alloc) && loop.Defines(op.Args[0]) {
			continue
		}
		a := updatedArray{op.Args[0], ir.Code(op.Imm), op.AccessType()}
		if a.code == ir.FMA {
			a.code = ir.Add
		}
		switch i := slices.IndexFunc(arrays, func(other updatedArray) bool { return other.base == a.base }); {
		case loop.Code != ir.For:
			return nil, "it updates " + op.Name + " and also carries a total; give each a loop of its own"
		case loop.Defines(a.base) || a.base.Def == nil || a.base.Def.Buffer == nil:
			return nil, op.Name + " is not always in the same array"
		case i < 0:
			arrays = append(arrays, a)
		case arrays[i] != a:
			return nil, op.Name + " is updated with another operator or type than the rest of its array"
		}
	}
	for op := range loop.Nested() { // it would miss the updates that went to a copy
		reaches := func(a updatedArray) bool { return s.aliases.MayAlias(a.base, op.Args[0]) }
		if (op.Code == ir.Load || op.Code == ir.Store) && slices.ContainsFunc(arrays, reaches) {
			return nil, op.Name + " is in an array that it also updates in no fixed order"
		}
	}
	return arrays, ""
}

const (
	// copyWork is what clearing and merging cost for a byte of a copy.
	copyWork = unitsPerCycle / 4

	// A short loop waits whenever nearby iterations update one cell. So each
	// thread takes turns among several copies, if they fit its cache.
	shortLoop, turns = 12, 4

	// Copies or atomics that do not pay can cost many times the loop. So to weigh
	// them, a loop without a counter is taken to be short.
	fewSpins = 4

	pairOfLines = 128 // threads must not share cache lines
)

// shareUpdates runs a loop with updates on threads, and says how.
func (s *splitter) shareUpdates(loop *ir.Op, arrays []updatedArray, shared *ir.Value) (how string) {
	e := estimatorFor(s.Builder, s.machine, loop)
	e.spinsGuess = fewSpins
	work := e.work([]*ir.Op{loop}, 1)
	r := s.findReach(loop, arrays, work, shared)
	if affordsAtomics(loop, arrays) {
		s.privatizeOrShare(loop, arrays, r, work, shared)
		return ", with atomic updates if copies would cost more"
	}
	s.privatize(loop, arrays, r, work, shared)
	return ", each updating a copy of its own"
}

// A privatizer emits one loop with its copies. Thread t has those from t*ways
// on, and copy 0 is the array itself.
type privatizer struct {
	*splitter
	reach
	loop             *ir.Op
	arrays           []updatedArray
	strides, storage []*ir.Value // by array
	turns            int64
	ways             *ir.Value // 1 or turns
}

func (s *splitter) privatize(loop *ir.Op, arrays []updatedArray, r reach, work, shared *ir.Value) {
	p := &privatizer{splitter: s, reach: r, loop: loop, arrays: arrays, turns: 1}
	if r.table == nil && loop.Lanes <= 1 && len(loop.Body().Ops) <= shortLoop && !loop.Body().HasLoop() {
		p.turns = turns
	}
	for _, size := range r.sizes {
		p.strides = append(p.strides, s.WithInt(ir.And, s.WithInt(ir.Add, size, 2*pairOfLines), -pairOfLines))
	}
	trips := s.Trips(loop.Args[0], loop.Args[1])
	plan := s.If(shared, func() []*ir.Value { return p.plan(work, trips) }, func() []*ir.Value {
		return append([]*ir.Value{s.Int(1), s.Int(1), trips}, slices.Repeat([]*ir.Value{s.Func.Zero(ir.Ptr)}, len(arrays))...)
	})
	threads, share := plan[0], plan[2]
	p.ways, p.storage = plan[1], plan[3:]

	s.forkEach(threads, work, s.Lt(s.Int(1), threads), func(thread *ir.Value) {
		start, end := reduce.Span(s.Builder, loop.Args[0], loop.Args[1], thread, share)
		p.run(s.Mul(thread, p.ways), start, end)
	})
	copies := s.Mul(threads, p.ways)
	s.When(s.Lt(s.Int(1), copies), func() {
		for i := range arrays {
			p.mergeAll(i, copies)
		}
	})
}

// mergeAll shares an array out among the threads, in strips that stay in the cache for all its copies.
func (p *privatizer) mergeAll(array int, copies *ir.Value) {
	const stripBytes = 8 << 10
	extent := p.extents[array]
	work := p.WithInt(ir.Mul, p.Mul(p.sizes[array], copies), copyWork/4)
	p.forkEach(reduce.Spans(p.Builder, extent, stripBytes), work, p.Lt(p.Int(p.threshold), work), func(strip *ir.Value) {
		start, end := reduce.Span(p.Builder, p.Int(0), extent, strip, p.Int(stripBytes))
		p.Each(p.Int(1), copies, func(k *ir.Value) {
			private, origin := p.copyOf(array, k)
			p.merge(p.arrays[array], private, p.Max(start, origin), p.Min(end, p.Add(origin, p.sizes[array])))
		})
	})
}

// plan returns the threads, the ways, each thread's iterations, and the storage.
// The copies may take half as long as the loop would on one thread.
func (p *privatizer) plan(work, trips *ir.Value) []*ir.Value {
	bytes, most := p.WithInt(ir.Add, p.bytesIn(p.strides), 1), int64(p.machine.Threads)
	affordable := p.WithInt(ir.Add, p.Apply(ir.Div, work, p.WithInt(ir.Mul, bytes, 2*copyWork)), 1)
	if p.threshold < 0 {
		affordable = p.Int(most * p.turns)
	}
	affordable = p.Select(p.narrowed, p.Int(most), affordable)
	takesTurns := p.And(p.Le(bytes, p.Int(int64(p.machine.L1)/2/turns)), p.Le(p.Int(most*p.turns), affordable))
	threads, ways := p.WithInt(ir.Min, affordable, most), p.Select(takesTurns, p.Int(p.turns), p.Int(1))
	plan := []*ir.Value{threads, ways, p.shareOf(trips, threads)}
	for i, a := range p.arrays {
		size := p.Mul(p.WithInt(ir.Sub, p.Mul(threads, ways), 1), p.strides[i])
		plan = append(plan, p.Alloc("copies", int64(a.t.Size()), size, ir.Uninitialized))
	}
	return plan
}

// shareOf returns how many iterations each thread takes.
func (s *splitter) shareOf(trips, threads *ir.Value) *ir.Value {
	return s.Apply(ir.Div, s.Add(trips, s.WithInt(ir.Sub, threads, 1)), threads)
}

// affordsCopies reports whether every thread can have copies of the given sizes.
func (s *splitter) affordsCopies(sizes []*ir.Value, work *ir.Value) *ir.Value {
	return s.Le(s.bytesIn(sizes), s.WithInt(ir.Div, work, 2*copyWork*int64(s.machine.Threads)))
}

// copyOf returns a pointer that takes the array's own offsets, and the least that it has.
func (p *privatizer) copyOf(array int, k *ir.Value) (ptr, origin *ir.Value) {
	origin = p.origin(p.Builder, k, array)
	private := p.Value(ir.Addr, ir.Ptr, p.storage[array], p.Sub(p.Mul(p.WithInt(ir.Sub, k, 1), p.strides[array]), origin))
	return p.Select(p.Eq(k, p.Int(0)), p.arrays[array].base, private), origin
}

// run emits one thread's iterations, on the copies from first on.
func (p *privatizer) run(first, lo, hi *ir.Value) {
	p.Each(p.Max(first, p.Int(1)), p.Add(first, p.ways), func(k *ir.Value) {
		for i, a := range p.arrays {
			private, origin := p.copyOf(i, k)
			p.eachCell(a, origin, p.Add(origin, p.sizes[i]), func(offset *ir.Value) { p.Store(private, offset, p.Func.Identity(a.code, a.t)) })
		}
	})
	own := make([]map[*ir.Value]*ir.Value, p.turns)
	for turn := range own {
		own[turn] = map[*ir.Value]*ir.Value{}
		for i, a := range p.arrays {
			own[turn][a.base], _ = p.copyOf(i, p.Add(first, p.And(p.Int(int64(turn)), p.WithInt(ir.Sub, p.ways, 1))))
		}
	}
	redirect := func(op *ir.Op, turn int) {
		for inner := range op.Nested() {
			if inner.Code == ir.Update && own[turn][inner.Args[0]] != nil {
				inner.Args[0] = own[turn][inner.Args[0]]
			}
		}
	}
	if p.turns > 1 {
		end := p.Add(lo, p.WithInt(ir.And, p.Trips(lo, hi), -2*p.turns))
		p.Each(lo, end, func(i *ir.Value) {
			for k := range 2 * p.turns {
				redirect(p.Scope(nil, func(*ir.Op) []*ir.Value { return p.Inline(p.loop.Body(), p.Add(i, p.Int(k))) }), int(k%p.turns))
			}
		}).Imm = 2 * p.turns
		lo = end
	}
	redirect(p.piece(p.loop, lo, hi), 0)
}

func (s *splitter) eachCell(a updatedArray, start, end *ir.Value, body func(offset *ir.Value)) {
	size := int64(a.t.Size())
	loop := s.Each(s.WithInt(ir.Div, start, size), s.WithInt(ir.Div, end, size), func(k *ir.Value) { body(s.WithInt(ir.Mul, k, size)) })
	loop.Flags, loop.Lanes = ir.Independent, s.machine.VectorBytes/a.t.Size()
}

// merge leaves alone the cells that the copy has not changed, which may be
// fields of another type, or in use by another goroutine.
func (s *splitter) merge(a updatedArray, private, start, end *ir.Value) {
	bitsOf := func(v *ir.Value) *ir.Value { return s.Bitcast(a.t.Unsigned(), v) }
	s.eachCell(a, start, end, func(offset *ir.Value) {
		x := s.Load(a.t, private, offset)
		s.When(s.Ne(bitsOf(x), bitsOf(s.Func.Identity(a.code, a.t))), func() {
			s.Store(a.base, offset, s.Apply(a.code, s.Load(a.t, a.base, offset), x))
		})
	})
}
