package guards

// This file guards the rows of a slice of slices, by a loop at entry:
//
//	for k < n { b[k][j] }  =>  least := min over k < n of len(b[k]); guard j < least

import (
	"fmt"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	maxRowCoef = 16      // with lengths as they are, a few such terms cannot overflow
	noRows     = 1 << 40 // the least over no rows; longer rows only fail the guard
)

// A row is the length of element counter+shift of an array known at entry.
type row struct {
	load    *ir.Op
	counter *ir.Value
	shift   int64
	field   int64 // where the length is in its element
}

func (r row) base() *ir.Value { return r.load.Args[0] }

func (r row) elemSize() int64 { return r.base().Def.Buffer.ElemSize }

// noteRow records op if it loads the length of a row. That then ranks right
// after its counter, so that the counters inside it are eliminated first.
func (h *hoister) noteRow(op *ir.Op) {
	if op.Code != ir.Load || !op.Has(ir.Length) || !h.has(op.Args[0]) || op.Args[0].Def == nil || op.Args[0].Def.Buffer == nil {
		return
	}
	r := row{load: op}
	offset, rest := h.polys.Of(op.Args[1]).Constant()
	if len(rest) != 1 || rest[0].Coef != r.elemSize() || len(rest[0].Atoms) != 1 || !h.isCounter(rest[0].Atoms[0]) || abs(offset) > maxCoef {
		return
	}
	r.counter, r.field = rest[0].Atoms[0], (offset%r.elemSize()+r.elemSize())%r.elemSize()
	r.shift = (offset - r.field) / r.elemSize()
	h.rows[op.Result()], h.order[op.Result().ID] = r, h.order[r.counter.ID]+1
}

// overRows claims p >= 0, where the innermost atom of p is a row of counter.
func (h *hoister) overRows(p poly.Poly, counter *ir.Value, d *domain) formula {
	varying, rest := p.Partition(func(v *ir.Value) bool { return v == counter || h.rows[v].counter == counter })
	lo, hi := h.rowBounds(counter)
	key := fmt.Sprint(lo, hi)
	for _, t := range varying {
		if len(t.Atoms) > 1 || abs(t.Coef) > maxRowCoef || len(varying) > 4 {
			return unknown()
		}
		if key += fmt.Sprint(" ", t.Coef); t.Atoms[0] != counter {
			r := h.rows[t.Atoms[0]]
			key += fmt.Sprint("*", r.base().ID, r.shift, r.field)
		}
	}
	if h.emitted[key] == nil {
		h.emitted[key] = h.emitLeast(varying, counter, lo, hi)
	}
	return h.nonNegative(rest.Add(poly.Atom(h.emitted[key])), d)
}

// rowBounds returns entry values between which counter is, if it names a row.
func (h *hoister) rowBounds(counter *ir.Value) (lo, hi *ir.Value) {
	loop := counter.Block().Parent
	if lo = loop.Args[0]; !h.has(lo) {
		lo = h.builder.Int(max(h.facts.Of(counter).Lo, -maxCoef))
	}
	if hi = loop.Args[1]; !h.has(hi) {
		hi = h.builder.Int(1 << 62)
	}
	return lo, hi
}

// emitLeast emits the least of p over the values of counter for which all its rows exist.
func (h *hoister) emitLeast(p poly.Poly, counter, lo, hi *ir.Value) *ir.Value {
	b := h.builder
	for _, t := range p {
		if r, ok := h.rows[t.Atoms[0]]; ok {
			count := b.WithInt(ir.Div, b.Extent(r.base()), r.elemSize())
			lo, hi = b.Max(lo, b.Int(-r.shift)), b.Min(hi, b.Sub(count, b.Int(r.shift)))
		}
	}
	loop := b.For(lo, hi, []*ir.Value{b.Int(noRows)}, func(k *ir.Value, least []*ir.Value) []*ir.Value {
		here := p.Substitute(func(v *ir.Value) poly.Poly {
			if v == counter {
				return poly.Atom(k)
			}
			r := h.rows[v]
			length := b.Load(ir.I64, r.base(), b.Add(b.WithInt(ir.Mul, k, r.elemSize()), b.Int(r.shift*r.elemSize()+r.field)))
			length.Def.Flags, length.Def.Name = ir.Length, r.load.Name
			return poly.Atom(length)
		})
		return []*ir.Value{b.Min(least[0], here.Emit(b))}
	})
	loop.Lanes = 1
	return loop.Result()
}
