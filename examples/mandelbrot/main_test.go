package main

import (
	"bytes"
	"io"
	"testing"
)

func TestPicture(t *testing.T) {
	t.Setenv("WEFT_STRICT", "1")
	img, err := run(io.Discard, 160)
	if err != nil {
		t.Fatal(err)
	}
	inside := bytes.Count(img.Pix, []byte{limit})
	const pixelArea = (3.2 / 160) * (3.2 / 160)
	if area := float64(inside) * pixelArea; area < 1.5 || area > 1.56 {
		t.Errorf("the set has area %.3f, want a little over 1.507", area)
	}
}
