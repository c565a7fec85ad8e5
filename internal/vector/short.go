package vector

// A reduction within another loop may be so short, such as a distance in three
// dimensions, that its blocks and folds would take most of the time. This file
// gives such runs a way round them.

import (
	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	shortBody = 4 // cycles
	fewTrips  = 4
)

// unlessShort emits those ways, and general for all other runs.
func (v *vectorizer) unlessShort(b *ir.Builder, general func() tuple) tuple {
	op, outer := v.loop, v.loop.EnclosingLoop()
	lo, hi, body := op.Args[0], op.Args[1], cycles(op.Body())
	if _, isConstant := op.ConstantTrips(); isConstant || outer == nil || hasLoop(op) {
		return general()
	}
	byLanes := v.endsByLanes()
	upTo := func(most int, short, otherwise func() tuple) func() tuple {
		return func() tuple {
			fits := b.Le(b.Convert(ir.U64, b.Sub(hi, lo)), b.Func.Int(ir.U64, int64(most)))
			return b.If(b.And(b.Lt(lo, hi), fits), short, otherwise)
		}
	}
	oneStep := func(lanes int) func() tuple {
		return func() tuple {
			identities := splatAll(b, reduce.Identities(op), lanes)
			if byLanes {
				return v.foldByHalves(b, v.scalarSteps(b, lo, hi, identities))
			}
			return v.foldByHalves(b, v.newWidener(b, lanes, lo, v.firstLanes(b, lanes, b.Sub(hi, lo))).accumulate(identities))
		}
	}
	// A further branch must be predictable.
	alwaysAlike := !outer.Defines(hi) && body <= shortBody*float64(len(op.Results))
	switch exact := op.Has(ir.Exact); {
	case exact && alwaysAlike:
		const selectionCycles = 1 // a ⊕ dearer than that, for each result, makes the fold dearer too
		most := fewTrips
		if cycles(op.Regions[1]) > selectionCycles*float64(len(op.Results)) {
			most *= 4
		}
		return upTo(most, func() tuple { return reduce.Chain(b, op, lo, hi, reduce.Identities(op)) }, general)()
	case exact:
		return general()
	case cost.HasDataBounds(op) && v.isContiguous() && v.hasMaskedAccess(ir.F32): // a loop of wide steps mispredicts least
		return b.Rarely(b.Lt(b.Int(ir.ReduceBlock), b.Trips(lo, hi)), general, func() tuple { return v.reduceBlock(b, lo, hi) })
	case body <= shortBody && byLanes:
		general = upTo(ir.ReduceLanes/2, oneStep(ir.ReduceLanes/2), general)
	case body <= shortBody:
		general = upTo(v.narrow, oneStep(v.narrow), general)
	}
	if alwaysAlike && !byLanes && v.narrow > fewTrips && v.isContiguous() {
		general = upTo(fewTrips, oneStep(fewTrips), general)
	}
	return general()
}
