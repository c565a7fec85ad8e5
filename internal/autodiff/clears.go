package autodiff

// This file lets a stencil's gather do the zeroing that comes before it. Two arrays
// that take turns in a time loop are then each read once and written once in a step:
//
//	clear(da); for c { da[c] += the terms }  =>  for c { da[c] = the terms }

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A layer is a nest whose innermost body writes one cell for each point of a box.
type layer struct {
	loops  []*ir.Op
	write  *ir.Op
	offset poly.Poly
	lo, hi []poly.Poly
}

func newLayer(scope *depend.Scope, nest, write *ir.Op) layer {
	l := layer{loops: write.Block.Loops(nest.Block), write: write, offset: scope.Poly(write.Args[1])}
	for _, loop := range l.loops {
		l.lo, l.hi = append(l.lo, scope.Poly(loop.Args[0])), append(l.hi, scope.Poly(loop.Args[1]))
	}
	return l
}

// A stencilNest is a gather that stencil has emitted.
type stencilNest struct {
	branch *ir.Op // between the border and the interior
	inner  []interval
}

// mergeClears merges each of the nests that only zero into the next stencil that adds to the array, if it can.
func mergeClears(f *ir.Func, zeroings []*ir.Op, stencils map[*ir.Op]stencilNest) {
	if len(stencils) == 0 {
		return
	}
	dependences, aliases := depend.Analyze(f, false), alias.Analyze(f)
	for _, zeroing := range zeroings {
		store := accessesIn(zeroing, func(op *ir.Op) bool { return op.Code == ir.Store })[0]
		touches := func(op *ir.Op) bool { return aliases.MayAlias(op.Args[0], store.Args[0]) }
		next, wraps := nextToTouch(zeroing, touches)
		stencil, ok := stencils[next]
		if !ok {
			continue
		}
		scope := dependences.Within(zeroing, next)
		updates := accessesIn(next, touches)
		if len(updates) != 2 || updates[1].Code != ir.Update || updates[1].Block != stencil.branch.Regions[1] ||
			updates[1].Args[0] != store.Args[0] || updates[1].AccessType() != store.AccessType() {
			continue
		}
		zeroed, added := newLayer(scope, zeroing, store), newLayer(scope, next, updates[1])
		shifts := zeroed.shiftsTo(added)
		if shifts == nil || wraps && !zeroed.isFixedIn(zeroing.Parent()) {
			continue
		}
		switch _, startsNear := zeroed.lo[0].Sub(added.lo[0]).Int(); {
		case zeroed.liesBetween(scope, shifts, stencil.inner, added):
		case len(shifts) == 1 && startsNear: // in a plane, wider rows could overlap
			stencil.fit(f, zeroed, added.loops[0], shifts[0])
		default:
			continue
		}
		stencil.absorb(f, zeroed, added, shifts, wraps)
		if zeroing.Remove(); wraps {
			time := zeroing.Parent()
			f.After(time, func(b *ir.Builder) { b.When(b.Lt(time.Args[0], time.Args[1]), func() { zeroed.emit(b, nil) }) })
		}
	}
}

// accessesIn lists those that match, of op or within it.
func accessesIn(op *ir.Op, matches func(*ir.Op) bool) []*ir.Op {
	return (&ir.Block{Ops: []*ir.Op{op}}).Find(func(op *ir.Op) bool { return op.IsAccess() && matches(op) })
}

// nextToTouch returns the next operation of op's block with such an access, which may be in the loop's next iteration.
func nextToTouch(op *ir.Op, touches func(*ir.Op) bool) (next *ir.Op, wraps bool) {
	ops, at := op.Block.Ops, op.Position()
	has := func(op *ir.Op) bool { return len(accessesIn(op, touches)) > 0 }
	if i := slices.IndexFunc(ops[at+1:], has); i >= 0 {
		return ops[at+1+i], false
	}
	if i := slices.IndexFunc(ops[:at], has); i >= 0 && op.Parent() != nil && op.Parent().Code == ir.For && !op.Parent().Has(ir.Parallel) {
		return ops[i], true
	}
	return nil, false
}

// shiftsTo returns how far the point of another layer is from that of l which has the same cell, or nil.
func (l layer) shiftsTo(other layer) (shifts []int64) {
	if len(l.loops) != len(other.loops) {
		return nil
	}
	own, theirs := l.offset, other.offset
	var strides []poly.Poly
	for k, loop := range l.loops {
		var stride, like poly.Poly
		stride, own, _ = own.Linear(loop.Index())
		if like, theirs, _ = theirs.Linear(other.loops[k].Index()); len(stride) == 0 || !stride.Equal(like) {
			return nil
		}
		strides = append(strides, stride)
	}
	distance := own.Sub(theirs)
	for _, stride := range strides {
		var n int64
		n, distance = steps(distance, stride)
		shifts = append(shifts, n)
	}
	if len(distance) > 0 {
		return nil
	}
	return shifts
}

// liesBetween reports whether l, shifted, covers the interior of a stencil and is covered by the whole.
func (l layer) liesBetween(scope *depend.Scope, shifts []int64, inner []interval, whole layer) bool {
	for k, shift := range shifts {
		lo, hi := l.lo[k].Add(poly.Const(shift)), l.hi[k].Add(poly.Const(shift))
		for _, gap := range []poly.Poly{lo.Sub(whole.lo[k]), scope.Poly(inner[k].lo).Sub(lo), hi.Sub(scope.Poly(inner[k].hi)), whole.hi[k].Sub(hi)} {
			if n, ok := gap.Int(); !ok || n < 0 {
				return false
			}
		}
	}
	return true
}

// isFixedIn reports whether l writes the same cells in each iteration of a loop.
func (l layer) isFixedIn(loop *ir.Op) bool {
	varies := func(v *ir.Value) bool { return loop.Defines(v) && !slices.Contains(l.loops, depend.CountedBy(v)) }
	return !loop.Defines(l.write.Args[0]) && !slices.Concat(slices.Concat(l.lo...), slices.Concat(l.hi...), l.offset).Mentions(varies)
}

// emit emits the layer again, from the given point of its outer loops on.
func (l layer) emit(b *ir.Builder, point []*ir.Value) {
	k := len(point)
	if k == len(l.loops) {
		l.emitAt(b, point)
		return
	}
	loop := b.Each(l.lo[k].Emit(b), l.hi[k].Emit(b), func(i *ir.Value) { l.emit(b, append(point, i)) })
	loop.Name, loop.Flags = l.loops[k].Name, l.loops[k].Flags
}

func (l layer) emitAt(b *ir.Builder, point []*ir.Value) {
	offset := l.offset.Substitute(func(v *ir.Value) poly.Poly {
		if k := slices.Index(l.loops, depend.CountedBy(v)); k >= 0 {
			return poly.Atom(point[k])
		}
		return poly.Atom(v)
	})
	emitLike(b, l.write, l.write.Args[0], offset.Emit(b), l.write.Stored())
}

// fit widens a stencil of one loop to the cells of a layer, and narrows its interior to those.
func (s stencilNest) fit(f *ir.Func, l layer, loop *ir.Op, shift int64) {
	var cells interval
	f.Before(loop, func(b *ir.Builder) {
		cells = interval{b.WithInt(ir.Add, l.lo[0].Emit(b), shift), b.WithInt(ir.Add, l.hi[0].Emit(b), shift)}
		loop.Args[0], loop.Args[1] = b.Min(loop.Args[0], cells.lo), b.Max(loop.Args[1], cells.hi)
	})
	f.Before(s.branch, func(b *ir.Builder) {
		s.branch.Args[0] = b.Not(b.And(s.inner[0].holds(b, loop.Index()), cells.holds(b, loop.Index())))
	})
}

// absorb has the stencil zero the cells first. If the zeroing was in the
// iteration before, there is none in the first.
func (s stencilNest) absorb(f *ir.Func, zeroed, added layer, shifts []int64, wraps bool) {
	pending, nest := f.Bool(true), added.loops[0]
	if wraps {
		f.Before(nest, func(b *ir.Builder) { pending = b.Lt(nest.Parent().Args[0], nest.Parent().Index()) })
	}
	f.InsertAt(s.branch.Regions[0], 0, func(b *ir.Builder) {
		inside, point := pending, []*ir.Value(nil)
		for k, loop := range added.loops {
			point = append(point, b.WithInt(ir.Add, loop.Index(), -shifts[k]))
			inside = b.And(inside, interval{zeroed.lo[k].Emit(b), zeroed.hi[k].Emit(b)}.holds(b, point[k]))
		}
		b.When(inside, func() { zeroed.emitAt(b, point) })
	})
	update := added.write
	f.After(update, func(b *ir.Builder) {
		old := provided(b, b.Not(pending), []*ir.Value{zeroed.write.Stored()}, func() []*ir.Value {
			load := b.Load(update.AccessType(), update.Args[0], update.Args[1])
			describe(load.Def, update.Name, update)
			return []*ir.Value{load}
		})
		emitLike(b, zeroed.write, update.Args[0], update.Args[1], sum(b, old[0], update.Stored()))
	})
	update.Remove()
}
