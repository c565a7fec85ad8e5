package alias

// This file tests, before a loop, whether two of its arrays overlap. The loop
// may load their pointers in each iteration, as kernels cannot store pointers.

import "github.com/weft-go/weft/internal/ir"

// IsSteady reports whether ptr is the same in every iteration of a loop that defines the values inside.
func IsSteady(ptr *ir.Value, inside func(*ir.Value) bool) bool {
	return !inside(ptr) || ptr.Is(ir.Load) && !inside(ptr.Arg(1)) && IsSteady(ptr.Arg(0), inside)
}

// Overlap is Builder.Overlap for two steady pointers, just before their loop.
func Overlap(b *ir.Builder, p, q *ir.Value, inside func(*ir.Value) bool) *ir.Value {
	return withArray(b, p, inside, func(p *ir.Value) *ir.Value {
		return withArray(b, q, inside, func(q *ir.Value) *ir.Value { return b.Overlap(p, q) })
	})
}

// withArray emits a test of a steady array. If its pointer cannot be loaded, the
// loop will not reach the array either, and the result is false.
func withArray(b *ir.Builder, ptr *ir.Value, inside func(*ir.Value) bool, test func(*ir.Value) *ir.Value) *ir.Value {
	if !inside(ptr) {
		return test(ptr)
	}
	return withArray(b, ptr.Arg(0), inside, func(holder *ir.Value) *ir.Value {
		if !holder.HasBuffer() {
			return b.Func.Bool(true)
		}
		return b.If(b.Below(ptr.Arg(1), b.Extent(holder)), func() []*ir.Value {
			load := ir.NewCloner(b).Op(ptr.Def)
			load.Args[0] = holder
			return []*ir.Value{test(load.Result())}
		}, func() []*ir.Value { return []*ir.Value{b.Func.Bool(false)} })[0]
	})
}
