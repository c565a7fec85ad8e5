package gpu

// This file has the grids, branches and conversions that every lowering emits.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A thread knows its place in a grid. The numbers are of type I64.
type thread struct {
	local, group, global *ir.Value
}

func threadOf(b *ir.Builder, size int64) thread {
	local, group := b.Value(ir.Thread, ir.I32), b.Value(ir.Group, ir.I32)
	global := b.Add(b.WithInt(ir.Mul, group, size), local)
	return thread{b.Convert(ir.I64, local), b.Convert(ir.I64, group), b.Convert(ir.I64, global)}
}

// grid emits a grid of at least the given number of threads.
func (l *lowering) grid(threads *ir.Value, size int64, body func(thread)) {
	op := l.b.Emit(ir.Grid, nil, threads)
	op.Lanes = int(size)
	l.b.Region(op, nil, func(tuple) tuple {
		body(threadOf(l.b, size))
		return nil
	})
}

// attempt emits what body emits, which is a copy of code in source. If that can
// fault, the fault is raised later, and the results are the fallbacks.
func (l *lowering) attempt(source *ir.Op, position func() *ir.Value, fallbacks tuple, body func() tuple) (results tuple, failed *ir.Value) {
	if !mayFault(source) {
		return body(), l.f.Bool(false)
	}
	op := l.b.Emit(ir.Attempt, append([]ir.Type{ir.Bool}, ir.Types(fallbacks)...), slices.Clone(fallbacks)...)
	l.b.Region(op, nil, func(tuple) tuple { return body() })
	l.b.Region(op, nil, func(tuple) tuple { return tuple{position()} })
	return op.Results[1:], op.Results[0]
}

// provided emits then where cond holds. Elsewhere the results are the fallbacks.
func (l *lowering) provided(cond *ir.Value, fallbacks tuple, then func() tuple) tuple {
	if cond.IsInt(1) {
		return then()
	}
	return l.b.If(cond, then, func() tuple { return fallbacks })
}

// when is provided for code with no results.
func (l *lowering) when(cond *ir.Value, then func()) {
	l.provided(cond, nil, func() tuple { then(); return nil })
}

// either emits x where cond holds, and y elsewhere.
func (l *lowering) either(cond *ir.Value, x, y func()) {
	switch {
	case cond.IsInt(1):
		x()
	case cond.IsInt(0):
		y()
	default:
		l.b.If(cond, func() tuple { x(); return nil }, func() tuple { y(); return nil })
	}
}

// times emits body for the numbers below count.
func (l *lowering) times(count *ir.Value, body func(k *ir.Value)) {
	if count.IsInt(1) {
		body(l.b.Int(0))
	} else {
		l.b.Each(l.b.Int(0), count, body)
	}
}

// detached returns an operation that belongs to no program, to be lowered in its place.
func (l *lowering) detached(build func() *ir.Op) *ir.Op {
	outer := l.b.Block
	l.b.Block = &ir.Block{Parent: outer.Parent}
	defer func() { l.b.Block = outer }()
	return build()
}

// storable turns a pointer into its address, since no Store takes a pointer.
func storable(b *ir.Builder, v *ir.Value) *ir.Value {
	if v.Type == ir.Ptr {
		return b.Value(ir.Distance, ir.I64, v, b.Func.Zero(ir.Ptr))
	}
	return v
}

// toBits emits the normalised bits of v, as a U64.
func toBits(b *ir.Builder, v *ir.Value) *ir.Value {
	if v = storable(b, v); v.Type.IsFloat() {
		v = b.Bitcast(v.Type.Unsigned(), v)
	}
	return b.Convert(ir.U64, v)
}

func fromBits(b *ir.Builder, t ir.Type, bits *ir.Value) *ir.Value {
	switch {
	case t == ir.Ptr:
		return b.Value(ir.Addr, t, b.Func.Zero(t), b.Convert(ir.I64, bits))
	case t == ir.Bool:
		return b.Ne(bits, b.Func.Zero(bits.Type))
	case t.IsFloat():
		return b.Bitcast(t, b.Convert(t.Unsigned(), bits))
	}
	return b.Convert(t, bits)
}

// shiftDown emits n/d, for n >= 0 and a power of two d.
func shiftDown(b *ir.Builder, n *ir.Value, d int64) *ir.Value {
	return b.WithInt(ir.Shr, n, int64(bits.TrailingZeros64(uint64(d))))
}

// ceilDiv is reduce.CeilDiv without a sign, so that n may be any number of iterations.
func ceilDiv(b *ir.Builder, n, d *ir.Value) *ir.Value {
	if d.IsInt(1) {
		return n
	}
	return b.Convert(ir.I64, b.Apply(ir.Div, b.Convert(ir.U64, b.Add(n, b.WithInt(ir.Sub, d, 1))), b.Convert(ir.U64, d)))
}

// recompute emits values again, with all that they need of the operations that
// match. Values that c has bound are taken as they are.
func recompute(c *ir.Cloner, values tuple, matches func(*ir.Op) bool) tuple {
	for _, v := range values {
		if v.Def != nil && c.Value(v) == v && matches(v.Def) {
			recompute(c, v.Def.Inputs(), matches)
			c.Op(v.Def)
		}
	}
	return c.Values(values)
}
