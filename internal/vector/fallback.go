package vector

// This file keeps a loop both with and without vectors, where only its arguments
// can tell whether they are right or worth while:
//
//	for i { S }  =>  if test { for i in vectors { S } } else { for i { S } }

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A fallback is a copy of a loop, for the runs that fail a test.
type fallback struct {
	loop *ir.Op
	test func(*ir.Builder) *ir.Value
}

// keepFallback copies a loop before the loops within it lose their lanes.
func (p *planner) keepFallback(loop *ir.Op, test func(*ir.Builder) *ir.Value) {
	copied := ir.NewCloner(&ir.Builder{Func: p.f, Block: &ir.Block{}}).Op(loop)
	copies := slices.Collect(copied.Nested())
	for k, inner := range slices.Collect(loop.Nested()) {
		if _, tested := p.fallbacks[inner]; tested {
			copies[k].Lanes = 0 // its test is not copied
		}
	}
	p.fallbacks[loop] = fallback{copied, test}
}

func (p *planner) addFallbacks() {
	if len(p.fallbacks) == 0 {
		return
	}
	ir.Rewrite(p.f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		other, ok := p.fallbacks[op]
		if !ok || op.Lanes == 0 {
			return nil, false
		}
		run := func(loop *ir.Op) func() []*ir.Value {
			return func() []*ir.Value { b.Block.Append(loop); return loop.Results }
		}
		return b.If(other.test(b), run(op), run(other.loop)), true
	})
}

// breakEven returns how many lanes must be on for vectors to pay, which when full take the given share of the time.
func (v *vectorizer) breakEven(share float64) int64 {
	return int64(math.Ceil(min(share, 1) * float64(v.narrow)))
}

// mayBeTooShort reports whether an outer loop, such as one over two channels of
// sound, would lose so much on empty lanes that a small fallback is worth its code.
func (v *vectorizer) mayBeTooShort(least int64) bool {
	const fewLanes, smallNest = 3, 40 // cycles
	_, isConstant := v.loop.ConstantTrips()
	return v.loop.Code == ir.For && least >= fewLanes && !isConstant && v.loop.EnclosingLoop() == nil && !v.isContiguous() && cycles(v.loop.Body()) < smallNest
}

// isAsLongAs emits the test of whether each thread would have that many iterations.
func (v *vectorizer) isAsLongAs(b *ir.Builder, least int64) *ir.Value {
	if v.loop.EnclosingLoop() == nil {
		if v.loop.Code == ir.Reduce { // in vectors, threads share whole blocks
			least = max(least, ir.ReduceBlock/8)
		}
		least *= int64(max(v.machine.Threads, 1))
	}
	return b.Le(b.Int(least), b.Trips(v.loop.Args[0], v.loop.Args[1]))
}
