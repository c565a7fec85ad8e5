package distribute

// This file takes the work out of reductions that have long iterations. A lane of
// the fixed shape passes through every rank that shares its block, so they would
// wait for each other. But if the accumulator is needed only at the end:
//
//	reduce i { x = work(i); acc + x }  =>  for i { t[i] = work(i) }; reduce i { acc + t[i] }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// promise has the flags that say what the source has promised of a loop.
const promise = ir.Parallel | ir.Derived

func (s *splitter) separateTerms() {
	ir.RewriteOuterFirst(s.f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if s.named[op] && kindOf(op) == Tree && op.HasLoop() && !op.Contains(s.isNamed) {
			if chain, terms, ok := chainOf(op); ok {
				s.named[separate(b, op, chain, terms)] = true
			}
		}
		return nil, false
	})
}

// chainOf returns the operations of a Reduce that depend on its accumulators, the
// Yield included, and what they take from the others. It fails unless they are brief.
func chainOf(loop *ir.Op) (chain []*ir.Op, terms []*ir.Value, ok bool) {
	body := loop.Body()
	_, accumulators := loop.Carried()
	isChained := func(v *ir.Value) bool { return slices.Contains(accumulators, v) || slices.Contains(chain, v.Def) }
	for _, op := range body.Ops {
		operands := op.Inputs()
		if op != body.Terminator() && !slices.ContainsFunc(operands, isChained) {
			continue
		}
		if op.Effects() != 0 || op.IsLoop() || op.HasLoop() {
			return nil, nil, false
		}
		for _, v := range operands {
			if v.Def != nil && v.Block() == body && !isChained(v) && !slices.Contains(terms, v) {
				terms = append(terms, v)
			}
		}
		chain = append(chain, op)
	}
	return chain, terms, !slices.Contains(ir.Types(terms), ir.Ptr)
}

// separate leaves loop its chain, and returns a new loop for the rest.
func separate(b *ir.Builder, loop *ir.Op, chain []*ir.Op, terms []*ir.Value) *ir.Op {
	lo, hi, body := loop.Args[0], loop.Args[1], loop.Body()
	saved := reduce.NewArray(b, "terms", terms, b.Trips(lo, hi))
	work := b.Each(lo, hi, func(i *ir.Value) {
		c := ir.NewCloner(b)
		c.Bind(body.Params[:1], i)
		for _, op := range body.Ops {
			if !slices.Contains(chain, op) {
				c.Op(op)
			}
		}
		saved.Store(b.Sub(i, lo), c.Values(terms))
	})
	work.Name, work.Flags = loop.Name, loop.Flags&promise

	combiner := loop.Regions[1]
	loop.Regions = nil
	b.Region(loop, ir.Types(body.Params), func(params []*ir.Value) []*ir.Value {
		c := ir.NewCloner(b)
		c.Bind(body.Params, params...)
		c.Bind(terms, saved.Load(b.Sub(params[0], lo))...)
		for _, op := range chain {
			c.Op(op)
		}
		return nil
	})
	loop.AddRegion(combiner)
	return work
}
