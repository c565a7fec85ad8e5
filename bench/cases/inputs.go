package cases

// This file draws arguments. The seed is fixed, so every process draws the same.

import (
	"math/rand/v2"
	"reflect"
	"unsafe"
)

// A Size picks the dimensions of every case.
type Size string

// The sizes.
const (
	Tiny  Size = "tiny"  // each dimension is 8, which leaves only the cost of a call
	Small Size = "small" // fits the caches
	Large Size = "large" // does not
	GPU   Size = "gpu"   // fills a large GPU
)

type inputs struct {
	*rand.Rand
	size Size
}

// A Call is a kernel with its arguments.
type Call struct {
	Run  func() // calls the generated function
	Args []any  // in order, then a slice of one element for the result, if there is one
}

// Prepare draws the arguments.
func (b Case) Prepare(s Size) Call {
	return b.draw(inputs{rand.New(rand.NewPCG(1, 2)), s})
}

func (in inputs) dim(ifGPU, ifLarge, ifSmall int) int {
	return map[Size]int{GPU: ifGPU, Large: ifLarge, Small: ifSmall, Tiny: 8}[in.size]
}

func fill[T any](n int, next func() T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = next()
	}
	return s
}

func (in inputs) floats(n int, lo, hi float32) []float32 {
	return fill(n, func() float32 { return lo + (hi-lo)*in.Float32() })
}

func (in inputs) doubles(n int) []float64 {
	return fill(n, func() float64 { return 2*in.Float64() - 1 })
}

func (in inputs) ints(n int, limit int32) []int32 {
	return fill(n, func() int32 { return in.Int32N(limit) })
}

func (in inputs) bytes(n int) []uint8 {
	return fill(n, func() uint8 { return uint8(in.Uint32()) })
}

// records draws n structs of float32 fields, each field from its own range.
func (in inputs) records(n int, fields ...[2]float32) []float32 {
	s := in.floats(n*len(fields), 0, 1)
	for i := range s {
		field := fields[i%len(fields)]
		s[i] = field[0] + (field[1]-field[0])*s[i]
	}
	return s
}

// cast views the memory of s as elements of another type.
func cast[To, From any](s []From) []To {
	bytes := uintptr(len(s)) * reflect.TypeFor[From]().Size()
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), bytes/reflect.TypeFor[To]().Size())
}

// Memory returns the bytes of an argument: a slice's own, or a copy of a scalar's.
func Memory(arg any) []byte {
	v := reflect.ValueOf(arg)
	if v.Kind() != reflect.Slice {
		v = reflect.Append(reflect.Zero(reflect.SliceOf(v.Type())), v)
	}
	return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
}
