package vector

// This file keeps the lanes of an exact Reduce apart from one run to the next, if the
// loop around it only gathers up the totals. They are then folded once, and not for each row:
//
//	for y { s += fold(row(y)) }  =>  for y { lanes += row(y) }; s += fold(lanes)

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// vectorizeRows rewrites each Reduce of that kind.
func (t target) vectorizeRows(f *ir.Func) {
	rows := f.Body.Find(func(op *ir.Op) bool {
		return op.Code == ir.Reduce && op.Lanes > 1 && op.Has(ir.Exact) && op.Parent() != nil && op.Parent().Code == ir.For
	})
	if rows == nil {
		return
	}
	uses, slots, totals := f.UseCounts(), make([][]int, len(rows)), map[*ir.Value]*ir.Value{}
	for i, op := range rows {
		slots[i] = gatheringSlots(op, uses)
	}
	for i, op := range rows {
		if slots[i] != nil {
			t.newVectorizer(normalize(f, op)).carryLanes(f, slots[i], totals)
		}
	}
	f.Body.Substitute(totals)
}

// gatheringSlots returns, for each total of a Reduce, which carried value of the loop around it
// takes that in by the same operator. It returns nil if anything else looks at either.
func gatheringSlots(op *ir.Op, uses []int) (slots []int) {
	combine, n := op.Regions[1], len(op.Results)
	_, carried := op.Parent().Carried()
	for k, total := range op.Results {
		operator := combine.Terminator().Args[k].Def
		if operator == nil || !areOperands(operator, combine.Params[k], combine.Params[n+k]) || op.Block.Breaks() {
			return nil
		}
		next := op.Block.Terminator().Args
		slot := slices.IndexFunc(next, func(v *ir.Value) bool { return v.Is(operator.Code) && slices.Contains(v.Def.Args, total) })
		if slot < 0 || !areOperands(next[slot].Def, carried[slot], total) || uses[total.ID] != 1 || uses[carried[slot].ID] != 1 || uses[next[slot].ID] != 1 {
			return nil
		}
		slots = append(slots, slot)
	}
	return slots
}

func areOperands(op *ir.Op, x, y *ir.Value) bool {
	return op.Code.IsCommutative() && (slices.Equal(op.Args, tuple{x, y}) || slices.Equal(op.Args, tuple{y, x}))
}

// carryLanes notes in totals what stands for the results of the Reduce, and of the loop around it.
// The first are left with the iterations of a scalar tail.
func (v *vectorizer) carryLanes(f *ir.Func, slots []int, totals map[*ir.Value]*ir.Value) {
	op, outer := v.loop, v.loop.Parent()
	var acc, last, tails tuple
	f.Before(outer, func(b *ir.Builder) {
		for _, x := range v.accumulators(b) {
			outer.Args = append(outer.Args, x)
			acc, last = append(acc, f.AddParam(outer.Body(), x.Type)), append(last, f.AddResult(outer, x.Type))
		}
	})
	f.Before(op, func(b *ir.Builder) {
		var end *ir.Value
		end, acc = v.fillLanes(b, op.Args[0], op.Args[1], acc)
		for k, x := range v.scalarTail(b, end, op.Args[1], reduce.Identities(op)) {
			totals[op.Results[k]] = x
		}
	})
	next := outer.Body().Terminator()
	next.Args = append(next.Args, acc...)
	op.Remove()
	results := ir.Pick(outer.Results, slots)
	for _, slot := range slots {
		fresh := f.NewValue(outer.Results[slot].Type)
		fresh.Def, outer.Results[slot], tails = outer, fresh, append(tails, fresh)
	}
	f.After(outer, func(b *ir.Builder) {
		for k, x := range reduce.Combine(b, op, tails, v.foldByHalves(b, last)) {
			totals[results[k]] = x
		}
	})
}
