package schedule

// This file serves rows that lie end to end, as those of a sparse matrix do.
// What they look up through an index is read for all of them in one run, which
// has no short tails, and no mispredicted ends to hold up its cache misses:
//
//	for i { for p in at[i]..at[i+1] { x[col[p]] } }
//	=>  for p in at[first]..at[end] { t[p] = x[col[p]] }; for i { for p in at[i]..at[i+1] { t[p] } }
//
// The run reads only what some row would. If a row ends before it starts, or
// they hold too much for the array, the loop runs as it was.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	maxGathered  = 4096 // elements; of the widest, they fill a frame's array
	gatheredRows = 48   // up to twice as many make a strip
)

// A lookup is a load whose address comes from a run of indices alone.
type lookup struct {
	rows, load, index *ir.Op
	checks            []*ir.Op  // on the index
	limits            []*ir.Op  // the checks of its place, against lengths that do not change
	place, start, end poly.Poly // of the index in its slice, and of those of its row
}

// gatherRows takes a reduction over rows of uneven length. Fast gathers do better within the rows.
func (s *scheduler) gatherRows(c *core) {
	rows := c.leaf.Parent()
	if s.machine.FastGather || len(c.loops) < 2 || !isFree(rows) || isShort(rows) || c.leaf.Code != ir.Reduce || rectangular(rows, c.leaf) {
		return
	}
	scope := s.deps.Within(rows)
	loads := slices.DeleteFunc(slices.Clone(c.accesses), func(op *ir.Op) bool { return findLookup(scope, rows, op) == nil })
	if len(loads) == 1 && s.attempt(rows, func() bool {
		return s.issue(c.store, "strips", rows, gatheredRows) && s.issue(c.store, "gather", sliceName(loads[0]), rows)
	}) {
		s.manual[sliceName(c.store)] = true
	}
}

func (s *scheduler) gather(o operands) error {
	rows := o.loops[0]
	if err := s.independent(rows); err != nil {
		return err
	}
	scope := s.deps.Within(rows)
	for _, a := range scope.Accesses {
		if l := findLookup(scope, rows, a.Op); l != nil && sliceName(a.Op) == o.slice {
			s.gatherFor(l)
			return nil
		}
	}
	return fmt.Errorf("the iterations of loop %s do not read %s through runs of indices that lie end to end", rows.Name, o.slice)
}

// findLookup returns nil unless load is one, in every iteration of a loop directly within rows.
func findLookup(scope *depend.Scope, rows, load *ir.Op) *lookup {
	inner, steady := load.Parent(), rereadable(scope)
	if rows.Code != ir.For || load.Code != ir.Load || inner.Parent() != rows || load.Block != inner.Body() || !inner.Code.IsCounted() ||
		inner.Effects()&ir.Jumps != 0 || !steady(load) || load.AccessType() == ir.Ptr || rows.Defines(load.Args[0]) {
		return nil
	}
	for _, index := range inner.Body().Ops[:load.Position()] {
		l := &lookup{rows: rows, load: load, index: index}
		if index.Code == ir.Load && steady(index) && l.needsOnlyIndex(load.Args[1]) && l.findRun(scope) && l.findChecks(scope) {
			return l
		}
	}
	return nil
}

func (l *lookup) needsOnlyIndex(v *ir.Value) bool {
	return madeOf(l.rows, v, func(v *ir.Value) bool { return v.Def == l.index }, (*ir.Op).IsPure)
}

// findRun reports whether each row's indices are adjacent, and start where the last row's end.
func (l *lookup) findRun(scope *depend.Scope) bool {
	inner, base := l.index.Parent(), l.index.Args[0]
	place, whole := scope.Poly(l.index.Args[1]).Div(int64(l.index.AccessType().Size()))
	step, rest, _ := place.Linear(inner.Index())
	l.place, l.start, l.end = place, rest.Add(scope.Poly(inner.Args[0])), rest.Add(scope.Poly(inner.Args[1]))
	start, _ := l.start.Partition(l.rows.Defines)
	end, _ := l.end.Partition(l.rows.Defines)
	if !whole || !step.Equal(one) || len(start) != 1 || len(end) != 1 || !alias.IsArgument(base) || !base.HasBuffer() || l.rows.Defines(base) {
		return false
	}
	first, next := start[0].Atoms[0], end[0].Atoms[0]
	return start.Equal(poly.Atom(first)) && scope.Trips(inner).Equal(poly.Atom(next).Sub(start)) && l.follows(scope, first, next)
}

// follows reports whether next is what first is in the following row, and both may be read early.
func (l *lookup) follows(scope *depend.Scope, first, next *ir.Value) bool {
	if first.Is(ir.Convert) && next.Is(ir.Convert) {
		first, next = first.Arg(0), next.Arg(0)
	}
	early := func(v *ir.Value) bool {
		return v.Is(ir.Load) && v.Block() == l.rows.Body() && !slices.ContainsFunc(v.Block().Ops[:v.Def.Position()], mayFault) &&
			madeOf(l.rows, v, depend.IsCounter, rereadable(scope))
	}
	if !early(first) || !early(next) || first.Arg(0) != next.Arg(0) || first.Type != next.Type || l.rows.Defines(first.Arg(0)) {
		return false
	}
	step, rest, linear := scope.Poly(first.Arg(1)).Linear(l.rows.Index())
	return linear && !step.Mentions(l.rows.Defines) && !rest.Mentions(l.rows.Defines) && scope.Poly(next.Arg(1)).Sub(scope.Poly(first.Arg(1))).Equal(step)
}

// findChecks reports whether all that keeps the load in bounds can go with it.
func (l *lookup) findChecks(scope *depend.Scope) bool {
	isOther := func(v *ir.Value) bool { return v.Def == nil }
	ignoresIndex := func(v *ir.Value) bool {
		return madeOf(l.rows, v, isOther, func(op *ir.Op) bool { return op != l.index && op.Regions == nil })
	}
	for _, op := range l.load.Block.Ops[:l.load.Position()] {
		switch {
		case op.IsCheck() && allOf(op.Args, l.needsOnlyIndex):
			l.checks = append(l.checks, op)
		case op.Code == ir.Bounds && scope.Poly(op.Args[0]).Equal(l.place) && !l.rows.Defines(op.Args[1]):
			l.limits = append(l.limits, op)
		case mayFault(op) && (!op.IsCheck() || !allOf(op.Args, ignoresIndex)):
			return false
		}
	}
	return l.checks != nil
}

func allOf(values []*ir.Value, test func(*ir.Value) bool) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return !test(v) })
}

// edge emits l.start or l.end for a row.
func (l *lookup) edge(b *ir.Builder, p poly.Poly, row *ir.Value) *ir.Value {
	copies := ir.NewCloner(b)
	copies.Bind(l.rows.Body().Params, row)
	return p.Substitute(func(v *ir.Value) poly.Poly { return poly.Atom(recompute(copies, l.rows, v)) }).Emit(b)
}

func (s *scheduler) gatherFor(l *lookup) {
	rows, size := l.rows, int64(l.load.AccessType().Size())
	var array, from, to *ir.Value
	gathered := func(b *ir.Builder) []*ir.Value {
		array = b.Alloc(sliceName(l.load)+"_gathered", size, b.Int(maxGathered*size), ir.Uninitialized)
		l.fill(b, array, from, to)
		b.Block.Append(rows)
		return nil
	}
	s.replace(rows, func(b *ir.Builder) []*ir.Value {
		b.When(b.Lt(rows.Args[0], rows.Args[1]), func() {
			from, to = l.edge(b, l.start, rows.Args[0]), l.edge(b, l.end, b.WithInt(ir.Sub, rows.Args[1], 1))
			b.If(l.fits(b, from, to), func() []*ir.Value { return gathered(b) }, func() []*ir.Value {
				rename(ir.NewCloner(b).Op(rows), rows.Name+restSuffix, nil)
				return nil
			})
		})
		return nil
	})
	s.f.Before(l.load, func(b *ir.Builder) {
		l.load.Args = []*ir.Value{array, l.place.Sub(poly.Atom(from)).Scale(size).Emit(b)}
	})
	for _, check := range slices.Concat(l.checks, l.limits) {
		check.Remove()
	}
}

// fits emits whether the rows' indices are just those from one place to another, and not too many.
func (l *lookup) fits(b *ir.Builder, from, to *ir.Value) *ir.Value {
	ascends := b.Scope([]ir.Type{ir.Bool}, func(scope *ir.Op) []*ir.Value {
		test := b.Each(l.rows.Args[0], l.rows.Args[1], func(row *ir.Value) {
			b.When(b.Lt(l.edge(b, l.end, row), l.edge(b, l.start, row)), func() { b.Break(scope, b.Func.Bool(false)) })
		})
		test.Name, test.Lanes = l.rows.Name+"_test", ir.ReduceLanes/4
		return []*ir.Value{b.Func.Bool(true)}
	}).Result()
	length := depend.FloorDiv(b, b.Extent(l.index.Args[0]), int64(l.index.AccessType().Size()))
	for _, limit := range l.limits {
		length = b.Min(length, limit.Args[1])
	}
	return b.And(b.And(ascends, b.And(b.Le(b.Int(0), from), b.Le(to, length))), b.Le(b.Sub(to, from), b.Int(maxGathered)))
}

// fill emits the run that reads into array.
func (l *lookup) fill(b *ir.Builder, array, from, to *ir.Value) {
	t := l.index.AccessType()
	run := b.Each(b.Int(0), b.Sub(to, from), func(k *ir.Value) {
		copies := ir.NewCloner(b)
		copies.Bind(l.index.Results, b.Load(t, l.index.Args[0], b.WithInt(ir.Mul, b.Add(from, k), int64(t.Size()))))
		for _, check := range l.checks {
			for _, arg := range check.Args {
				recompute(copies, l.rows, arg)
			}
			copies.Op(check)
		}
		value := recompute(copies, l.rows, l.load.Result())
		b.Store(array, b.WithInt(ir.Mul, k, int64(value.Type.Size())), value).Name = array.Def.Buffer.Name
	})
	run.Name, run.Flags = l.rows.Name+"_gather", ir.Independent
}
