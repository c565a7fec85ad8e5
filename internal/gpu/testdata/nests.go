package p

import "math"

//weft:kernel
//test:shape loadwide storewide
//test:also n == 1003
func stream(a float32, x, y []float32) {
	//weft:parallel
	for i := range x {
		y[i] += a * x[i]
	}
}

//weft:kernel
//test:shape loadwide storewide
//test:also n == 300
func bytesAndWords(x []uint8, y []int16, z []float64) {
	for i := range x {
		y[i] = int16(x[i])*3 - y[i]
		z[i] = float64(x[i])
		x[i] ^= 0x55
	}
}

//weft:kernel
//test:shape loadwide storewide
func movedBytes(pairs []struct{ from, to [8]uint8 }) {
	for i := range pairs {
		for k, v := range pairs[i].from {
			pairs[i].to[k] = v
		}
	}
}

//weft:kernel
//test:inputs in[(h+2)*(w+2)]; out[h*w]
//test:also w == 21; h == 19
func stencil(in, out []float32, w, h int) {
	//weft:parallel
	for y := range h {
		for x := range w {
			at := (y+1)*(w+2) + x + 1
			out[y*w+x] = in[at-w-2] + in[at-1] + in[at+1] + in[at+w+2]
		}
	}
}

//weft:kernel
//test:inputs in[rows*cols]; out[rows*cols]
//test:also rows == 36; cols == 44
//test:also rows == 13; cols == 135
func transposed(in, out []int32, rows, cols int) {
	//weft:parallel
	for i := range rows {
		for j := range cols {
			out[j*rows+i] = in[i*cols+j]
		}
	}
}

//weft:kernel
//test:inputs rows[n][m]; scale[n]
func jagged(rows [][]float64, scale []float64, m int) {
	//weft:parallel
	for i := range rows {
		row, s := rows[i], scale[i]
		if s > 0.5 {
			continue
		}
		for j := range m {
			row[j] *= s
		}
	}
}

//weft:kernel
//test:inputs index[n] < n
//test:also n == 300
func gather(out, x []float32, index []int32) {
	//weft:parallel
	for i, k := range index {
		out[i] = x[k]
	}
}

//weft:kernel
//test:inputs x[n]; bins[256]
//test:shape shared atomic loadwide
//test:also n == 9001
func histogram(x []uint8, bins []int32) {
	//weft:parallel
	for _, v := range x {
		bins[v]++
	}
}

//weft:kernel
//test:inputs at[n] < m; count[m]; top[m]; product[m]; sum[m]; between(x, -1, 1); unordered(sum)
//test:shape compareswap
//test:also n == 900; m == 5
func updates(at []uint16, x []float64, count []uint8, top, sum []float64, product []int32) {
	//weft:parallel
	for i, k := range at {
		count[k]++
		top[k] = max(top[k], x[i])
		sum[k] += x[i] * x[i]
		product[k] *= int32(i) | 1
	}
}

//weft:kernel
//test:inputs out[n]; x[m]
func scratch(out, x []int32) {
	//weft:parallel
	for i := range out {
		var small [40]int32
		a, b := make([]int32, len(x)+1), make([]int32, len(x)+1)
		for range 3 {
			for j, v := range x {
				b[j+1] = a[j] + b[j] + v + int32(i)
				small[uint32(v)%40]++
			}
			a, b = b, a
		}
		out[i] = a[len(x)] + small[i%40]
	}
}

type cell struct{ a, b, c, d int32 }

//weft:kernel
//test:inputs at[n] < m; cells[m+1]
//test:shape shared
//test:also n == 300; m == 200
func splat(at []int32, cells []cell) {
	//weft:parallel
	for i, k := range at {
		for d := range int32(2) {
			c := &cells[k+d]
			c.a += int32(i)
			c.b += d
			c.c++
			c.d |= int32(i)
		}
	}
}

//weft:kernel
//test:inputs out[h*w]; limit < 40
//test:also w == 20; h == 9; limit == 37
func search(out []int32, w, h, limit int) {
	//weft:parallel
	for y := range h {
		for x := range w {
			v, n := uint32(x*y+1), 0
			for ; n < limit; n++ {
				if v%29 == 0 {
					break
				}
				v = v*5 + uint32(n)
			}
			out[y*w+x] = int32(v) + int32(n)
		}
	}
}

//weft:kernel
//test:also n == 100
func rareCases(x, y []float32) {
	for i, v := range x {
		y[i] = float32(math.Exp(float64(v*80))) / float32(math.Log(float64(v)))
	}
}

// Sums of subnormals are exact in any order.
//
//weft:kernel
//test:inputs at[n] < m; sums[m]; apart()
//test:shape shared compareswap
//test:also n == 300; m == 9000
func tinySplat(at []uint16, sums [][3]float32) {
	clear(sums)
	//weft:parallel
	for i, k := range at {
		sums[k][0] += math.Float32frombits(uint32(i))
		sums[k][1] += float32(i)
		sums[k][2] += math.Float32frombits(uint32(k))
	}
}
