package more

// atax sets y to the transpose of a times a times x. a is m by n.
//
//weft:kernel
func atax(a, x, y []float64, m, n int) {
	clear(y)
	for i := range m {
		dot := 0.0
		//weft:parallel
		for j := range n {
			dot += a[i*n+j] * x[j]
		}
		for j := range n {
			y[j] += a[i*n+j] * dot
		}
	}
}
