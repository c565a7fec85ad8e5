package values

// This file reads and writes images, as arrays of rows, columns and channels.
// Floats run from 0 to 1, uint16 to 65535, and other integers to 255.

import (
	"bytes"
	"cmp"
	"encoding/binary"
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
	premultiplied := v.isPremultiplied()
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
	row, top := make([]float64, bounds.Dx()*channels), white(t)
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			samples := samplesAt(picture, bounds.Min.X+x, bounds.Min.Y+y, channels == 1, premultiplied)
			for c, sample := range samples[:channels] {
				row[x*channels+c] = level(sample, top)
			}
		}
		casters[t.Kind()].store(columnOf(a.Data).part(y*len(row), len(row), 1), row)
	}
	return a, nil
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

func encodePNG(a npy.Array, premultiplied bool) ([]byte, error) {
	t := a.Data.Type().Elem()
	if n := len(a.Shape); n < 2 || n > 3 || a.Data.Len() == 0 || !slices.Contains([]int{1, 3, 4}, product(a.Shape[2:])) {
		return nil, fmt.Errorf("an image is rows x columns, or that x 3 or x 4, and the shape is %v: give it as in zeros:480x640", a.Shape)
	} else if a.Data.Index(0).CanComplex() {
		return nil, fmt.Errorf("an image cannot hold %v", t)
	}
	var out bytes.Buffer
	err := png.Encode(&out, imageOf(pixels(a), image.Rect(0, 0, a.Shape[1], a.Shape[0]), premultiplied))
	return out.Bytes(), err
}

// pixels returns those of an image with one channel or four, of two bytes each if a has uint16.
func pixels(a npy.Array) []byte {
	from, channels := columnOf(a.Data), product(a.Shape[2:])
	if from.typ.Kind() == reflect.Uint8 && channels != 3 {
		return a.Bytes()
	}
	wide, scale := from.typ.Kind() == reflect.Uint16, math.MaxUint8/white(from.typ)
	if from.typ.Kind() == reflect.Bool {
		scale = math.MaxUint8
	}
	pix, row := make([]byte, 0, from.n+from.n/3), make([]float64, from.n/a.Shape[0])
	for y := range a.Shape[0] {
		pour(columnOf(reflect.ValueOf(row)), from.part(y*len(row), len(row), 1), convert)
		for pixel := range slices.Chunk(row, channels) {
			for _, x := range pixel {
				switch {
				case wide:
					pix = binary.BigEndian.AppendUint16(pix, uint16(x))
				case x > 0:
					pix = append(pix, byte(min(x*scale+0.5, math.MaxUint8)))
				default: // NaN is black too
					pix = append(pix, 0)
				}
			}
			if channels == 3 && wide {
				pix = append(pix, 0xff, 0xff)
			} else if channels == 3 {
				pix = append(pix, 0xff)
			}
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
