package p

//weft:kernel
func invert(x, y []float32) {
	for i, v := range x {
		y[i] = 1 - v
	}
}
