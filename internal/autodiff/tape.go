package autodiff

// This file saves values. Each has a tape of its own, an array with a slot for
// every run of its loop's body. Slots are computed, not pushed and popped, so
// iterations stay independent. In a rectangular nest a slot is a row-major
// index and the size is exact. Any other loop counts its iterations as it
// goes, and its tapes, with those of the rectangular loops in it, grow by doubling.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A lookup gives the kernel's values, in a sweep or in its backward walk.
type lookup func(*ir.Value) *ir.Value

// A level is a loop that has tapes, or holds one that has.
type level struct {
	*sweep
	loop   *ir.Op
	outer  *level
	top    *level // the outermost
	anchor *level // the nearest that grows, or else top

	tapes  []*tape  // of which it is the anchor
	inner  []*level // of top: all that grow
	filled *variable
	room   *variable
	first  *ir.Value // stands for filled as the loop starts
	most   *ir.Value // if not nil, filled stays within this, and the tapes need not grow
}

type tape struct {
	name  string
	level *level // nil for a single slot
	array *variable
	types []ir.Type // of what it holds
	width func(*ir.Builder, lookup) *ir.Value
}

// levelOf returns the level of the innermost loop around b, or nil.
func (s *sweep) levelOf(b *ir.Block) (l *level) {
	for _, loop := range b.Loops(s.root) {
		if s.levels[loop] == nil {
			s.levels[loop] = s.newLevel(loop, l)
		}
		l = s.levels[loop]
	}
	return l
}

func (s *sweep) newLevel(loop *ir.Op, outer *level) *level {
	l := &level{sweep: s, loop: loop, outer: outer}
	l.top, l.anchor = l, l
	if outer != nil {
		l.top = outer.top
	}
	switch {
	case loop.Code == ir.Loop || outer != nil && !isShort(loop) && (loop.Parent() != outer.loop || slices.ContainsFunc(loop.Args[:2], l.top.loop.Defines)):
		l.filled, l.room, l.first = s.newVariable(ir.I64), s.newVariable(ir.I64), s.f.Zero(ir.I64)
		l.top.inner = append(l.top.inner, l)
		if s.turned != nil { // a replay can size them
			s.keepStraight(s.turned[0])
		}
		if s.slotsFor != nil {
			l.most = s.slotsFor(loop)
		}
		if outer != nil {
			l.first = s.standIn(loop, s.before, l.filled)
		}
	case outer != nil:
		l.anchor = outer.anchor
	}
	return l
}

func (l *level) grows() bool { return l.filled != nil }

func (l *level) trips(b *ir.Builder, at lookup) *ir.Value {
	return b.Trips(at(l.loop.Args[0]), at(l.loop.Args[1]))
}

// slot returns the number of the current iteration among all of the loop's.
func (l *level) slot(b *ir.Builder, at lookup) *ir.Value {
	if l == nil {
		return b.Int(0)
	}
	own := b.Sub(at(l.loop.Index()), at(l.loop.Args[0]))
	if l.grows() {
		return b.Add(at(l.first), own)
	}
	return b.Add(b.Mul(l.outer.slot(b, at), l.trips(b, at)), own)
}

func (t *tape) offset(b *ir.Builder, at lookup) *ir.Value {
	return b.Mul(t.level.slot(b, at), t.width(b, at))
}

// bytes returns what a tape needs for each iteration of its anchor, or in all if that does not grow.
func (t *tape) bytes(b *ir.Builder, at lookup) *ir.Value {
	bytes := t.width(b, at)
	for l := t.level; l != nil && !l.grows(); l = l.outer {
		bytes = b.Mul(bytes, l.trips(b, at))
	}
	return bytes
}

func (t *tape) allocate(b *ir.Builder, bytes *ir.Value) *ir.Value {
	array := b.Alloc(t.name+"_tape", 1, bytes, ir.Uninitialized)
	t.array.set(b, array)
	return array
}

// begin runs before the loop.
func (l *level) begin(b *ir.Builder) {
	at := l.cloner.Value
	for _, growing := range l.inner {
		room := growing.firstRoom(b)
		growing.room.set(b, room)
		for _, t := range growing.tapes {
			t.allocate(b, b.Mul(room, t.bytes(b, at)))
		}
	}
	switch {
	case !l.grows():
		for _, t := range l.tapes {
			t.allocate(b, t.bytes(b, at))
		}
	case l.loop.Code == ir.For:
		l.reserve(b, l.trips(b, at))
	}
}

// step runs as an iteration starts.
func (l *level) step(b *ir.Builder) {
	if l.loop.Code == ir.Loop {
		l.reserve(b, b.Int(1))
	}
}

// firstRoom emits the slots that growing tapes start with. Those are scratch memory,
// which is much cheaper than what growing takes. A replay may be one of many at once.
func (l *level) firstRoom(b *ir.Builder) *ir.Value {
	const fewSlots, usualBytes, mostBytes = 16, 32 << 10, 256 << 20
	slots, budget, bytes := b.Int(usualBytes), b.Int(usualBytes), b.Int(1)
	switch bound := boundOf(l.loop); {
	case l.most != nil:
		return l.most
	case l.replays:
		slots = b.Int(fewSlots)
	case bound != nil && l == l.top:
		budget = b.Int(mostBytes)
		slots = b.WithInt(ir.Add, b.Min(b.WithInt(ir.Max, l.cloner.Value(bound), 0), budget), 1)
	}
	for _, t := range l.tapes {
		bytes = b.Add(bytes, t.bytes(b, l.cloner.Value))
	}
	return b.Min(slots, b.Apply(ir.Div, budget, bytes))
}

func (l *level) reserve(b *ir.Builder, slots *ir.Value) {
	filled := l.filled.get(b)
	needed := b.Add(filled, slots)
	if l.filled.set(b, needed); l.most != nil {
		return
	}
	b.Rarely(b.Lt(l.room.get(b), needed), func() []*ir.Value {
		room := b.Max(needed, b.WithInt(ir.Mul, l.room.get(b), 2))
		l.room.set(b, room)
		for _, t := range l.tapes {
			old, bytes := t.array.get(b), t.bytes(b, l.cloner.Value)
			copyBytes(b, t.types, t.allocate(b, b.Mul(room, bytes)), b.Int(0), old, b.Int(0), b.Mul(filled, bytes))
		}
		return nil
	}, nil)
}

// countSlots has the enclosing sweep count the slots that an inner loop needs at most, in
// a replay of loop. All its iterations then make arrays of one size, as a GPU's threads must.
func (fr *frame) countSlots(loop, inner *ir.Op) *ir.Value {
	s, end := fr.sweep, loop.Body().Terminator()
	count, most := s.newVariable(ir.I64), s.newVariable(ir.I64)
	s.before[loop] = append(s.before[loop], func(b *ir.Builder) { most.set(b, b.Int(0)) })
	s.entering[loop.Body()] = append(s.entering[loop.Body()], func(b *ir.Builder) { count.set(b, b.Int(0)) })
	s.after[inner] = append(s.after[inner], func(b *ir.Builder) {
		lo, hi := limits(inner)
		slots := b.Trips(s.cloner.Value(lo), s.cloner.Value(hi))
		if inner.Code == ir.Loop { // the iteration that leaves has one too
			slots = b.WithInt(ir.Add, slots, 1)
		}
		count.set(b, b.Add(count.get(b), slots))
	})
	s.before[end] = append(s.before[end], func(b *ir.Builder) { most.set(b, b.Max(most.get(b), count.get(b))) })
	return fr.outer.primal(s.standIn(loop, s.after, most))
}

// standIn returns a value of the kernel that the sweep takes from a variable, among op's hooks.
func (s *sweep) standIn(op *ir.Op, hooks map[*ir.Op][]hook, x *variable) *ir.Value {
	v := s.f.AddResult(&ir.Op{Code: ir.Call, Block: op.Block, Pos: op.Pos}, x.t)
	hooks[op] = append(hooks[op], func(b *ir.Builder) {
		s.cloner.Bind([]*ir.Value{v}, x.get(b))
		s.run(s.after[v.Def])
	})
	return v
}

// copyBytes copies memory once as each of the types, so that a second derivative sees its floats.
func copyBytes(b *ir.Builder, types []ir.Type, to, toOffset, from, fromOffset, bytes *ir.Value) {
	for _, t := range types {
		size := int64(t.Size())
		b.Each(b.Int(0), b.WithInt(ir.Div, bytes, size), func(i *ir.Value) {
			at := b.WithInt(ir.Mul, i, size)
			b.Store(to, b.Add(toOffset, at), b.Load(t, from, b.Add(fromOffset, at)))
		})
	}
}

func (s *sweep) newTape(name string, b *ir.Block, types []ir.Type, width func(*ir.Builder, lookup) *ir.Value) *tape {
	t := &tape{name, s.levelOf(b), s.newVariable(ir.Ptr), types, width}
	if t.level != nil {
		t.level.anchor.tapes = append(t.level.anchor.tapes, t)
	}
	return t
}

// saved has the sweep save v, and reads it back.
func (fr *frame) saved(v *ir.Value) *ir.Value {
	s := fr.sweep
	if v.Def != nil && v.Def == s.turn {
		s.keepStraight(s.turn)
	}
	if s.levelOf(fr.source) == nil {
		x := s.newVariable(v.Type)
		s.once(v, func(b *ir.Builder) { x.set(b, s.cloner.Value(v)) })
		return x.get(fr.b)
	}
	t := s.newTape(v.Name, fr.source, []ir.Type{v.Type}, func(b *ir.Builder, _ lookup) *ir.Value { return b.Int(int64(v.Type.Size())) })
	s.once(v, func(b *ir.Builder) { b.Store(t.array.get(b), t.offset(b, s.cloner.Value), s.cloner.Value(v)) })
	return fr.b.Load(v.Type, t.array.get(fr.b), t.offset(fr.b, fr.primal))
}
