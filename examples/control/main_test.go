package main

import (
	"io"
	"runtime"
	"testing"
)

func TestLossFalls(t *testing.T) {
	t.Setenv("WEFT_STRICT", "1")
	if _, _, losses := search(ring(32), 32, 40); !(losses[39] < losses[0]/5) {
		t.Errorf("the loss went from %v to %v", losses[0], losses[39])
	}
}

func TestMemoryGrowsSlowly(t *testing.T) {
	const n, steps = 32, 40_000
	height, slope := ring(n), make([]float32, n*n)
	MissGrad(height, slope, ring(n), n, 1, 1) // compiles
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	MissGrad(height, slope, ring(n), n, steps, 1)
	runtime.ReadMemStats(&after)
	if grids := (after.TotalAlloc - before.TotalAlloc) / (4 * n * n); grids > steps/20 {
		t.Errorf("%d steps took the memory of %d grids", steps, grids)
	}
}

func TestPicture(t *testing.T) {
	img := run(io.Discard, 16, 5)
	first, last := img.At(2*img.Bounds().Dx()/3, 144), img.At(img.Bounds().Dx()-1, 144)
	if first == last {
		t.Errorf("the plot is level: halfway up, both ends are %v", first)
	}
}
