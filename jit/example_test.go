package jit_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/weft-go/weft/jit"
)

func Example() {
	module, err := jit.Compile(`package p

//weft:kernel
func scale(a float32, x []float32) {
	for i := range x {
		x[i] *= a
	}
}`, jit.Schedule("scale", "cpu x.vectorize(i, 16)"))
	if err != nil {
		log.Fatal(err)
	}
	defer module.Close()
	scale, err := jit.Func[func(float32, []float32)](module, "scale")
	if err != nil {
		log.Fatal(err)
	}
	x := []float32{1, 2, 3}
	scale(2, x)
	fmt.Println(x)
	// Output: [2 4 6]
}

const scaling = `package p

//weft:kernel
func scale(a float32, x []float32) {
	for i := range x {
		x[i] *= a
	}
}`

func ExampleModule_Call() {
	module, err := jit.Compile(scaling)
	if err != nil {
		log.Fatal(err)
	}
	defer module.Close()
	x := []float32{1, 2}
	_, err = module.Call("scale", float32(3), x)
	fmt.Println(x, err)
	_, err = module.Call("scale", 3, x)
	fmt.Println(err)
	// Output:
	// [3 6] <nil>
	// jit: kernel scale: argument a is int, want float32
}

// The function's type picks an instance of a generic kernel.
func ExampleFunc() {
	module, err := jit.Compile(`package p

//weft:kernel
func first[T int8 | float64](x []T) T { return x[0] }`)
	if err != nil {
		log.Fatal(err)
	}
	defer module.Close()
	first, err := jit.Func[func([]float64) float64](module, "first")
	fmt.Println(first([]float64{2.5, 3}), err)
	// Output: 2.5 <nil>
}

func ExampleSchedule() {
	_, err := jit.Compile(scaling, jit.Device("cpu"), jit.Schedule("scale", "cpu x.split(i, 64).parallel(i0)"))
	fmt.Println(err)
	_, err = jit.Compile(scaling, jit.Device("cpu"), jit.Schedule("scale", "cpu x.unroll(j)"))
	fmt.Println(err)
	// Output:
	// <nil>
	// schedule:1:14: stage x has no loop j; the only loop is i
}

func ExampleError() {
	_, err := jit.Compile("package p\n\n//weft:kernel\nfunc f() { go f() }")
	if mistake, ok := errors.AsType[*jit.Error](err); ok {
		fmt.Println(mistake.Pos.Line, mistake.Msg)
	}
	// Output: 4 a kernel cannot start a goroutine; mark a loop //weft:parallel instead
}
