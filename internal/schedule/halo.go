package schedule

// This file lets the loads of a stencil share one copy: a tile, with a halo
// around it. Cells that no load reads, such as a cross's corners, are not
// copied, as they may lie outside the slice.
//
//	for x < n { a[x-1] + a[x+1] }
//	=>  for x < n+2 { if x < n || 2 <= x { t[x] = a[x-1] } }; for x < n { t[x] + t[x+2] }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	maxHalo     = 16 // iterations between two loads that share a copy
	maxHaloDims = 3
)

// A halo is a pack, and the loads that read what its load does in nearby iterations.
type halo struct {
	*pack
	offset  poly.Poly
	strides []poly.Poly // by dimension
	loads   []*ir.Op
	shifts  [][]int64 // by load and dimension
}

// packHalos carries out the packs that can share a copy, and returns the others.
func (s *scheduler) packHalos(packs []*pack) (others []*pack) {
	var halos []*halo
	polys := poly.Cache{}
	for _, p := range packs {
		if slices.ContainsFunc(halos, func(h *halo) bool { return h.admit(p, polys) }) {
			continue
		}
		if h := newHalo(p, polys); h != nil {
			halos = append(halos, h)
		} else {
			others = append(others, p)
		}
	}
	for _, h := range halos {
		if len(h.loads) == 1 {
			others = append(others, h.pack)
		} else {
			s.packHalo(h)
		}
	}
	return others
}

// newHalo returns nil unless p's load is linear in a box of loops, and runs all over it.
func newHalo(p *pack, polys poly.Cache) *halo {
	if len(p.dims) > maxHaloDims || len(p.dims) != len(loopsFrom(p.nest, p.load)) || p.nest.Defines(p.load.Args[0]) {
		return nil
	}
	h := &halo{pack: p, offset: polys.Of(p.load.Args[1]), loads: []*ir.Op{p.load}, shifts: [][]int64{make([]int64, len(p.dims))}}
	rest := h.offset
	for _, loop := range p.dims {
		stride, others, linear := rest.Linear(loop.Index())
		if !linear || len(stride) == 0 || stride.Mentions(p.nest.Defines) || slices.ContainsFunc(loop.Args[:2], p.nest.Defines) {
			return nil
		}
		h.strides, rest = append(h.strides, stride), others
	}
	if rest.Mentions(p.nest.Defines) {
		return nil
	}
	return h
}

// admit adds p's load to h, if it is a neighbour.
func (h *halo) admit(p *pack, polys poly.Cache) bool {
	if p.load.Block != h.load.Block || p.load.Args[0] != h.load.Args[0] || p.load.AccessType() != h.load.AccessType() {
		return false
	}
	shift, ok := shiftOf(polys.Of(p.load.Args[1]).Sub(h.offset), h.strides)
	if ok {
		h.loads, h.shifts = append(h.loads, p.load), append(h.shifts, shift)
	}
	return ok
}

// shiftOf writes distance as a few steps of each stride.
func shiftOf(distance poly.Poly, strides []poly.Poly) (steps []int64, ok bool) {
	if len(strides) == 0 {
		return nil, len(distance) == 0
	}
	if len(strides) == 1 {
		n, constant := quotient(distance, strides[0]).Int()
		return []int64{n}, constant && -maxHalo <= n && n <= maxHalo && distance.Equal(strides[0].Scale(n))
	}
	for far := range int64(maxHalo + 1) {
		for _, n := range []int64{far, -far} {
			if rest, ok := shiftOf(distance.Sub(strides[0].Scale(n)), strides[1:]); ok {
				return append([]int64{n}, rest...), true
			}
		}
	}
	return nil, false
}

// reach returns the least and the greatest shift along a dimension.
func (h *halo) reach(k int) (least, most int64) {
	for _, shift := range h.shifts {
		least, most = min(least, shift[k]), max(most, shift[k])
	}
	return least, most
}

func (s *scheduler) packHalo(h *halo) {
	t := h.load.AccessType()
	var array *ir.Value
	var place func(b *ir.Builder, at []*ir.Value) *ir.Value
	s.f.Before(h.nest, func(b *ir.Builder) {
		bytes, origins, pitches := b.Int(int64(t.Size())), make([]*ir.Value, len(h.dims)), make([]*ir.Value, len(h.dims))
		for k, loop := range slices.Backward(h.dims) {
			least, most := h.reach(k)
			origins[k], pitches[k] = b.WithInt(ir.Add, loop.Args[0], least), bytes
			extent := b.WithInt(ir.Add, tripsOf(b, loop), most-least)
			if trips, ok := mostTrips(loop); ok {
				extent = b.Int(trips + most - least)
			}
			bytes = b.Mul(bytes, extent)
		}
		place = func(b *ir.Builder, at []*ir.Value) *ir.Value {
			offset := b.Int(0)
			for k, i := range at {
				offset = b.Add(offset, b.Mul(b.Sub(i, origins[k]), pitches[k]))
			}
			return offset
		}
		array = b.Alloc(sliceName(h.load)+"_cache", int64(t.Size()), bytes, ir.Uninitialized)
		h.eachCell(b, nil, func(at []*ir.Value) {
			b.Store(array, place(b, at), h.loadAt(b, at)).Name = array.Def.Buffer.Name
		})
	})
	for n, load := range h.loads {
		s.f.Before(load, func(b *ir.Builder) {
			at := make([]*ir.Value, len(h.dims))
			for k, loop := range h.dims {
				at[k] = b.WithInt(ir.Add, loop.Index(), h.shifts[n][k])
			}
			load.Args = []*ir.Value{array, place(b, at)}
		})
	}
}

// eachCell emits loops over the cells that some load reads, in the dimensions that at lacks.
func (h *halo) eachCell(b *ir.Builder, at []*ir.Value, visit func(at []*ir.Value)) {
	if len(at) == len(h.dims) {
		b.When(h.isRead(b, at), func() { visit(at) })
		return
	}
	loop := h.dims[len(at)]
	least, most := h.reach(len(at))
	cells := b.Each(b.WithInt(ir.Add, loop.Args[0], least), b.WithInt(ir.Add, loop.Args[1], most), func(i *ir.Value) {
		h.eachCell(b, append(at, i), visit)
	})
	likeLoop(cells, loop).Flags = ir.Independent
}

func (h *halo) isRead(b *ir.Builder, at []*ir.Value) *ir.Value {
	read := b.Func.Bool(false)
	for _, shift := range h.shifts {
		inside := b.Func.Bool(true)
		for k, loop := range h.dims {
			i := b.WithInt(ir.Sub, at[k], shift[k])
			inside = b.And(inside, b.And(b.Le(loop.Args[0], i), b.Lt(i, loop.Args[1])))
		}
		read = b.Or(read, inside)
	}
	return read
}

// loadAt emits the first load, for the given counters.
func (h *halo) loadAt(b *ir.Builder, at []*ir.Value) *ir.Value {
	offset := h.offset
	for k, loop := range h.dims {
		offset = offset.Add(poly.Atom(at[k]).Sub(poly.Atom(loop.Index())).Mul(h.strides[k]))
	}
	value := b.Load(h.load.AccessType(), h.load.Args[0], offset.Emit(b))
	value.Def.Name = h.load.Name
	return value
}
