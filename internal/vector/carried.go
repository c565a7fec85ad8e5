package vector

// This file finds how a loop that hands values from one iteration to the next can
// still run in vectors. All it takes is each lane's carried values, and only the
// operations that lead from one to the next need to go lane by lane:
//
//	for i { s = s*a + b; out[i] = exp(s) }  =>  for i in vectors { for l { s = s*a + b; S[l] = s }; out[i:] = exp(S) }
//
// Not even those do if the value is merely delayed, or can be guessed (guess.go).

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
)

// A slots has a bit for each carried value.
type slots uint8

const maxCarried = 8

func (s slots) list() (list []int) {
	for ; s != 0; s &= s - 1 {
		list = append(list, bits.TrailingZeros8(uint8(s)))
	}
	return list
}

// A chain is some carried values that need each other, and else only those of earlier chains.
type chain struct {
	slots
	ops   []*ir.Op // of the body, that lead from them to their next values
	shape shape    // if there is just one
}

// A relay is the plan for what a loop carries.
type relay struct {
	loop   *ir.Op
	needs  map[*ir.Value]slots
	opNeed map[*ir.Op]slots // for the operations of the body, their regions included
	chains []chain
}

// newRelay returns nil if a step could not do all its reading before any writing.
func (t target) newRelay(loop *ir.Op) *relay {
	r := &relay{loop: loop, needs: map[*ir.Value]slots{}, opNeed: map[*ir.Op]slots{}}
	params := loop.Body().Params[1:]
	if len(params) > maxCarried || slices.Contains(ir.Types(params), ir.Ptr) {
		return nil
	}
	for k, p := range params {
		r.needs[p] = 1 << k
	}
	var written []*ir.Value
	for _, op := range r.body() {
		effects := op.Effects()
		r.opNeed[op] = r.trace(op)
		if effects&ir.Writes != 0 && len(op.Results) > 0 || r.opNeed[op] != 0 && effects&ir.Faults != 0 {
			return nil
		}
		for inner := range (&ir.Block{Ops: []*ir.Op{op}}).All() {
			aliases := func(base *ir.Value) bool { return t.aliases.MayAlias(base, inner.Args[0]) }
			switch {
			case inner.Code == ir.Update, inner.Code == ir.Load && slices.ContainsFunc(written, aliases),
				effects&ir.Writes != 0 && inner.Code.OwnEffects()&ir.Faults != 0:
				return nil
			case inner.Code == ir.Store:
				written = append(written, inner.Args[0])
			}
		}
	}
	r.findChains()
	return r
}

func (r *relay) body() []*ir.Op { return r.loop.Body().Work() }

func (r *relay) param(k int) *ir.Value { return r.loop.Body().Params[1+k] }

func (r *relay) next(k int) *ir.Value { return r.loop.Body().Terminator().Args[k] }

// trace notes which carried values the results of op need, and returns them.
func (r *relay) trace(op *ir.Op) (needs slots) {
	for _, arg := range op.Args {
		needs |= r.needs[arg]
	}
	for _, region := range op.Regions {
		for _, inner := range region.Ops {
			needs |= r.trace(inner)
		}
	}
	for _, v := range op.Results {
		r.needs[v] = needs
	}
	return needs
}

// findChains takes values one at a time while it can, and the rest together.
func (r *relay) findChains() {
	for left := slots(1<<len(r.loop.Results) - 1); left != 0; {
		c := chain{slots: left}
		for _, k := range left.list() {
			if r.needs[r.next(k)]&left&^(1<<k) == 0 {
				c = chain{slots: 1 << k, shape: r.shapeOf(k)}
				break
			}
		}
		c.ops = r.leadingTo(c.slots)
		r.chains, left = append(r.chains, c), left&^c.slots
	}
}

func (r *relay) leadingTo(s slots) (ops []*ir.Op) {
	wanted := map[*ir.Op]bool{}
	for _, k := range s.list() {
		wanted[r.next(k).Def] = true
	}
	for _, op := range slices.Backward(r.body()) {
		if wanted[op] && r.opNeed[op]&s != 0 {
			for _, arg := range op.Inputs() {
				wanted[arg.Def] = true
			}
			ops = append(ops, op)
		}
	}
	slices.Reverse(ops)
	return ops
}

// relayCycles estimates what the chains add to a step.
func (v *vectorizer) relayCycles(lanes int) (total float64) {
	const handOver, laneAccess = 12, 0.8 // between vectors and memory
	for _, c := range v.relay.chains {
		switch {
		case c.shape.isDelay:
			total++
		case c.shape.isGuessable() && !c.shape.isFloat:
			registers := v.registers(v.relay.param(c.list()[0]).Type, lanes)
			total += registers * (c.shape.scanCycles()*float64(log2(lanes)) + 2*cycles(&ir.Block{Ops: c.ops}))
		default:
			total += handOver + float64(lanes)*max(c.latency(), cycles(&ir.Block{Ops: c.ops})+laneAccess+cost.Cycles(v.loop))
		}
	}
	return total
}

// latency returns that of the longest way through the chain's operations.
func (c chain) latency() (longest float64) {
	ready := map[*ir.Op]float64{}
	for _, op := range c.ops {
		for _, arg := range op.Inputs() {
			ready[op] = max(ready[op], ready[arg.Def])
		}
		ready[op] += cost.Latency(op)
		longest = max(longest, ready[op])
	}
	return longest
}

// relayPays reports whether steps are clearly faster than the loop as it is.
func (v *vectorizer) relayPays(lanes int) bool {
	margin := 1.25
	if cost.HasDataBounds(v.loop) {
		margin *= 2 // such rows are short, and the end of each further loop is mispredicted
	}
	scalar := cost.Cycles(v.loop)
	for op := range v.loop.Nested() {
		if !isRare(op, v.loop) {
			scalar += cost.Cycles(op)
		}
	}
	for _, c := range v.relay.chains {
		scalar = max(scalar, c.latency())
	}
	return margin*v.cycles(lanes) < scalar*runs(v.loop, v.loop.Body())
}
