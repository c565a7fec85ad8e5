package main

//go:generate go run github.com/weft-go/weft/cmd/weft gen

// radius is how many pixels the filter reaches to each side.
const radius = 4

// binomial returns the weighted mean of nine bytes, step apart. The weights are
// a row of Pascal's triangle, which is close to a Gaussian and adds up to 256.
func binomial(p []uint8, i, step int) uint8 {
	p = p[i : i+8*step+1]
	sum := int(p[0]) + 8*int(p[step]) + 28*int(p[2*step]) + 56*int(p[3*step]) + 70*int(p[4*step]) +
		56*int(p[5*step]) + 28*int(p[6*step]) + 8*int(p[7*step]) + int(p[8*step])
	return uint8((sum + 128) / 256)
}

// blur filters an image of four bytes a pixel, along rows and then down columns.
// out is w by h pixels, and in has radius more on every side.
//
//weft:kernel
func blur(in, out []uint8, w, h int) {
	inRow, row := 4*(w+2*radius), 4*w
	across := make([]uint8, (h+2*radius)*row)
	//weft:parallel
	for y := range h + 2*radius {
		for x := range row {
			across[y*row+x] = binomial(in, y*inRow+x, 4)
		}
	}
	//weft:parallel
	for y := range h {
		for x := range row {
			out[y*row+x] = binomial(across, y*row+x, row)
		}
	}
}
