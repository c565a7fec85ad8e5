package gpu

// This file chooses how many points of a nest a thread takes, from the strides
// of the nest's accesses.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A tiling says what a thread does, and what its neighbours are.
type tiling struct {
	copies []int64        // the points that a thread takes along each axis
	patch  []int64        // the adjacent threads along each axis
	bins   bins           // what a group updates in its own memory first
	staged *ir.Op         // the inner loop whose loads go through shared memory
	matrix *matrixProduct // that loop, if the matrix units run it
}

func (t tiling) isPlain() bool {
	return product(t.copies) == 1 && product(t.patch) == 1 && t.bins == nil
}

// depth returns the iterations of the staged loop in one slab.
func (t tiling) depth() int64 { return stageDepth * t.matrix.packed() }

func (t tiling) String() string {
	s := "a thread for each iteration"
	if product(t.copies) > 1 {
		s = strings.ReplaceAll(strings.Trim(fmt.Sprint(t.copies), "[]"), " ", "×") + " iterations to a thread"
	}
	if t.bins != nil {
		s += ", and updates gathered in shared memory"
	}
	if t.staged != nil {
		s += ", and tiles in shared memory"
	}
	if t.matrix != nil {
		s += ", multiplied by the matrix units"
	}
	return s
}

const (
	maxJammed    = 1 << 14 // operations in all the copies of a point
	maxStream    = 1 << 10 // the same, where the copies share nothing but wide accesses
	tileSide     = 8       // of a register tile: 64 accumulators leave room for 16 warps on a multiprocessor
	largeStencil = 12      // accesses
	closeBytes   = 64      // in a stride that still shares cache lines between neighbours
)

func (n *nest) plain() tiling {
	ones := slices.Repeat([]int64{1}, len(n.loops))
	return tiling{copies: ones, patch: slices.Clone(ones)}
}

// A stride is how far an access moves when a counter goes up by one.
type stride struct {
	poly.Poly
	known bool
}

func (s stride) isZero() bool { return s.known && len(s.Poly) == 0 }

// isClose reports whether the access moves, but only by a few elements.
func (s stride) isClose() bool {
	n, constant := s.Int()
	return s.known && constant && n != 0 && max(n, -n) <= closeBytes
}

func (s stride) isScattered() bool { return !s.isClose() && !s.isZero() }

// stride returns the stride of an access within loop.
func (l *lowering) stride(access, loop *ir.Op) stride {
	coef, rest, linear := l.polys.Of(access.Args[1]).Linear(loop.Index())
	varies := func(v *ir.Value) bool { return l.follows(v, loop) }
	return stride{coef, linear && !coef.Mentions(varies) && !rest.Mentions(varies) && !varies(access.Args[0])}
}

// follows reports whether v may depend on loop's counter.
func (l *lowering) follows(v *ir.Value, loop *ir.Op) bool {
	if v == loop.Index() || !loop.Defines(v) {
		return v == loop.Index()
	}
	key := [2]*ir.Value{v, loop.Index()}
	result, known := l.following[key]
	if !known {
		follows := func(arg *ir.Value) bool { return l.follows(arg, loop) }
		if owner := v.Block().Parent; v.Def == nil {
			result = !owner.Code.IsCounted() || v != v.Block().Params[0] || slices.ContainsFunc(owner.Args[:2], follows)
		} else {
			result = v.Def.Regions != nil || slices.ContainsFunc(v.Def.Args, follows)
		}
		l.following[key] = result
	}
	return result
}

// weight says how much an access matters, against others at the same point.
func (n *nest) weight(access *ir.Op) int {
	weight := 2
	if isWrite(access) {
		weight = 3
	}
	for op := access.Parent(); op != n.inner; op = op.Parent() {
		if op.IsLoop() {
			return 32 * weight
		}
	}
	return weight
}

func (n *nest) score(accesses []*ir.Op, counts func(*ir.Op) bool) (total int) {
	for _, access := range accesses {
		if counts(access) {
			total += n.weight(access)
		}
	}
	return total
}

// orderAxes puts first the axis along which a warp touches the fewest cache
// lines, and then the others from the inside out.
func (n *nest) orderAxes() []int {
	accesses, order := n.inner.Find(isAccess), make([]int, len(n.loops))
	scores := make([]int, len(n.loops))
	for a, loop := range n.loops {
		order[len(order)-1-a] = a
		if len(n.loops) > 1 {
			scores[a] = n.score(accesses, func(op *ir.Op) bool { return n.stride(op, loop).isClose() }) -
				n.score(accesses, func(op *ir.Op) bool { return n.stride(op, loop).isScattered() })
		}
	}
	best := slices.MaxFunc(order, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	return append([]int{best}, slices.DeleteFunc(order, func(a int) bool { return a == best })...)
}

// bestAxis returns the one of the axes along which the most accesses count, if any do.
func (n *nest) bestAxis(axes []int, accesses []*ir.Op, counts func(*ir.Op, stride) bool) (axis int, ok bool) {
	best := 0
	for _, a := range axes {
		if s := n.score(accesses, func(op *ir.Op) bool { return counts(op, n.stride(op, n.loops[a])) }); s > best {
			axis, best = a, s
		}
	}
	return axis, best > 0
}

func (n *nest) chooseTiling() tiling {
	t := n.plain()
	t.bins = n.chooseBins()
	if len(n.loops) > 1 && !mayFault(n.inner) && n.inner.Contains(isUnpredictable) {
		// Points that are near in both directions are the likeliest to take as long.
		t.patch[n.order[0]], t.patch[n.order[1]] = 8, warpSize/8
		return t
	}
	// Strips would be out of order, which decides between faults.
	if n.inner.Lanes != 1 && jammable(n.inner.Body()) && n.findBursts() == nil && (len(n.loops) == 1 || !mayFault(n.inner)) {
		accesses := n.inner.Find(isUsualAccess)
		if n.inner.HasLoop() {
			n.tileContraction(&t, accesses)
		} else if !n.tileTransposition(&t, accesses) && !n.tileStencil(&t, accesses) {
			n.tileStream(&t, accesses)
		}
		for product(t.copies) > 1 && product(t.copies)*int64(n.inner.Size()) > maxJammed {
			t.copies[slices.Index(t.copies, slices.Max(t.copies))] /= 2
			t.staged, t.matrix = nil, nil
		}
	}
	return t
}

// isUnpredictable reports whether op is a loop that ends when its data say so.
func isUnpredictable(op *ir.Op) bool {
	return op.Code == ir.Loop || op.Code == ir.For && op.Effects()&ir.Jumps != 0
}

// perWideAccess returns how many of the smallest elements fill a wide access.
func perWideAccess(accesses []*ir.Op) int64 {
	smallest := wideBytes
	for _, op := range accesses {
		smallest = min(smallest, op.AccessType().Size())
	}
	return int64(wideBytes / smallest)
}

// tileStream gives a thread enough adjacent elements for wide accesses.
func (n *nest) tileStream(t *tiling, accesses []*ir.Op) {
	x := n.order[0]
	dense := slices.DeleteFunc(slices.Clone(accesses), func(op *ir.Op) bool { return op.Code == ir.Update || !n.isDense(op) })
	for t.copies[x] = perWideAccess(dense); t.copies[x] > 1 && t.copies[x]*int64(n.inner.Size()) > maxStream; {
		t.copies[x] /= 2
	}
}

// isDense reports whether adjacent threads access adjacent elements.
func (n *nest) isDense(access *ir.Op) bool {
	s := n.stride(access, n.loops[n.order[0]])
	bytes, _ := s.Int()
	return s.isClose() && bytes == int64(access.AccessType().Size())
}

// tileStencil lets a thread slide across rows that its loads have in common.
func (n *nest) tileStencil(t *tiling, accesses []*ir.Op) bool {
	if len(accesses) > largeStencil && perWideAccess(accesses) <= wideBytes/4 && !slices.ContainsFunc(accesses, n.isDense) {
		return false // the members of structs fill the registers as it is
	}
	y, ok := n.stencilAxis(n.order[1:], accesses)
	if ok {
		t.copies[y] = min(2*perWideAccess(accesses), tileSide)
	}
	// A large stencil has stages in it, whose work neighbours in a row share too.
	// Small elements need those neighbours to fill a word.
	if x, slides := n.stencilAxis(n.order[:1], accesses); slides && (len(accesses) > largeStencil || perWideAccess(accesses) > wideBytes/4) {
		t.copies[x], ok = min(perWideAccess(accesses), tileSide), true
	}
	return ok
}

// stencilAxis returns the one of the axes along which neighbours share the most loads, if any do.
func (n *nest) stencilAxis(axes []int, accesses []*ir.Op) (axis int, ok bool) {
	type place struct {
		base   *ir.Value
		offset string
	}
	loaded := map[place]bool{}
	for _, op := range accesses {
		loaded[place{op.Args[0], n.polys.Of(op.Args[1]).String()}] = op.Code == ir.Load
	}
	return n.bestAxis(axes, accesses, func(op *ir.Op, s stride) bool {
		offset := n.polys.Of(op.Args[1])
		for steps := 0; s.known && !s.isZero() && steps < tileSide/2; steps++ {
			if offset = offset.Add(s.Poly); loaded[place{op.Args[0], offset.String()}] {
				return true
			}
		}
		return false
	})
}

// tileTransposition serves accesses that are dense along different axes: a
// thread takes a square with wide rows and columns, and a warp a patch of squares.
func (n *nest) tileTransposition(t *tiling, accesses []*ir.Op) bool {
	x := n.order[0]
	y, ok := n.bestAxis(n.order[1:], accesses, func(op *ir.Op, s stride) bool {
		across := n.stride(op, n.loops[x])
		return s.isClose() && across.known && across.isScattered()
	})
	if ok {
		side := min(perWideAccess(accesses), tileSide)
		t.copies[x], t.copies[y], t.patch[x], t.patch[y] = side, side, 4, groupSize/4
	}
	return ok
}

// tileContraction makes a register tile, if an inner loop loads some values
// that are the same along one axis and others that are the same along a second.
func (n *nest) tileContraction(t *tiling, accesses []*ir.Op) {
	for _, loop := range n.inner.Find((*ir.Op).IsLoop) {
		if loop.Code != ir.For || n.hasOwnBounds(loop) || loop.Effects()&ir.Jumps != 0 ||
			loop.Parent() != n.inner && loop.Parent().Code != ir.For {
			return
		}
	}
	loads := slices.DeleteFunc(accesses, func(op *ir.Op) bool { return op.Code != ir.Load || enclosing(op, ir.For) == n.inner })
	x, same := n.order[0], func(_ *ir.Op, s stride) bool { return s.isZero() }
	moving := func(axis int) []*ir.Op {
		return slices.DeleteFunc(slices.Clone(loads), func(op *ir.Op) bool { return n.stride(op, n.loops[axis]).isZero() })
	}
	y, ok := n.bestAxis(n.order[1:], moving(x), same)
	if !ok {
		if slices.ContainsFunc(loads, func(op *ir.Op) bool { // a filter, whose window slides along x
			return n.stride(op, n.loops[x]).isClose() && n.stride(op, enclosing(op, ir.For)).isClose()
		}) {
			t.copies[x] = min(perWideAccess(loads), tileSide/2)
		}
		return
	}
	t.copies[y] = tileSide
	// An axis along which the first loads also slide is the best second one.
	others := slices.DeleteFunc(slices.Clone(n.order[1:]), func(a int) bool { return a == y })
	if z, ok := n.stencilAxis(others, moving(x)); ok {
		t.copies[z] = tileSide
		n.order = append([]int{x, y}, others...) // so those loads are still in the cache
	} else if _, ok := n.bestAxis([]int{x}, moving(y), same); ok {
		t.copies[x], t.patch[x], t.patch[y] = tileSide, patchSide, patchSide
		if t.staged = n.stageable(x, y); t.staged != nil {
			t.matrix = n.findMatrixProduct(t.staged)
		}
	}
}
