package gpu

// This file keeps Updates from racing. They become atomic operations; where many
// of them meet in a small array, each group first gathers its own in shared
// memory, in as many interleaved copies as give each thread of a warp a bank.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// Atomize lowers the Updates in grids. One that no other thread can reach stays plain.
func Atomize(f *ir.Func) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.Update {
			return nil, false
		}
		grid, code := enclosing(op, ir.Grid), ir.Code(op.Imm)
		base, offset, x := op.Args[0], op.Args[1], op.Args[2]
		switch own := grid.Lanes == 1 || base.Is(ir.Alloc) && grid.Defines(base) && !base.Def.Has(ir.Shared); {
		case own && code == ir.FMA:
			b.Store(base, offset, b.Apply(ir.FMA, x, op.Args[3], b.Load(x.Type, base, offset)))
		case own:
			b.Store(base, offset, b.Apply(code, b.Load(x.Type, base, offset), x))
		default:
			atomic(b, updateCode(op), base, offset, updateOperand(b, op, op.Args))
		}
		return nil, true
	})
}

func atomic(b *ir.Builder, code ir.Code, base, offset, x *ir.Value) (old *ir.Value) {
	op := b.Emit(ir.Atomic, []ir.Type{x.Type}, base, offset, x)
	op.Imm = int64(code)
	return op.Result()
}

// bins are the arrays that a nest only updates, each in one way.
type bins []bin

type bin struct {
	base     *ir.Value
	code     ir.Code
	t        ir.Type
	bytes    *ir.Value
	capacity int64 // bytes of shared memory
}

const (
	binBytes      = 32 << 10 // of shared memory, for all bins
	updatesPerBin = 8        // that a group must make to pay for clearing and adding up its copy
)

func updateCode(op *ir.Op) ir.Code {
	if code := ir.Code(op.Imm); code != ir.FMA {
		return code
	}
	return ir.Add
}

// updateOperand emits what updateCode applies to memory, for an Update with the given arguments.
func updateOperand(b *ir.Builder, op *ir.Op, args tuple) *ir.Value {
	if ir.Code(op.Imm) == ir.FMA {
		return b.Mul(args[2], args[3])
	}
	return args[2]
}

func (n *nest) chooseBins() (all bins) {
	accesses := n.inner.Find(isAccess)
	for _, op := range accesses {
		base, t := op.Args[0], op.AccessType()
		if op.Code != ir.Update || t.Size() < 4 || n.loops[0].Defines(base) ||
			slices.ContainsFunc(all, func(x bin) bool { return x.base == base }) {
			continue
		}
		differs := func(other *ir.Op) bool {
			alike := other.Code == ir.Update && other.Args[0] == base && other.AccessType() == t && updateCode(other) == updateCode(op)
			return !alike && n.aliases.MayAlias(base, other.Args[0])
		}
		if !slices.ContainsFunc(accesses, differs) && !base.Is(ir.Load) {
			if bytes := n.b.Extent(base); bytes != nil {
				all = append(all, bin{base: base, code: updateCode(op), t: t, bytes: bytes})
			}
		}
	}
	for i := range all {
		all[i].capacity = int64(min(binBytes, n.L1)/len(all)) &^ (wideBytes - 1)
	}
	return all
}

func (x bin) count(b *ir.Builder) *ir.Value { return reduce.Spans(b, x.bytes, int64(x.t.Size())) }

// pay emits whether the bins fit, and are worth it for that many points.
func (all bins) pay(b *ir.Builder, points *ir.Value) *ir.Value {
	ok := b.Func.Bool(true)
	for _, x := range all {
		fits := b.And(b.Lt(b.Int(0), x.bytes), b.Le(x.bytes, b.Int(x.capacity)))
		ok = b.And(ok, b.And(fits, b.Le(b.WithInt(ir.Mul, x.count(b), updatesPerBin), points)))
	}
	return ok
}

// privatized emits a grid that the device can hold all at once, whose threads
// take turns at the given number of tiles.
func (l *lowering) privatized(all bins, tiles *ir.Value, pointsPerTile int64, tile func(number *ir.Value)) {
	b, size := l.b, int64(min(2*groupSize, l.GroupThreads))
	work, copies := b.Int(size), make(tuple, len(all))
	for i, x := range all {
		work = b.Max(work, x.count(b))
		copies[i] = reduce.FloorPower(b, b.WithInt(ir.Min, b.Apply(ir.Div, b.Int(x.capacity), x.bytes), warpSize))
	}
	groups := ceilDiv(b, b.WithInt(ir.Mul, tiles, pointsPerTile), b.WithInt(ir.Mul, work, updatesPerBin))
	threads := b.WithInt(ir.Mul, b.WithInt(ir.Min, groups, max(int64(l.Threads)/size, 1)), size)
	rounds := ceilDiv(b, tiles, threads)
	l.grid(threads, size, func(th thread) {
		group, memory := team{lowering: l, size: size, lane: th.local}, make(tuple, len(all))
		for i, x := range all {
			memory[i] = b.Alloc("bins", int64(x.t.Size()), b.Int(x.capacity), ir.Shared|ir.Uninitialized)
			group.each(b.Mul(x.count(b), copies[i]), func(k *ir.Value) { b.Store(memory[i], x.offset(b, k), l.f.Identity(x.code, x.t)) })
		}
		barrier(b, size)
		loop := b.Each(b.Int(0), rounds, func(round *ir.Value) { tile(b.Add(b.Mul(round, threads), th.global)) })
		barrier(b, size)
		for i, x := range all {
			x.redirect(l.f, loop, memory[i], copies[i], th.local)
			x.flush(group, memory[i], copies[i])
		}
	})
}

func (x bin) offset(b *ir.Builder, element *ir.Value) *ir.Value {
	return b.WithInt(ir.Mul, element, int64(x.t.Size()))
}

// redirect points the Updates in loop at the thread's copy.
func (x bin) redirect(f *ir.Func, loop *ir.Op, memory, copies, lane *ir.Value) {
	updates := loop.Find(func(op *ir.Op) bool { return op.Code == ir.Update && op.Args[0] == x.base })
	replaceAll(f, updates, func(b *ir.Builder, op *ir.Op) {
		mine := x.offset(b, b.And(lane, b.WithInt(ir.Sub, copies, 1)))
		op.Args[0], op.Args[1] = memory, b.Add(b.Mul(op.Args[1], copies), mine)
		b.Block.Append(op)
	})
}

// flush adds up the copies of each element, and updates the array itself.
func (x bin) flush(group team, memory, copies *ir.Value) {
	b, identity := group.b, group.f.Identity(x.code, x.t)
	group.each(x.count(b), func(k *ir.Value) {
		total := b.For(b.Int(0), copies, tuple{identity}, func(c *ir.Value, total tuple) tuple {
			staggered := b.And(b.Add(c, k), b.WithInt(ir.Sub, copies, 1)) // threads start in different banks
			return tuple{b.Apply(x.code, total[0], b.Load(x.t, memory, x.offset(b, b.Add(b.Mul(k, copies), staggered))))}
		}).Result()
		changed := b.Ne(b.Bitcast(x.t.Unsigned(), total), b.Bitcast(x.t.Unsigned(), identity))
		b.When(changed, func() { atomic(b, x.code, x.base, x.offset(b, k), total) })
	})
}
