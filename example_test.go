package weft_test

import (
	"fmt"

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
