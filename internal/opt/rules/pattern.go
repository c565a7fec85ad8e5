// Package rules holds the optimiser's rewrite rules, one line of algebra each,
// with the small language that they are written in and its matcher.
package rules

import (
	"slices"
	"sync"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// A rule replaces what matches from by to, if when is nil or agrees.
type rule struct {
	from, to *pattern
	when     condition
}

type condition func(*match) bool

// A pattern is an operation on further patterns, a variable, or a number.
type pattern struct {
	code ir.Code
	args []*pattern

	slot     int  // of a variable, from 1
	constant bool // the variable matches only constants

	// A number takes its type from its place. It is a literal, unless it is computed.
	literal  int64
	computed func(*match) uint64
}

const numSlots = 7

// A match holds what the variables of a pattern stand for.
type match struct {
	root  *ir.Value
	bound [numSlots]*ir.Value
	facts *ranges.Facts
}

func (m *match) of(variable *pattern) *ir.Value { return m.bound[variable.slot] }

func (p *pattern) isConstant() bool { return p.args == nil && (p.slot == 0 || p.constant) }

// isLiteral reports whether v is the literal p.
func (p *pattern) isLiteral(v *ir.Value) bool {
	if v.Type.IsFloat() {
		return v.IsConst() && v.Bits == v.Type.FromFloat(float64(p.literal))
	}
	return v.IsInt(p.literal)
}

func (m *match) matches(p *pattern, v *ir.Value) bool {
	switch {
	case p.args != nil:
		if !v.Is(p.code) {
			return false
		}
		for i, arg := range p.args {
			if !m.matches(arg, v.Arg(i)) {
				return false
			}
		}
		return true
	case p.slot == 0:
		return p.isLiteral(v)
	case m.bound[p.slot] == nil:
		m.bound[p.slot] = v
		return !p.constant || v.IsConst()
	}
	return m.bound[p.slot] == v
}

// typeOf returns the type that p must have, or 0 if its place decides.
func (m *match) typeOf(p *pattern) ir.Type {
	switch {
	case p.slot != 0:
		return m.of(p).Type
	case p.args == nil || p.code == ir.Convert || p.code == ir.Bitcast:
		return 0
	case p.code.IsComparison():
		return m.root.Type.With(ir.Bool)
	}
	return m.operandType(p, 0)
}

func (m *match) operandType(p *pattern, otherwise ir.Type) ir.Type {
	for i, arg := range p.args {
		if t := m.typeOf(arg); t != 0 && (p.code != ir.Select || i > 0) {
			return t
		}
	}
	return otherwise
}

// build emits p, with type t unless it has one of its own.
func (r *Rewriter) build(m *match, p *pattern, t ir.Type) *ir.Value {
	switch {
	case p.slot != 0:
		return m.of(p)
	case p.computed != nil:
		return r.Func.Const(t, p.computed(m))
	case p.args == nil && t.IsFloat():
		return r.Func.Float(t, float64(p.literal))
	case p.args == nil:
		return r.Func.Int(t, p.literal)
	}
	if own := m.typeOf(p); own != 0 {
		t = own
	}
	args, operands := make([]*ir.Value, len(p.args)), m.operandType(p, t)
	for i, arg := range p.args {
		args[i] = r.build(m, arg, operands)
	}
	return r.Emit(p.code, t, args...)
}

// A Rewriter applies a set of rules.
type Rewriter struct {
	Rules Set
	Func  *ir.Func
	Facts *ranges.Facts // what holds where the operations stand

	// Emit returns the result of a new operation. It may rewrite that in turn.
	Emit func(code ir.Code, t ir.Type, args ...*ir.Value) *ir.Value

	attempt match // kept here so that failing to match allocates nothing
}

// Rewrite returns what the first rule that matches makes of the pure op, or nil.
// A commutative operation must have any constant on the right.
func (r *Rewriter) Rewrite(op *ir.Op) *ir.Value {
	if r.Rules == 0 || !op.Code.IsArithmetic() {
		return nil
	}
	return r.apply(allRules()[op.Code], op)
}

func (r *Rewriter) apply(entries []entry, op *ir.Op) *ir.Value {
	m := &r.attempt
	for i := range entries {
		e := &entries[i]
		if e.table&r.Rules == 0 || !e.from.resembles(op) {
			continue
		}
		*m = match{root: op.Result(), facts: r.Facts}
		if m.matches(e.from, m.root) && (e.when == nil || e.when(m)) {
			found := *m
			return r.build(&found, e.to, found.root.Type)
		}
	}
	return nil
}

// resembles is a quick first test of whether p matches op.
func (p *pattern) resembles(op *ir.Op) bool {
	for i, arg := range p.args {
		if v := op.Args[i]; arg.args != nil && !v.Is(arg.code) || arg.isConstant() && !v.IsConst() {
			return false
		}
	}
	return true
}

// A Set is some of the tables in rules.go.
type Set uint8

// The tables.
const (
	Logic Set = 1 << iota
	Conversions
	Regrouping
	Algebra
	Bounded
	Widening

	All = Logic | Conversions | Regrouping | Algebra | Bounded | Widening
)

var tables = [...][]rule{logic, conversions, regrouping, algebra, bounded, widening}

// An index lists rules by the code at their root, once for each way in which the
// arguments of commutative operations may be ordered.
type index [ir.Math][]entry

type entry struct {
	rule
	table Set
}

func (x *index) add(r rule, table Set) {
	for _, from := range r.from.orderings() {
		x[from.code] = append(x[from.code], entry{rule{from, r.to, r.when}, table})
	}
}

var allRules = sync.OnceValue(func() *index {
	all := new(index)
	for i, table := range tables {
		for _, r := range table {
			all.add(r, 1<<i)
		}
	}
	return all
})

// orderings leaves constants on the right, where the simplifier keeps them.
func (p *pattern) orderings() []*pattern {
	all := []*pattern{p}
	with := func(q *pattern, change func(args []*pattern)) {
		all = append(all, &pattern{code: q.code, args: slices.Clone(q.args)})
		change(all[len(all)-1].args)
	}
	for i, arg := range p.args {
		if arg.args == nil {
			continue
		}
		earlier := all
		for _, choice := range arg.orderings()[1:] {
			for _, q := range earlier {
				with(q, func(args []*pattern) { args[i] = choice })
			}
		}
	}
	if p.args != nil && p.code.IsCommutative() && !p.args[1].isConstant() && p.args[0] != p.args[1] {
		for _, q := range all {
			with(q, func(args []*pattern) { args[0], args[1] = args[1], args[0] })
		}
	}
	return all
}

func operation(code ir.Code) func(args ...*pattern) *pattern {
	return func(args ...*pattern) *pattern { return &pattern{code: code, args: args} }
}

func number(n int64) *pattern { return &pattern{literal: n} }

func computed(bits func(*match) uint64) *pattern { return &pattern{computed: bits} }

// The words of the language. x, y, z and w match any value; c and d match constants.
var (
	x, y, z, w = &pattern{slot: 1}, &pattern{slot: 2}, &pattern{slot: 3}, &pattern{slot: 4}
	c, d       = &pattern{slot: 5, constant: true}, &pattern{slot: 6, constant: true}

	zero, one, minusOne = number(0), number(1), number(-1)

	add, sub, mul, div, rem = operation(ir.Add), operation(ir.Sub), operation(ir.Mul), operation(ir.Div), operation(ir.Rem)
	and, or, xor, not       = operation(ir.And), operation(ir.Or), operation(ir.Xor), operation(ir.Not)
	neg, abs, fma, shl, shr = operation(ir.Neg), operation(ir.Abs), operation(ir.FMA), operation(ir.Shl), operation(ir.Shr)
	eq, ne, lt, le          = operation(ir.Eq), operation(ir.Ne), operation(ir.Lt), operation(ir.Le)
	least, most, choose     = operation(ir.Min), operation(ir.Max), operation(ir.Select)
	convert, bitcast        = operation(ir.Convert), operation(ir.Bitcast)
	floor, ceil             = operation(ir.Floor), operation(ir.Ceil)
	trunc, nearest          = operation(ir.Trunc), operation(ir.RoundEven)
)
