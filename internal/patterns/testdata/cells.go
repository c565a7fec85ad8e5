package loops

type stats struct {
	total float32
	n     int
	x     []float32
}

// want: for for reduce
//
//weft:kernel
//test:inputs y[m] < 16; a[m*n] < 16; x[n] < 4; apart()
func matrixTimesVector(y, a, x []float32) {
	//weft:parallel
	for i := range y {
		//weft:parallel
		for j := range x {
			y[i] += a[i*len(x)+j] * x[j]
		}
	}
}

// want: for reduce
//
//weft:kernel
//test:inputs s.x[n] < 16; s.total < 16
func intoFields(s *stats) {
	//weft:parallel
	for i := range s.x {
		s.total += s.x[i]
		if s.x[i] > 3 {
			s.n++
		}
	}
}

// want: for reduce+exact
//
//weft:kernel
func seldomReached(x, out []int32, k int) (s int32) {
	//weft:parallel
	for _, v := range x {
		if s += v; v == 11 {
			out[2*k] ^= v
		}
	}
	return s
}

// want: for for reduce+exact
//
//weft:kernel
//test:inputs h[4]; bin[m]; x[n]
func withinHistogram(h []int, bin, x []uint8) {
	//weft:parallel
	for _, b := range bin {
		//weft:parallel
		for _, v := range x {
			h[b%4] += int(v)
		}
	}
}
