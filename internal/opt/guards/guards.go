// Package guards replaces the checks in loops by tests before them, at an entry:
// a point where the call can still start again in a variant that has the checks.
//
// A check claims that some polynomials in the loop counters are not negative.
// Putting in, for each counter from the innermost out, the bound that makes a
// polynomial least leaves a claim about entry values alone:
//
//	for i < m { for j < n { a[i*n+j] } }  =>  guard m <= 0 || n <= 0 || m*n <= len(a)
//
// That reasoning is about true integers, so further guards keep the values
// small enough for nothing to overflow. A failed guard costs only speed, but a
// check stays unless its guard would hold for the usual valid calls.
package guards

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

// A hoister finds the guards of one entry.
type hoister struct {
	*entry
	counters map[*ir.Value]poly.Poly // each with its magnitude, or nil
	rows     map[*ir.Value]row
	least    map[string]*ir.Value // what emitLeast has made
	clauses  []clause
	steps    int // left for the current check
}

func newHoister(p *placer, ops []*ir.Op) *hoister {
	h := &hoister{entry: newEntry(p), counters: map[*ir.Value]poly.Poly{}, rows: map[*ir.Value]row{}, least: map[string]*ir.Value{}}
	h.findSizes(&ir.Block{Ops: ops})
	return h
}

// findSizes notes the entry values that the loops in b count up to.
func (h *hoister) findSizes(b *ir.Block) {
	for op := range b.All() {
		if !op.Code.IsCounted() || !op.Args[0].IsConst() || int64(op.Args[0].Bits) < 0 {
			continue
		}
		_, hi := h.polys.Of(op.Args[1]).Constant()
		if slices.ContainsFunc(hi, func(t poly.Term) bool { return t.Coef < 0 }) {
			continue
		}
		for _, t := range hi {
			for _, atom := range t.Atoms {
				h.sizes[atom] = h.has(atom)
			}
		}
	}
}

func (h *hoister) define(values []*ir.Value) {
	for _, v := range values {
		h.defined += 2 // leaving room for rows
		h.order[v.ID] = h.defined
	}
}

func (h *hoister) block(b *ir.Block, c context) {
	defer h.facts.Restore(h.facts.Enter(b))
	h.define(b.Params)
	b.Ops = h.sweep(b.Ops, h.enter(b, c))
}

// sweep returns ops less the checks that guards have replaced.
func (h *hoister) sweep(ops []*ir.Op, c context) (kept []*ir.Op) {
	for _, op := range ops {
		for _, region := range op.Regions {
			h.block(region, c)
		}
		if !c.inLoop || op.Code != ir.Bounds && op.Code != ir.Check || !h.hoist(op, c) {
			kept = append(kept, op)
		}
		c = h.visit(op, c)
	}
	return kept
}

// visit learns from op, its regions apart, and returns the context after it.
func (h *hoister) visit(op *ir.Op, c context) context {
	h.define(op.Results)
	h.noteRow(op)
	if op.Code == ir.Convert && op.Args[0].Type == ir.I64 && op.Result().Type.IsFloat() {
		h.keepSmall(op.Args[0])
	}
	h.facts.Pass(op)
	return h.pass(op, c)
}

// hoist adds guards under which check holds, if it can.
func (h *hoister) hoist(check *ir.Op, c context) bool {
	if c.vague > 0 || len(h.clauses) > maxGuards {
		return false
	}
	h.steps = maxSteps
	var clauses []clause
	var magnitudes []poly.Poly
	for _, d := range c.cases {
		claim := h.claim(check, &d)
		if !claim.possible() {
			return false
		}
		for _, needed := range claim.clauses {
			if h.entails(needed, d.escapes) { // it would hold only where the check never runs
				return false
			}
			if either, always := h.or(d.escapes, needed); !always {
				clauses = append(clauses, either)
			}
		}
		magnitudes = append(magnitudes, d.magnitudes...)
	}
	for _, clause := range clauses {
		if !h.computable(clause) {
			return false
		}
	}
	h.clauses = h.and(h.clauses, clauses)
	h.limit(magnitudes...)
	return true
}

// keepSmall lets a counter that is converted to a float be narrowed to 32
// bits, as vector units seldom convert from 64.
func (h *hoister) keepSmall(v *ir.Value) {
	if p := h.polys.Of(v); p.Mentions(h.isCounter) && !h.facts.Of(v).Fits(ir.I32) {
		magnitude, _ := h.magnitude(p)
		for _, t := range magnitude {
			if len(t.Atoms) == 1 {
				h.factors.add(t.Atoms)
			}
		}
	}
}

// poly returns the integer v as a polynomial, which is right modulo 2^64.
func (h *hoister) poly(v *ir.Value) poly.Poly {
	if v.Type.Size() == 8 || v.IsConst() {
		return h.polys.Of(v)
	}
	if h.facts.IsCopy(v) {
		return h.poly(v.Arg(0))
	}
	return poly.Atom(v)
}

func (h *hoister) isCounter(v *ir.Value) bool {
	_, ok := h.counters[v]
	return ok
}

// innermost returns the last atom of p that is not known at entry, or nil.
func (h *hoister) innermost(p poly.Poly) *ir.Value {
	var last *ir.Value
	for _, t := range p {
		for _, atom := range t.Atoms {
			if !h.has(atom) && (last == nil || h.order[atom.ID] > h.order[last.ID]) {
				last = atom
			}
		}
	}
	return last
}

// rangeOf bounds an atom. For an entry value it uses only what holds at entry,
// since one guard may serve checks in different places.
func (h *hoister) rangeOf(atom *ir.Value) ranges.Range {
	if h.has(atom) {
		return h.known.Of(atom)
	}
	return h.facts.Of(atom)
}
