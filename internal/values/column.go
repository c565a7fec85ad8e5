package values

// This file moves numbers between types. Most go in batches by way of float64;
// reflection is left with those for which that would not be exact.

import (
	"math"
	"reflect"
	"unsafe"
)

// A column is evenly spaced numbers of one type.
type column struct {
	typ       reflect.Type
	start     unsafe.Pointer
	n, stride int
}

func columnOf(slice reflect.Value) column {
	t := slice.Type().Elem()
	return column{t, slice.UnsafePointer(), slice.Len(), int(t.Size())}
}

func (c column) address(i int) unsafe.Pointer { return unsafe.Add(c.start, i*c.stride) }

func (c column) at(i int) reflect.Value { return reflect.NewAt(c.typ, c.address(i)).Elem() }

// part returns n numbers, a step apart. There must be at least one.
func (c column) part(first, n, step int) column {
	return column{c.typ, c.address(first), n, step * c.stride}
}

// A caster converts between a column and floats, and reports whether all fit.
type caster struct{ load, store func(column, []float64) bool }

var casters = map[reflect.Kind]caster{
	reflect.Int: casterOf[int](), reflect.Uint: casterOf[uint](), reflect.Uintptr: casterOf[uintptr](),
	reflect.Int8: casterOf[int8](), reflect.Uint8: casterOf[uint8](),
	reflect.Int16: casterOf[int16](), reflect.Uint16: casterOf[uint16](),
	reflect.Int32: casterOf[int32](), reflect.Uint32: casterOf[uint32](),
	reflect.Int64: casterOf[int64](), reflect.Uint64: casterOf[uint64](),
	reflect.Float32: casterOf[float32](), reflect.Float64: casterOf[float64](),
}

// exactUpTo is where float64 starts to round integers.
const exactUpTo = 1 << 53

type realNumber interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | uintptr | float32 | float64
}

func casterOf[T realNumber]() caster { return caster{loadAs[T], storeAs[T]} }

func isWhole[T realNumber]() bool { return T(1)/2 == 0 }

func loadAs[T realNumber](c column, to []float64) bool {
	for i := range to {
		if to[i] = float64(*(*T)(c.address(i))); isWhole[T]() && math.Abs(to[i]) >= exactUpTo {
			return false
		}
	}
	return true
}

func storeAs[T realNumber](c column, from []float64) bool {
	for i, x := range from {
		number := T(x)
		if *(*T)(c.address(i)) = number; isWhole[T]() && float64(number) != x || math.Abs(float64(number)) > math.MaxFloat64 {
			return false
		}
	}
	return true
}

// pour converts the numbers of from, with slow where need be. It returns the
// index of the first that this refuses, or -1.
func pour(to, from column, slow func(to, from reflect.Value) bool) int {
	source, target := casters[from.typ.Kind()], casters[to.typ.Kind()]
	floats := make([]float64, min(from.n, 512))
	for first := 0; first < from.n; first += len(floats) {
		batch := floats[:min(len(floats), from.n-first)]
		if source.load != nil && target.store != nil && source.load(from.part(first, len(batch), 1), batch) && target.store(to.part(first, len(batch), 1), batch) {
			continue
		}
		for i := first; i < first+len(batch); i++ {
			if !slow(to.at(i), from.at(i)) {
				return i
			}
		}
	}
	return -1
}

// convert stores a number if it fits. Only a conversion to floating point may round.
func convert(to, from reflect.Value) bool {
	switch {
	case to.Type() == from.Type():
		to.Set(from)
	case from.Kind() == reflect.Bool:
		return convert(to, reflect.ValueOf(map[bool]int{true: 1}[from.Bool()]))
	case from.CanComplex():
		if to.CanComplex() {
			to.SetComplex(from.Complex())
		}
		return to.CanComplex()
	case to.CanComplex():
		to.SetComplex(complex(floatOf(from), 0))
	case to.CanFloat():
		to.SetFloat(floatOf(from))
		return math.IsInf(to.Float(), 0) == math.IsInf(floatOf(from), 0)
	case to.Kind() == reflect.Bool:
		to.SetBool(floatOf(from) == 1)
		return to.Bool() || floatOf(from) == 0
	default:
		to.Set(from.Convert(to.Type()))
		return floatOf(to) == floatOf(from)
	}
	return true
}

// floatOf returns an integer or a float.
func floatOf(v reflect.Value) float64 {
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	}
	return v.Float()
}
