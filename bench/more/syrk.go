package more

// syrk adds a times its transpose to the lower triangle of c. a is n by k.
//
//weft:kernel
func syrk(a, c []float64, n, k int) {
	//weft:parallel
	for i := range n {
		for j := 0; j <= i; j++ {
			sum := c[i*n+j]
			for p := range k {
				sum += a[i*k+p] * a[j*k+p]
			}
			c[i*n+j] = sum
		}
	}
}
