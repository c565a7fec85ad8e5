package threads

// This file has a call count its work as it goes, where that cannot be known
// beforehand. A nest of known length pays once, before it starts:
//
//	for i < n { for j := p[i]; j < p[i+1] { S } }  =>  spend n; for i < n { spend p[i+1]-p[i]; for j ... }

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/ranges"
)

type meter struct {
	machine machine.Machine
	f       *ir.Func
	limit   int64
	ranges  ranges.Table
}

func spend(b *ir.Builder, work *ir.Value, limit int64) { b.Emit(ir.Spend, nil, work).Imm = limit }

func isSpend(op *ir.Op) bool { return op.Code == ir.Spend }

// ops meters the loops and requests in some operations, whose own work has been paid for.
func (m *meter) ops(ops []*ir.Op) {
	for _, op := range ops {
		if op.IsLoop() || needsEngine(op) {
			m.charge(op)
			continue
		}
		for _, region := range op.Regions {
			m.ops(region.Ops)
		}
	}
}

func (m *meter) charge(op *ir.Op) {
	var e *estimator
	m.f.Before(op, func(b *ir.Builder) {
		e = estimatorFor(b, m.machine, outermostVector(op)) // all lanes must agree on the work
		e.ranges, e.hurried = func() ranges.Table { return m.ranges }, op.EnclosingLoop() != nil
		if needsEngine(op) {
			spend(b, e.request(op), m.limit)
		} else if work := e.work([]*ir.Op{op}, 1); len(e.open) == 0 || e.open[0] != op {
			spend(b, work, m.limit)
		}
	})
	if len(e.open) == 0 || e.open[0] != op {
		m.ops(e.open)
		return
	}
	for _, region := range op.Regions {
		m.ops(region.Ops)
	}
	iteration := int64((1 + straightCycles(op.Body())) * unitsPerCycle)
	m.f.InsertAt(op.Body(), 0, func(b *ir.Builder) { spend(b, b.Int(iteration), m.limit) })
}

// outermostVector returns the vectorised loop around op, or else op.
func outermostVector(op *ir.Op) *ir.Op {
	for loop := op.EnclosingLoop(); loop != nil; loop = loop.EnclosingLoop() {
		if loop.Lanes > 1 {
			op = loop
		}
	}
	return op
}

// straightCycles returns the longest path through b, but for its loops, which pay for themselves.
func straightCycles(b *ir.Block) (cycles float64) {
	for _, op := range b.Ops {
		longest := 0.0
		for i := 0; i < len(op.Regions) && !op.IsLoop(); i++ {
			longest = max(longest, straightCycles(op.Regions[i]))
		}
		cycles += cyclesOf(op) + longest
	}
	return cycles
}
