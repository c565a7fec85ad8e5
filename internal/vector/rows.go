package vector

// This file moves rows: the adjacent elements that one lane reaches at an
// address of its own. A row is one short vector, which is much cheaper than a
// gather or a scatter for each of its elements.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// laneOffsets holds the offsets of an access in memory, a lane at a time. It
// also serves all accesses that are a uniform distance away, as in a window.
type laneOffsets struct {
	of      poly.Poly
	uniform *ir.Value
	index   func(lane *ir.Value) *ir.Value
	scale   int64
}

type laneOffsetsKey struct {
	block  *ir.Block
	mask   *ir.Value // if the lanes that are off must be safe to read
	moving string
}

// offsetsByLane returns the offset of op in any lane that is on, moved by some
// bytes. For a load, those that are off repeat the first that is on.
func (w *widener) offsetsByLane(op *ir.Op, bytes int64) func(lane *ir.Value) *ir.Value {
	p := w.polys.Of(op.Args[1])
	moving, _ := p.Partition(w.varies)
	key := laneOffsetsKey{block: op.Block, moving: moving.String()}
	if op.Code == ir.Load {
		key.mask = w.mask
	}
	known := w.offsets[key]
	if known == nil || w.isPrivate(op.Args[0]) {
		if known = w.newLaneOffsets(op); !w.isPrivate(op.Args[0]) {
			w.offsets[key] = known
		}
	}
	constant, distance := p.Sub(known.of).Constant()
	start := w.Add(known.uniform, w.scalar(distance))
	return func(lane *ir.Value) *ir.Value {
		own := w.WithInt(ir.Mul, w.Convert(ir.I64, known.index(lane)), known.scale)
		return w.WithInt(ir.Add, w.Add(start, own), constant+bytes)
	}
}

func (w *widener) newLaneOffsets(op *ir.Op) *laneOffsets {
	p := w.polys.Of(op.Args[1])
	if load := w.storedIndex(op); load != nil && w.mask.IsInt(1) {
		rest, _, scale := w.scaledAtom(op.Args[1])
		t, first := load.AccessType(), w.offset(load, 0, 0)
		return &laneOffsets{p, w.scalar(rest), func(lane *ir.Value) *ir.Value {
			return w.Load(t, w.get(load.Args[0]), w.Add(first, w.WithInt(ir.Mul, lane, int64(t.Size()))))
		}, scale}
	}
	uniform, index, scale := w.indices(op)
	if op.Code == ir.Load && !w.mask.IsInt(1) {
		first := w.WithInt(ir.And, lowestLane(w.Builder, w.Value(ir.MaskBits, ir.U64, w.mask)), int64(w.lanes-1))
		index = w.Select(w.mask, index, w.Splat(spread(w.Builder, index).get(first), w.lanes))
	}
	return &laneOffsets{p, uniform, spread(w.Builder, index).get, scale}
}

// storedIndex returns the load that gives an access its index, if the lanes can read theirs
// again where they lie. That is faster than waiting for a vector of them to be stored.
func (v *vectorizer) storedIndex(access *ir.Op) *ir.Op {
	_, index, _ := v.scaledAtom(access.Args[1])
	if index != nil && index.Is(ir.Convert) {
		index = index.Arg(0)
	}
	if index == nil || !index.Is(ir.Load) || !index.Type.IsInt() || v.isPrivate(access.Args[0]) || v.loop.Defines(index.Arg(0)) || !v.isAdjacent(index.Def) ||
		v.loop.Contains(func(op *ir.Op) bool { return op.IsWrite() && v.aliases.MayAlias(op.Args[0], index.Arg(0)) }) {
		return nil
	}
	return index.Def
}

// loadRows returns the rows of a group, dealt to as many vectors as it has members.
func (w *widener) loadRows(g *group) []*ir.Value {
	n, t, base := len(g.members), w.memoryType(g.leader), w.get(g.leader.Args[0])
	at := func(lane int) *ir.Value { return w.at(g, lane, 0) }
	if !w.isEven(g) {
		offset := w.offsetsByLane(g.leader, g.start())
		w.lookAhead(g.leader)
		at = func(lane int) *ir.Value { return offset(w.Int(int64(lane))) }
	}
	var mask []*ir.Value
	if g.short {
		present := t.Signed().Vector(n)
		mask = one(w.Lt(w.Ramp(present, 1), w.Func.Int(present, int64(n-1))))
	}
	load := func() []*ir.Value {
		rows := make([]*ir.Value, w.lanes)
		for lane := range rows {
			rows[lane] = w.Value(ir.Load, t.Vector(n), append([]*ir.Value{base, at(lane)}, mask...)...)
		}
		return w.deal(n, rows)
	}
	if w.nonEmpty || w.mask.IsInt(1) {
		return load()
	}
	return w.If(w.Value(ir.Any, ir.Bool, w.mask), load, func() []*ir.Value { return slices.Repeat(one(w.Func.Zero(t)), n) })
}

// lookAhead works out the offsets of the next few loads of rows. Their way through
// memory is long, and behind the arithmetic on this row they would start too late.
func (w *widener) lookAhead(load *ir.Op) {
	left := 8
	for _, op := range load.Block.Ops[load.Position()+1:] {
		if left == 0 || op.Regions != nil {
			return
		}
		if g := w.groups[op]; g != nil && op == g.leader && op.Code == ir.Load && !g.dense && !w.isEven(g) {
			if left--; w.widenEarly(op.Args[1]) {
				w.offsetsByLane(op, 0)
			}
		}
	}
}

// widenEarly widens v ahead of its turn, and reports whether arithmetic was enough for that.
func (w *widener) widenEarly(v *ir.Value) bool {
	if _, done := w.values[v]; done || !w.loop.Defines(v) {
		return true
	}
	if !v.Def.Code.IsArithmetic() || slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return !w.widenEarly(arg) }) {
		return false
	}
	w.op(v.Def)
	return true
}

// isEven reports whether all lanes have a row of g, and at even distances.
func (w *widener) isEven(g *group) bool {
	_, linear := w.progression(g.leader.Args[1])
	return linear && w.mask.IsInt(1)
}

// loadPacked reads rows that fit in an integer with one gather, and takes them apart.
func (w *widener) loadPacked(g *group) (members []*ir.Value) {
	t := w.memoryType(g.leader)
	offset, index, scale := w.indices(g.leader)
	packed := ir.IntType(t.Size()*len(g.members), false).Vector(w.lanes)
	gather := w.Emit(ir.Gather, []ir.Type{packed}, w.get(g.leader.Args[0]), w.WithInt(ir.Add, offset, g.start()), index, w.mask)
	gather.Imm = scale
	for k := range g.members {
		members = append(members, w.Bitcast(t, w.Convert(t.Unsigned(), w.WithInt(ir.Shr, gather.Result(), int64(k*t.Bits())))))
	}
	return members
}

// stageRows transposes vectors into memory, and returns a way to read the row of a lane.
func (w *widener) stageRows(vectors []*ir.Value) func(lane *ir.Value) *ir.Value {
	t, n := vectors[0].Type, len(vectors)
	rows := w.Alloc("rows", int64(t.Size()), w.Int(int64(t.Size()*n*w.lanes)), ir.Uninitialized)
	for k, v := range w.interleave(vectors) {
		w.Store(rows, w.Int(int64(k*t.Size()*w.lanes)), v)
	}
	return func(lane *ir.Value) *ir.Value {
		return w.Load(t.Vector(n), rows, w.WithInt(ir.Mul, lane, int64(t.Size()*n)))
	}
}

// storeRows stores a vector for each member of a group.
func (w *widener) storeRows(g *group, vectors []*ir.Value) {
	n, base := len(vectors), w.get(g.leader.Args[0])
	if !w.isEven(g) {
		row, offset := w.stageRows(vectors), w.offsetsByLane(g.leader, g.start())
		eachLane(w.Builder, w.mask, func(lane, _ *ir.Value) { w.Store(base, offset(lane), row(lane)) })
		return
	}
	zipped := w.zip(vectors)
	for lane := range w.lanes {
		w.Store(base, w.at(g, lane, 0), w.collect(lane*n, n, zipped))
	}
}
