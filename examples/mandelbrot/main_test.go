package main

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"os"
	"testing"
)

func TestPicture(t *testing.T) {
	t.Setenv("WEFT_STRICT", "1")
	t.Chdir(t.TempDir())
	if err := run(nil, io.Discard, 160); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile("mandelbrot.png")
	if err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	inside := bytes.Count(img.(*image.Paletted).Pix, []byte{limit})
	const pixelArea = (3.2 / 160) * (3.2 / 160)
	if area := float64(inside) * pixelArea; area < 1.5 || area > 1.56 {
		t.Errorf("the set has area %.3f, want a little over 1.507", area)
	}
}

func TestUsage(t *testing.T) {
	if err := run([]string{"a.png", "b.png"}, io.Discard, 8); err == nil {
		t.Error("two outputs were accepted")
	}
}
