package main

//go:generate go run github.com/weft-go/weft/cmd/weft gen

// A view is a window on the complex plane.
type view struct {
	w, h            int
	left, top, step float32
}

// escape counts the steps of z = z*z + c before z leaves the circle of radius 2.
func escape(cr, ci float32, limit int32) int32 {
	var zr, zi float32
	for n := range limit {
		if zr*zr+zi*zi > 4 {
			return n
		}
		zr, zi = zr*zr-zi*zi+cr, 2*zr*zi+ci
	}
	return limit
}

// render stores the escape count of each pixel, row by row.
//
//weft:kernel
func (v view) render(counts []int32, limit int32) {
	//weft:parallel
	for y := range v.h {
		for x := range v.w {
			counts[y*v.w+x] = escape(v.left+float32(x)*v.step, v.top-float32(y)*v.step, limit)
		}
	}
}
