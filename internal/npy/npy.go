// Package npy reads and writes NumPy's .npy files of numbers: versions 1 to 3,
// in either byte order, and in C or Fortran order.
//
// A file is a magic string, a version, the length of a header, the header, which
// is a Python dictionary, and then the elements. See numpy.lib.format.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// An Array is numbers with a shape, in C order.
type Array struct {
	Shape []int
	Data  reflect.Value // a slice
}

// Limits, far above real use.
const (
	MaxBytes  = 16 << 30 // of one array's elements
	maxHeader = 1 << 20
)

const magic = "\x93NUMPY"

var elementTypes = map[string]reflect.Type{
	"b1": reflect.TypeFor[bool](),
	"i1": reflect.TypeFor[int8](), "i2": reflect.TypeFor[int16](), "i4": reflect.TypeFor[int32](), "i8": reflect.TypeFor[int64](),
	"u1": reflect.TypeFor[uint8](), "u2": reflect.TypeFor[uint16](), "u4": reflect.TypeFor[uint32](), "u8": reflect.TypeFor[uint64](),
	"f4": reflect.TypeFor[float32](), "f8": reflect.TypeFor[float64](),
	"c8": reflect.TypeFor[complex64](), "c16": reflect.TypeFor[complex128](),
}

// New returns an array of zeros, unless it would be over MaxBytes.
func New(elem reflect.Type, shape ...int) (Array, error) {
	n, err := Count(shape, int(elem.Size()), MaxBytes)
	if err != nil {
		return Array{}, err
	}
	return Array{shape, reflect.MakeSlice(reflect.SliceOf(elem), n, n)}, nil
}

// Count returns how many elements a shape has, unless they would be over
// a limit in bytes. An empty dimension does not excuse the others.
func Count[Size int | int64](shape []Size, elemBytes int, limit uint64) (int, error) {
	n, bytes := 1, uint64(max(elemBytes, 1))
	for _, size := range shape {
		var overflow uint64
		if overflow, bytes = bits.Mul64(bytes, uint64(max(size, 1))); overflow != 0 || bytes > limit {
			return 0, fmt.Errorf("an array of shape %v is over the limit of %d GiB", shape, limit>>30)
		}
		n *= int(size)
	}
	return n, nil
}

// Bytes returns the memory of a's elements.
func (a Array) Bytes() []byte {
	return unsafe.Slice((*byte)(a.Data.UnsafePointer()), a.Data.Len()*int(a.Data.Type().Elem().Size()))
}

// Read decodes a file of the given size. It allocates only once the header agrees with that.
func Read(r io.Reader, size int64) (Array, error) {
	rest := &io.LimitedReader{R: r, N: size}
	h, err := readHeader(rest)
	if err != nil {
		return Array{}, err
	}
	n, err := Count(h.shape, int(h.elem.Size()), MaxBytes)
	if err != nil {
		return Array{}, err
	} else if want := int64(n) * int64(h.elem.Size()); rest.N < want {
		return Array{}, fmt.Errorf("the file is truncated: shape %v needs %d bytes of data, and it has %d", h.shape, want, rest.N)
	} else if rest.N > want {
		return Array{}, fmt.Errorf("the file is too long: shape %v needs %d bytes of data, and it has %d", h.shape, want, rest.N)
	}
	a, _ := New(h.elem, h.shape...) // it has been counted
	if _, err := io.ReadFull(rest, a.Bytes()); err != nil {
		return Array{}, err
	}
	a.normalize(h)
	return a, nil
}

type header struct {
	elem               reflect.Type
	shape              []int
	bigEndian, fortran bool
}

var errShortHeader = errors.New("the file is truncated within its header")

func readHeader(r io.Reader) (header, error) {
	var start [len(magic) + 2]byte
	if n, err := io.ReadFull(r, start[:]); !strings.HasPrefix(magic, string(start[:min(n, len(magic))])) {
		return header{}, errors.New("not a .npy file")
	} else if err != nil {
		return header{}, errShortHeader
	}
	version := start[len(magic)]
	if version < 1 || version > 3 {
		return header{}, fmt.Errorf("unknown .npy version %d: want 1 to 3", version)
	}
	var length [4]byte
	if _, err := io.ReadFull(r, length[:2*min(version, 2)]); err != nil {
		return header{}, errShortHeader
	}
	n := binary.LittleEndian.Uint32(length[:])
	if n > maxHeader {
		return header{}, fmt.Errorf("a header of %d bytes is over the limit of %d", n, maxHeader)
	}
	text := make([]byte, n)
	if _, err := io.ReadFull(r, text); err != nil {
		return header{}, errShortHeader
	}
	return parseHeader(string(text))
}

var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:\[|['"]([<>|=]?)([^'"]*)['"])`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

func parseHeader(text string) (header, error) {
	descr, order, shape := descrEntry.FindStringSubmatch(text), orderEntry.FindStringSubmatch(text), shapeEntry.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return header{}, errors.New("the header lacks descr, fortran_order or shape")
	}
	h := header{elem: elementTypes[descr[2]], bigEndian: descr[1] == ">", fortran: order[1] == "True"}
	if descr[2] == "" {
		return h, errors.New("structured arrays are not supported: save plain numbers, with the fields as the last dimension")
	} else if h.elem == nil {
		return h, fmt.Errorf("dtype %q is not supported: want bool, integers, float32, float64 or complex numbers", descr[2])
	}
	for word := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		size, err := strconv.Atoi(strings.TrimSuffix(word, "L")) // as Python 2 wrote it
		if err != nil || size < 0 {
			return h, fmt.Errorf("the header has a bad dimension %.40q", word)
		}
		h.shape = append(h.shape, size)
	}
	return h, nil
}

// normalize gives the elements the order and form that Go has on a little-endian machine.
func (a Array) normalize(h header) {
	data := a.Bytes()
	if h.elem.Kind() == reflect.Bool {
		for i, b := range data {
			data[i] = min(b, 1)
		}
	}
	if word := int(h.elem.Size()); h.bigEndian {
		if a.Data.Type().Elem().Kind() >= reflect.Complex64 {
			word /= 2
		}
		for number := range slices.Chunk(data, word) {
			slices.Reverse(number)
		}
	}
	if h.fortran && len(data) > 0 {
		size := int(h.elem.Size())
		gather(data[:0], slices.Clone(data), h.shape, size, size)
	}
}

// gather appends in C order the elements of an array whose first index is the fastest.
func gather(to, from []byte, shape []int, stride, size int) []byte {
	if len(shape) == 0 {
		return append(to, from[:size]...)
	}
	for i := range shape[0] {
		to = gather(to, from[i*stride:], shape[1:], stride*shape[0], size)
	}
	return to
}

// Header returns what comes before Bytes in a's file, as numpy.save writes it.
func (a Array) Header() []byte {
	dims := ""
	for _, size := range a.Shape {
		dims += fmt.Sprint(size, ", ")
	}
	if dims = strings.TrimSuffix(dims, ", "); len(a.Shape) == 1 {
		dims += ","
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descrOf(a.Data.Type().Elem()), dims)
	const before, align = len(magic) + 4, 64
	text += strings.Repeat(" ", align-1-(before+len(text))%align) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text)))
	return append(start, text...)
}

func descrOf(t reflect.Type) string {
	order := "<"
	if t.Size() == 1 {
		order = "|"
	}
	return fmt.Sprintf("%s%c%d", order, t.Kind().String()[0], t.Size()) // Go's kinds start with NumPy's letters
}
