package kernels

// These cannot go in a C library.

//weft:kernel
func added(x, y []float32) []float32 {
	sums := make([]float32, len(x))
	for i, v := range x {
		sums[i] = v + y[i]
	}
	return sums
}

// A Gain amplifies.
type Gain struct{ Factor float32 }

//weft:kernel
func (g *Gain) apply(x, y []float32) int {
	for i, v := range x {
		y[i] = g.Factor * v
	}
	return len(x)
}
