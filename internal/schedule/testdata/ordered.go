// Package ordered has sums that must keep their order.
package ordered

import "math"

// want: total.terms(i, 2048); total_terms.vectorize(i1, 8).unroll(j, 8)
//
//weft:kernel
//test:inputs a[n*m]; x[m]; n < 70; m < 30
func totalOfRows(a, x []float32, n, m int) (total float32) {
	for i := range n {
		var row float32
		for j := range m {
			row += a[i*m+j] * x[j]
		}
		total += row * row
	}
	return total
}

// want: norm.terms(j, 2048)
//
//weft:kernel
//test:inputs a[n*n]; x[n]; y[n]; n < 40
func totalsBesideStore(a, x, y []float64, n int) (norm, fading float64) {
	for j := range n {
		sum := 0.0
		for i := range n {
			sum += x[i] * a[i*n+j]
		}
		if sum > 0 {
			norm += sum
		}
		y[j] = sum
		fading = fading/2 + y[j]*x[j]
	}
	return norm, fading
}

// want: total.terms(loop, 2048)
//
//weft:kernel
//test:inputs between(x, -3, 3)
func totalOfDearTerms(x []float64) (total float64) {
	for _, v := range x {
		total += math.Log(1 + math.Exp(v))
	}
	return total
}

// The rows need the total so far, so nothing can be set apart.
//
// want:
//
//weft:kernel
//test:inputs a[n*m]; n < 30; m < 30
func totalThatRowsNeed(a []float32, n, m int) (total float32) {
	for i := range n {
		for j := range m {
			total += a[i*m+j]
		}
		total /= 2
	}
	return total
}

// want: g.fission(i, f).split(f, 512).interchange(i, f0).unroll(i, 4); g_part.vectorize(i, 8).unroll(f, 8)
//
//weft:kernel
//test:inputs x[n*d]; w[d]; g[d]; n < 50; d < 30; between(x, -1, 1); between(w, -1, 1)
func factorOfEachRow(x, w, g []float32, n, d int) {
	for i := range n {
		var z float32
		for f := range d {
			z += x[i*d+f] * w[f]
		}
		e := float32(math.Exp(float64(z)))
		for f := range d {
			g[f] += e * x[i*d+f]
		}
	}
}

// want: out[1].fission(j).split(i, 8).fission(i1, j); out[2].fission(i1, j); out_part[2].vectorize(i1, 8).unroll(j, 8)
//
//weft:kernel
//test:inputs x[n*d]; out[n*d]; n < 40; d < 40
func scaledRows(x, out []float32, n, d int) {
	for i := range n {
		var top, sum float32
		for j := range d {
			top = max(top, x[i*d+j])
		}
		for j := range d {
			out[i*d+j] = x[i*d+j] - top
			sum += out[i*d+j]
		}
		for j := range d {
			out[i*d+j] /= sum
		}
	}
}

// want: out.split(k, 8).fission(k1, b); out_part.vectorize(k1, 8).unroll(p, 8)
//
//weft:kernel
//test:inputs x[n*c*m]; out[n*c*m]; n < 4; c < 20; m < 30
func centredChannels(x, out []float32, n, c, m int) {
	for k := range c {
		var sum float32
		for b := range n {
			for p := range m {
				sum += x[(b*c+k)*m+p]
			}
		}
		for b := range n {
			for p := range m {
				out[(b*c+k)*m+p] = x[(b*c+k)*m+p] - sum
			}
		}
	}
}

// want: out.vectorize(i, 8).unroll(f, 8)
//
//weft:kernel
//test:inputs row[n] < m; table[m*d]; x[d]; out[n]; n < 40; m < 9; d < 40
func rowsLookedUp(row []int32, table, x, out []float32, n, d int) {
	for i := range n {
		var sum float32
		for f := range d {
			sum += x[f] * table[int(row[i])*d+f]
		}
		out[i] = sum
	}
}

// want: out.unroll(p, 4)
//
//weft:kernel
//test:inputs start[n+1]; start < 20; sorted(start); row[20] < m; table[m*d]; out[n*d]; n < 9; m < 9; d < 40
func bagsOfRows(start, row []int32, table, out []float32, n, d int) {
	for i := range n {
		for p := start[i]; p < start[i+1]; p++ {
			for f := range d {
				out[i*d+f] += table[int(row[p])*d+f]
			}
		}
	}
}

// want: out.split(i, 32).align(i1, k).vectorize(i1, 32)
//
//weft:kernel
//test:inputs x[n]; h[m]; out[n+m]; n < 99; m < 60
func fullConvolution(x, h, out []float32, n, m int) {
	for i := range n + m - 1 {
		var sum float32
		for k := max(0, i-n+1); k <= min(i, m-1); k++ {
			sum += h[k] * x[i-k]
		}
		out[i] = sum
	}
}

// want: out.split(x, 32).skew(x1, u, -1).align(x1, u).vectorize(x1, 32)
//
//weft:kernel
//test:inputs in[n*n]; out[n*n]; n < 40; r < 5
func clippedWindow(in []uint8, out []int32, n, r int) {
	for y := range n {
		for x := range n {
			var sum int32
			for v := max(y-r, 0); v < min(y+r+1, n); v++ {
				for u := max(x-r, 0); u < min(x+r+1, n); u++ {
					sum += int32(in[v*n+u])
				}
			}
			out[y*n+x] = sum
		}
	}
}

// want: out.split(l, 16).skew(l1, i, -1).align(l1, i).vectorize(l1, 16)
//
//weft:kernel
//test:inputs x[n]; out[m]; n < 99; m < 70
func lagged(x, out []float64, n, m int) {
	for l := range m {
		sum := 0.0
		for i := l; i < n; i++ {
			sum += x[i] * x[i-l]
		}
		out[l] = sum
	}
}

// want: out.interchange(o, y).split(x, 16).interchange(o, x0).vectorize(x1, 16).unroll(o, 6)
//
//weft:kernel
//test:inputs in[c*n*n]; w[m*c*k*k]; out[m*n*n]; c < 3; m < 9; n < 20; k < 5
func paddedConvolution(in, w, out []float32, n, c, m, k int) {
	for o := range m {
		for y := range n {
			for x := range n {
				var sum float32
				for p := range c {
					for v := range k {
						if y+v < k/2 || y+v-k/2 >= n {
							continue
						}
						for u := range k {
							if at := x + u - k/2; at >= 0 && at < n {
								sum += in[(p*n+y+v-k/2)*n+at] * w[((o*c+p)*k+v)*k+u]
							}
						}
					}
				}
				out[(o*n+y)*n+x] = sum
			}
		}
	}
}

// want: y.vectorize(i, 1).vectorize(j, 1).jam(i, 8)
//
//weft:kernel
//test:inputs a[n][m]; x[m]; y[n]; n < 30; m < 9
func rowsOfTheirOwn(a [][]float32, x, y []float32) {
	for i, row := range a {
		var sum float32
		for j, v := range row {
			sum += v * x[j]
		}
		y[i] = sum
	}
}

// want: change.terms(i, 2048); y.vectorize(i1, 1).vectorize(j, 1).jam(i1, 8)
//
//weft:kernel
//test:inputs a[n*n]; x[n]; y[n]; n < 30
func allButTheDiagonal(a, x, y []float64, n int) (change float64) {
	for i := range n {
		sum := 0.0
		for j := range n {
			if j != i {
				sum += a[i*n+j] * x[j]
			}
		}
		y[i] = sum
		change += sum - x[i]
	}
	return change
}

// want: out.peel(i)
//
//weft:kernel
//test:inputs x[n]; out[n]; between(w, 1, 20); n < 99
func trailingWindow(x, out []float32, w int) {
	for i := range x {
		var sum float32
		for _, v := range x[max(0, i-w+1) : i+1] {
			sum += v
		}
		out[i] = sum
	}
}
