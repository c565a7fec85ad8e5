package main

import (
	"fmt"
	"testing"

	"github.com/weft-go/weft/field"
)

// A trial is one computation on a cube of side n: in plain Go on slices, and on fields.
type trial struct {
	name   string
	slices func(n int) func()
	fields func(b *testing.B, n int, l field.Layout) (plain, compiled func())
}

func warmSlice(n int) []float32 {
	x := make([]float32, n*n*n)
	heatFlat(x, newBall(n, 1, 0), n)
	return x
}

func emptyField[T any](b *testing.B, l field.Layout) *field.Grid3[T] {
	g, err := field.New3[T](l)
	if err != nil {
		b.Fatal(err)
	}
	return g
}

func warmField(b *testing.B, n int, l field.Layout) *field.Grid3[float32] {
	g := emptyField[float32](b, l)
	HeatField(g, newBall(n, 1, 0), n)
	return g
}

var trials = []trial{
	{"heat", func(n int) func() {
		x, body := warmSlice(n), newBall(n, 1, 0)
		return func() { heatFlat(x, body, n) }
	}, func(b *testing.B, n int, l field.Layout) (plain, compiled func()) {
		g, body := warmField(b, n, l), newBall(n, 1, 0)
		return func() { heatField(g, body, n) }, func() { HeatField(g, body, n) }
	}},
	{"sum", func(n int) func() {
		x := warmSlice(n)
		return func() { sink = squaresFlat(x) }
	}, func(b *testing.B, n int, l field.Layout) (plain, compiled func()) {
		g := warmField(b, n, l)
		return func() { sink = squaresField(g) }, func() { sink = SquaresField(g) }
	}},
	{"stencil", func(n int) func() {
		out, in := warmSlice(n), warmSlice(n)
		return func() { diffuseFlat(out, in, n) }
	}, func(b *testing.B, n int, l field.Layout) (plain, compiled func()) {
		out, in := warmField(b, n, l), warmField(b, n, l)
		return func() { diffuseField(out, in, n) }, func() { DiffuseField(out, in, n) }
	}},
	{"mpm", func(n int) func() {
		grid := make([]node, n*n*n)
		return stepping(n, func(particles []particle) { stepFlat(particles, grid, n) })
	}, func(b *testing.B, n int, l field.Layout) (plain, compiled func()) {
		g := emptyField[node](b, l)
		return stepping(n, func(particles []particle) { stepField(particles, g, n) }),
			stepping(n, func(particles []particle) { StepField(particles, g, n) })
	}},
}

var sink float64

// stepping starts each step from the same lone particles.
func stepping(n int, step func([]particle)) func() {
	var initial []particle
	if n >= 8 {
		initial = droplets(n, 8, sparseShare)
	}
	particles := make([]particle, len(initial))
	return func() {
		copy(particles, initial)
		step(particles)
	}
}

// BenchmarkSizes times whole calls on full grids, from 8 cells up.
func BenchmarkSizes(b *testing.B) {
	for _, t := range trials {
		for _, n := range []int{2, 4, 8, 16, 64, 256} {
			block := min(n, 8)
			run := func(way string, setUp func(b *testing.B) func()) {
				b.Run(fmt.Sprint(t.name, "/", n*n*n, "/", way), func(b *testing.B) {
					call := setUp(b)
					call()
					for b.Loop() {
						call()
					}
				})
			}
			run("go-slices", func(*testing.B) func() { return t.slices(n) })
			for i, l := range []field.Layout{field.Dense(n), field.Pointer(n / block).Dense(block)} {
				kind := []string{"dense", "sparse"}[i]
				run(kind, func(b *testing.B) func() { _, compiled := t.fields(b, n, l); return compiled })
				if n <= 64 { // it takes seconds beyond that
					run("go-"+kind, func(b *testing.B) func() { plain, _ := t.fields(b, n, l); return plain })
				}
			}
		}
	}
}
