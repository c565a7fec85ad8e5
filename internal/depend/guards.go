package depend

// This file turns what a proof took for granted into guards at entry. The case
// to rule out, such as a row spilling into the next, is projected onto the
// values that are known at entry, and the guard is the negation of that.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A badCase holds when each of its polynomials is at least zero.
type badCase []poly.Poly

// excludeSpills returns the calls in which r may reach a stride. It fails unless
// they are unusual ones: those whose stride is too short for the loops within it.
func (s *System) excludeSpills(r, stride poly.Poly) (cases []badCase, ok bool) {
	foreign := func(v *ir.Value) bool {
		return v.ID >= 0 && CountedBy(v) == nil && !stride.Mentions(func(u *ir.Value) bool { return u == v })
	}
	if r.Mentions(foreign) {
		return nil, false
	}
	entry, lead := s.scope.entry(), leading(stride)
	capsStride := func(fact poly.Poly) bool {
		shortens := func(t poly.Term) bool { return t.Coef < 0 && slices.Equal(t.Atoms, lead.Atoms) }
		if n, _ := fact.Constant(); len(lead.Atoms) == 0 && -2*n < lead.Coef {
			return false // it would refuse even loops of half a row
		}
		return slices.ContainsFunc(fact, shortens) && !s.Proves(fact)
	}
	for _, spill := range spills(r, stride) {
		if !s.Possible(spill...) {
			continue
		}
		facts := s.With(slices.Concat(spill, s.scope.roundedEnds(r))...).Project(entry.knows)
		if !slices.ContainsFunc(facts, capsStride) && !slices.ContainsFunc(facts, s.scope.startsBelowZero) {
			return nil, false
		}
		cases = append(cases, facts)
	}
	return cases, true
}

// roundedEnds bounds the counters in p that run up to a quotient, by that very
// quotient. A loop in steps of 8 then spills only if its length is no multiple of 8.
func (s *Scope) roundedEnds(p poly.Poly) (facts []poly.Poly) {
	isQuotient := func(v *ir.Value) bool { _, _, ok := asFloorDiv(v); return ok && !s.Varies(v) }
	for _, t := range p {
		for _, counter := range t.Atoms {
			if loop := CountedBy(counter); loop != nil && s.Poly(loop.Args[1]).Mentions(isQuotient) {
				facts = append(facts, Below(poly.Atom(counter), s.beside(counter, s.Poly(loop.Args[1]))))
			}
		}
	}
	return facts
}

// Margins returns each r by which a loop of the scope stays away from both
// ends, as in x := r; x < w-r. Only an odd call makes one negative.
func (s *Scope) Margins() (margins []poly.Poly) {
	for _, loop := range s.loops {
		r := s.Poly(loop.Args[0])
		if len(r) == 1 && len(r[0].Atoms) == 1 && r[0].Coef == 1 && !slices.ContainsFunc(margins, r.Equal) {
			if coef, _, _ := s.Poly(loop.Args[1]).Linear(r[0].Atoms[0]); coef.Equal(poly.Const(-1)) {
				margins = append(margins, r)
			}
		}
	}
	return margins
}

// startsBelowZero reports whether fact says that the size from which a loop starts is negative.
func (s *Scope) startsBelowZero(fact poly.Poly) bool {
	n, rest := fact.Constant()
	return n < 0 && len(rest) == 1 && rest[0].Coef == -1 &&
		slices.ContainsFunc(s.loops, func(loop *ir.Op) bool { return s.Poly(loop.Args[0]).Equal(rest.Scale(-1)) })
}

// Expect reports whether fact may be taken to be at least zero wherever b runs:
// because that can be proved, or because the fact is known at entry, where a
// guard can test it. It is for facts that only odd calls break.
func (s *Scope) Expect(b *ir.Block, fact poly.Poly) bool {
	system := s.At(b)
	if system.Proves(fact) {
		return true
	}
	entry := s.entry()
	if !s.assumes || !tame(fact) || fact.Mentions(func(v *ir.Value) bool { return !entry.knows(v) }) {
		return false
	}
	bad := system.With(Below(fact, nil)).Project(entry.knows)
	s.assumed = append(s.assumed, bad)
	return true
}

// ExpectModest guards that the sizes in the bounds of the scope's loops are far
// from overflow, so that new bounds may be computed from them. It reports whether all are
// known at entry, as the others go unguarded.
func (s *Scope) ExpectModest() (complete bool) {
	entry, complete := s.entry(), s.assumes
	for _, loop := range s.loops {
		for _, t := range slices.Concat(s.Poly(loop.Args[0]), s.Poly(loop.Args[1])) {
			complete = complete && all(t.Atoms, entry.knows)
			s.expectModest(entry, t.Atoms, maxOpened, 1, -1)
		}
	}
	return complete
}

// expectModest guards a product of atoms against being huge with any of the given signs.
// A minimum can be so only if an argument is hugely negative, and a maximum likewise.
func (s *Scope) expectModest(entry *entry, atoms []*ir.Value, depth int, signs ...int64) {
	const modest = 1 << 48
	switch {
	case len(atoms) > 0 && all(atoms, entry.knows):
		for _, sign := range signs {
			s.assumed = append(s.assumed, badCase{poly.Poly{{Coef: sign, Atoms: atoms}}.Sub(poly.Const(modest))})
		}
	case len(atoms) == 1 && depth > 0 && (atoms[0].Is(ir.Min) || atoms[0].Is(ir.Max)):
		sign := int64(1)
		if atoms[0].Is(ir.Min) {
			sign = -1
		}
		for _, t := range slices.Concat(s.Poly(atoms[0].Arg(0)), s.Poly(atoms[0].Arg(1))) {
			s.expectModest(entry, t.Atoms, depth/2, sign*int64(cmp.Compare(t.Coef, 0)))
		}
	}
}

// HasData reports whether one of values comes from more than counters and what is known at entry,
// or has a factor so large that no guard keeps it from wrapping.
func (s *Scope) HasData(values ...*ir.Value) bool {
	entry, seen := s.entry(), map[*ir.Value]bool{}
	var isData func(v *ir.Value) bool
	isData = func(v *ir.Value) bool {
		if v.Type == ir.I64 && !tame(s.Poly(v)) {
			return true
		}
		if seen[v] || entry.has(v) || IsCounter(v) {
			return false
		}
		seen[v] = true
		return v.Def == nil || !v.Def.IsPure() || slices.ContainsFunc(v.Def.Args, isData)
	}
	return slices.ContainsFunc(values, isData)
}

// Commit emits the guards on which the scope's answers so far rest. Call it
// before acting on them.
func (s *Scope) Commit() {
	if len(s.assumed) == 0 {
		return
	}
	entry := s.entry()
	for _, bad := range s.assumed {
		if key := (guardKey{entry.point.Block, fmt.Sprint(bad)}); !s.guarded[key] {
			s.guarded[key] = true
			s.f.Before(entry.point, func(b *ir.Builder) { entry.guardAgainst(b, bad) })
		}
	}
	s.assumed = nil
}

// Checkpoint returns a function to call after removing the guards emitted since now.
func (a *Analysis) Checkpoint() (forget func()) {
	guarded := maps.Clone(a.guarded)
	return func() { a.guarded = guarded }
}

type guardKey struct {
	block *ir.Block
	bad   string
}

// An entry is the last place where a guard for a scope may stand.
type entry struct {
	point   *ir.Op
	earlier map[*ir.Op]bool // the operations that have run by then
	known   map[*ir.Value]bool
}

func (s *Scope) entry() *entry {
	e := &entry{point: ir.GuardPoint(s.ops[0]), earlier: map[*ir.Op]bool{}, known: map[*ir.Value]bool{}}
	for at := e.point; at != nil; at = at.Parent() {
		for _, op := range at.Block.Ops[:at.Position()] {
			e.earlier[op] = true
		}
	}
	return e
}

// has reports whether v is defined before the entry.
func (e *entry) has(v *ir.Value) bool { return v.IsConst() || e.earlier[v.Def] }

// knows reports whether v is defined before the entry, or can be computed there.
func (e *entry) knows(v *ir.Value) bool {
	known, ok := e.known[v]
	if !ok {
		known = e.has(v) || v.Def != nil && v.Def.IsPure() && all(v.Def.Args, e.knows)
		e.known[v] = known
	}
	return known
}

func (e *entry) guardAgainst(b *ir.Builder, bad badCase) {
	copies := ir.NewCloner(b)
	var compute func(v *ir.Value) poly.Poly
	compute = func(v *ir.Value) poly.Poly {
		if !e.has(v) && copies.Value(v) == v {
			for _, arg := range v.Def.Args {
				compute(arg)
			}
			copies.Op(v.Def)
		}
		return poly.Atom(copies.Value(v))
	}
	ok := b.Func.Bool(false)
	for _, fact := range bad {
		n, rest := fact.Substitute(compute).Constant()
		ok = b.Or(ok, b.Lt(rest.Emit(b), b.Int(-n)))
	}
	b.Emit(ir.Guard, nil, ok)
}
