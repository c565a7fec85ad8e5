package patterns

// This file emits a Reduce, and the parts that a Scan shares with it.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A product is the monoids of all of a loop's chains, side by side.
type product struct {
	*loop
	chains   []*chain
	monoids  []monoid
	identity state
	initial  state // of the variables that the source has
}

// product adds the shadows that the chains need to the loop.
func (l *loop) product(chains []*chain, s setting) product {
	p := product{loop: l, chains: chains, initial: slices.Clone(l.initial())}
	for _, c := range chains {
		p.monoids = append(p.monoids, c.monoid(s))
	}
	p.identity = make(state, len(l.Results))
	for _, m := range p.monoids {
		ir.Place(p.identity, m.slots, m.identity)
	}
	return p
}

// emit starts a Reduce or Scan over the loop's range.
func (p product) emit(b *ir.Builder, code ir.Code, states ...state) *ir.Op {
	op := b.Emit(code, ir.Types(p.identity), slices.Concat(p.Args[:2], slices.Concat(states...))...)
	op.Imm, op.Flags, op.Name, op.Lanes = 1, p.Flags, p.Name, p.Lanes
	if slices.ContainsFunc(p.monoids, func(m monoid) bool { return m.ordered }) {
		op.Flags |= ir.Ordered
	} else if !slices.ContainsFunc(p.chains, (*chain).rounds) {
		op.Flags |= ir.Exact
	}
	for i, v := range op.Results {
		v.Name = p.params()[i].Name
	}
	return op
}

// addCombiner gives op its region for ⊕.
func (p product) addCombiner(b *ir.Builder, op *ir.Op) {
	n := len(p.identity)
	b.Region(op, slices.Repeat(ir.Types(p.identity), 2), func(params state) state {
		combined := make(state, n)
		for _, m := range p.monoids {
			ir.Place(combined, m.slots, m.combine(b, ir.Pick(params[:n], m.slots), ir.Pick(params[n:], m.slots)))
		}
		return combined
	})
}

// finish emits the variables of chain i, given a partial result of the loop.
func (p product) finish(b *ir.Builder, i int, partial state) state {
	return p.monoids[i].finisher()(b, ir.Pick(p.initial, p.chains[i].slots), ir.Pick(partial, p.monoids[i].slots))
}

// reduce replaces a loop whose variables nothing else reads.
func (r *recognizer) reduce(b *ir.Builder, l *loop, chains []*chain) state {
	var serial *ir.Op
	s := once
	if l.writes == nil && slices.ContainsFunc(chains, func(c *chain) bool { return c.step.kind == selection }) {
		serial, s = detachedCopy(l), repeatable
	}
	p := l.product(chains, s)
	op := p.emit(b, ir.Reduce, p.identity)
	op.AddRegion(l.Body())
	p.addCombiner(b, op)

	results := make(state, len(p.initial))
	doubt, doubtful := b.Func.Bool(false), []int(nil)
	for i, c := range chains {
		ir.Place(results, c.slots, p.finish(b, i, op.Results))
		if m := p.monoids[i]; m.doubt != nil {
			doubt = b.Or(doubt, m.doubt(b, ir.Pick(p.initial, c.slots), ir.Pick(op.Results, m.slots)))
			doubtful = append(doubtful, c.slots...)
		}
	}
	if doubtful != nil {
		ir.Place(results, doubtful, b.Rarely(doubt,
			func() state { return ir.Pick(r.serialCopy(b, serial), doubtful) },
			func() state { return ir.Pick(results, doubtful) }))
	}
	return results
}

// detachedCopy returns a copy of l that is in no function's body.
func detachedCopy(l *loop) *ir.Op {
	return ir.NewCloner(&ir.Builder{Func: l.f, Block: &ir.Block{}}).Op(l.Op)
}

// withoutConstants emits the loop less some variables that keep their initial values.
func (l *loop) withoutConstants(b *ir.Builder, slots []int) state {
	values := ir.Pick(l.initial(), slots)
	return l.without(b, slots, values, func(*ir.Value) { l.Body().Replace(ir.Pick(l.params(), slots), values...) })
}

// without emits the loop less some variables, whose results are known. Enter
// runs at the top of the body, and must replace their parameters.
func (l *loop) without(b *ir.Builder, slots []int, known state, enter func(i *ir.Value)) state {
	var others []int
	for slot := range l.Results {
		if !slices.Contains(slots, slot) {
			others = append(others, slot)
		}
	}
	rest := b.For(l.Args[0], l.Args[1], ir.Pick(l.initial(), others), func(i *ir.Value, carried state) state {
		enter(i)
		params := slices.Clone(l.params())
		ir.Place(params, others, carried)
		for k, v := range append(state{i}, params...) {
			v.Name = l.Body().Params[k].Name
		}
		return ir.Pick(b.Inline(l.Body(), append(state{i}, params...)...), others)
	})
	rest.Flags, rest.Name, rest.Lanes = l.Flags, l.Name, l.Lanes
	results := make(state, len(l.Results))
	ir.Place(results, others, rest.Results)
	ir.Place(results, slots, known)
	return results
}
