package more

// doitgen multiplies each innermost row of the nr by nq by np array a by the matrix c.
//
//weft:kernel
func doitgen(a, c, out []float64, nr, nq, np int) {
	//weft:parallel
	for r := range nr {
		for q := range nq {
			for p := range np {
				sum := 0.0
				for s := range np {
					sum += a[(r*nq+q)*np+s] * c[s*np+p]
				}
				out[(r*nq+q)*np+p] = sum
			}
		}
	}
}
