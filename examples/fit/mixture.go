package main

import "math"

//go:generate go run github.com/weft-go/weft/cmd/weft gen

type point struct{ x, y float64 }

// The numbers that describe one Gaussian. Any values are valid, so the search needs no constraints.
const (
	logWeight = iota
	meanX
	meanY
	logSharpnessX
	logSharpnessY
	shear
	perGaussian
)

// weighted returns the density of Gaussian g at p, times its weight.
func weighted(g []float64, p point) float64 {
	dx, dy := p.x-g[meanX], p.y-g[meanY]
	u, v := dx*math.Exp(g[logSharpnessX]), dy*math.Exp(g[logSharpnessY])+dx*g[shear]
	return math.Exp(g[logWeight]+g[logSharpnessX]+g[logSharpnessY]-(u*u+v*v)/2) / (2 * math.Pi)
}

// surprise returns the mean negative log-likelihood of points under a mixture.
//
//weft:kernel
//weft:grad mixture
func surprise(mixture []float64, points []point) float64 {
	var weight, total float64
	for k := 0; k < len(mixture); k += perGaussian {
		weight += math.Exp(mixture[k+logWeight])
	}
	//weft:parallel
	for _, p := range points {
		density := 1e-300 // so that a wild guess is not infinitely bad
		for k := range len(mixture) / perGaussian {
			density += weighted(mixture[k*perGaussian:], p)
		}
		total -= math.Log(density / weight)
	}
	return total / float64(len(points))
}
