package vector

// This file chooses the loops to vectorise. Of a loop and those within it, it
// takes whichever makes the whole cheapest.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	// An outer loop must win by this much, as it may turn out to be short.
	outerPenalty = 1.15
	// Loops with more than this many levels within them are not tried, so that
	// planning stays linear.
	maxInnerLevels = 5
)

// Plan sets Lanes on the loops to vectorise, and clears it on all others. It
// follows a schedule's choice where that is possible.
func Plan(f *ir.Func, m machine.Machine, selects Selects) {
	p := planner{f, target{m, selects, alias.Analyze(f)}, map[*ir.Op]string{}, map[*ir.Op]fallback{}}
	tables := p.markTables(f)
	p.block(f.Body)
	p.addFallbacks()
	p.copyTables(f, tables)
	if m.StreamingStores {
		conditionStreams(f, m)
	}
	for op := range f.Body.All() {
		if verdict := p.verdicts[op]; verdict != "" {
			f.RemarkOn(op, verdict)
		}
	}
}

type planner struct {
	f *ir.Func
	target
	verdicts  map[*ir.Op]string
	fallbacks map[*ir.Op]fallback
}

// An outcome describes a stretch of code as planned.
type outcome struct {
	cycles float64
	levels int  // of loops
	forced bool // a schedule has chosen a loop in it
}

func (p *planner) block(b *ir.Block) (total outcome) {
	for _, op := range b.Ops {
		o := outcome{cycles: cost.Cycles(op)}
		for _, region := range op.Regions {
			inner := p.block(region)
			if op.Code.IsLoop() {
				inner.cycles = max(inner.cycles+cost.Cycles(op), recurrence(op, func(*ir.Value) bool { return true }, cost.Latency))
			}
			o = outcome{o.cycles + runs(op, region)*inner.cycles, max(o.levels, inner.levels), o.forced || inner.forced}
		}
		if op.Code.IsLoop() {
			o = p.loop(op, o)
			o.levels, o.forced = o.levels+1, o.forced || op.Has(ir.Threaded)
		}
		total = outcome{total.cycles + o.cycles, max(total.levels, o.levels), total.forced || o.forced}
	}
	return total
}

// runs takes a loop whose bounds are arguments to be longer than one whose bounds
// are data, and a search that each iteration of a loop makes to end soon.
func runs(op *ir.Op, region *ir.Block) float64 {
	const symbolicTrips, searchTrips = 256, 8
	// A search that ends its outer loop too does so only once, so most runs are whole.
	goesOnOutside := func(exit *ir.Op) bool { return exit.Code == ir.Break && op.EnclosingLoop().Encloses(exit.Target.Block) }
	if op.EnclosingLoop() != nil && reduce.IsSearch(op) && op.Contains(goesOnOutside) {
		return min(cost.Runs(op, region), searchTrips)
	}
	if n := cost.Runs(op, region); n != cost.UnknownTrips || !op.Code.IsCounted() || op.Args[1].IsConst() || cost.HasDataBounds(op) {
		return n
	}
	return symbolicTrips
}

func (p *planner) loop(op *ir.Op, scalar outcome) outcome {
	asked := op.Lanes
	op.Lanes = 0
	if asked == 1 || scalar.forced && asked == 0 || scalar.levels > maxInnerLevels && asked == 0 {
		return scalar
	}
	if (!op.Has(ir.Independent) || carriesValues(op)) && !reduce.IsSearch(op) {
		return p.dependentLoop(op, scalar)
	}
	subject := op
	if reduce.IsSearch(op) {
		subject = scout(detached(p.f, op), op)
	}
	a, why := analyzeIfPossible(subject)
	if why != "" {
		p.verdicts[op] = "loop stays scalar: " + why
		return scalar
	}
	v := p.newVectorizer(a)
	lanes := v.chooseLanes(asked)
	if subject != op {
		lanes = v.narrow // the scalar loop goes over the last vector again
	}
	cycles := v.cycles(lanes)
	if scalar.levels > 0 {
		cycles *= outerPenalty
	}
	if lanes < 2 || asked == 0 && cycles >= scalar.cycles {
		if scalar.levels == 0 {
			p.verdicts[op] = "loop stays scalar: vectors would be no faster" + v.excuse()
		}
		return scalar
	}
	if least := v.breakEven(cycles / scalar.cycles); v.largeArrays != nil || scalar.levels > 0 && v.mayBeTooShort(least) {
		p.keepFallback(op, func(b *ir.Builder) *ir.Value { return b.And(v.isAsLongAs(b, least), v.arraysFit(b)) })
	}
	p.choose(v, op, lanes, "")
	return outcome{cycles, scalar.levels, asked > 0}
}

// dependentLoop plans one that carries values, or is not independent. Package depend has said why not.
func (p *planner) dependentLoop(op *ir.Op, scalar outcome) outcome {
	if op.Has(ir.Independent) {
		p.verdicts[op] = "loop stays scalar: each iteration needs " + cmp.Or(op.Body().Params[1].Name, "a value") + " from the one before"
	}
	if op.Code != ir.For || scalar.levels > 0 && hasLoop(op) || op.Effects()&ir.Allocates != 0 {
		return scalar
	}
	a, why := analyzeIfPossible(op)
	if why != "" {
		return scalar
	}
	v := p.newVectorizer(a)
	lanes := v.lanesInOrder()
	cycles, pays := v.cyclesInOrder(lanes, scalar.cycles)
	if !pays {
		return scalar
	}
	open, ok := v.distances(lanes)
	if !ok {
		return scalar
	}
	if open != nil && v.relay == nil { // a relay has a scalar loop anyway
		p.keepFallback(op, func(b *ir.Builder) *ir.Value { return areSafe(b, open, lanes) })
	}
	p.choose(v, op, lanes, " and in their order")
	for i, r := range p.f.Remarks {
		if why, found := strings.CutPrefix(r.Text, "loop stays scalar"); found && r.Pos == op.Pos {
			p.f.Remarks[i].Text = "loop stays in order" + why
		}
	}
	return outcome{cycles, scalar.levels, false}
}

// cyclesInOrder estimates a dependent loop in vectors, and says whether to prefer that to its scalar form.
func (v *vectorizer) cyclesInOrder(lanes int, scalar float64) (cycles float64, pays bool) {
	switch cycles = v.cycles(lanes); {
	case lanes < 2 || carriesValues(v.loop) && v.relay == nil:
		return cycles, false
	case v.relay == nil:
		return cycles, cycles < scalar
	case v.relayPays(lanes):
		return cycles, true
	}
	return scalar, v.mayBeLongSum() // at that price, an outer loop's lanes are still preferred
}

// choose gives op the lanes, in place of the loops within it.
func (p *planner) choose(v *vectorizer, op *ir.Op, lanes int, how string) {
	for inner := range op.Nested() {
		if inner.Lanes = 0; inner.Code.IsLoop() {
			p.verdicts[inner] = fmt.Sprintf("loop runs within the vectors of loop %s", op.Name)
		}
	}
	op.Lanes, p.verdicts[op] = lanes, fmt.Sprintf("loop is vectorised, %d iterations at a time%s%s", lanes, how, v.excuse())
}

// excuse names an access that is slow in vectors.
func (v *vectorizer) excuse() string {
	for op := range v.loop.Nested() {
		if !v.isVectorAccess(op) || op.Name == "" || v.groups[op] != nil {
			continue
		}
		if layout, _ := v.layoutOf(op); layout == scattered || layout == strided || op.Code == ir.Update {
			return "; " + op.Name + " goes element by element"
		}
	}
	return ""
}

// analyzeIfPossible returns the variance of a loop, or says why it cannot be vectorised.
func analyzeIfPossible(loop *ir.Op) (a *variance, why string) {
	switch {
	case loop.Code == ir.Reduce && loop.Has(ir.Ordered):
		return nil, "its operation does not commute"
	case loop.Effects()&ir.Jumps != 0:
		return nil, "it may end early"
	}
	a = analyze(loop)
	sizes := map[*ir.Value]int{}
	for op := range loop.Nested() {
		if why := a.obstacle(op, sizes); why != "" {
			return nil, why
		}
	}
	return a, ""
}

func carriesValues(loop *ir.Op) bool { return loop.Code == ir.For && len(loop.Results) > 0 }

// obstacle notes in sizes the one size of access that each private array may have.
func (a *variance) obstacle(op *ir.Op, sizes map[*ir.Value]int) string {
	switch {
	case op.IsPanic() && a.hasOtherFault(op):
		return "lanes could reach its panics in another order"
	case op.Code == ir.Alloc && (op.Has(ir.Escapes) || isLargeArray(op) && !a.mayRepeatInLanes(op)):
		return "each iteration makes a slice of its own"
	case slices.ContainsFunc(op.Args, a.isVaryingPointer) || slices.ContainsFunc(op.Results, a.isVaryingPointer):
		return "each iteration uses another slice"
	}
	for i, v := range op.Args {
		switch {
		case !a.isPrivate(v):
		case i > 0 || !op.IsAccess() || sizes[v] != 0 && sizes[v] != op.AccessType().Size():
			return "the local array " + v.Def.Buffer.Name + " is used in too many ways"
		default:
			sizes[v] = op.AccessType().Size()
		}
	}
	return ""
}

func (a *variance) isVaryingPointer(v *ir.Value) bool { return v.Type == ir.Ptr && a.varies(v) }

// hasOtherFault reports whether something other than a call of panic could stop
// the loop, or its value could depend on the lane that comes first.
func (a *variance) hasOtherFault(call *ir.Op) bool {
	faults := func(op *ir.Op) bool { return op != call && op.Code.OwnEffects()&ir.Faults != 0 }
	return a.loop.Contains(faults) || len(call.Args) > 1 && hasLoop(a.loop)
}
