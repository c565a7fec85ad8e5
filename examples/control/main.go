// Control looks for the ripples that become a ring 1,000 steps later. It draws
// the start that it found, the end that this leads to, and the falling loss.
//
//	go run ./examples/control [OUT.png]
package main

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"slices"

	"github.com/weft-go/weft/examples/internal/demo"
)

const steps = 1000

func main() {
	demo.Main("control", func(out io.Writer) (image.Image, error) { return run(out, 96, 100), nil })
}

func run(out io.Writer, n, rounds int) image.Image {
	start, end, losses := search(ring(n), n, rounds)
	fmt.Fprintf(out, "the loss fell from %.2g to %.2g in %d gradients of %d steps\n", losses[0], losses[rounds-1], rounds, steps)
	return draw(start, end, losses, n)
}

func ring(n int) []float32 {
	heights := make([]float32, n*n)
	for i := range heights {
		r := math.Hypot(float64(i%n)/float64(n)-0.5, float64(i/n)/float64(n)-0.5)
		heights[i] = float32(0.2 * math.Exp(-(r-0.25)*(r-0.25)/0.002))
	}
	return heights
}

// search is gradient descent with momentum.
func search(target []float32, n, rounds int) (start, end []float32, losses []float64) {
	start, end = make([]float32, n*n), make([]float32, n*n)
	slope, momentum := make([]float32, n*n), make([]float32, n*n)
	for range rounds {
		copy(end, start)
		clear(slope) // the loss is the result alone, not the final heights
		losses = append(losses, float64(MissGrad(end, slope, target, n, steps, 1)))
		for i := range start {
			momentum[i] = 0.8*momentum[i] + slope[i]
			if x, y := i%n, i/n; 0 < x && x < n-1 && 0 < y && y < n-1 { // the rim is held
				start[i] -= 0.5 * float32(n*n) * momentum[i]
			}
		}
	}
	return start, end, losses
}

// draw puts the two membranes beside a plot of the loss's logarithm.
func draw(start, end []float32, losses []float64, n int) image.Image {
	const side = 288
	img := image.NewRGBA(image.Rect(0, 0, 3*side, side))
	top, bottom := math.Log(slices.Max(losses)), math.Log(slices.Min(losses))
	for x := range side {
		level := (top - math.Log(losses[x*len(losses)/side])) / (top - bottom)
		for y := range side {
			cell := y*n/side*n + x*n/side
			img.Set(x, y, shade(start[cell]))
			img.Set(side+x, y, shade(end[cell]))
			if img.Set(2*side+x, y, color.White); float64(y) > side*(0.05+0.9*level) {
				img.Set(2*side+x, y, color.RGBA{40, 80, 160, 255})
			}
		}
	}
	return img
}

// shade is red above zero and blue below.
func shade(height float32) color.Color {
	up, down := uint8(255*min(max(4*height, 0), 1)), uint8(255*min(max(-4*height, 0), 1))
	return color.RGBA{255 - down, 255 - up - down, 255 - up, 255}
}
