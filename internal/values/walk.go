package values

// This file finds the numbers in a value of any type.

import (
	"reflect"
	"slices"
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

// isFlat reports whether v is a slice whose elements refer to nothing.
func isFlat(v reflect.Value) bool {
	return v.Kind() == reflect.Slice && numbersIn(v.Type().Elem()) >= 0
}

// eachColumn visits the numbers within v, a column at a time. With each it gives
// the place of the first among all the numbers, counted from first, and the step
// to the next. It returns the place after the last.
func eachColumn(v reflect.Value, first int, visit func(c column, first, step int)) int {
	var elements column
	switch {
	case isFlat(v):
		elements = columnOf(v)
	case numbersIn(v.Type()) >= 0:
		elements = column{v.Type(), v.Addr().UnsafePointer(), 1, 0}
	default:
		n, part := parts(v)
		for i := range n {
			first = eachColumn(part(i), first, visit)
		}
	}
	if elements.n == 0 {
		return first
	}
	if number, count := Uniform(elements.typ); count > 0 {
		visit(column{number, elements.start, elements.n * count, int(number.Size())}, first, 1)
		return first + elements.n*count
	}
	count, k := numbersIn(elements.typ), 0
	eachNumber(elements.at(0), func(number reflect.Value) {
		visit(column{number.Type(), number.Addr().UnsafePointer(), elements.n, elements.stride}, first+k, count)
		k++
	})
	return first + elements.n*count
}
