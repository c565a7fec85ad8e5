package main

import (
	"image/color"
	"io"
	"math"
	"testing"
)

func TestFindsTheMixture(t *testing.T) {
	t.Setenv("WEFT_STRICT", "1")
	result, err := fit(sample(truth, 6000))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range truth {
		if i%perGaussian != logWeight && math.Abs(result.X[i]-want) > 0.15 {
			t.Errorf("number %d is %.3f, want about %v", i, result.X[i], want)
		}
	}
}

func TestPicture(t *testing.T) {
	img, err := run(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if empty, dense := img.At(0, 0), img.At(180, 360); empty != (color.RGBA{255, 255, 255, 255}) || dense == empty {
		t.Errorf("the corner is %v, and the first mean %v", empty, dense)
	}
}
