package main

import (
	"io"
	"math"
	"os"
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
	t.Chdir(t.TempDir())
	if err := run(nil, io.Discard); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat("fit.png"); err != nil {
		t.Error(err)
	}
}
