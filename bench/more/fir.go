package more

// fir filters x, which is taps-1 longer than the n outputs.
//
//weft:kernel
func fir(x, h, y []float32, n, taps int) {
	//weft:parallel
	for i := range n {
		var sum float32
		for t := range taps {
			sum += h[t] * x[i+t]
		}
		y[i] = sum
	}
}
