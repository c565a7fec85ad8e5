package values

// This file reads and writes images, as arrays of rows, columns and channels.
// Floats run from 0 to 1, uint16 to 65535, and other integers to 255.

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // these register their decoders
	_ "image/jpeg"
	"image/png"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/npy"
)

const maxPixels = 1 << 28

// cutChannels splits a name such as in.png:rgb. The number is 0 if it asks for none.
func cutChannels(text string) (path string, channels int) {
	for suffix, channels := range map[string]int{":gray": 1, ":rgb": 3, ":rgba": 4} {
		if path, ok := strings.CutSuffix(text, suffix); ok {
			return path, channels
		}
	}
	return text, 0
}

func white(t reflect.Type) float64 {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64:
		return 1
	case reflect.Uint16:
		return math.MaxUint16
	}
	return math.MaxUint8
}

func (v Value) readImage(r io.ReadSeeker, channels int) (npy.Array, error) {
	picture, err := decodeImage(r)
	if err != nil {
		return npy.Array{}, err
	}
	channels = cmp.Or(v.grid().channels, channels, channelsOf(picture))
	bounds, t := picture.Bounds(), numberType(v.elements().Type())
	shape := []int{bounds.Dy(), bounds.Dx(), channels}
	if white(t) == math.MaxUint8 {
		t = reflect.TypeFor[uint8]()
	}
	a, err := npy.New(t, shape[:min(channels+1, 3)]...)
	for i := 0; err == nil && i < a.Data.Len(); i += channels {
		pixel := picture.At(bounds.Min.X+i/channels%shape[1], bounds.Min.Y+i/channels/shape[1])
		samples := samplesOf(pixel, channels, v.Spelling == "*image.RGBA")
		for c, sample := range samples[:channels] {
			if to := a.Data.Index(i + c); to.CanFloat() {
				to.SetFloat(float64(sample) / math.MaxUint16)
			} else {
				to.SetUint(uint64(sample) >> (16 - t.Bits()))
			}
		}
	}
	return a, err
}

func decodeImage(r io.ReadSeeker) (image.Image, error) {
	config, _, err := image.DecodeConfig(r)
	if err != nil {
		return nil, err
	} else if int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, fmt.Errorf("an image of %d by %d is over the limit of %d pixels", config.Width, config.Height, maxPixels)
	}
	if _, err := r.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	picture, _, err := image.Decode(r)
	return picture, err
}

func channelsOf(picture image.Image) int {
	switch picture := picture.(type) {
	case *image.Gray, *image.Gray16:
		return 1
	case interface{ Opaque() bool }:
		if picture.Opaque() {
			return 3
		}
	}
	return 4
}

func samplesOf(pixel color.Color, channels int, premultiplied bool) [4]uint16 {
	if channels == 1 {
		return [4]uint16{color.Gray16Model.Convert(pixel).(color.Gray16).Y}
	}
	if premultiplied {
		r, g, b, a := pixel.RGBA()
		return [4]uint16{uint16(r), uint16(g), uint16(b), uint16(a)}
	}
	if c, ok := pixel.(color.NRGBA); ok { // the model would round it through premultiplied form
		return [4]uint16{uint16(c.R) * 0x101, uint16(c.G) * 0x101, uint16(c.B) * 0x101, uint16(c.A) * 0x101}
	}
	c := color.NRGBA64Model.Convert(pixel).(color.NRGBA64)
	return [4]uint16{c.R, c.G, c.B, c.A}
}

func encodePNG(a npy.Array, premultiplied bool) ([]byte, error) {
	t := a.Data.Type().Elem()
	if n := len(a.Shape); n < 2 || n > 3 || a.Data.Len() == 0 || !slices.Contains([]int{1, 3, 4}, product(a.Shape[2:])) {
		return nil, fmt.Errorf("an image is rows x columns, or that x 3 or x 4, and the shape is %v: give it as in zeros:480x640", a.Shape)
	} else if a.Data.Index(0).CanComplex() {
		return nil, fmt.Errorf("an image cannot hold %v", t)
	}
	channels, depth := product(a.Shape[2:]), 1
	if t.Kind() == reflect.Uint16 {
		depth = 2
	}
	var pix []byte
	sample, top := reflect.New(reflect.TypeFor[float64]()).Elem(), float64(int(1)<<(8*depth)-1)
	for i := range a.Data.Len() {
		convert(sample, a.Data.Index(i))
		level := 0
		if x := sample.Float() / white(t); x > 0 { // NaN is black
			level = int(math.Round(min(x, 1) * top))
		}
		if t.Kind() == reflect.Bool {
			level *= math.MaxUint8
		}
		if pix = append(pix, []byte{byte(level >> 8), byte(level)}[2-depth:]...); channels == 3 && i%3 == 2 {
			pix = append(pix, "\xff\xff"[:depth]...)
		}
	}
	var out bytes.Buffer
	err := png.Encode(&out, imageOf(pix, image.Rect(0, 0, a.Shape[1], a.Shape[0]), premultiplied))
	return out.Bytes(), err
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
