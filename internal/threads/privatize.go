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
func updatedArrays(loop *ir.Op) (arrays []updatedArray, why string) {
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
	return arrays, ""
}

// copyWork is what clearing and merging cost for a byte of a copy.
const copyWork = unitsPerCycle / 4

func (s *splitter) privatize(loop *ir.Op, arrays []updatedArray, work, shared *ir.Value) {
	b, lo, hi := s.Builder, loop.Args[0], loop.Args[1]
	extents, strides, bytes := make([]*ir.Value, len(arrays)), make([]*ir.Value, len(arrays)), s.Int(1)
	for i, a := range arrays {
		const pairOfLines = 128 // threads must not share cache lines
		extents[i] = s.Extent(a.base)
		strides[i] = s.WithInt(ir.And, s.WithInt(ir.Add, extents[i], 2*pairOfLines), -pairOfLines)
		bytes = s.Add(bytes, strides[i])
	}
	// Copies may take half as long as the loop would on one thread.
	plan := s.If(shared, func() []*ir.Value {
		spare := s.WithInt(ir.Min, s.Apply(ir.Div, work, s.WithInt(ir.Mul, bytes, 2*copyWork)), int64(s.machine.Threads-1))
		if s.threshold < 0 {
			spare = s.Int(int64(s.machine.Threads - 1))
		}
		threads := s.WithInt(ir.Add, spare, 1)
		plan := []*ir.Value{threads, s.Apply(ir.Div, s.Add(reduce.Trips(b, lo, hi), spare), threads)}
		for i, a := range arrays {
			plan = append(plan, s.Alloc("copies", int64(a.t.Size()), s.Mul(spare, strides[i]), ir.Uninitialized))
		}
		return plan
	}, func() []*ir.Value {
		return append([]*ir.Value{s.Int(1), reduce.Trips(b, lo, hi)}, slices.Repeat([]*ir.Value{s.Func.Zero(ir.Ptr)}, len(arrays))...)
	})
	threads, share, copies := plan[0], plan[1], plan[2:]
	copyOf := func(i int, thread *ir.Value) *ir.Value {
		return s.Value(ir.Addr, ir.Ptr, copies[i], s.Mul(s.WithInt(ir.Sub, thread, 1), strides[i]))
	}

	s.forkEach(threads, work, s.Lt(s.Int(1), threads), func(thread *ir.Value) {
		own := map[*ir.Value]*ir.Value{}
		for i, a := range arrays {
			own[a.base] = s.If(s.Eq(thread, s.Int(0)), func() []*ir.Value { return []*ir.Value{a.base} }, func() []*ir.Value {
				private := copyOf(i, thread)
				s.eachCell(a, extents[i], func(offset *ir.Value) { s.Store(private, offset, s.Func.Identity(a.code, a.t)) })
				return []*ir.Value{private}
			})[0]
		}
		start, end := reduce.Span(b, lo, hi, thread, share)
		for op := range s.piece(loop, start, end).Nested() {
			if op.Code == ir.Update && own[op.Args[0]] != nil {
				op.Args[0] = own[op.Args[0]]
			}
		}
	})
	s.Each(s.Int(1), threads, func(thread *ir.Value) {
		for i, a := range arrays {
			s.merge(a, copyOf(i, thread), extents[i])
		}
	})
}

func (s *splitter) eachCell(a updatedArray, extent *ir.Value, body func(offset *ir.Value)) {
	size := int64(a.t.Size())
	loop := s.Each(s.Int(0), s.WithInt(ir.Div, extent, size), func(k *ir.Value) { body(s.WithInt(ir.Mul, k, size)) })
	loop.Flags, loop.Lanes = ir.Independent, s.machine.VectorBytes/a.t.Size()
}

// merge leaves alone the cells that the copy has not changed, which may be
// fields of another type, or in use by another goroutine.
func (s *splitter) merge(a updatedArray, private, extent *ir.Value) {
	bitsOf := func(v *ir.Value) *ir.Value { return s.Bitcast(a.t.Unsigned(), v) }
	s.eachCell(a, extent, func(offset *ir.Value) {
		x := s.Load(a.t, private, offset)
		s.When(s.Compare(ir.Ne, bitsOf(x), bitsOf(s.Func.Identity(a.code, a.t))), func() {
			s.Store(a.base, offset, s.Apply(a.code, s.Load(a.t, a.base, offset), x))
		})
	})
}
