// Mandelbrot draws the Mandelbrot set, and prints Weft's time beside plain Go's.
//
//	go run ./examples/mandelbrot [OUT.png]
package main

import (
	"image"
	"image/color"
	"io"
	"math"

	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
	_ "github.com/weft-go/weft/device/opengl"
	"github.com/weft-go/weft/examples/internal/demo"
)

const limit = 255 // so that a count is an index in the palette

func main() {
	demo.Main("mandelbrot", func(out io.Writer) (image.Image, error) { return run(out, 1800) })
}

func run(out io.Writer, width int) (*image.Paletted, error) {
	if err := weftViewRender.Compile(); err != nil {
		return nil, err
	}
	v := view{w: width, h: width * 3 / 4, left: -2.25, top: 1.2, step: 3.2 / float32(width)}
	plain, counts := make([]int32, v.w*v.h), make([]int32, v.w*v.h)
	demo.Race(out, func() { v.render(plain, limit) }, func() { v.Render(counts, limit) })

	img := image.NewPaletted(image.Rect(0, 0, v.w, v.h), palette())
	for i, n := range counts {
		img.Pix[i] = uint8(n)
	}
	return img, nil
}

// palette runs from night blue through white to amber, and ends in black for the set itself.
func palette() color.Palette {
	var colors color.Palette
	for n := range limit {
		t := math.Sqrt(float64(n) / limit)
		bump := func(centre, width float64) uint8 {
			d := (t - centre) / width
			return uint8(255 * math.Exp(-d*d))
		}
		colors = append(colors, color.RGBA{bump(0.68, 0.3), bump(0.55, 0.27), bump(0.4, 0.26), 255})
	}
	return append(colors, color.Black)
}
