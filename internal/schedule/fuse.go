package schedule

// This file fuses a nest into an earlier one, loop by loop from the outside:
//
//	for i { A }; for i { B }  =>  for i { A; B }
//
// It is forbidden if B depends on what A does in a later iteration; a shift of
// B's loop may cure that. Where the bounds differ, the loop covers both ranges
// and each body runs under a condition.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A fusion is the plan to merge each of seconds into the matching one of firsts.
type fusion struct {
	*depend.Scope
	firsts, seconds []*ir.Op
	between         []*ir.Op // what must first move out of the way
}

func (s *scheduler) fuse(o operands) error {
	f, err := pairLoops(o.loops[0], o.store)
	if err != nil {
		return err
	}
	for _, loop := range slices.Concat(f.firsts, f.seconds) {
		if err := s.renumberable(loop); err != nil {
			return err
		}
	}
	if err := s.checkFusion(f); err != nil {
		return err
	}
	s.merge(f)
	return nil
}

// pairLoops pairs the loops around store with those down to deepest.
func pairLoops(deepest, store *ir.Op) (*fusion, error) {
	firsts, seconds := append(loopsAround(deepest), deepest), loopsAround(store)
	for len(firsts) > 0 && len(seconds) > 0 && firsts[0] == seconds[0] {
		firsts, seconds = firsts[1:], seconds[1:]
	}
	switch {
	case len(firsts) == 0:
		return nil, fmt.Errorf("it is already within loop %s", deepest.Name)
	case len(seconds) < len(firsts):
		return nil, fmt.Errorf("it has no loop as deep as loop %s", deepest.Name)
	case firsts[0].Block != seconds[0].Block:
		return nil, fmt.Errorf("loop %s and loop %s do not run under the same conditions", firsts[0].Name, seconds[0].Name)
	case seconds[0].Position() < firsts[0].Position():
		return nil, errors.New("it comes first; fuse the later stage into the earlier")
	}
	f := &fusion{firsts: firsts, seconds: seconds[:len(firsts)]}
	return f, cmp.Or(checkPerfect(f.firsts), checkPerfect(f.seconds))
}

// checkFusion completes f, and checks that it keeps every dependence.
func (s *scheduler) checkFusion(f *fusion) error {
	first, second := f.firsts[0], f.seconds[0]
	ops := slices.Clone(first.Block.Ops[first.Position() : second.Position()+1])
	f.Scope, f.between = s.deps.Within(ops...), ops[1:len(ops)-1]
	if err := f.checkBetween(); err != nil {
		return err
	}
	for level := range f.firsts {
		if p := f.meeting(level, -1); p != nil {
			return reversed(p)
		}
	}
	return nil
}

// checkPerfect checks that each loop holds only the next, and may change its order.
func checkPerfect(loops []*ir.Op) error {
	for k, loop := range loops {
		if loop.Code != ir.For || loop.Body().Breaks() {
			return fmt.Errorf("loop %s is a reduction or a scan, or is always left early", loop.Name)
		}
		if err := reorderable(loop); err != nil {
			return err
		}
		if k == 0 {
			continue
		}
		for _, op := range loops[k-1].Body().Ops {
			if op != loop && op.Code != ir.Yield && !op.IsPure() {
				return fmt.Errorf("loop %s holds more than loop %s, at line %d", loops[k-1].Name, loop.Name, op.Pos.Line)
			}
		}
	}
	return nil
}

// checkBetween checks that what stands between the nests may run before the first.
func (f *fusion) checkBetween() error {
	first := f.firsts[0]
	for _, op := range f.between {
		if op.Effects()&ir.Jumps != 0 || op.Effects()&(ir.Faults|ir.Spins) != 0 && first.Effects()&ir.Faults != 0 || op.IsPanic() {
			return fmt.Errorf("the kernel may stop between the two loops, at line %d", op.Pos.Line)
		}
	}
	if p := f.Find(f.In(first), f.In(f.between...), ever); p != nil {
		return reversed(p)
	}
	return nil
}

// meeting finds accesses of the two nests that meet with equal counters outside
// the given level, and the second's counter there on the given side of the first's.
func (f *fusion) meeting(level int, side int64) *depend.Pair {
	return f.Find(f.In(f.firsts[0]), f.In(f.seconds[0]), func(p *depend.Pair) bool {
		var facts []poly.Poly
		for k := 0; ; k++ {
			lag := p.Later(poly.Atom(f.seconds[k].Index())).Sub(poly.Atom(f.firsts[k].Index()))
			if k == level {
				return p.Possible(append(facts, depend.Below(nil, lag.Scale(side)))...)
			}
			facts = append(facts, lag, lag.Scale(-1))
		}
	})
}

// staysIndependent reports whether the fused loop at the given level has independent iterations.
func (f *fusion) staysIndependent(level int) bool {
	return f.firsts[level].Has(ir.Independent) && f.seconds[level].Has(ir.Independent) &&
		!hasUpdate(f.firsts[0]) && !hasUpdate(f.seconds[0]) && f.meeting(level, 1) == nil
}

func (s *scheduler) merge(f *fusion) {
	independent := make([]bool, len(f.firsts))
	for level := range independent {
		independent[level] = f.staysIndependent(level)
	}
	f.Commit()
	for _, op := range f.between {
		op.Remove()
		s.f.Before(f.firsts[0], func(b *ir.Builder) { b.Block.Append(op) })
	}
	var conditions [2][]poly.Poly
	for level, loop := range f.firsts {
		other := f.seconds[level]
		s.unite(loop, other, &conditions)
		if !independent[level] {
			loop.Flags, loop.Lanes = loop.Flags&^(ir.Independent|ir.Parallel|ir.Threaded), min(loop.Lanes, 1)
		}
		bodies := [2][]*ir.Op{loop.Body().Work(), other.Body().Work()}
		substitute(bodies[1], other.Body().Params, loop.Body().Params)
		other.Remove()
		if level+1 < len(f.firsts) {
			inner := func(op *ir.Op) bool { return op.Code == ir.For }
			all := slices.Concat(bodies[0], bodies[1])
			refill(loop, append(slices.DeleteFunc(all, inner), f.firsts[level+1], f.seconds[level+1]))
			continue
		}
		refill(loop, nil)
		s.f.InsertAt(loop.Body(), 0, func(b *ir.Builder) {
			for k, body := range bodies {
				when(b, conditions[k], body)
			}
		})
	}
}

// unite widens loop to cover other's range too, and adds what then holds each body to its own.
func (s *scheduler) unite(loop, other *ir.Op, conditions *[2][]poly.Poly) {
	i, ranges := poly.Atom(loop.Index()), [2][]*ir.Value{slices.Clone(loop.Args), other.Args}
	polys := poly.Cache{}
	s.f.Before(loop, func(b *ir.Builder) {
		for side, join := range []ir.Code{ir.Min, ir.Max} {
			if polys.Of(ranges[0][side]).Equal(polys.Of(ranges[1][side])) {
				continue
			}
			loop.Args[side] = b.Apply(join, ranges[0][side], ranges[1][side])
			for k, own := range ranges {
				fact := i.Sub(polys.Of(own[0]))
				if side == 1 {
					fact = depend.Below(i, polys.Of(own[1]))
				}
				conditions[k] = append(conditions[k], fact)
			}
		}
	})
}

// when emits ops so that they run just if each fact is at least zero.
func when(b *ir.Builder, facts []poly.Poly, ops []*ir.Op) {
	emit := func() { b.Block.Append(ops...) }
	if facts == nil {
		emit()
		return
	}
	b.When(allHold(b, facts), emit)
}
