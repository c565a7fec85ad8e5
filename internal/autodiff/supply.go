package autodiff

// This file gives gathers the values of the nest that they have left. Most are
// computed again. The nest stashes the others in arrays: those that cannot be,
// and those that a gather would compute over and over in a long inner loop.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

type supply struct {
	*depend.Scope
	*gatherer
	nest *ir.Op

	rare    map[*ir.Op]bool // by piece of an update: whether few iterations take it
	lost    map[*ir.Value]int
	clears  map[*ir.Op]*ir.Op // by load: the store that then zeroes its cell
	delayed []*ir.Op          // those of them that wait for the gathers
	stashes []*stash
}

// A point is the values of the old nest's variables at some place in a new one.
type point map[*ir.Value]*ir.Value

// of returns what stands for v.
func (at point) of(v *ir.Value) *ir.Value { return cmp.Or(at[v], v) }

// newSupply first brings the nest's updates into a shape that can be gathered.
func (g *gatherer) newSupply(nest *ir.Op) *supply {
	s := &supply{
		Scope: g.dependences.Within(nest), gatherer: g, nest: nest,
		rare: map[*ir.Op]bool{}, lost: map[*ir.Value]int{}, clears: map[*ir.Op]*ir.Op{},
	}
	for _, reshape := range []func() bool{s.splitQuotients, s.carrySums, s.splitPieces} {
		if len(s.Accesses) <= maxAccesses && reshape() {
			s.Scope = g.dependences.Within(nest)
		}
	}
	return s
}

// isInner reports whether the nest lies in another.
func (s *supply) isInner() bool {
	return slices.ContainsFunc(s.nest.Block.Loops(nil), func(loop *ir.Op) bool { return s.independent[loop] })
}

// loopsOf lists the loops of the nest that hold b, outermost first.
func (s *supply) loopsOf(b *ir.Block) []*ir.Op { return b.Loops(s.nest.Block) }

// isLost reports whether v cannot be computed again after the nest.
func (s *supply) isLost(v *ir.Value) bool { return s.lostAt(v) > 0 }

// lostAt returns how many of the nest's loops lie around the innermost source of v that cannot be repeated.
func (s *supply) lostAt(v *ir.Value) int {
	if !s.nest.Defines(v) || depend.IsCounter(v) {
		return 0
	}
	depth, known := s.lost[v]
	if !known {
		if depth = len(s.loopsOf(v.Block())); s.canRepeat(v.Def) {
			depth = slices.Max(append(mapped(v.Def.Inputs(), s.lostAt), 0))
		}
		s.lost[v] = depth
	}
	return depth
}

// canRepeat reports whether op, given its operands, does the same after the nest.
func (s *supply) canRepeat(op *ir.Op) bool {
	switch {
	case op == nil || slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return v.Type == ir.Ptr && s.isLost(v) }):
		return false
	case op.Code == ir.If:
		return !slices.ContainsFunc(slices.Concat(op.Regions[0].Ops, op.Regions[1].Ops), func(inner *ir.Op) bool {
			return inner.Code != ir.Yield && !s.canRepeat(inner)
		})
	case op.Code == ir.Load:
		return s.Find(s.Where((*depend.Access).Writes), s.In(op), func(p *depend.Pair) bool {
			return !s.isClearing(p.A, p.B) && p.Possible()
		}) == nil
	}
	return op.IsPure()
}

// isClearing spots the reverse of a store, which reads a cell of its own and then
// zeroes it, if the zeroing can wait until after the nest.
func (s *supply) isClearing(store, load *depend.Access) bool {
	op := store.Op
	if op.Code != ir.Store || !op.Stored().IsConst() || op.Block != load.Op.Block || store.Size != load.Size || !s.SameCell(store, load) ||
		op.Position() < load.Op.Position() || s.guardsOf(op) != nil ||
		slices.ContainsFunc(s.loopsOf(op.Block), func(loop *ir.Op) bool { return !s.independent[loop] }) ||
		s.nest.Defines(store.Base) || store.Offset.Mentions(func(v *ir.Value) bool { return s.nest.Defines(v) && !depend.IsCounter(v) }) {
		return false
	}
	others := s.Where(func(a *depend.Access) bool { return a.Op != op && a.Op != load.Op })
	if s.isLost(op.Args[1]) || s.Find([]*depend.Access{store}, others, possible) != nil {
		return false
	}
	s.clears[load.Op] = op
	return true
}

// provide arranges for values that are needed within some loops of the nest.
func (s *supply) provide(values []*ir.Value, loops []*ir.Op, seen map[*ir.Value]bool) {
	for _, v := range values {
		if seen[v] || !s.nest.Defines(v) || depend.IsCounter(v) || s.stashOf(v) != nil {
			continue
		}
		seen[v] = true
		depth := len(s.loopsOf(v.Block()))
		inner := loops[depth:]
		repeated := v.Type.IsFloat() && !v.Is(ir.Load) && (slices.ContainsFunc(inner, isLong) || len(inner) > 0 && s.isCostly(v, map[*ir.Value]bool{}))
		if v.Type != ir.Ptr && (repeated || len(inner) > 0 && s.lostAt(v) == depth || !s.canRepeat(v.Def)) {
			s.stash(v)
			continue
		}
		for _, op := range append(slices.Collect(v.Def.Nested()), v.Def) {
			if store := s.clears[op]; store != nil && !slices.Contains(s.delayed, store) {
				s.delayed = append(s.delayed, store)
			}
		}
		s.provide(v.Def.Inputs(), loops, seen)
	}
}

// isCostly reports whether computing v again takes a math function.
func (s *supply) isCostly(v *ir.Value, seen map[*ir.Value]bool) bool {
	if seen[v] || !s.nest.Defines(v) || v.Def == nil || !v.Def.IsPure() {
		return false
	}
	seen[v] = true
	return v.Is(ir.Math) && v.Def.Name != ir.Linearized || slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return s.isCostly(arg, seen) })
}

// value emits what gives v at a point.
func (s *supply) value(b *ir.Builder, v *ir.Value, at point) *ir.Value {
	if !s.nest.Defines(v) {
		return v
	}
	if at[v] != nil {
		return at[v]
	}
	op, results := v.Def, []*ir.Value{v}
	if st := s.stashOf(v); st != nil {
		op = st.load.Def
	} else {
		results = op.Results
	}
	cloner := ir.NewCloner(b)
	for _, operand := range op.Inputs() {
		cloner.Bind([]*ir.Value{operand}, s.value(b, operand, at))
	}
	for i, result := range cloner.Op(op).Results {
		at[results[i]] = result
	}
	return at[v]
}

// repeat emits an access again at a point.
func (s *supply) repeat(b *ir.Builder, op *ir.Op, at point) {
	emitLike(b, op, mapped(op.Args, func(arg *ir.Value) *ir.Value { return s.value(b, arg, at) })...)
}

// clearLater moves the delayed stores to nests of their own, and returns those.
func (s *supply) clearLater(b *ir.Builder) []*ir.Op {
	defer remove(s.delayed)
	return mapped(s.delayed, func(store *ir.Op) *ir.Op {
		within(b, s.loopsOf(store.Block), point{}, func(at point) { s.repeat(b, store, at) })
		return b.Block.Terminator()
	})
}

// within emits rectangular loops of a nest again.
func within(b *ir.Builder, loops []*ir.Op, at point, body func(point)) {
	if len(loops) == 0 {
		body(at)
		return
	}
	copied := b.Each(loops[0].Args[0], loops[0].Args[1], func(i *ir.Value) {
		at[loops[0].Index()] = i
		within(b, loops[1:], at, body)
	})
	copied.Name, copied.Flags = loops[0].Name, loops[0].Flags
}
