package npy

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

func file(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".npy")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(data []byte) (Array, error) { return Read(bytes.NewReader(data), int64(len(data))) }

func encode(a Array) []byte { return append(a.Header(), a.Bytes()...) }

func TestReadsWhatNumPyWrites(t *testing.T) {
	const cube = " [2 3 4] [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23]"
	for name, want := range map[string]string{
		"v1": "[]float32" + cube, "v2": "[]float32" + cube, "v3": "[]float32" + cube,
		"big": "[]int16" + cube, "fortran": "[]float64" + cube,
		"complex": "[]complex64 [2] [(1+2i) (3-4i)]", "bool": "[]bool [2] [true false]",
		"scalar": "[]float64 [] [2.5]", "empty": "[]uint8 [0 3] []",
	} {
		a, err := decode(file(t, name))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := fmt.Sprint(a.Data.Type(), a.Shape, a.Data); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestWritesAsNumPyDoes(t *testing.T) {
	for _, name := range []string{"v1", "bool", "scalar", "empty"} {
		if a, err := decode(file(t, name)); err != nil || !bytes.Equal(encode(a), file(t, name)) {
			t.Errorf("%s is written as %q (%v)", name, encode(a), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	good := file(t, "v2")
	withShape := func(shape ...int) []byte { return encode(Array{shape, reflect.ValueOf([]int32{1})}) }
	for want, data := range map[string][]byte{
		`dtype "f2"`: file(t, "half"), "structured": file(t, "records"),
		"not a .npy": []byte("PK\x03\x04"), "version 4": []byte(magic + "\x04\x00"),
		"header of 4294967295": []byte(magic + "\x02\x00\xff\xff\xff\xff"),
		"too long":             append(good[:len(good):len(good)], 0),
		"truncated: shape":     withShape(1 << 30),
		"over the limit":       withShape(1<<40, 1<<40, 0),
		"bad dimension":        withShape(-1),
	} {
		if _, err := decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
	for n := range good {
		if _, err := decode(good[:n]); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Errorf("the first %d bytes give error %v", n, err)
		}
	}
}
