// Package kernels has a kernel of each common kind. All take two slices and
// return one value, so that one harness can drive them through every interface.
package kernels

//go:generate go tool weft gen

//weft:kernel
func scale(x, y []float32) int {
	for i, v := range x {
		y[i] = 2*v + 1
	}
	return len(x)
}

//weft:kernel
func dot(x, y []float32) (sum float32) {
	//weft:parallel
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

//weft:kernel
func filter(x, y []float32) (kept int) {
	//weft:parallel
	for _, v := range x {
		if v > 0.5 {
			y[kept] = v
			kept++
		}
	}
	return kept
}

//weft:kernel
func smooth(x, y []float32) int {
	for i := 1; i < len(x)-1; i++ {
		y[i] = (x[i-1] + 2*x[i] + x[i+1]) / 4
	}
	return len(x)
}

// A Body moves in a plane.
type Body struct{ X, Y, VX, VY float32 }

//weft:kernel
func advance(x, y []Body) int {
	for i, b := range x {
		y[i] = Body{b.X + b.VX/64, b.Y + b.VY/64, b.VX, b.VY - 0.125}
	}
	return len(x)
}

//weft:kernel
func raise[T float32](x, y []T) int {
	for i, v := range x {
		y[i] = y[i]/2 + v
	}
	return len(x)
}
