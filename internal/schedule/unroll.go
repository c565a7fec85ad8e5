package schedule

// This file unrolls a loop with few trips. Where that is legal, the copies of
// its inner loops are jammed into one (jam.go). A partial tile runs the loop as
// it was, unless it can be padded to a full one:
//
//	for i in 0..min(2, n) { S(i) }  =>  if n >= 2 { S(0); S(1) } else { for i in 0..n { S(i) } }

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// maxUnrolled is the most operations that unrolling one loop may give.
const maxUnrolled = 20_000

// unroll removes a loop. Given a number, it removes the inner half of that split.
func (s *scheduler) unroll(o operands) error {
	loop := o.loops[0]
	if err := s.renumberable(loop); err != nil {
		return err
	}
	if loop.Lanes > 1 && len(o.numbers) == 0 {
		return fmt.Errorf("loop %s is vectorised", loop.Name)
	}
	// Afterwards, the copies' cells are harder to tell apart.
	if s.promoteWithin(loop); len(loopsIn(loop)) == 0 {
		s.promoteIn(loop)
	}
	if len(o.numbers) > 0 {
		lanes := loop.Lanes
		if err := s.split(loop, o.numbers[0]); err != nil {
			return err
		}
		loop.Lanes, loop.Parent().Lanes = 0, lanes
	}
	lo, hi, ok := span(s.deps.Within(loop), loop)
	if !ok {
		return fmt.Errorf("loop %s has no constant bound; give a number, as in unroll(%[1]s, 4)", loop.Name)
	}
	if hi <= lo || loop.Body().Breaks() {
		return nil
	}
	if err := checkCopies(loop, hi-lo); err != nil {
		return err
	}
	s.unrollBy(loop, int(hi-lo))
	return nil
}

func checkCopies(loop *ir.Op, n int64) error {
	if n > maxUnrolled || n*int64(loop.Size()) > maxUnrolled {
		return fmt.Errorf("%d copies of loop %s would be over %d operations", n, loop.Name, maxUnrolled)
	}
	return nil
}

// unrollBy replaces loop, which has at most n trips, with n copies of its body.
func (s *scheduler) unrollBy(loop *ir.Op, n int) {
	scope := s.deps.Within(loop)
	j := jammer{loop: loop, scope: scope}
	jams, lo, hi := jammable(scope, loop), loop.Args[0], loop.Args[1]
	s.replace(loop, func(b *ir.Builder) []*ir.Value {
		j.Builder = b
		counters := make([]*ir.Value, n)
		for k := range counters {
			counters[k] = b.Add(lo, b.Int(int64(k)))
		}
		copies := func() []*ir.Value {
			if jams {
				j.run(counters)
				return nil
			}
			carried := loop.Args[2:]
			for _, i := range counters {
				carried = b.Inline(loop.Body(), slices.Concat([]*ir.Value{i}, carried)...)
			}
			return carried
		}
		switch full := b.Lt(counters[n-1], hi); {
		case full.IsInt(1):
			return copies()
		case jams && paddable(scope, loop):
			j.pad(counters, scope.At(b.Block).Proves(depend.Below(nil, scope.Trips(loop))))
			return nil
		default:
			return b.If(full, copies, func() []*ir.Value { b.Block.Append(loop); return loop.Results })
		}
	})
	for _, inner := range j.doubtful {
		s.reconsider(inner)
	}
}

// jammable reports whether loop has inner loops, and may run its iterations through them together.
func jammable(scope *depend.Scope, loop *ir.Op) bool {
	inners := loopsIn(loop)
	if len(inners) == 0 || reorderable(loop) != nil {
		return false
	}
	if loop.Has(ir.Independent) {
		return true
	}
	// Otherwise it amounts to an interchange.
	inner := inners[0]
	if len(inners) > 1 || inner.Parent() != loop || inner.Code != ir.For || len(inner.Results) > 0 ||
		!rectangular(loop, inner) || companion(scope, loop, inner) != nil || againstTheGrain(scope, loop, inner) != nil {
		return false
	}
	scope.Commit()
	return true
}

// jam runs loop's iterations n at a time. Those that are left over get a loop of
// their own, for threads to share; so do all, if most threads would be idle.
func (s *scheduler) jam(loop *ir.Op, n int64) error {
	if err := s.renumberable(loop); err != nil {
		return err
	}
	if err := s.independent(loop); err != nil {
		return err
	}
	if err := checkCopies(loop, n); err != nil || loop.Body().Breaks() {
		return err
	}
	lo, hi, lanes := loop.Args[0], loop.Args[1], loop.Lanes
	var groups, start *ir.Value
	s.f.Before(loop, func(b *ir.Builder) {
		groups = depend.FloorDiv(b, b.Trips(lo, hi), n)
		if least := int64(s.machine.Threads / 4); least > 1 && !slices.ContainsFunc(loopsAround(loop), isFree) {
			groups = b.Select(b.Lt(groups, b.Int(least)), b.Int(0), groups)
		}
	})
	s.f.After(loop, func(b *ir.Builder) {
		from := b.Add(lo, b.Mul(groups, b.Int(n)))
		rest := ir.NewCloner(b).Op(loop)
		rest.Args = []*ir.Value{from, hi}
		rename(rest, loop.Name+restSuffix, nil)
	})
	s.enclose(loop, s.f.Int(ir.I64, 0), groups, func(b *ir.Builder, group *ir.Value) (from, to *ir.Value) {
		start = b.Add(lo, b.Mul(group, b.Int(n)))
		return b.Int(0), b.Int(n)
	})
	s.reindex(loop, func(b *ir.Builder, i *ir.Value) *ir.Value { return b.Add(start, i) })
	loop.Parent().Lanes = lanes
	s.unrollBy(loop, int(n))
	return nil
}
