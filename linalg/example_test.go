package linalg_test

import (
	"fmt"

	"github.com/weft-go/weft/linalg"
)

func Example() {
	turn := linalg.Mat2[float64]{{0, -1}, {1, 0}}
	x := linalg.Vec2[float64]{3, 4}
	fmt.Println(turn.MulVec(x), x.Norm(), turn.Mul(turn).Trace())
	// Output: [-4 3] 5 -2
}

func ExampleMat3_SVD() {
	mirrored := linalg.Mat3[float64]{{0, 2, 0}, {3, 0, 0}, {0, 0, 1}}
	u, sigma, v := mirrored.SVD()
	fmt.Printf("%.1f %.1f %.1f\n", sigma, u.Det(), v.Det())
	// Output: [3.0 2.0 -1.0] 1.0 1.0
}

func ExampleMat2_Polar() {
	r, s := linalg.Mat2[float64]{{3, -8}, {4, 6}}.Polar()
	fmt.Printf("%.1f %.1f\n", r, s.Trace())
	// Output: [[0.6 -0.8] [0.8 0.6]] 15.0
}
