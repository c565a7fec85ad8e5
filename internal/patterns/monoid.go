package patterns

// This file says, for each kind of chain, how partial results start and merge.

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A monoid merges the partial results of a chain.
type monoid struct {
	slots    []int // the chain's, and then those of its shadows
	identity state
	combine  func(b *ir.Builder, x, y state) state

	ordered bool // combine does not commute

	// finish returns the chain's variables, given their initial values and a
	// partial result. It is nil if combine does that.
	finish func(b *ir.Builder, initial, partial state) state

	// doubt, if set, emits whether only the serial loop can tell the result.
	doubt func(b *ir.Builder, initial, partial state) *ir.Value
}

// A setting is what a monoid may rely on.
type setting int

const (
	once       setting = iota // a Reduce
	repeatable                // a Reduce that writes nothing, so that the serial loop can run after it
	inOrder                   // a Scan, which has the earlier operand on the left at no cost
)

// monoid adds to the loop whatever state the chain needs.
func (c *chain) monoid(s setting) monoid {
	switch c.step.kind {
	case arithmetic:
		return c.arithmeticMonoid()
	case associative:
		return c.associativeMonoid()
	case assignment:
		return c.assignmentMonoid()
	}
	m := c.selectionMonoid(s)
	if c.step.takesNaN {
		c.doubtNaN(&m)
	}
	return m
}

// identity returns what an arithmetic step starts from.
func (s step) identity(f *ir.Func, t ir.Type) *ir.Value {
	switch s.name {
	case "Min":
		return f.Identity(ir.Min, t)
	case "Max":
		return f.Identity(ir.Max, t)
	}
	return f.Identity(s.code, t)
}

// apply emits an arithmetic step.
func (s step) apply(b *ir.Builder, x, y *ir.Value) *ir.Value {
	if s.code == ir.Math {
		return b.Math(s.name, x.Type, x, y)
	}
	return b.Apply(s.code, x, y)
}

func (c *chain) arithmeticMonoid() monoid {
	return monoid{
		slots: c.slots, identity: state{c.step.identity(c.f, c.keyType())},
		combine: func(b *ir.Builder, x, y state) state { return state{c.step.apply(b, x[0], y[0])} },
	}
}

// addPosition makes m record the iteration that last gave it new values, which
// settles ties in any order. It returns where in m's states that is. The
// identity holds a position before the first.
func (c *chain) addPosition(m *monoid) int {
	position, start := c.Index(), int64(-1)
	if lo, ok := c.Args[0].Int(); ok && lo != math.MinInt64 {
		start = lo - 1
	} else if c.step.kind == assignment || c.step.lastWins {
		c.f.Before(c.Body().Ops[0], func(b *ir.Builder) { position = b.Sub(position, c.Args[0]) })
	}
	for at := range c.slots { // an argmin carries it already
		if all(c.offers, func(o offer) bool { return o.values[at] == position }) && (at > 0 || c.step.kind == assignment) {
			m.identity[at] = c.f.Int(ir.I64, start)
			return at
		}
	}
	s := c.addShadow(ir.I64, "position")
	s.connect(func(*ir.Builder, offer) *ir.Value { return position })
	return m.extend(s, c.f.Int(ir.I64, start))
}

func (m *monoid) finisher() func(b *ir.Builder, initial, partial state) state {
	if m.finish == nil {
		return m.combine
	}
	return m.finish
}

func (m *monoid) extend(s *shadow, identity *ir.Value) (at int) {
	m.slots, m.identity = append(slices.Clip(m.slots), s.slot), append(m.identity, identity)
	return len(m.slots) - 1
}

func (c *chain) assignmentMonoid() monoid {
	m := monoid{slots: c.slots, identity: c.f.Zeros(ir.Pick(c.Results, c.slots))}
	at := c.addPosition(&m)
	m.combine = func(b *ir.Builder, x, y state) state { return b.SelectAll(b.Lt(x[at], y[at]), y, x) }
	m.finish = func(b *ir.Builder, initial, partial state) state {
		return b.SelectAll(b.Lt(m.identity[at], partial[at]), partial, initial)
	}
	return m
}

// beats emits whether the challenger is better than the key, or with Le, as good.
func (c *chain) beats(b *ir.Builder, compare ir.Code, challenger, key *ir.Value) *ir.Value {
	if c.step.code == ir.Max {
		return b.Compare(compare, key, challenger)
	}
	return b.Compare(compare, challenger, key)
}

// selectionMonoid starts keys at the worst value. No NaN beats that, so partial
// results are ordered, and a NaN in the initial value is met only by finish.
func (c *chain) selectionMonoid(s setting) monoid {
	m := monoid{slots: c.slots, identity: c.f.Zeros(ir.Pick(c.Results, c.slots))}
	m.identity[0] = c.f.Identity(c.step.code, c.keyType())
	compare := ir.Lt
	if c.step.lastWins {
		compare = ir.Le
	}
	m.combine = func(b *ir.Builder, x, y state) state { return b.SelectAll(c.beats(b, compare, y[0], x[0]), y, x) }
	switch alone := len(c.slots) == 1; {
	case s == inOrder && (alone || !c.step.lastWins):
		m.ordered = true
	case alone && !c.zerosCanTie():
	case alone && s == repeatable:
		c.doubtZeros(&m)
	default:
		c.breakTies(&m)
	}
	return m
}

// zerosCanTie reports whether the result may depend on which of +0 and -0 came first.
func (c *chain) zerosCanTie() bool {
	if initial := c.initial()[c.slots[0]]; initial.IsConst() && !c.step.lastWins {
		if x := initial.Type.ToFloat(initial.Bits); c.step.code == ir.Max && x >= 0 || c.step.code == ir.Min && x <= 0 {
			return false
		}
	}
	return !all(c.offers, func(o offer) bool {
		x := o.values[0]
		return x.Is(ir.Abs) || x.Is(ir.Mul) && x.Arg(0) == x.Arg(1) || x.Is(ir.Convert) && x.Arg(0).Type.IsInt()
	})
}

// doubtZeros spares a lone float the cost of a position. Only +0 and -0 are
// equal and yet different. If they meet, the result becomes NaN, which is a doubt.
func (c *chain) doubtZeros(m *monoid) {
	t := c.keyType()
	m.finish = m.combine
	m.combine = func(b *ir.Builder, x, y state) state {
		differ := b.Ne(b.Bitcast(t.Signed(), x[0]), b.Bitcast(t.Signed(), y[0]))
		return state{b.Select(b.And(b.Eq(x[0], y[0]), differ), c.f.Float(t, math.NaN()), b.Apply(c.step.code, x[0], y[0]))}
	}
	m.doubt = func(b *ir.Builder, _, partial state) *ir.Value { return isNaN(b, partial[0]) }
}

func isNaN(b *ir.Builder, x *ir.Value) *ir.Value { return b.Ne(x, x) }

func (c *chain) breakTies(m *monoid) {
	at, finish := c.addPosition(m), m.combine
	m.finish = finish
	m.combine = func(b *ir.Builder, x, y state) state {
		first, second := y[at], x[at]
		if c.step.lastWins {
			first, second = second, first
		}
		return b.SelectAll(b.Or(c.beats(b, ir.Lt, y[0], x[0]), b.And(b.Eq(x[0], y[0]), b.Lt(first, second))), y, x)
	}
	if c.step.lastWins { // the identity must not win a tie
		m.finish = func(b *ir.Builder, initial, partial state) state {
			return b.SelectAll(b.Lt(m.identity[at], partial[at]), finish(b, initial, partial), initial)
		}
	}
}

// doubtNaN serves "if !(x <= m) { m = x }". There a NaN makes the loop forget
// all that came before, which lanes cannot do for each other, so it is a doubt.
func (c *chain) doubtNaN(m *monoid) {
	s := c.addShadow(ir.Bool, "sawNaN")
	s.connect(func(b *ir.Builder, o offer) *ir.Value { return b.Or(s.of[o.current[0]], isNaN(b, o.values[0])) })
	at, ordinary := m.extend(s, c.f.Bool(false)), *m
	m.finish = ordinary.finisher()
	m.combine = func(b *ir.Builder, x, y state) state {
		return append(ordinary.combine(b, x[:at], y[:at]), b.Or(x[at], y[at]))
	}
	m.doubt = func(b *ir.Builder, initial, partial state) *ir.Value {
		doubt := b.Or(partial[at], isNaN(b, initial[0]))
		if ordinary.doubt != nil {
			doubt = b.Or(doubt, ordinary.doubt(b, initial, partial))
		}
		return doubt
	}
}

// associativeMonoid adjoins an identity to the user's function: a state is
// valid once it has met an operand. The calls become calls of that larger
// function, which an inner loop then recognises in its turn.
func (c *chain) associativeMonoid() monoid {
	n, yes := len(c.slots), c.f.Bool(true)
	function := ir.NewCloner(&ir.Builder{Func: c.f, Block: &ir.Block{}}).Op(c.calls[0])
	call := func(b *ir.Builder, x, y state) state {
		copied := ir.NewCloner(b).Op(function)
		copied.Args, copied.Flags = slices.Concat(x[:n], y[:n]), 0
		return copied.Results
	}
	merge := func(b *ir.Builder, x, y state) state {
		merged := b.Rarely(b.Not(b.And(x[n], y[n])),
			func() state { return b.SelectAll(x[n], x, y[:n]) },
			func() state { return call(b, x, y) })
		return append(slices.Clip(merged), b.Or(x[n], y[n]))
	}
	valid := c.addShadow(ir.Bool, "valid")
	for _, op := range c.calls {
		valid.of[op.Results[0]] = c.f.AddResult(op, ir.Bool)
	}
	for _, op := range c.calls {
		flags := [2]*ir.Value{yes, yes}
		flags[c.step.side] = valid.of[op.Args[c.step.side*n]]
		op.Args, op.Regions = slices.Concat(op.Args[:n], flags[:1], op.Args[n:], flags[1:]), nil
		b := &ir.Builder{Func: c.f, Pos: op.Pos}
		b.Region(op, ir.Types(op.Args), func(p state) state { return merge(b, p[:n+1], p[n+1:]) })
	}
	valid.connect(nil)

	m := monoid{slots: c.slots, identity: c.f.Zeros(ir.Pick(c.Results, c.slots)), combine: merge, ordered: true}
	m.extend(valid, c.f.Bool(false))
	if c.step.side == 1 {
		m.combine = func(b *ir.Builder, x, y state) state { return merge(b, y, x) }
	}
	m.finish = func(b *ir.Builder, initial, partial state) state {
		return m.combine(b, append(slices.Clip(initial), yes), partial)[:n]
	}
	return m
}
