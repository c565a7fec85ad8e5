package patterns

// This file handles checks behind a variable's own test, as label[i] is in
// "if v < m { m, l = v, label[i] }". A lane knows only its own minimum, so it
// passes the test more often than Go does, and could panic where Go does not.
// The loop is converted only under a condition that makes every such check pass.

import "github.com/weft-go/weft/internal/ir"

// Within these limits an index cannot wrap around between the loop's two ends.
const (
	maxStride = 1 << 20
	maxTrips  = 1 << 40
)

// guarded lists the kept operations that may fault or spin, and that the chains decide to run.
func (l *loop) guarded(chains []*chain, kept func(*ir.Op) bool) []*ir.Op {
	variables := setOf(slotsOf(filter(chains, func(c *chain) bool { return c.step.kind != associative }))...)
	return l.Find(func(op *ir.Op) bool { return l.guarding[op].meets(variables) && kept(op) })
}

// isPredictable reports whether op checks an index that moves evenly with the counter.
func (l *loop) isPredictable(op *ir.Op) bool {
	if op.Code != ir.Bounds || l.Defines(op.Args[1]) {
		return false
	}
	coef, rest, linear := l.polys.Of(op.Args[0]).Linear(l.Index())
	stride, constant := coef.Int()
	return linear && constant && -maxStride < stride && stride < maxStride && !rest.Mentions(l.Defines)
}

// mayFail emits whether any of some predictable checks fails in some iteration.
func (l *loop) mayFail(b *ir.Builder, checks []*ir.Op) *ir.Value {
	fails := b.Func.Bool(false)
	if checks == nil {
		return fails
	}
	lo, hi := l.Args[0], l.Args[1]
	for _, check := range checks {
		coef, rest, _ := l.polys.Of(check.Args[0]).Linear(l.Index())
		for _, i := range []*ir.Value{lo, b.WithInt(ir.Add, hi, -1)} {
			fails = b.Or(fails, b.Not(b.Below(b.Add(rest.Emit(b), b.Mul(i, coef.Emit(b))), check.Args[1])))
		}
	}
	return b.Or(fails, b.Not(b.Below(b.Sub(hi, lo), b.Int(maxTrips))))
}

// unpredictable says which of the checks, if any, keeps the loop serial.
func (l *loop) unpredictable(checks []*ir.Op) (obstacle string) {
	for _, op := range checks {
		if !l.isPredictable(op) {
			return "the code at " + op.Pos.String() + " may panic or never end, and an earlier iteration decides whether it runs; " +
				"move it out of the condition"
		}
	}
	return ""
}
