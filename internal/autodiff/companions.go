package autodiff

// This file gives values companions that follow them through branches and
// loops: tangents, shadow pointers, or the tags of pointers.

import (
	"cmp"

	"github.com/weft-go/weft/internal/ir"
)

type companions struct {
	f     *ir.Func
	of    map[*ir.Value]*ir.Value
	wants func(*ir.Value) bool
	typed func(ir.Type) ir.Type
	// follow emits, after an operation without regions, the companion of its result.
	follow func(b *ir.Builder, op *ir.Op)

	carried, results map[*ir.Op][]int // which of an operation's have companions
}

func (c *companions) add() {
	c.carried, c.results = map[*ir.Op][]int{}, map[*ir.Op][]int{}
	c.block(c.f.Body)
}

// value returns the companion of v, which is zero if it has none.
func (c *companions) value(v *ir.Value) *ir.Value { return cmp.Or(c.of[v], c.f.Zero(c.typed(v.Type))) }

func (c *companions) block(block *ir.Block) {
	ops := block.Ops
	block.Ops = nil
	for _, op := range ops {
		switch block.Append(op); {
		case op.Code == ir.Break:
			c.pass(op, op.Args, c.results[op.Target])
		case op.Code == ir.Yield && block.Parent != nil && block.Parent.Code == ir.Loop:
			c.pass(op, op.Args, c.carried[block.Parent])
		case op.Code == ir.Yield:
			c.pass(op, op.Args, c.results[block.Parent])
		case op.Regions != nil:
			c.control(op)
		default:
			c.follow(&ir.Builder{Func: c.f, Block: block, Pos: op.Pos}, op)
		}
	}
}

func (c *companions) pass(op *ir.Op, values []*ir.Value, slots []int) {
	for _, k := range slots {
		op.Args = append(op.Args, c.value(values[k]))
	}
}

func (c *companions) control(op *ir.Op) {
	var initial, params []*ir.Value
	if op.Code != ir.If {
		initial, params = op.Carried()
	}
	for k, param := range params {
		if c.wants(param) || op.Code == ir.For && c.wants(op.Results[k]) {
			c.carried[op], c.of[param] = append(c.carried[op], k), c.f.AddParam(op.Body(), c.typed(param.Type))
		}
	}
	for k, result := range op.Results {
		if c.wants(result) || op.Code == ir.For && c.wants(params[k]) {
			c.results[op], c.of[result] = append(c.results[op], k), c.f.AddResult(op, c.typed(result.Type))
		}
	}
	if c.pass(op, initial, c.carried[op]); c.carried[op] != nil || c.results[op] != nil {
		op.Flags &^= ir.Associative
	}
	for _, region := range op.Regions {
		c.block(region)
	}
}
