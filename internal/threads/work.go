package threads

// This file emits code that estimates, before an operation runs, how much work it is.

import (
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

const (
	unitBits      = 6
	unitsPerCycle = 1 << unitBits      // work is an integer
	negligible    = 20 * unitsPerCycle // beside a loop, this much is not worth the addition
	saturation    = 1 << 30            // and stops growing about here, so that products cannot overflow
)

// fixedCounters is the sample, after the three below, that allows no counter.
const fixedCounters = 3

// An estimator evaluates loop bounds ahead of time. A bound that depends on
// outer counters is tried with those at their start, middle and end.
type estimator struct {
	b       *ir.Builder
	machine machine.Machine
	ready   func(*ir.Value) bool // whether a value is defined where b emits
	samples [fixedCounters + 1]map[*ir.Value]*ir.Value
	// For an upper bound, what cannot be known is endless. Otherwise it is guessed.
	upperBound bool
}

func newEstimator(b *ir.Builder, m machine.Machine, ready func(*ir.Value) bool) *estimator {
	e := &estimator{b: b, machine: m, ready: ready}
	for i := range e.samples {
		e.samples[i] = map[*ir.Value]*ir.Value{}
	}
	return e
}

// sample computes v early, or returns nil if it depends on memory or on a carried value.
func (e *estimator) sample(k int, v *ir.Value) *ir.Value {
	if v.IsConst() || e.ready(v) {
		return v
	}
	if early, ok := e.samples[k][v]; ok {
		return early
	}
	e.samples[k][v] = e.compute(k, v)
	return e.samples[k][v]
}

func (e *estimator) compute(k int, v *ir.Value) *ir.Value {
	b, op := e.b, v.Def
	if op == nil {
		op = v.Block().Parent
		if k == fixedCounters || !op.Code.IsCounted() || v != v.Block().Params[0] || v.Type != ir.I64 {
			return nil
		}
	} else if v.Is(ir.Param) {
		return ir.NewCloner(b).Op(op).Result()
	} else if !op.Code.IsArithmetic() {
		return nil
	}
	args := slices.Clone(op.Args)
	if v.Def == nil {
		args = args[:2]
	}
	for i, arg := range args {
		if args[i] = e.sample(k, arg); args[i] == nil {
			return nil
		}
	}
	switch {
	case v.Def != nil:
		return b.Value(op.Code, v.Type, args...)
	case k == 0:
		return args[0]
	case k == 1:
		return b.WithInt(ir.Shr, b.Add(args[0], args[1]), 1)
	}
	return b.WithInt(ir.Sub, args[1], 1)
}

func (e *estimator) trips(loop *ir.Op) *ir.Value {
	b, most := e.b, e.b.Int(0)
	var previous [2]*ir.Value
	for k := range fixedCounters {
		lo, hi := e.sample(k, loop.Args[0]), e.sample(k, loop.Args[1])
		if lo == nil || hi == nil {
			return e.unknown(cost.UnknownTrips)
		}
		if trips := b.Sub(hi, lo); k == 0 && trips.Is(ir.Param) && trips.Def.Has(ir.Length) {
			return b.WithInt(ir.Min, trips, saturation)
		} else if k == 0 || lo != previous[0] || hi != previous[1] {
			most, previous = b.Max(most, trips), [2]*ir.Value{lo, hi}
		}
	}
	return b.WithInt(ir.Min, most, saturation)
}

// work returns the work in ops, which run with the given number of lanes to an instruction.
func (e *estimator) work(ops []*ir.Op, lanes int) *ir.Value {
	cycles, fixed, variable := 0.0, int64(1), e.b.Int(0)
	add := func(work *ir.Value) {
		if n, ok := work.Int(); ok {
			fixed += n
		} else {
			variable = e.b.Add(variable, work)
		}
	}
	for _, op := range ops {
		cycles += cost.Cycles(op)
		switch {
		case needsEngine(op):
			add(e.unknown(0))
		case op.Code.IsCounted():
			add(e.times(e.trips(op), e.iteration(op, lanes)))
		case op.Code == ir.Loop:
			add(e.times(e.unknown(cost.UnknownSpins), e.iteration(op, lanes)))
		case op.Code == ir.If:
			add(e.branch(op, lanes))
		case op.Code == ir.Scope:
			add(e.work(op.Body().Ops, lanes))
		}
	}
	if fixed += int64(cycles*unitsPerCycle) / int64(lanes); fixed < negligible && !variable.IsConst() {
		return variable
	}
	return e.b.Add(variable, e.b.Int(fixed))
}

func needsEngine(op *ir.Op) bool {
	return op.Code == ir.Alloc && (!op.Args[0].IsConst() || op.Args[0].Bits > ir.MaxFrameArray || op.Has(ir.Escapes))
}

func (e *estimator) unknown(guess int64) *ir.Value {
	if e.upperBound {
		guess = saturation
	}
	return e.b.Int(guess)
}

// branch counts only the arm that will run, if that is worth finding out and can be.
func (e *estimator) branch(op *ir.Op, lanes int) *ir.Value {
	then, otherwise := e.work(op.Regions[0].Ops, lanes), e.work(op.Regions[1].Ops, lanes)
	isSmall := func(work *ir.Value) bool { return work.IsConst() && work.Bits < threshold }
	if op.Has(ir.Unlikely) && (isSmall(then) || !e.upperBound) {
		return otherwise
	}
	if !isSmall(then) || !isSmall(otherwise) {
		if cond := e.invariant(op.Args[0]); cond != nil {
			return e.b.Select(cond, then, otherwise)
		}
	}
	return e.b.Add(then, otherwise)
}

// invariant computes v early, if it does not depend on a loop's counter either.
func (e *estimator) invariant(v *ir.Value) *ir.Value { return e.sample(fixedCounters, v) }

func (e *estimator) iteration(loop *ir.Op, lanes int) *ir.Value {
	const typicalSize = 4
	lanes = max(lanes, min(loop.Lanes, e.machine.VectorBytes/typicalSize))
	work := e.work(loop.Body().Ops, lanes)
	if loop.Code == ir.Scan {
		work = e.b.Add(work, e.work(slices.Concat(loop.Regions[1].Ops, loop.Regions[2].Ops), lanes))
	}
	return work
}

func (e *estimator) times(trips, work *ir.Value) *ir.Value {
	product := e.b.Mul(trips, e.b.WithInt(ir.Min, work, saturation))
	if work.IsConst() && work.Bits < 1<<20 {
		return product
	}
	return e.b.WithInt(ir.Min, product, saturation*saturation>>10)
}
