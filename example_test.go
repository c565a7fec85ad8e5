package weft_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/weft-go/weft"
	"github.com/weft-go/weft/bench/kernels"
)

// The package kernels marks saxpy and dot, so weft gen has given it SaxpyOn and DotOn.
func ExampleBuffer() {
	device, err := weft.Open("") // as WEFT_DEVICE says; the CPU by default
	if err != nil {
		panic(err)
	}
	x, err := weft.Upload(device, []float32{1, 2, 3})
	if err != nil {
		panic(err)
	}
	defer func() { _ = x.Close() }()
	y, err := weft.NewBuffer[float32](device, x.Len())
	if err != nil {
		panic(err)
	}
	defer func() { _ = y.Close() }()

	for range 100 {
		if err := kernels.SaxpyOn(device, 0.5, x, y); err != nil { // nothing is copied
			panic(err)
		}
	}
	fmt.Println(kernels.DotOn(device, x, y))
	// Output: 700 <nil>
}

func ExampleOpen() {
	device, err := weft.Open("cpu")
	fmt.Println(device.Name(), err)
	_, err = weft.Open("tpu")
	fmt.Println(err != nil)
	// Output:
	// cpu <nil>
	// true
}

// A slice of a buffer shares its memory, and a kernel's panic is an error.
func ExampleBuffer_Slice() {
	device := orPanic(weft.Open(""))
	b := orPanic(weft.Upload(device, []float32{1, 2, 10, 20}))
	defer func() { _ = b.Close() }()

	fmt.Println(kernels.SaxpyOn(device, 2, b.Slice(0, 2), b.Slice(2, 4)))
	elements := make([]float32, b.Len())
	fmt.Println(b.Download(elements), elements)
	fmt.Println(kernels.SaxpyOn(device, 2, b.Slice(0, 3), b.Slice(3, 4)) != nil)
	// Output:
	// <nil>
	// <nil> [1 2 12 24]
	// true
}

// While y has a mirror, calls on the device use that, whatever way they reach y.
func ExampleMirror() {
	x, y := []float32{1, 2}, []float32{0, 0}
	mirror := orPanic(weft.Mirror(orPanic(weft.Open("")), y))
	for range 10 {
		kernels.Saxpy(1, x, y)
	}
	fmt.Println(errors.Join(mirror.Download(y), mirror.Close()), y)
	// Output: <nil> [10 20]
}

// A buffer holds a copy, of any type without pointers.
func ExampleUpload() {
	type point struct{ x, y int16 }
	points := []point{{1, 2}, {3, 4}}
	b := orPanic(weft.Upload(orPanic(weft.Open("")), points))
	clear(points)
	fmt.Println(b.Download(points), points)
	fmt.Println(b.Close(), errors.Is(b.Download(points), weft.ErrClosed))
	// Output:
	// <nil> [{1 2} {3 4}]
	// <nil> true
}

// A call may return before a GPU has finished, so wait before reading the clock.
func ExampleDevice_Wait() {
	device := orPanic(weft.Open(""))
	x := orPanic(weft.NewBuffer[float32](device, 1<<20))
	defer func() { _ = x.Close() }()

	start := time.Now()
	err := errors.Join(kernels.SaxpyOn(device, 2, x, x), device.Wait())
	log.Println("the call took", time.Since(start))
	fmt.Println(err)
	// Output: <nil>
}

func ExampleNewBuffer() {
	_, err := weft.NewBuffer[float64](orPanic(weft.Open("")), math.MaxInt)
	fmt.Println(errors.Is(err, weft.ErrOutOfMemory))
	// Output: true
}

// The two functions stand for those that //weft:grad gives a kernel.
func ExampleTape() {
	square := func(x []float64) { x[0] *= x[0] }
	squareGrad := func(x, dx []float64) { dx[0] *= 2 * x[0]; square(x) }

	x, dx := []float64{3}, []float64{1}
	var tape weft.Tape
	for range 2 {
		weft.Save(&tape, x)
		tape.Do(func() { square(x) }, func() { squareGrad(x, dx) })
	}
	tape.Backward()
	fmt.Println(x, dx) // x⁴ and 4x³
	// Output: [81] [108]
}

func orPanic[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
