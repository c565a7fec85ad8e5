package p

type matrix struct {
	data       []float32
	rows, cols int
	calls      int
}

//weft:kernel
func (m *matrix) scaleAll(s float32) []float32 {
	m.calls++
	for i := range m.data {
		m.data[i] *= s
	}
	return m.data[len(m.data)/2:]
}

//weft:kernel
func leavesEarly(x, y []int32) (at int, found bool) {
	for i, v := range x {
		if v == 7 {
			return i, true
		}
		if v == 5 {
			break
		}
		y[0] += v * y[0]
	}
	for i := range y {
		y[i] ^= y[i] >> 3
	}
	return -1, false
}

//weft:kernel
func generations(x []float64) []float64 {
	for range min(len(x), 5) {
		next := make([]float64, len(x))
		for i := 1; i < len(x); i++ {
			next[i] = x[i-1] + x[i]
		}
		x = next
	}
	return x
}

//weft:kernel
//test:inputs lengths[n] < 9; n == 6
func unevenScratch(lengths []int, out []int) {
	//weft:parallel
	for i, n := range lengths {
		t := make([]int, n)
		for j := range t {
			t[j] = t[j/2] + i + j
		}
		for _, v := range t {
			out[i] = out[i]*3 + v
		}
	}
}

//weft:kernel
func picksASlice(x, y []uint8) []uint8 {
	for i := range x {
		if x[i]&1 != 0 {
			x, y = y, x
		}
	}
	for i := range y {
		y[i]++
	}
	return x
}

//weft:kernel
//test:inputs x[n]; index[m] < n
//test:also n == 3000; m == 2500; from == 1700
//test:also n == 3000; m == 2500; from == 2600
//test:also n == 0; m == 600; from == 550
//test:shape exchange
func longSearch(x []int32, index []uint16, from int) (at int, value int32) {
	for i, k := range index {
		if i >= from && x[k]&3 == 1 {
			return i, x[k]
		}
	}
	return -1, 0
}

//weft:kernel
//test:also n == 70
//test:inputs x[n]; w[20]; out[2]
//test:shape exchange
func heavyTerms(x, w, out []float32) (sum float32) {
	out[0] = x[len(x)/2]
	for _, v := range x {
		var term float32
		for _, weight := range w {
			term = term*v*0.01 + weight
		}
		sum += term
	}
	out[1] = sum
	return sum
}
