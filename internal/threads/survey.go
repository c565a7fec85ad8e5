package threads

// This file keeps the threads' copies of a large array small. Nearby iterations
// often update nearby cells, as particles that are sorted do. So each thread first
// runs just the arithmetic of its offsets, and its copy covers only what they span.

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	leastSurveyed = 4   // updates in an iteration; with fewer, a survey takes about as long as the loop
	surveyBytes   = 128 // of copies, that cost as much as surveying an iteration
)

// A reach says which part of each array the copies cover.
type reach struct {
	extents, sizes []*ir.Value // by array: its bytes, and those of each copy
	narrowed       *ir.Value   // whether the sizes are those of a survey, which holds if all threads run
	table          *ir.Value   // if not nil and narrowed: for each thread and array, where its part starts and ends
}

func (r reach) entry(b *ir.Builder, thread *ir.Value, array int) *ir.Value {
	return b.WithInt(ir.Mul, b.WithInt(ir.Add, b.WithInt(ir.Mul, thread, int64(len(r.sizes))), int64(array)), 16)
}

// origin returns the offset in an array at which a thread's copy starts.
func (r reach) origin(b *ir.Builder, thread *ir.Value, array int) *ir.Value {
	if r.table == nil {
		return b.Int(0)
	}
	return b.If(r.narrowed,
		func() []*ir.Value { return []*ir.Value{b.Load(ir.I64, r.table, r.entry(b, thread, array))} },
		func() []*ir.Value { return []*ir.Value{b.Int(0)} })[0]
}

func (s *splitter) bytesIn(sizes []*ir.Value) *ir.Value {
	sum := s.Int(0)
	for _, size := range sizes {
		sum = s.Add(sum, size)
	}
	return sum
}

// findReach surveys a loop if whole copies would cost more than that.
func (s *splitter) findReach(loop *ir.Op, arrays []updatedArray, work, shared *ir.Value) reach {
	r := reach{narrowed: s.Func.Bool(false)}
	for _, a := range arrays {
		r.extents = append(r.extents, s.Extent(a.base))
	}
	r.sizes = r.extents
	ops, updates := s.sliceOffsets(loop)
	if len(updates) < leastSurveyed {
		return r
	}
	threads, trips, whole := int64(s.machine.Threads), s.Trips(loop.Args[0], loop.Args[1]), s.bytesIn(r.extents)
	r.table = s.Alloc("reach", 8, s.Int(16*threads*int64(len(arrays))), ir.Uninitialized)
	if s.threshold >= 0 {
		shared = s.And(shared, s.Lt(trips, s.WithInt(ir.Mul, s.WithInt(ir.Div, whole, surveyBytes), threads-1)))
	}
	sizes := s.If(shared, func() []*ir.Value {
		share := s.shareOf(trips, s.Int(threads))
		s.forkEach(s.Int(threads), s.WithInt(ir.Div, work, 8), s.Func.Bool(true), func(thread *ir.Value) {
			start, end := reduce.Span(s.Builder, loop.Args[0], loop.Args[1], thread, share)
			s.note(r, thread, s.survey(loop, ops, updates, arrays, start, end))
		})
		return s.widest(r)
	}, func() []*ir.Value { return r.extents })
	r.narrowed, r.sizes = s.Lt(s.WithInt(ir.Mul, s.bytesIn(sizes), 2), whole), nil
	if s.threshold >= 0 {
		r.narrowed = s.And(r.narrowed, s.affordsCopies(sizes, work))
	}
	for i, size := range sizes {
		r.sizes = append(r.sizes, s.Select(r.narrowed, size, r.extents[i]))
	}
	return r
}

// note enters what a thread has found in the table, cut to the arrays and rounded outwards.
func (s *splitter) note(r reach, thread *ir.Value, ends []*ir.Value) {
	for array, extent := range r.extents {
		for side, slack := range []int64{0, pairOfLines - 1} {
			inside := s.WithInt(ir.Max, s.Min(ends[2*array+side], extent), 0)
			rounded := s.WithInt(ir.And, s.WithInt(ir.Add, inside, slack), -pairOfLines)
			s.Store(r.table, s.WithInt(ir.Add, r.entry(s.Builder, thread, array), int64(8*side)), rounded)
		}
	}
}

// widest returns, for each array, the largest part that a thread with a copy reaches.
func (s *splitter) widest(r reach) []*ir.Value {
	none := slices.Repeat([]*ir.Value{s.Int(0)}, len(r.sizes))
	return s.For(s.Int(1), s.Int(int64(s.machine.Threads)), none, func(thread *ir.Value, sizes []*ir.Value) (wider []*ir.Value) {
		for i, size := range sizes {
			at := r.entry(s.Builder, thread, i)
			wider = append(wider, s.Max(size, s.Sub(s.Load(ir.I64, r.table, s.WithInt(ir.Add, at, 8)), s.Load(ir.I64, r.table, at))))
		}
		return wider
	}).Results
}

// survey emits, for each array, the least offset that some iterations update and the end of the greatest.
func (s *splitter) survey(loop *ir.Op, ops, updates []*ir.Op, arrays []updatedArray, start, end *ir.Value) []*ir.Value {
	identities := slices.Repeat([]*ir.Value{s.Int(math.MaxInt64), s.Int(math.MinInt64)}, len(arrays))
	types, polys := ir.Types(identities), poly.Cache{}
	widen := func(ends []*ir.Value, array int, lo, hi *ir.Value) {
		ends[2*array], ends[2*array+1] = s.Min(ends[2*array], lo), s.Max(ends[2*array+1], hi)
	}
	op := s.Emit(ir.Reduce, types, append([]*ir.Value{start, end}, identities...)...)
	op.Imm, op.Flags, op.Lanes = 1, ir.Exact|ir.Independent, loop.Lanes
	s.Region(op, append([]ir.Type{ir.I64}, types...), func(params []*ir.Value) []*ir.Value {
		cloner, ends := ir.NewCloner(s.Builder), slices.Clone(params[1:])
		cloner.Bind(loop.Body().Params, params[0])
		for _, op := range ops {
			cloner.Op(op)
		}
		for _, run := range neighbours(updates, polys) {
			array := slices.IndexFunc(arrays, func(a updatedArray) bool { return a.base == run.first.Args[0] })
			at := cloner.Value(run.first.Args[1])
			widen(ends, array, s.WithInt(ir.Add, at, run.lo), s.WithInt(ir.Add, at, run.hi))
		}
		return ends
	})
	s.Region(op, slices.Repeat(types, 2), func(params []*ir.Value) []*ir.Value {
		ends, others := slices.Clone(params[:len(types)]), params[len(types):]
		for array := range arrays {
			widen(ends, array, others[2*array], others[2*array+1])
		}
		return ends
	})
	return op.Results
}

// A run is updates that cover the bytes from lo to hi, counted from the first of them.
type run struct {
	first  *ir.Op
	lo, hi int64
}

// neighbours joins the updates whose offsets differ by small constants.
func neighbours(updates []*ir.Op, polys poly.Cache) (runs []run) {
	for _, op := range updates {
		var gap int64
		i := slices.IndexFunc(runs, func(r run) (near bool) {
			gap, near = polys.Of(op.Args[1]).Sub(polys.Of(r.first.Args[1])).Int()
			return near && r.first.Args[0] == op.Args[0] && gap == int64(int32(gap))
		})
		if i < 0 {
			i, gap, runs = len(runs), 0, append(runs, run{first: op})
		}
		runs[i].lo, runs[i].hi = min(runs[i].lo, gap), max(runs[i].hi, gap+int64(op.AccessType().Size()))
	}
	return runs
}

// sliceOffsets returns a loop's updates of outer arrays, and what their offsets
// need. It returns nothing unless that is straight code that can run ahead.
func (s *splitter) sliceOffsets(loop *ir.Op) (ops, updates []*ir.Op) {
	needed, polys, loadFollows := map[*ir.Op]bool{}, poly.Cache{}, false
	need := func(values ...*ir.Value) bool {
		return !slices.ContainsFunc(values, func(v *ir.Value) bool {
			needed[v.Def] = true
			return loop.Defines(v) && v.Block() != loop.Body()
		})
	}
	for op := range loop.Nested() {
		if op.IsPanic() { // it may have to come before a fault
			return nil, nil
		}
		if op.Code == ir.Update && !loop.Defines(op.Args[0]) {
			if updates = append(updates, op); !need(op.Args[1]) {
				return nil, nil
			}
		}
	}
	for _, op := range slices.Backward(loop.Body().Ops) {
		protects := loadFollows && op.Effects()&ir.Faults != 0
		switch {
		case !needed[op] && !protects:
			if slices.ContainsFunc(ops, func(load *ir.Op) bool { return load.Code == ir.Load && s.mayChange(op, load, polys) }) {
				return nil, nil
			}
		case op.Regions != nil || op.Code == ir.Alloc:
			return nil, nil
		default:
			need(op.Args...)
			ops, loadFollows = append(ops, op), loadFollows || op.Code == ir.Load
		}
	}
	slices.Reverse(ops)
	return ops, updates
}

// mayChange reports whether op may write what a load of the same iteration reads.
func (s *splitter) mayChange(op, load *ir.Op, polys poly.Cache) bool {
	return slices.ContainsFunc(slices.AppendSeq([]*ir.Op{op}, op.Nested()), func(op *ir.Op) bool {
		if !op.IsWrite() || !s.aliases.MayAlias(op.Args[0], load.Args[0]) {
			return false
		}
		gap, known := polys.Of(op.Args[1]).Sub(polys.Of(load.Args[1])).Int()
		return !known || op.Args[0] != load.Args[0] || -int64(op.AccessType().Size()) < gap && gap < int64(load.AccessType().Size())
	})
}
