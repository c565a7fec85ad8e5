// Gotypes shows kernels that take the standard library's images and gonum's
// matrices as they are, with their strides, and parts of them too.
package main

//go:generate go run github.com/weft-go/weft/cmd/weft gen

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"

	"gonum.org/v1/gonum/blas/blas64"
)

// grey converts the part of src that dst covers.
//
//weft:kernel
func grey(dst *image.Gray, src *image.RGBA) {
	for y := dst.Rect.Min.Y; y < dst.Rect.Max.Y; y++ {
		for x := dst.Rect.Min.X; x < dst.Rect.Max.X; x++ {
			c := src.RGBAAt(x, y)
			dst.Pix[dst.PixOffset(x, y)] = uint8((77*int(c.R) + 150*int(c.G) + 29*int(c.B)) >> 8)
		}
	}
}

// multiply sets c to a times b.
//
//weft:kernel
func multiply(c, a, b blas64.General) {
	for i := range c.Rows {
		for j := range c.Cols {
			var sum float64
			for p := range a.Cols {
				sum += a.Data[i*a.Stride+p] * b.Data[p*b.Stride+j]
			}
			c.Data[i*c.Stride+j] = sum
		}
	}
}

func main() {
	bounds := image.Rect(0, 0, 4, 2)
	orange, out := image.NewRGBA(bounds), image.NewGray(bounds)
	draw.Draw(orange, bounds, image.NewUniform(color.RGBA{255, 128, 0, 255}), image.Point{}, draw.Src)
	Grey(out.SubImage(image.Rect(1, 1, 3, 2)).(*image.Gray), orange)
	fmt.Printf("%d\n", out.Pix)

	wide := []float64{1, 2, 3, 4, 5, 6}
	left := blas64.General{Rows: 2, Cols: 2, Stride: 3, Data: wide}
	right := blas64.General{Rows: 2, Cols: 2, Stride: 3, Data: wide[1:]}
	product := blas64.General{Rows: 2, Cols: 2, Stride: 2, Data: make([]float64, 4)}
	Multiply(product, left, right)
	fmt.Println(product.Data)
}
