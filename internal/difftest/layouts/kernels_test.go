package layouts

//go:generate go tool weft gen

import "github.com/weft-go/weft/field"

// A cell has members of several sizes, and padding.
type cell struct {
	count  int32
	mark   uint8
	weight float64
}

type point = [4]int

// A grid is a field of any rank. Coordinates past the rank are ignored.
type grid interface {
	grid1 | grid2 | grid3 | grid4
	Bounds(axis int) (lo, hi int)
	Clear()
	Release() error
	rank() int
	at(point) cell
	set(point, cell)
	update(point, func(*cell))
	active(point) bool
	activate(point)
	deactivate(point)
	push(point, cell) int
	each(visit func(point))
}

type (
	grid1 struct{ *field.Grid1[cell] }
	grid2 struct{ *field.Grid2[cell] }
	grid3 struct{ *field.Grid3[cell] }
	grid4 struct{ *field.Grid4[cell] }
)

func (grid1) rank() int                       { return 1 }
func (g grid1) at(p point) cell               { return g.At(p[0]) }
func (g grid1) set(p point, c cell)           { g.Set(p[0], c) }
func (g grid1) update(p point, f func(*cell)) { g.Update(p[0], f) }
func (g grid1) active(p point) bool           { return g.Active(p[0]) }
func (g grid1) activate(p point)              { g.Activate(p[0]) }
func (g grid1) deactivate(p point)            { g.Deactivate(p[0]) }
func (g grid1) push(_ point, c cell) int      { return g.Append(c) }

func (g grid1) each(visit func(point)) {
	//weft:parallel
	for i := range g.Cells() {
		visit(point{i})
	}
}

func (grid2) rank() int                       { return 2 }
func (g grid2) at(p point) cell               { return g.At(p[0], p[1]) }
func (g grid2) set(p point, c cell)           { g.Set(p[0], p[1], c) }
func (g grid2) update(p point, f func(*cell)) { g.Update(p[0], p[1], f) }
func (g grid2) active(p point) bool           { return g.Active(p[0], p[1]) }
func (g grid2) activate(p point)              { g.Activate(p[0], p[1]) }
func (g grid2) deactivate(p point)            { g.Deactivate(p[0], p[1]) }
func (g grid2) push(p point, c cell) int      { return g.Append(p[0], c) }

func (g grid2) each(visit func(point)) {
	//weft:parallel
	for i, j := range g.Cells() {
		visit(point{i, j})
	}
}

func (grid3) rank() int                       { return 3 }
func (g grid3) at(p point) cell               { return g.At(p[0], p[1], p[2]) }
func (g grid3) set(p point, c cell)           { g.Set(p[0], p[1], p[2], c) }
func (g grid3) update(p point, f func(*cell)) { g.Update(p[0], p[1], p[2], f) }
func (g grid3) active(p point) bool           { return g.Active(p[0], p[1], p[2]) }
func (g grid3) activate(p point)              { g.Activate(p[0], p[1], p[2]) }
func (g grid3) deactivate(p point)            { g.Deactivate(p[0], p[1], p[2]) }
func (g grid3) push(p point, c cell) int      { return g.Append(p[0], p[1], c) }

func (g grid3) each(visit func(point)) {
	//weft:parallel
	for c := range g.Cells() {
		visit(point{c[0], c[1], c[2]})
	}
}

func (grid4) rank() int                       { return 4 }
func (g grid4) at(p point) cell               { return g.At(p[0], p[1], p[2], p[3]) }
func (g grid4) set(p point, c cell)           { g.Set(p[0], p[1], p[2], p[3], c) }
func (g grid4) update(p point, f func(*cell)) { g.Update(p[0], p[1], p[2], p[3], f) }
func (g grid4) active(p point) bool           { return g.Active(p[0], p[1], p[2], p[3]) }
func (g grid4) activate(p point)              { g.Activate(p[0], p[1], p[2], p[3]) }
func (g grid4) deactivate(p point)            { g.Deactivate(p[0], p[1], p[2], p[3]) }
func (g grid4) push(p point, c cell) int      { return g.Append(p[0], p[1], p[2], c) }

func (g grid4) each(visit func(point)) {
	//weft:parallel
	for c := range g.Cells() {
		visit(c)
	}
}

// setAll takes each point at most once, as does deactivateAll.
//
//weft:kernel
func setAll[G grid](g G, points []point, cells []cell) {
	//weft:parallel
	for i, p := range points {
		g.set(p, cells[i])
	}
}

//weft:kernel
func addAll[G grid](g G, points []point, cells []cell) {
	//weft:parallel
	for i, p := range points {
		g.update(p, func(c *cell) {
			c.count += cells[i].count
			c.weight += cells[i].weight
		})
	}
}

//weft:kernel
func activateAll[G grid](g G, points []point) {
	//weft:parallel
	for _, p := range points {
		g.activate(p)
	}
}

//weft:kernel
func deactivateAll[G grid](g G, points []point) {
	//weft:parallel
	for _, p := range points {
		g.deactivate(p)
	}
}

//weft:kernel
func appendAll[G grid](g G, points []point, cells []cell, places []int) {
	//weft:parallel
	for i, p := range points {
		places[i] = g.push(p, cells[i])
	}
}

//weft:kernel
func clearAll[G grid](g G) { g.Clear() }

// prune deactivates the active cells that isDoomed picks.
//
//weft:kernel
func prune[G grid](g G) {
	g.each(func(p point) {
		if isDoomed(p) {
			g.deactivate(p)
		}
	})
}

func isDoomed(p point) bool { return p[0]&7 < 6 }

// window visits the cells within one step of p on the last three axes, each with another weight.
func window(p point, rank int, visit func(q point, weight int32)) {
	depth, height := 1+2*min(rank/3, 1), 1+2*min(rank/2, 1)
	for i := range depth {
		for j := range height {
			for k := range 3 {
				q := p
				q[max(rank-3, 0)] += i - depth/2
				q[max(rank-2, 0)] += j - height/2
				q[rank-1] += k - 1
				visit(q, int32(1+9*i+3*j+k))
			}
		}
	}
}

// hasWindow reports whether all of p's is in the field.
func hasWindow(p point, rank int, bounds func(axis int) (lo, hi int)) bool {
	inside := func(axis int) bool {
		lo, hi := bounds(axis)
		return lo < p[axis] && p[axis] < hi-1
	}
	return inside(max(rank-3, 0)) && inside(max(rank-2, 0)) && inside(rank-1)
}

func blurred(p point, rank int, at func(point) cell) (sum int32) {
	window(p, rank, func(q point, weight int32) { sum += weight * at(q).count })
	return sum
}

// spread is a stencil from one field to another. Some cells activate a neighbour.
//
//weft:kernel
func spread[G grid](to, from G) {
	from.each(func(p point) { spreadAt(p, from.rank(), from.Bounds, from.at, to.set, to.activate) })
}

func spreadAt(p point, rank int, bounds func(int) (int, int), at func(point) cell, set func(point, cell), activate func(point)) {
	if !hasWindow(p, rank, bounds) {
		return
	}
	sum := blurred(p, rank, at)
	if set(p, cell{sum, at(p).mark + 1, at(p).weight}); sum%4 == 1 {
		p[rank-1]++
		activate(p)
	}
}

//weft:kernel
func scatter[G grid](g G, points []point) {
	//weft:parallel
	for _, p := range points {
		window(p, g.rank(), func(q point, weight int32) { g.update(q, func(c *cell) { c.count += weight }) })
	}
}

//weft:kernel
func gather[G grid](sums []int32, g G, points []point) {
	for i, p := range points {
		sums[i] = blurred(p, g.rank(), g.at)
	}
}

// sweep goes from p along the last axis, up to a coordinate.
//
//weft:kernel
func sweep[G grid](to, from G, p point, end int) int32 {
	return sweepRow(p, from.rank(), end, from.at, to.set)
}

func sweepRow(p point, rank, end int, at func(point) cell, set func(point, cell)) (total int32) {
	for k := p[rank-1] + 1; k < end; k++ {
		here, behind := p, p
		here[rank-1], behind[rank-1] = k, k-1
		c := at(here)
		if total += c.count; k%7 != 0 {
			set(here, cell{c.count + at(behind).count, c.mark + 1, c.weight})
		}
	}
	return total
}

// A sighting is what a kernel sees of a cell.
type sighting struct {
	cell   cell
	active bool
}

//weft:kernel
func probe[G grid](seen []sighting, g G, points []point) {
	for i, p := range points {
		seen[i] = sighting{g.at(p), g.active(p)}
	}
}

// list writes out the active cells in the order of the loop.
//
//weft:kernel
func list[G grid](points []point, cells []cell, g G) (n int) {
	g.each(func(p point) {
		points[n], cells[n] = p, g.at(p)
		n++
	})
	return n
}

//weft:kernel
func count(g *field.Grid2[float32]) (visits int) {
	//weft:parallel
	for i, j := range g.Cells() {
		visits += 1 + int(g.At(i, j))
	}
	return visits
}
