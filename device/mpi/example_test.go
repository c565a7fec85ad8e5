package mpi_test

import (
	"fmt"
	"log"

	"github.com/weft-go/weft/device/mpi"
)

// Each rank fills its own rows, and all get the result of a kernel. DotOn is generated
// for a dot product whose loop has the schedule "mpi distribute(i)".
func ExampleRun() {
	err := mpi.Run(func(world *mpi.World) error {
		x, err := mpi.NewSlice[float64](world, 100, 1)
		if err != nil {
			return err
		}
		first, _ := x.Rows()
		if err := x.Local(func(part []float64) {
			for i := range part {
				part[i] = float64(first + i)
			}
		}); err != nil {
			return err
		}
		sum, err := DotOn(world.Device, x.Buffer, x.Buffer)
		if err == nil && world.Rank() == 0 {
			fmt.Println(sum)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 328350
}
