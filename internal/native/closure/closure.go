// Package closure makes Go functions of any type at run time, as reflect.MakeFunc
// does, but in a few nanoseconds a call and with no allocation.
//
// Every such function starts in the same assembly. That saves the argument
// registers beside the arguments on the stack, which makes one frame of plain
// bytes, calls a Body on it, and loads the result registers from it. The collector
// cannot read that frame, so the assembly also hands over a copy of its pointers.
//
// This rests on Go's internal calling convention (cmd/compile/abi-internal.md),
// so it is offered only by the releases of Go that it has been tested with.
package closure

import (
	"reflect"
	"runtime"
	"unsafe"
)

// A Body reads arguments from the frame and writes results to it. It returns
// what the results point to, for the collector to see.
type Body func(frame unsafe.Pointer) (unsafe.Pointer, error)

// held are the pointers among a call's arguments.
type held [12]unsafe.Pointer

// A Piece is one number or pointer of an argument or a result.
type Piece struct {
	Value        int     // which argument or result
	Offset, Size uintptr // within that
	Place        uintptr // in the frame
	IsPointer    bool

	isFloat bool
}

// A Signature says where the calls of one type of function keep their values.
type Signature struct{ In, Out []Piece }

// The layout of a frame, after its integer registers.
const (
	floatsStart = 8 * intRegisters
	stackStart  = floatsStart + 8*floatRegisters + stackGap
)

// SignatureOf returns that of a function type, unless New cannot make one.
func SignatureOf(t reflect.Type) (s Signature, ok bool) {
	stack := uintptr(stackStart)
	in, okIn := assign(t.NumIn(), t.In, &stack)
	out, okOut := assign(t.NumOut(), t.Out, &stack)
	return Signature{in, out}, isSupported && okIn && okOut && len(pointersIn(in)) <= len(held{})
}

// assign gives each value registers, if enough are left and it has no array of
// several elements, and otherwise the next place on the stack.
func assign(n int, typeOf func(int) reflect.Type, stack *uintptr) (all []Piece, ok bool) {
	var ints, floats uintptr // registers that are taken
	for i := range n {
		t, v := typeOf(i), value{index: i}
		if v.split(t, 0); v.hasEmptyPart {
			return nil, false
		}
		if !v.takeRegisters(&ints, &floats) {
			start := alignUp(*stack, uintptr(t.Align()))
			for k, piece := range v.pieces {
				v.pieces[k].Place = start + piece.Offset
			}
			*stack = start + t.Size()
		}
		all = append(all, v.pieces...)
	}
	*stack = alignUp(*stack, 8)
	return all, true
}

func alignUp(n, to uintptr) uintptr { return (n + to - 1) / to * to }

// A value is an argument or a result that is being taken apart.
type value struct {
	index                  int
	pieces                 []Piece
	hasArray, hasEmptyPart bool
}

func (v *value) takeRegisters(takenInts, takenFloats *uintptr) bool {
	ints, floats := *takenInts, *takenFloats
	for k := range v.pieces {
		if piece := &v.pieces[k]; piece.isFloat {
			piece.Place, floats = floatsStart+8*floats, floats+1
		} else {
			piece.Place, ints = 8*ints, ints+1
		}
	}
	if v.hasArray || ints > intRegisters || floats > floatRegisters {
		return false
	}
	*takenInts, *takenFloats = ints, floats
	return true
}

func (v *value) split(t reflect.Type, offset uintptr) {
	add := func(n uintptr, isPointer, isFloat bool) {
		for k := range n {
			size := t.Size() / n
			v.pieces = append(v.pieces, Piece{v.index, offset + k*size, size, 0, isPointer && k == 0, isFloat})
		}
	}
	v.hasEmptyPart = v.hasEmptyPart || t.Size() == 0
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			v.split(field.Type, offset+field.Offset)
		}
	case reflect.Array:
		v.hasArray = v.hasArray || t.Len() > 1
		for k := range uintptr(t.Len()) {
			v.split(t.Elem(), offset+k*t.Elem().Size())
		}
	case reflect.Float32, reflect.Float64:
		add(1, false, true)
	case reflect.Complex64, reflect.Complex128:
		add(2, false, true)
	case reflect.Interface: // a type, which is never collected, and a pointer
		add(2, false, false)
		v.pieces[len(v.pieces)-1].IsPointer = true
	default:
		add(max(t.Size()/8, 1), t.Kind() > reflect.Complex128, false)
	}
}

func pointersIn(pieces []Piece) (places []uintptr) {
	for _, piece := range pieces {
		if piece.IsPointer {
			places = append(places, piece.Place)
		}
	}
	return places
}

// A function is what a func value points to. The assembly reads it.
type function struct {
	code     uintptr
	body     func(frame unsafe.Pointer, pointers held) (unsafe.Pointer, error)
	pointers []uintptr // their places
}

// New returns a function that runs body. F must have the signature s.
func New[F any](s Signature, body Body) F {
	f := &function{code: entry, pointers: pointersIn(s.In)}
	f.body = func(frame unsafe.Pointer, pointers held) (unsafe.Pointer, error) {
		result, err := body(frame)
		runtime.KeepAlive(&pointers)
		return result, err
	}
	return *(*F)(unsafe.Pointer(&f))
}
