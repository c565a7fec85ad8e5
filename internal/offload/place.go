package offload

// This file decides which loops are launched, and which must stay on the host.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// launchCost is the time of a launch, in operations run by one thread.
const launchCost = 1000

type placer struct {
	aliases   *alias.Analysis
	outliving map[*ir.Op]bool // the Allocs whose memory outlives an iteration of the loop around them
	host      map[*ir.Op]bool // remembers needsHost
}

func newPlacer(f *ir.Func) *placer {
	p := &placer{aliases: alias.Analyze(f), outliving: map[*ir.Op]bool{}, host: map[*ir.Op]bool{}}
	for op := range f.Body.All() {
		op.Flows(func(to, from *ir.Value) {
			if from.Type == ir.Ptr {
				p.noteFlow(to, from)
			}
		})
	}
	return p
}

func (p *placer) noteFlow(to, from *ir.Value) {
	for _, origin := range p.aliases.Origins(from) {
		if !origin.Is(ir.Alloc) {
			continue
		}
		loop := origin.Def.EnclosingLoop()
		if loop != nil && (!loop.Defines(to) || slices.Contains(loop.Body().Params, to)) {
			p.outliving[origin.Def] = true
		}
	}
}

// launches reports whether op is a loop to spread over the device's threads.
func (p *placer) launches(op *ir.Op) bool {
	return op.IsParallel() && work(op) >= launchCost && !p.allocatesOnHost(op)
}

// work counts the operations that op runs, up to launchCost.
func work(op *ir.Op) int64 {
	total := int64(1)
	for _, region := range op.Regions {
		for _, inner := range region.Ops {
			total += work(inner)
		}
	}
	if op.IsLoop() {
		trips, known := op.ConstantTrips()
		if !known {
			return launchCost
		}
		total *= min(trips, launchCost)
	}
	return min(total, launchCost)
}

// needsHost reports whether op itself must run on the host, whatever becomes
// of the operations in its regions.
func (p *placer) needsHost(op *ir.Op) bool {
	needs, known := p.host[op]
	if !known && op.Regions != nil {
		needs = p.allocatesOnHost(op)
		for _, region := range op.Regions {
			needs = needs || slices.ContainsFunc(region.Ops, func(inner *ir.Op) bool {
				return inner.Code == ir.Insist || inner.Code == ir.Request || inner.Regions != nil && (p.launches(inner) || p.needsHost(inner))
			})
		}
		p.host[op] = needs
	}
	return needs || op.Code == ir.Alloc || op.Code == ir.Insist || op.Code == ir.Request
}

// allocatesOnHost reports whether op makes memory that a thread cannot have.
// A thread has one array for each Alloc, whose size is known before the launch.
func (p *placer) allocatesOnHost(op *ir.Op) bool {
	for inner := range op.Nested() {
		if inner.Code != ir.Alloc {
			continue
		}
		loop := inner.EnclosingLoop()
		inLoop := loop == op || loop != nil && op.Encloses(loop.Block)
		if !inLoop || inner.Has(ir.Escapes) || p.outliving[inner] || !isInvariant(inner.Args[0], op, map[*ir.Value]bool{}) {
			return true
		}
	}
	return false
}

// isInvariant reports whether hoist would move v out of op.
func isInvariant(v *ir.Value, op *ir.Op, seen map[*ir.Value]bool) bool {
	if seen[v] || !op.Defines(v) {
		return true
	}
	seen[v] = true
	return v.Def != nil && v.Def.IsPure() &&
		!slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return !isInvariant(arg, op, seen) })
}
