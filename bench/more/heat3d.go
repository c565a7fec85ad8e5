package more

func diffuse(dst, src []float64, n int) {
	//weft:parallel
	for z := 1; z < n-1; z++ {
		for y := 1; y < n-1; y++ {
			for x := 1; x < n-1; x++ {
				i := (z*n+y)*n + x
				dst[i] = 0.25*src[i] + 0.125*(src[i-1]+src[i+1]+src[i-n]+src[i+n]+src[i-n*n]+src[i+n*n])
			}
		}
	}
}

// heat3d diffuses heat in an n by n by n grid, from a into b and back.
//
//weft:kernel
func heat3d(a, b []float64, n, steps int) {
	for range steps {
		diffuse(b, a, n)
		diffuse(a, b, n)
	}
}
