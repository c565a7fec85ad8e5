// Package tutorial holds the kernels of docs/tutorial-schedules.md: one blur, under several schedules.
package tutorial

//go:generate go run github.com/weft-go/weft/cmd/weft gen

func mean3(a, b, c uint8) uint8 { return uint8((int(a) + int(b) + int(c)) / 3) }

// blur averages each 3x3 square of an RGB image. out is w by h pixels, and in is w+2 by h+2.
func blur(in, out []uint8, w, h int) {
	tmp := make([]uint8, (h+2)*w*3)
	for y := range h + 2 {
		for x := range w {
			for c := range 3 {
				i := (y*(w+2)+x)*3 + c
				tmp[(y*w+x)*3+c] = mean3(in[i], in[i+3], in[i+6])
			}
		}
	}
	for y := range h {
		for x := range w {
			for c := range 3 {
				i := (y*w+x)*3 + c
				out[i] = mean3(tmp[i], tmp[i+w*3], tmp[i+2*w*3])
			}
		}
	}
}

//weft:kernel
//weft:schedule cpu tmp.coalesce(x, c); out.coalesce(x, c)
func twoPasses(in, out []uint8, w, h int) { blur(in, out, w, h) }

//weft:kernel
//weft:schedule cpu tmp.coalesce(x, c); out.coalesce(x, c)
//weft:schedule cpu out.tile(y, x, 32, 4096).parallel(y0)
func tiled(in, out []uint8, w, h int) { blur(in, out, w, h) }

//weft:kernel
//weft:schedule cpu tmp.coalesce(x, c); out.coalesce(x, c)
//weft:schedule cpu out.tile(y, x, 32, 4096).parallel(y0); tmp.compute_at(out, x0)
func perTile(in, out []uint8, w, h int) { blur(in, out, w, h) }

//weft:kernel
//weft:schedule cpu tmp.coalesce(x, c); out.coalesce(x, c)
//weft:schedule cpu out.strips(y, 128); tmp.store_at(out, y0).compute_at(out, y1)
func sliding(in, out []uint8, w, h int) { blur(in, out, w, h) }

//weft:kernel
func automatic(in, out []uint8, w, h int) { blur(in, out, w, h) }
