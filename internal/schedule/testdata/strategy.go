// Package p holds a kernel for each thing that the strategy does or leaves.
package p

// want: c.split(i, 1024).split(j, 16).interchange(i1, j0).vectorize(j1, 16).segment(i1, p, 4096).cache(b, p0).unroll(i1, 6).coalesce(i0, j0)
//
//weft:kernel
//test:inputs a[m*k]; b[k*n]; c[m*n]; m < 20; n < 70; k < 9
func product(a, b, c []float32, m, n, k int) {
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

// want: c[2].interchange(k, j).fission(i).split(i, 1024).split(j, 8).interchange(i1, j0).vectorize(j1, 8).cache(b, j0).unroll(i1, 6).coalesce(i0, j0); c[1].coalesce(i, j)
//
//weft:kernel
//test:inputs a[n*n]; b[n*n]; c[n*n]; n < 40
func productInMemory(a, b, c []float64, n int, alpha, beta float64) {
	for i := 0; i < n; i++ {
		for j := 0; j < n; j++ {
			c[i*n+j] *= beta
		}
		for k := 0; k < n; k++ {
			for j := 0; j < n; j++ {
				c[i*n+j] += alpha * a[i*n+k] * b[k*n+j]
			}
		}
	}
}

// want: c.split(i, 1024).split(j, 16).interchange(i1, j0).vectorize(j1, 16).segment(i1, k, 4096).cache(b, k0).unroll(i1, 6).coalesce(i0, j0); b_cache.tile(k1, j1, 8, 1024).vectorize(j11, 8).unroll(k11, 8)
//
//weft:kernel
//test:inputs a[n*n]; b[n*n]; c[n*n]; n < 40
func productWithTranspose(a, b, c []float32, n int) {
	for i := range n {
		for j := range n {
			var s float32
			for k := range n {
				s += a[i*n+k] * b[j*n+k]
			}
			c[i*n+j] = s
		}
	}
}

// want: c.split(i, 1024).split(j, 16).interchange(i1, j0).vectorize(k, 32).cache(b, j0).unroll(i1, 3).coalesce(i0, j0); b_cache.tile(j1, k, 8, 1024).vectorize(k1, 8).unroll(j11, 8)
//
//weft:kernel
//test:inputs a[n*n]; b[n*n]; c[n*n]; n < 40
func productOfReductions(a, b, c []float32, n int) {
	for i := range n {
		for j := range n {
			var s float32
			//weft:parallel
			for k := range n {
				s += a[i*n+k] * b[k*n+j]
			}
			c[i*n+j] = s
		}
	}
}

// want: c.split(i, 1024).split(j, 16).interchange(i1, j0).vectorize(j1, 16).segment(i1, k, 4096).cache(b, k0).unroll(i1, 6).coalesce(i0, j0)
//
//weft:kernel
//test:inputs a[n*n]; b[n*n]; c[n*n]; n < 40
func integerProduct(a, b []int16, c []int32, n int) {
	for i := range n {
		for j := range n {
			var s int32
			for k := range n {
				s += int32(a[i*n+k]) * int32(b[k*n+j])
			}
			c[i*n+j] = s
		}
	}
}

// want: out.interchange(o, y).split(x, 16).interchange(o, x0).vectorize(x1, 16).unroll(o, 6)
//
//weft:kernel
//test:inputs in[cin*(h+2)*(w+2)]; weights[cout*cin*9]; bias[cout]; out[cout*h*w]; cin < 3; cout < 11; h < 3; w < 40
func convolution(in, weights, bias, out []float32, cin, cout, w, h int) {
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

// want: c[2].interchange(k, j).fission(i).split(j, 8).interchange(i, j0).vectorize(j1, 8).cache(a, j0).unroll(i, 6); a_cache.tile(k, j1, 4, 1024).vectorize(j11, 4).unroll(k1, 4)
//
//weft:kernel
//test:inputs a[n*n]; c[n*n]; n < 40
func triangularResult(a, c []float64, n int, alpha, beta float64) {
	for i := range n {
		for j := 0; j <= i; j++ {
			c[i*n+j] *= beta
		}
		for k := range n {
			for j := 0; j <= i; j++ {
				c[i*n+j] += alpha * a[i*n+k] * a[j*n+k]
			}
		}
	}
}

// want: b[1].split(j, 16).interchange(i, j0).vectorize(j1, 16)
//
//weft:kernel
//test:inputs a[n*n]; b[n*n]; n < 40
func triangularSum(a, b []float64, n int, alpha float64) {
	for i := range n {
		for j := range n {
			for k := i + 1; k < n; k++ {
				b[i*n+j] += a[k*n+i] * b[k*n+j]
			}
			b[i*n+j] *= 0.1 * alpha
		}
	}
}

// want: out.tile(i, j, 1024, 8).interchange(i1, j1).vectorize(i1, 8).unroll(j1, 8).coalesce(i0, j0)
//
//weft:kernel
//test:inputs in[rows*cols]; out[rows*cols]; rows < 70; cols < 70
func transpose(in, out []float32, rows, cols int) {
	//weft:parallel
	for i := range rows {
		for j := range cols {
			out[j*rows+i] = in[i*cols+j]
		}
	}
}

// want: y.vectorize(i, 8).unroll(j, 4)
//
//weft:kernel
//test:inputs a[n*n]; x[n]; y[n]; n < 70
func rowSums(a, x, y []float64, n int) {
	for i := range n {
		var s float64
		for j := range n {
			s += a[i*n+j] * x[j]
		}
		y[i] = s
	}
}

// want: y.split(j, 256).interchange(i, j0).unroll(i, 4)
//
//weft:kernel
//test:inputs a[n*n]; x[n]; y[n]; n < 70
func addRows(a, x, y []float64, n int) {
	for i := range n {
		for j := range n {
			y[j] += a[i*n+j] * x[i]
		}
	}
}

// want:
//
//weft:kernel
//test:inputs a[n*n]; x[n]; y[n]; n < 70
func columnSums(a, x, y []float64, n int) {
	for j := range n {
		var s float64
		for i := range n {
			s += a[i*n+j] * x[i]
		}
		y[j] = s
	}
}

// want: y.interchange(j, i).coalesce(i, j)
//
//weft:kernel
//test:inputs a[n*n]; y[n*n]; n < 70
func columnByColumn(a, y []float32, n int) {
	for j := range n {
		for i := range n {
			y[i*n+j] = 2 * a[i*n+j]
		}
	}
}

// want: q[2].fission(j).fission(i); s.fission(i, j).split(j, 256).interchange(i, j0).unroll(i, 4); q[2].vectorize(i, 8).unroll(j, 4)
//
//weft:kernel
//test:inputs a[n*n]; s[n]; q[n]; p[n]; r[n]; n < 70
func twoSums(a, s, q, p, r []float64, n int) {
	for i := range n {
		q[i] = 0
		for j := range n {
			s[j] += r[i] * a[i*n+j]
			q[i] += a[i*n+j] * p[j]
		}
	}
}

// want: d.pivot(j).pivot(i)
//
//weft:kernel
//test:inputs d[n*n]; n < 30
func shortestPaths(d []int32, n int) {
	for k := range n {
		for i := range n {
			for j := range n {
				d[i*n+j] = min(d[i*n+j], d[i*n+k]+d[k*n+j])
			}
		}
	}
}

// want: s.fission(j); q.fission(i); s.split(j, 512).interchange(i, j0).unroll(i, 4); q.vectorize(i, 8).unroll(j, 8)
//
//weft:kernel
//test:inputs a[n*n]; s[n]; q[n]; p[n]; n < 70
func sumBesideStore(a, s, q, p []float32, n int) {
	for i := range n {
		var t float32
		for j := range n {
			s[j] += a[i*n+j]
			t += a[i*n+j] * p[j]
		}
		q[i] = t
	}
}

// want: a[2].split(k, 16).partition(i, k1).partition(j, k1).fission(i, j).fission(k1, i).interchange(k1, i).interchange(k1, j).vectorize(j, 8).unroll(i, 6)
//
//weft:kernel
//test:inputs a[n*n]; n < 40
func elimination(a []float64, n int) {
	for k := range n {
		for i := k + 1; i < n; i++ {
			a[i*n+k] /= a[k*n+k]
			for j := k + 1; j < n; j++ {
				a[i*n+j] -= a[i*n+k] * a[k*n+j]
			}
		}
	}
}

// want: out.coalesce(x, c)
//
//weft:kernel
//test:inputs in[3*n+3]; out[3*n]
func channels(in, out []uint8, n int) {
	for x := range n {
		for c := range 3 {
			out[3*x+c] = in[3*x+c] ^ in[3*x+c+3]
		}
	}
}

// want: x.split(i, 16).partition(j, i1).fission(i1, j); x_part.vectorize(i1, 8).unroll(j, 4)
//
//weft:kernel
//test:inputs l[n*n]; x[n]; b[n]; n < 70
func forwardSubstitution(l, x, b []float64, n int) {
	for i := range n {
		s := b[i]
		for j := range i {
			s -= l[i*n+j] * x[j]
		}
		x[i] = s / l[i*n+i]
	}
}

// want: a[1].split(j, 16).partition(k, j1).fission(j1, k).vectorize(j1, 8).unroll(k, 4)
//
//weft:kernel
//test:inputs a[n*n]; n < 40
func factorise(a []float64, n int) {
	for i := range n {
		for j := range i {
			for k := range j {
				a[i*n+j] -= a[i*n+k] * a[j*n+k]
			}
			a[i*n+j] /= a[j*n+j]
		}
	}
}

// want: out.split(i, 32).vectorize(i1, 32).cache(p, i0); p_cache.tile(t, i1, 8, 1024).vectorize(i11, 8).unroll(t1, 8)
//
//weft:kernel
//test:inputs p[n*d]; c[k*d]; out[n]; n < 80; k < 5; d < 20
func nearest(p, c []float32, out []int32, n, k, d int) {
	for i := range n {
		best, at := float32(1e30), int32(0)
		for j := range k {
			var s float32
			for t := range d {
				e := p[i*d+t] - c[j*d+t]
				s += e * e
			}
			if s < best {
				best, at = s, int32(j)
			}
		}
		out[i] = at
	}
}

// want: u.vectorize(i, 8).unroll(j, 4); v.unroll(j, 4)
//
//weft:kernel
//test:inputs u[n*n]; v[n*n]; n < 40
func sweepRows(u, v []float32, n int) {
	for i := range n {
		for j := 1; j < n; j++ {
			u[i*n+j] += 0.5 * u[i*n+j-1]
		}
		for j := n - 2; j >= 0; j-- {
			v[i*n+j] = u[i*n+j] - 0.5*v[i*n+j+1]
		}
	}
}

// want: sum.privatize(r)
//
//weft:kernel
//test:inputs a[m*m*n]; w[n]; sum[n]; m < 5; n < 40
func scratchArgument(a, w, sum []float32, m, n int) {
	for r := range m {
		for q := range m {
			for p := range n {
				sum[p] = a[(r*m+q)*n+p] * w[p]
			}
			for p := range n {
				a[(r*m+q)*n+p] = sum[n-1-p]
			}
		}
	}
}

// want:
//
//weft:kernel
//test:inputs a[m*n]; m < 5; n < 40
func scratchThatIsReadEarly(a []float32, m, n int) {
	t := make([]float32, n+1)
	for i := range m {
		for j := range n {
			t[j] = a[i*n+j] + t[j+1]
		}
		for j := range n {
			a[i*n+j] = t[n-1-j]
		}
	}
}

// want: score.privatize(i).split(i, 32).vectorize(j, 32).cache(k, i0); k_cache.tile(t, j, 8, 1024).vectorize(j1, 8).unroll(t1, 8)
//
//weft:kernel
//test:inputs q[m*d]; k[n*d]; out[m*n]; m < 40; n < 40; d < 10
func attention(q, k, out []float32, m, n, d int) {
	score := make([]float32, n)
	for i := range m {
		var top float32
		for j := range n {
			var s float32
			for t := range d {
				s += q[i*d+t] * k[j*d+t]
			}
			score[j], top = s, max(top, s)
		}
		for j := range n {
			out[i*n+j] = score[j] - top
		}
	}
}

// want: c.interchange(k, j).split(i, 1024).split(j, 8).interchange(i1, j0).vectorize(j1, 8).cache(a, j0).unroll(i1, 6).coalesce(i0, j0)
//
//weft:kernel
//test:inputs a[n*n]; c[n*n]; n < 30
func sumThatMayBeEmpty(a, c []float64, n int) {
	for i := range n {
		for k := range i {
			for j := range n {
				c[i*n+j] += a[i*n+k] * a[k*n+j]
			}
		}
	}
}

// want: c.split(j, 16).interchange(i, j0).unroll(i, 3).jam(j1, 2)
//
//weft:kernel
//test:inputs a[m*k]; b[n*k]; c[m*n]; m < 10; n < 40; k < 70
func byteProduct(a, b []uint8, c []int32, m, n, k int) {
	for i := range m {
		for j := range n {
			var sum int32
			for p := range k {
				sum += int32(a[i*k+p]) * int32(b[j*k+p])
			}
			c[i*n+j] = sum
		}
	}
}

// A plan for the outer loop is given up, and the user of its result put back.
//
// want: s.terms(i, 2048)
//
//weft:kernel
//test:inputs start[n+1]; start < 9; sorted(start); a[n]; total[1]
func raggedWithTotal(start []int32, a, total []float64, n int) {
	s := 1.5
	for i := range n {
		for range int(start[i+1]) - int(start[i]) {
			a[i] *= 0.5
		}
		s++
	}
	total[0] = s
}

// want: a[2].split(k, 16).partition(i, k1).partition(j, k1).fission(i, j).fission(k1, i).interchange(k1, i).interchange(k1, j).vectorize(j, 8).unroll(i, 6)
//
//weft:kernel
//test:inputs a[n*n]; n < 40
func eliminationWithFactor(a []float64, n int) {
	for k := range n {
		for i := k + 1; i < n; i++ {
			f := a[i*n+k] / a[k*n+k]
			a[i*n+k] = f
			for j := k + 1; j < n; j++ {
				a[i*n+j] -= f * a[k*n+j]
			}
		}
	}
}

// want: y.strips(i, 48).gather(x, i1)
//
//weft:kernel
//test:inputs y[n]; at[n+1] < 5*n+1; sorted(at); col[5*n] < n; x[n]
func sparseRows(y []float32, at, col []int32, x []float32, n int) {
	for i := range n {
		var sum float32
		//weft:parallel
		for p := at[i]; p < at[i+1]; p++ {
			sum += x[col[p]]
		}
		y[i] = sum
	}
}
