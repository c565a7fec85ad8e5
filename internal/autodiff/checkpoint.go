package autodiff

// This file checkpoints time loops. The steps are cut into about √n segments of
// about √n steps. The kernel saves its state only as each segment starts; the
// backward walk replays one segment at a time, on copies of that state. A loop
// whose length is not known has segments of 1, 2, 3, ... steps.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

type checkpoint struct {
	steps *ir.Op       // the loop over one segment
	state []*ir.Buffer // what it reads that is overwritten
}

func (r *reverser) splitTimeLoops() {
	r.checkpoints = map[*ir.Op]*checkpoint{}
	var chosen []*checkpoint
	for op := range r.f.Body.All() {
		if op.IsLoop() && op.Block.Loops(nil) == nil && !op.Has(ir.Parallel) && !isShort(op) && !r.isLinear(op) {
			if state, ok := r.stateOf(op); ok && (state != nil || r.recurrences(op) > r.streams(op)) {
				chosen = append(chosen, &checkpoint{op, state})
			}
		}
	}
	ir.RewriteOuterFirst(r.f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		i := slices.IndexFunc(chosen, func(c *checkpoint) bool { return c.steps == op })
		if i < 0 {
			return nil, false
		}
		split := splitCounted
		if op.Code == ir.Loop {
			split = splitOpen
		}
		segments, results := split(b, op, chosen[i])
		r.checkpoints[segments] = chosen[i]
		return results, true
	})
	r.survey()
}

// isLinear guesses whether a loop's adjoint needs none of its values.
func (r *reverser) isLinear(loop *ir.Op) bool {
	for op := range loop.Nested() {
		if op.Code == ir.If && len(op.Results) > 0 && slices.ContainsFunc(op.Results, r.isActive) {
			return false
		}
		if !op.IsPure() || !r.isActive(op.Result()) {
			continue
		}
		switch op.Code {
		case ir.Add, ir.Sub, ir.Neg, ir.Convert:
		case ir.Mul, ir.FMA, ir.Div:
			for k, factor := range op.Args[:2] {
				if r.isActive(factor) && loop.Defines(op.Args[1-k]) || op.Code == ir.Div && r.isActive(op.Args[1]) {
					return false
				}
			}
		default:
			return false
		}
	}
	return true
}

// streams counts the new floats that each step reads from arrays. A tape of no
// more than that is no larger than they are, and saves running the steps twice.
func (r *reverser) streams(loop *ir.Op) int {
	return len(r.scope(loop).Where(func(a *depend.Access) bool {
		return !a.Writes() && a.Op.Block == loop.Body() && a.Op.AccessType().IsFloat() && isDense(a.Offset, loop)
	}))
}

// stateOf lists the arrays that a replay needs copies of. It fails if there can
// be none, or if each step works on another part of one, so that it is smaller to tape the steps.
func (r *reverser) stateOf(loop *ir.Op) (state []*ir.Buffer, ok bool) {
	var accesses []*ir.Op
	for op := range loop.Nested() {
		if r.isEscapingAlloc(op) {
			return nil, false
		}
		if op.IsAccess() && !r.isLocal(op.Args[0], loop) {
			accesses = append(accesses, op)
		}
	}
	for _, op := range accesses {
		buffers := r.buffersOf(op.Args[0])
		if len(buffers) == 1 && (op.Code == ir.Store || r.accumulating[op]) || op.Code == ir.Load && r.isKept(op) {
			continue
		}
		for _, b := range buffers {
			if !r.canCopy(b, loop) || followsCounter(op.Args[1], loop) {
				return nil, false
			}
			if !slices.Contains(state, b) {
				state = append(state, b)
			}
		}
	}
	escapes := func(v *ir.Value) bool {
		return v.Type == ir.Ptr && slices.ContainsFunc(r.aliases.Origins(v), func(origin *ir.Value) bool { return r.escaping[origin] })
	}
	return state, !slices.ContainsFunc(inputsOf(loop), escapes)
}

func splitCounted(b *ir.Builder, loop *ir.Op, c *checkpoint) (segments *ir.Op, results []*ir.Value) {
	lo, hi := loop.Args[0], loop.Args[1]
	trips := b.Trips(lo, hi)
	length := b.Add(b.Convert(ir.I64, b.Apply(ir.Sqrt, b.Convert(ir.F32, trips))), b.Int(1))
	count := b.Apply(ir.Div, b.Add(trips, b.Add(length, b.Int(-1))), length)
	segments = b.For(b.Int(0), count, loop.Args[2:], func(k *ir.Value, carried []*ir.Value) []*ir.Value {
		start := b.Add(lo, b.Mul(k, length))
		end := b.Min(b.Add(start, b.Min(length, b.Sub(hi, start))), hi) // the inner one keeps it from wrapping
		c.steps = ir.NewCloner(b).Op(loop)
		c.steps.Args = append([]*ir.Value{start, end}, carried...)
		return c.steps.Results
	})
	return segments, segments.Results
}

// length emits the steps in segment k of a loop whose length is not known. Those
// of numbers alone are small, and better taken in batches.
func (c *checkpoint) length(b *ir.Builder, k *ir.Value) *ir.Value {
	const batch = 32
	if k = b.WithInt(ir.Add, k, 1); c.state == nil {
		return b.WithInt(ir.Mul, k, batch)
	}
	return k
}

func splitOpen(b *ir.Builder, loop *ir.Op, c *checkpoint) (segments *ir.Op, results []*ir.Value) {
	segments = while(b, append([]*ir.Value{b.Func.Bool(false)}, loop.Args...), func(outer []*ir.Value, stop func(*ir.Value)) []*ir.Value {
		stop(outer[1])
		length := c.length(b, outer[0])
		c.steps = while(b, outer[2:], func(inner []*ir.Value, stop func(*ir.Value)) []*ir.Value {
			stop(b.Le(length, inner[0]))
			cloner := ir.NewCloner(b)
			cloner.Bind(loop.Body().Params, inner[1:]...)
			for _, op := range loop.Body().Work() {
				if isTest(op) {
					stop(cloner.Value(op.Args[0]))
				} else {
					cloner.Op(op)
				}
			}
			return cloner.Values(loop.Body().Terminator().Args)
		})
		return append([]*ir.Value{b.Lt(c.steps.Results[0], length)}, c.steps.Results[1:]...)
	})
	return segments, segments.Results[2:]
}

// restore returns copies of the state as it was when the current segment started.
func (fr *frame) restore(c *checkpoint) map[*ir.Buffer]*ir.Value {
	copies, b := map[*ir.Buffer]*ir.Value{}, fr.b
	for _, buffer := range c.state {
		t := fr.sweep.copyOf(copyKey{buffer, c.steps})
		bytes := t.width(b, fr.primal)
		copies[buffer] = b.Alloc(buffer.Name+"_again", buffer.ElemSize, bytes, ir.Uninitialized)
		copyBytes(b, t.types, copies[buffer], b.Int(0), t.array.get(b), t.offset(b, fr.primal), bytes)
	}
	return copies
}
