package autodiff

// This file makes the arrays in which a nest leaves values for its gathers.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A stash has a slot for each iteration of the loops that a value changes with.
type stash struct {
	value   *ir.Value
	loops   []*ir.Op
	after   *ir.Op               // if not nil, the value is a load that is copied after this loop
	margins map[*ir.Op]*ir.Value // by loop: the slots of zeros on each side
	load    *ir.Value            // reads it back; it is in no block
}

func (s *supply) stashOf(v *ir.Value) *stash {
	if i := slices.IndexFunc(s.stashes, func(st *stash) bool { return st.value == v }); i >= 0 {
		return s.stashes[i]
	}
	return nil
}

func (s *supply) stash(v *ir.Value) *stash {
	if s.stashOf(v) == nil {
		st := &stash{value: v, loops: s.loopsOf(v.Block()), margins: map[*ir.Op]*ir.Value{}}
		s.stashes = append(s.stashes, st)
	}
	return s.stashOf(v)
}

// copyAfter spares a stash the loops that read the same cells again and again,
// as a product does those of a scratch slice.
func (s *supply) copyAfter(st *stash) {
	if !st.value.Is(ir.Load) || len(st.margins) > 0 {
		return
	}
	load := s.In(st.value.Def)[0]
	for i, loop := range st.loops {
		isStill := func(l *ir.Op) bool { return !load.Offset.Mentions(func(v *ir.Value) bool { return v == l.Index() }) }
		if i == 0 || !slices.ContainsFunc(st.loops[i:], isStill) || loop.Defines(load.Base) ||
			load.Offset.Mentions(func(v *ir.Value) bool { return loop.Defines(v) && !depend.IsCounter(v) }) ||
			slices.ContainsFunc(s.guardsOf(load.Op), func(g guard) bool { return loop.Encloses(g.Block) }) ||
			slices.ContainsFunc(s.In(loop), func(a *depend.Access) bool { return a.Writes() && s.MayAlias(a.Base, load.Base) }) {
			continue
		}
		st.after, st.loops = loop, slices.Concat(st.loops[:i], slices.DeleteFunc(slices.Clone(st.loops[i:]), isStill))
		return
	}
}

func (st *stash) margin(b *ir.Builder, loop *ir.Op) *ir.Value {
	if st.margins[loop] == nil {
		return b.Int(0)
	}
	return st.margins[loop]
}

func (st *stash) widen(b *ir.Builder, loop *ir.Op, margin *ir.Value) {
	st.margins[loop] = b.Max(st.margin(b, loop), margin)
}

// fill allocates a stash at b, and has the nest store to it.
func (s *supply) fill(b *ir.Builder, st *stash) {
	s.copyAfter(st)
	size, slots := int64(st.value.Type.Size()), b.Int(1)
	var firsts, extents []*ir.Value
	for _, loop := range st.loops {
		side, margin := s.side(b, loop), st.margin(b, loop)
		firsts, extents = append(firsts, b.Sub(side.lo, margin)), append(extents, b.Add(side.trips(b), b.WithInt(ir.Mul, margin, 2)))
		slots = b.Mul(slots, extents[len(extents)-1])
	}
	offset := func(b *ir.Builder, at point) *ir.Value {
		slot := b.Int(0)
		for k, loop := range st.loops {
			slot = b.Add(b.Mul(slot, extents[k]), b.Sub(at.of(loop.Index()), firsts[k]))
		}
		return b.WithInt(ir.Mul, slot, size)
	}
	flags := ir.Uninitialized
	if len(st.margins) > 0 {
		flags = 0
	}
	array, block := b.Alloc("stash", size, b.WithInt(ir.Mul, slots, size), flags), st.value.Block()
	b.Func.InsertAt(block, len(block.Ops)-1, func(b *ir.Builder) {
		slot := offset(b, nil)
		if st.after == nil {
			b.Store(array, slot, st.value)
		}
		b.Block = &ir.Block{}
		st.load = b.Load(st.value.Type, array, slot)
	})
	if st.after != nil {
		b.Func.After(st.after, func(b *ir.Builder) {
			s.copyTo(b, st, func(at point, v *ir.Value) { b.Store(array, offset(b, at), v) })
		})
	}
}

// copyTo emits the loads of a stash that is copied afterwards, if the loops that it spares would have run.
func (s *supply) copyTo(b *ir.Builder, st *stash, store func(point, *ir.Value)) {
	load, runs := st.value.Def, b.Func.Bool(true)
	inner := load.Block.Loops(st.after.Block)
	for _, loop := range inner {
		if !slices.Contains(st.loops, loop) {
			runs = b.And(runs, b.Lt(loop.Args[0], loop.Args[1]))
		}
	}
	kept := slices.DeleteFunc(inner, func(loop *ir.Op) bool { return !slices.Contains(st.loops, loop) })
	b.When(runs, func() {
		within(b, kept, point{}, func(at point) {
			offset := s.Poly(load.Args[1]).Substitute(func(v *ir.Value) poly.Poly { return poly.Atom(at.of(v)) })
			store(at, emitLike(b, load, load.Args[0], offset.Emit(b)).Result())
		})
	})
}
