package gpu

// This file parts the body of a loop that carries values: what needs none of them
// can run for many iterations at once, and the rest then runs in order.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// dependents finds the operations of a loop's body that must wait for the
// previous iteration: those that use an accumulator, and what must follow them.
func dependents(region *ir.Block) map[*ir.Op]bool {
	late := map[*ir.Op]bool{}
	if len(region.Params) < 2 {
		return late
	}
	isLate := func(v *ir.Value) bool { return late[v.Def] || slices.Contains(region.Params[1:], v) }
	var passed ir.Effects
	for _, op := range region.Ops {
		effects := op.Effects()
		ordered := effects != 0 && passed != 0 && (effects|passed)&^ir.Reads != 0
		if ordered || slices.ContainsFunc(op.Args, isLate) || slices.ContainsFunc(op.Captures(), isLate) {
			late[op], passed = true, passed|effects
		}
	}
	return late
}

// earlyPart returns the operations of a loop's body that need no accumulator,
// or nil unless the others are mere arithmetic.
func earlyPart(op *ir.Op) []*ir.Op {
	ops, late := op.Body().Ops, dependents(op.Body())
	for _, inner := range ops {
		if late[inner] && (inner.Effects() != 0 || isLongLoop(inner) || inner.Contains(isLongLoop) ||
			slices.Contains(ir.Types(inner.Inputs()), ir.Ptr)) {
			return nil
		}
	}
	return slices.DeleteFunc(slices.Clone(ops), func(op *ir.Op) bool { return late[op] || op.Code == ir.Yield })
}

// A fission is a loop's body in two parts. With nothing in the second, the
// first runs from the identities and the second combines.
type fission struct {
	first, second []*ir.Op
	crossing      tuple
}

func newFission(op *ir.Op, first []*ir.Op) fission {
	body := op.Body()
	second := slices.DeleteFunc(slices.Clone(body.Ops), func(op *ir.Op) bool { return slices.Contains(first, op) })
	if len(second) == 0 {
		return fission{first[:len(first)-1], nil, body.Terminator().Args}
	}
	return fission{first, second, usedBy(second, first)}
}

// finish emits the second part of body, given the crossing values and its parameters.
func (parts fission) finish(b *ir.Builder, body *ir.Block, crossing, params tuple) tuple {
	c := ir.NewCloner(b)
	c.Bind(parts.crossing, crossing...)
	return c.Inline(&ir.Block{Params: body.Params, Ops: parts.second}, params...)
}

// distribute returns two detached loops over start..end: a For that leaves the
// crossing values in memory, and a Reduce that does the rest with them.
func (l *lowering) distribute(op *ir.Op, parts fission, values reduce.Array, start, end *ir.Value) (producer, consumer *ir.Op) {
	b, body := l.b, op.Body()
	producer = l.detached(func() *ir.Op {
		return b.Each(start, end, func(i *ir.Value) {
			c := ir.NewCloner(b)
			c.Inline(&ir.Block{Params: body.Params, Ops: parts.first}, append(tuple{i}, reduce.Identities(op)...)...)
			values.Store(b.Sub(i, start), c.Values(parts.crossing))
		})
	})
	producer.Flags, producer.Pos = ir.Independent, op.Pos
	consumer = &ir.Op{Code: ir.Reduce, Flags: op.Flags, Args: op.Args, Results: op.Results, Block: b.Block, Pos: op.Pos}
	b.Region(consumer, ir.Types(body.Params), func(params tuple) tuple {
		loaded := values.Load(b.Sub(params[0], start))
		if parts.second == nil {
			return reduce.Combine(b, op, params[1:], loaded)
		}
		return parts.finish(b, body, loaded, params)
	})
	consumer.Regions = append(consumer.Regions, op.Regions[1])
	return producer, consumer
}

// usedBy lists the results of definers that users use.
func usedBy(users, definers []*ir.Op) (values tuple) {
	for _, op := range users {
		for _, v := range op.Inputs() {
			if slices.Contains(definers, v.Def) && !slices.Contains(values, v) {
				values = append(values, v)
			}
		}
	}
	return values
}
