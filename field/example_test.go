package field_test

import (
	"fmt"
	"log"

	"github.com/weft-go/weft/field"
)

// A sparse field takes memory only for the blocks that have been written.
func ExampleGrid2() {
	heat, err := field.New2[float32](field.Pointer(64).Dense(16).Offset(-512))
	if err != nil {
		log.Fatal(err)
	}
	heat.Set(-100, 7, 20)
	heat.Update(-100, 7, func(v *float32) { *v += 1.5 })
	fmt.Println(heat.At(-100, 7), heat.At(300, 300))
	fmt.Println(heat.Active(-100, 8), heat.Active(300, 300))
	// Output:
	// 21.5 0
	// true false
}

func ExampleGrid2_Cells() {
	marks, err := field.New2[int32](field.Pointer(8).Bitmasked(8))
	if err != nil {
		log.Fatal(err)
	}
	marks.Set(40, 2, 1)
	marks.Set(3, 60, 2)
	for i, j := range marks.Cells() {
		fmt.Println(i, j, marks.At(i, j))
	}
	// Output:
	// 3 60 2
	// 40 2 1
}

func ExampleLayout_Dynamic() {
	bins, err := field.New2[float64](field.Dense(10).Dynamic(100))
	if err != nil {
		log.Fatal(err)
	}
	for _, x := range []float64{3.25, 7.5, 3.75} {
		bins.Append(int(x), x)
	}
	fmt.Println(bins.Len(3), bins.At(3, 1))
	// Output: 2 3.75
}
