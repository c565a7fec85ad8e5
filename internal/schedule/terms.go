package schedule

// This file sets a total apart from the loops that compute its terms. Those can
// then run in any order, and the total still takes them in its own:
//
//	for i { t = A; s += t }  =>  for i0 { for i1 { terms[i1] = A }; for i1 { s += terms[i1] } }

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

const (
	termsCommand, termsSuffix = "terms", "_terms"
	// termsAtOnce repays a launch of the threads, and fits the first cache.
	termsAtOnce = 2048
	// dearTerm, in vector instructions, outweighs the addition so far that threads pay.
	dearTerm = 40
)

// separateTotals frees each outermost loop that only what it carries keeps in order.
func (s *scheduler) separateTotals(nest *ir.Op) {
	n := termsAtOnce
	if s.machine.GPU {
		n = maxNumber
	}
	for _, loop := range append([]*ir.Op{nest}, loopsIn(nest)...) {
		if totals := totalsOf(loop); totals != nil && s.f.NumValues() <= s.valueLimit && isHeldByTotals(loop) {
			s.attempt(loop, func() bool { return s.issue(totals[0], termsCommand, loop, n) })
		}
	}
}

// isHeldByTotals reports whether the terms of a loop would gain from threads and lanes that no outer loop has.
// Those of an innermost loop have lanes already, unless they look up what they need.
func isHeldByTotals(loop *ir.Op) bool {
	around := loopsAround(loop)
	if loop.Code != ir.For || !loop.Has(ir.Independent) || isShort(loop) || loop.Size() > maxCoreSize || slices.ContainsFunc(around, (*ir.Op).IsParallel) {
		return false
	}
	return !isLeaf(loop) || around == nil && bodyCost(loop) >= dearTerm && !mayFault(loop)
}

// totalsOf returns a stand-in for a store of each variable that loop carries,
// so that a directive can name it as it does a stage.
func totalsOf(loop *ir.Op) (totals []*ir.Op) {
	for _, v := range loop.Results {
		if v.Name != "" && v.Type != ir.Ptr {
			totals = append(totals, &ir.Op{Code: ir.Yield, Args: []*ir.Value{v}, Block: loop.Block})
		}
	}
	return totals
}

// totals returns the stand-ins for the variable that w names.
func (s *scheduler) totals(w word) (named []*ir.Op, err error) {
	var names []string
	for _, loop := range s.f.Body.Find(func(op *ir.Op) bool { return op.Code == ir.For }) {
		for _, total := range totalsOf(loop) {
			if names = append(names, sliceName(total)); sliceName(total) == w.text {
				named = append(named, total)
			}
		}
	}
	if named == nil {
		return nil, ir.Errorf(w.pos, "no loop in order carries %s; %s", w.text, listing("total", names))
	}
	return named, nil
}

// terms leaves loop with the totals alone, n iterations at a time. What they
// take from the rest of its body waits in arrays, which form a new stage.
func (s *scheduler) terms(o operands) error {
	loop := o.loops[0]
	_, late := byNeedOfCarried(loop)
	if loop.Code != ir.For || len(late) == 0 {
		return fmt.Errorf("loop %s keeps no total in order", loop.Name)
	}
	if k := slices.IndexFunc(late, func(op *ir.Op) bool { return op.Effects() != 0 || op.IsLoop() || op.HasLoop() }); k >= 0 {
		return fmt.Errorf("line %d does more than arithmetic with what loop %s carries", late[k].Pos.Line, loop.Name)
	}
	lo, hi := loop.Args[0], loop.Args[1]
	if err := s.split(loop, o.numbers[0]); err != nil {
		return err
	}
	early, late := byNeedOfCarried(loop)
	loop.Body().Ops = slices.Concat(early, late, []*ir.Op{loop.Body().Terminator()})
	if err := s.cut(loop, len(early), false, sliceName(o.store)+termsSuffix); err != nil {
		return err
	}
	// All strips share the arrays, whose size a short call then knows at entry.
	strips := loop.Parent()
	strips.Flags &^= ir.Independent
	s.f.Before(strips, func(b *ir.Builder) {
		for _, op := range slices.Clone(strips.Body().Ops) {
			if op.Code == ir.Alloc {
				op.Remove()
				op.Args[0] = b.WithInt(ir.Mul, b.WithInt(ir.Min, b.Trips(lo, hi), o.numbers[0]), op.Buffer.ElemSize)
				b.Block.Append(op)
			}
		}
	})
	return nil
}

// byNeedOfCarried divides loop's work into what does not depend on the values that it carries, and the rest.
func byNeedOfCarried(loop *ir.Op) (early, late []*ir.Op) {
	isLate := map[*ir.Value]bool{}
	for _, v := range loop.Body().Params[1:] {
		isLate[v] = true
	}
	for _, op := range loop.Body().Work() {
		if !slices.ContainsFunc(op.Inputs(), func(v *ir.Value) bool { return isLate[v] }) {
			early = append(early, op)
			continue
		}
		for _, v := range op.Results {
			isLate[v] = true
		}
		late = append(late, op)
	}
	return early, late
}
