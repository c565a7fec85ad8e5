package invoke

// This file lays out a call record.

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/ir"
)

// A Layout says how to call a kernel. It is safe for concurrent use.
type Layout struct {
	Inputs  []Slot // the receiver, the parameters, then the package variables that it reads
	Results []Slot

	kernel *Kernel
	record reflect.Type
	size   uintptr
	blank  unsafe.Pointer // a record with just what is the same in every call
	preset []byte         // the end of that, where all of it lies
}

// A Slot is the place of an input or a result. One without a name is called pK or rK.
type Slot struct {
	Name, Spelling string
	Type           reflect.Type
	IsVariable     bool
	Fixed          reflect.Value // that of a variable that never changes, if it is known
	IsWritten      bool          // the kernel may store to what this input refers to

	Offset    uintptr // in the record
	ByAddress bool    // the record holds the address of the value
	size      uintptr // in the record
}

var errorType = reflect.TypeFor[error]()

// IsError reports whether s is a result of type error, which a record holds in a form of its own.
func (s *Slot) IsError() bool { return s.Type == errorType }

// In returns the address of s's value in a record.
func (s *Slot) In(record unsafe.Pointer) unsafe.Pointer {
	at := unsafe.Add(record, s.Offset)
	if s.ByAddress {
		return *(*unsafe.Pointer)(at)
	}
	return at
}

// Layout works out k's call record.
func (k *Kernel) Layout() *Layout {
	fields := make([]reflect.StructField, len(k.Fields))
	for i, f := range k.Fields {
		if fields[i] = (reflect.StructField{Name: fmt.Sprint("F", i), Type: f.Type.Reflect()}); f.ByAddress {
			fields[i].Type = reflect.PointerTo(fields[i].Type)
		}
	}
	l := &Layout{kernel: k, record: reflect.StructOf(fields)}
	l.size, l.blank = l.record.Size(), reflect.New(l.record).UnsafePointer()
	written := writtenBuffers(k.IR.Func)
	for i, f := range k.Fields {
		field := l.record.Field(i)
		slot := Slot{Name: f.Name, Spelling: f.Spelling, Type: f.Type.Reflect(), Offset: field.Offset, ByAddress: f.ByAddress, size: field.Type.Size()}
		switch f.Kind {
		case frontend.Constant:
			l.fix(slot, reflect.ValueOf(string(f.Data)))
		case frontend.ErrorResult:
			slot.Type, slot.Spelling = errorType, "error"
			fallthrough
		case frontend.Result:
			l.Results = appendNamed(l.Results, slot, "r")
		default:
			if slot.IsVariable = f.Kind == frontend.Variable; f.IsFixed {
				slot.Fixed = valueOf(slot.Type, f.Data)
			}
			slot.IsWritten = slices.ContainsFunc(written, slot.shares)
			l.Inputs = appendNamed(l.Inputs, slot, "p")
		}
	}
	l.Inputs = slices.Clip(l.Inputs)
	return l
}

// fix gives a slot the same value in every call. It comes after the arguments and results.
func (l *Layout) fix(slot Slot, value reflect.Value) {
	slot.put(l.blank, value)
	if tail := unsafe.Slice((*byte)(l.blank), l.Size())[slot.Offset:]; len(tail) > len(l.preset) {
		l.preset = tail
	}
}

// Size returns the bytes in a call record.
func (l *Layout) Size() uintptr { return l.size }

// Preset puts constants and settled variables in a record of zeros. l keeps them alive.
func (l *Layout) Preset(record unsafe.Pointer) {
	if l.preset != nil {
		copy(unsafe.Slice((*byte)(unsafe.Add(record, l.Size()-uintptr(len(l.preset)))), len(l.preset)), l.preset)
	}
}

// valueOf returns a value that holds data, or refers to a copy of it.
func valueOf(t reflect.Type, data []byte) reflect.Value {
	v := reflect.New(t).Elem()
	start := v.Addr().UnsafePointer()
	switch t.Kind() {
	case reflect.String:
		v.SetString(string(data))
		return v
	case reflect.Slice:
		n := len(data) / max(int(t.Elem().Size()), 1)
		v.Set(reflect.MakeSlice(t, n, n))
		start = v.UnsafePointer()
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		start = v.UnsafePointer()
	}
	copy(unsafe.Slice((*byte)(start), len(data)), data)
	return v
}

// Settled returns a layout whose calls take no package variables, and use their
// fixed values. It fails if one has none.
func (k *Kernel) Settled() (*Layout, error) {
	l := k.Layout()
	for _, slot := range l.Inputs {
		if slot.Fixed.IsValid() {
			l.fix(slot, slot.Fixed)
		} else if slot.IsVariable {
			return nil, fmt.Errorf("nothing initialises the package variable %s, which is not a fixed table of numbers: make it a parameter", slot.Name)
		}
	}
	l.Inputs = slices.DeleteFunc(l.Inputs, func(slot Slot) bool { return slot.IsVariable })
	return l, nil
}

func appendNamed(slots []Slot, s Slot, prefix string) []Slot {
	if s.Name == "" || s.Name == "_" {
		s.Name = fmt.Sprint(prefix, len(slots))
	}
	return append(slots, s)
}

func writtenBuffers(f *ir.Func) (buffers []*ir.Buffer) {
	for i, written := range alias.Written(f) {
		if written {
			buffers = append(buffers, f.Buffers[i])
		}
	}
	return buffers
}

// shares reports whether b is memory of the caller's that an input refers to.
func (s *Slot) shares(b *ir.Buffer) bool {
	isCopy := b.Parent == nil && s.ByAddress && !s.IsVariable
	for b.Parent != nil {
		b = b.Parent
	}
	return !isCopy && b.Kind != ir.AllocBuffer && uintptr(b.Offset)-s.Offset < s.size
}
