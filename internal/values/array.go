package values

// This file pours an array into a Go value, and back. Each level of slices takes
// one dimension, and the innermost takes all that are left: shape [2 3 4] makes a
// []float32 of 24, a [][]float32 of 2 by 12, or a [][4]float32 of 6.

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/weft-go/weft/internal/npy"
)

func isNumber(t reflect.Type) bool { return t.Kind() <= reflect.Complex128 }

// field returns a struct's field as a value that can be set, exported or not.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

// parts returns how many values v holds directly, and a way to reach each.
func parts(v reflect.Value) (n int, part func(int) reflect.Value) {
	switch v.Kind() {
	case reflect.Slice, reflect.Array:
		return v.Len(), v.Index
	case reflect.Struct:
		return v.NumField(), func(i int) reflect.Value { return field(v, i) }
	case reflect.Pointer:
		if !v.IsNil() {
			return 1, func(int) reflect.Value { return v.Elem() }
		}
	}
	return 0, nil
}

// eachNumber visits the numbers within v, in order.
func eachNumber(v reflect.Value, visit func(reflect.Value)) {
	if isNumber(v.Type()) {
		visit(v)
		return
	}
	n, part := parts(v)
	for i := range n {
		eachNumber(part(i), visit)
	}
}

// numbersIn counts the numbers in a type of fixed size, or is negative for any other.
func numbersIn(t reflect.Type) (n int) {
	switch {
	case isNumber(t):
		return 1
	case t.Kind() == reflect.Array:
		return t.Len() * numbersIn(t.Elem())
	case t.Kind() != reflect.Struct:
		return -1
	}
	for f := range t.Fields() {
		if numbersIn(f.Type) < 0 {
			return -1
		}
		n += numbersIn(f.Type)
	}
	return n
}

// numberType returns the type of t's numbers, or float64 if they differ.
func numberType(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Slice, reflect.Array, reflect.Pointer:
		return numberType(t.Elem())
	case reflect.Struct:
		var found []reflect.Type
		for f := range t.Fields() {
			found = append(found, numberType(f.Type))
		}
		if found = slices.Compact(found); len(found) == 1 {
			return found[0]
		}
	default:
		if isNumber(t) {
			return t
		}
	}
	return reflect.TypeFor[float64]()
}

// Uniform returns the type of t's numbers and their count, or 0 unless t is just so many of one type.
func Uniform(t reflect.Type) (number reflect.Type, count int) {
	number, count = numberType(t), numbersIn(t)
	if count > 0 {
		eachNumber(reflect.New(t).Elem(), func(v reflect.Value) {
			if v.Type() != number {
				count = 0
			}
		})
	}
	if count*int(number.Size()) != int(t.Size()) {
		return nil, 0
	}
	return number, count
}

func product(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

func (v *Value) setArray(a npy.Array) error {
	v.Shape = a.Shape
	if err := v.describeGrid(a.Shape); err != nil {
		return err
	}
	to := v.elements()
	if to.Type() == a.Data.Type() {
		to.Set(a.Data)
		return nil
	}
	if err := allocate(to, a.Shape); err != nil {
		return err
	}
	var err error
	i := 0
	eachNumber(to, func(number reflect.Value) {
		if err == nil && !convert(number, a.Data.Index(i)) {
			err = fmt.Errorf("number %d, %v, does not fit in %v", i, a.Data.Index(i), number.Type())
		}
		i++
	})
	return err
}

// allocate gives v room for just the numbers of a shape.
func allocate(v reflect.Value, shape []int) error {
	t, total := v.Type(), product(shape)
	switch {
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		return allocate(v.Elem(), shape)
	case numbersIn(t) == total:
		return nil
	case numbersIn(t) >= 0:
		return fmt.Errorf("want %d numbers, and shape %v has %d", numbersIn(t), shape, total)
	case t.Kind() != reflect.Slice:
		return errors.New("an array cannot fill this type: give its fields, as in {3 4 [1 2]} or {3 4 random:12}")
	}
	if each := numbersIn(t.Elem()); each > 0 && total%each != 0 {
		return fmt.Errorf("each element has %d numbers, and shape %v has %d", each, shape, total)
	} else if each > 0 {
		return makeSlice(v, total/each)
	} else if len(shape) < 2 {
		return errors.New("the array has too few dimensions")
	}
	err := makeSlice(v, shape[0])
	for i := 0; i < shape[0] && err == nil; i++ {
		err = allocate(v.Index(i), shape[1:])
	}
	return err
}

func makeSlice(v reflect.Value, n int) error {
	a, err := npy.New(v.Type().Elem(), n)
	if err == nil {
		v.Set(a.Data)
	}
	return err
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

// array returns v's numbers, with the best shape that is known for them.
func (v Value) array(others []Value) (npy.Array, error) {
	from, shape := v.gridRows()
	if shape == nil {
		from, shape = v.Go, shapeOf(v.Go)
	}
	a := npy.Array{Shape: shape, Data: from}
	if from.Kind() != reflect.Slice || !isNumber(from.Type().Elem()) {
		var err error
		if a, err = flatten(from, shape); err != nil {
			return a, err
		}
	}
	if len(shape) == 1 || v.Shape != nil {
		candidates := append([]Value{v}, others...)
		if i := slices.IndexFunc(candidates, func(c Value) bool { return c.Shape != nil && product(c.Shape) == product(shape) }); i >= 0 {
			a.Shape = candidates[i].Shape
		}
	}
	return a, nil
}

// shapeOf is the shape that v has if all its rows are like the first.
func shapeOf(v reflect.Value) []int {
	n, part := parts(v)
	switch {
	case isNumber(v.Type()):
		return nil
	case v.Kind() == reflect.Struct && numbersIn(v.Type()) >= 0:
		return []int{numbersIn(v.Type())}
	case v.Kind() == reflect.Struct || n == 0:
		return []int{0}
	case v.Kind() == reflect.Pointer:
		return shapeOf(part(0))
	}
	return append([]int{n}, shapeOf(part(0))...)
}

func hasShape(v reflect.Value, shape []int) bool {
	n, part := parts(v)
	if !slices.Equal(shapeOf(v), shape) || v.Kind() == reflect.Struct && numbersIn(v.Type()) < 0 || v.Kind() == reflect.String || v.Kind() == reflect.Interface {
		return false
	} else if v.Kind() == reflect.Pointer {
		return n == 0 || hasShape(part(0), shape)
	}
	for i := 0; i < n && v.Kind() != reflect.Struct && numbersIn(v.Type().Elem()) < 0; i++ {
		if !hasShape(part(i), shape[1:]) {
			return false
		}
	}
	return true
}

func flatten(v reflect.Value, shape []int) (npy.Array, error) {
	if !hasShape(v, shape) {
		return npy.Array{}, errors.New("it is not a rectangular array of numbers")
	}
	a, err := npy.New(numberType(v.Type()), shape...)
	if err != nil {
		return a, err
	}
	i := 0
	eachNumber(v, func(number reflect.Value) {
		if to := a.Data.Index(i); !convert(to, number) || !number.CanFloat() && to.Type() != number.Type() && math.Abs(to.Float()) >= 1<<53 {
			err = fmt.Errorf("its fields differ in type, and %v does not fit in float64", number)
		}
		i++
	})
	return a, err
}
