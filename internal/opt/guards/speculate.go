package guards

// This file takes the loads of a row out of a branch that skips one term of a sum.
// A guard shows that the whole row is there. Lanes can then read it a piece at a time:
//
//	for j { if j != i { s += f(a[i*n+j]) } }  =>  for j { t = a[i*n+j]; if j != i { s += f(t) } }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// noteSkippedLoads guards those of op, if it is such a branch. They move once all guards are placed.
func (h *hoister) noteSkippedLoads(op *ir.Op, c context) {
	sum := op.Parent()
	if op.Code != ir.If || sum == nil || sum.Code != ir.For || len(op.Results) == 0 || !sum.Defines(op.Args[0]) {
		return
	}
	if sum.HasLoop() || sum.Effects()&(ir.Writes|ir.Jumps) != 0 || !h.isDiagonal(op.Args[0]) {
		return
	}
	arms := slices.Concat(op.Regions[0].Ops, op.Regions[1].Ops)
	if !isCostly(arms) {
		return
	}
	for _, load := range arms {
		if load.Code == ir.Load && h.walksRow(load, sum) && h.requireInBounds(load, c) {
			h.speculated = append(h.speculated, load)
		}
	}
}

// isCostly reports whether a term has the arithmetic to pay for lanes, which must transpose
// the rows. A mere product is faster in scalar code, several rows at a time.
func isCostly(term []*ir.Op) bool {
	const cheap = 3
	n := 0
	for _, op := range term {
		if op.IsPure() && len(op.Results) == 1 && op.Result().Type.IsFloat() {
			n++
		}
	}
	return n > cheap
}

// isDiagonal reports whether cond tests two counters for equality. Other conditions
// may skip most terms, which costs nothing while the branch is there.
func (h *hoister) isDiagonal(cond *ir.Value) bool {
	return (cond.Is(ir.Eq) || cond.Is(ir.Ne)) && h.isCounter(cond.Arg(0)) && h.isCounter(cond.Arg(1))
}

// walksRow reports whether loop takes load along a row that other counters pick.
func (h *hoister) walksRow(load, loop *ir.Op) bool {
	step, row, linear := h.poly(load.Args[1]).Linear(loop.Index())
	isUnknown := func(v *ir.Value) bool { return !h.isCounter(v) && (!h.has(v) || loop.Defines(v)) }
	return linear && step.Equal(poly.Const(int64(load.AccessType().Size()))) && row.Mentions(h.isCounter) && !row.Mentions(isUnknown)
}

// requireInBounds adds guards under which a load of a slice argument stays within its length throughout c.
func (h *hoister) requireInBounds(load *ir.Op, c context) bool {
	const lengthField = 8
	base, size := load.Args[0], int64(load.AccessType().Size())
	if !base.Is(ir.Param) || base.Def.Buffer == nil || base.Def.Buffer.Kind != ir.SliceBuffer || base.Def.Buffer.ElemSize != size {
		return false
	}
	k := slices.IndexFunc(h.f.Body.Ops, func(op *ir.Op) bool { return op.Code == ir.Param && op.Imm == base.Def.Imm+lengthField })
	index, whole := h.poly(load.Args[1]).Div(size)
	return k >= 0 && whole && h.require(c, func(d *domain) formula { return h.within(index, h.f.Body.Ops[k].Result(), 1, d) })
}

func (p *placer) speculate() {
	for _, load := range p.speculated {
		p.f.Before(load.Parent(), func(b *ir.Builder) {
			load.Remove()
			load.Args[1] = poly.Cache{}.Of(load.Args[1]).Emit(b)
			b.Block.Append(load)
		})
	}
}
