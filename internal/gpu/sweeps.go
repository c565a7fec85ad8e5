package gpu

// This file recognises a time loop around stencil sweeps: nests over one box,
// each of which writes its own point of some arrays, and reads points near it.
// The CPU's time tiles need only a bound on how far dependences reach. Here each
// load is to be replaced by the value stored, so its very point must be known.

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	maxAxes  = 3
	maxReach = 2 // of a load, along an axis
)

// A shift is a distance between points.
type shift [maxAxes]int64

func (s shift) plus(t shift) shift {
	for a := range s {
		s[a] += t[a]
	}
	return s
}

// reaching returns s, grown to cover t in both directions.
func (s shift) reaching(t shift) shift {
	for a := range s {
		s[a] = max(s[a], t[a], -t[a])
	}
	return s
}

// A field is an array that some sweep writes.
type field struct {
	base    *ir.Value
	t       ir.Type
	origin  poly.Poly
	strides []poly.Poly
	live    bool // a step reads it before writing it
}

type sweep struct {
	loops  []*ir.Op
	ops    []*ir.Op // of a point, from all levels
	stores map[*field]*ir.Op
	loads  map[*ir.Op]neighbour
}

type neighbour struct {
	*field
	shift
}

type timeLoop struct {
	*lowering
	loop   *ir.Op
	sweeps []*sweep
	fields []*field
}

func (l *lowering) findSweeps(loop *ir.Op) *timeLoop {
	t, ops := &timeLoop{lowering: l, loop: loop}, loop.Body().Ops
	if len(loop.Results) > 0 || loop.Has(ir.Independent) || loop.Effects() != ir.Reads|ir.Writes {
		return nil
	}
	var shared []*ir.Op // what depends only on the step
	for _, op := range ops[:len(ops)-1] {
		if op.IsPure() {
			shared = append(shared, op)
			continue
		}
		s := t.sweepOf(op)
		if s == nil || len(t.sweeps) > 0 && !slices.EqualFunc(s.loops, t.sweeps[0].loops, func(x, y *ir.Op) bool { return slices.Equal(x.Args, y.Args) }) {
			return nil
		}
		s.ops, t.sweeps = slices.Concat(shared, s.ops), append(t.sweeps, s)
	}
	written := map[*field]bool{}
	for _, s := range t.sweeps {
		if !t.noteStores(s) {
			return nil
		}
	}
	for _, s := range t.sweeps {
		if !t.noteLoads(s, written) {
			return nil
		}
	}
	return t
}

func (t *timeLoop) sweepOf(nest *ir.Op) *sweep {
	s := &sweep{loops: depend.FreeNest(nest), stores: map[*field]*ir.Op{}, loads: map[*ir.Op]neighbour{}}
	if len(s.loops) == 0 || len(s.loops) > maxAxes || len(nest.Find((*ir.Op).IsLoop)) >= len(s.loops) {
		return nil
	}
	for _, loop := range s.loops {
		if loop.IsGroup() || slices.ContainsFunc(loop.Args, t.loop.Defines) {
			return nil
		}
		s.ops = append(s.ops, without(loop.Body(), func(op *ir.Op) bool { return op.IsLoop() || op.Code == ir.Yield }).Ops...)
	}
	return s
}

// layoutOf splits an access's offset into a stride for each axis, and the rest.
func (t *timeLoop) layoutOf(s *sweep, access *ir.Op) (f field, ok bool) {
	f = field{base: access.Args[0], t: access.AccessType(), origin: t.polys.Of(access.Args[1])}
	for _, loop := range s.loops {
		stride, rest, linear := f.origin.Linear(loop.Index())
		if !linear || stride.Mentions(t.loop.Defines) {
			return f, false
		}
		f.origin, f.strides = rest, append(f.strides, stride)
	}
	return f, !f.origin.Mentions(t.loop.Defines) && !t.loop.Defines(f.base)
}

// fieldOf returns the field that an access may touch, if any, and the shift to
// its element. It fails if the access might touch a field in any other way.
func (t *timeLoop) fieldOf(s *sweep, access *ir.Op) (n neighbour, ok bool) {
	for _, f := range t.fields {
		if !t.aliases.MayAlias(f.base, access.Args[0]) {
			continue
		}
		own, ok := t.layoutOf(s, access)
		if !ok || n.field != nil || own.base != f.base || own.t != f.t || !slices.EqualFunc(own.strides, f.strides, poly.Poly.Equal) ||
			!slices.Contains(s.ops, access) || !divide(own.origin.Sub(f.origin), f.strides, n.shift[:]) {
			return n, false
		}
		n.field = f
	}
	return n, true
}

// divide finds the few steps along each axis that make up a distance.
func divide(distance poly.Poly, strides []poly.Poly, steps []int64) bool {
	if len(strides) == 0 {
		return len(distance) == 0
	}
	for k := range int64(2*maxReach + 1) {
		if steps[0] = (k + 1) / 2 * (k%2*2 - 1); divide(distance.Sub(strides[0].Scale(steps[0])), strides[1:], steps[1:]) { // 0, 1, -1, 2, ...
			return true
		}
	}
	return false
}

func (t *timeLoop) noteStores(s *sweep) bool {
	for _, op := range s.loops[0].Find(isWrite) {
		n, ok := t.fieldOf(s, op)
		if ok && n.field == nil {
			var f field
			f, ok = t.layoutOf(s, op)
			n.field, t.fields = &f, append(t.fields, &f)
		}
		if !ok || op.Code != ir.Store || !slices.Contains(s.ops, op) || n.shift != (shift{}) || s.stores[n.field] != nil {
			return false
		}
		s.stores[n.field] = op
	}
	return true
}

func (t *timeLoop) noteLoads(s *sweep, written map[*field]bool) bool {
	for _, op := range s.loops[0].Find(func(op *ir.Op) bool { return op.Code == ir.Load }) {
		n, ok := t.fieldOf(s, op)
		if store := s.stores[n.field]; !ok || store != nil && (n.shift != shift{} || slices.Index(s.ops, store) < slices.Index(s.ops, op)) {
			return false
		}
		if n.field != nil {
			s.loads[op], n.live = n, n.live || !written[n.field]
		}
	}
	for f := range s.stores {
		written[f] = true
	}
	return true
}

// work counts the operations of a point, but for those on indices.
func (s *sweep) work() (n int) {
	for _, op := range s.ops {
		if !op.IsPure() || op.Result().Type != ir.I64 {
			n += 1 + op.Size()
		}
	}
	return n
}
