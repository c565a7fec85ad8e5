package patterns

// This file handles a loop in which something reads a running value. What an
// iteration contributes is a slice of the body, run from the identity; the body
// itself then runs with the running value handed to it.
//
// One Scan serves variables that depend on no others. Whatever does not fit in
// it moves to a loop of its own: a float reduction, which must keep its tree, or
// a scan that feeds other variables, which leaves its running values in memory.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// split takes the first step for a loop that has scans.
func (r *recognizer) split(b *ir.Builder, l *loop, chains []*chain) (results state, obstacle string) {
	first, emit := filter(chains, func(c *chain) bool { return c.inputs == nil }), (*slice).scanAhead
	if trees := filter(first, func(c *chain) bool { return !c.read && c.rounds() }); trees != nil {
		first, emit = trees, (*slice).reduceAhead
	} else if len(first) == len(chains) {
		emit = (*slice).scan
	}
	s := l.slice(first)
	apart, obstacle := s.runAhead(len(first) < len(chains))
	checks := l.guarded(first, func(op *ir.Op) bool { return s.ops[op] })
	if obstacle = cmp.Or(obstacle, l.unpredictable(checks)); obstacle != "" {
		return nil, obstacle
	}
	return r.serialIf(b, b.Or(apart.violated(b), l.mayFail(b, checks)), l, func() state { return emit(s, b) }), ""
}

// reduceAhead runs the slice as a loop of its own, before the rest.
func (s *slice) reduceAhead(b *ir.Builder) state {
	ahead := s.extract()
	b.Block.Append(ahead)
	return s.without(b, s.slots, ahead.Results, func(*ir.Value) {
		s.Body().Replace(ir.Pick(s.params(), s.slots), ir.Pick(s.initial(), s.slots)...) // only dead code uses them
	})
}

// scan replaces the whole loop.
func (s *slice) scan(b *ir.Builder) state {
	return s.emitScan(b, func(i *ir.Value, before, after state) {
		s.useAfter(after)
		b.Inline(s.Body(), append(state{i}, before...)...)
	})
}

// scanAhead stores the slice's running values, for the rest of the loop to load.
func (s *slice) scanAhead(b *ir.Builder) state {
	lo, initial := s.Args[0], ir.Pick(s.initial(), s.slots)
	running := reduce.NewArray(b, "running", initial, b.WithInt(ir.Add, b.Trips(lo, s.Args[1]), 1))
	next := func(i *ir.Value) *ir.Value { return b.WithInt(ir.Add, b.Sub(i, lo), 1) }
	running.Store(b.Int(0), initial)
	totals := s.emitScan(b, func(i *ir.Value, _, after state) { running.Store(next(i), after) })
	return s.without(b, s.slots, totals, func(i *ir.Value) {
		s.useAfter(running.Load(next(i)))
		s.Body().Replace(ir.Pick(s.params(), s.slots), running.Load(b.Sub(i, lo))...)
	})
}

// useAfter makes the body read the scan's own value in place of an iteration's
// last version, so that an inclusive scan has the fixed shape too.
func (s *slice) useAfter(after state) {
	var old, values state
	for i, slot := range s.slots {
		for v := s.yields()[slot]; v != nil && s.uses[v].has(slot); v = s.soleSource(v) {
			old, values = append(old, v), append(values, after[i])
		}
	}
	s.Body().Replace(old, values...)
}

// emitScan emits a Scan of the slice's variables, and returns their totals.
func (s *slice) emitScan(b *ir.Builder, body func(i *ir.Value, before, after state)) state {
	part := analyze(s.f, s.extract())
	p := part.product(part.chains(), inOrder)

	// A chain with more state than its variables cannot start from their initial
	// values. It starts from the identity, and is finished at each use.
	start := slices.Clone(p.identity)
	for _, m := range p.monoids {
		if m.finish == nil {
			ir.Place(start, m.slots, ir.Pick(p.initial, m.slots))
		}
	}
	variables := func(partial state) state {
		values := slices.Clone(partial[:len(p.initial)])
		for i, c := range p.chains {
			if p.monoids[i].finish != nil {
				ir.Place(values, c.slots, p.finish(b, i, partial))
			}
		}
		return values
	}

	op, types, n := p.emit(b, ir.Scan, p.identity, start), ir.Types(p.identity), len(p.identity)
	b.Region(op, slices.Concat([]ir.Type{ir.I64}, types, types), func(params state) state {
		params[0].Name = s.Index().Name
		body(params[0], variables(params[1:1+n]), variables(params[1+n:]))
		return nil
	})
	p.addCombiner(b, op)
	b.Region(op, []ir.Type{ir.I64}, func(i state) state { return b.Inline(part.Body(), slices.Concat(i, p.identity)...) })
	return variables(op.Results)
}
