package values

// This file copies and compares values, with all that they refer to.

import (
	"bytes"
	"fmt"
	"math"
	"reflect"

	"github.com/weft-go/weft/internal/npy"
)

// Clone returns a copy of v that shares no memory with it.
func Clone(v reflect.Value) reflect.Value {
	to := reflect.New(v.Type()).Elem()
	Copy(to, v)
	return to
}

// Copy makes to like from. It reuses the memory of to where that has the right size.
func Copy(to, from reflect.Value) {
	switch kind := from.Kind(); {
	case numbersIn(from.Type()) >= 0 || kind == reflect.String || kind == reflect.Interface || from.IsZero():
		to.Set(from)
		return
	case kind == reflect.Pointer && to.IsNil():
		to.Set(reflect.New(from.Type().Elem()))
	case kind == reflect.Slice && (to.IsNil() || to.Len() != from.Len()):
		to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
	}
	if isFlat(from) {
		reflect.Copy(to, from)
		return
	}
	n, source := parts(from)
	_, target := parts(to)
	for i := range n {
		Copy(target(i), source(i))
	}
}

// Bytes returns the size of the numbers in v, and in all that it refers to.
func Bytes(v reflect.Value) (total int) {
	if numbersIn(v.Type()) >= 0 {
		return int(v.Type().Size())
	} else if isFlat(v) {
		return len(Memory(v))
	}
	n, part := parts(v)
	for i := range n {
		total += Bytes(part(i))
	}
	return total
}

// Memory returns the elements of v, if it is a slice whose elements refer to nothing.
func Memory(v reflect.Value) []byte {
	if !isFlat(v) {
		return nil
	}
	return npy.Array{Data: v}.Bytes()
}

// Difference describes the first place where got is not want, as in "[3].x = 1,
// want 2", or returns "". Floats are compared by their bits, but any NaN equals
// any other, and they may differ by a tolerance, relative for those above 1.
func Difference(got, want reflect.Value, tolerance float64) string {
	n, gotPart := parts(got)
	m, wantPart := parts(want)
	switch {
	case n != m:
		return fmt.Sprintf(" has length %d, want %d", n, m)
	case gotPart == nil && !same(got, want, tolerance):
		return fmt.Sprintf(" = %v, want %v", got, want)
	case isFlat(got) && bytes.Equal(Memory(got), Memory(want)):
		return ""
	}
	for i := range n {
		switch text := Difference(gotPart(i), wantPart(i), tolerance); {
		case text == "":
		case got.Kind() == reflect.Struct:
			return "." + got.Type().Field(i).Name + text
		case got.Kind() == reflect.Pointer:
			return text
		default:
			return fmt.Sprintf("[%d]%s", i, text)
		}
	}
	return ""
}

func same(got, want reflect.Value, tolerance float64) bool {
	sameFloat := func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y) ||
			!math.IsInf(y, 0) && math.Abs(x-y) < tolerance*max(1, math.Abs(y))
	}
	switch {
	case got.CanFloat():
		return sameFloat(got.Float(), want.Float())
	case got.CanComplex():
		return sameFloat(real(got.Complex()), real(want.Complex())) && sameFloat(imag(got.Complex()), imag(want.Complex()))
	case got.Kind() == reflect.Interface:
		return fmt.Sprint(got) == fmt.Sprint(want)
	}
	return got.Equal(want)
}
