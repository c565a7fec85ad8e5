package offload

// This file makes nests of Independent loops perfect, so that each point can
// have a thread. What surrounds the inner loop is repeated for each of its
// iterations, which is safe if that only reads what the nest does not write:
//
//	for y { row := rows[y]; if c { for x { S } } }
//	=>  for y { for x { row := rows[y]; if c { S } } }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// Surrounding code is repeated while it is within this factor of the inner loop's size.
const maxRepeated = 4

// flatten makes the nest that starts at outer perfect, as deep as it can. Its
// invariants have been hoisted to host.
func (s *splitter) flatten(host *ir.Builder, outer *ir.Op) {
	for loop := outer; loop.Code == ir.For && !loop.IsGroup(); loop = loop.Body().Ops[0] {
		inner, around := soleLoop(loop.Body())
		if inner == nil || inner.Code != ir.For || !inner.IsParallel() ||
			slices.ContainsFunc(inner.Args, outer.Defines) || !s.repeatable(around, inner) {
			return
		}
		if len(loop.Body().Ops) > 2 || inner.Block != loop.Body() {
			lift(host, loop, inner, slices.ContainsFunc(around, mayFault))
		}
	}
}

// soleLoop returns the only outermost loop in body, if there is one, and the
// operations around it in order, with nil in its place.
func soleLoop(body *ir.Block) (loop *ir.Op, around []*ir.Op) {
	for op := range body.All() {
		switch {
		case loop != nil && loop.Encloses(op.Block):
		case !op.IsLoop():
			around = append(around, op)
		case loop != nil:
			return nil, nil
		default:
			loop, around = op, append(around, nil)
		}
	}
	return loop, around
}

func mayFault(op *ir.Op) bool { return op != nil && op.Code.OwnEffects()&ir.Faults != 0 }

func (s *splitter) repeatable(around []*ir.Op, inner *ir.Op) bool {
	var written []*ir.Value
	size := 0
	for op := range inner.Nested() {
		if size++; op.Code.OwnEffects()&ir.Writes != 0 && !slices.Contains(written, op.Args[0]) {
			written = append(written, op.Args[0])
		}
	}
	conflicts := func(op *ir.Op) bool {
		return op != nil && (op.Code.OwnEffects()&(ir.Writes|ir.Allocates) != 0 || op.Code == ir.Load &&
			slices.ContainsFunc(written, func(p *ir.Value) bool { return s.aliases.MayAlias(p, op.Args[0]) }))
	}
	faultsLater := slices.ContainsFunc(around[slices.Index(around, nil):], mayFault)
	return len(around) <= maxRepeated*size && !faultsLater && !slices.ContainsFunc(around, conflicts)
}

// lift makes inner the whole of outer's body. If the code around it must run
// even when inner is empty, inner gets at least one iteration.
func lift(host *ir.Builder, outer, inner *ir.Op, mustRun bool) {
	body, point, home := outer.Body(), inner.Body(), inner.Block
	work := point.Work()
	at := inner.Position()
	after := slices.Clone(home.Ops[at+1:])
	home.Ops = home.Ops[:at]
	b := &ir.Builder{Func: host.Func, Block: home, Pos: inner.Pos}
	if lo, hi := inner.Args[0], inner.Args[1]; mustRun {
		b.When(b.Lt(inner.Index(), hi), func() { b.Block.Append(work...) })
		inner.Args[1] = host.Max(hi, host.WithInt(ir.Add, lo, 1))
	} else {
		home.Append(work...)
	}
	home.Append(after...)

	whole := body.Ops
	point.Ops, body.Ops = nil, nil
	point.Append(whole...)
	b.Block = body
	body.Append(inner)
	b.Yield()
}
