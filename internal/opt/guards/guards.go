// Package guards replaces the checks in loops by tests before them, at an entry:
// a point where the call can still start again in a variant that has the checks.
// Checks that follow a write go there too, so that wrong sizes show before any.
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
	counters  map[*ir.Value]poly.Poly // each with its magnitude, or nil
	rows      map[*ir.Value]row
	emitted   map[string]*ir.Value // what has been computed at entry for the guards' sake
	clauses   []clause
	written   bool // by an operation that the sweep has passed
	steps     int  // left for the current check
	overgrown bool // a formula for it has had too many clauses
}

func newHoister(p *placer, ops []*ir.Op) *hoister {
	h := &hoister{entry: newEntry(p), counters: map[*ir.Value]poly.Poly{}, rows: map[*ir.Value]row{}, emitted: map[string]*ir.Value{}}
	h.findSizes(&ir.Block{Ops: ops})
	return h
}

// findSizes notes the entry values that the loops in b count up to.
func (h *hoister) findSizes(b *ir.Block) {
	for op := range b.All() {
		if op.Code.IsCounted() {
			h.noteSize(h.polys.Of(op.Args[1]).Sub(h.polys.Of(op.Args[0])), 4)
		}
	}
}

// noteSize takes the atoms of p for sizes, if p grows with each.
func (h *hoister) noteSize(p poly.Poly, depth int) {
	_, p = p.Constant()
	if depth == 0 || slices.ContainsFunc(p, func(t poly.Term) bool { return t.Coef < 0 }) {
		return
	}
	for _, t := range p {
		for _, atom := range t.Atoms {
			h.sizes[atom] = h.has(atom)
			if _, divides := ranges.Divisor(atom); divides || atom.Is(ir.Max) && atom.Arg(1).IsInt(0) {
				h.noteSize(h.poly(atom.Arg(0)), depth-1)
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
		if c.inLoop {
			h.noteSkippedLoads(op, c)
		}
		for _, region := range op.Regions {
			h.block(region, c)
		}
		if !c.inLoop && !h.written || !h.hoist(op, c) {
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
	h.written = h.written || op.Effects()&ir.Writes != 0
	if c.inLoop {
		h.invite(op)
	}
	h.facts.Pass(op)
	return h.pass(op, c)
}

// hoist adds guards under which op passes, if it is a check and there are fair
// ones. It reports whether op can go now.
func (h *hoister) hoist(op *ir.Op, c context) bool {
	switch {
	case op.Code == ir.Check:
		return h.require(c, func(d *domain) formula { return h.holds(op.Args[0], true, d) })
	case op.Code != ir.Bounds:
		return false
	case isNarrowIndex(op.Args[0]) && h.hoistWidened(op, c):
		return h.widened[op] == nil // otherwise it marks the place until widen
	}
	return h.require(c, func(d *domain) formula { return h.within(h.poly(op.Args[0]), op.Args[1], 1, d) })
}

// require adds guards for what claimIn says of each case of c, if it can.
func (h *hoister) require(c context, claimIn func(*domain) formula) bool {
	if c.vague > 0 || len(h.clauses) > maxGuards {
		return false
	}
	h.steps, h.overgrown = maxSteps, false
	var clauses []clause
	magnitudes := slices.Clip(c.magnitudes)
	for _, d := range c.cases {
		claim := claimIn(&d)
		if claim.unknown && h.overgrown {
			h.steps = maxSteps
			claim = claimIn(&d)
		}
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
