package patterns

// This file handles an argmax that keeps only the index, and looks its key up:
//
//	if x[i] > x[best] { best = i }  =>  if x[i] > key { best, key = i, x[i] }
//
// The key is a shadow of best. It stays equal to the lookup, because the
// challenger is the lookup of each new value, and the loop does not write there.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A lookup is an argument of a comparison that depends on one variable alone.
type lookup struct {
	*chain
	test  *ir.Op
	keyAt int
	cone  map[*ir.Value]bool // the values that the key is computed from, and itself
	apart separation
}

// carryKey is a normalisation.
func (r *recognizer) carryKey(b *ir.Builder, l *loop) (results state, ok bool) {
	for slot := range l.Results {
		k := l.findLookup(slot)
		if k == nil || !k.isOnlyAssigned() {
			continue
		}
		if !k.tracksOffers() || !k.isUnwritten() {
			r.demote(l, "what it looks up by "+l.names([]*chain{k.chain})+" may not be the best value so far; keep that in a variable too")
			break
		}
		valid, key := k.initialKey(b)
		return r.serialIf(b, b.Or(b.Not(valid), k.apart.violated(b)), l, func() state {
			n := len(l.Results)
			k.carry(key)
			return ir.NewCloner(b).Op(l.Op).Results[:n]
		}), true
	}
	return nil, false
}

func (l *loop) findLookup(slot int) *lookup {
	if !l.addresses.has(slot) {
		return nil
	}
	for op := range l.Nested() {
		if op.Code != ir.Lt && op.Code != ir.Le {
			continue
		}
		for at, key := range op.Args {
			k := &lookup{chain: l.newChain([]int{slot}), test: op, keyAt: at, cone: map[*ir.Value]bool{}, apart: separation{loop: l}}
			if key.Def != nil && k.touches(key) && l.uses[op.Args[1-at]] == nil && k.isSteady(key) {
				return k
			}
		}
	}
	return nil
}

func (k *lookup) best() *ir.Value       { return k.params()[k.slots[0]] }
func (k *lookup) key() *ir.Value        { return k.test.Args[k.keyAt] }
func (k *lookup) challenger() *ir.Value { return k.test.Args[1-k.keyAt] }

// isSteady reports whether v changes only with the variable. It adds v to the cone.
func (k *lookup) isSteady(v *ir.Value) bool {
	steady, known := k.cone[v]
	if !known {
		steady = v == k.best() || !k.Defines(v) ||
			v.Def != nil && (v.Def.IsPure() || v.Is(ir.Load) && v.Arg(0).HasBuffer()) && all(v.Def.Args, k.isSteady)
		k.cone[v] = steady
	}
	return steady
}

func (k *lookup) inCone(op *ir.Op) bool { return len(op.Results) == 1 && k.cone[op.Result()] }

// checks lists the steady checks that always run before the test.
func (k *lookup) checks() []*ir.Op {
	return filter(k.dominators(k.test), func(op *ir.Op) bool { return op.IsCheck() && all(op.Args, k.isSteady) })
}

// isOnlyAssigned finds the variable's offers, and reports whether nothing else changes it.
func (k *lookup) isOnlyAssigned() bool {
	k.blind = true
	return k.traceYields() && k.step.kind == assignment
}

// tracksOffers reports whether the variable only ever takes values for which the
// lookup, with its checks, has just been done to give the challenger.
func (k *lookup) tracksOffers() bool {
	return all(k.offers, func(o offer) bool {
		same, done := k.newComparer(), k.dominators(o.edge)
		same.old, same.standIn = k.best(), o.values[0]
		return slices.Contains(done, k.test) && same.values(k.key(), k.challenger()) && all(k.checks(), func(check *ir.Op) bool {
			return k.isRangeCheck(check, o.values[0]) || slices.ContainsFunc(done, func(twin *ir.Op) bool { return k.usedBy(twin.Args...) == nil && same.ops(check, twin) })
		})
	})
}

// isRangeCheck reports whether a check would pass for an offer that is the index of a range loop, which has none.
func (k *lookup) isRangeCheck(check *ir.Op, offer *ir.Value) bool {
	return check.Code == ir.Bounds && check.Args[0] == k.best() && k.alwaysPasses(&ir.Op{Code: ir.Bounds, Args: state{offer, check.Args[1]}, Block: check.Block})
}

func (k *lookup) isUnwritten() bool {
	return all(k.dominators(k.test), func(op *ir.Op) bool {
		return op.Code != ir.Load || !k.inCone(op) ||
			all(k.writes, func(write *ir.Op) bool { return k.apart.require(op, write) })
	})
}

// initialKey emits the first lookup. Go may never do it, so a failed check only makes it invalid.
func (k *lookup) initialKey(b *ir.Builder) (valid, key *ir.Value) {
	cloner, checks := ir.NewCloner(b), k.checks()
	cloner.Bind(state{k.best()}, k.initial()[k.slots[0]])
	scope := b.Scope([]ir.Type{ir.Bool, k.key().Type}, func(scope *ir.Op) state {
		require := func(ok *ir.Value) {
			b.When(b.Not(ok), func() { b.Break(scope, k.f.Bool(false), k.f.Zero(k.key().Type)) })
		}
		for _, op := range k.dominators(k.test) {
			switch args := cloner.Values(op.Args); {
			case slices.Contains(checks, op):
				require(b.Passes(op.Code, args))
			case k.inCone(op):
				if op.Code == ir.Load { // a branch may be what protects it
					require(b.Below(args[1], b.Extent(args[0])))
				}
				cloner.Op(op)
			}
		}
		return state{k.f.Bool(true), cloner.Value(k.key())}
	})
	return scope.Results[0], scope.Results[1]
}

// carry adds the key to the loop, and removes what only the lookup needed.
func (k *lookup) carry(initial *ir.Value) {
	checks, earlier := k.checks(), k.dominators(k.test)
	s := k.addShadow(initial.Type, k.best().Name)
	s.connect(func(*ir.Builder, offer) *ir.Value { return k.challenger() })
	k.Args[2+s.slot], k.test.Args[k.keyAt] = initial, s.of[k.best()]

	uses := map[*ir.Value]int{}
	for op := range k.Nested() {
		for _, arg := range op.Args {
			uses[arg]++
		}
	}
	for _, op := range slices.Backward(earlier) {
		if k.touches(op.Args...) && (slices.Contains(checks, op) || k.inCone(op) && uses[op.Result()] == 0) {
			op.Remove()
			for _, arg := range op.Args {
				uses[arg]--
			}
		}
	}
}
