package threads

// This file emits code that estimates, before an operation runs, how much work it is.

import (
	"math"
	"slices"
	"sort"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

// shortRow is the guess for a loop whose bounds are data. It is low, as threads that do not pay cost more than a short call.
// The rows of a [][]T are seldom so short.
const shortRow, sliceRow = 8, 128

const (
	unitBits       = 6
	unitsPerCycle  = 1 << unitBits      // work is an integer
	negligible     = 20 * unitsPerCycle // beside a loop, this much is not worth the addition
	saturationBits = 27
	saturation     = 1 << saturationBits // factors stop growing here, so that sums of products cannot overflow
)

// An estimator emits that code at one place.
type estimator struct {
	b       *ir.Builder // for the trips of loops
	sums    *ir.Builder // for the work that follows from those; often the same
	machine machine.Machine
	ready   func(*ir.Value) bool // whether a value is defined where b emits
	polys   poly.Cache
	copies  map[*ir.Value]*ir.Value
	limits  map[limitKey]limit
	counts  []count

	// With ranges, it gives upper bounds, and lists as open what it must leave out.
	// Without, it guesses what cannot be known.
	ranges     func() ranges.Table
	open       []*ir.Op
	hurried    bool  // it stands in a loop, so it saves a step by taking negative trips for endless
	spinsGuess int64 // for a loop without a counter
}

// A count is the trips of a loop, before and after they are kept from 0 to saturation.
type count struct {
	loop        *ir.Op
	raw, capped *ir.Value
}

func newEstimator(b *ir.Builder, m machine.Machine, ready func(*ir.Value) bool) *estimator {
	return &estimator{b: b, sums: b, machine: m, ready: ready, polys: poly.Cache{}, copies: map[*ir.Value]*ir.Value{}, limits: map[limitKey]limit{}, spinsGuess: cost.UnknownSpins}
}

// estimatorFor returns one for a builder that stands just before op.
func estimatorFor(b *ir.Builder, m machine.Machine, op *ir.Op) *estimator {
	return newEstimator(b, m, func(v *ir.Value) bool { return v.Def != op && !op.Defines(v) })
}

// mostTrips returns a limit for the trips of a loop, which may be negative or huge.
func (e *estimator) mostTrips(loop *ir.Op) (most *ir.Value, known bool) {
	if loop.Code == ir.Loop {
		return e.spins(loop)
	}
	trips := e.polys.Of(loop.Args[1]).Sub(e.polys.Of(loop.Args[0]))
	if limit := e.bound(trips, true); limit.known {
		return limit.Emit(e.b), true
	}
	if e.ranges == nil && trips.Mentions(func(v *ir.Value) bool { return v.Is(ir.Load) && v.Def.Has(ir.Length) }) {
		return e.b.Int(sliceRow), true
	}
	if e.ranges == nil {
		return e.b.Int(shortRow), true
	}
	const tooLoose = 256
	n := -max(e.leastByRanges(trips.Scale(-1)), -saturation)
	return e.b.Int(n), n <= tooLoose
}

func (e *estimator) loop(loop *ir.Op, lanes int) *ir.Value {
	const typicalSize = 4
	raw, known := e.mostTrips(loop)
	if !known {
		e.open = append(e.open, loop)
		return e.b.Int(0)
	}
	trips := e.cap(raw)
	if !trips.IsConst() {
		e.counts = append(e.counts, count{loop, raw, trips})
	}
	lanes = max(lanes, min(loop.Lanes, e.machine.VectorBytes/typicalSize))
	work := e.work(loop.Body().Ops, lanes)
	if loop.Code == ir.Scan {
		work = e.sums.Add(work, e.work(slices.Concat(loop.Regions[1].Ops, loop.Regions[2].Ops), lanes))
	}
	return e.sums.Mul(trips, e.sums.WithInt(ir.Min, work, saturation))
}

// cap keeps trips from 0 to saturation.
func (e *estimator) cap(trips *ir.Value) *ir.Value {
	b := e.sums
	if e.hurried && !trips.IsConst() {
		return b.Convert(ir.I64, b.WithInt(ir.Min, b.Convert(ir.U64, trips), saturation))
	}
	if trips.Def == nil || !trips.Def.Has(ir.Length) {
		trips = b.WithInt(ir.Max, trips, 0)
	}
	return b.WithInt(ir.Min, trips, saturation)
}

// work returns the work in ops, which run with the given number of lanes to an instruction.
func (e *estimator) work(ops []*ir.Op, lanes int) *ir.Value {
	cycles, fixed, variable := 0.0, int64(1), e.b.Int(0)
	add := func(work *ir.Value) {
		if n, ok := work.Int(); ok {
			fixed += n
		} else {
			variable = e.sums.Add(variable, work)
		}
	}
	for _, op := range ops {
		cycles += cyclesOf(op)
		switch {
		case needsEngine(op):
			e.open = append(e.open, op)
		case op.IsLoop():
			add(e.loop(op, lanes))
		case op.Code == ir.If:
			add(e.branch(op, lanes))
		case op.Code == ir.Scope:
			add(e.work(op.Body().Ops, lanes))
		}
	}
	if fixed += int64(cycles*unitsPerCycle) / int64(lanes); fixed < negligible && !variable.IsConst() {
		return variable
	}
	return e.sums.Add(variable, e.b.Int(fixed))
}

// cyclesOf includes the clearing of an array that may lie in the frame.
func cyclesOf(op *ir.Op) float64 {
	const bytesPerCycle = 32
	if op.Code != ir.Alloc || op.Has(ir.Uninitialized) {
		return cost.Cycles(op)
	}
	if bytes, ok := op.Args[0].Int(); ok {
		return float64(min(bytes, ir.MaxFrameArray) / bytesPerCycle)
	}
	return scratchRoom / bytesPerCycle / 4
}

func needsEngine(op *ir.Op) bool {
	return op.Code == ir.Request || op.Code == ir.Alloc && (!op.Args[0].IsConst() || op.Args[0].Bits > ir.MaxFrameArray || op.Has(ir.Escapes))
}

// request returns the work that goes with an operation that needsEngine, which may include clearing an array.
func (e *estimator) request(op *ir.Op) *ir.Value {
	if op.Code == ir.Alloc && !op.Has(ir.Escapes|ir.Uninitialized) {
		if bytes := e.early(op.Args[0]); bytes != nil {
			return e.b.WithInt(ir.Min, bytes, saturation)
		}
		return e.b.Int(saturation)
	}
	return e.b.Int(negligible)
}

// branch counts only the arm that will run, if that is worth finding out and can be.
func (e *estimator) branch(op *ir.Op, lanes int) *ir.Value {
	for k, arm := range op.Regions {
		if arm.IsUnlikely() && e.ranges == nil || (arm.IsUnlikely() || arm.Breaks() && op.EnclosingLoop() != nil) && arm.Contains(needsEngine) {
			e.open = append(e.open, arm.Ops...)
			return e.work(op.Regions[1-k].Ops, lanes)
		}
	}
	then, otherwise := e.work(op.Regions[0].Ops, lanes), e.work(op.Regions[1].Ops, lanes)
	isSmall := func(work *ir.Value) bool { return work.IsConst() && work.Bits < threshold }
	if op.Has(ir.Unlikely) && isSmall(then) {
		return otherwise
	}
	if !isSmall(then) || !isSmall(otherwise) {
		if cond := e.early(op.Args[0]); cond != nil {
			return e.sums.Select(cond, then, otherwise)
		}
	}
	return e.sums.Add(then, otherwise)
}

// mayExceed emits a test that is much cheaper than work itself: whether some
// loop has so many trips that, if all had, work would pass the limit.
func (e *estimator) mayExceed(work *ir.Value, limit int64) *ir.Value {
	capped := map[*ir.Value]bool{}
	for _, c := range e.counts {
		capped[c.capped] = true
	}
	safe := int64(1) << sort.Search(saturationBits, func(k int) bool { return workWith(work, capped, float64(int64(2)<<k)) > float64(limit) })
	if workWith(work, capped, float64(safe)) > float64(limit) {
		return e.b.Func.Bool(true)
	}
	all := e.b.Int(0)
	for _, c := range e.counts {
		if !c.loop.Has(ir.FewTrips) || safe <= cost.FewTrips {
			all = e.b.Or(all, c.raw)
		}
	}
	return e.b.Not(e.b.Below(all, e.b.Int(safe)))
}

// workWith returns the most that work is if each of the counts is n.
func workWith(work *ir.Value, counts map[*ir.Value]bool, n float64) float64 {
	arg := func(i int) float64 { return workWith(work.Arg(i), counts, n) }
	switch {
	case counts[work]:
		return n
	case work.IsConst():
		return float64(work.Bits)
	case work.Is(ir.Add):
		return arg(0) + arg(1)
	case work.Is(ir.Mul):
		return arg(0) * arg(1)
	case work.Is(ir.Min):
		return min(arg(0), arg(1))
	case work.Is(ir.Select):
		return max(arg(1), arg(2))
	}
	return math.Inf(1)
}
