// Package call describes one call of a kernel as plain data, so that the same
// call can be made many times, on any back end and in another process.
//
// It imports only the standard library: package gorun copies it into the
// programs that it builds.
package call

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// A Call is the memory that a kernel starts with.
type Call struct {
	Name   string  // how it was made: "n=33 y=x+1"
	Arrays []Array // the first is the call record
	Links  []Link
}

// An Array is a run of elements that slices and pointers refer to. One end of
// it touches an unreadable page.
type Array struct {
	Name   string
	Data   []byte
	Origin int  // the byte at which the argument called Name starts
	Front  bool // the unreadable page comes before it, not after

	elem reflect.Type
}

// NewArray returns an array of n zeroed elements.
func NewArray(name string, elem reflect.Type, n int) Array {
	return Array{Name: name, Data: make([]byte, n*int(elem.Size())), elem: elem}
}

// Elem returns the type of a's elements. It does not cross to another process.
func (a Array) Elem() reflect.Type { return a.elem }

// A Place is a byte of one of a call's arrays.
type Place struct{ Array, Offset int }

// A Link is a pointer, which gets its address when the call is made.
type Link struct{ From, To Place }

// Point sets the slice, string or pointer of type t at from to elements at to.
func (c *Call) Point(from Place, t reflect.Type, to Place, length, capacity int) {
	c.Links = append(c.Links, Link{from, to})
	word := reflect.TypeFor[int]()
	for i, n := range []int{length, capacity}[:t.Size()/word.Size()-1] {
		Leaf{Offset: from.Offset + (i+1)*int(word.Size()), Type: word}.Write(c.Arrays[from.Array].Data, uint64(n))
	}
}

// A Signature is the layout of a call record.
type Signature struct {
	Record  reflect.Type // a struct: the inputs, then the results
	Names   []string     // of its fields
	Results int          // how many of them are results
}

// NewSignature lays out a record. A field with no name is called pK or rK,
// for input or result K.
func NewSignature(names []string, fields []reflect.Type, results int) Signature {
	s := Signature{Names: make([]string, len(fields)), Results: results}
	copy(s.Names, names)
	layout := make([]reflect.StructField, len(fields))
	for i, t := range fields {
		layout[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: t}
		if s.Names[i] != "" && s.Names[i] != "_" {
			continue
		}
		if s.Names[i] = fmt.Sprint("p", i); i >= s.Inputs() {
			s.Names[i] = fmt.Sprint("r", i-s.Inputs())
		}
	}
	s.Record = reflect.StructOf(layout)
	return s
}

// Inputs returns the number of fields before the results.
func (s Signature) Inputs() int { return len(s.Names) - s.Results }

// A Func runs a kernel on a call record, and returns its panic, if any.
type Func func(record unsafe.Pointer) *Panic

// Run makes the call in fresh memory, and reports what it did.
func (c *Call) Run(s Signature, f Func) *Outcome {
	record := reflect.New(s.Record)
	memory := make([][]byte, len(c.Arrays))
	memory[0] = unsafe.Slice((*byte)(record.UnsafePointer()), s.Record.Size())
	for i, a := range c.Arrays {
		if i > 0 {
			r := acquire(len(a.Data))
			defer r.release()
			memory[i] = r.slice(len(a.Data), a.Front)
		}
		copy(memory[i], a.Data)
	}
	for _, l := range c.Links {
		*(*unsafe.Pointer)(l.From.in(memory)) = l.To.in(memory)
	}
	o := &Outcome{Panic: f(record.UnsafePointer())}
	if o.Panic == nil {
		for i := s.Inputs(); i < len(s.Names); i++ {
			o.Results = append(o.Results, flatten(nil, record.Elem().Field(i), memory))
		}
	}
	o.Memory = c.snapshot(memory)
	for i := range memory {
		o.Addresses = append(o.Addresses, uint64(uintptr(Place{Array: i}.in(memory))))
	}
	return o
}

func (p Place) in(memory [][]byte) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(memory[p.Array])), p.Offset)
}

// snapshot copies the arrays without the addresses in them, which differ from
// run to run. An address that has changed stays, and so shows as a difference.
func (c *Call) snapshot(memory [][]byte) [][]byte {
	copies := make([][]byte, len(memory))
	for i := 1; i < len(memory); i++ {
		copies[i] = slices.Clone(memory[i])
	}
	for _, l := range c.Links {
		if l.From.Array > 0 && *(*unsafe.Pointer)(l.From.in(memory)) == l.To.in(memory) {
			*(*uintptr)(l.From.in(copies)) = 0
		}
	}
	return copies
}
