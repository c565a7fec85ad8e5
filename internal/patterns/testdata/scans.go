package loops

// want: scan+exact
//
//weft:kernel
func inclusive(x, out []int32, s int32) int32 {
	//weft:parallel
	for i, v := range x {
		s += v
		out[i] = s
	}
	return s
}

// want: scan
//
//weft:kernel
//test:inputs x[n] < 16; out[n]; apart()
func inclusiveFloats(x, out []float64) {
	var s float64
	//weft:parallel
	for i, v := range x {
		s += v
		out[i] = s
	}
}

// want: scan+exact
//
//weft:kernel
func exclusiveInPlace(x []int, s int) int {
	//weft:parallel
	for i, v := range x {
		x[i] = s
		s += v
	}
	return s
}

// want: for scan+exact
//
//weft:kernel
func exclusiveLoadsLate(x, out []int32) (s int32) {
	//weft:parallel
	for i := range x {
		out[i] = s
		s += x[i]
	}
	return s
}

// want: scan+exact
//
//weft:kernel
func otherField(x []struct{ start, count int32 }) (s int32) {
	//weft:parallel
	for i := range x {
		x[i].start = s
		s += x[i].count
	}
	return s
}

// want: for; remark: which the loop may write
//
//weft:kernel
//test:inputs x[n]; at[n] < n
func readsOwnStore(x, at []int) (s int) {
	//weft:parallel
	for i := range x {
		x[i] = s
		s += x[at[i]*0+i/1*min(1, at[i]+1)]
	}
	return s
}

// want: scan+exact
//
//weft:kernel
func filter(x, out []float32) (k int) {
	//weft:parallel
	for _, v := range x {
		if v > 0 {
			out[k] = v
			k++
		}
	}
	return k
}

// want: scan+exact
//
//weft:kernel
func filterByContinue(x, out []int32) (k int) {
	//weft:parallel
	for _, v := range x {
		if v%3 == 0 {
			continue
		}
		k++
		out[k-1] = v
	}
	return k
}

// want: scan+exact
//
//weft:kernel
//test:inputs apart()
func partition(x, low, high []int32) (l, h int) {
	//weft:parallel
	for _, v := range x {
		if v < 4 {
			low[l] = v
			l++
		} else {
			high[h] = v
			h++
		}
	}
	return l, h
}

// want: scan+exact for reduce+exact
//
//weft:kernel
//test:inputs x[n] < 4; out[4*n]; apart()
func expand(x, out []int32) (k int) {
	//weft:parallel
	for _, v := range x {
		for j := range v {
			if j != 1 {
				out[k] = j
				k++
			}
		}
	}
	return k
}

// want: scan+exact
//
//weft:kernel
func skipsAfterUpdate(x, out []int32) (s int32) {
	//weft:parallel
	for i, v := range x {
		s += v
		if s < 0 {
			continue
		}
		out[i] = v
	}
	return s
}

// want: scan+exact
//
//weft:kernel
func runningLastArgmax(x []float32, out []int, m float32, at int) float32 {
	//weft:parallel
	for i, v := range x {
		out[i] = at
		if v >= m {
			m, at = v, i
		}
	}
	return m
}

// want: scan+ordered
//
//weft:kernel
func runningArgmax(x []float32, out []int, m float32, at int) float32 {
	//weft:parallel
	for i, v := range x {
		if v > m {
			m, at = v, i
		}
		out[i] = at
	}
	return m
}

// want: scan+exact
//
//weft:kernel
func runningAny(x []int32, out []bool) {
	seen := false
	//weft:parallel
	for i, v := range x {
		out[i] = seen
		seen = seen || v == 11
	}
}

// want: scan+exact
//
//weft:kernel
func exactReductionRides(x, out []int32) (k int, top int32) {
	//weft:parallel
	for _, v := range x {
		top = max(top, v)
		if v > 0 {
			out[k] = v
			k++
		}
	}
	return k, top
}

// want: for reduce scan+exact
//
//weft:kernel
//test:inputs x[n] < 16; out[n]
func floatSumKeepsTree(x, out []float32) (k int, sum float32) {
	//weft:parallel
	for _, v := range x {
		if v > 3 {
			out[k] = v
			k++
			sum += v
		}
	}
	return k, sum
}

// want: scan+exact reduce+exact
//
//weft:kernel
func highestTotal(x []int32) (s, top int32) {
	//weft:parallel
	for _, v := range x {
		s += v
		top = max(top, s)
	}
	return s, top
}

// want: scan+exact scan+exact reduce+exact
//
//weft:kernel
func threeLevels(x []int) (a, b, c int) {
	//weft:parallel
	for _, v := range x {
		a += v
		b += a
		c ^= b
	}
	return a, b, c
}

// want: scan+exact reduce+exact
//
//weft:kernel
func countsRecords(x []int32, m int32) (records int) {
	//weft:parallel
	for _, v := range x {
		if v > m {
			m = v
			records++
		}
	}
	return records
}

// want: scan+exact
//
//weft:kernel
func panicsOnTotal(x []uint8) (s int) {
	//weft:parallel
	for _, v := range x {
		s += int(v)
		if s > 3000 {
			panic("too much")
		}
	}
	return s
}

// want: scan+exact
//
//weft:kernel
func unmarkedScan(x, out []int32) {
	var s int32
	for i, v := range x {
		s += v
		out[i] = s
	}
}

// want: scan+exact
//
//weft:kernel
func unmarkedFilter(x, out []int32) (k int) {
	for _, v := range x {
		if v > 0 {
			out[k] = v
			k++
		}
	}
	return k
}

// want: for
//
//weft:kernel
//test:inputs x[n]; out[2*n]
func induction(x, out []int32) (k int) {
	//weft:parallel
	for _, v := range x {
		out[k] = v
		k += 2
	}
	return k
}

// want: for scan+exact
//
//weft:kernel
func throughFields(p *struct{ in, out []int32 }, n int) (s int32) {
	//weft:parallel
	for i := range n {
		p.out[i] = s
		s += p.in[i]
	}
	return s
}

// want: scan+exact
//
//weft:kernel
func factorsFoldToZero(x, out []int32, p, q int32) {
	const none = 0
	//weft:parallel
	for i, v := range x {
		out[i] = p + q
		if p *= v | 1; v == 11 {
			p *= none
			q *= none
		}
	}
}
