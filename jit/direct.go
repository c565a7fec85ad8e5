package jit

// This file makes a typed function that needs no reflection. Like a generated one
// it keeps the call record on its stack, and it moves each number and pointer
// straight between there and where Go passes it.

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/invoke"
	"github.com/weft-go/weft/internal/native/closure"
	"github.com/weft-go/weft/internal/record"
)

// A room holds a call record whatever its type. The collector must see a slice
// that the kernel has made, so the record is placed to have that at pointer.
type room struct {
	_       [32]uint64
	pointer unsafe.Pointer
	_       [11]uint64
}

// A move copies a piece of a value from the frame to the record, or back.
type move struct{ from, to, size uint16 }

type directCall struct {
	*instance
	start   uintptr // of the record in its room
	in, out []move
	failure *invoke.Slot // the result of type error, or nil
}

// direct reports false if the record does not fit a room, or has a value that is
// passed by address, or more than one result with a pointer and one error.
func direct[F any](in *instance) (f F, ok bool) {
	l := in.layout
	if l.Size() > unsafe.Sizeof(room{}) || slices.ContainsFunc(slices.Concat(l.Inputs, l.Results), func(s invoke.Slot) bool { return s.ByAddress }) {
		return f, false
	}
	signature, ok := closure.SignatureOf(reflect.TypeFor[F]())
	c := &directCall{instance: in}
	if !ok || !c.plan(signature) {
		return f, false
	}
	return closure.New[F](signature, c.run), true
}

func (c *directCall) plan(signature closure.Signature) bool {
	for _, piece := range signature.In {
		c.in = append(c.in, move{uint16(piece.Place), uint16(c.layout.Inputs[piece.Value].Offset + piece.Offset), uint16(piece.Size)})
	}
	var pointers []uintptr
	for _, piece := range signature.Out {
		slot := &c.layout.Results[piece.Value]
		c.out = append(c.out, move{uint16(slot.Offset + piece.Offset), uint16(piece.Place), uint16(piece.Size)})
		switch {
		case !piece.IsPointer:
		case !slot.IsError():
			pointers = append(pointers, slot.Offset+piece.Offset)
		case c.failure != nil:
			return false
		default:
			c.failure = slot
		}
	}
	const place = unsafe.Offsetof(room{}.pointer)
	if pointers == nil {
		return c.layout.Size() <= place
	}
	c.start = place - pointers[0]
	return len(pointers) == 1 && pointers[0] <= place && c.start+c.layout.Size() <= unsafe.Sizeof(room{})
}

// run is a closure.Body.
func (c *directCall) run(frame unsafe.Pointer) (made unsafe.Pointer, failure error) {
	code := c.code.Load()
	if code == nil {
		panic(ErrClosed)
	}
	var r room
	call := unsafe.Add(unsafe.Pointer(&r), c.start)
	c.layout.Preset(call)
	apply(c.in, call, frame)
	if err := code.Run(record.Hide(call)); err != nil {
		raise(c.layout.Explain(err))
	}
	if c.failure != nil {
		failure = c.layout.ErrorIn(call, c.failure)
		*(*[2]uintptr)(unsafe.Add(call, c.failure.Offset)) = *(*[2]uintptr)(unsafe.Pointer(&failure))
	}
	apply(c.out, frame, call)
	return r.pointer, failure
}

func apply(moves []move, to, from unsafe.Pointer) {
	for _, m := range moves {
		switch to, from := unsafe.Add(to, m.to), unsafe.Add(from, m.from); m.size {
		case 8:
			*(*uint64)(to) = *(*uint64)(from)
		case 4:
			*(*uint32)(to) = *(*uint32)(from)
		case 2:
			*(*uint16)(to) = *(*uint16)(from)
		default:
			*(*uint8)(to) = *(*uint8)(from)
		}
	}
}
