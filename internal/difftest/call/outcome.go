package call

import (
	"fmt"
	"math"
	"reflect"
	"time"
	"unsafe"
)

// An Outcome is everything that a call can be seen to have done.
type Outcome struct {
	Panic   *Panic
	Results [][]Scalar // each result with all that it points to, unless it panicked
	Memory  [][]byte   // the call's arrays, the record apart

	Addresses []uint64 // where those arrays were

	Took time.Duration // by a Go function in a server
}

// A Panic is how a call failed.
type Panic struct {
	Runtime bool   // it is a runtime.Error
	Value   string // printed, without a position
	File    string
	Line    int
}

// A Scalar is a boolean, an integer, a float or half of a complex number.
type Scalar struct {
	Kind reflect.Kind
	Bits uint64 // zero-extended
}

// Float returns the value of s, if it is a float.
func (s Scalar) Float() (float64, bool) {
	switch s.Kind {
	case reflect.Float32:
		return float64(math.Float32frombits(uint32(s.Bits))), true
	case reflect.Float64:
		return math.Float64frombits(s.Bits), true
	}
	return 0, false
}

func (s Scalar) String() string {
	switch s.Kind {
	case reflect.Bool:
		if s.Bits <= 1 {
			return fmt.Sprint(s.Bits == 1)
		}
	case reflect.Int8:
		return fmt.Sprint(int8(s.Bits))
	case reflect.Int16:
		return fmt.Sprint(int16(s.Bits))
	case reflect.Int32:
		return fmt.Sprint(int32(s.Bits))
	case reflect.Int, reflect.Int64:
		return fmt.Sprint(int64(s.Bits))
	case reflect.Float32:
		return fmt.Sprint(math.Float32frombits(uint32(s.Bits)))
	case reflect.Float64:
		return fmt.Sprint(math.Float64frombits(s.Bits))
	}
	return fmt.Sprint(s.Bits)
}

// A Leaf is a scalar, slice, string or pointer within a larger type.
type Leaf struct {
	Path   string // the fields that lead to it: ".pos.x"
	Offset int
	Type   reflect.Type
}

// Leaves takes the structs, arrays and complex numbers of t apart.
func Leaves(t reflect.Type) []Leaf { return appendLeaves(nil, Leaf{Type: t}) }

func appendLeaves(list []Leaf, l Leaf) []Leaf {
	elem, count := reflect.TypeFor[float64](), 2
	switch l.Type.Kind() {
	case reflect.Struct:
		for field := range l.Type.Fields() {
			list = appendLeaves(list, Leaf{l.Path + "." + field.Name, l.Offset + int(field.Offset), field.Type})
		}
		return list
	case reflect.Array:
		elem, count = l.Type.Elem(), l.Type.Len()
	case reflect.Complex64:
		elem = reflect.TypeFor[float32]()
	case reflect.Complex128:
	default:
		return append(list, l)
	}
	for i := range count {
		list = appendLeaves(list, Leaf{l.Path, l.Offset + i*int(elem.Size()), elem})
	}
	return list
}

// IsScalar reports whether l holds no pointer.
func (l Leaf) IsScalar() bool { return l.Type.Kind() <= reflect.Float64 }

// Read returns the scalar l of the value that starts at data[0].
func (l Leaf) Read(data []byte) Scalar {
	s := Scalar{Kind: l.Type.Kind()}
	for i := range int(l.Type.Size()) {
		s.Bits |= uint64(data[l.Offset+i]) << (8 * i)
	}
	return s
}

// Write sets the scalar l of the value that starts at data[0].
func (l Leaf) Write(data []byte, bits uint64) {
	for i := range int(l.Type.Size()) {
		data[l.Offset+i] = byte(bits >> (8 * i))
	}
}

// flatten appends the scalars of v, which must be addressable. A slice gives
// its length, its capacity and where it points before its elements.
func flatten(list []Scalar, v reflect.Value, memory [][]byte) []Scalar {
	start := v.Addr().UnsafePointer()
	for _, l := range Leaves(v.Type()) {
		if l.IsScalar() {
			list = append(list, l.Read(unsafe.Slice((*byte)(start), v.Type().Size())))
			continue
		}
		part := reflect.NewAt(l.Type, unsafe.Add(start, l.Offset)).Elem()
		switch part.Kind() {
		case reflect.String:
			list = append(list, count(part.Len()))
			for _, b := range []byte(part.String()) {
				list = append(list, Scalar{reflect.Uint8, uint64(b)})
			}
		case reflect.Slice:
			list = append(list, count(part.Len()), count(part.Cap()), locate(part, part.Cap() == 0, memory))
			for i := range part.Len() {
				list = flatten(list, part.Index(i), memory)
			}
		case reflect.Interface:
			if list = append(list, count(1)); part.IsNil() {
				list[len(list)-1] = count(0)
			}
		case reflect.Pointer:
			if list = append(list, locate(part, false, memory)); !part.IsNil() {
				list = flatten(list, part.Elem(), memory)
			}
		}
	}
	return list
}

func count(n int) Scalar { return Scalar{reflect.Int, uint64(n)} }

// locate numbers the byte that v points to: 0 is nil, and 1 is memory that
// the kernel made, or any memory if v is empty.
func locate(v reflect.Value, empty bool, memory [][]byte) Scalar {
	if v.IsNil() {
		return Scalar{reflect.Pointer, 0}
	}
	for i, array := range memory {
		offset := v.Pointer() - uintptr(unsafe.Pointer(unsafe.SliceData(array)))
		if !empty && offset < uintptr(len(array)) {
			return Scalar{reflect.Pointer, uint64(i)<<32 | uint64(offset)}
		}
	}
	return Scalar{reflect.Pointer, 1}
}
