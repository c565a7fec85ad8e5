package depend

// This file turns what a proof took for granted into guards at entry. The case
// to rule out, such as a row spilling into the next, is projected onto the
// values that are known at entry, and the guard is the negation of that.

import (
	"fmt"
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
	entry, lead := findEntry(s.scope.f), leading(stride)
	capsStride := func(fact poly.Poly) bool {
		shortens := func(t poly.Term) bool { return t.Coef < 0 && slices.Equal(t.Atoms, lead.Atoms) }
		return slices.ContainsFunc(fact, shortens) && !s.Proves(fact)
	}
	for _, spill := range spills(r, stride) {
		if !s.Possible(spill...) {
			continue
		}
		facts, _ := s.With(spill...).Project(entry.knows)
		if !slices.ContainsFunc(facts, capsStride) {
			return nil, false
		}
		cases = append(cases, facts)
	}
	return cases, true
}

// Commit emits the guards on which the scope's answers so far rest. Call it
// before acting on them.
func (s *Scope) Commit() {
	for _, bad := range s.assumed {
		if key := fmt.Sprint(bad); !s.guarded[key] {
			s.guarded[key] = true
			findEntry(s.f).guardAgainst(bad)
		}
	}
	s.assumed = nil
}

// An entry is the last place where a guard may stand.
type entry struct {
	f     *ir.Func
	at    int // in the body
	known map[*ir.Value]bool
}

func findEntry(f *ir.Func) *entry {
	e := &entry{f: f, known: map[*ir.Value]bool{}}
	for ; e.at < len(f.Body.Ops)-1 && f.Body.Ops[e.at].Effects()&ir.Writes == 0; e.at++ {
		for _, v := range f.Body.Ops[e.at].Results {
			e.known[v] = true
		}
	}
	return e
}

// knows reports whether v is defined before the entry, or can be computed there.
func (e *entry) knows(v *ir.Value) bool {
	known, ok := e.known[v]
	if !ok {
		known = v.IsConst() || v.Def != nil && v.Def.IsPure() && all(v.Def.Args, e.knows)
		e.known[v] = known
	}
	return known
}

func (e *entry) guardAgainst(bad badCase) {
	body := e.f.Body
	before, after := body.Ops[:e.at:e.at], body.Ops[e.at:]
	body.Ops = before
	b := ir.NewBuilder(e.f)
	copies := ir.NewCloner(b)
	var compute func(v *ir.Value) poly.Poly
	compute = func(v *ir.Value) poly.Poly {
		if !v.IsConst() && copies.Value(v) == v && !slices.Contains(before, v.Def) {
			for _, arg := range v.Def.Args {
				compute(arg)
			}
			copies.Op(v.Def)
		}
		return poly.Atom(copies.Value(v))
	}
	ok := e.f.Bool(false)
	for _, fact := range bad {
		n, rest := fact.Substitute(compute).Constant()
		ok = b.Or(ok, b.Lt(rest.Emit(b), b.Int(-n)))
	}
	b.Emit(ir.Guard, nil, ok)
	body.Ops = append(body.Ops, after...)
}
