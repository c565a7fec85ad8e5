// Package demo holds what the examples share: timing and writing images.
package demo

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"time"
)

// Main is that of a program which draws a picture, and saves it under its own
// name or the one that it is given.
func Main(name string, draw func(out io.Writer) (image.Image, error)) {
	if len(os.Args) > 2 {
		fmt.Fprintf(os.Stderr, "usage: %s [OUT.png]\n", name)
		os.Exit(1)
	}
	img, err := draw(os.Stdout)
	if err == nil {
		err = WritePNG(os.Stdout, append(os.Args, name+".png")[1], img)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

// Race times a function and its generated twin, and prints both times.
func Race(out io.Writer, plain, compiled func()) {
	compiled() // the first run also starts threads, or builds code on a GPU
	goTime, weftTime := best(plain), best(compiled)
	fmt.Fprintf(out, "plain Go     %8.2f ms\n", 1e3*goTime)
	fmt.Fprintf(out, "Weft, %-6s %8.2f ms, %.1f times as fast\n",
		cmp.Or(os.Getenv("WEFT_DEVICE"), "cpu"), 1e3*weftTime, goTime/weftTime)
}

// best returns the least time of several runs, in seconds.
func best(f func()) float64 {
	least := timeOf(f)
	for runs, total := 1, least; runs < 20 && total < 0.3; runs++ {
		t := timeOf(f)
		least, total = min(least, t), total+t
	}
	return least
}

func timeOf(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

// WritePNG saves an image, and says so.
func WritePNG(out io.Writer, path string, img image.Image) error {
	var encoded bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&encoded, img); err != nil {
		return err
	}
	if err := os.WriteFile(path, encoded.Bytes(), 0o666); err != nil {
		return err
	}
	fmt.Fprintf(out, "wrote %s, %d by %d pixels\n", path, img.Bounds().Dx(), img.Bounds().Dy())
	return nil
}
