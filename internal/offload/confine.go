package offload

// This file saves the launches of a serial loop around short parallel ones. If
// they turn out to be short, the whole loop becomes the only iteration of a
// parallel one, which a team of threads runs with barriers in place of launches:
//
//	for t { parallel for i < n { S } }
//	=>  if n <= limit { parallel once { for t { parallel for i < n { S } } } } else { as it was }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

const (
	groupWork = 1 << 17 // operations that one group does in about the time of a launch
	minSteps  = 4       // of a loop that is worth it
)

// confinable returns the parallel loops within a serial one, if a team could run it all.
func (p *placer) confinable(loop *ir.Op) (parallel []*ir.Op) {
	if loop.Code != ir.For || len(loop.Results) > 0 || loop.Effects()&(ir.Jumps|ir.Allocates) != 0 {
		return nil
	}
	for op := range loop.Nested() {
		if !p.launches(op) {
			continue
		}
		if op.Code == ir.Scan || slices.ContainsFunc(op.Args[:2], loop.Defines) || op.HasLoop() {
			return nil
		}
		for outer := op.Parent(); outer != loop; outer = outer.Parent() {
			if outer.Code != ir.For && outer.Code != ir.If || outer.Effects()&ir.Jumps != 0 {
				return nil
			}
		}
		parallel = append(parallel, op)
	}
	return parallel
}

// keep leaves op to the host, unless it is a loop that turns out to be better confined.
func (s *splitter) keep(b *ir.Builder, loop *ir.Op) {
	parallel := s.confinable(loop)
	if parallel == nil {
		b.Block.Append(loop)
		return
	}
	trips := func(op *ir.Op) *ir.Value { return b.Trips(op.Args[0], op.Args[1]) }
	short := b.Le(b.Int(minSteps), trips(loop))
	for _, op := range parallel {
		short = b.And(short, b.Le(trips(op), b.Int(int64(groupWork/op.Size()))))
	}
	b.If(short, func() []*ir.Value {
		once := b.Each(b.Int(0), b.Int(1), func(*ir.Value) { ir.NewCloner(b).Op(loop) })
		once.Flags, b.Block.Ops = ir.Independent, nil
		s.wrap(b, []*ir.Op{once}).Flags = ir.Independent
		return nil
	}, func() []*ir.Value {
		b.Block.Append(loop)
		return nil
	})
}
