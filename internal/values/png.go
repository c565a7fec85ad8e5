package values

// This file writes an array as a PNG image, with the levels that image.go reads.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"math"
	"reflect"
	"slices"

	"github.com/weft-go/weft/internal/npy"
)

func encodePNG(a npy.Array, premultiplied bool) ([]byte, error) {
	t := a.Data.Type().Elem()
	if n := len(a.Shape); n < 2 || n > 3 || a.Data.Len() == 0 || !slices.Contains([]int{1, 3, 4}, product(a.Shape[2:])) {
		return nil, fmt.Errorf("an image is rows x columns, or that x 3 or x 4, and the shape is %v: give it as in zeros:480x640", a.Shape)
	} else if a.Data.Index(0).CanComplex() {
		return nil, fmt.Errorf("an image cannot hold %v", t)
	}
	pix := samples(a)
	if product(a.Shape[2:]) == 3 {
		pix = withAlpha(pix, len(pix)/a.Data.Len())
	}
	var out bytes.Buffer
	err := png.Encode(&out, imageOf(pix, image.Rect(0, 0, a.Shape[1], a.Shape[0]), premultiplied))
	return out.Bytes(), err
}

// samples returns those of a, of two bytes each if it has uint16.
func samples(a npy.Array) []byte {
	from, scale := columnOf(a.Data), 1.0
	switch kind := from.typ.Kind(); {
	case kind == reflect.Uint8:
		return a.Bytes()
	case kind == reflect.Bool || white(from.typ) == 1:
		scale = math.MaxUint8
	}
	pix, row := make([]byte, 0, from.n), make([]float64, from.n/a.Shape[0])
	for y := range a.Shape[0] {
		pour(columnOf(reflect.ValueOf(row)), from.part(y*len(row), len(row), 1), convert)
		pix = appendSamples(pix, row, scale, from.typ.Kind() == reflect.Uint16)
	}
	return pix
}

func appendSamples(pix []byte, row []float64, scale float64, wide bool) []byte {
	for _, x := range row {
		switch x := x*scale + 0.5; {
		case wide:
			pix = binary.BigEndian.AppendUint16(pix, uint16(x))
		case x >= math.MaxUint8:
			pix = append(pix, math.MaxUint8)
		case x > 0:
			pix = append(pix, byte(x))
		default: // NaN is black too
			pix = append(pix, 0)
		}
	}
	return pix
}

// withAlpha makes opaque pixels of three samples each, of so many bytes.
func withAlpha(rgb []byte, bytesEach int) []byte {
	pix := bytes.Repeat([]byte{0xff}, len(rgb)/3*4)
	for k := range 3 * bytesEach {
		for from, to := k, k; from < len(rgb); from, to = from+3*bytesEach, to+4*bytesEach {
			pix[to] = rgb[from]
		}
	}
	return pix
}

// imageOf tells the kind of image from the bytes in a pixel.
func imageOf(pix []byte, bounds image.Rectangle, premultiplied bool) image.Image {
	switch stride := len(pix) / bounds.Dy(); {
	case stride == bounds.Dx():
		return &image.Gray{Pix: pix, Stride: stride, Rect: bounds}
	case stride == 2*bounds.Dx():
		return &image.Gray16{Pix: pix, Stride: stride, Rect: bounds}
	case stride == 8*bounds.Dx():
		return &image.NRGBA64{Pix: pix, Stride: stride, Rect: bounds}
	case premultiplied:
		return &image.RGBA{Pix: pix, Stride: stride, Rect: bounds}
	default:
		return &image.NRGBA{Pix: pix, Stride: stride, Rect: bounds}
	}
}
