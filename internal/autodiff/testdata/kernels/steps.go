package kernels

// These have time loops, recurrences and memory that is overwritten.

import "math"

func relax(dst, src []float64, n int, square float64) {
	//weft:parallel
	for i := 1; i < n-1; i++ {
		for j := 1; j < n-1; j++ {
			dst[i*n+j] = 0.2*(src[i*n+j]+src[i*n+j-1]+src[i*n+j+1]+src[(i-1)*n+j]+src[(i+1)*n+j]) - square*src[i*n+j]*src[i*n+j+1]
		}
	}
}

//weft:kernel
//weft:grad a b
func jacobi(a, b []float64, n int) {
	for range n {
		//weft:parallel
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				b[i*n+j] = 0.25 * (a[i*n+j-1] + a[i*n+j+1] + a[(i-1)*n+j] + a[(i+1)*n+j])
			}
		}
		copy(a, b)
	}
}

//weft:kernel
//weft:grad a rate
func react(a, scratch []float64, n int, rate float64) {
	for range 2 * n {
		relax(scratch, a, n, rate)
		relax(a, scratch, n, rate)
	}
}

//weft:kernel
//weft:grad a rate
func swapped(a []float64, n int, rate float64) float64 {
	b := make([]float64, len(a))
	for range 2*n + 1 {
		relax(b, a, n, rate)
		a, b = b, a
	}
	return a[n+1] * b[n+2]
}

//weft:kernel
//weft:grad a
func seidel(a []float64, n int) {
	for change := 1.0; change > 0.01; {
		change = 0
		for i := 1; i < n; i++ {
			next := math.Sqrt(a[i-1] * a[i+1])
			change, a[i] = max(change, math.Abs(next-a[i])), next
		}
	}
}

//weft:kernel
//weft:grad x out
func newton(x, out []float64) {
	//weft:parallel
	for i, v := range x {
		r := 1.0
		for math.Abs(r*r-v) > 0.01 {
			r = (r + v/r) / 2
		}
		out[i] = r
	}
}

//weft:kernel
//weft:grad x v
func pendulum(x, v float64, n int) float64 {
	for range 20 * n {
		v -= 0.05 * math.Sin(x)
		x += 0.05 * v
	}
	return x * v
}

//weft:kernel
//weft:grad x y
func copiedScratch(x, y []float64, n int) (s float64) {
	for i := range n {
		for j := range n {
			t := make([]float64, len(x))
			copy(t, y)
			y[j+1] = math.Sin(s * t[i+j])
			s += t[j]
		}
		if x[i] > 0.85 {
			break
		}
		x, y = y, x
	}
	return s
}

//weft:kernel
//weft:grad x w
func march(x, w []float64) {
	//weft:parallel
	for i, t := range x {
		for t < 2 {
			t += 0.1 + w[0]*0.2 + w[1]*t*t
		}
		x[i] = t
	}
}

//weft:kernel
//weft:grad a b
func rowStencil(a, b [][]float64, n int) {
	for i := 1; i < n-1; i++ {
		for j := 1; j < n-1; j++ {
			b[i][j] = a[i-1][j]*a[i+1][j] + a[i][j-1]*a[i][j+1] + a[0][j]
		}
	}
}

// Rays end at different depths, and are walked back in step.
//
//weft:kernel
//weft:grad opacity seen
func rays(opacity, seen []float64, n int) {
	//weft:parallel
	for r := range n * n {
		light := 1.0
		for s := 0; s < n && light > 0.1; s++ {
			light *= opacity[s*n*n+r]
		}
		seen[r] = light
	}
}

// The tape is no longer than x, so there are no checkpoints.
//
//weft:kernel
//weft:grad x
func fading(x []float64) (sum float64) {
	light := 1.0
	for _, v := range x {
		if light < 0.05 {
			return sum * v
		}
		sum += light * v
		light *= 1 - 0.01*v
	}
	return sum
}

// The tapes of the first loop outgrow their first room, and the second loop has several segments.
//
//weft:kernel
//weft:grad x
func crawl(x []float64, n int) float64 {
	t := 0.0
	for i := range 2 {
		for k := 0; float64(k) < 2000+x[i]; k++ {
			t = math.Sin(t) + x[i+2]
		}
	}
	for t < 20 {
		t += 0.1 * math.Sqrt(t)
	}
	return t
}

// The two sweeps have ranges of their own, and one may be empty.
//
//weft:kernel
//weft:grad a b
func unevenSweeps(a, b []float64, n int) {
	advect := func(dst, src []float64, lo, hi int) {
		for i := lo; i < hi; i++ {
			dst[i] = src[i] - 0.1*src[i]*(src[i+1]-src[i-1])
		}
	}
	for range 2 * n {
		advect(b, a, 1, n*n-10)
		advect(a, b, 2, 3*n)
	}
}

// Each row is written once and then only read, so there is no tape.
//
//weft:kernel
//weft:grad history
func timeline(history []float64, n int) {
	for t := range n {
		//weft:parallel
		for i := 1; i < n-1; i++ {
			history[(t+1)*n+i] = math.Sin(history[t*n+i-1] * history[t*n+i+1])
		}
	}
}

// The state is copied for each step, not taped for each time that it is read.
//
//weft:kernel
//weft:grad w
func recurrentNet(x, w []float64, n int) float64 {
	h, next := make([]float64, n), make([]float64, n)
	for t := range n * n {
		for i := range n {
			s := x[t*n+i]
			for j, v := range h {
				s += w[i*n+j] * v
			}
			next[i] = math.Sin(s / float64(n))
		}
		copy(h, next)
	}
	return h[0]
}

//weft:kernel
//weft:grad a rate
func ownScratch(a []float64, n int, rate float64) {
	scratch := make([]float64, n*n)
	for range n {
		relax(scratch, a, n, rate)
		relax(a, scratch, n, rate)
	}
}
