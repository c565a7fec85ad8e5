// Blur softens an image, and prints Weft's time beside plain Go's.
//
//	go run ./examples/blur [IN.png OUT.png]
//
// The input may also be a JPEG. With no arguments it draws a test card, and
// writes that to blur.png with its right half blurred.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"math"
	"os"

	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
	_ "github.com/weft-go/weft/device/opengl"
	"github.com/weft-go/weft/examples/internal/demo"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "blur:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	if len(args) != 0 && len(args) != 2 {
		return errors.New("usage: blur [IN.png OUT.png]")
	}
	if err := weftBlur.Compile(); err != nil {
		return err
	}
	if len(args) == 0 {
		card := testCard(1920, 1080)
		blurred, err := compare(out, card)
		if err != nil {
			return err
		}
		draw.Draw(blurred, image.Rect(0, 0, 1920/2, 1080), card, image.Point{}, draw.Src)
		return demo.WritePNG(out, "blur.png", blurred)
	}
	img, err := readImage(args[0])
	if err != nil {
		return err
	}
	blurred, err := compare(out, img)
	if err != nil {
		return err
	}
	return demo.WritePNG(out, args[1], blurred)
}

// compare blurs an image both ways.
func compare(out io.Writer, img image.Image) (*image.RGBA, error) {
	in, w, h := pad(img), img.Bounds().Dx(), img.Bounds().Dy()
	want, got := image.NewRGBA(image.Rect(0, 0, w, h)), image.NewRGBA(image.Rect(0, 0, w, h))
	demo.Race(out, func() { blur(in.Pix, want.Pix, w, h) }, func() { Blur(in.Pix, got.Pix, w, h) })
	if !bytes.Equal(got.Pix, want.Pix) {
		return nil, errors.New("the two results differ")
	}
	return got, nil
}

// pad repeats an image's edge pixels outwards, as far as the filter reaches.
func pad(img image.Image) *image.RGBA {
	inner := img.Bounds()
	outer := inner.Inset(-radius)
	padded := image.NewRGBA(outer)
	draw.Draw(padded, inner, img, inner.Min, draw.Src)
	for y := outer.Min.Y; y < outer.Max.Y; y++ {
		for x := outer.Min.X; x < outer.Max.X; x++ {
			padded.SetRGBA(x, y, padded.RGBAAt(min(max(x, inner.Min.X), inner.Max.X-1), min(max(y, inner.Min.Y), inner.Max.Y-1)))
		}
	}
	return padded
}

// mostPixels keeps a damaged or hostile header from exhausting memory.
const mostPixels = 1 << 28

func readImage(path string) (image.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if size, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && int64(size.Width)*int64(size.Height) > mostPixels {
		return nil, fmt.Errorf("%s has %d by %d pixels, and the limit is %d in all", path, size.Width, size.Height, mostPixels)
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole PNG or JPEG image: %w", path, err)
	}
	return img, nil
}

// testCard draws rings that narrow towards the edge, so the finest vanish in the blur.
func testCard(w, h int) *image.RGBA {
	card := image.NewRGBA(image.Rect(0, 0, w, h))
	for y := range h {
		for x := range w {
			dx, dy := float64(x-w/2), float64(y-h/2)
			c := color.RGBA{20, 24, 48, 255}
			if math.Sin((dx*dx+dy*dy)/float64(w)) > 0 {
				c = color.RGBA{uint8(95 + 160*x/w), uint8(95 + 160*y/h), uint8(255 - 160*x/w), 255}
			}
			card.SetRGBA(x, y, c)
		}
	}
	return card
}
