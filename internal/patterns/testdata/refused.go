package loops

// want: error: s passes from one iteration of this //weft:parallel loop to the next in a way that is neither
//
//weft:kernel
func quotient(x []int) int {
	s := 1000
	//weft:parallel
	for _, v := range x {
		s /= v
	}
	return s
}

// want: error: s passes from one iteration of this //weft:parallel loop to the next in a way that is neither
//
//weft:kernel
func recurrence(x []float32) (s float32) {
	//weft:parallel
	for _, v := range x {
		s = 0.5*s + v
	}
	return s
}

// want: error: s passes from one iteration of this //weft:parallel loop to the next in a way that is neither
//
//weft:kernel
func subtracted(x []int) (s int) {
	//weft:parallel
	for _, v := range x {
		s = v - s
	}
	return s
}

// want: error: s passes from one iteration of this //weft:parallel loop to the next in a way that is neither
//
//weft:kernel
func twoOperators(x []int) (s int) {
	//weft:parallel
	for _, v := range x {
		s += v
		s *= v
	}
	return s
}

// want: error: s passes from one iteration of this //weft:parallel loop to the next in a way that is neither
//
//weft:kernel
func doubled(x []int, s int) int {
	//weft:parallel
	for _, v := range x {
		s += s + v
	}
	return s
}

// want: error: s passes from one iteration of this //weft:parallel loop to the next in a way that is neither
//
//weft:kernel
func reset(x []int) (s int) {
	//weft:parallel
	for _, v := range x {
		if v == 0 {
			s = 0
		}
		s += v
	}
	return s
}

// want: error: s passes from one iteration of this //weft:parallel loop to the next in a way that is neither
//
//weft:kernel
func capped(x []int) (s int) {
	//weft:parallel
	for _, v := range x {
		if s < 100 {
			s += v
		}
	}
	return s
}

// want: error: s passes from one iteration of this //weft:parallel loop to the next in a way that is neither
//
//weft:kernel
func boundsOwnLoop(x []int, s int) int {
	//weft:parallel
	for _, v := range x {
		for k := range s {
			s ^= k + v
		}
	}
	return s
}

// want: error: previous passes from one iteration of this //weft:parallel loop to the next and is read there
//
//weft:kernel
func difference(x, out []int) {
	previous := 0
	//weft:parallel
	for i, v := range x {
		out[i] = v - previous
		previous = v
	}
}

// want: error: a, b depend on each other
//
//weft:kernel
func coupled(x []int, a, b int) int {
	//weft:parallel
	for _, v := range x {
		a, b = a+b, b+a*v
	}
	return a
}

// want: error: leaving the //weft:parallel loop
//
//weft:kernel
func stopsEarly(x []int) {
	//weft:parallel
	for i, v := range x {
		if v < 0 {
			break
		}
		x[i] = 0
	}
}
