package values

// This file knows the types in which Go programs keep images and matrices.

import (
	"fmt"
	"reflect"
)

// A grid is a struct with rows of elements, a stride and a size.
type grid struct {
	elements string // the field that holds them
	channels int    // of an image; 0 for a matrix
}

var grids = map[string]grid{
	"*image.Gray": {"Pix", 1}, "*image.RGBA": {"Pix", 4}, "*image.NRGBA": {"Pix", 4},
	"blas64.General": {"Data", 0}, "blas32.General": {"Data", 0},
}

func (v Value) grid() grid { return grids[v.Spelling] }

// elements returns the part of v that an array fills.
func (v Value) elements() reflect.Value {
	if v.grid() == (grid{}) {
		return v.Go
	}
	if v.Go.Kind() == reflect.Pointer && v.Go.IsNil() {
		v.Go.Set(reflect.New(v.Go.Type().Elem()))
	}
	return reflect.Indirect(v.Go).FieldByName(v.grid().elements)
}

// gridSize returns the fields that a grid's rows and columns count up to, and from.
func (v Value) gridSize() (rows, columns reflect.Value, top, left int) {
	s := reflect.Indirect(v.Go)
	if v.grid().channels == 0 {
		return s.FieldByName("Rows"), s.FieldByName("Cols"), 0, 0
	}
	least, most := s.FieldByName("Rect").FieldByName("Min"), s.FieldByName("Rect").FieldByName("Max")
	return most.FieldByName("Y"), most.FieldByName("X"), int(least.FieldByName("Y").Int()), int(least.FieldByName("X").Int())
}

// describeGrid sets the size and the stride of v, if it is a grid.
func (v Value) describeGrid(shape []int) error {
	if v.grid() == (grid{}) {
		return nil
	}
	channels := max(v.grid().channels, 1)
	if len(shape) < 2 || product(shape[2:]) != channels {
		return fmt.Errorf("want rows and columns of %d numbers each, and the shape is %v", channels, shape)
	}
	v.elements()
	rows, columns, _, _ := v.gridSize()
	rows.SetInt(int64(shape[0]))
	columns.SetInt(int64(shape[1]))
	reflect.Indirect(v.Go).FieldByName("Stride").SetInt(int64(shape[1] * channels))
	return nil
}

// gridRows returns the rows of a grid as one slice, and its shape. The shape is
// nil if v is no grid, or if its fields contradict each other.
func (v Value) gridRows() (reflect.Value, []int) {
	if v.grid() == (grid{}) {
		return v.Go, nil
	}
	all, channels := v.elements(), max(v.grid().channels, 1)
	rows, columns, top, left := v.gridSize()
	shape := []int{int(rows.Int()) - top, int(columns.Int()) - left}
	stride, width := int(reflect.Indirect(v.Go).FieldByName("Stride").Int()), shape[1]*channels
	if min(shape[0], shape[1]) < 0 || stride < width || max(shape[0], shape[1], stride) > all.Len() || (shape[0]-1)*stride+width > all.Len() {
		return v.Go, nil
	}
	packed := reflect.MakeSlice(all.Type(), 0, shape[0]*width)
	for y := range shape[0] {
		packed = reflect.AppendSlice(packed, all.Slice(y*stride, y*stride+width))
	}
	if channels > 1 {
		shape = append(shape, channels)
	}
	return packed, shape
}

func (v Value) isPremultiplied() bool { return v.Spelling == "*image.RGBA" }
