// Plain does in ordinary Go what weft run does with the kernel invert:
//
//	plain IN OUT
//
// The files are both .npy of float32, or both grey PNG.
package main

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/png"
	"log"
	"os"
	"strings"
	"unsafe"
)

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err == nil && strings.HasSuffix(os.Args[1], ".png") {
		data, err = invertPicture(data)
	} else if err == nil {
		data = invertArray(data)
	}
	if err == nil {
		err = os.WriteFile(os.Args[2], data, 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func invertArray(in []byte) []byte {
	start := 10 + int(binary.LittleEndian.Uint16(in[8:]))
	floats := func(file []byte) []float32 {
		return unsafe.Slice((*float32)(unsafe.Pointer(&file[start])), (len(file)-start)/4)
	}
	out := make([]byte, len(in))
	copy(out, in[:start])
	y := floats(out)
	for i, v := range floats(in) {
		y[i] = 1 - v
	}
	return out
}

func invertPicture(file []byte) ([]byte, error) {
	in, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	picture := image.NewGray(in.Bounds())
	for i, v := range in.(*image.Gray).Pix {
		picture.Pix[i] = 255 - v
	}
	var out bytes.Buffer
	err = png.Encode(&out, picture)
	return out.Bytes(), err
}
