// Pathtracer renders spheres of glass, metal and clay, and prints Weft's time beside plain Go's.
//
//	go run ./examples/pathtracer [OUT.png]
package main

import (
	"image"
	"image/color"
	"io"
	"math"

	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
	"github.com/weft-go/weft/examples/internal/demo"
	"github.com/weft-go/weft/examples/pathtracer/trace"
)

const samples = 32 // for each pixel

func main() {
	demo.Main("pathtracer", func(out io.Writer) (image.Image, error) { return run(out, 960), nil })
}

func run(out io.Writer, width int) *image.RGBA {
	height, spheres := width/2, scene()
	plain, pixels := make([]trace.Vec, width*height), make([]trace.Vec, width*height)
	demo.Race(out,
		func() { trace.PlainRender(plain, width, height, samples, spheres) },
		func() { trace.Render(pixels, width, height, samples, spheres) })

	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for i, p := range pixels {
		img.SetRGBA(i%width, i/width, color.RGBA{shade(p.X), shade(p.Y), shade(p.Z), 255})
	}
	return img
}

// shade applies a gamma of two.
func shade(light float32) uint8 { return uint8(255 * math.Sqrt(float64(min(light, 1)))) }

func scene() []trace.Sphere {
	rgb := func(r, g, b float32) trace.Vec { return trace.Vec{X: r, Y: g, Z: b} }
	ball := func(x, z, radius float32, material trace.Material, colour trace.Vec) trace.Sphere {
		return trace.Sphere{Centre: trace.Vec{X: x, Y: radius - 1, Z: z}, Radius: radius, Colour: colour, Material: material}
	}
	spheres := []trace.Sphere{
		{Centre: trace.Vec{Y: -201, Z: -5}, Radius: 200, Colour: rgb(0.5, 0.5, 0.45)}, // the ground
		ball(-2.2, -5.5, 1, trace.Matte, rgb(0.8, 0.25, 0.15)),
		ball(0, -5, 1, trace.Glass, rgb(1, 1, 1)),
		ball(2.2, -5.5, 1, trace.Mirror, rgb(0.85, 0.75, 0.5)),
	}
	for i := range 7 {
		t := float32(i) / 6
		spheres = append(spheres, ball(3.9*t-1.95, -3.3, 0.16, trace.Material(i%2), rgb(0.9-0.8*t, 0.3+0.4*t, 0.2+0.7*t)))
	}
	return spheres
}
