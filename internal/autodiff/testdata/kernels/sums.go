package kernels

// These have products, filters and other nests of sums.

import "math"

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
