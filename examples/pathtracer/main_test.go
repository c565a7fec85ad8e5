package main

import (
	"io"
	"math"
	"testing"

	"github.com/weft-go/weft/examples/pathtracer/trace"
)

// Fused products may send a path that grazes a sphere another way, so a few pixels differ.
func TestAgreesWithGo(t *testing.T) {
	t.Setenv("WEFT_STRICT", "1")
	const width, height = 77, 39
	want, got := make([]trace.Vec, width*height), make([]trace.Vec, width*height)
	trace.PlainRender(want, width, height, 2, scene())
	trace.Render(got, width, height, 2, scene())
	differing := 0
	for i, w := range want {
		if g := got[i]; !(math.Abs(float64(g.X-w.X))+math.Abs(float64(g.Y-w.Y))+math.Abs(float64(g.Z-w.Z)) < 0.01) {
			differing++
		}
	}
	if differing > len(want)/100 {
		t.Errorf("%d of %d pixels differ", differing, len(want))
	}
}

// Inside a lamp, all light is the lamp's, whatever else it has passed through.
func TestGlassAndMirrorsLoseNoLight(t *testing.T) {
	white := trace.Vec{X: 1, Y: 1, Z: 1}
	for _, material := range []trace.Material{trace.Matte, trace.Mirror, trace.Glass} {
		pixels := make([]trace.Vec, 32*32)
		trace.Render(pixels, 32, 32, 4, []trace.Sphere{
			{Radius: 20, Colour: white, Material: trace.Lamp},
			{Centre: trace.Vec{Z: -4}, Radius: 1, Colour: white, Material: material},
		})
		var sum float32
		for _, p := range pixels {
			sum += p.Y
		}
		if mean := sum / float32(len(pixels)); !(0.995 < mean && mean <= 1) {
			t.Errorf("material %d: the mean light is %v, want 1", material, mean)
		}
	}
}

func TestTheSkyIsBlue(t *testing.T) {
	if sky := run(io.Discard, 32).RGBAAt(16, 0); sky.B < 250 || sky.R > 220 {
		t.Errorf("the top of the picture is %v", sky)
	}
}
