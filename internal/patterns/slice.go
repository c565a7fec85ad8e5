package patterns

// This file cuts out of a loop the part that computes some of its variables
// (Weiser's program slice), along with the checks that protect its loads.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A slice marks what some chains need of their loop.
type slice struct {
	*loop
	chains []*chain
	slots  []int
	values map[*ir.Value]bool
	ops    map[*ir.Op]bool
	passed map[*ir.Block]int // how many of a block's operations were searched for checks
}

func (l *loop) slice(chains []*chain) *slice {
	s := &slice{
		loop: l, chains: chains, slots: slotsOf(chains),
		values: map[*ir.Value]bool{}, ops: map[*ir.Op]bool{l.Op: true}, passed: map[*ir.Block]int{},
	}
	for _, slot := range s.slots {
		s.values[l.Results[slot]] = true
		s.need(l.params()[slot], l.yields()[slot])
	}
	return s
}

func (s *slice) need(values ...*ir.Value) {
	for _, v := range values {
		if s.values[v] || !s.Defines(v) {
			continue
		}
		s.values[v] = true
		op := v.Def
		if op == nil {
			op = v.Block().Parent
		}
		s.needOp(op)
		if op.Code == ir.For && op != s.Op && v != op.Index() {
			s.need(op.Results[placeOf(v)], op.Body().Params[1+placeOf(v)])
		}
		for _, e := range s.edges[v] {
			s.need(e.from)
		}
	}
}

// isWhole reports whether op's regions cannot be kept in part.
func isWhole(op *ir.Op) bool {
	return op.Code == ir.Reduce || op.Code == ir.Scan || op.Has(ir.Associative)
}

func (s *slice) needOp(op *ir.Op) {
	if s.ops[op] {
		return
	}
	s.ops[op] = true
	s.needOp(op.Parent())
	switch {
	case isWhole(op):
		s.need(op.Args...)
		s.need(op.Results...)
		for inner := range op.Nested() {
			s.needOp(inner)
			s.need(slices.Concat(inner.Args, inner.Results, inner.Block.Params)...)
		}
	case op.Code == ir.For:
		s.need(op.Args[:2]...)
	case op.Code == ir.Scope || op.Code == ir.Loop:
		for _, exit := range s.exits[op] {
			s.needOp(exit)
		}
	case op.Code != ir.Break:
		s.need(op.Args...)
	}
	if op.Code.OwnEffects()&(ir.Reads|ir.Spins|ir.Allocates) != 0 {
		s.needChecks(op)
	}
}

// needChecks keeps the checks that always run before op, but for those on a running value.
func (s *slice) needChecks(op *ir.Op) {
	for ; op != s.Op; op = op.Parent() {
		for block := op.Block; s.order[block.Ops[s.passed[block]]] < s.order[op]; {
			earlier := block.Ops[s.passed[block]]
			s.passed[block]++
			if earlier.IsCheck() && s.usedBy(earlier.Args...) == nil {
				s.needOp(earlier)
			}
		}
	}
}

// extract returns the slice as a For that is in no block yet.
func (s *slice) extract() *ir.Op {
	copied := detachedCopy(s.loop)
	s.prune(s.Op, copied)
	return copied
}

// prune removes from copied whatever the slice does not need of op.
func (s *slice) prune(op, copied *ir.Op) {
	copied.Results = s.keep(copied.Results, op.Results)
	switch {
	case op.Code == ir.Break:
		copied.Args = s.keep(copied.Args, op.Target.Results)
	case op.Code == ir.Yield && op.Parent().Code == ir.Loop:
		copied.Args = s.keep(copied.Args, op.Block.Params)
	case op.Code == ir.Yield:
		copied.Args = s.keep(copied.Args, op.Parent().Results)
	case op.Code == ir.For || op.Code == ir.Loop || op.Code == ir.Scope:
		_, params := op.Carried()
		copied.Args, copied.Body().Params = s.keep(copied.Args, params), s.keep(copied.Body().Params, params)
	}
	for i, region := range op.Regions {
		block := copied.Regions[i]
		all := block.Ops
		block.Ops = nil
		for k, inner := range region.Ops {
			if !s.ops[inner] && inner != region.Terminator() {
				continue
			}
			if block.Append(all[k]); !isWhole(inner) {
				s.prune(inner, all[k])
			}
		}
	}
}

// keep filters the end of list, which matches marks one for one.
func (s *slice) keep(list, marks []*ir.Value) []*ir.Value {
	return ir.Keep(list, marks, func(v *ir.Value) bool { return s.values[v] })
}

// runAhead returns what it takes for the slice to run ahead of its own
// iteration, or with wholeLoop, ahead of them all. The exclusive scan
// "out[i] = s; s += in[i]" needs in[i] before the store that precedes it.
func (s *slice) runAhead(wholeLoop bool) (apart *separation, obstacle string) {
	if !s.standsAlone() {
		return nil, "what an iteration adds to " + s.names(s.chains) + " cannot be computed ahead of it"
	}
	var firsts []*ir.Op // the first write to each array speaks for the others
	byArray := map[*ir.Value][]*ir.Op{}
	for _, write := range s.writes {
		if byArray[write.Args[0]] == nil {
			firsts = append(firsts, write)
		}
		byArray[write.Args[0]] = append(byArray[write.Args[0]], write)
	}
	apart = &separation{loop: s.loop}
	for load := range s.Nested() {
		if load.Code != ir.Load || !s.ops[load] || load.Result().Type == ir.Ptr || load.Has(ir.Length) {
			continue
		}
		if !all(slices.Concat(firsts, byArray[load.Args[0]]), func(write *ir.Op) bool {
			order := s.rank(write) - s.rank(load)
			return order > 0 && (!wholeLoop || load.Args[0] == write.Args[0]) || // the iterations are independent
				order < 0 && s.missEachOther(load, write) || apart.require(load, write)
		}) {
			return nil, s.names(s.chains) + " depends on " + cmp.Or(load.Name, "memory") + ", which the loop may write"
		}
	}
	return apart, ""
}

// standsAlone reports whether the slice is safe to run from the identity.
func (s *slice) standsAlone() bool {
	for slot, param := range s.params() {
		if s.values[param] && !slices.Contains(s.slots, slot) {
			return false
		}
	}
	for op := range s.ops {
		if op.Code.OwnEffects()&(ir.Reads|ir.Faults|ir.Allocates) != 0 && s.usedBy(op.Args...) != nil || op.Code.OwnEffects()&ir.Writes != 0 {
			return false
		}
	}
	return true
}

// rank orders the operations of an iteration. Those in one inner loop are level.
func (l *loop) rank(op *ir.Op) int {
	for outer := op; outer != l.Op; outer = outer.Parent() {
		if outer.IsLoop() {
			op = outer
		}
	}
	return l.order[op]
}
