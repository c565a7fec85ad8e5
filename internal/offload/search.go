package offload

// This file spreads a long search over the device. A reduction finds the first
// iteration that would leave or fault, in ever longer spans so that an early one
// is found soon, and the loop itself starts there:
//
//	for i in lo..hi { if a[i] == x { return i } }
//	=>  first = the least i in lo..hi with a[i] == x, or hi; for i in first..hi { ... as before ... }

import (
	"math"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	shortSearch = 512     // iterations that one thread runs in about the time of a reduction
	firstSpan   = 1 << 22 // iterations that a device runs in about the time of a launch
	maxSpan     = 1 << 40
)

// Scout does that for the searches of f that are in no loop.
func Scout(f *ir.Func) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if reduce.IsSearch(op) && op.EnclosingLoop() == nil && !op.IsShort(shortSearch) {
			f.Remarkf(op.Pos, "is a search, so all the GPU's threads look for the iteration that ends it")
			op.Args[0], op.Pos = skip(b, op), f.Pos // what remains needs no remark
		}
		return nil, false
	})
}

// skip emits an iteration of search before which nothing happens, and after which little does.
func skip(b *ir.Builder, search *ir.Op) *ir.Value {
	lo, hi := search.Args[0], search.Args[1]
	return b.Loop([]ir.Type{ir.I64}, []*ir.Value{lo, b.Int(firstSpan)}, func(spans *ir.Op, carried []*ir.Value) []*ir.Value {
		start, size := carried[0], carried[1]
		b.When(b.Le(b.Trips(start, hi), b.Int(shortSearch)), func() { b.Break(spans, start) })
		end := b.Add(start, b.Min(size, b.Trips(start, hi)))
		first := firstEvent(b, search, start, end)
		b.When(b.Lt(first, end), func() { b.Break(spans, first) })
		return []*ir.Value{end, b.WithInt(ir.Min, b.WithInt(ir.Mul, size, 4), maxSpan)}
	}).Result()
}

// firstEvent emits the first of iterations start..end that would leave or fault, or a greater number.
func firstEvent(b *ir.Builder, search *ir.Op, start, end *ir.Value) *ir.Value {
	none, numbers := b.Int(math.MaxInt64), []ir.Type{ir.I64, ir.I64}
	least := b.Emit(ir.Reduce, numbers[:1], start, end, none)
	least.Imm, least.Flags = 1, ir.Independent|ir.Exact
	b.Region(least, numbers, func(params []*ir.Value) []*ir.Value {
		event := b.Scope([]ir.Type{ir.Bool}, func(*ir.Op) []*ir.Value {
			b.Inline(search.Body(), params[0])
			return []*ir.Value{b.Func.Bool(false)}
		})
		reduce.StopAtEvents(b.Func, event)
		return []*ir.Value{b.Min(params[1], b.Select(event.Result(), params[0], none))}
	})
	b.Region(least, numbers, func(params []*ir.Value) []*ir.Value { return []*ir.Value{b.Min(params[0], params[1])} })
	return least.Result()
}
