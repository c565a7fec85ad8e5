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
//test:also n == 140; m == 1300
//test:shape shared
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
//test:also n == 3; m == 8300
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

//weft:kernel
//test:inputs y[n]; best[n]; start[n+1] < m; column[m] < n; x[n]
//test:also n == 40; m == 90
//test:also n == 140; m == 2500; sorted(start)
//test:shape shared
func neighbours(y []float64, best, start, column []int, x []float64) {
	//weft:parallel
	for i := range y {
		sum, own, top := 0.0, x[i], 0
		//weft:parallel
		for p := start[i]; p < start[i+1]; p++ {
			sum += (x[column[p]] - own) * float64(p-i)
			top = max(top, column[p])
		}
		y[i], best[i] = sum, column[top]
	}
}

//weft:kernel
//test:inputs points[n*d]; label[n] < 3; sums[3*d]
//test:also n == 200; d == 5
//test:shape shared
func clusterSums(points, label, sums []int32, d int) {
	//weft:parallel
	for i, l := range label {
		points[i*d]++
		for j := range d {
			sums[int(l)*d+j] += points[i*d+j]
		}
	}
}

//weft:kernel
//test:inputs points[n*d]; centres[k*d]; label[n]
//test:also n == 70; k == 7; d == 9
func nearestCentre(points, centres []float32, label []int, k, d int) {
	//weft:parallel
	for i := range label {
		best, at := float32(1e30), 0
		for c := range k {
			var distance float32
			for j := range d {
				distance += (points[i*d+j] - centres[c*d+j]) * (points[i*d+j] - centres[c*d+j])
			}
			if distance < best {
				best, at = distance, c
			}
		}
		label[i] = at
	}
}

// Its terms are so small that a window could hold more than a block of the fixed tree.
//
//weft:kernel
//test:inputs y[n]; start[n+1] < m; sorted(start); marks[m]
//test:also n == 130; m == 130000
func markedRows(y []float32, start []int32, marks []uint8) {
	//weft:parallel
	for i := range y {
		var sum float32
		own, shift := y[i], uint8(i)
		//weft:parallel
		for p := start[i]; p < start[i+1]; p++ {
			sum += own * float32(marks[p]+shift)
		}
		y[i] = sum
	}
}

//weft:kernel
//test:inputs w[m*n*20]; x[n*20]; out[m]; at[m]
//test:also m == 3; n == 75
//test:shape exchange
func termsInOrder(w, x []int8, out []float32, at []int, m, n int) {
	//weft:parallel
	for i := range m {
		sum, last := out[i], -1
		for g := range n {
			var products int32
			for j := range 20 {
				products += int32(w[(i*n+g)*20+j]) * int32(x[g*20+j])
			}
			if sum = sum*0.5 + float32(products); sum > 0 {
				last = g
			}
		}
		out[i], at[i] = sum, last
	}
}

//weft:kernel
//test:inputs weights[steps*n]; values[n*w]; out[h*w]; steps == 2
//test:also h == 2; n == 9; w == 20
func sumsWithinSteps(weights, values, out []float32, steps, h, n, w int) {
	for step := range steps {
		//weft:parallel
		for y := range h {
			row := out[y*w : (y+1)*w]
			row[0] = row[w-1]
			for t := range n {
				for x := range row {
					row[x] += weights[step*n+t] * values[t*w+x]
				}
			}
		}
	}
}
