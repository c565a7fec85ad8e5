package opt

// This file merges branches, and moves out what their arms share:
//
//	if c { A } { B }; if c { C } { D }  =>  if c { A; C } { B; D }
//	if c { S; A } { S; B }              =>  S; if c { A } { B }
//	if c { *p = x } { *p = y }          =>  *p = if c { x } { y }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// Two branches merge across at most this many pure operations.
const maxBetween = 16

// shareBranches reports whether it changed anything.
func shareBranches(f *ir.Func) (changed bool) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.If || slices.ContainsFunc(op.Regions, (*ir.Block).Breaks) {
			return nil, false
		}
		if hoistShared(b, op) {
			changed = true
		}
		if results, ok := mergeWithPrevious(b, op); ok {
			changed = true
			return results, true
		}
		results, ok := sinkShared(b, op)
		changed = changed || ok
		return results, ok
	})
	return changed
}

// opposite reports whether the conditions x and y always differ.
func opposite(x, y *ir.Value) bool {
	if x.Is(ir.Eq) && y.Is(ir.Ne) || x.Is(ir.Ne) && y.Is(ir.Eq) {
		return slices.Equal(x.Def.Args, y.Def.Args)
	}
	smallX, largeX, gapX, ok := ranges.Ordering(x, true)
	smallY, largeY, gapY, _ := ranges.Ordering(y, false)
	return ok && smallX == smallY && largeX == largeY && gapX == gapY
}

// mergeWithPrevious appends the arms of second to those of the branch before it.
func mergeWithPrevious(b *ir.Builder, second *ir.Op) (results []*ir.Value, ok bool) {
	ops := b.Block.Ops
	i := len(ops) - 1
	for i >= 0 && ops[i].IsPure() && len(ops)-i <= maxBetween {
		i--
	}
	if i < 0 || ops[i].Code != ir.If || slices.ContainsFunc(ops[i].Regions, (*ir.Block).Breaks) {
		return nil, false
	}
	first, arms := ops[i], second.Regions
	if opposite(first.Args[0], second.Args[0]) {
		arms = []*ir.Block{arms[1], arms[0]}
	} else if first.Args[0] != second.Args[0] {
		return nil, false
	}
	for _, between := range ops[i+1:] {
		if slices.ContainsFunc(between.Args, func(arg *ir.Value) bool { return arg.Def == first }) {
			return nil, false
		}
	}
	b.Block.Ops = append(slices.Delete(ops, i, i+1), first)
	for k, arm := range first.Regions {
		extend(arm, arms[k])
	}
	for _, v := range second.Results {
		results = append(results, b.Func.AddResult(first, v.Type))
	}
	return results, true
}

// extend moves next to the end of arm, which then yields for both.
func extend(arm, next *ir.Block) {
	end := arm.Terminator()
	next.Replace(arm.Parent.Results, end.Args...)
	end.Args = append(end.Args, next.Terminator().Args...)
	arm.Ops = arm.Work()
	arm.Append(append(next.Work(), end)...)
}

// hoistShared emits the pure operations that both arms of branch have, and the
// others that both start with.
func hoistShared(b *ir.Builder, branch *ir.Op) bool {
	then, otherwise := branch.Regions[0], branch.Regions[1]
	if len(then.Ops) == 1 || len(otherwise.Ops) == 1 {
		return false
	}
	var pure opTable
	var effects []*ir.Op
	for _, op := range then.Work() {
		if op.IsPure() {
			*pure.find(op) = op
		} else {
			effects = append(effects, op)
		}
	}
	twins, before := map[*ir.Value]*ir.Value{}, len(otherwise.Ops)
	otherwise.Ops = slices.DeleteFunc(otherwise.Ops, func(op *ir.Op) bool {
		op.Substitute(twins)
		var twin *ir.Op
		switch {
		case op.IsPure():
			twin = *pure.find(op)
		case len(effects) > 0 && equal(op, effects[0]) && (!op.IsCheck() || op.Pos.Line == effects[0].Pos.Line): // a fault names its line
			twin, effects = effects[0], effects[1:]
		default:
			effects = nil
		}
		if twin == nil {
			return false
		}
		for k, v := range op.Results {
			twins[v] = twin.Results[k]
		}
		if twin.Block == then {
			b.Block.Append(twin)
		}
		return true
	})
	otherwise.Substitute(twins)
	then.Ops = slices.DeleteFunc(then.Ops, func(op *ir.Op) bool { return op.Block != then })
	return len(otherwise.Ops) < before
}

// sinkShared emits branch and then the stores that both arms end with, if there are any.
func sinkShared(b *ir.Builder, branch *ir.Op) (results []*ir.Value, ok bool) {
	var sunk []*ir.Op
	for {
		x, y := lastStore(branch.Regions[0]), lastStore(branch.Regions[1])
		if x == nil || y == nil || !alike(x, y) || !slices.Equal(x.Args[:2], y.Args[:2]) {
			break
		}
		for _, store := range [2]*ir.Op{x, y} {
			end := store.Block.Terminator()
			end.Args = append(end.Args, store.Stored())
			store.Remove()
		}
		sunk = append(sunk, x)
	}
	if sunk == nil {
		return nil, false
	}
	results = reemit(b, branch)
	for k, store := range slices.Backward(sunk) {
		store.Args[2] = results[len(branch.Results)+k]
		b.Block.Append(store)
	}
	return results, true
}

// reemit moves the arms of branch to a new If, whose results are what they now yield.
func reemit(b *ir.Builder, branch *ir.Op) []*ir.Value {
	var types []ir.Type
	for _, arm := range branch.Regions {
		if !arm.Breaks() {
			types = ir.Types(arm.Terminator().Args)
		}
	}
	moved := b.Emit(ir.If, types, branch.Args...)
	moved.Flags = branch.Flags
	for _, arm := range branch.Regions {
		moved.AddRegion(arm)
	}
	return moved.Results
}

// lastStore returns the last effect of arm, if that is a Store.
func lastStore(arm *ir.Block) *ir.Op {
	for _, op := range slices.Backward(arm.Work()) {
		if op.Code == ir.Store {
			return op
		} else if !op.IsPure() {
			break
		}
	}
	return nil
}
