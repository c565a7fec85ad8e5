package patterns

// This file handles an argmax that keeps only the index, and looks its key up:
//
//	if x[i] > x[best] { best = i }  =>  if x[i] > key { best, key = i, x[i] }
//
// The key is a function of best alone, as the loop writes nothing. It starts as
// what the first iteration would have looked up.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A lookup is a variable that one top-level If replaces by a candidate.
type lookup struct {
	*loop
	slot      int
	branch    *ir.Op
	earlier   []*ir.Op // the body before it
	taken     int      // the region that yields the candidate
	candidate *ir.Value
	test      *ir.Op
	keyAt     int // among test's arguments
}

// carryKey rewrites one such variable, and reports whether there was any.
func (l *loop) carryKey(b *ir.Builder) bool {
	for slot := range l.Results {
		if k, ok := l.findLookup(slot); ok && k.isKeyOfCandidate() && k.isOnlyForTest() {
			k.carry(b)
			return true
		}
	}
	return false
}

func (l *loop) findLookup(slot int) (k lookup, ok bool) {
	best, next := l.params()[slot], l.yields()[slot]
	if l.writes != nil || !l.addresses.has(slot) || !next.Is(ir.If) || next.Block() != l.Body() || len(l.edges[next]) != 2 {
		return k, false
	}
	k = lookup{loop: l, slot: slot, branch: next.Def, test: next.Arg(0).Def}
	k.earlier = l.Body().Ops[:slices.Index(l.Body().Ops, k.branch)]
	if k.test == nil || k.test.Code != ir.Lt && k.test.Code != ir.Le {
		return k, false
	}
	if l.edges[next][0].from == best {
		k.taken = 1
	}
	if k.candidate = l.edges[next][k.taken].from; l.uses[k.test.Args[1]].has(slot) {
		k.keyAt = 1
	}
	return k, l.edges[next][1-k.taken].from == best &&
		l.uses[k.test.Args[k.keyAt]].has(slot) && l.usedBy(k.candidate, k.test.Args[1-k.keyAt]) == nil
}

// isKeyOfCandidate reports whether the challenger is what the lookup, with its
// checks, would give for the candidate in any later iteration.
func (k lookup) isKeyOfCandidate() bool {
	best, same, steady := k.params()[k.slot], k.newComparer(), map[*ir.Value]bool{}
	var isSteady func(v *ir.Value) bool
	isSteady = func(v *ir.Value) bool {
		if _, seen := steady[v]; !seen {
			steady[v] = v == best || !k.Defines(v) || v.Def != nil && v.Def.Regions == nil && all(v.Def.Args, isSteady)
		}
		return steady[v]
	}
	same.pair(state{best}, state{k.candidate})
	key := k.test.Args[k.keyAt]
	return isSteady(key) && same.values(key, k.test.Args[1-k.keyAt]) && all(k.earlier, func(op *ir.Op) bool {
		switch {
		case op.Regions != nil:
			return !k.usedBy(slices.Concat(op.Args, op.Captures())...).has(k.slot)
		case op.Code.OwnEffects()&ir.Faults == 0 || !k.usedBy(op.Args...).has(k.slot):
			return true
		}
		return all(op.Args, isSteady) && slices.ContainsFunc(k.earlier, func(twin *ir.Op) bool { return twin != op && same.ops(op, twin) })
	})
}

// isOnlyForTest reports whether nothing else that is computed from the variable outlives the test.
func (k lookup) isOnlyForTest() bool {
	for op := range k.Nested() {
		if k.order[op] >= k.order[k.branch] && slices.ContainsFunc(op.Args, func(v *ir.Value) bool {
			return v.Def != nil && v.Def != k.test && k.order[v.Def] < k.order[k.branch] && k.uses[v].has(k.slot)
		}) {
			return false
		}
	}
	return true
}

func (k lookup) carry(b *ir.Builder) {
	key, challenger := k.test.Args[k.keyAt], k.test.Args[1-k.keyAt]
	initial := b.If(b.Lt(k.Args[0], k.Args[1]), func() state {
		first := ir.NewCloner(b)
		first.Bind(k.Body().Params, append(state{k.Args[0]}, k.initial()...)...)
		for _, op := range k.earlier {
			first.Op(op)
		}
		return state{first.Value(key)}
	}, func() state { return state{k.f.Zero(key.Type)} })

	carried := k.f.AddParam(k.Body(), key.Type)
	carried.Name = k.params()[k.slot].Name
	k.Args, k.test.Args[k.keyAt] = append(k.Args, initial...), carried
	k.f.AddResult(k.Op, key.Type)
	pass(k.branch.Regions[k.taken], challenger)
	pass(k.branch.Regions[1-k.taken], carried)
	pass(k.Body(), k.f.AddResult(k.branch, key.Type))

	// What is left of the lookup repeats the first one, and the optimiser removes it.
	earlier := ir.Block{Ops: k.earlier}
	earlier.Substitute(map[*ir.Value]*ir.Value{k.params()[k.slot]: k.initial()[k.slot]})
}

func pass(b *ir.Block, v *ir.Value) { b.Terminator().Args = append(b.Terminator().Args, v) }
