package guards

// This file knows which values exist at entry, and writes the guards there.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

// Place returns where in f's body guards go: before the first loop or write.
func Place(f *ir.Func) int {
	late := func(op *ir.Op) bool { return op.Code.IsLoop() || op.Code.OwnEffects()&ir.Writes != 0 }
	return slices.IndexFunc(f.Body.Ops, func(op *ir.Op) bool {
		for inner := range op.Nested() {
			if late(inner) {
				return true
			}
		}
		return late(op) || op.Code == ir.Yield
	})
}

type availability uint8

const (
	undecided  availability = iota
	defined                 // before the guards
	computable              // purely from such values
	absent
)

type entry struct {
	f       *ir.Func
	place   int
	builder *ir.Builder
	values  []availability // by Value.ID
	known   ranges.Facts   // at the guards

	sizes          map[*ir.Value]bool // what a valid call hardly makes negative
	terms, factors group
}

func newEntry(f *ir.Func) *entry {
	e := &entry{f: f, place: Place(f), values: make([]availability, f.NumValues()), sizes: map[*ir.Value]bool{}}
	e.builder = &ir.Builder{Func: f, Block: &ir.Block{}, Pos: f.Pos}
	e.terms.bits, e.factors.bits = 61, 30
	for _, op := range f.Body.Ops[:e.place] {
		e.known.Pass(op)
		for _, v := range op.Results {
			e.values[v.ID] = defined
		}
	}
	return e
}

// has reports whether v can be had at entry.
func (e *entry) has(v *ir.Value) bool {
	if v.IsConst() {
		return true
	}
	if e.values[v.ID] == undecided {
		e.values[v.ID] = absent
		if v.Def != nil && v.Def.IsPure() && !slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return !e.has(arg) }) {
			e.values[v.ID] = computable
		}
	}
	return e.values[v.ID] != absent
}

func (e *entry) guard(ok *ir.Value) {
	if !ok.IsInt(1) {
		e.builder.Emit(ir.Guard, nil, ok)
	}
}

// emit adds the guards to the function, those against overflow first.
func (e *entry) emit(clauses []clause) {
	b := e.builder
	loops := b.Block.Ops
	b.Block.Ops = nil
	for _, group := range byFirstLiteral(clauses) {
		e.guard(e.emitGroup(group))
	}
	tests := b.Block.Ops
	b.Block.Ops = nil
	e.emitLimit(&e.factors, &group{})
	e.emitLimit(&e.terms, &e.factors)
	e.insert(slices.Concat(loops, b.Block.Ops, tests))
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

// insert puts ops at the entry, after copies of the later values that they use.
func (e *entry) insert(ops []*ir.Op) {
	body := e.f.Body
	rest := slices.Clone(body.Ops[e.place:])
	body.Ops = body.Ops[:e.place]
	copier := ir.NewCloner(&ir.Builder{Func: e.f, Block: body})
	var fetch func(args []*ir.Value)
	fetch = func(args []*ir.Value) {
		for _, v := range args {
			if v.ID < len(e.values) && e.values[v.ID] == computable && copier.Value(v) == v {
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
		body.Append(op)
	}
	body.Ops = append(body.Ops, rest...)
}
