package opt

// This file is for a time loop whose arrays change places. It takes as many steps
// at a time as bring them back, so that every pointer names one array:
//
//	for range steps { relax(a, b); a, b = b, a }  =>  for range steps/2 { relax(a, b); relax(b, a) }; if steps%2 == 1 { relax(a, b) }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// maxPeriod covers the three levels of a wave equation.
const maxPeriod = 3

// unrollSwaps reports whether there was such a loop.
func unrollSwaps(f *ir.Func) (changed bool) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		period := periodOf(op)
		if period < 2 || isParallel(op) || !op.HasLoop() || op.Body().Size() > maxUnrolledSize {
			return nil, false
		}
		if changed = true; op.Code == ir.For {
			return inRounds(b, op, period), true
		}
		body := op.Body()
		step, next := &ir.Block{Params: body.Params, Ops: body.Ops}, body.Terminator().Args
		body.Ops = body.Work()
		within := &ir.Builder{Func: f, Block: body, Pos: op.Pos}
		for range period - 1 {
			next = within.Inline(step, next...)
		}
		within.Yield(next...)
		return nil, false
	})
	return changed
}

// periodOf returns after how many iterations a loop has the pointers that it exchanges back in their places, or 0.
func periodOf(op *ir.Op) int {
	if op.Code != ir.For && op.Code != ir.Loop || op.Body().Breaks() {
		return 0
	}
	_, params := op.Carried()
	next := op.Body().Terminator().Args
	for k, p := range params {
		at := k
		for period := 1; p.Type == ir.Ptr && period <= maxPeriod && at >= 0; period++ {
			if at = slices.Index(params, next[at]); at == k && period > 1 {
				return period
			} else if at == k {
				break
			}
		}
	}
	return 0
}

// inRounds emits a For as whole rounds of period iterations, and then those that are left.
func inRounds(b *ir.Builder, loop *ir.Op, period int) []*ir.Value {
	lo, n := loop.Args[0], int64(period)
	trips := b.Convert(ir.U64, b.Trips(lo, loop.Args[1]))
	count, left := b.Convert(ir.I64, b.WithInt(ir.Div, trips, n)), b.Convert(ir.I64, b.WithInt(ir.Rem, trips, n))
	step := func(round *ir.Value, k int64, carried []*ir.Value) []*ir.Value {
		return iteration(b, loop, b.WithInt(ir.Add, b.Add(lo, b.WithInt(ir.Mul, round, n)), k), carried)
	}
	rounds := b.For(b.Int(0), count, loop.Args[2:], func(round *ir.Value, carried []*ir.Value) []*ir.Value {
		for k := range n {
			carried = step(round, k, carried)
		}
		return carried
	})
	rounds.Name = loop.Name
	var rest func(k int64, carried []*ir.Value) []*ir.Value
	rest = func(k int64, carried []*ir.Value) []*ir.Value {
		if k == n-1 {
			return carried
		}
		return b.If(b.Eq(left, b.Int(k)), func() []*ir.Value { return carried }, func() []*ir.Value { return rest(k+1, step(count, k, carried)) })
	}
	return rest(0, rounds.Results)
}

// findBuffersOfRows gives its buffer to each row of a [][]T that had none, as it
// came from either of two arrays. It reports whether there was one.
func findBuffersOfRows(f *ir.Func) (changed bool) {
	rows := f.Body.Find(func(op *ir.Op) bool { return op.Code == ir.Load && op.Result().Type == ir.Ptr && op.Buffer == nil })
	if rows == nil {
		return false
	}
	memory := newAddresses(f)
	for _, load := range rows {
		if at, fixed := memory.field(load); fixed {
			isChild := func(b *ir.Buffer) bool { return b.Parent == load.Args[0].Def.Buffer && b.Offset == at }
			if k := slices.IndexFunc(f.Buffers, isChild); k >= 0 {
				load.Buffer, changed = f.Buffers[k], true
			}
		}
	}
	return changed
}
