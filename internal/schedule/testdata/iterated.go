// Package iterated has stencils that are applied again and again, and dynamic programs.
package iterated

// heat1d has one dimension.
//
// want: b.time_tile(loop, 16, 512)
//
//test:inputs a[n]; b[n]; n < 1200; sizes(steps); steps < 20
//weft:kernel
func heat1d(a, b []float64, n, steps int) {
	for range steps {
		for i := 1; i < n-1; i++ {
			b[i] = 0.33333 * (a[i-1] + a[i] + a[i+1])
		}
		for i := 1; i < n-1; i++ {
			a[i] = 0.33333 * (b[i-1] + b[i] + b[i+1])
		}
	}
}

// heat3d swaps its arrays.
//
// want: b.time_tile(loop, 4, 4, 24)
//
//test:inputs a[n*n*n]; b[n*n*n]; n < 24; sizes(steps); steps < 8
//weft:kernel
func heat3d(a, b []float64, n, steps int) {
	for range steps {
		for z := 1; z < n-1; z++ {
			for y := 1; y < n-1; y++ {
				for x := 1; x < n-1; x++ {
					i := (z*n+y)*n + x
					b[i] = 0.25*a[i] + 0.125*(a[i-1]+a[i+1]+a[i-n]+a[i+n]+a[i-n*n]+a[i+n*n])
				}
			}
		}
		a, b = b, a
	}
}

// diffuse copies back from a temporary, and reaches two rows away.
//
// want: next.time_tile(loop, 10, 4)
//
//test:inputs a[w*h]; sizes(steps); steps < 12
//weft:kernel
func diffuse(a []float32, w, h, steps int) {
	next := make([]float32, w*h)
	for range steps {
		for y := 2; y < h-2; y++ {
			for x := 2; x < w-2; x++ {
				i := y*w + x
				next[i] = 0.2 * (a[i] + a[i-2] + a[i+2] + a[i-2*w] + a[i+2*w])
			}
		}
		for y := 2; y < h-2; y++ {
			for x := 2; x < w-2; x++ {
				a[y*w+x] = next[y*w+x]
			}
		}
	}
}

// fdtd has sweeps with different bounds, one of them over just a row.
//
// want: ey[1].time_tile(t, 5, 4)
//
//test:inputs ex[w*h]; ey[w*h]; hz[w*h]; source[steps]; sizes(steps); steps < 12
//weft:kernel
func fdtd(ex, ey, hz, source []float64, w, h int) {
	for t := range source {
		for x := range w {
			ey[x] = source[t]
		}
		for y := 1; y < h; y++ {
			for x := range w {
				ey[y*w+x] -= 0.5 * (hz[y*w+x] - hz[(y-1)*w+x])
			}
		}
		for y := range h {
			for x := 1; x < w; x++ {
				ex[y*w+x] -= 0.5 * (hz[y*w+x] - hz[y*w+x-1])
			}
		}
		for y := range h - 1 {
			for x := range w - 1 {
				i := y*w + x
				hz[i] -= 0.7 * (ex[i+1] - ex[i] + ey[i+w] - ey[i])
			}
		}
	}
}

// seidel works in place.
//
// want: a.wavefront(y, x, 24, 256, 1)
//
//test:inputs a[n*n]; n < 90; sizes(steps); steps < 4
//weft:kernel
func seidel(a []float64, n, steps int) {
	for range steps {
		for y := 1; y < n-1; y++ {
			for x := 1; x < n-1; x++ {
				i := y*n + x
				a[i] = (a[i-n-1] + a[i-n] + a[i-n+1] + a[i-1] + a[i] + a[i+1] + a[i+n-1] + a[i+n] + a[i+n+1]) / 9
			}
		}
	}
}

// distance fills the table of an edit distance.
//
// want: d[3].fission(i).wavefront(i, j, 24, 256)
//
//test:inputs a[m] < 3; b[n] < 3; d[(m+1)*(n+1)]
//weft:kernel
func distance(a, b []uint8, d []int32) int32 {
	w := len(b) + 1
	for j := range w {
		d[j] = int32(j)
	}
	for i := 1; i <= len(a); i++ {
		d[i*w] = int32(i)
		for j := 1; j <= len(b); j++ {
			cost := int32(1)
			if a[i-1] == b[j-1] {
				cost = 0
			}
			d[i*w+j] = min(d[(i-1)*w+j]+1, d[i*w+j-1]+1, d[(i-1)*w+j-1]+cost)
		}
	}
	return d[len(a)*w+len(b)]
}

// biquad needs what it stored one and two iterations before.
//
// want:
//
//test:inputs x[n]; y[n]
//weft:kernel
func biquad(x, y []int32) {
	for i := 2; i < len(y); i++ {
		y[i] = x[i] + 3*y[i-1] + x[i-1] - y[i-2] + 7
	}
}

// life wraps around at the edges.
//
// want: out[1].peel(x)
//
//test:inputs in[w*h] < 2; out[w*h]
//weft:kernel
func life(in, out []uint8, w, h int) {
	for y := range h {
		for x := range w {
			var n uint8
			for dy := -1; dy <= 1; dy++ {
				for dx := -1; dx <= 1; dx++ {
					n += in[(y+dy+h)%h*w+(x+dx+w)%w]
				}
			}
			out[y*w+x] = 0
			if n == 3 || n == 4 && in[y*w+x] == 1 {
				out[y*w+x] = 1
			}
		}
	}
}

// fresh makes a temporary in every step. Once the steps share it, the last sweep
// must be done with it before the next step's first, which needs a steeper tile.
//
// want: old.time_tile(loop, 21, 1024)
//
//test:inputs a[n]; b[n]; n < 1200; sizes(steps); steps < 9
//weft:kernel
func fresh(a, b []int32, n, steps int) {
	for range steps {
		old := make([]int32, n)
		for i := range n {
			old[i] = a[i]
		}
		for i := range n {
			a[i] = 3*a[i] + b[i]
		}
		for i := 2; i < n-2; i++ {
			b[i] = old[i-2] - 5*old[i+2]
		}
	}
}

// copyBack ends each step with a copy of whole slices.
//
// want: a.unflatten(loop_2, b, i); b.time_tile(loop, 10, 4)
//
//test:inputs a[n*n+3]; b[n*n+1]; n < 60; sizes(steps); steps < 9
//weft:kernel
func copyBack(a, b []float64, n, steps int) {
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				b[i*n+j] = 0.25 * (a[i*n+j-1] + a[i*n+j+1] + a[i*n+n+j] + a[i*n-n+j])
			}
		}
		copy(a, b)
	}
}
