package vector

// This file estimates what a vectorised loop costs.

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
)

// findNeeded marks the varying values that are more than parts of linear addresses.
func (v *vectorizer) findNeeded() {
	v.needed = map[*ir.Value]bool{}
	for op := range v.loop.Nested() {
		switch {
		case op == v.loop.Body().Terminator() && v.products != nil:
			for _, p := range v.products {
				v.need(p.x, p.y)
			}
		case op.Parent() == v.loop && op.Block != v.loop.Body() && v.products != nil:
		case op.Code == ir.Bounds:
			v.needIndex(op.Args[0])
		case op.IsAccess():
			v.needOffset(op)
			v.need(op.Args[2:]...)
		case op.Code.IsCounted() && !v.divergent[op]:
			v.need(op.Args[2:]...)
		case !op.Code.IsArithmetic():
			v.need(op.Args...)
		}
	}
}

func (v *vectorizer) need(values ...*ir.Value) {
	for _, x := range values {
		if !v.varies(x) || v.needed[x] {
			continue
		}
		if v.needed[x] = true; x.Def != nil && x.Def.Code.IsArithmetic() {
			_, isSeries := v.truncation(x.Def)
			if _, isFloated := v.floatedSeries(x.Def); !isSeries && !isFloated {
				v.need(x.Def.Args...)
			}
		}
	}
}

func (v *vectorizer) needOffset(access *ir.Op) {
	switch layout, _ := v.layoutOf(access); {
	case layout == tabulated:
		_, index := v.tableOf(access)
		v.need(index)
	case layout != repeated || v.isMasked(access):
		v.needIndex(access.Args[1])
	}
}

func (v *vectorizer) needIndex(x *ir.Value) {
	if _, linear := v.progression(x); linear {
		return
	}
	if _, atom, _ := v.scaledAtom(x); atom != nil {
		x = atom
	}
	v.need(cmp.Or(extendedFrom(x), x))
}

func (v *vectorizer) registers(t ir.Type, lanes int) float64 {
	return math.Ceil(float64(lanes*t.Size()) / float64(v.machine.VectorBytes))
}

// cycles estimates the whole loop.
func (v *vectorizer) cycles(lanes int) float64 {
	const setUp, fold = 3, 8
	step, extra := 0.0, float64(setUp)
	for _, region := range v.loop.Regions {
		times := runs(v.loop, region) / runs(v.loop, v.loop.Body())
		if v.loop.Code == ir.Scan && region == v.loop.Regions[1] {
			times = 3 * float64(bits.Len(uint(lanes)))
		}
		step += times * v.blockCycles(region, lanes)
	}
	step += float64(len(v.products)) * float64(lanes/v.narrow)
	if v.relay != nil {
		step += v.relayCycles(lanes)
	}
	if v.loop.Code == ir.Reduce {
		extra += fold * float64(len(v.loop.Results))
	}
	trips := runs(v.loop, v.loop.Body())
	return extra + math.Ceil(trips/float64(v.narrow))*float64(v.narrow)/float64(lanes)*(step+cost.Cycles(v.loop))
}

func (v *vectorizer) blockCycles(b *ir.Block, lanes int) (total float64) {
	for _, op := range b.Ops {
		total += v.opCycles(op, lanes)
		for _, region := range op.Regions {
			inner := v.blockCycles(region, lanes)
			if op.Code.IsLoop() {
				if inner = max(inner+cost.Cycles(op), recurrence(op, v.varies, cost.Latency)); v.divergent[op] || v.leaves(op) {
					inner *= idleLanes(op)
				}
			}
			total += runs(op, region) * inner
		}
	}
	return total
}

// idleLanes returns by how much a divergent loop's slowest lane outlasts the average. Rows of
// sparse data differ much, and most of all bare searches for an integer, which may go on to a limit.
func idleLanes(loop *ir.Op) float64 {
	const bareSearch = 12 // operations
	exits := loop.Find(func(op *ir.Op) bool { return op.Code == ir.If && op.Regions[0].Breaks() })
	matches := slices.ContainsFunc(exits, func(op *ir.Op) bool { return op.Args[0].Is(ir.Eq) && op.Args[0].Arg(0).Type.IsInt() })
	switch {
	case matches && (len(exits) > 1 || loop.Code.IsCounted()) && len(loop.Body().Ops) <= bareSearch && !loop.HasLoop():
		return 8
	case loop.Code.IsCounted() && cost.HasDataBounds(loop):
		return 3
	}
	return 1.5
}

func (v *vectorizer) opCycles(op *ir.Op, lanes int) float64 {
	switch {
	case op.IsAccess() && !v.isScalar(op):
		return v.accessCycles(op, lanes)
	case op.Code == ir.Reduce || op.Code == ir.Scan:
		return 3 * ir.ReduceLanes * float64(len(op.Results)) // their lanes are kept in memory
	case !v.anyVaries(op.Args):
		return cost.Cycles(op)
	case !op.Code.IsArithmetic():
		return 2 * cost.Cycles(op)
	case !v.needed[op.Result()]:
		return 0
	}
	if _, ok := v.floatedSeries(op); ok {
		return 1 + v.registers(op.Result().Type, lanes)
	}
	registers := max(v.registers(op.Result().Type, lanes), v.registers(op.Args[0].Type, lanes))
	return max(cost.Cycles(op), 0.4) * registers * v.emulation(op, lanes)
}

// emulation returns how many instructions stand in for op.
func (v *vectorizer) emulation(op *ir.Op, lanes int) float64 {
	widened := func(values []*ir.Value) (vectors []*ir.Value) {
		for _, x := range values {
			vector := *x
			vector.Type = x.Type.Vector(lanes)
			vectors = append(vectors, &vector)
		}
		return vectors
	}
	switch {
	case v.selects(&ir.Op{Code: op.Code, Args: widened(op.Args), Results: widened(op.Results)}):
		return 1
	case op.Code == ir.Div || op.Code == ir.Rem:
		return 2
	case op.Code == ir.MulHi || op.Code == ir.LeadingZeros || op.Code == ir.TrailingZeros:
		return 5 * float64(log2(op.Result().Type.Bits()))
	}
	return 5
}

func (v *vectorizer) accessCycles(op *ir.Op, lanes int) float64 {
	registers, perLane := v.registers(op.AccessType(), lanes), float64(lanes)
	layout, stride := v.layoutOf(op)
	whole := !v.isMasked(op)
	_, filter, _ := v.filtered(op)
	switch g := v.groups[op]; {
	case op.Code == ir.Update && g != nil:
		return 0.5*registers*float64(1+log2(len(g.members))) + 2*perLane/float64(len(g.members))
	case op.Code == ir.Update:
		return 4 * perLane
	case layout == strided && op.Code == ir.Load && v.isSameInAllLanes(op.Args[1]):
		return cost.Cycles(op)
	case layout == contiguous && (whole || v.hasMaskedAccess(op.AccessType())):
		return cost.Cycles(op) * registers
	case layout == contiguous && (op.Code == ir.Load && op.EnclosingLoop() == v.loop || v.mayRewrite(op, 0)): // in a search, few lanes are on
		return 2 * cost.Cycles(op) * registers
	case layout == tabulated:
		return registers * float64(v.lookups(op))
	case whole && layout == repeated:
		return 2 * registers
	case g != nil && whole && v.goesByLanes(g):
		return perLane
	case g != nil && (v.canMove(g, whole) || v.mayBlend(g, whole)):
		n := len(g.members)
		present := len(slices.DeleteFunc(slices.Clone(g.members), func(member *ir.Op) bool { return member == nil }))
		if layout == scattered || !whole && !g.dense { // each lane's offset goes through memory
			perLane *= 3
		}
		if g.dense && (!whole || present < n && op.Code == ir.Store && !v.mayBlend(g, true)) { // its masks are interleaved too
			registers *= 2
		}
		return (registers*float64(n*bits.Len(uint(n))) + 0.5*perLane) / float64(present)
	case whole && layout == windowed && (op.Code == ir.Load || stride == -1):
		return registers * float64(max(stride, -stride))
	case v.readsWindows(op, whole): // each has a mask to shuffle
		return 2 * registers * float64(max(stride, -stride))
	case whole && op.Code == ir.Load:
		return 0.7 * perLane
	case filter != nil:
		return 0.5 * perLane
	case op.Code == ir.Load:
		return 1.2 * perLane
	}
	return 3 * perLane
}

func (a *variance) isSameInAllLanes(offset *ir.Value) bool {
	p, linear := a.progression(offset)
	return linear && len(p.stride) == 0
}

// isMasked reports whether only some of the lanes may reach op.
func (v *vectorizer) isMasked(op *ir.Op) bool {
	for outer := op.Parent(); outer != v.loop; outer = outer.Parent() {
		if v.divergent[outer] {
			return true
		}
	}
	return false
}

// recurrence returns the latency of the longest chain from one iteration of a
// loop to the next, among the values that count.
func recurrence(loop *ir.Op, counts func(*ir.Value) bool, latency func(*ir.Op) float64) (longest float64) {
	_, params := loop.Carried()
	delays := cost.Delays(loop.Body(), slices.DeleteFunc(slices.Clone(params), func(p *ir.Value) bool { return !counts(p) }), latency)
	for _, next := range loop.Body().Terminator().Args {
		longest = max(longest, delays[next])
	}
	return longest
}
