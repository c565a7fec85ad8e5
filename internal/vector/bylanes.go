package vector

// This file is the last resort: it runs a vector operation one lane at a time,
// through memory.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A laneArray is a vector in memory, where a lane can be chosen at run time.
type laneArray struct {
	b    *ir.Builder
	t    ir.Type
	base *ir.Value
	same *ir.Value // if set, the value of every lane
}

func newLaneArray(b *ir.Builder, t ir.Type) laneArray {
	return laneArray{b: b, t: t, base: b.Alloc("lanes", int64(t.Size()), b.Int(int64(t.Size()*t.Lanes())), ir.Uninitialized)}
}

// spread makes the lanes of v available one by one. A scalar is every lane.
func spread(b *ir.Builder, v *ir.Value) laneArray {
	if !v.Type.IsVector() {
		return laneArray{same: v}
	}
	v = asNumbers(b, v)
	a := newLaneArray(b, v.Type)
	b.Store(a.base, b.Int(0), v)
	return a
}

func (a laneArray) offset(lane *ir.Value) *ir.Value {
	return a.b.WithInt(ir.Mul, lane, int64(a.t.Size()))
}

func (a laneArray) get(lane *ir.Value) *ir.Value {
	if a.same != nil {
		return a.same
	}
	return a.b.Load(a.t.Elem(), a.base, a.offset(lane))
}

func (a laneArray) set(lane, v *ir.Value) { a.b.Store(a.base, a.offset(lane), v) }

func (a laneArray) vector() *ir.Value { return a.b.Load(a.t, a.base, a.b.Int(0)) }

// asNumbers turns booleans into the bytes that stand for them in memory.
func asNumbers(b *ir.Builder, v *ir.Value) *ir.Value {
	if v.Type.IsBool() {
		return b.Convert(ir.U8, v)
	}
	return v
}

// asType undoes asNumbers.
func asType(b *ir.Builder, elem ir.Type, v *ir.Value) *ir.Value {
	if elem.IsBool() && !v.Type.IsBool() {
		return isSet(b, v)
	}
	return v
}

func memoryTypeOf(t ir.Type) ir.Type {
	if t.IsBool() {
		return t.With(ir.U8)
	}
	return t
}

func lowestLane(b *ir.Builder, bits *ir.Value) *ir.Value {
	return b.Convert(ir.I64, b.Apply(ir.TrailingZeros, bits))
}

// eachLane runs body for each lane that is on, in order, with its number among those.
func eachLane(b *ir.Builder, mask *ir.Value, body func(lane, nth *ir.Value)) {
	if mask.IsInt(1) {
		b.Each(b.Int(0), b.Int(int64(mask.Type.Lanes())), func(lane *ir.Value) { body(lane, lane) })
		return
	}
	bits := b.Value(ir.MaskBits, ir.U64, mask)
	b.For(b.Int(0), b.Convert(ir.I64, b.Apply(ir.PopCount, bits)), one(bits), func(nth *ir.Value, left []*ir.Value) []*ir.Value {
		body(lowestLane(b, left[0]), nth)
		return one(b.And(left[0], b.WithInt(ir.Sub, left[0], 1)))
	})
}

func allLanes(b *ir.Builder, lanes int) *ir.Value { return b.Func.Int(ir.Bool.Vector(lanes), 1) }

func computeByLanes(b *ir.Builder, op *ir.Op) *ir.Value {
	t := op.Result().Type
	result := newLaneArray(b, t)
	var operands []laneArray
	for _, arg := range op.Args {
		operands = append(operands, spread(b, arg))
	}
	eachLane(b, allLanes(b, t.Lanes()), func(lane, _ *ir.Value) {
		var args []*ir.Value
		for _, operand := range operands {
			args = append(args, operand.get(lane))
		}
		result.set(lane, b.Value(op.Code, t.Elem(), args...))
	})
	return result.vector()
}

// buildFrom returns a vector of type t whose lanes are loaded from base at the given offsets.
func buildFrom(b *ir.Builder, t ir.Type, base *ir.Value, offset func(lane int64) *ir.Value) *ir.Value {
	piece := t.Unsigned().Vector(min(t.Lanes(), ir.InsertBytes/t.Size()))
	var pieces []*ir.Value
	for first := 0; first < t.Lanes(); first += piece.Lanes() {
		v := b.Func.Zero(piece)
		for l := range int64(piece.Lanes()) {
			v = b.Value(ir.Insert, piece, v, b.Load(piece.Elem(), base, offset(int64(first)+l)))
			v.Def.Imm = l
		}
		pieces = append(pieces, v)
	}
	return b.Bitcast(t, b.Shuffle(t.Lanes(), from(0), pieces...))
}

func accessByLanes(b *ir.Builder, op *ir.Op) []*ir.Value {
	switch op.Code {
	case ir.Gather:
		return one(gatherByLanes(b, op))
	case ir.Scatter, ir.Compress:
		storeByLanes(b, op)
		return nil
	}
	whole := func() []*ir.Value {
		return b.Emit(op.Code, ir.Types(op.Results), slices.Clone(op.Args[:len(op.Args)-1])...).Results
	}
	if op.Code == ir.Store {
		// A mask that is there for a loop's end, or for a rare condition, is mostly full.
		return b.If(b.Value(ir.Any, ir.Bool, b.Not(op.Mask())), func() []*ir.Value { storeByLanes(b, op); return nil }, whole)
	}
	return one(loadWithinPage(b, op, whole))
}

// loadWithinPage reads a masked vector whole unless it crosses pages: if one lane may be read, then so may its page.
func loadWithinPage(b *ir.Builder, op *ir.Op, whole func() []*ir.Value) *ir.Value {
	const leastPage = 4096
	t := op.AccessType()
	zero := b.Func.Zero(t)
	return b.If(b.Value(ir.Any, ir.Bool, op.Mask()), func() []*ir.Value {
		address := b.Add(b.Value(ir.PointerBits, ir.I64, op.Args[0]), op.Args[1])
		crosses := b.Lt(b.Int(int64(leastPage-t.Lanes()*t.Size())), b.WithInt(ir.And, address, leastPage-1))
		return b.Rarely(crosses, func() []*ir.Value { return one(loadByLanes(b, op)) }, func() []*ir.Value { return one(b.Select(op.Mask(), whole()[0], zero)) })
	}, func() []*ir.Value { return one(zero) })[0]
}

func adjacentOffsets(b *ir.Builder, op *ir.Op) func(lane *ir.Value) *ir.Value {
	return func(lane *ir.Value) *ir.Value {
		return b.Add(op.Args[1], b.WithInt(ir.Mul, lane, int64(op.AccessType().Size())))
	}
}

// unlessEmpty gives zeros if no lane is on, and otherwise what load makes of the mask's bits.
func unlessEmpty(b *ir.Builder, op *ir.Op, load func(bits *ir.Value) *ir.Value) *ir.Value {
	bits := b.Value(ir.MaskBits, ir.U64, op.Mask())
	zeros := func() []*ir.Value { return one(b.Func.Zero(op.AccessType())) }
	return b.Rarely(b.Eq(bits, b.Func.Zero(ir.U64)), zeros, func() []*ir.Value { return one(load(bits)) })[0]
}

func loadByLanes(b *ir.Builder, op *ir.Op) *ir.Value {
	t, offset := op.AccessType(), adjacentOffsets(b, op)
	result := spread(b, b.Func.Zero(t))
	eachLane(b, op.Mask(), func(lane, _ *ir.Value) { result.set(lane, b.Load(t.Elem(), op.Args[0], offset(lane))) })
	return result.vector()
}

func storeByLanes(b *ir.Builder, op *ir.Op) {
	base, offset := op.Args[0], adjacentOffsets(b, op)
	if op.Code == ir.Scatter {
		offset = indexedOffsets(b, op, op.Args[3])
	}
	values := spread(b, op.Stored())
	eachLane(b, op.Mask(), func(lane, nth *ir.Value) {
		if op.Code != ir.Compress {
			nth = lane
		}
		b.Store(base, offset(nth), values.get(lane))
	})
}

func indexedOffsets(b *ir.Builder, op *ir.Op, index *ir.Value) func(lane *ir.Value) *ir.Value {
	indices := spread(b, index)
	return func(lane *ir.Value) *ir.Value {
		return b.Add(op.Args[1], b.WithInt(ir.Mul, b.Convert(ir.I64, indices.get(lane)), op.Imm))
	}
}

// gatherByLanes has no branch for each lane: those that are off read what the first that is on does.
func gatherByLanes(b *ir.Builder, op *ir.Op) *ir.Value {
	t, index, mask := op.AccessType(), op.Args[2], op.Mask()
	gather := func(index *ir.Value) *ir.Value {
		offset := indexedOffsets(b, op, index)
		return buildFrom(b, t, op.Args[0], func(lane int64) *ir.Value { return offset(b.Int(lane)) })
	}
	if mask.IsInt(1) {
		return gather(index)
	}
	return unlessEmpty(b, op, func(bits *ir.Value) *ir.Value {
		safe := b.Splat(spread(b, index).get(lowestLane(b, bits)), t.Lanes())
		return gather(b.Select(mask, index, safe))
	})
}
