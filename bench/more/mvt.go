package more

// mvt adds a times y1 to x1, and the transpose of a times y2 to x2.
//
//weft:kernel
func mvt(a, x1, x2, y1, y2 []float64, n int) {
	//weft:parallel
	for i := range n {
		for j := range n {
			x1[i] += a[i*n+j] * y1[j]
		}
	}
	//weft:parallel
	for i := range n {
		for j := range n {
			x2[i] += a[j*n+i] * y2[j]
		}
	}
}
