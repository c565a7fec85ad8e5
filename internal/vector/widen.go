package vector

// This file widens a loop's body. Control flow is in control.go and memory in access.go.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A widener emits one vector step of a loop.
type widener struct {
	*ir.Builder
	*vectorizer
	lanes  int
	index  *ir.Value               // the loop's counter in lane 0
	values map[*ir.Value]*ir.Value // a vector for a varying value, and a scalar for a uniform one

	mask     *ir.Value // the lanes that are running
	full     bool      // each lane has an iteration
	nonEmpty bool      // mask is known to have a lane on
	exits    []*exit
	targets  map[*ir.Op]*ir.Op       // for those that all lanes leave together, their copies
	owners   map[*ir.Value]*ir.Value // for a private array, the lanes that have one
	extended map[*ir.Value]*ir.Value // for a narrow value, the same numbers in wider lanes
	offsets  map[laneOffsetsKey]*laneOffsets
	counts   map[*ir.Value]count                  // the parameters of a Scan that are
	staged   map[*ir.Block][]func(lane *ir.Value) // updates that have yet to be applied
}

func (v *vectorizer) newWidener(b *ir.Builder, lanes int, index, mask *ir.Value) *widener {
	return &widener{
		Builder: b, vectorizer: v, lanes: lanes, index: index, mask: mask, full: mask != nil && mask.IsInt(1), nonEmpty: true,
		values: map[*ir.Value]*ir.Value{}, targets: map[*ir.Op]*ir.Op{}, owners: map[*ir.Value]*ir.Value{}, extended: map[*ir.Value]*ir.Value{},
		offsets: map[laneOffsetsKey]*laneOffsets{}, counts: map[*ir.Value]count{}, staged: map[*ir.Block][]func(*ir.Value){},
	}
}

// region widens one of the loop's own regions, and returns its yields as vectors.
func (w *widener) region(region *ir.Block, args ...*ir.Value) []*ir.Value {
	if params := region.Params; len(params) > 0 && w.isIndex(params[0]) {
		args = append(one(w.counters()), args...)
	}
	if w.bind(region.Params[:len(args)], args); region == w.loop.Body() {
		w.prefetch()
	}
	var types []ir.Type
	for _, v := range region.Terminator().Args {
		types = append(types, v.Type.Vector(w.lanes))
	}
	return w.ops(region.Ops, types)
}

func (w *widener) counters() *ir.Value {
	return w.Add(w.Splat(w.index, w.lanes), w.Ramp(ir.I64.Vector(w.lanes), 1))
}

func (w *widener) bind(old, values []*ir.Value) {
	for i, v := range old {
		if w.values[v] = values[i]; values[i].Name == "" && !values[i].IsConst() {
			values[i].Name = v.Name
		}
	}
}

func (w *widener) get(v *ir.Value) *ir.Value {
	if widened, ok := w.values[v]; ok {
		return widened
	}
	if c, ok := w.counts[v]; ok {
		return c.inLanes(w.Builder)
	}
	return v
}

func (w *widener) vector(v *ir.Value) *ir.Value {
	if v = w.get(v); v.Type.IsVector() {
		return v
	}
	return w.Splat(v, w.lanes)
}

// typesOf returns what the values become.
func (w *widener) typesOf(values []*ir.Value) []ir.Type {
	types := ir.Types(values)
	for i, v := range values {
		if w.varies(v) {
			types[i] = v.Type.Vector(w.lanes)
		}
	}
	return types
}

// as returns the values as the given types.
func (w *widener) as(types []ir.Type, values []*ir.Value) []*ir.Value {
	converted := make([]*ir.Value, len(values))
	for i, v := range values {
		if converted[i] = w.get(v); types[i].IsVector() {
			converted[i] = w.vector(v)
		}
	}
	return converted
}

// scalar emits a polynomial of uniform values and the index, as of lane 0.
func (w *widener) scalar(p poly.Poly) *ir.Value {
	return p.Substitute(func(atom *ir.Value) poly.Poly {
		if w.isIndex(atom) {
			return poly.Atom(w.index)
		}
		return poly.Atom(w.get(atom))
	}).Emit(w.Builder)
}

// series returns a progression as a vector of integers of type elem.
func (w *widener) series(elem ir.Type, p progression) *ir.Value {
	t, first := elem.Vector(w.lanes), w.Splat(w.Convert(elem, w.scalar(p.first)), w.lanes)
	if n, ok := p.stride.Int(); ok {
		return w.Add(first, w.Ramp(t, n))
	}
	return w.Add(first, w.Mul(w.Ramp(t, 1), w.Splat(w.Convert(elem, w.scalar(p.stride)), w.lanes)))
}

func (w *widener) op(op *ir.Op) {
	w.Pos = op.Pos
	switch {
	case w.isScalar(op):
		cloner := ir.NewCloner(w.Builder)
		cloner.Bind(op.Args, w.as(ir.Types(op.Args), op.Args)...)
		w.bind(op.Results, cloner.Op(op).Results)
	case op.Code.IsArithmetic():
		w.bind(op.Results, one(w.arithmetic(op)))
	case op.Code == ir.If && w.divergent[op] && w.skippedArm(op) >= 0:
		w.skippingIf(op, w.skippedArm(op))
	case op.Code == ir.If && w.divergent[op]:
		w.maskedIf(op)
	case op.Code == ir.If:
		w.uniformIf(op)
	case op.Code == ir.For:
		w.counted(op)
	case op.Regions != nil:
		w.breakable(op)
	case op.IsCheck():
		w.check(op)
	case op.Code == ir.Alloc:
		bytes := w.WithInt(ir.Mul, op.Args[0], int64(w.lanes))
		ptr := ir.NewCloner(w.Builder).Op(op).Result()
		ptr.Def.Args[0] = bytes
		w.values[op.Result()], w.owners[op.Result()] = ptr, w.mask
	default:
		w.access(op)
	}
}

func (w *widener) arithmetic(op *ir.Op) *ir.Value {
	v := op.Result()
	if !w.varies(v) {
		return w.scalar(w.polys.Of(v))
	}
	if p, ok := w.truncation(op); ok {
		return w.series(v.Type, p)
	}
	if p, ok := w.floatedSeries(op); ok {
		return w.floats(op, p)
	}
	if wide := w.extended[op.Args[0]]; wide != nil && op.Code == ir.Convert {
		return w.Convert(v.Type, wide)
	}
	args := make([]*ir.Value, len(op.Args))
	for i, arg := range op.Args {
		if op.Code == ir.FMA && arg.Is(ir.Neg) && !w.varies(arg) && w.loop.Defines(arg) { // the instruction negates for nothing
			args[i] = w.Apply(ir.Neg, w.vector(arg.Arg(0)))
		} else {
			args[i] = w.vector(arg)
		}
	}
	return w.Value(op.Code, v.Type.Vector(w.lanes), args...)
}

// truncation recognises a narrow copy of a progression, which needs no wide lanes.
func (a *variance) truncation(op *ir.Op) (p progression, ok bool) {
	if op.Code != ir.Convert || !op.Result().Type.IsInt() {
		return p, false
	}
	return a.progression(op.Args[0])
}

// floatedSeries recognises a float copy of a progression whose lanes lie close together.
func (a *variance) floatedSeries(op *ir.Op) (p progression, ok bool) {
	if op.Code != ir.Convert || !op.Result().Type.IsFloat() || op.Args[0].Type != ir.I64 {
		return p, false
	}
	p, ok = a.progression(op.Args[0])
	stride, isConstant := p.stride.Int()
	return p, ok && isConstant && stride == int64(int16(stride))
}

// floats converts such a progression from 32-bit lanes, as long as they hold it.
func (w *widener) floats(op *ir.Op, p progression) *ir.Value {
	from := func(t ir.Type) func() tuple {
		return func() tuple { return one(w.Convert(op.Result().Type, w.series(t, p))) }
	}
	fits := w.Below(w.WithInt(ir.Add, w.scalar(p.first), 1<<30), w.Int(1<<31))
	return w.Rarely(w.Not(fits), from(ir.I64), from(ir.I32))[0]
}

// check reports the first lane that fails.
func (w *widener) check(op *ir.Op) {
	c, isCount := w.counts[op.Args[0]]
	if !isCount || w.varies(op.Args[1]) {
		w.checkLanes(op)
		return
	}
	w.Rarely(w.Not(c.isBelow(w.Builder, w.get(op.Args[1]))), func() tuple { w.checkLanes(op); return nil }, nil)
}

func (w *widener) checkLanes(op *ir.Op) {
	var ok *ir.Value
	if op.Code == ir.Check {
		ok = w.vector(op.Args[0])
	} else if ok = w.inBounds(op); ok == nil {
		return
	}
	failed := w.And(w.mask, w.Not(ok))
	w.Rarely(w.Value(ir.Any, ir.Bool, failed), func() []*ir.Value {
		lane := lowestLane(w.Builder, w.Value(ir.MaskBits, ir.U64, failed))
		details := slices.Clone(op.FaultDetails())
		for i, v := range details {
			if narrow := extendedFrom(v); narrow != nil {
				v = narrow
			}
			details[i] = spread(w.Builder, w.get(v)).get(lane)
			if t := op.FaultDetails()[i].Type; t != ir.Bool {
				details[i] = w.Convert(t, details[i])
			}
		}
		w.Check(op.Fault().Kind, w.Func.Bool(false), details...)
		return nil
	}, nil)

}

// inBounds returns the lanes that pass a Bounds, or nil if it has emitted scalar checks instead.
func (w *widener) inBounds(op *ir.Op) *ir.Value {
	index, length := op.Args[0], op.Args[1]
	if !w.varies(length) {
		p, linear := w.progression(index)
		if stride, ok := p.stride.Int(); linear && ok && stride == int64(int32(stride)) && w.mask.IsInt(1) {
			for _, lane := range []int64{0, int64(w.lanes - 1)} {
				w.Emit(ir.Bounds, nil, w.scalar(p.first.Add(poly.Const(lane*stride))), w.get(length))
			}
			return nil
		}
		if narrow := extendedFrom(index); narrow != nil {
			limit := w.Convert(ir.U32, w.WithInt(ir.Min, w.get(length), 1<<31))
			return w.Lt(w.Convert(ir.U32, w.vector(narrow)), w.Splat(limit, w.lanes))
		}
	}
	return w.Below(w.vector(index), w.vector(length))
}

// extendedFrom returns the integer that v extends, if that fits in an I32.
func extendedFrom(v *ir.Value) *ir.Value {
	if v.Is(ir.Convert) && v.Type.IsInt() && v.Type.Size() == 8 {
		if t := v.Arg(0).Type; t == ir.I32 || t.IsInt() && t.Size() < 4 {
			return v.Arg(0)
		}
	}
	return nil
}
