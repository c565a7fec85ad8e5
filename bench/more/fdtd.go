package more

// fdtd advances electric and magnetic fields on a w by h grid.
//
//weft:kernel
func fdtd(ex, ey, hz []float64, w, h, steps int) {
	for range steps {
		//weft:parallel
		for y := 1; y < h; y++ {
			for x := 1; x < w; x++ {
				ey[y*w+x] -= 0.5 * (hz[y*w+x] - hz[(y-1)*w+x])
				ex[y*w+x] -= 0.5 * (hz[y*w+x] - hz[y*w+x-1])
			}
		}
		//weft:parallel
		for y := range h - 1 {
			for x := range w - 1 {
				hz[y*w+x] -= 0.7 * (ex[y*w+x+1] - ex[y*w+x] + ey[(y+1)*w+x] - ey[y*w+x])
			}
		}
	}
}
