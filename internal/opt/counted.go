package opt

// This file recognises Loops that count:
//
//	loop (i = a) { if i < n {} { break }; B; yield i+d }  =>  scope { for trips (i = a) { B; yield i+d }; break }
//
// induction.go then derives i from the counter. The loop must end before i
// wraps. Ranges usually show that; a 64-bit i that starts far from its limit is
// also taken never to get there, as that would take weeks.
//
// The front end has counted the loops that it could without ranges, as the
// meaning of //weft:parallel must not depend on what the optimiser can prove.

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

const (
	farAway     = 1 << 62 // a distance that no loop covers...
	maxFarSteps = 1 << 10 // ...in steps up to this size
)

func (s *simplifier) loop(op *ir.Op) {
	s.forwardUnchanged(op)
	s.regions(op)
	if s.mode != tidying {
		if op.Body().Breaks() {
			op.Code = ir.Scope
			s.visit(op)
			return
		}
		s.peelInvariants(op)
		if c, ok := s.findCount(op); ok {
			s.toFor(op, c)
			return
		}
	}
	s.keep(op)
	s.reshape = s.forwardUnchanged(op) || s.reshape
}

// peelInvariants moves out the invariant checks and loads that a Loop starts
// with, as in p < rowStart[i+1]. They run at least once.
func (s *simplifier) peelInvariants(op *ir.Op) {
	body, writes, moved := op.Body(), op.Find(writesMemory), 0
	var rest []*ir.Op
	for i, inner := range body.Ops {
		invariant := inner.Regions == nil && !slices.ContainsFunc(inner.Args, op.Defines)
		if invariant && (inner.IsPure() || inner.IsCheck() || inner.Code == ir.Load && !s.memory.overlapsAny(inner, writes)) {
			inner.Block = s.block()
			s.visit(inner)
			moved++
		} else if inner.IsPure() {
			rest = append(rest, inner)
		} else {
			rest = append(rest, body.Ops[i:]...)
			break
		}
	}
	if moved > 0 {
		body.Ops = rest
		s.regions(op)
	}
}

// A count describes a Loop that goes on while from + gap <= to. Those are the values
// as it starts, and the distance between them shrinks by step.
type count struct {
	test     int // in the body
	exit     *ir.Block
	from, to *ir.Value
	gap      int64
	step     int64
	stride   *ir.Value // in place of step, if that is not constant
	up       bool
}

func (s *simplifier) findCount(op *ir.Op) (c count, ok bool) {
	body := op.Body()
	test := firstEffect(body)
	k := slices.IndexFunc(test.Regions, (*ir.Block).Breaks)
	if test.Code != ir.If || k < 0 || len(test.Results) > 0 || len(test.Regions[1-k].Ops) > 1 || test.Regions[1-k].Breaks() {
		return c, false
	}
	c.test, c.exit = slices.Index(body.Ops, test), test.Regions[k]
	cond, stays := test.Args[0], k == 1
	if x, y, gap, ok := ranges.Ordering(cond, stays); ok {
		c.gap = gap
		return c, s.measure(op, &c, x, y) || s.measureStride(op, &c, x, y)
	}
	if cond.Is(ir.Ne) && stays || cond.Is(ir.Eq) && !stays {
		c.gap = 1
		x, y := cond.Arg(0), cond.Arg(1)
		return c, (s.measure(op, &c, x, y) || s.measure(op, &c, y, x)) && c.step == 1 && s.facts.AtMost(c.from, c.to, 0)
	}
	return c, false
}

// progress returns what v is in the first iteration of a Loop, and by what constant it then grows.
func (s *simplifier) progress(op *ir.Op, v *ir.Value) (start *ir.Value, step int64, ok bool) {
	if !op.Defines(v) {
		return v, 0, true
	}
	for k, p := range op.Body().Params {
		lead, follows := stepOf(op, v, p)
		growth, grows := stepOf(op, op.Body().Terminator().Args[k], p)
		if !follows && v != p || !grows || len(growth) > 1 || !growth[0].value.IsConst() || growth[0].code != ir.Add {
			continue
		}
		start = op.Args[k]
		for _, term := range lead {
			start = s.value(term.code, p.Type, start, term.value)
		}
		step = int64(p.Type.Signed().Normalize(growth[0].value.Bits))
		return start, step, -1<<31 < step && step < 1<<31
	}
	return nil, 0, false
}

// measure fills in c for a test of x against y, which must approach each other.
func (s *simplifier) measure(op *ir.Op, c *count, x, y *ir.Value) bool {
	from, rise, okX := s.progress(op, x)
	to, fall, okY := s.progress(op, y)
	c.from, c.to, c.step, c.up = from, to, rise-fall, rise > 0
	if !okX || !okY || rise < 0 || fall > 0 || c.step == 0 {
		return false
	}
	down := *c
	down.up = false
	return s.staysInRange(*c) && (fall == 0 || s.staysInRange(down))
}

// measureStride is measure for a loop over blocks, whose size is not constant but surely positive.
func (s *simplifier) measureStride(op *ir.Op, c *count, x, y *ir.Value) bool {
	k := slices.Index(op.Body().Params, x)
	if k < 0 || x.Type != ir.I64 || op.Defines(y) || s.mode != optimizing || !op.HasLoop() {
		return false
	}
	growth, grows := stepOf(op, op.Body().Terminator().Args[k], x)
	if !grows || len(growth) > 1 || growth[0].code != ir.Add {
		return false
	}
	c.from, c.to, c.stride = op.Args[k], y, growth[0].value
	modest := func(v *ir.Value, least int64) bool {
		return s.facts.Of(v).Within(ranges.Range{Lo: least, Hi: farAway / 4})
	}
	return modest(c.from, 0) && modest(c.to, -farAway) && modest(c.stride, 1)
}

// staysInRange reports whether the counting value fails the test before it wraps.
func (s *simplifier) staysInRange(c count) bool {
	t, from, to := c.from.Type, s.facts.Of(c.from), s.facts.Of(c.to)
	overshoot := ranges.Point(c.step - c.gap)
	last, ok := to.Add(overshoot)
	ok, far := ok && to.Ordered(t), from.Hi <= farAway && from.Ordered(t)
	if !c.up {
		last, ok = from.Sub(overshoot)
		ok, far = ok && from.Ordered(t), to.Lo >= -farAway && t.IsSigned()
	}
	return c.step == c.gap || ok && last.Fits(t) || far && t.Size() == 8 && c.step <= maxFarSteps
}

// bounds emits the bounds of a For that runs as often as the Loop does.
func (s *simplifier) bounds(b *ir.Builder, c count) (lo, hi *ir.Value) {
	if c.stride != nil {
		span := b.WithInt(ir.Sub, b.Add(b.Sub(c.to, c.from), c.stride), c.gap)
		return b.Int(0), b.Apply(ir.Div, b.WithInt(ir.Max, span, 0), c.stride)
	}
	t, from, to := c.from.Type, s.facts.Of(c.from), s.facts.Of(c.to)
	signed := t.IsSigned() || from.Lo >= 0 && to.Lo >= 0
	lo, hi = b.Convert(ir.I64, c.from), b.Convert(ir.I64, c.to)
	if signed && c.up && c.step == 1 {
		if c.gap == 0 && to.Hi > farAway && from.Hi <= farAway {
			hi = b.Min(hi, b.Int(farAway+farAway/2))
		}
		return lo, b.Add(hi, b.Int(1-c.gap))
	}
	steps := b.WithInt(ir.Div, b.WithInt(ir.Sub, b.Convert(ir.U64, b.Sub(hi, lo)), c.gap), c.step)
	runs := b.Le(c.from, c.to)
	if c.gap == 1 {
		runs = b.Lt(c.from, c.to)
	}
	trips := b.WithInt(ir.Add, b.WithInt(ir.Min, steps, math.MaxInt64-1), 1)
	return b.Int(0), b.Convert(ir.I64, b.Select(runs, trips, b.Func.Zero(ir.U64)))
}

// plainTrips restates a trip count in signed numbers, which ranges and guards can
// relate to the loop's bound. It knows the form that bounds and the front end
// emit, and returns nil if op is not that, or if the count may overflow.
//
//	select(a < b, u64(b-a-1)/4 + 1, 0)  =>  max((b-a-1)>>2 + 1, 0)
func (s *simplifier) plainTrips(op *ir.Op) *ir.Value {
	from, to, gap, isOrder := ranges.Ordering(op.Args[0], true)
	trips := op.Args[1]
	if !isOrder || from.Type != ir.I64 || trips.Type != ir.U64 || !op.Args[2].IsInt(0) || !trips.Is(ir.Add) || !trips.Arg(1).IsInt(1) {
		return nil
	}
	steps, polys := trips.Arg(0), s.memory.polys
	if steps.Is(ir.Min) && steps.Arg(1).IsInt(math.MaxInt64-1) { // only an overflow could reach that
		steps = steps.Arg(0)
	}
	step, divides := ranges.Divisor(steps)
	if !divides || !polys.Of(steps.Arg(0)).Equal(polys.Of(to).Sub(polys.Of(from)).Sub(poly.Const(gap))) {
		return nil
	}
	apply := func(code ir.Code, x *ir.Value, n int64) *ir.Value {
		return s.value(code, ir.I64, x, s.f.Int(ir.I64, n))
	}
	if distance, ok := s.facts.Of(to).Sub(s.facts.Of(from)); !ok || distance.Lo == math.MinInt64 {
		if to = s.value(ir.Max, ir.I64, to, from); !s.facts.NonNegative(from) || gap == 0 {
			return nil
		}
	}
	span := apply(ir.Add, s.value(ir.Sub, ir.I64, to, from), -gap)
	switch {
	case steps.Is(ir.Shr):
		trips = apply(ir.Max, apply(ir.Add, apply(ir.Shr, span, int64(steps.Arg(1).Bits)), 1), 0)
	case s.facts.Of(span).Hi <= math.MaxInt64-step:
		trips = apply(ir.Div, apply(ir.Max, apply(ir.Add, span, step), 0), step)
	default:
		return nil
	}
	return s.value(ir.Convert, ir.U64, trips)
}

// toFor emits op as a Scope, so that its Breaks keep their target, around a For.
func (s *simplifier) toFor(op *ir.Op, c count) {
	body, initial := op.Body(), op.Args
	header, carried := body.Ops[:c.test], body.Params
	loop := &ir.Op{Code: ir.For, Imm: 1, Flags: op.Flags, Lanes: op.Lanes, Name: op.Name, Pos: op.Pos}
	body.Ops = slices.Concat(header, body.Ops[c.test+1:])
	index := s.f.AddParam(body, ir.I64)
	index.Name, body.Params = op.Name, slices.Concat([]*ir.Value{index}, carried)
	loop.AddRegion(body)
	for _, p := range carried {
		s.f.AddResult(loop, p.Type).Name = p.Name
	}
	*op = ir.Op{Code: ir.Scope, Results: op.Results, Block: op.Block, Pos: op.Pos}
	s.expand(op.Pos, func(b *ir.Builder) {
		lo, hi := s.bounds(b, c)
		loop.Args = append([]*ir.Value{lo, hi}, initial...)
		b.Block.Append(op)
		b.Region(op, nil, func([]*ir.Value) []*ir.Value {
			b.Block.Append(loop)
			copier := ir.NewCloner(b)
			copier.Bind(carried, loop.Results...)
			for _, inner := range slices.Concat(header, c.exit.Ops) {
				copier.Op(inner)
			}
			return nil
		})
	})
	s.reshape = true
}
