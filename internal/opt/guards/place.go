package guards

// This file chooses where guards go: as late as they can, so that a call pays only
// for the path that it takes. That is before the loop that needs them, or before
// the first write on the way to it.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

// A placer walks the part of a function in which nothing has been written yet.
type placer struct {
	f     *ir.Func
	polys poly.Cache
	known ranges.Facts // at the point that the placer has reached
	facts ranges.Facts // the same, for a hoister to walk ahead with

	passed  []bool // by Value.ID: whether the placer has gone by its definition
	order   []int  // by Value.ID: when a hoister did
	defined int
	widened map[*ir.Op]poly.Poly // by Bounds: its narrow index

	speculated []*ir.Op // loads that can leave their branches
}

// Hoist replaces by Guards as many of the checks in f's loops as it can.
func Hoist(f *ir.Func) {
	p := &placer{f: f, polys: poly.Cache{}, passed: make([]bool, f.NumValues()), order: make([]int, f.NumValues())}
	p.widened = map[*ir.Op]poly.Poly{}
	for op := range f.Body.All() { // so that n and int(n) are one atom
		if op.Code == ir.Convert && op.Result().Type == ir.I64 && op.Args[0].Type == ir.I32 {
			p.polys[op.Result()] = poly.Atom(op.Args[0])
		}
	}
	p.place(f.Body)
	p.widen()
	p.speculate()
}

func (p *placer) place(b *ir.Block) {
	defer p.known.Restore(p.known.Enter(b))
	defer p.facts.Restore(p.facts.Enter(b))
	var ops []*ir.Op
	for i, op := range b.Ops {
		loops, branches := op.Code.IsLoop(), op.Regions != nil && !op.Code.IsLoop()
		last := op.Effects()&ir.Writes != 0 && (!branches || ir.GuardPoint(b.Ops[i+1]) == op)
		switch {
		case last && branches:
			ops = append(ops, p.guardsFor(op, b.Ops[i+1:])...)
		case last:
			ops = append(ops, p.guardsFor(nil, b.Ops[i:])...)
		case loops:
			ops = append(ops, p.guardsFor(nil, b.Ops[i:i+1])...)
		}
		for k := 0; branches && k < len(op.Regions); k++ {
			p.place(op.Regions[k])
		}
		if last {
			ops = append(ops, b.Ops[i:]...)
			break
		}
		p.known.Pass(op)
		p.facts.Pass(op)
		for _, v := range op.Results {
			p.passed[v.ID] = true
		}
		ops = append(ops, op)
	}
	b.Ops = nil
	for _, op := range ops {
		b.Append(op)
	}
}

// guardsFor removes the checks that it can from the loops in ops, and returns the
// code that guards them. That code will stand before skipped, if there is one.
func (p *placer) guardsFor(skipped *ir.Op, ops []*ir.Op) []*ir.Op {
	if !slices.ContainsFunc(ops, func(op *ir.Op) bool { return op.Effects()&ir.Faults != 0 }) {
		return nil
	}
	defer p.facts.Restore(p.facts.Mark())
	h, c := newHoister(p, ops), context{cases: []domain{{}}}
	if skipped != nil {
		c = h.visit(skipped, c)
	}
	h.sweep(ops, c)
	return h.emit(h.clauses)
}
