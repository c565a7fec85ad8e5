package cases

// This file has the applications.

import (
	"math"
	"slices"

	"github.com/weft-go/weft/bench/apps"
	"github.com/weft-go/weft/examples/equalizer/filter"
	"github.com/weft-go/weft/examples/pathtracer/trace"
)

var applications = []Case{
	// One rounding that differs moves a quantised activation by a whole step.
	{Name: "transformer", tolerance: 0.05, draw: func(in inputs) Call {
		dim, pos := max(in.dim(2048, 1024, 192), 64), in.dim(1000, 300, 41)
		model := in.model(dim, in.dim(16, 8, 3), pos+1)
		logits := make([]float32, in.dim(32_000, 16_000, 501))
		model.Embedding = in.groups8(len(logits), dim)
		arrays := []any{logits, model.Embedding, model.FinalNorm}
		for _, l := range model.Layers {
			arrays = append(arrays, l.AttentionNorm, l.FeedNorm, l.Query, l.Key, l.Value, l.Output, l.Gate, l.Up, l.Down, l.Keys, l.Values)
		}
		return Call{func() { apps.Forward(model, 5, pos, logits) }, arrays}
	}},
	{Name: "neighbours", tolerance: 1e-5, outliers: 0.001, draw: func(in inputs) Call {
		n, count, dim, k := in.dim(1_000_000, 100_000, 1501), in.dim(1000, 48, 21), in.dim(128, 96, 40), in.dim(10, 10, 5)
		points, queries, found := in.floats(n*dim, -1, 1), in.floats(count*dim, -1, 1), make([]apps.Neighbour, count*k)
		return Call{func() { apps.Neighbours(points, queries, dim, k, found) }, []any{cast[float32](found), points, queries}}
	}},
	{Name: "equalizer", tolerance: 1e-5, draw: func(in inputs) Call {
		n, size := in.dim(100_000_000, 2_000_000, 20_001), in.dim(4096, 2048, 256)
		sound, out, response := in.floats(n, -1, 1), make([]float32, n), cast[complex64](in.floats(2*size, -1, 1))
		return Call{func() { filter.Apply(out, sound, response, size/4+1) }, []any{out, sound, response}}
	}},
	// A path that grazes a sphere may go either way.
	{Name: "pathtracer", tolerance: 1e-3, outliers: 0.02, draw: func(in inputs) Call {
		w, h, samples := in.dim(1920, 480, 61), in.dim(1080, 270, 35), in.dim(64, 8, 4)
		pixels, scene := make([]trace.Vec, w*h), in.scene(in.dim(100, 40, 12))
		return Call{func() { trace.Render(pixels, w, h, samples, scene) }, []any{cast[float32](pixels), scene}}
	}},
}

// IsApplication reports whether b is a whole application, which has no twin in C.
func (b Case) IsApplication() bool {
	return slices.ContainsFunc(applications, func(app Case) bool { return app.Name == b.Name })
}

func (in inputs) model(dim, layers, context int) *apps.Model {
	hidden := dim * 8 / 3 / apps.GroupSize * apps.GroupSize
	return &apps.Model{
		Dim: dim, Hidden: hidden, Heads: dim / 64, FinalNorm: in.floats(dim, 0.5, 1.5),
		Layers: fill(layers, func() apps.Layer {
			return apps.Layer{
				AttentionNorm: in.floats(dim, 0.5, 1.5), FeedNorm: in.floats(dim, 0.5, 1.5),
				Query: in.groups8(dim, dim), Key: in.groups8(dim, dim), Value: in.groups8(dim, dim), Output: in.groups8(dim, dim),
				Gate: in.groups4(hidden, dim), Up: in.groups4(hidden, dim), Down: in.groups4(dim, hidden),
				Keys: in.floats(context*dim, -1, 1), Values: in.floats(context*dim, -1, 1),
			}
		}),
	}
}

// weightScale keeps a product about as large as its operand.
func (in inputs) weightScale(largest, columns int) float32 {
	return (1 + in.Float32()) / float32(largest) / float32(math.Sqrt(float64(columns)))
}

func (in inputs) groups8(rows, columns int) []apps.Group8 {
	return fill(rows*columns/apps.GroupSize, func() apps.Group8 {
		return apps.Group8{Scale: in.weightScale(128, columns), Q: [apps.GroupSize]int8(cast[int8](in.bytes(apps.GroupSize)))}
	})
}

func (in inputs) groups4(rows, columns int) []apps.Group4 {
	return fill(rows*columns/apps.GroupSize, func() apps.Group4 {
		return apps.Group4{Scale: in.weightScale(8, columns), Q: [apps.GroupSize / 2]uint8(in.bytes(apps.GroupSize / 2))}
	})
}

func (in inputs) scene(n int) []trace.Sphere {
	ground := trace.Sphere{Centre: trace.Vec{Y: -101, Z: -6}, Radius: 100, Colour: trace.Vec{X: 0.6, Y: 0.6, Z: 0.6}}
	return append(fill(n-1, func() trace.Sphere {
		r := 0.2 + 0.4*in.Float32()
		return trace.Sphere{
			Centre: trace.Vec{X: 8*in.Float32() - 4, Y: r - 1, Z: -4 - 6*in.Float32()}, Radius: r,
			Colour: trace.Vec{X: in.Float32(), Y: in.Float32(), Z: in.Float32()}, Material: trace.Material(in.IntN(6) % 4),
		}
	}), ground)
}
