package frontend

// This file handles a function value that is picked at run time, by a branch or
// an index, among functions that are known. Each gets a number, with 0 for nil,
// and a call branches on that:
//
//	f := g; if c { f = h }; f(x)  =>  k := 1; if c { k = 2 }; if k == 1 { g(x) } else { h(x) }

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A pick is the atom of such a value.
type pick struct {
	number  *ir.Value
	options []int64
}

// pickAmong returns a function that is one of atoms, given how to choose among
// their numbers. The result is unknown unless they are functions.
func (l *lowering) pickAmong(atoms []atom, choose func(numbers []*ir.Value) *ir.Value) atom {
	var numbers []*ir.Value
	var options []int64
	for _, a := range atoms {
		p := l.asPick(a)
		if p == nil {
			return unknown{}
		}
		numbers, options = append(numbers, p.number), append(options, p.options...)
	}
	slices.Sort(options)
	return &pick{choose(numbers), slices.Compact(options)}
}

func (l *lowering) asPick(a atom) *pick {
	switch a := a.(type) {
	case *pick:
		return a
	case nilAtom:
		return &pick{l.Int(0), []int64{0}}
	case *closure:
		if !slices.Contains(l.picked, a) {
			l.picked = append(l.picked, a)
		}
		n := int64(slices.Index(l.picked, a))
		return &pick{l.Int(n), []int64{n}}
	}
	return nil
}

// outlives reports whether a, if it holds functions, can still call them after a region that began at m.
func (l *lowering) outlives(a atom, m moment) bool {
	switch a := a.(type) {
	case *closure:
		if a != nil && a.receiver != nil {
			return !slices.ContainsFunc(a.receiver.atoms, func(part atom) bool { return !l.predates(part, m) })
		}
		return a == nil || a.born < m.clock
	case *pick:
		return !slices.ContainsFunc(a.options, func(n int64) bool { return !l.outlives(l.picked[n], m) })
	}
	return true
}

// callPicked inlines each function that p may be.
func (l *lowering) callPicked(p *pick, sig *types.Signature, call ast.Node, args []value) []value {
	var results []place
	for result := range sig.Results().Variables() {
		key := [2]any{call, len(results)}
		results = append(results, l.placeOfVariable(l.declare(key, l.zero(result.Type()))))
	}
	l.scope(func(done *join) {
		for k, n := range p.options {
			isDue := l.Or(l.Eq(p.number, l.Int(n)), l.Func.Bool(k == len(p.options)-1))
			l.branch(isDue, func() {
				for i, v := range l.callValue(staticValue(sig, l.picked[n]), call, args) {
					l.store(results[i], v)
				}
				l.leave(done)
			}, nothing)
		}
	})
	values := make([]value, len(results))
	for i, result := range results {
		values[i] = l.load(result)
	}
	return values
}
