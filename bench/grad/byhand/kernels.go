package main

import "math"

//go:generate go run github.com/weft-go/weft/cmd/weft gen

// rosenbrock is the usual test of optimisers.
//
//weft:kernel
//weft:grad x
func rosenbrock(x []float64) (total float64) {
	for i := range len(x) - 1 {
		a, b := x[i+1]-x[i]*x[i], 1-x[i]
		total += 100*a*a + b*b
	}
	return total
}

// line returns the squared error of a straight line through the points (x, y).
//
//weft:kernel
//weft:grad slope offset
func line(x, y []float64, slope, offset float64) (total float64) {
	for i, v := range x {
		e := slope*v + offset - y[i]
		total += e * e
	}
	return total
}

// logSumExp is a smooth maximum.
//
//weft:kernel
//weft:grad x
func logSumExp(x []float64) float64 {
	top := math.Inf(-1)
	for _, v := range x {
		top = max(top, v)
	}
	sum := 0.0
	for _, v := range x {
		sum += math.Exp(v - top)
	}
	return top + math.Log(sum)
}

// matVec sets y to the product of a square matrix and x.
//
//weft:kernel
//weft:grad a x y
func matVec(a, x, y []float64) {
	for i := range y {
		sum := 0.0
		for j, v := range x {
			sum += a[i*len(x)+j] * v
		}
		y[i] = sum
	}
}

// smoothing returns the squared error of exponential smoothing as a forecast.
//
//weft:kernel
//weft:grad alpha
func smoothing(x []float64, alpha float64) (total float64) {
	level := 0.0
	for _, v := range x {
		e := v - level
		total += e * e
		level += alpha * e
	}
	return total
}

type point struct{ x, y float64 }

type spring struct {
	from, to int32
	rest     float64
}

// springs returns the energy of a net.
//
//weft:kernel
//weft:grad points
func springs(points []point, net []spring) (energy float64) {
	for _, s := range net {
		dx, dy := points[s.to].x-points[s.from].x, points[s.to].y-points[s.from].y
		stretch := math.Sqrt(dx*dx+dy*dy) - s.rest
		energy += stretch * stretch
	}
	return energy
}

// deposit shares each particle between the two cells around it. Positions are below 2.
//
//weft:kernel
//weft:grad x density
func deposit(x, density []float64) {
	for _, v := range x {
		at := v * float64(len(density)/2)
		k := int(at)
		t := at - float64(k)
		density[k] += 1 - t
		density[k+1] += t
	}
}

// render blends samples along a ray, until hardly any light gets through.
//
//weft:kernel
//weft:grad opacity colour
func render(opacity, colour []float64, scale float64) (seen float64) {
	light := 1.0
	for i := 0; i < len(opacity) && light > 1e-3; i++ {
		a := scale * opacity[i]
		seen += light * a * colour[i]
		light *= 1 - a
	}
	return seen
}

// roots replaces each number by its cube root, which it finds by Newton's method.
//
//weft:kernel
//weft:grad x
func roots(x []float64) {
	for i, a := range x {
		r := 1.0
		for math.Abs(r*r*r-a) > 1e-9 {
			r = (2*r + a/(r*r)) / 3
		}
		x[i] = r
	}
}

// solve overwrites x with the solution of a system that has 4+d on its diagonal and ones beside it.
//
//weft:kernel
//weft:grad d x
func solve(d, x []float64) {
	c := make([]float64, len(x))
	c[0] = 1 / (4 + d[0])
	x[0] *= c[0]
	for i := 1; i < len(x); i++ {
		c[i] = 1 / (4 + d[i] - c[i-1])
		x[i] = (x[i] - x[i-1]) * c[i]
	}
	for i := len(x) - 2; i >= 0; i-- {
		x[i] -= c[i] * x[i+1]
	}
}
