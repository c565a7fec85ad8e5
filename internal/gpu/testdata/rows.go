package p

//weft:kernel
//test:inputs in[n*m]; out[n*m]; tops[n]
//test:shape exchange barrier
//test:also n == 3; m == 1100
//test:also n == 9; m == 40
//test:also n == 1; m == 2100
func normalize(in, out, tops []float32, n, m int) {
	//weft:parallel
	for i := range n {
		var top, sum float32
		//weft:parallel
		for j := range m {
			top = max(top, in[i*m+j])
		}
		tops[i] = top
		//weft:parallel
		for j := range m {
			e := in[i*m+j] - top
			out[i*m+j] = e
			sum += e
		}
		if top > 0.9 {
			for j := range m {
				out[i*m+j] *= sum
			}
		}
	}
}

//weft:kernel
//test:inputs y[n]; start[n+1] < m; sorted(start); column[m] < n; value[m]; x[n]
//test:also n == 9; m == 600
func sparse(y []float32, start, column []int32, value, x []float32) {
	//weft:parallel
	for i := range y {
		var sum float32
		//weft:parallel
		for p := start[i]; p < start[i+1]; p++ {
			sum += value[p] * x[column[p]]
		}
		y[i] = sum
	}
}

//weft:kernel
//test:inputs out[n]; x[m]
//test:also n == 64; m == 45
func pairs(out, x []float64) {
	//weft:parallel
	for i := range out {
		var sum float64
		//weft:parallel
		for _, v := range x {
			sum += v * float64(i)
		}
		out[i] = sum
	}
}

//weft:kernel
//test:inputs a[n*m]; last[n]
//test:also n == 2; m == 1100
func rowPrefixes(a, last []float32, n, m int) {
	//weft:parallel
	for i := range n {
		var sum float32
		//weft:parallel
		for j := range m {
			sum += a[i*m+j]
			a[i*m+j] = sum
		}
		last[i] = sum
	}
}

//weft:kernel
//test:inputs a[n*m]; b[n*m]
//test:also n == 2; m == 300
func rowSweeps(a, b []int32, n, m int) {
	//weft:parallel
	for i := range n {
		for step := range int32(min(m, 3)) {
			for j := range m {
				b[i*m+j] = a[i*m+m-1-j] + step
			}
			for j := range m {
				a[i*m+j] += b[i*m+m-1-j]
			}
		}
	}
}

//weft:kernel
//test:inputs a[n*m]; out[n]
//test:also n == 2; m == 9300
func longRows(a, out []float32, n, m int) {
	//weft:parallel
	for i := range n {
		var sum float32
		//weft:parallel
		for j := range m {
			sum += a[i*m+j]
		}
		out[i] = sum
	}
}

//weft:kernel
//test:inputs x[m]; out[n]
//test:also n == 7; m == 8300
func unevenRows(x, out []float32) {
	//weft:parallel
	for i := range out {
		var sum float32
		//weft:parallel
		for j := range len(x) >> (2 * i) {
			sum += x[j]
		}
		out[i] = sum
	}
}
