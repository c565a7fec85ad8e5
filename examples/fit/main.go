// Fit finds the mixture of Gaussians that best explains some points, with
// gonum's L-BFGS and a gradient from Weft, and draws both.
//
//	go run ./examples/fit [OUT.png]
package main

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/optimize"

	"github.com/weft-go/weft/examples/internal/demo"
)

var truth = []float64{
	0, -2, -1, 0.2, 1, 1.5,
	0.5, 1.5, 1.5, 0, 0.8, -1,
	-0.5, 2, -2, 1, 0.5, 0,
}

func main() { demo.Main("fit", run) }

func run(out io.Writer) (image.Image, error) {
	points := sample(truth, 6000)
	result, err := fit(points)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(out, "surprise %.4f after %d gradients; the true mixture has %.4f\n", result.F, result.GradEvaluations, Surprise(truth, points))
	return draw(result.X, points), nil
}

func fit(points []point) (*optimize.Result, error) {
	problem := optimize.Problem{
		Func: func(x []float64) float64 { return Surprise(x, points) },
		Grad: func(grad, x []float64) {
			clear(grad) // an adjoint accumulates
			SurpriseGrad(x, grad, points, 1)
		},
	}
	guess := []float64{0, -1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, -1, 0, 0, 0}
	return optimize.Minimize(problem, guess, &optimize.Settings{GradientThreshold: 1e-5}, &optimize.LBFGS{})
}

// sample draws about n points from a mixture.
func sample(mixture []float64, n int) (points []point) {
	r := rand.New(rand.NewPCG(1, 2))
	for g := mixture; len(g) > 0; g = g[perGaussian:] {
		for range int(float64(n*perGaussian/len(mixture)) * math.Exp(g[logWeight])) {
			dx := r.NormFloat64() / math.Exp(g[logSharpnessX])
			dy := (r.NormFloat64() - dx*g[shear]) / math.Exp(g[logSharpnessY])
			points = append(points, point{g[meanX] + dx, g[meanY] + dy})
		}
	}
	return points
}

// draw shows the points over bands of the mixture's density.
func draw(mixture []float64, points []point) image.Image {
	const size, perUnit = 600, 60
	img := image.NewRGBA(image.Rect(0, 0, size, size))
	for y := range size {
		for x := range size {
			var density float64
			for g := mixture; len(g) > 0; g = g[perGaussian:] {
				density += weighted(g, point{float64(x-size/2) / perUnit, float64(size/2-y) / perUnit})
			}
			band := uint8(min(max(math.Log(density)+7, 0), 7))
			img.Set(x, y, color.RGBA{255, 255 - 12*band, 255 - 30*band, 255})
		}
	}
	for _, p := range points {
		img.Set(size/2+int(p.x*perUnit), size/2-int(p.y*perUnit), color.RGBA{20, 40, 110, 255})
	}
	return img
}
