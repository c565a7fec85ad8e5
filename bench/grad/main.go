// Grad times each kernel's value and gradient against its value alone, and
// reports the memory that the gradient's first call allocates. peer.py times
// the same functions in JAX.
//
//	go run ./bench/grad [KERNEL...]
package main

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
)

// An arena makes arguments, and resets them before each timing, as calls overwrite them.
type arena struct {
	*rand.Rand
	resets []func()
}

func keep[T any](a *arena, s []T) []T {
	initial := slices.Clone(s)
	a.resets = append(a.resets, func() { copy(s, initial) })
	return s
}

// floats returns a slice and its adjoint.
func (a *arena) floats(n int) (x, dx []float32) {
	x, dx = make([]float32, n), make([]float32, n)
	for i := range x {
		x[i], dx[i] = 0.5+a.Float32(), 1
	}
	return keep(a, x), keep(a, dx)
}

// Each case takes a scale, which is 8 in a real run.
var cases = []struct {
	name    string
	prepare func(a *arena, scale int) (value, grad func())
}{
	{"dot", func(a *arena, scale int) (value, grad func()) {
		x, dx := a.floats(scale << 19)
		y, dy := a.floats(scale << 19)
		return func() { Dot(x, y) }, func() { DotGrad(x, dx, y, dy, 1) }
	}},
	{"gemm", func(a *arena, scale int) (value, grad func()) {
		n := 64 * scale
		x, dx := a.floats(n * n)
		y, dy := a.floats(n * n)
		z, dz := a.floats(n * n)
		return func() { Gemm(x, y, z, n, n, n) }, func() { GemmGrad(x, dx, y, dy, z, dz, n, n, n) }
	}},
	{"conv2d", func(a *arena, scale int) (value, grad func()) {
		c, n := 4*scale, 16*scale
		in, din := a.floats(c * (n + 2) * (n + 2))
		w, dw := a.floats(c * c * 9)
		b, db := a.floats(c)
		out, dout := a.floats(c * n * n)
		return func() { Conv2d(in, w, b, out, c, c, n, n) }, func() { Conv2dGrad(in, din, w, dw, b, db, out, dout, c, c, n, n) }
	}},
	{"softmax", func(a *arena, scale int) (value, grad func()) {
		n := 128 * scale
		in, din := a.floats(n * n)
		out, dout := a.floats(n * n)
		return func() { Softmax(in, out, n, n) }, func() { SoftmaxGrad(in, din, out, dout, n, n) }
	}},
	{"jacobi2d", func(a *arena, scale int) (value, grad func()) {
		n := 64 * scale
		x, dx := a.floats(n * n)
		y, dy := a.floats(n * n)
		return func() { Jacobi2d(x, y, n, 20) }, func() { Jacobi2dGrad(x, dx, y, dy, n, 20) }
	}},
	{"nbody", func(a *arena, scale int) (value, grad func()) {
		bodies, adjoints := make([]body, 256*scale), make([]body, 256*scale)
		for i := range bodies {
			bodies[i], adjoints[i] = body{x: a.Float32(), y: a.Float32(), z: a.Float32(), mass: 1}, body{1, 1, 1, 1, 1, 1, 1}
		}
		keep(a, bodies)
		keep(a, adjoints)
		return func() { Nbody(bodies, 0.01) }, func() { NbodyGrad(bodies, adjoints, 0.01) }
	}},
	{"blackscholes", func(a *arena, scale int) (value, grad func()) {
		var x, d [5][]float32
		for i := range x {
			x[i], d[i] = a.floats(scale << 17)
		}
		return func() { Blackscholes(x[0], x[1], x[2], x[3], x[4], 0.02, 0.3) },
			func() { BlackscholesGrad(x[0], d[0], x[1], d[1], x[2], d[2], x[3], d[3], x[4], d[4], 0.02, 0.3) }
	}},
	{"mixture", func(a *arena, scale int) (value, grad func()) {
		const k, dims = 16, 16
		n := 2048 * scale
		points, _ := a.floats(n * dims)
		w, dw := a.floats(k)
		m, dm := a.floats(k * dims)
		s, ds := a.floats(k * dims)
		return func() { Mixture(points, w, m, s, n, k, dims) }, func() { MixtureGrad(points, w, dw, m, dm, s, ds, n, k, dims, 1) }
	}},
}

func main() {
	if err := run(os.Args[1:], os.Stdout, 8); err != nil {
		fmt.Fprintln(os.Stderr, "grad:", err)
		os.Exit(1)
	}
}

func run(names []string, out io.Writer, scale int) error {
	logs, count := 0.0, 0
	fmt.Fprintf(out, "%-13s %9s %9s %6s %9s %9s\n", "kernel", "value ms", "grad ms", "ratio", "first ms", "first MiB")
	for _, c := range cases {
		if len(names) > 0 && !slices.Contains(names, c.name) {
			continue
		}
		a := &arena{Rand: rand.New(rand.NewPCG(1, 2))}
		value, grad := c.prepare(a, scale)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		first := a.time(grad)
		runtime.ReadMemStats(&after)
		alone, both := a.best(value), a.best(grad)
		fmt.Fprintf(out, "%-13s %9.3f %9.3f %6.2f %9.1f %9.1f\n", c.name, alone, both, both/alone, first, float64(after.TotalAlloc-before.TotalAlloc)/(1<<20))
		logs, count = logs+math.Log(both/alone), count+1
	}
	if count == 0 || count < len(names) {
		return fmt.Errorf("not all of %v are kernels", names)
	}
	fmt.Fprintf(out, "%-33s %6.2f\n", "geometric mean", math.Exp(logs/float64(count)))
	return nil
}

// time returns milliseconds.
func (a *arena) time(f func()) float64 {
	for _, reset := range a.resets {
		reset()
	}
	start := time.Now()
	f()
	return 1e3 * time.Since(start).Seconds()
}

func (a *arena) best(f func()) float64 {
	least := math.Inf(1)
	for range 7 {
		least = min(least, a.time(f))
	}
	return least
}
