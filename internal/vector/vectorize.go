package vector

// This file replaces a loop by whole vector steps and a tail.

import (
	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/reduce"
)

// A target is what the stage knows of the machine and of the function.
type target struct {
	machine machine.Machine
	selects Selects
	aliases *alias.Analysis
}

// hasMaskedAccess reports whether the machine can store some lanes of a vector of elem.
func (t target) hasMaskedAccess(elem ir.Type) bool {
	vector := elem.Vector(t.machine.VectorBytes / elem.Size())
	return t.selects(&ir.Op{Code: ir.Store, Args: []*ir.Value{{Type: ir.Ptr}, {Type: ir.I64}, {Type: vector}, {Type: vector.With(ir.Bool)}}})
}

// A vectorizer is what is known about one loop.
type vectorizer struct {
	target
	*variance
	needed       map[*ir.Value]bool // the varying values that must exist as vectors
	narrow       int                // the lanes that fill a register
	groups       map[*ir.Op]*group
	products     []product
	productLanes int                  // how many of those meet in a lane of an accumulator
	largeArrays  []*ir.Op             // the Allocs that do not fit in the frame
	steadyLoads  []*ir.Op             // those that every iteration makes
	narrowestUse map[*ir.Value]int    // of each load, once it has been asked for
	relay        *relay               // of a For that carries values
	streams      map[*ir.Op]*ir.Value // for a store, whether it bypasses the cache
	large        *ir.Value            // whether the output is, where the steps being emitted know it
}

func (t target) newVectorizer(a *variance) *vectorizer {
	v := &vectorizer{target: t, variance: a, largeArrays: a.loop.Find(isLargeArray), steadyLoads: findSteadyLoads(a.loop)}
	if v.products, v.productLanes = a.findProducts(); v.products != nil && !v.isLongEnough() {
		v.products, v.productLanes = nil, 1
	}
	if carriesValues(a.loop) {
		v.relay = t.newRelay(a.loop)
	}
	v.findNeeded()
	v.narrow = max(v.registerLanes(), 2*v.productLanes)
	if v.widensBytes() {
		v.productLanes, v.narrow = 2, min(v.narrow, t.machine.VectorBytes/2)
	}
	if a.loop.Lanes > 1 {
		v.narrow = min(v.narrow, a.loop.Lanes)
	}
	v.groups = v.findGroups()
	return v
}

// Vectorize rewrites the loops that Plan has given Lanes. It also writes out
// the other Reduces and Scans, and all Updates, as plain code.
func Vectorize(f *ir.Func, m machine.Machine, selects Selects) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.Reduce && op.Code != ir.Scan || op.Lanes > 1 {
			return nil, false
		}
		return reduce.Serial(b, op), true
	})
	t := target{m, selects, alias.Analyze(f)}
	t.vectorizeRows(f)
	ir.RewriteOuterFirst(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if !op.Code.IsCounted() || op.Lanes <= 1 {
			return nil, false
		}
		if reduce.IsSearch(op) {
			t.skip(b, op)
			return nil, false
		}
		if carriesValues(op) {
			t.newVectorizer(normalize(f, op)).relaySteps(b)
			return nil, false
		}
		switch v := t.newVectorizer(normalize(f, op)); op.Code {
		case ir.Reduce:
			return v.reduction(b), true
		case ir.Scan:
			return v.scan(b), true
		default:
			v.loopWithoutTotals(b)
			return nil, true
		}
	})
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code == ir.Store && !op.AccessType().IsVector() {
			op.Args = op.Args[:3] // see conditionStreams
		}
		if op.Code != ir.Update {
			return nil, false
		}
		applyUpdate(b, op)
		return nil, true
	})
}

// A step emits iterations of the loop from index on, under a mask.
type step func(w *widener, carried []*ir.Value) []*ir.Value

// steps emits a loop over trips iterations from lo. It counts from where the original
// starts, so that the loops that replace that one share their pointers.
func (v *vectorizer) steps(b *ir.Builder, lanes int, lo, trips *ir.Value, initial tuple, body func(i, left *ir.Value, carried tuple) tuple) tuple {
	origin := v.loop.Args[0]
	if v.loop.Code != ir.For && !v.loop.Has(ir.Exact) {
		origin = lo // of a block
	}
	first := b.Int(0)
	if lo != origin {
		first = b.Sub(lo, origin)
	}
	end := b.Add(first, trips)
	loop := b.For(first, end, initial, func(k *ir.Value, carried tuple) tuple { return body(b.Add(origin, k), b.Sub(end, k), carried) })
	loop.Imm, loop.Name = int64(lanes), v.loop.Name
	return loop.Results
}

// wholeSteps covers as much of lo..hi as whole vectors can, and says where it stopped.
func (v *vectorizer) wholeSteps(b *ir.Builder, lanes int, lo, hi *ir.Value, initial []*ir.Value, do step) (end *ir.Value, results []*ir.Value) {
	trips := b.WithInt(ir.And, b.Trips(lo, hi), int64(-lanes))
	if v.isMostlyMasked() || trips.IsInt(0) {
		return lo, initial
	}
	if lo.IsConst() && trips.IsInt(int64(lanes)) { // what follows from the index alone can then leave the outer loops
		return b.Add(lo, trips), do(v.newWidener(b, lanes, lo, allLanes(b, lanes)), initial)
	}
	return b.Add(lo, trips), v.steps(b, lanes, lo, trips, initial, func(i, _ *ir.Value, carried tuple) tuple {
		return do(v.newWidener(b, lanes, i, allLanes(b, lanes)), carried)
	})
}

// maskedSteps covers lo..hi with vectors whose lanes past the end are off.
func (v *vectorizer) maskedSteps(b *ir.Builder, lanes int, lo, hi *ir.Value, initial []*ir.Value, do step) []*ir.Value {
	fitsLane := true // what is left of a step does
	if v.isMostlyMasked() {
		lanes, fitsLane = v.loop.Lanes, v.loop.Code != ir.For && !v.loop.Has(ir.Exact) && v.narrow < v.machine.VectorBytes // and of a block, unless lanes are bytes
	}
	trips := b.Trips(lo, hi)
	if trips.IsInt(0) {
		return initial
	}
	return v.steps(b, lanes, lo, trips, initial, func(i, left *ir.Value, carried tuple) tuple {
		if !fitsLane {
			left = b.WithInt(ir.Min, left, int64(lanes))
		}
		return do(v.newWidener(b, lanes, i, v.firstLanes(b, lanes, left)), carried)
	})
}

// lastStep covers lo..hi, which is shorter than a whole step, without a loop.
func (v *vectorizer) lastStep(b *ir.Builder, lo, hi *ir.Value, carried []*ir.Value, do step) []*ir.Value {
	if trips, constant := v.loop.ConstantTrips(); constant && trips%int64(v.loop.Lanes) == 0 {
		return carried
	}
	return b.If(b.Lt(lo, hi), func() []*ir.Value {
		return do(v.newWidener(b, v.loop.Lanes, lo, v.firstLanes(b, v.loop.Lanes, b.Sub(hi, lo))), carried)
	}, func() []*ir.Value { return carried })
}

// isContiguous reports whether all the loop's lanes access adjacent elements.
func (v *vectorizer) isContiguous() bool {
	return !v.loop.Contains(func(op *ir.Op) bool { return v.isVectorAccess(op) && !v.isAdjacent(op) })
}

// firstLanes returns a mask with the first n of the lanes on.
func (v *vectorizer) firstLanes(b *ir.Builder, lanes int, n *ir.Value) *ir.Value {
	t := ir.IntType(min(max(v.machine.VectorBytes/v.narrow, 1), 8), true)
	return b.Lt(b.Ramp(t.Vector(lanes), 1), b.Splat(b.Convert(t, n), lanes))
}

// isMostlyMasked reports whether most of the time is spent under masks
// anyway, so that a separate version for whole vectors would gain nothing.
func (v *vectorizer) isMostlyMasked() bool {
	if cost.HasDataBounds(v.loop) && (v.loop.Lanes == v.narrow || v.isContiguous() && v.loop.Lanes <= 2*v.narrow) && v.hasMaskedAccess(ir.F32) && v.loop.Code == ir.Reduce {
		return true // each further loop would be one more branch that cannot be predicted
	}
	if v.largeArrays != nil && cycles(v.loop.Body()) > largeBody {
		return true // its fallback is one copy of it already
	}
	return v.loop.Contains(func(op *ir.Op) bool {
		return op.IsLoop() && (v.divergent[op] || v.leaves(op)) && !isRare(op, v.loop)
	})
}

// isRare reports whether op lies in an unlikely branch within loop.
func isRare(op, loop *ir.Op) bool {
	for ; op.Parent() != loop; op = op.Parent() {
		if cost.Runs(op.Parent(), op.Block) == 0 {
			return true
		}
	}
	return false
}

// hasLoop does not count those in unlikely branches.
func hasLoop(op *ir.Op) bool {
	return op.Contains(func(inner *ir.Op) bool { return inner.IsLoop() && !isRare(inner, op) })
}
