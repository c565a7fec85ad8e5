package more

// lu factors a copy of in, without pivoting.
//
//weft:kernel
func lu(in, a []float64, n int) {
	copy(a, in)
	for k := range n {
		//weft:parallel
		for i := k + 1; i < n; i++ {
			f := a[i*n+k] / a[k*n+k]
			a[i*n+k] = f
			for j := k + 1; j < n; j++ {
				a[i*n+j] -= f * a[k*n+j]
			}
		}
	}
}
