package p

//weft:kernel
//weft:schedule gpu out.gpu_tile(y, x, 3, 5)
//test:inputs in[h*w]; out[h*w]
//test:also h == 19; w == 37
func tiledTranspose(in, out []int16, h, w int) {
	for y := range h {
		for x := range w {
			out[x*h+y] = in[y*w+x]
		}
	}
}

//weft:kernel
//weft:schedule gpu c.gpu_tile(i, j, 8, 8).split(p, 4).cache(a, p0).cache(b, p0)
//test:inputs a[m*k]; b[k*n]; c[m*n]
//test:also m == 19; n == 21; k == 10
//test:shape shared barrier
func cachedProduct(a, b, c []float32, m, n, k int) {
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

//weft:kernel
//weft:schedule gpu c.gpu_tile(i, j, 32, 16).split(p, 8).cache(b, p0).unroll(p1)
//test:inputs a[batch*m*k]; b[k*n]; c[batch*m*n]
//test:also batch == 2; m == 33; n == 17; k == 9
//test:shape shared barrier
func cachedBatches(a, b, c []int32, batch, m, n, k int) {
	for s := range batch {
		for i := range m {
			for j := range n {
				for p := range k {
					c[(s*m+i)*n+j] += a[(s*m+i)*k+p] * b[p*n+j]
				}
			}
		}
	}
}

//weft:kernel
//weft:schedule gpu out.gpu_tile(y, x, 4, 16); tmp.compute_at(out, x0)
//test:inputs in[h*w]; out[h*w]
//test:also h == 13; w == 37
//test:shape shared barrier
func stagedBlur(in, out []float32, h, w int) {
	tmp := make([]float32, h*w)
	for y := range h {
		for x := 1; x < w-1; x++ {
			tmp[y*w+x] = in[y*w+x-1] + in[y*w+x] + in[y*w+x+1]
		}
	}
	for y := 1; y < h-1; y++ {
		for x := range w {
			out[y*w+x] = tmp[(y-1)*w+x] + tmp[y*w+x] + tmp[(y+1)*w+x]
		}
	}
}

//weft:kernel
//weft:schedule gpu b.gpu_tile(y, x, 8, 8).cache(a, x0); a.gpu_tile(y, x, 2, 32)
//test:inputs a[n*n]; b[n*n]; steps < 4
//test:also n == 21; steps == 2
//test:shape shared barrier
func cachedSweeps(a, b []float64, n, steps int) {
	for range steps {
		for y := 1; y < n-1; y++ {
			for x := 1; x < n-1; x++ {
				b[y*n+x] = a[(y-1)*n+x] + a[y*n+x-1] - a[y*n+x+1] - a[(y+1)*n+x]
			}
		}
		for y := 1; y < n-1; y++ {
			for x := 1; x < n-1; x++ {
				a[y*n+x] = b[y*n+x] / 2
			}
		}
	}
}

//weft:kernel
//weft:schedule gpu out.gpu_tile(y, x, 4, 4).cache(in, x0)
//test:inputs in[20]; out[128]
//test:shape shared barrier
func constantTiles(in, out []uint8) {
	for y := range 16 {
		for x := range 8 {
			for k := range 5 {
				out[y*8+x] = out[y*8+x]*3 + in[y+k]
			}
		}
	}
}

//weft:kernel
//weft:schedule gpu out.gpu_tile(y, x, 8, 8)
//test:inputs table[m]; index[h*w] < m; out[h*w]
//test:also h == 11; w == 18
func tiledLookup(table []float32, index []int32, out []float32, h, w int) {
	for y := range h {
		for x := range w {
			out[y*w+x] = table[index[y*w+x]]
		}
	}
}

//weft:kernel
//weft:schedule gpu out.interchange(y, x).reverse(y).unroll(x, 2)
//test:inputs in[h*w]; out[h*w]
//test:also h == 11; w == 19
func rewritten(in, out []float32, h, w int) {
	for y := range h {
		for x := range w {
			out[y*w+x] = in[y*w+x] + float32(y)
		}
	}
}

//weft:kernel
//weft:schedule gpu out.gpu_tile(y, x, 4, 8).unroll(dx).unroll(dy).cache(in, x0)
//test:inputs in[(h+2)*(w+2)]; out[h*w]
//test:also h == 9; w == 19
//test:shape shared barrier
func cachedFilter(in, out []float32, h, w int) {
	for y := range h {
		for x := range w {
			var sum float32
			for dy := range 3 {
				for dx := range 3 {
					sum += in[(y+dy)*(w+2)+x+dx] * float32(dy-dx)
				}
			}
			out[y*w+x] = sum
		}
	}
}
