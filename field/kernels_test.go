package field_test

//go:generate go tool weft gen

import "github.com/weft-go/weft/field"

type (
	plane = field.Grid2[float32]
	bins  = field.Grid2[bin]
	lists = field.Grid2[int32]
)

type bin struct {
	count int32
	most  uint8
	sum   [2]int64
}

func isInside(g *plane, i, j, margin int) bool {
	top, bottom := g.Bounds(0)
	left, right := g.Bounds(1)
	return top+margin <= i && i < bottom-margin && left+margin <= j && j < right-margin
}

//weft:kernel
func plant(g *plane, points [][2]int) {
	for n, p := range points {
		g.Set(p[0], p[1], float32(n+1))
	}
}

func blurInto(out, in *plane) {
	//weft:parallel
	for i, j := range in.Cells() {
		if !isInside(in, i, j, 1) {
			continue
		}
		var sum float32
		for di := -1; di <= 1; di++ {
			for dj := -1; dj <= 1; dj++ {
				sum += in.At(i+di, j+dj)
			}
		}
		out.Set(i, j, sum/8)
	}
}

//weft:kernel
func blur(out, in *plane) { blurInto(out, in) }

//weft:kernel
func relax(a, b *plane, steps int) {
	for range steps {
		blurInto(b, a)
		a, b = b, a
	}
}

//weft:kernel
func dilate(g *plane) {
	//weft:parallel
	for i, j := range g.Cells() {
		if g.At(i, j) != 0 && isInside(g, i, j, 2) {
			for di := -2; di <= 2; di++ {
				g.Activate(i+di, j-di)
				g.Activate(i+di, j)
			}
		}
	}
}

// wander goes where the cells that it has written send it.
//
//weft:kernel
func wander(g *plane, steps int) (i, j int) {
	top, bottom := g.Bounds(0)
	left, right := g.Bounds(1)
	for range steps {
		v := g.At(top+i, left+j) + 1
		g.Set(top+i, left+j, v)
		i, j = (i+int(v)*5)%(bottom-top), (j+i+3)%(right-left)
	}
	return i, j
}

//weft:kernel
func prune(g *plane, least float32) {
	//weft:parallel
	for i, j := range g.Cells() {
		if g.At(i, j) < least {
			g.Deactivate(i, j)
		}
	}
}

//weft:kernel
func toggle(g *plane, points [][2]int) (off int) {
	for _, p := range points {
		if g.Active(p[0], p[1]) {
			g.Deactivate(p[0], p[1])
			off++
		} else {
			g.Set(p[0], p[1], 7)
		}
	}
	return off
}

//weft:kernel
func gather(g *plane, found [][2]int) (n int, total float32) {
	//weft:parallel
	for i, j := range g.Cells() {
		if v := g.At(i, j); v > 0 {
			found[n] = [2]int{i, j}
			n++
			total = max(total, v)
		}
	}
	return n, total
}

//weft:kernel
func firstAbove(g *plane, limit float32) (i, j int, ok bool) {
	for i, j := range g.Cells() {
		if g.At(i, j) > limit {
			return i, j, true
		}
	}
	return 0, 0, false
}

// pairs visits a field within a visit to it, and changes it there.
//
//weft:kernel
func pairs(g *plane) (n int) {
	for i, j := range g.Cells() {
		if g.At(i, j) == 1 {
			for k, l := range g.Cells() {
				if g.At(k, l) == 2 {
					g.Set(i, l, -1)
					g.Set(k, j, -2)
				}
				n++
			}
		}
		n += i
	}
	return n
}

//weft:kernel
func fill(g *plane, rows int) {
	top, _ := g.Bounds(0)
	left, right := g.Bounds(1)
	for i := top; i < top+rows; i++ {
		for j := left; j < right; j++ {
			g.Update(i, j, func(v *float32) { *v = 2**v + float32(j) })
		}
	}
}

type tally struct {
	bins   *bins
	points [][2]int
}

//weft:kernel
func (t *tally) count(shift int) {
	t.bins.Clear()
	//weft:parallel
	for n := range t.points {
		t.points[n][1] -= shift
		p := t.points[n]
		for di := range 2 {
			t.bins.Update(p[0]-di, p[1], func(b *bin) {
				b.count++
				b.sum[1] += int64(n)
			})
		}
	}
	//weft:parallel
	for i, j := range t.bins.Cells() {
		t.bins.Update(i, j, func(b *bin) { b.most = uint8(3 * b.count) })
	}
}

//weft:kernel
func deal(l *lists, owners []int32) {
	//weft:parallel
	for n, owner := range owners {
		if at := l.Append(int(owner), int32(n)); owner%2 == 0 {
			l.Append(int(owner)/2, int32(at))
		}
	}
}

//weft:kernel
func halve(l *lists) (left int) {
	_, n := l.Bounds(0)
	//weft:parallel
	for i := range n {
		l.Deactivate(i, l.Len(i)/2)
	}
	//weft:parallel
	for i, k := range l.Cells() {
		left += int(l.At(i, k))
	}
	return left
}

//weft:kernel
//weft:grad u v mass
func energy(u, v *plane, points [][2]int, mass []float32) (total float32) {
	v.Clear()
	//weft:parallel
	for n, p := range points {
		u.Update(p[0], p[1], func(c *float32) { *c += mass[n] })
	}
	//weft:parallel
	for i, j := range u.Cells() {
		if isInside(u, i, j, 1) {
			v.Set(i, j, u.At(i, j)*(u.At(i, j)+u.At(i-1, j)+u.At(i, j+1)))
		}
	}
	u.Deactivate(points[0][0], points[0][1])
	//weft:parallel
	for i, j := range v.Cells() {
		total += v.At(i, j) * (1 + u.At(i, j))
	}
	return total
}

var potential *plane

// march is cubic in what a holds, and swaps fields whose cells are not all active.
//
//weft:kernel
//weft:grad a b
func march(a, b *plane, steps int) (total float32) {
	for range steps {
		b.Clear()
		//weft:parallel
		for i := range 9 {
			for j := range 11 {
				b.Set(i, j, a.At(i-1, j)+a.At(i, j+1)*potential.At(i, j))
			}
		}
		a, b = b, a
	}
	//weft:parallel
	for i, j := range a.Cells() {
		total += a.At(i, j) * a.At(i, j) * a.At(i, j)
	}
	return total
}

// sift leaves blocks all zero, some of them after a write and some after a deactivation.
//
//weft:kernel
func sift(g *plane, order *field.Grid1[[2]int]) {
	//weft:parallel
	for i, j := range g.Cells() {
		if v := g.At(i, j); v > 15 || (i*7+j*j)%5 < 2 {
			g.Set(i, j, max(v-15, 0))
		} else {
			g.Deactivate(i, j)
		}
	}
	//weft:parallel
	for i, j := range g.Cells() {
		if j%3 == 0 {
			order.Append([2]int{i, j})
		}
	}
}

type totals struct {
	all  float32
	rest *plane
}

// addUp sums in a variable, in a struct and in a field, with rounding.
//
//weft:kernel
func (t *totals) addUp(g *plane) (sum float32) {
	//weft:parallel
	for i, j := range g.Cells() {
		sum += g.At(i, j) / 7
	}
	//weft:parallel
	for i, j := range g.Cells() {
		t.all += g.At(i, max(j-1, 0)) / 7
	}
	//weft:parallel
	for i, j := range g.Cells() {
		t.rest.Update(0, 0, func(v *float32) { *v += g.At(i, j) / 7 })
	}
	return sum
}

// addRows sums with rounding, in an order that its loops fix.
//
//weft:kernel
func addRows(g *plane) (sum float32) {
	//weft:parallel
	for i := -8; i < 40; i++ {
		//weft:parallel
		for j := range 80 {
			sum += g.At(i, j) / 7
		}
	}
	return sum
}

// smear goes along parts of rows and of a column, which start and end within blocks.
//
//weft:kernel
func smear(out, in *plane, from, to, shift int) (order float32, moved int) {
	for i := -3; i < 20; i++ {
		for j := from; j < to; j++ {
			if 1 <= j+shift && j+shift < 79 && (i+j)%5 != 0 {
				out.Set(i, j+shift, in.At(i, j+shift-1)+2*in.At(i+1, j+shift+1)+float32(j%7))
			}
		}
	}
	for i := from; i < min(to, 40); i++ {
		if i >= -8 {
			if order = order/2 + out.At(i, 9); !in.Active(i, 70) {
				continue
			}
			out.Update(i, 9, func(v *float32) { *v += out.At(max(i-1, -8), 9) })
			moved++
		}
	}
	return order, moved
}

//weft:kernel
func unroll(to []float32, g *plane, row, first int) {
	for k := range to {
		to[k] = g.At(row, first+k)
	}
}
