package fields

// This file settles, while coordinates are still plain to see, which loops may
// run in any order. Later the addresses come from tables, and tell dependence
// analysis nothing.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// A usage is the unbound operations on one field within a loop.
type usage []*ir.Op

func (u usage) has(names ...string) bool {
	return slices.ContainsFunc(u, func(op *ir.Op) bool { return slices.Contains(names, op.Name) })
}

func (b *binder) usages(loop *ir.Op) (list []usage) {
	for op := range loop.Nested() {
		if !isUnbound(op) || isVisit(op) && op.Parent() == loop {
			continue
		}
		if i := slices.IndexFunc(list, func(u usage) bool { return b.fieldOf(u[0]) == b.fieldOf(op) }); i >= 0 {
			list[i] = append(list[i], op)
		} else {
			list = append(list, usage{op})
		}
	}
	return list
}

func (b *binder) findOrder() {
	b.queued, b.aliases = map[*ir.Op]bool{}, alias.Analyze(b.f)
	for loop := range b.f.Body.All() {
		if loop.Code != ir.For {
			continue
		}
		usages := b.usages(loop)
		for _, u := range usages {
			if why := b.obstacle(loop, u); why != "" {
				keepInOrder(b.f, loop, "%s %s", nameOf(b.fieldOf(u[0])), why)
			}
		}
		if !loop.Has(ir.Parallel) && !b.hasDirective("grad") && b.isWorthProving(loop, usages) {
			loop.Flags |= ir.Parallel | ir.Derived
		}
	}
	for loop := range b.f.Body.All() {
		if loop.Has(ir.Parallel) && !isWithinPromise(loop) {
			b.markUnordered(loop)
		}
	}
}

func (b *binder) hasDirective(name string) bool {
	return slices.ContainsFunc(b.f.Directives, func(d ir.Directive) bool { return d.Name == name })
}

// isPromised reports whether a loop is marked //weft:parallel, or is known to be as good.
func isPromised(loop *ir.Op) bool { return loop.Has(ir.Parallel) }

func isWithinPromise(op *ir.Op) bool { return slices.ContainsFunc(op.Block.Loops(nil), isPromised) }

// obstacle says how a loop's iterations depend on each other in a way that
// //weft:parallel does not deny, as it comes from the layout or the call.
func (b *binder) obstacle(loop *ir.Op, u usage) string {
	plan := b.fieldOf(u[0]).Layout
	switch {
	case !slices.ContainsFunc(u, changes):
	case u.has(layout.Clear, layout.Visit):
		return "changes, and is also cleared or visited"
	case slices.ContainsFunc(u, func(op *ir.Op) bool { return !sameName(op, u[0]) }) && !b.isPrivate(loop, u, plan.Rank):
		return "is written, and also used under another name"
	case plan.Activity == layout.Dynamic:
		if !u.has(layout.Length, layout.Active, layout.Deactivate) || b.isPrivate(loop, u, plan.Rank-1) {
			break
		}
		if !b.queued[u[0]] && !b.mayQueue(loop, u) {
			return "has lists that several iterations may lengthen or shorten"
		}
		for _, op := range u {
			b.queued[op] = true
		}
	case plan.Activity == layout.Dense || plan.Unit == 1:
	case u.has(layout.Active):
		return "has blocks of several cells, and whether one is active depends on the order"
	}
	return ""
}

// maySum reports whether a loop may add up floats, in a variable or in memory.
// The shape of its nest then decides the bits, and must not depend on the machine.
func (b *binder) maySum(loop *ir.Op) bool {
	isFloat := func(v *ir.Value) bool { return v.Type.IsFloat() }
	for _, u := range b.usages(loop) {
		if u.has(layout.At) && slices.ContainsFunc(u, func(op *ir.Op) bool {
			return op.Name == layout.Set && !op.Has(ir.Unordered) && slices.ContainsFunc(scalarsOf(op), isFloat)
		}) {
			return true
		}
	}
	var loaded, stored []*ir.Value
	for op := range loop.Nested() {
		if op.Code == ir.Load && isFloat(op.Result()) {
			loaded = append(loaded, op.Args[0])
		} else if op.Code == ir.Store && isFloat(op.Stored()) && (!op.Args[0].Is(ir.Alloc) || !loop.Defines(op.Args[0])) {
			stored = append(stored, op.Args[0])
		}
	}
	return slices.ContainsFunc(loop.Results, isFloat) || slices.ContainsFunc(stored, func(p *ir.Value) bool {
		return slices.ContainsFunc(loaded, func(q *ir.Value) bool { return b.aliases.MayAlias(p, q) })
	})
}

// needsTurns reports whether a parallel loop would number its operations on a field in the order of the source.
func (b *binder) needsTurns(u usage) bool {
	plan := b.fieldOf(u[0]).Layout
	return b.queued[u[0]] || plan.Activity != layout.Dense && plan.Unit > 1 && u.has(layout.Deactivate) && u.has(layout.Set, layout.Activate)
}

// isPrivate reports whether each iteration of loop has its own first so many
// coordinates, which all the operations share.
func (b *binder) isPrivate(loop *ir.Op, u usage, axes int) bool {
	if u.has(layout.Clear, layout.Visit) {
		return false
	}
	x := coordinatesOf(u[0])[:axes]
	if slices.ContainsFunc(u, func(op *ir.Op) bool { return !b.areEqual(coordinatesOf(op)[:axes], x) }) {
		return false
	}
	counters := []*ir.Value{loop.Index()}
	if visit := visitOf(loop); visit != nil {
		counters = visit.Results
	}
	return !slices.ContainsFunc(counters, func(counter *ir.Value) bool {
		return !slices.ContainsFunc(x, func(v *ir.Value) bool {
			step, rest, linear := b.polys.Of(v).Linear(counter)
			n, constant := step.Int()
			return linear && constant && n != 0 && max(n, -n) < 1<<16 && !rest.Mentions(loop.Defines)
		})
	})
}

func (b *binder) areEqual(x, y []*ir.Value) bool {
	return slices.EqualFunc(x, y, func(v, w *ir.Value) bool { return b.polys.Of(v).Equal(b.polys.Of(w)) })
}

// isWorthProving reports whether an unmarked loop writes nothing but cells of
// its own iterations, in a layout where only this file can see that.
func (b *binder) isWorthProving(loop *ir.Op, usages []usage) (worth bool) {
	if len(loop.Results) > 0 || loop.Effects()&ir.Jumps != 0 || loop.Contains((*ir.Op).IsWrite) {
		return false
	}
	for _, u := range usages {
		plan := b.fieldOf(u[0]).Layout
		if !slices.ContainsFunc(u, changes) {
			continue
		}
		if b.needsTurns(u) || b.obstacle(loop, u) != "" || !b.isPrivate(loop, u, plan.Rank) {
			return false
		}
		worth = worth || !plan.IsPlain()
	}
	return worth
}

// markUnordered flags the operations on each field whose cells belong to single
// iterations of all the Parallel loops in a nest.
func (b *binder) markUnordered(nest *ir.Op) {
	for _, u := range b.usages(nest) {
		rank := b.fieldOf(u[0]).Layout.Rank
		shared := func(loop *ir.Op) bool { return isPromised(loop) && !b.isPrivate(loop, u, rank) }
		if !slices.ContainsFunc(within(nest), func(loop *ir.Op) bool {
			return shared(loop) && slices.ContainsFunc(u, func(op *ir.Op) bool { return loop.Encloses(op.Block) })
		}) {
			for _, op := range u {
				op.Flags |= ir.Unordered
			}
		}
	}
}
