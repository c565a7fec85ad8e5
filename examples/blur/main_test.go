package main

import (
	"image"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft-go/weft/examples/internal/demo"
)

func TestPointSpreadsByTheWeights(t *testing.T) {
	t.Setenv("WEFT_STRICT", "1")
	point := image.NewGray(image.Rect(0, 0, 37, 21))
	point.SetGray(20, 10, color.Gray{255})
	in, out := filepath.Join(t.TempDir(), "in.png"), filepath.Join(t.TempDir(), "out.png")
	if err := demo.WritePNG(io.Discard, in, point); err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	if err := run([]string{in, out}, &printed); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(printed.String(), "times as fast") {
		t.Errorf("no comparison in %q", printed.String())
	}
	blurred, err := readImage(out)
	if err != nil {
		t.Fatal(err)
	}
	for x, want := range map[int]uint8{20: 19, 21: 15, 18: 8, 25: 0, 0: 0} { // 255 * 70/256 * weight/256
		if got := blurred.At(x, 10); got != (color.RGBA{want, want, want, 255}) {
			t.Errorf("pixel %d of the middle row is %v, want grey %d", x, got, want)
		}
	}
}

func TestCard(t *testing.T) {
	t.Setenv("WEFT_STRICT", "1")
	if _, err := compare(io.Discard, testCard(131, 67).SubImage(image.Rect(3, 5, 130, 60))); err != nil {
		t.Error(err)
	}
}

func TestBadInput(t *testing.T) {
	t.Setenv("WEFT_STRICT", "1")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("cut.png", []byte("\x89PNG\r\n\x1a\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"only.png":           "usage",
		"absent.png out.png": "absent.png",
		"cut.png out.png":    "cut.png is not a whole PNG",
	} {
		if err := run(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("blur %s: got %v, want an error with %q", args, err, want)
		}
	}
}
