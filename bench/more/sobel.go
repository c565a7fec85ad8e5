package more

func magnitude(v int) int { return max(v, -v) }

// sobel finds the edges of a grey image. out is w by h pixels and in is w+2 by h+2.
//
//weft:kernel
func sobel(in, out []uint8, w, h int) {
	at := func(x, y int) int { return int(in[y*(w+2)+x]) }
	//weft:parallel
	for y := range h {
		for x := range w {
			gx := at(x+2, y) + 2*at(x+2, y+1) + at(x+2, y+2) - at(x, y) - 2*at(x, y+1) - at(x, y+2)
			gy := at(x, y+2) + 2*at(x+1, y+2) + at(x+2, y+2) - at(x, y) - 2*at(x+1, y) - at(x+2, y)
			out[y*w+x] = uint8(min(magnitude(gx)+magnitude(gy), 255))
		}
	}
}
