package vector

// This file chooses how many iterations of a loop make a step.

import (
	"math/bits"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
)

// registerLanes returns the lanes that fill a register with the narrowest
// type, as long as the widest then needs no more than two.
func (v *vectorizer) registerLanes() int {
	narrowest, widest := 8, 1
	note := func(t ir.Type) {
		if !t.IsBool() {
			narrowest, widest = min(narrowest, t.Size()), max(widest, t.Size())
		}
	}
	for x := range v.needed {
		note(x.Type)
	}
	if v.products != nil && areByteSums(v.products) {
		note(ir.U8)
	}
	for op := range v.loop.Nested() {
		if v.isVectorAccess(op) {
			note(ir.IntType(op.AccessType().Size(), false))
		}
	}
	return v.machine.VectorBytes / max(narrowest, widest/2)
}

// chooseLanes spreads each value over several registers, to hide latency and
// the loop's own overhead, as far as the registers go.
func (v *vectorizer) chooseLanes(asked int) int {
	most, least := ir.MaxLanes, 1
	for op := range v.loop.Nested() {
		if op.Code == ir.Alloc && !isLargeArray(op) {
			most = min(most, floorPowerOfTwo(ir.MaxFrameArray/max(int(op.Args[0].Bits), 1)))
		}
	}
	if shaped := v.loop.Code != ir.For && !v.loop.Has(ir.Exact); shaped && v.loop.Code == ir.Scan {
		least, most = ir.ReduceLanes, min(most, ir.ReduceLanes)
	} else if shaped {
		most = min(most, ir.ReduceLanes)
	}
	if least > most {
		return 1
	}
	lanes := floorPowerOfTwo(asked)
	if asked == 0 {
		lanes = v.narrow
		for wanted := v.interleaving(); lanes < v.narrow*wanted && v.fits(2*lanes); {
			lanes *= 2
		}
		if trips, ok := v.loop.ConstantTrips(); ok && trips < int64(lanes) {
			lanes = floorPowerOfTwo(int(trips))
		}
	}
	if v.loop.Has(ir.FewTrips) && asked == 0 {
		lanes = min(lanes, v.narrow, 8)
	}
	lanes = max(min(lanes, most), least)
	v.narrow = min(v.narrow, lanes)
	return lanes
}

func log2(n int) int { return bits.Len(uint(max(n, 1))) - 1 }

func floorPowerOfTwo(n int) int { return 1 << log2(n) }

// interleaving returns how many registers each value should span.
func (v *vectorizer) interleaving() int {
	const smallBody, stepBytes = 6, 128
	wanted := 2
	if v.blockCycles(v.loop.Body(), v.narrow) < smallBody {
		wanted = stepBytes / v.machine.VectorBytes
	}
	if v.loop.Code == ir.Scan || v.widensBytes() && len(v.products) >= wanted {
		return 1
	}
	isSmallNest := hasLoop(v.loop) && cycles(v.loop.Body()) < largeBody // whose time goes to its inner loops
	slow := v.loop.Contains(func(op *ir.Op) bool {
		return v.isVectorAccess(op) && v.accessCycles(op, v.narrow) > 4 && (op.EnclosingLoop() != v.loop || !isSmallNest)
	})
	for _, inner := range v.loop.Find(func(op *ir.Op) bool { return op.IsLoop() && !isRare(op, v.loop) }) {
		wait := recurrence(inner, v.varies, v.latency)
		if wait > v.blockCycles(inner.Body(), v.narrow)+0.1 && (!slow || wait >= gatherLatency && isSmallNest) {
			return 4
		}
	}
	if slow {
		return 1
	}
	return wanted
}

const gatherLatency = 30

// latency is that of op in vectors. A binary search, for one, spends its time waiting for gathers.
func (v *vectorizer) latency(op *ir.Op) float64 {
	if v.isVectorAccess(op) && !v.isAdjacent(op) {
		return gatherLatency
	}
	return cost.Latency(op)
}

// fits reports whether the vectors that are live at once would stay in registers.
func (v *vectorizer) fits(lanes int) bool {
	const spare = 2
	last := map[*ir.Value]int{}
	var defined [][]*ir.Value
	for op := range v.loop.Body().All() {
		if isRare(op, v.loop) {
			continue
		}
		for _, arg := range op.Args {
			last[arg] = len(defined)
		}
		values := op.Results
		if op.Code.IsLoop() {
			values = op.Body().Params
		}
		defined = append(defined, values)
	}
	change := make([]float64, len(defined)+1)
	for at, values := range defined {
		for _, x := range values {
			if v.needed[x] && last[x] > at {
				registers := v.registers(x.Type, lanes)
				change[at] += registers
				change[last[x]] -= registers
			}
		}
	}
	live, peak := 0.0, 0.0
	if v.loop.Code == ir.Reduce && v.loop.Has(ir.Exact) { // the others have a fixed number of lanes
		for _, total := range v.loop.Results {
			live += v.registers(total.Type, lanes/v.productLanes)
		}
	}
	for _, delta := range change {
		live += delta
		peak = max(peak, live)
	}
	return peak <= float64(v.machine.VectorRegisters-spare)
}

// lanesInOrder fills one register. More would meet more dependences, and lengthen the scalar tail.
func (v *vectorizer) lanesInOrder() int {
	const fewest = 8
	lanes := min(v.chooseLanes(0), v.narrow)
	for _, carried := range v.loop.Results {
		lanes = min(lanes, max(v.machine.VectorBytes/carried.Type.Size(), fewest))
	}
	v.narrow = min(v.narrow, lanes)
	return lanes
}
