package weft

// This file is the typed face of a device's memory.

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
)

// A Buffer is a slice that lives on a [Device]. Like a slice it is a small
// value that refers to its elements, and its zero value is a nil slice on any
// device. T must hold no pointers, slices or strings.
//
// Close a buffer to give its memory back. The garbage collector closes one that
// is forgotten, but late. A buffer is safe for concurrent use as far as a slice is.
type Buffer[T any] struct{ span }

// A span is what a Buffer is, whatever its type.
type span struct {
	memory *memory
	offset int // in bytes
	count  int
	misuse *error // from Slice, for the first use to report; a pointer, so that a span fits in registers
}

// NewBuffer returns a buffer of n zeros.
func NewBuffer[T any](d *Device, n int) (Buffer[T], error) {
	s, err := newSpan(d, reflect.TypeFor[T](), n)
	if err == nil && d.gpu != nil {
		err = d.gpu.Clear(s.memory.address, n*sizeOf[T]())
	}
	return made[T](s, err)
}

// Upload returns a buffer that holds a copy of data.
func Upload[T any](d *Device, data []T) (Buffer[T], error) {
	s, err := newSpan(d, reflect.TypeFor[T](), len(data))
	if err == nil {
		err = s.transfer(len(data), bytesOf(data), (*Device).upload)
	}
	return made[T](s, err)
}

// Mirror returns a buffer that stands in for data until it is closed. Every
// kernel that runs on d uses the buffer wherever it would reach data: in a field
// of a struct, a row of a [][]T or a package variable. That keeps on the device
// what cannot be passed as a Buffer.
//
// Call Download(data) before Go code reads data again, and Upload(data) after Go
// code has changed it. The garbage collector never closes a mirror.
func Mirror[T any](d *Device, data []T) (Buffer[T], error) {
	if len(bytesOf(data)) == 0 {
		return Upload(d, data)
	}
	err := canHold(d, reflect.TypeFor[T]())
	if err == nil && d.gpu != nil {
		err = d.gpu.Mirror(bytesOf(data))
	}
	if err != nil {
		return Buffer[T]{}, prefixed(err)
	}
	m := d.newMemory(unsafe.Pointer(&data[0]), uint64(len(bytesOf(data))))
	m.mirror = true
	return Buffer[T]{span{memory: m, count: len(data)}}, nil
}

func made[T any](s span, err error) (Buffer[T], error) {
	if err != nil {
		return Buffer[T]{}, prefixed(errors.Join(err, Buffer[T]{s}.Close()))
	}
	return Buffer[T]{s}, nil
}

var errNoDevice = errors.New("the device is nil")

func newSpan(d *Device, element reflect.Type, n int) (span, error) {
	if err := canHold(d, element); err != nil {
		return span{}, err
	}
	if n < 0 {
		return span{}, fmt.Errorf("a buffer cannot have length %d", n)
	}
	overflow, bytes := bits.Mul64(uint64(n), uint64(element.Size()))
	if overflow != 0 {
		return span{}, fmt.Errorf("%w: no device holds %d elements of type %v", ErrOutOfMemory, n, element)
	}
	m, err := d.allocate(bytes)
	return span{memory: m, count: n}, err
}

func canHold(d *Device, element reflect.Type) error {
	switch {
	case d == nil:
		return errNoDevice
	case !isPlain(element):
		return fmt.Errorf("a buffer cannot hold %v, which has pointers in it: use Mirror on the slices within", element)
	}
	return nil
}

func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isPlain(field.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*sizeOf[T]())
}

// Len returns the number of elements.
func (b Buffer[T]) Len() int { return b.count }

// Slice returns the elements from lo up to hi, which it shares with b. If they
// are out of range, any use of the result is an error.
func (b Buffer[T]) Slice(lo, hi int) Buffer[T] {
	if b.misuse == nil && (lo < 0 || lo > hi || hi > b.count) {
		b.misuse = new(fmt.Errorf("slice bounds [%d:%d] are out of range for a buffer of length %d", lo, hi, b.count))
	}
	if b.misuse != nil {
		lo, hi = 0, 0
	}
	b.offset, b.count = b.offset+lo*sizeOf[T](), hi-lo
	return b
}

// Upload copies from a slice of b's length. The slice is free for other uses
// when Upload returns.
func (b Buffer[T]) Upload(from []T) error {
	return prefixed(b.transfer(len(from), bytesOf(from), (*Device).upload))
}

// Download waits for the calls so far, and copies to a slice of b's length.
func (b Buffer[T]) Download(to []T) error {
	return prefixed(b.transfer(len(to), bytesOf(to), (*Device).download))
}

// Close frees the memory that b shares with its slices, once the calls that use
// it are over. Closing it again does nothing.
func (b Buffer[T]) Close() error {
	if b.memory == nil {
		return nil
	}
	return prefixed(b.memory.close())
}

// acquire returns where s starts. If that is not nil, the caller must release s.memory.
func (s span) acquire() (unsafe.Pointer, error) {
	if s.misuse != nil {
		return nil, *s.misuse
	} else if s.memory == nil {
		return nil, nil
	}
	start, err := s.memory.acquire()
	if err != nil || s.count == 0 { // a pointer past the end would keep another object alive
		return start, err
	}
	return unsafe.Add(start, s.offset), nil
}

func (s span) transfer(count int, data []byte, move func(*Device, unsafe.Pointer, []byte) error) error {
	if s.misuse == nil && count != s.count {
		return fmt.Errorf("the slice has length %d, and the buffer %d", count, s.count)
	}
	start, err := s.acquire()
	if start == nil {
		return err
	}
	return errors.Join(move(s.memory.device, start, data), s.memory.release())
}

func (d *Device) upload(to unsafe.Pointer, from []byte) error {
	if d.gpu != nil {
		return d.gpu.Upload(ir.Address(to), from)
	}
	copy(unsafe.Slice((*byte)(to), len(from)), from)
	return nil
}

func (d *Device) download(from unsafe.Pointer, to []byte) error {
	if d.gpu != nil {
		return d.gpu.Download(to, ir.Address(from))
	}
	copy(to, unsafe.Slice((*byte)(from), len(to)))
	return nil
}
