package frontend

// This file counts the iterations of a loop, with Go's wrap-around in mind.

import (
	"math"

	"github.com/weft-go/weft/internal/ir"
)

// A progression runs from first in steps of step, for as long as test holds
// of it and bound, or if it is descending, of bound and it.
type progression struct {
	first, step, bound *ir.Value
	test               ir.Code // Lt, Le or Ne
	descending         bool
}

// A counting is a progression as the range of an I64 counter.
type counting struct {
	lo, hi *ir.Value
	term   func(counter *ir.Value) *ir.Value
	exact  *ir.Value // false if the progression wraps around, and so outlasts the range
}

// smallStride is the longest step with which no program lives to see a 64-bit
// variable cross half its range.
const smallStride = 1 << 10

// countTrips fails if the progression is known not to approach its bound.
func (l *lowering) countTrips(p progression, hasExit bool) (counting, bool) {
	t := p.first.Type
	if p.test == ir.Ne {
		p.descending = p.step.IsInt(-1)
	}
	stride := l.Convert(ir.I64, l.Convert(t.Signed(), l.negateIf(p.descending, p.step)))
	n, known := stride.Int()
	var c counting
	switch {
	case known && n <= 0, p.test == ir.Ne && !stride.IsInt(1):
		return c, false
	case p.test == ir.Ne:
		trips := l.Convert(t.Unsigned(), l.negateIf(p.descending, l.Sub(p.bound, p.first)))
		return l.countFromZero(p, l.Convert(ir.U64, trips), l.Func.Bool(true)), true
	case stride.IsInt(1) && t != ir.U64:
		c = l.countByOnes(p)
	default:
		c = l.countByStrides(p, stride)
	}
	if !c.exact.IsConst() && known {
		l.ruleOutWrapping(p, &c, n, hasExit)
	}
	return c, !c.exact.IsInt(0)
}

// ruleOutWrapping makes c exact where that needs no second copy of the loop.
func (l *lowering) ruleOutWrapping(p progression, c *counting, stride int64, hasExit bool) {
	t := p.first.Type
	slow := t.Size() == 8 && stride <= smallStride
	var farFromEnd, boundHasRoom bool
	if room, ok := l.room(p, p.first).Int(); ok {
		farFromEnd = slow && uint64(room) >= 1<<62
	}
	if room, ok := l.room(p, p.bound).Int(); ok {
		boundHasRoom = uint64(room) >= uint64(stride)
	}
	byOnes := stride == 1 && t == ir.I64
	switch {
	case boundHasRoom, farFromEnd && !byOnes:
	case !hasExit && (slow || stride&(stride-1) == 0):
		// Once it has wrapped, the variable misses the bound on every lap, so
		// the Go loop could end only by panicking.
		l.Check(ir.WrapFault, c.exact)
	case farFromEnd:
		c.hi = l.Select(c.exact, c.hi, l.Int(math.MaxInt64))
	default:
		return
	}
	c.exact = l.Func.Bool(true)
}

// countByOnes uses the variable itself as the counter or, to go down, its complement.
func (l *lowering) countByOnes(p progression) counting {
	mirror := func(v *ir.Value) *ir.Value {
		if p.descending {
			return l.Sub(l.Int(-1), v)
		}
		return v
	}
	c := counting{lo: mirror(l.Convert(ir.I64, p.first)), hi: mirror(l.Convert(ir.I64, p.bound)), exact: l.Func.Bool(true)}
	c.term = func(counter *ir.Value) *ir.Value { return l.Convert(p.first.Type, mirror(counter)) }
	if p.test == ir.Le {
		c.hi, c.exact = l.Add(c.hi, l.Int(1)), p.compare(l, ir.Lt, p.bound, p.end(l))
	}
	return c
}

func (l *lowering) countByStrides(p progression, stride *ir.Value) counting {
	enters := p.compare(l, p.test, p.first, p.bound)
	distance := l.distance(p, p.first, p.bound)
	if p.test == ir.Lt && stride.IsInt(1) {
		return l.countFromZero(p, l.Select(enters, distance, l.Func.Zero(ir.U64)), l.Func.Bool(true))
	}
	if p.test == ir.Lt {
		distance = l.WithInt(ir.Sub, distance, 1)
	}
	divisor := l.Convert(ir.U64, stride)
	steps := l.Apply(ir.Div, distance, divisor) // between the first iteration and the last
	fits := l.And(l.Lt(l.Int(0), stride), l.Lt(steps, l.Apply(ir.Div, l.room(p, p.first), divisor)))
	if p.first.Type.Size() == 8 {
		steps = l.WithInt(ir.Min, steps, math.MaxInt64-1)
	}
	trips := l.Select(enters, l.WithInt(ir.Add, steps, 1), l.Func.Zero(ir.U64))
	return l.countFromZero(p, l.Convert(ir.I64, trips), l.Or(l.Not(enters), fits))
}

func (l *lowering) countFromZero(p progression, trips, exact *ir.Value) counting {
	term := func(counter *ir.Value) *ir.Value {
		return l.Add(p.first, l.Mul(l.Convert(p.first.Type, counter), p.step))
	}
	return counting{l.Int(0), l.tripCount(trips), term, exact}
}

// tripCount returns n as an I64. No program lives to tell 2^63 iterations from more.
func (l *lowering) tripCount(n *ir.Value) *ir.Value {
	if n.Type == ir.U64 {
		n = l.WithInt(ir.Min, n, math.MaxInt64)
	}
	return l.Convert(ir.I64, n)
}

// compare tests whether x comes before y in the direction of p.
func (p progression) compare(l *lowering, test ir.Code, x, y *ir.Value) *ir.Value {
	if p.descending {
		x, y = y, x
	}
	return l.Compare(test, x, y)
}

// end returns the last number of p's type in its direction.
func (p progression) end(l *lowering) *ir.Value {
	least, greatest := p.first.Type.Limits()
	if p.descending {
		greatest = least
	}
	return l.Func.Const(p.first.Type, greatest)
}

// distance returns, as a U64, how far y comes after x in the direction of p.
func (l *lowering) distance(p progression, x, y *ir.Value) *ir.Value {
	if p.descending {
		x, y = y, x
	}
	return l.Sub(l.Convert(ir.U64, y), l.Convert(ir.U64, x))
}

// room returns how far p can go on from x without wrapping around.
func (l *lowering) room(p progression, x *ir.Value) *ir.Value { return l.distance(p, x, p.end(l)) }
