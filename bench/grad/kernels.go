package main

import "math"

//go:generate go run github.com/weft-go/weft/cmd/weft gen

func exp(x float32) float32  { return float32(math.Exp(float64(x))) }
func log(x float32) float32  { return float32(math.Log(float64(x))) }
func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
func abs(x float32) float32  { return float32(math.Abs(float64(x))) }

// dot returns the inner product of x and y.
//
//weft:kernel
//weft:grad x y
func dot(x, y []float32) float32 {
	var sum float32
	//weft:parallel
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// gemm sets the m by n matrix c to the product of a (m by k) and b (k by n).
//
//weft:kernel
//weft:grad a b c
func gemm(a, b, c []float32, m, n, k int) {
	//weft:parallel
	for i := range m {
		for j := range n {
			var sum float32
			for p := range k {
				sum += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = sum
		}
	}
}

// conv2d is a 3x3 convolution layer with bias and ReLU. in is [cin][h+2][w+2],
// weights is [cout][cin][3][3] and out is [cout][h][w].
//
//weft:kernel
//weft:grad in weights bias out
func conv2d(in, weights, bias, out []float32, cin, cout, w, h int) {
	//weft:parallel
	for o := range cout {
		for y := range h {
			for x := range w {
				sum := bias[o]
				for c := range cin {
					for ky := range 3 {
						for kx := range 3 {
							sum += in[(c*(h+2)+y+ky)*(w+2)+x+kx] * weights[((o*cin+c)*3+ky)*3+kx]
						}
					}
				}
				out[(o*h+y)*w+x] = max(sum, 0)
			}
		}
	}
}

// softmax normalises each row of in into out.
//
//weft:kernel
//weft:grad in out
func softmax(in, out []float32, rows, cols int) {
	//weft:parallel
	for i := range rows {
		top := in[i*cols]
		//weft:parallel
		for j := range cols {
			top = max(top, in[i*cols+j])
		}
		var sum float32
		//weft:parallel
		for j := range cols {
			e := exp(in[i*cols+j] - top)
			out[i*cols+j] = e
			sum += e
		}
		scale := 1 / sum
		for j := range cols {
			out[i*cols+j] *= scale
		}
	}
}

// relax sets each interior point of dst to the five-point mean of src.
func relax(dst, src []float32, n int) {
	//weft:parallel
	for i := 1; i < n-1; i++ {
		for j := 1; j < n-1; j++ {
			dst[i*n+j] = 0.2 * (src[i*n+j] + src[i*n+j-1] + src[i*n+j+1] + src[(i-1)*n+j] + src[(i+1)*n+j])
		}
	}
}

// jacobi2d relaxes the n by n grid a into b and back, steps times.
//
//weft:kernel
//weft:grad a b
func jacobi2d(a, b []float32, n, steps int) {
	for range steps {
		relax(b, a, n)
		relax(a, b, n)
	}
}

type body struct {
	x, y, z    float32
	vx, vy, vz float32
	mass       float32
}

// nbody advances the bodies by one time step under softened gravity.
//
//weft:kernel
//weft:grad bodies
func nbody(bodies []body, dt float32) {
	const softening = 0.01
	//weft:parallel
	for i := range bodies {
		b := &bodies[i]
		var ax, ay, az float32
		//weft:parallel
		for j := range bodies {
			o := &bodies[j]
			dx, dy, dz := o.x-b.x, o.y-b.y, o.z-b.z
			d2 := dx*dx + dy*dy + dz*dz + softening
			f := o.mass / (d2 * sqrt(d2))
			ax += f * dx
			ay += f * dy
			az += f * dz
		}
		b.vx += dt * ax
		b.vy += dt * ay
		b.vz += dt * az
	}
	for i := range bodies {
		b := &bodies[i]
		b.x += dt * b.vx
		b.y += dt * b.vy
		b.z += dt * b.vz
	}
}

// normalCDF is formula 26.2.17 of Abramowitz and Stegun.
func normalCDF(d float32) float32 {
	k := 1 / (1 + 0.2316419*abs(d))
	poly := k * (0.31938153 + k*(-0.356563782+k*(1.781477937+k*(-1.821255978+k*1.330274429))))
	tail := 0.39894228 * exp(-0.5*d*d) * poly
	if d > 0 {
		return 1 - tail
	}
	return tail
}

// blackscholes prices European call and put options.
//
//weft:kernel
//weft:grad spot strike years call put
func blackscholes(spot, strike, years, call, put []float32, rate, vol float32) {
	//weft:parallel
	for i := range spot {
		s, t := spot[i], years[i]
		spread := vol * sqrt(t)
		d1 := (log(s/strike[i]) + (rate+0.5*vol*vol)*t) / spread
		n1, n2 := normalCDF(d1), normalCDF(d1-spread)
		discounted := strike[i] * exp(-rate*t)
		call[i] = s*n1 - discounted*n2
		put[i] = discounted*(1-n2) - s*(1-n1)
	}
}

// mixture returns the log-likelihood of n points under k Gaussians with diagonal covariances.
//
//weft:kernel
//weft:grad weights means scales
func mixture(points, weights, means, scales []float32, n, k, dims int) float32 {
	var total float32
	//weft:parallel
	for i := range n {
		terms := make([]float32, k)
		for c := range k {
			term := weights[c]
			for d := range dims {
				z := (points[i*dims+d] - means[c*dims+d]) * scales[c*dims+d]
				term -= 0.5 * z * z
			}
			terms[c] = term
		}
		top := terms[0]
		for _, term := range terms {
			top = max(top, term)
		}
		var sum float32
		for _, term := range terms {
			sum += exp(term - top)
		}
		total += top + log(sum)
	}
	return total
}
