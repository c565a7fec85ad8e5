// Package kernels has kernels whose ints are n and whose slices have n³ elements.
package kernels

import (
	"math"
	"math/cmplx"
)

//weft:kernel
//weft:grad x y
func dot(x, y []float64) (sum float64) {
	//weft:parallel
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

//weft:kernel
//weft:grad a x y
func saxpy(a float32, x, y []float32) {
	for i := range x {
		y[i] += a * x[i]
	}
}

//weft:kernel
//weft:grad x y
func functions(x, y float64) (a, b, c, d float64) {
	a = math.Exp(x) + math.Exp2(y) + math.Expm1(x*y) + math.Log(x) + math.Log2(y) + math.Log10(x+y) + math.Log1p(x)
	b = math.Sin(x)*math.Cos(y) + math.Tan(x) + math.Asin(y) + math.Acos(x) + math.Atan(x*y) + math.Atan2(x, y)
	c = math.Sinh(x) + math.Cosh(y) + math.Tanh(x) + math.Asinh(y) + math.Acosh(1+x) + math.Atanh(y) + math.Erf(x)*math.Erfc(y)
	d = math.Pow(x, y) + math.Cbrt(x) + math.Hypot(x, y) + math.Mod(7*x, y) + math.Round(x)*y + math.Max(x, y)/math.Min(x, y)
	return a, b, c, d + math.Sqrt(x)*math.Abs(x-y) + math.Floor(3*x)*y + math.Copysign(x*x, -y) + math.FMA(x, y, x)
}

//weft:kernel
//weft:grad z w
func complexes(z, w complex128) complex128 {
	return z*w + z/w + cmplx.Exp(z) + complex(cmplx.Abs(w), 0)
}

//weft:kernel
//weft:grad a b c
func gemm(a, b, c []float64, n int) {
	//weft:parallel
	for i := range n {
		for j := range n {
			var sum float64
			for p := range n {
				sum += a[i*n+p] * b[p*n+j]
			}
			c[i*n+j] = sum
		}
	}
}

//weft:kernel
//weft:grad in weights out
func convolve(in, weights, out []float64, n int) {
	//weft:parallel
	for y := range n {
		for x := range n {
			sum := -2.0
			for ky := range 3 {
				for kx := range 3 {
					sum += in[(y+ky)*(n+2)+x+kx] * weights[ky*3+kx]
				}
			}
			out[y*n+x] = max(sum, 0)
		}
	}
}

//weft:kernel
//weft:grad in out
func softmax(in, out []float64, n int) {
	//weft:parallel
	for i := range n {
		top := in[i*n]
		//weft:parallel
		for j := range n {
			top = max(top, in[i*n+j])
		}
		var sum float64
		//weft:parallel
		for j := range n {
			out[i*n+j] = math.Exp(in[i*n+j] - top)
			sum += out[i*n+j]
		}
		for j := range n {
			out[i*n+j] *= top / sum
		}
	}
}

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

type body struct {
	x, v, mass float64
	kind       int32
}

//weft:kernel
//weft:grad bodies dt
func nbody(bodies []body, n int, dt float64) {
	for range n {
		//weft:parallel
		for i := range n {
			b := &bodies[i]
			var a float64
			//weft:parallel
			for j := range n {
				dx := bodies[j].x - b.x
				a += bodies[j].mass * dx / (dx*dx + 1 + float64(bodies[j].kind))
			}
			b.v += dt * a
		}
		for i := range n {
			bodies[i].x += dt * bodies[i].v
		}
	}
}

//weft:kernel
//weft:grad x w grid
func scatter(x, w, grid []float64, at []int) {
	//weft:parallel
	for i, cell := range at {
		grid[cell] += x[i] * w[cell]
		grid[cell+1] -= x[i]
	}
}

//weft:kernel
//weft:grad x grid
func scatterProducts(x, grid []float64, at []int) {
	//weft:parallel
	for i, cell := range at {
		grid[cell] *= x[i] + 0.5
	}
}

//weft:kernel
//weft:grad x out
func scans(x, out []float64) (sum, product float64) {
	product = 1
	//weft:parallel
	for i, v := range x {
		sum += v * v
		out[i] = sum * v
	}
	//weft:parallel
	for _, v := range x {
		product *= v + 0.5
	}
	return sum, product
}

//weft:kernel
//weft:grad x out
func filter(x, out []float64) (least float64, k int) {
	least = 2
	//weft:parallel
	for _, v := range x {
		if v < least {
			least = v
		}
		if v > 0.5 {
			out[k] = v * v
			k++
		}
	}
	return least * least, k
}

type affine struct{ a, b float64 }

//weft:associative
func then(f, g affine) affine { return affine{f.a * g.a, f.b*g.a + g.b} }

//weft:kernel
//weft:grad maps
func composed(maps []affine) affine {
	total := affine{1, 0}
	//weft:parallel
	for _, m := range maps {
		total = then(total, m)
	}
	return total
}

//weft:kernel
//weft:grad x
func jumps(x []float64, n int) float64 {
	s := 1.0
rows:
	for i := range n * n {
		for j := range n {
			v := x[i*n+j]
			switch {
			case v < 0.2:
				continue
			case v < 0.3:
				continue rows
			case v > 0.85:
				s *= v
				if i > 2*n {
					return s * s
				}
				break
			default:
				s = math.Sin(s) + v
			}
			if x[j] = s; s > 1.75 && i > n {
				break rows
			}
		}
	}
	return s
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
//weft:grad a
func cholesky(a []float64, n int) {
	for i := range n {
		for j := range i + 1 {
			s := a[i*n+j]
			for k := range j {
				s -= a[i*n+k] * a[j*n+k]
			}
			if i == j {
				a[i*n+j] = math.Sqrt(s + float64(n))
			} else {
				a[i*n+j] = s / a[j*n+j]
			}
		}
	}
}

//weft:kernel
//weft:grad points means
func mixture(points, means []float64, n int) (total float64) {
	//weft:parallel
	for i := range n {
		terms, top := make([]float64, n), math.Inf(-1)
		for k := range n {
			for d := range n {
				terms[k] -= (points[i*n+d] - means[k*n+d]) * (points[i*n+d] - means[k*n+d])
			}
			top = max(top, terms[k])
		}
		var sum float64
		for _, t := range terms {
			sum += math.Exp(t - top)
		}
		total += top + math.Log(sum)
	}
	return total
}

//weft:kernel
//weft:grad rows x
func nested(rows [][]float64, x []float64) {
	for i, row := range rows {
		for j := range row {
			row[j] = row[j]*x[i] + rows[j][i]*row[j]
		}
	}
}

type model struct {
	bias             float64
	weights, scratch []float64
}

//weft:kernel
//weft:grad m
func (m *model) apply(x []float64) float64 {
	for i := range x {
		m.scratch[i] = math.Tanh(m.weights[i]*x[i] + m.bias)
	}
	m.bias *= m.scratch[0]
	return m.scratch[1] * m.bias
}

//weft:kernel
//weft:grad x
func throughFields(m *model, x []float64, n int) float64 {
	for range 3 * n {
		for i := range n {
			m.scratch[i] = math.Sin(m.scratch[i] + x[i]*m.weights[i])
		}
	}
	return m.scratch[0] * m.scratch[1]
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
//weft:grad x
func resliced(x []float64, n int) (s float64) {
	for len(x) >= n {
		window := x[:n]
		slices := [2][]float64{window, x[1:]}
		s += slices[len(x)%2][0] * window[n-1]
		copy(window[1:], window)
		x = x[n-1:]
	}
	return s
}

//weft:derivative softplusSlopes
func softplus(x, sharpness float64) float64 { return math.Log1p(math.Exp(sharpness*x)) / sharpness }

func softplusSlopes(x, sharpness float64) (dx, dsharpness float64) {
	dx = 1 / (1 + math.Exp(-sharpness*x))
	return dx, (x*dx - math.Log1p(math.Exp(sharpness*x))/sharpness) / sharpness
}

//weft:kernel
//weft:grad x k
func declared(x []float64, k float64) (s float64) {
	//weft:parallel
	for _, v := range x {
		s += softplus(v, k) * v
	}
	return s
}

//weft:kernel
//weft:grad x
func fresh(x []float64, n int) float64 {
	for range n {
		next := make([]float64, len(x)-1)
		for i := range next {
			next[i] = math.Sin(x[i] + x[i+1]*x[i])
		}
		x = next
	}
	return x[0] * x[1]
}

//weft:kernel
//weft:grad x
func appended(x []float64) (s float64) {
	var kept []float64
	for _, v := range x {
		if v > 0.4 {
			kept = append(kept, v*v)
		}
	}
	for i, v := range kept {
		s += v * kept[i/2]
	}
	return s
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

//weft:kernel
//weft:grad x y out
func conditional(x, y, out []float64, n int) {
	for i := range n {
		for j := range n - 4 {
			for k := range 2 {
				if i != j {
					out[i*n+j] += x[j+k] * y[2*i+k] * x[j+3]
				}
			}
		}
	}
}

//weft:kernel
//weft:grad m x
func productsInMemory(m *model, x []float64, at []int) {
	//weft:parallel
	for _, v := range x {
		m.bias *= v + 0.5
	}
	//weft:parallel
	for i, cell := range at {
		m.weights[cell%2] = m.weights[cell%2] * (x[i] + 0.5)
		m.scratch[cell%2] = max(m.scratch[cell%2], x[i])
	}
}

//weft:kernel
//weft:grad x out
func permuted(x, out []float64, at []int) {
	//weft:parallel
	for i := range x {
		out[(i+at[0])%len(x)] = x[i] * x[at[i]]
	}
}

//weft:kernel
//weft:grad x tops
func scatterMaxima(x, tops []float64, at []int) {
	//weft:parallel
	for i, cell := range at {
		if v := x[i] * x[i]; v > tops[cell] {
			tops[cell] = v
		}
	}
}

//weft:kernel
//weft:grad x taps out
func fir(x, taps, out []float64, n int) {
	//weft:parallel
	for i := range len(x) - n {
		var sum float64
		for k := range n {
			sum += x[i+n-1-k] * taps[k]
		}
		out[i] = math.Tanh(sum)
	}
}

//weft:kernel
//weft:grad x taps out
func stridedFilter(x, taps, out []float64, n int) {
	for i := range n * n / 2 {
		for k := range n {
			out[i] += math.Sin(x[2*i+k]*taps[k]) * x[2*i+k+1]
		}
	}
}

//weft:kernel
//weft:grad in weights out
func channels(in, weights, out []float64, n int) {
	//weft:parallel
	for o := range n / 3 {
		for y := range n - 2 {
			for x := range n - 2 {
				var sum float64
				for c := range n / 2 {
					for ky := range 3 {
						for kx := range n / 3 {
							sum += in[(c*n+y+ky)*n+x+kx] * weights[((o*n+c)*3+ky)*3+kx]
						}
					}
				}
				out[(o*n+y)*n+x] = sum
			}
		}
	}
}

//weft:kernel
//weft:grad hidden last
func network(x, hidden, last []float64, n int) (loss float64) {
	//weft:parallel
	for i := range n * n {
		h := make([]float64, n)
		for j := range n {
			var sum float64
			for p := range n {
				sum += x[i*n+p] * hidden[p*n+j]
			}
			if sum > 0.25*float64(n) {
				h[j] = sum
			}
		}
		var y float64
		for j, v := range h {
			y += v * last[j]
		}
		loss += (y - x[i]) * (y - x[i])
	}
	return loss / float64(n)
}

// The next three have sums long enough to be cut into parts, with some left over.
//
//weft:kernel
//weft:grad w
func tallSum(x, w []float64, n int) (loss float64) {
	//weft:parallel
	for i := range 13 * len(x) {
		z := 0.0
		for j := range n / 4 {
			z += x[i%len(x)] * w[j]
		}
		loss += z * z
	}
	return loss
}

//weft:kernel
//weft:grad w
func tallProduct(x, w, out []float64, n int) (loss float64) {
	for i := range 6 * len(x) {
		for j := range n / 4 {
			z := 0.0
			for p := range n / 4 {
				z += x[(i+p)%len(x)] * w[p*n+j]
			}
			loss += z * z
		}
	}
	return loss
}

//weft:kernel
//weft:grad w
func planeSums(x, w []float64, n int) (loss float64) {
	for c := range n / 4 {
		for i := range n*n*2 + 1 {
			for j := range n + 2 {
				loss += x[i+j] * w[c] * w[c]
			}
		}
	}
	return loss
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
//weft:grad in out
func edges(in, out []float64, n int) {
	for y := range n {
		for x := range n {
			left := x - 1
			if x == 0 {
				left = n - 1
			}
			sum := in[y*n+left] * in[(y+1)%n*n+x] * in[y*n+(x+n-1)%n]
			for dy := -1; dy <= 1; dy++ {
				for dx := -1; dx <= 1; dx++ {
					sum += in[min(max(y+dy, 0), n-1)*n+max(min(x+dx, n-1), 0)] * float64(dy+2*dx+4)
				}
			}
			out[y*n+x] = sum * sum
		}
	}
}

//weft:kernel
//weft:grad in weights out
func zeroPadded(in, weights, out []float64, n int) {
	for o := range n / 3 {
		for y := range n {
			for x := range n {
				var sum float64
				for dy := -1; dy <= 1; dy++ {
					for dx := -n / 4; dx <= n/4; dx++ {
						if y+dy < 0 || y+dy >= n || x+dx < 0 || x+dx >= n {
							continue
						}
						sum += in[(y+dy)*n+x+dx] * weights[(o*3+dy+1)*n+dx+n/4]
					}
				}
				out[(o*n+y)*n+x] = sum
			}
		}
	}
}

// The gather for w has cells that no term reaches, far out of range.
//
//weft:kernel
//weft:grad x w
func seldom(x, w []float64, n int) (s float64) {
	for i := range n {
		for j := range n {
			if j < 2 && x[i] > 0.3 {
				s += x[i] * w[j<<2] * w[j*n*n*n*n*n*n*n*n*n*n*min(j-1, 0)]
			}
			if x[i] > 2 {
				s += w[j+1<<30] * w[j+1<<30+1]
			}
		}
	}
	return s
}

//weft:kernel
//weft:grad x q
func triangles(x, q []float64, n int) (e float64) {
	//weft:parallel
	for i := range n {
		t := make([]float64, n)
		for j := range i {
			t[j] = math.Exp(x[i] - x[j])
			e += q[i] * q[j] / (1 + t[j])
		}
		for j := i + 1; j < n; j++ {
			for k := range n {
				e += t[j-i-1] * q[j*n+k] * q[i*n+k]
			}
		}
	}
	return e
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
//weft:grad in weights out
func stridedWindows(in, weights, out []float64, n int) {
	stride, side := n/4, n/3+1
	for y := range n / 2 {
		for x := range n / 2 {
			var sum float64
			for c := range n / 3 {
				for ky := range side {
					for kx := range side {
						sum += in[(c*(n+3)+y*stride+ky)*(n+3)+x*stride+kx] * weights[(c*side+ky)*side+kx]
					}
				}
			}
			out[y*n+x] = sum * sum
		}
	}
}

// One copy of the bodies serves all iterations, so the loop does not turn.
//
//weft:kernel
//weft:grad bodies
func kick(bodies []body, n int) {
	//weft:parallel
	for i := range n {
		var a float64
		for j := range n {
			a += math.Sin(bodies[j].x - bodies[i].x)
		}
		bodies[i].v = a
	}
}

//weft:kernel
//weft:grad x
func normalized(x []float64, n int) {
	for i := range n {
		var sum float64
		for j := range n {
			sum += x[i*n+j] * x[i*n+j]
		}
		for j := range n {
			x[i*n+j] /= sum
		}
	}
}

//weft:kernel
//weft:grad w
func rowWeights(x []float64, w [][]float64, n int) (loss float64) {
	//weft:parallel
	for i := range n * n {
		for j := range n {
			var sum float64
			for p := range n {
				sum += x[i*n+p] * w[j][p] * w[p][j]
			}
			loss += math.Tanh(sum)
		}
	}
	return loss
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

// Each member's neighbours are met in another order than its own cell.
//
//weft:kernel
//weft:grad bodies flat
func chain(bodies []body, flat []float64, n int) (energy float64) {
	//weft:parallel
	for i := range n {
		dx, dv := bodies[i].x-bodies[i+1].x, bodies[i].v-bodies[i+1].v
		energy += dx * dv * bodies[i].mass
	}
	//weft:parallel
	for i := range n {
		energy += flat[2*i] * flat[2*i+2] * flat[2*i+1]
	}
	return energy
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

//weft:kernel
//weft:grad q v out
func attention(q, v, out []float64, n int) {
	//weft:parallel
	for i := range n {
		weights := make([]float64, n)
		for j := range weights {
			weights[j] = math.Exp(q[i] * q[j])
		}
		for d := range n {
			var sum float64
			for j, w := range weights {
				sum += w * v[j*n+d]
			}
			out[i*n+d] = sum
		}
	}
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
//weft:grad x means
func nearest(x, means []float64, n int) (loss float64) {
	//weft:parallel
	for i := range n * n {
		best, at, last := 0.01, 0, x[0]
		for c := range n {
			if d := (x[i] - means[c]) * (x[i] - means[c]); d < best {
				best, at = d, c
			}
			if last <= means[c] {
				last = means[c]
			}
		}
		loss += best * means[at] * last
	}
	return loss
}

//weft:kernel
//weft:grad x w out
func quotients(x, w, out []float64, n int) {
	//weft:parallel
	for i := range n {
		for j := 1; j < n; j++ {
			out[i*n+j] = x[i/2*n+j/2] * w[j%4]
		}
	}
	//weft:parallel
	for k := range n*n + 1 {
		out[k] *= x[k/n] * w[k%n]
	}
	//weft:parallel
	for k := range n * n {
		out[k] += x[n-k/-n] * w[n*n+k/-n]
	}
}
