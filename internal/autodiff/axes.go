package autodiff

// This file sorts the loops around an update by how they move the cell that it adds
// to, and finds how far apart the cells of a gathering's terms are.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// classify sorts the loops around an update by how they move its offset, which
// has the given rest besides. It returns nil unless the nest is a box and the offset affine.
func (s *supply) classify(a *depend.Access) (g *gathering, window []axis, rest poly.Poly) {
	g, rest = &gathering{supply: s}, s.placeOf(a)
	for _, loop := range s.loopsOf(a.Op.Block) {
		stride, others, ok := rest.Linear(loop.Index())
		if !s.isSide(loop) || !ok || stride.Mentions(s.nest.Defines) {
			return nil, nil, nil
		}
		if rest = others; len(stride) == 0 {
			g.summed = append(g.summed, loop)
		} else {
			g.owners = append(g.owners, axis{loop: loop, stride: stride})
		}
	}
	if rest.Mentions(s.nest.Defines) {
		return nil, nil, nil
	}
	window = g.takeWindow()
	slices.SortStableFunc(g.owners, func(x, y axis) int { return slices.Compare(magnitude(y.stride), magnitude(x.stride)) })
	g.takeLongWindows()
	if n := len(g.owners); n == 0 || n == 1 && g.owners[0].loop == s.nest && g.owners[0].window == nil || isShort(g.owners[n-1].loop) {
		g.regroups = true
	} else if n := len(g.summed); n > 0 && isLong(g.summed[n-1]) {
		g.regroups = g.regroups || g.runsAlong(a.Op.Stored(), g.summed[n-1])
	}
	return g, window, rest
}

// runsAlong reports whether a factor of v is best read along a summed loop: if it
// crosses rows with the only owner, or if the last owner is a window on that loop,
// as a filter's taps are, and so the short one.
func (g *gathering) runsAlong(v *ir.Value, loop *ir.Op) bool {
	owner := g.owners[len(g.owners)-1].loop
	return v.Is(ir.Mul) && loop.Encloses(owner.Block) && slices.ContainsFunc(v.Def.Args, func(factor *ir.Value) bool {
		if !factor.Is(ir.Load) {
			return false
		}
		along, _, _ := g.Poly(factor.Arg(1)).Linear(loop.Index())
		across, _, _ := g.Poly(factor.Arg(1)).Linear(owner.Index())
		_, isDense := along.Int()
		_, isClose := across.Int()
		return len(along) > 0 && (along.Equal(across) || along.Equal(across.Scale(-1)) || len(g.owners) == 1 && isDense && !isClose)
	})
}

// takeWindow removes and returns the short owners that are better unrolled: those
// that slide along a long one in a stencil, and those whose cells can share a long sum.
func (g *gathering) takeWindow() (window []axis) {
	all, terms := slices.Clone(g.owners), uint64(1)
	g.owners = slices.DeleteFunc(g.owners, func(short axis) bool {
		trips := short.loop.Args[1].Bits - short.loop.Args[0].Bits
		if !isShort(short.loop) || trips == 0 || trips > shortLoop {
			return false
		}
		slides := slices.ContainsFunc(all, func(long axis) bool {
			_, left := steps(short.stride, long.stride)
			return !isShort(long.loop) && len(left) == 0
		})
		if slides && (terms*trips > maxTerms || g.hasLongSum()) || !slides && (terms*trips > shortLoop || !g.hasLongSum()) {
			return false
		}
		window, terms, g.regroups = append(window, short), terms*trips, g.regroups || !slides
		return true
	})
	return window
}

// takeLongWindows sums over each owner that slides along its neighbour, as k does
// along i in x[i+k]. Of two that move alike, the short or else the inner one is the window.
func (g *gathering) takeLongWindows() {
	for k := 0; k+1 < len(g.owners); k++ {
		window, owner := g.owners[k], g.owners[k+1]
		slide, left := steps(window.stride, owner.stride)
		if slide*slide == 1 && isLong(window.loop) && (isShort(owner.loop) || window.loop.Encloses(owner.loop.Block)) {
			window, owner = owner, window
		}
		if len(left) == 0 && !isShort(owner.loop) {
			owner.window, owner.slide = window.loop, slide
			g.owners, g.summed = slices.Replace(g.owners, k, k+2, owner), append(g.summed, window.loop)
		}
	}
}

// magnitude ranks a stride by its degree, and then by its factor.
func magnitude(stride poly.Poly) []int64 {
	leading := slices.MaxFunc(stride, func(x, y poly.Term) int { return cmp.Compare(len(x.Atoms), len(y.Atoms)) })
	return []int64{int64(len(leading.Atoms)), max(leading.Coef, -leading.Coef)}
}

// steps writes a distance as a few strides and what is left.
func steps(distance, stride poly.Poly) (n int64, left poly.Poly) {
	quotient, _ := depend.Divide(distance, stride)
	if n, _ = quotient.Constant(); n < -maxShift || n > maxShift {
		n = 0
	}
	return n, distance.Sub(stride.Scale(n))
}

func (g *gathering) unroll(t term, window []axis, distance poly.Poly) {
	if len(window) > 0 {
		loop := window[0].loop
		for k := int64(loop.Args[0].Bits); k < int64(loop.Args[1].Bits); k++ {
			t.fixed = maps.Clone(t.fixed)
			t.fixed[loop.Index()] = k
			g.unroll(t, window[1:], distance.Add(window[0].stride.Scale(k)))
		}
		return
	}
	t.shifts = make([]int64, len(g.owners))
	for k, o := range g.owners {
		if isLong(o.loop) {
			t.shifts[k], _ = steps(distance.Sub(g.remainder(distance, k)), o.stride)
			distance = distance.Sub(o.stride.Scale(t.shifts[k]))
		}
	}
	t.field = fmt.Sprint(g.arrayOf(t.update).ID, t.update.AccessType(), distance)
	g.terms = append(g.terms, t)
}

// remainder returns the bytes of a distance that are no whole step along an owner
// with a constant stride: a part of the last one's cell, or the least part of a row.
func (g *gathering) remainder(distance poly.Poly, k int) poly.Poly {
	stride, ok := g.owners[k].stride.Int()
	if !ok {
		return nil
	}
	n, _ := distance.Constant()
	size, lead := max(stride, -stride), int64(0)
	if slices.ContainsFunc(g.owners[k+1:], axis.isLong) {
		lead = size / 2
	}
	return poly.Const(((n+lead)%size+size)%size - lead)
}

// startOfCell rounds a place down to the start of its struct.
func (g *gathering) startOfCell(place poly.Poly) poly.Poly {
	for k, o := range slices.Backward(g.owners) {
		if o.isLong() {
			return place.Sub(g.remainder(place, k))
		}
	}
	return place
}

// unshift drops the shifts, if they only set one field off from another.
func (g *gathering) unshift() {
	firsts := g.fields()
	if !slices.ContainsFunc(g.terms, func(t term) bool {
		return !slices.Equal(t.shifts, firsts[slices.IndexFunc(firsts, t.sharesField)].shifts)
	}) {
		for _, t := range g.terms {
			clear(t.shifts)
		}
	}
}
