package main

// This file makes the arguments, for about n elements.

import (
	"math"
	"slices"
	"unsafe"
)

// A trial holds the arguments of one side: Weft's, or that written by hand.
type trial struct{ arrays [][]float64 }

// floats returns n numbers from 0.5 to 1.5.
func (t *trial) floats(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		_, x[i] = math.Modf(math.Phi*float64(i) + math.E*float64(len(t.arrays)))
		x[i] += 0.5
	}
	t.arrays = append(t.arrays, x)
	return x
}

// restorer returns a function that undoes what a call has overwritten.
func restorer(arrays ...[]float64) func() {
	var first [][]float64
	for _, x := range arrays {
		first = append(first, slices.Clone(x))
	}
	return func() {
		for i, x := range arrays {
			copy(x, first[i])
		}
	}
}

func pick[F any](byHand bool, generated, written F) F {
	if byHand {
		return written
	}
	return generated
}

func sum2(a, b float64) float64    { return a + b }
func sum3(a, b, c float64) float64 { return a + b + c }

func asPoints(x []float64) []point { return unsafe.Slice((*point)(unsafe.Pointer(&x[0])), len(x)/2) }

// calls are the value, the gradient and the tangent. Each returns the sum of its results.
type calls = [3]func() float64

var cases = []struct {
	name    string
	prepare func(t *trial, n int, byHand bool) calls
}{
	{"rosenbrock", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, Rosenbrock, rosenbrock), pick(h, RosenbrockGrad, rosenbrockGrad), pick(h, RosenbrockTangent, rosenbrockTangent)
		x, dx := t.floats(n), t.floats(n)
		return calls{func() float64 { return f(x) }, func() float64 { return grad(x, dx, 1) }, func() float64 { return sum2(tan(x, dx)) }}
	}},
	{"line", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, Line, line), pick(h, LineGrad, lineGrad), pick(h, LineTangent, lineTangent)
		x, y := t.floats(n), t.floats(n)
		return calls{
			func() float64 { return f(x, y, 2, 3) }, func() float64 { return sum3(grad(x, y, 2, 3, 1)) },
			func() float64 { return sum2(tan(x, y, 2, 1, 3, 1)) },
		}
	}},
	{"logSumExp", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, LogSumExp, logSumExp), pick(h, LogSumExpGrad, logSumExpGrad), pick(h, LogSumExpTangent, logSumExpTangent)
		x, dx := t.floats(n), t.floats(n)
		return calls{func() float64 { return f(x) }, func() float64 { return grad(x, dx, 1) }, func() float64 { return sum2(tan(x, dx)) }}
	}},
	{"matVec", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, MatVec, matVec), pick(h, MatVecGrad, matVecGrad), pick(h, MatVecTangent, matVecTangent)
		n = int(math.Sqrt(float64(n)))
		a, da, x, dx, y, dy := t.floats(n*n), t.floats(n*n), t.floats(n), t.floats(n), t.floats(n), t.floats(n)
		return calls{
			func() float64 { f(a, x, y); return 0 }, func() float64 { grad(a, da, x, dx, y, dy); return 0 },
			func() float64 { tan(a, da, x, dx, y, dy); return 0 },
		}
	}},
	{"smoothing", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, Smoothing, smoothing), pick(h, SmoothingGrad, smoothingGrad), pick(h, SmoothingTangent, smoothingTangent)
		x := t.floats(n)
		return calls{func() float64 { return f(x, 0.3) }, func() float64 { return sum2(grad(x, 0.3, 1)) }, func() float64 { return sum2(tan(x, 0.3, 1)) }}
	}},
	{"springs", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, Springs, springs), pick(h, SpringsGrad, springsGrad), pick(h, SpringsTangent, springsTangent)
		p, dp, net := asPoints(t.floats(n)), asPoints(t.floats(n)), make([]spring, n)
		for i := range net {
			net[i] = spring{int32(i / 2), int32((i/2 + 1 + i%2*(i%(len(p)-1))%50) % len(p)), 0.1}
		}
		return calls{func() float64 { return f(p, net) }, func() float64 { return grad(p, dp, net, 1) }, func() float64 { return sum2(tan(p, dp, net)) }}
	}},
	{"deposit", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, Deposit, deposit), pick(h, DepositGrad, depositGrad), pick(h, DepositTangent, depositTangent)
		x, dx, y, dy := t.floats(n), t.floats(n), t.floats(256), t.floats(256)
		return calls{func() float64 { f(x, y); return 0 }, func() float64 { grad(x, dx, y, dy); return 0 }, func() float64 { tan(x, dx, y, dy); return 0 }}
	}},
	{"render", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, Render, render), pick(h, RenderGrad, renderGrad), pick(h, RenderTangent, renderTangent)
		x, dx, y, dy, scale := t.floats(n), t.floats(n), t.floats(n), t.floats(n), 8/float64(n+8)
		return calls{
			func() float64 { return f(x, y, scale) }, func() float64 { return grad(x, dx, y, dy, scale, 1) },
			func() float64 { return sum2(tan(x, dx, y, dy, scale)) },
		}
	}},
	{"roots", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, Roots, roots), pick(h, RootsGrad, rootsGrad), pick(h, RootsTangent, rootsTangent)
		x, dx := t.floats(n), t.floats(n)
		restore := restorer(x, dx)
		return calls{
			func() float64 { restore(); f(x); return 0 }, func() float64 { restore(); grad(x, dx); return 0 },
			func() float64 { restore(); tan(x, dx); return 0 },
		}
	}},
	{"solve", func(t *trial, n int, h bool) calls {
		f, grad, tan := pick(h, Solve, solve), pick(h, SolveGrad, solveGrad), pick(h, SolveTangent, solveTangent)
		d, dd, x, dx := t.floats(n), t.floats(n), t.floats(n), t.floats(n)
		restore := restorer(x, dx)
		return calls{
			func() float64 { restore(); f(d, x); return 0 }, func() float64 { restore(); grad(d, dd, x, dx); return 0 },
			func() float64 { restore(); tan(d, dd, x, dx); return 0 },
		}
	}},
}
