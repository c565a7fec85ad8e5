// Package spelled has common nests in other spellings: flat loops, and slices of rows.
package spelled

// want: c.divide(t).split(t0, 1024).split(t1, 16).interchange(t01, t10).vectorize(t11, 16).segment(t01, k, 4096).cache(b, k0).unroll(t01, 6).coalesce(t00, t10)
//
//weft:kernel
//test:inputs a[n*n]; b[n*n]; c[n*n]; n < 20
func flatProduct(a, b, c []int32, n int) {
	for t := range c {
		i, j := t/n, t%n
		var sum int32
		for k := range n {
			sum += a[i*n+k] * b[k*n+j]
		}
		c[t] = sum
	}
}

// want: out.divide(t).divide(t0)
//
//weft:kernel
//test:inputs in[d*h*w]; out[d*h*w]; scale[d]; d < 4; h < 6; w < 40
func flatVolume(in, out, scale []float32, d, h, w int) {
	for t := range d * h * w {
		z, y, x := t/(h*w), t/w%h, t%w
		out[t] = in[(z*h+h-1-y)*w+x] * scale[z]
	}
}

// want: text.divide(i)
//
//weft:kernel
//test:inputs text[n]; key[m+1]; n < 300; m < 40
func repeatedKey(text, key []byte) {
	for i := range text {
		text[i] ^= key[i%len(key)]
	}
}

// The rows must stay in order, and the cells of one need not.
//
// want: sums.divide(i).split(i1, 512).interchange(i0, i10).unroll(i0, 4)
//
//weft:kernel
//test:inputs sums[m+1]; x[n]; n < 300; m < 40
func folded(sums, x []float32) {
	for i, v := range x {
		sums[i%len(sums)] += v
	}
}

// want: t.tile(i, j, 1024, 4).interchange(i1, j1).vectorize(i1, 4).unroll(j1, 4).coalesce(i0, j0)
//
//weft:kernel
//test:inputs a[n][m]; t[m][n]; n < 20; m < 20
func transposedRows(t, a [][]float64) {
	for i, row := range a {
		for j, v := range row {
			t[j][i] = v
		}
	}
}
