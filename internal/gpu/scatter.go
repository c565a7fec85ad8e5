package gpu

// This file speeds up scatters whose points each update a few adjacent elements.
//
// Memory serves atomic operations a cache sector at a time, and left alone, each
// lane of a warp would hit a different sector with each of them. So threads put
// their updates in shared memory, and take them out again such that adjacent
// lanes update adjacent elements.

import (
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A burst is Updates of one kind to adjacent elements, the lowest first.
type burst []*ir.Op

const (
	minBurst = 2
	maxBurst = 12 // which leaves room in shared memory for 64-bit values
)

// findBursts looks among the Updates that every point makes, to arrays that it only updates.
func (n *nest) findBursts() (bursts []burst) {
	type kind struct {
		runKey
		t ir.Type
	}
	var kinds []kind
	members, accesses := map[kind]map[int64]*ir.Op{}, n.inner.Find(isAccess)
	for _, op := range n.inner.Body().Ops {
		if op.Code != ir.Update || n.loops[0].Defines(op.Args[0]) || slices.ContainsFunc(accesses, func(other *ir.Op) bool {
			return other.Code != ir.Update && n.aliases.MayAlias(op.Args[0], other.Args[0])
		}) {
			continue
		}
		at, start := n.polys.Of(op.Args[1]).Constant()
		k := kind{runKey{updateCode(op), op.Args[0], int64(op.AccessType().Size()), start.String()}, op.AccessType()}
		if members[k] == nil {
			kinds, members[k] = append(kinds, k), map[int64]*ir.Op{}
		}
		members[k][at] = op
	}
	for _, k := range kinds {
		for ats := slices.Sorted(maps.Keys(members[k])); len(ats) > 0; {
			var next burst
			for len(next) < min(len(ats), maxBurst) && ats[len(next)] == ats[0]+int64(len(next))*k.size {
				next = append(next, members[k][ats[len(next)]])
			}
			if ats = ats[len(next):]; len(next) >= minBurst {
				bursts = append(bursts, next)
			}
		}
	}
	return bursts
}

// scatter runs a box of points, each of which leaves its bursts until it has passed all its checks.
func (n *nest) scatter(whole box, bursts []burst) {
	b, deferred, longest := n.b, slices.Concat(bursts...), 0
	var none tuple // for each burst, an offset that says there is none, and its values
	for _, updates := range bursts {
		none = append(append(none, b.Int(-1)), slices.Repeat(tuple{n.f.Zero(updates[0].AccessType())}, len(updates))...)
		longest = max(longest, len(updates)*updates[0].AccessType().Size())
	}
	n.cover(whole, b.Min(n.threadLimit(n.inner), n.tileLimit(whole, n.plain())), func(part box) {
		y := newLayout(b, part, n.order, n.plain().patch)
		n.grid(y.numbered, groupSize, func(th thread) {
			offsets, inside := y.point(b, th.global)
			pending := n.provided(inside, none, func() tuple {
				pending, _ := n.attempt(n.inner, func() *ir.Value { return part.position(b, offsets) }, none, func() tuple {
					c := ir.NewCloner(b)
					point := n.corner(part, offsets, n.plain().copies)
					c.Bind(n.indices(), point...)
					c.Inline(without(n.inner.Body(), func(op *ir.Op) bool { return slices.Contains(deferred, op) }), point[len(point)-1])
					return operandsOf(b, c, bursts)
				})
				return pending
			})
			starts := b.Alloc("starts", 8, b.Int(8*groupSize), ir.Shared|ir.Uninitialized)
			values := b.Alloc("updates", 8, b.Int(int64(longest)*groupSize), ir.Shared|ir.Uninitialized)
			for _, updates := range bursts {
				n.flushBurst(th.local, updates, pending[:1+len(updates)], starts, values)
				pending = pending[1+len(updates):]
			}
		})
	})
}

// operandsOf lists, for each burst, its first offset and then its values.
func operandsOf(b *ir.Builder, c *ir.Cloner, bursts []burst) (operands tuple) {
	for _, updates := range bursts {
		operands = append(operands, c.Value(updates[0].Args[1]))
		for _, op := range updates {
			operands = append(operands, updateOperand(b, op, c.Values(op.Args)))
		}
	}
	return operands
}

func (n *nest) flushBurst(lane *ir.Value, updates burst, operands tuple, starts, values *ir.Value) {
	b, t, length := n.b, updates[0].AccessType(), int64(len(updates))
	element := func(k *ir.Value) *ir.Value { return b.WithInt(ir.Mul, k, int64(t.Size())) }
	b.Store(starts, b.WithInt(ir.Mul, lane, 8), operands[0])
	for k, v := range operands[1:] {
		b.Store(values, element(b.WithInt(ir.Add, b.WithInt(ir.Mul, lane, length), int64(k))), v)
	}
	barrier(b, groupSize)
	take := func(round *ir.Value) update {
		k := b.Add(lane, b.WithInt(ir.Mul, round, groupSize))
		owner := b.Convert(ir.I64, b.WithInt(ir.Div, b.Convert(ir.U32, k), length))
		start := b.Load(ir.I64, starts, b.WithInt(ir.Mul, owner, 8))
		return update{b.Le(b.Int(0), start), b.Add(start, element(b.Sub(k, b.WithInt(ir.Mul, owner, length)))), b.Load(t, values, element(k))}
	}
	n.makeUpdates(updates[0], length, take)
	barrier(b, groupSize)
}

// An update is one that a thread has taken out of shared memory.
type update struct{ exists, offset, value *ir.Value }

// makeUpdates emits count updates like model. Those of tiny floats take long
// code, which drivers are slow to compile, so they are left to a loop.
func (l *lowering) makeUpdates(model *ir.Op, count int64, take func(k *ir.Value) update) {
	b, code, left := l.b, updateCode(model), l.f.Bool(false)
	waits := func(u update) *ir.Value {
		if code != ir.Add || u.value.Type != ir.F32 {
			return l.f.Bool(false)
		}
		return b.And(u.exists, isTiny(b, u.value))
	}
	for k := range count {
		u := take(b.Int(k))
		tiny := waits(u)
		left = b.Or(left, tiny)
		b.When(b.And(u.exists, b.Not(tiny)), func() { atomic(b, code, model.Args[0], u.offset, u.value).Def.Flags = ir.Exact })
	}
	if left.IsInt(0) {
		return
	}
	b.When(left, func() {
		b.Each(b.Int(0), b.Int(count), func(k *ir.Value) {
			u := take(k)
			b.When(waits(u), func() { atomic(b, code, model.Args[0], u.offset, u.value) })
		})
	})
}
