package more

// grey converts n interleaved RGB pixels.
//
//weft:kernel
func grey(rgb, out []uint8, n int) {
	//weft:parallel
	for i := range n {
		out[i] = uint8((77*int(rgb[3*i]) + 150*int(rgb[3*i+1]) + 29*int(rgb[3*i+2]) + 128) >> 8)
	}
}
