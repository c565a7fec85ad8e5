package threads

// This file has a call find out, before its first effect, that another way of
// running it would suit its size better.

import (
	"slices"
	"sync"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/ranges"
)

// keepBrief sees that a brief call is short. If the rest of the call has a known
// length, it ends at once unless that is so. Otherwise it is metered.
func (s *splitter) keepBrief(f *ir.Func) {
	var unknown []*ir.Op
	scratch := len(f.Body.Find(needsEngine))
	beforeWork(f, s.machine, func(e *estimator, rest []*ir.Op) {
		e.sums = &ir.Builder{Func: f, Block: &ir.Block{}, Pos: e.b.Pos}
		b, work := e.b, e.work(rest, 1)
		fits, ok := placeScratch(e, scratch)
		if !ok {
			unknown = append(unknown, rest...)
			return
		}
		b.Rarely(b.Or(e.mayExceed(work, s.threshold), b.Not(fits)), func() []*ir.Value {
			b.Block.Append(e.sums.Block.Ops...)
			short := b.And(fits, b.Le(work, b.Int(s.threshold)))
			b.Emit(ir.Guard, nil, b.Or(short, b.Not(b.Value(ir.Brief, ir.Bool)))).Imm = ir.BriefGuard
			return nil
		}, nil)
	})
	if unknown != nil {
		(&meter{s.machine, f, s.threshold, ranges.Analyze(f)}).ops(unknown)
	}
}

// scratchRoom is the bytes of a frame that the scratch arrays of a kernel share.
const scratchRoom = 6 << 10

// placeScratch gives room in the frame to all that e has left open, if those are
// scratch arrays whose sizes it knows. It emits the test of whether they fit.
func placeScratch(e *estimator, inKernel int) (fits *ir.Value, ok bool) {
	const line = 64
	if slices.ContainsFunc(e.open, func(op *ir.Op) bool {
		return op.Code != ir.Alloc || op.Has(ir.Escapes) || !needsEngine(op) || outermostVector(op) != op || e.early(op.Args[0]) == nil
	}) {
		return nil, false
	}
	fits = e.b.Func.Bool(true)
	for _, op := range e.open {
		op.Imm = int64(scratchRoom / inKernel &^ (line - 1))
		fits = e.b.And(fits, e.b.Below(e.early(op.Args[0]), e.b.Int(op.Imm)))
	}
	return fits, true
}

// A nest of loops with cost.FewTrips and no more levels than this does not repay tiles, copies or threads.
const fewLevels = 3

// GuardTrips divides the calls of f between two variants. One takes those that
// run a nest whose loops all have few trips, and has vectors only for innermost
// loops without a dependence. The other takes the rest.
func GuardTrips(f *ir.Func, m machine.Machine, few bool) {
	beforeWork(f, m, func(e *estimator, rest []*ir.Op) {
		b, hasFew := e.b, f.Bool(false)
		if (&ir.Block{Ops: rest}).Contains(isOpenInnerLoop) {
			hasFew = e.hasFewTrips(rest)
		}
		if !few {
			hasFew = b.Not(hasFew)
		}
		b.Emit(ir.Guard, nil, hasFew).Imm = ir.TripsGuard
	})
	for loop := range f.Body.All() {
		if few && loop.Code.IsCounted() && !isSparseRow(loop) {
			if loop.Flags |= ir.FewTrips; loop.HasLoop() || !loop.IsParallel() {
				loop.Lanes = 1
			}
		}
	}
}

// isOpenInnerLoop reports whether op is an inner loop of unknown length. Without one, the usual code is as good.
func isOpenInnerLoop(op *ir.Op) bool {
	_, fixed := op.ConstantTrips()
	return op.IsLoop() && !fixed && op.EnclosingLoop() != nil
}

// hasFewTrips emits whether all the loops that ops will run have few trips and levels.
func (e *estimator) hasFewTrips(ops []*ir.Op) *ir.Value {
	b, few := e.b, e.b.Func.Bool(true)
	for _, op := range ops {
		if few.IsInt(0) || !op.IsLoop() && !op.HasLoop() {
			continue
		}
		if op.IsLoop() && !isSparseRow(op) {
			if !op.Code.IsCounted() || levelsOf(op) > fewLevels {
				return b.Func.Bool(false)
			}
			most, known := e.mostTrips(op)
			few = b.And(few, b.And(b.Func.Bool(known), b.Le(most, b.Int(cost.FewTrips))))
		}
		for k, region := range op.Regions {
			within := e.hasFewTrips(region.Ops)
			if op.Code == ir.If && within.IsInt(0) && e.early(op.Args[0]) != nil {
				within = b.Eq(e.early(op.Args[0]), b.Func.Bool(k == 1)) // it is passed over
			}
			few = b.And(few, within)
		}
	}
	return few
}

// isSparseRow reports whether op is an innermost loop whose end each run reads from memory.
// A few such rows get neither threads nor tiles in any case, so their length does not count.
func isSparseRow(op *ir.Op) bool {
	outer := op.EnclosingLoop()
	return op.Code.IsCounted() && outer != nil && !op.HasLoop() && cost.HasDataBounds(op) && outer.Defines(op.Args[1])
}

func levelsOf(loop *ir.Op) (levels int) {
	for ; loop != nil; loop = loop.EnclosingLoop() {
		levels++
	}
	return levels
}

// beforeWork calls emit on each path to a loop or a request, at the last place for
// a Guard. Other paths pay nothing. The estimator gives upper bounds for the rest of the path.
func beforeWork(f *ir.Func, m machine.Machine, emit func(e *estimator, rest []*ir.Op)) {
	points := map[*ir.Op]bool{}
	findPoints(f.Body, points)
	table := sync.OnceValue(func() ranges.Table { return ranges.Analyze(f) })
	var visit func(*ir.Block)
	visit = func(block *ir.Block) {
		ops := block.Ops
		at := slices.IndexFunc(ops, func(op *ir.Op) bool { return points[op] })
		for i := 0; i < len(ops) && i != at; i++ {
			for _, region := range ops[i].Regions {
				visit(region)
			}
		}
		if at < 0 {
			return
		}
		pending := map[*ir.Op]bool{}
		for _, later := range ops[at:] {
			pending[later] = true
		}
		b := &ir.Builder{Func: f, Block: &ir.Block{Parent: block.Parent}, Pos: ops[at].Pos}
		e := newEstimator(b, m, func(v *ir.Value) bool { return v.Block().Depth() <= block.Depth() && !pending[v.Def] })
		e.ranges = table
		emit(e, ops[at:])
		block.Ops = nil
		block.Append(slices.Concat(ops[:at], b.Block.Ops, ops[at:])...)
	}
	visit(f.Body)
}

func findPoints(b *ir.Block, points map[*ir.Op]bool) {
	for _, op := range b.Ops {
		if op.Code.IsLoop() || needsEngine(op) {
			points[ir.GuardPoint(op)] = true
			return
		}
		for _, region := range op.Regions {
			findPoints(region, points)
		}
	}
}
