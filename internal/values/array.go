package values

// This file puts an array into a Go value, and back. Each level of slices takes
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
	if isFlat(to) {
		if number, count := Uniform(to.Type().Elem()); number == a.Data.Type().Elem() && count > 0 && a.Data.Len()%count == 0 {
			to.Set(reflect.SliceAt(to.Type().Elem(), a.Data.UnsafePointer(), a.Data.Len()/count))
			return nil
		}
	}
	if err := allocate(to, a.Shape); err != nil {
		return err
	}
	var err error
	eachColumn(to, 0, func(c column, first, step int) {
		from := columnOf(a.Data).part(first, c.n, step)
		if i := pour(c, from, convert); i >= 0 && err == nil {
			err = fmt.Errorf("number %d, %v, does not fit in %v", first+i*step, from.at(i), c.typ)
		}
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

// array returns v's numbers, with the best shape that is known for them.
func (v Value) array(others []Value) (npy.Array, error) {
	from, shape := v.gridRows()
	if shape == nil {
		from, shape = v.Go, shapeOf(v.Go)
	}
	a, err := flatten(from, shape)
	if err != nil {
		return a, err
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

// flatten copies v's numbers only if they are not yet side by side.
func flatten(v reflect.Value, shape []int) (npy.Array, error) {
	if isFlat(v) {
		if number, count := Uniform(v.Type().Elem()); count > 0 {
			return npy.Array{Shape: shape, Data: reflect.SliceAt(number, v.UnsafePointer(), v.Len()*count)}, nil
		}
	}
	if !hasShape(v, shape) {
		return npy.Array{}, errors.New("it is not a rectangular array of numbers")
	}
	a, err := npy.New(numberType(v.Type()), shape...)
	if err != nil {
		return a, err
	}
	exactly := func(to, from reflect.Value) bool {
		return convert(to, from) && (from.CanFloat() || to.Type() == from.Type() || math.Abs(to.Float()) < exactUpTo)
	}
	eachColumn(v, 0, func(c column, first, step int) {
		if i := pour(columnOf(a.Data).part(first, c.n, step), c, exactly); i >= 0 {
			err = fmt.Errorf("its fields differ in type, and %v does not fit in float64", c.at(i))
		}
	})
	return a, err
}
