package patterns

// This file decides whether a slice may run ahead of the loop's writes. The
// exclusive scan "out[i] = s; s += in[i]" needs in[i] before the store that
// precedes it, which is right only if the two arrays do not overlap.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// conflicts lists the pairs of arrays that must not overlap, or says why no
// test would do. The slice runs ahead of its own iteration, or with wholeLoop,
// ahead of them all.
func (s *slice) conflicts(wholeLoop bool) (pairs [][2]*ir.Value, obstacle string) {
	if !s.standsAlone() {
		return nil, "what an iteration adds to " + s.names(s.chains) + " cannot be computed ahead of it"
	}
	offsets := poly.Cache{}
	for load := range s.Nested() {
		if load.Code != ir.Load || !s.ops[load] {
			continue
		}
		for _, write := range s.writes {
			pair, earlier := [2]*ir.Value{load.Args[0], write.Args[0]}, s.rank(write) <= s.rank(load)
			switch {
			case !earlier && !wholeLoop, slices.Contains(pairs, pair), areApart(pair[0], pair[1]):
			case pair[0] == pair[1] && (!earlier || s.rank(write) < s.rank(load) && missEachOther(offsets, load, write)):
				// As for other iterations, the loop is marked independent.
			case pair[0] != pair[1] && s.isArray(pair[0]) && s.isArray(pair[1]):
				pairs = append(pairs, pair)
			default:
				return nil, s.names(s.chains) + " depends on " + spelling(load) + ", which the loop may write"
			}
		}
	}
	return pairs, ""
}

// standsAlone reports whether the slice is safe to run from the identity.
func (s *slice) standsAlone() bool {
	for slot, param := range s.params() {
		if s.values[param] && !slices.Contains(s.slots, slot) {
			return false
		}
	}
	for op := range s.ops {
		effects := op.Code.OwnEffects()
		if effects&ir.Writes != 0 || effects&(ir.Reads|ir.Faults|ir.Allocates) != 0 && s.usedBy(op.Args...) != nil {
			return false
		}
	}
	return true
}

// rank orders the operations of an iteration. Those in one inner loop are level.
func (l *loop) rank(op *ir.Op) int {
	for outer := op; outer != l.Op; outer = outer.Parent() {
		if outer.Code.IsLoop() {
			op = outer
		}
	}
	return l.order[op]
}

// isArray reports whether ptr starts an array whose extent is known before the loop.
func (l *loop) isArray(ptr *ir.Value) bool { return hasBuffer(ptr) && !l.Defines(ptr) }

func hasBuffer(ptr *ir.Value) bool { return ptr.Def != nil && ptr.Def.Buffer != nil }

// areApart knows that fresh memory overlaps no other array.
func areApart(p, q *ir.Value) bool {
	return p != q && hasBuffer(p) && hasBuffer(q) && (p.Is(ir.Alloc) || q.Is(ir.Alloc))
}

// missEachOther knows different fields of one element.
func missEachOther(offsets poly.Cache, load, write *ir.Op) bool {
	gap, known := offsets.Of(load.Args[1]).Sub(offsets.Of(write.Args[1])).Int()
	return known && (gap >= int64(write.AccessType().Size()) || gap <= -int64(load.AccessType().Size()))
}

func spelling(load *ir.Op) string {
	if load.Name == "" {
		return "memory"
	}
	return load.Name
}

// farApart is beyond any real distance. The optimiser puts arrays that cannot
// overlap further apart than this, which removes the test.
const farApart = 1 << 61

// overlap emits whether the arrays of any pair overlap.
func overlap(b *ir.Builder, pairs [][2]*ir.Value) *ir.Value {
	found := b.Func.Bool(false)
	for _, pair := range pairs {
		d := b.Value(ir.Distance, ir.I64, pair[0], pair[1])
		within := b.And(b.Lt(d, b.Extent(pair[1])), b.Lt(b.Apply(ir.Neg, d), b.Extent(pair[0])))
		found = b.Or(found, b.And(b.Lt(d, b.Int(farApart)), within))
	}
	return found
}
