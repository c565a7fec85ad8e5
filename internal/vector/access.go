package vector

// This file widens loads, stores and updates.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A layout is how the addresses of an access lie across the lanes.
type layout int

const (
	scattered  layout = iota // anyhow
	tabulated                // within a table that fits in a few registers
	repeated                 // side by side, but each serves several lanes
	strided                  // evenly spaced
	windowed                 // evenly spaced, and so close that whole vectors can be read and shuffled
	contiguous               // side by side
)

// maxWindowStride is in elements.
const maxWindowStride = 8

// layoutOf also returns the stride in elements, for a windowed access.
func (a *variance) layoutOf(op *ir.Op) (l layout, stride int) {
	size := int64(op.AccessType().Size())
	p, linear := a.progression(op.Args[1])
	n, isConstant := p.stride.Int()
	switch {
	case a.isPrivate(op.Args[0]) && !a.varies(op.Args[1]):
		return contiguous, 1
	case a.isPrivate(op.Args[0]):
		return scattered, 0
	case !linear:
		return a.unevenLayout(op), 0
	case isConstant && n == size:
		return contiguous, 1
	case isConstant && n != 0 && n%size == 0 && -maxWindowStride*size <= n && n <= maxWindowStride*size:
		return windowed, int(n / size)
	}
	return strided, 0
}

func (a *variance) unevenLayout(op *ir.Op) layout {
	if _, index := a.tableOf(op); index != nil {
		return tabulated
	}
	if _, ok := a.repetitionOf(op); ok {
		return repeated
	}
	return scattered
}

// isVectorAccess reports whether op is an access whose address differs between lanes.
func (a *variance) isVectorAccess(op *ir.Op) bool { return op.IsAccess() && a.varies(op.Args[1]) }

func (a *variance) isAdjacent(access *ir.Op) bool {
	layout, _ := a.layoutOf(access)
	return layout == contiguous
}

// memoryType returns the vector that moves the lanes of an access.
func (w *widener) memoryType(op *ir.Op) ir.Type {
	return memoryTypeOf(op.AccessType()).Vector(w.lanes)
}

func (w *widener) loaded(op *ir.Op, v *ir.Value) {
	w.bind(op.Results, one(asType(w.Builder, op.AccessType(), v)))
}

func (w *widener) stored(op *ir.Op) *ir.Value { return asNumbers(w.Builder, w.vector(op.Stored())) }

// offset returns the offset of a linear access in the given lane, moved by some bytes.
func (w *widener) offset(op *ir.Op, lane, bytes int) *ir.Value {
	if w.isPrivate(op.Args[0]) { // the lanes' copies of each element lie side by side
		return w.WithInt(ir.Mul, w.get(op.Args[1]), int64(w.lanes))
	}
	p, _ := w.progression(op.Args[1])
	return w.scalar(p.first.Add(p.stride.Scale(int64(lane))).Add(poly.Const(int64(bytes))))
}

func (w *widener) access(op *ir.Op) {
	layout, stride := w.layoutOf(op)
	base, t, whole := w.get(op.Args[0]), w.memoryType(op), w.mask.IsInt(1)
	var mask []*ir.Value
	if !whole && (!w.isPrivate(op.Args[0]) || op.Code == ir.Store && w.mask != w.owners[op.Args[0]]) {
		mask = one(w.mask)
	}
	switch g := w.groups[op]; {
	case op.Code == ir.Update:
		w.update(op)
	case g != nil && (w.canMove(g, whole) || w.full && w.mayBlend(g, whole)):
		w.group(g, op)
	case layout == contiguous && op.Code == ir.Load:
		w.loaded(op, w.Value(ir.Load, t, append([]*ir.Value{base, w.offset(op, 0, 0)}, mask...)...))
	case layout == contiguous && mask == nil:
		w.storeWhole(op, base, w.offset(op, 0, 0), w.stored(op))
	case layout == contiguous && w.full && w.mayRewrite(op, 0):
		w.storeBlended(op)
	case layout == contiguous:
		w.Emit(ir.Store, nil, base, w.offset(op, 0, 0), w.stored(op), w.mask)
	case layout == tabulated:
		w.loaded(op, w.lookUp(op))
	case whole && layout == repeated:
		w.loaded(op, w.loadRepeated(op))
	case w.readsWindows(op, whole):
		w.loaded(op, w.loadWindows(op, stride))
	case whole && stride == -1:
		w.Store(base, w.offset(op, w.lanes-1, 0), w.Shuffle(w.lanes, func(l int) int { return w.lanes - 1 - l }, w.stored(op)))
	case whole && layout == strided && op.Code == ir.Load:
		w.loaded(op, buildFrom(w.Builder, t, base, func(lane int64) *ir.Value { return w.offset(op, int(lane), 0) }))
	case whole && op.Code == ir.Load && !w.machine.FastGather && w.storedIndex(op) != nil:
		offset := w.offsetsByLane(op, 0)
		w.loaded(op, buildFrom(w.Builder, t, base, func(lane int64) *ir.Value { return offset(w.Int(lane)) }))
	case op.Code == ir.Load:
		offset, index, scale := w.indices(op)
		gather := w.Emit(ir.Gather, []ir.Type{t}, base, offset, index, w.mask)
		gather.Imm = scale
		w.loaded(op, gather.Result())
	case whole && (layout == strided || layout == windowed) && !w.hasScatter(t):
		w.storeEachLane(op)
	default:
		w.scatter(op)
	}
}

// readsWindows reports whether op is a load that whole vectors can serve, with all lanes on or not.
func (v *vectorizer) readsWindows(op *ir.Op, whole bool) bool {
	layout, _ := v.layoutOf(op)
	if layout != windowed || op.Code != ir.Load {
		return false
	}
	const fewestLanes = 8 // that pay for shuffling a mask
	t := memoryTypeOf(op.AccessType())
	return whole || v.hasMaskedAccess(t) && v.machine.VectorBytes >= fewestLanes*t.Size()
}

// loadWindows reads from the lowest lane's element to the highest's, and no further.
// If some lanes are off, it reads just the elements of the others.
func (w *widener) loadWindows(op *ir.Op, stride int) *ir.Value {
	t := w.memoryType(op)
	width, lowest := min(w.lanes, w.machine.VectorBytes/t.Size()), 0
	if stride < 0 {
		lowest = w.lanes - 1
	}
	span := (w.lanes-1)*max(stride, -stride) + 1
	start := func(window int) int { return min(window*width, span-width) }
	var windows []*ir.Value
	for k := 0; k*width < span; k++ {
		args := []*ir.Value{w.get(op.Args[0]), w.offset(op, lowest, start(k)*t.Size())}
		if !w.mask.IsInt(1) {
			owner := func(l int) int {
				if element := start(k) + l; element%stride == 0 {
					return lowest + element/stride
				}
				return w.lanes
			}
			args = append(args, isSet(w.Builder, w.Shuffle(width, owner, w.Convert(t.Signed(), w.mask), w.Func.Zero(t.Signed()))))
		}
		windows = append(windows, w.Value(ir.Load, t.Vector(width), args...))
	}
	return w.Shuffle(w.lanes, func(l int) int {
		element := (l - lowest) * stride
		return element/width*width + element - start(element/width)
	}, windows...)
}

// scaledAtom writes an offset as rest + atom*coef, where only atom varies.
func (a *variance) scaledAtom(offset *ir.Value) (rest poly.Poly, atom *ir.Value, coef int64) {
	moving, rest := a.polys.Of(offset).Partition(a.varies)
	if len(moving) != 1 || len(moving[0].Atoms) != 1 {
		return nil, nil, 0
	}
	return rest, moving[0].Atoms[0], moving[0].Coef
}

// indices returns the operands of a Gather or Scatter, with 32-bit indices where it can.
func (w *widener) indices(op *ir.Op) (offset, index *ir.Value, scale int64) {
	if w.isPrivate(op.Args[0]) {
		own := w.Ramp(ir.I32.Vector(w.lanes), int64(op.AccessType().Size()))
		return w.Int(0), w.Add(w.WithInt(ir.Mul, w.Convert(ir.I32, w.vector(op.Args[1])), int64(w.lanes)), own), 1
	}
	const smallFactor = 1 << 15 // times 16 bits, it fits in an I32
	p, linear := w.progression(op.Args[1])
	if n, ok := p.stride.Int(); linear && ok && -smallFactor < n && n < smallFactor {
		return w.offset(op, 0, 0), w.Ramp(ir.I32.Vector(w.lanes), n), 1
	}
	rest, atom, coef := w.scaledAtom(op.Args[1])
	if atom == nil {
		return w.Int(0), w.vector(op.Args[1]), 1
	}
	scale = min(coef&-coef, 8)
	factor, narrow := coef/max(scale, 1), extendedFrom(atom)
	if narrow != nil && (factor == 1 || narrow.Type.Size() < 4 && -smallFactor < factor && factor < smallFactor) {
		index = w.Convert(ir.I32, w.vector(narrow))
	} else {
		index = w.Convert(ir.I64, w.vector(atom))
	}
	return w.scalar(rest), w.WithInt(ir.Mul, index, factor), max(scale, 1)
}

// storeEachLane serves linear stores whose lanes are all on. It goes by
// address, as stores to one line that follow one another are merged.
func (w *widener) storeEachLane(ops ...*ir.Op) {
	var values []laneArray
	for _, op := range ops {
		values = append(values, spread(w.Builder, w.stored(op)))
	}
	for lane := range w.lanes {
		for k, op := range ops {
			w.Store(w.get(op.Args[0]), w.offset(op, lane, 0), values[k].get(w.Int(int64(lane))))
		}
	}
}

func (t target) hasScatter(vector ir.Type) bool {
	return t.selects(&ir.Op{Code: ir.Scatter, Args: []*ir.Value{{Type: ir.Ptr}, {Type: ir.I64}, {Type: vector}, {Type: vector.With(ir.I32)}, {Type: vector.With(ir.Bool)}}})
}

func (w *widener) scatter(op *ir.Op) {
	base, v := w.get(op.Args[0]), w.stored(op)
	scatter := func() []*ir.Value {
		offset, index, scale := w.indices(op)
		w.Emit(ir.Scatter, nil, base, offset, v, index, w.mask).Imm = scale
		return nil
	}
	rest, before, after := w.filtered(op)
	if before == nil {
		scatter()
		return
	}
	// If just the lanes that store count one up, their elements are adjacent.
	var uneven, first *ir.Value
	if c, ok := w.counts[before]; ok {
		uneven, first = w.Apply(ir.Xor, c.adds, w.mask), c.first
	} else {
		start := w.vector(before)
		uneven, first = w.Ne(w.Sub(w.vector(after), start), w.Convert(before.Type, w.mask)), w.Convert(ir.I64, w.Value(ir.First, before.Type, start))
	}
	w.Rarely(w.Value(ir.Any, ir.Bool, uneven), scatter, func() []*ir.Value {
		w.Emit(ir.Compress, nil, base, w.Add(w.scalar(rest), w.WithInt(ir.Mul, first, int64(v.Type.Size()))), v, w.mask)
		return nil
	})

}

// filtered recognises out[k] = v where k is a Scan's running total.
func (a *variance) filtered(op *ir.Op) (rest poly.Poly, before, after *ir.Value) {
	rest, atom, coef := a.scaledAtom(op.Args[1])
	if a.loop.Code != ir.Scan || op.Code != ir.Store || a.isPrivate(op.Args[0]) || coef != int64(op.AccessType().Size()) {
		return nil, nil, nil
	}
	params, n := a.loop.Body().Params, len(a.loop.Results)
	if k := slices.Index(params[1:1+n], atom); k >= 0 {
		return rest, atom, params[1+n+k]
	}
	return nil, nil, nil
}
