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
	for _, group := range byFirstLiteral(clauses) {
		e.guard(e.emitGroup(group))
	}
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

// emitGroup emits clauses that start with one literal, testing that only once.
// Where the kernel itself branches, so does this: a call pays only for its own path.
func (e *entry) emitGroup(group []clause) *ir.Value {
	b, first := e.builder, e.emitLiteral(group[0][0])
	rests := make([]clause, len(group))
	for i, c := range group {
		if rests[i] = c[1:]; len(c) == 1 {
			return first
		}
	}
	rest := func() []*ir.Value {
		all := b.Func.Bool(true)
		for _, inner := range byFirstLiteral(rests) {
			all = b.And(all, e.emitGroup(inner))
		}
		return []*ir.Value{all}
	}
	if group[0][0].cond == nil {
		return b.Or(first, rest()[0])
	}
	return b.If(first, func() []*ir.Value { return []*ir.Value{b.Func.Bool(true)} }, rest)[0]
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
