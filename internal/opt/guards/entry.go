package guards

// This file knows which values exist at entry, and writes the guards there.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// An entry is where the placer stands.
type entry struct {
	*placer
	builder    *ir.Builder
	computable map[*ir.Value]bool // of later values: whether they follow purely from earlier ones

	sizes                   map[*ir.Value]bool // what a valid call hardly makes negative
	terms, factors, weights group
}

func newEntry(p *placer) *entry {
	return &entry{
		placer: p, builder: &ir.Builder{Func: p.f, Block: &ir.Block{}, Pos: p.f.Pos},
		computable: map[*ir.Value]bool{}, sizes: map[*ir.Value]bool{},
		terms: group{bits: 61}, factors: group{bits: 30}, weights: group{bits: 21},
	}
}

// precedes reports whether v is defined before the guards, or by their own code.
func (e *entry) precedes(v *ir.Value) bool {
	return v.IsConst() || v.ID >= len(e.passed) || e.passed[v.ID]
}

// has reports whether v can be had at entry.
func (e *entry) has(v *ir.Value) bool {
	if e.precedes(v) || v.Def == nil || !v.Def.IsPure() {
		return e.precedes(v)
	}
	ok, decided := e.computable[v]
	if !decided {
		ok = !slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return !e.has(arg) })
		e.computable[v] = ok
	}
	return ok
}

func (e *entry) guard(ok *ir.Value) {
	if !ok.IsInt(1) {
		e.builder.Emit(ir.Guard, nil, ok)
	}
}

// emit returns the code of the guards, those against overflow first.
func (e *entry) emit(clauses []clause) []*ir.Op {
	b := e.builder
	loops := b.Block.Ops
	b.Block.Ops = nil
	e.emitGuards(clauses)
	tests := b.Block.Ops
	b.Block.Ops = nil
	e.emitLimit(&e.weights, &group{})
	e.emitLimit(&e.factors, &e.weights)
	e.emitLimit(&e.terms, &e.factors)
	return e.withOperands(slices.Concat(loops, b.Block.Ops, tests))
}

func byFirstLiteral(clauses []clause) (groups [][]clause) {
	for _, c := range clauses {
		k := slices.IndexFunc(groups, func(group []clause) bool {
			l := group[0][0]
			return l.cond == c[0].cond && l.truth == c[0].truth && l.poly.Equal(c[0].poly)
		})
		if k < 0 {
			k, groups = len(groups), append(groups, nil)
		}
		groups[k] = append(groups[k], c)
	}
	return groups
}

// emitGuards branches where the kernel itself does, so that a call pays only for its own path.
func (e *entry) emitGuards(clauses []clause) {
	for _, group := range byFirstLiteral(clauses) {
		if first, rests := group[0][0], withoutFirst(group); first.cond != nil && rests != nil {
			first.truth = !first.truth
			e.builder.When(e.emitLiteral(first), func() { e.emitGuards(rests) })
		} else {
			e.guard(e.emitGroup(group))
		}
	}
}

// withoutFirst returns what the clauses need if their first literal is false, or nil if one has no other.
func withoutFirst(group []clause) (rests []clause) {
	for _, c := range group {
		if len(c) == 1 {
			return nil
		}
		rests = append(rests, c[1:])
	}
	return rests
}

// emitGroup emits clauses that start with one literal, testing that only once.
func (e *entry) emitGroup(group []clause) *ir.Value {
	b, first, rests := e.builder, e.emitLiteral(group[0][0]), withoutFirst(group)
	all := b.Func.Bool(rests != nil)
	for _, inner := range byFirstLiteral(rests) {
		all = b.And(all, e.emitGroup(inner))
	}
	return b.Or(first, all)
}

// emitLiteral compares the positive terms with the negative ones, so that the
// usual n <= len(x) needs no arithmetic.
func (e *entry) emitLiteral(l literal) *ir.Value {
	b := e.builder
	if l.cond != nil && l.truth {
		return l.cond
	} else if l.cond != nil {
		return b.Not(l.cond)
	}
	var small, large poly.Poly
	n, rest := l.poly.Constant()
	for _, t := range rest {
		if t.Coef > 0 {
			large = append(large, t)
		} else {
			small = append(small, poly.Term{Coef: -t.Coef, Atoms: t.Atoms})
		}
	}
	compare := ir.Le
	switch more := large.Add(poly.Const(n)); {
	case n == -1:
		compare = ir.Lt
	case len(small) > 0 && e.cannotOverflow(more, e.known.Of):
		large = more
	default:
		small = small.Sub(poly.Const(n))
	}
	for _, side := range []poly.Poly{small, large} {
		if !e.cannotOverflow(side, e.known.Of) {
			e.limit(side)
		}
	}
	return b.Compare(compare, small.Emit(b), large.Emit(b))
}

// withOperands returns ops, with copies of the later values that they use.
func (e *entry) withOperands(ops []*ir.Op) []*ir.Op {
	all := &ir.Block{}
	copier := ir.NewCloner(&ir.Builder{Func: e.f, Block: all})
	var fetch func(args []*ir.Value)
	fetch = func(args []*ir.Value) {
		for _, v := range args {
			if !e.precedes(v) && copier.Value(v) == v {
				fetch(v.Def.Args)
				copier.Op(v.Def)
			}
		}
	}
	for _, op := range ops {
		for inner := range (&ir.Block{Ops: []*ir.Op{op}}).All() {
			fetch(inner.Args)
			inner.Args = copier.Values(inner.Args)
		}
		all.Append(op)
	}
	return all.Ops
}
