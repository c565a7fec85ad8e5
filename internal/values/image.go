package values

// This file reads images, as arrays of rows, columns and channels.
// Floats run from 0 to 1, uint16 to 65535, and other integers to 255.

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // these register their decoders
	_ "image/jpeg"
	_ "image/png"
	"io"
	"math"
	"reflect"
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
	if err != nil || a.Data.Len() == 0 {
		return a, err
	}
	row, read := make([]float64, bounds.Dx()*channels), rowReader(picture, channels, v.isPremultiplied(), white(t))
	for y := range bounds.Dy() {
		read(y, row)
		casters[t.Kind()].store(columnOf(a.Data).part(y*len(row), len(row), 1), row)
	}
	return a, nil
}

// rowReader returns what gives the levels of a row, with top for white.
func rowReader(picture image.RGBA64Image, channels int, premultiplied bool, top float64) func(y int, row []float64) {
	bounds := picture.Bounds()
	pix, step := storedBytes(picture, channels, premultiplied)
	if pix == nil {
		return func(y int, row []float64) {
			for x := range bounds.Dx() {
				samples := samplesAt(picture, bounds.Min.X+x, bounds.Min.Y+y, channels == 1, premultiplied)
				for c, sample := range samples[:channels] {
					row[x*channels+c] = level(sample, top)
				}
			}
		}
	}
	var levels [256]float64
	for sample := range uint16(len(levels)) {
		levels[sample] = level(sample*0x101, top)
	}
	return func(y int, row []float64) {
		for c := range channels {
			for i, at := c, y*bounds.Dx()*step+c; i < len(row); i, at = i+channels, at+step {
				row[i] = levels[pix[at]]
			}
		}
	}
}

// storedBytes returns a decoded picture's, and how many a pixel has, if they are the samples that are wanted.
func storedBytes(picture image.Image, channels int, premultiplied bool) (pix []byte, step int) {
	if p, ok := picture.(*image.Gray); ok && channels == 1 && p.Stride == p.Rect.Dx() { // a JPEG's may be padded
		return p.Pix, 1
	} else if p, ok := picture.(*image.RGBA); ok && channels > 1 && (premultiplied || p.Opaque()) {
		return p.Pix, 4
	} else if p, ok := picture.(*image.NRGBA); ok && channels > 1 && !premultiplied {
		return p.Pix, 4
	}
	return nil, 0
}

// level scales a sample so that white is top.
func level(sample uint16, top float64) float64 {
	switch top {
	case 1:
		return float64(sample) / math.MaxUint16
	case math.MaxUint8:
		return float64(sample >> 8)
	}
	return float64(sample)
}

func decodeImage(r io.ReadSeeker) (image.RGBA64Image, error) {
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
	if err != nil {
		return nil, err
	}
	return picture.(image.RGBA64Image), nil // as all of the standard library's are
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

func samplesAt(picture image.RGBA64Image, x, y int, gray, premultiplied bool) [4]uint16 {
	if c := picture.RGBA64At(x, y); gray { // by the weights of color.Gray16Model, which would allocate
		return [4]uint16{uint16((19595*uint32(c.R) + 38470*uint32(c.G) + 7471*uint32(c.B) + 1<<15) >> 16)}
	} else if premultiplied || c.A == math.MaxUint16 {
		return [4]uint16{c.R, c.G, c.B, c.A}
	}
	pixel := picture.At(x, y)
	if c, ok := pixel.(color.NRGBA); ok { // the model would round it through premultiplied form
		return [4]uint16{uint16(c.R) * 0x101, uint16(c.G) * 0x101, uint16(c.B) * 0x101, uint16(c.A) * 0x101}
	}
	c := color.NRGBA64Model.Convert(pixel).(color.NRGBA64)
	return [4]uint16{c.R, c.G, c.B, c.A}
}
