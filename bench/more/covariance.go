package more

// covariance centres the n rows of data, which have m columns, and sets cov.
//
//weft:kernel
func covariance(data, cov []float64, n, m int) {
	mean := make([]float64, m)
	for i := range n {
		for j := range m {
			mean[j] += data[i*m+j]
		}
	}
	//weft:parallel
	for i := range n {
		for j := range m {
			data[i*m+j] -= mean[j] / float64(n)
		}
	}
	//weft:parallel
	for a := range m {
		for b := range m {
			sum := 0.0
			for i := range n {
				sum += data[i*m+a] * data[i*m+b]
			}
			cov[a*m+b] = sum / float64(n-1)
		}
	}
}
