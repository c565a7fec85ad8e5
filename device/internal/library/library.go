// Package library calls the C libraries of drivers, with no cgo.
package library

import "unsafe"

// A Func is a C function whose arguments and result are integers or pointers.
type Func uintptr

// String returns a copy of s that C can read.
func String(s string) *byte { return &append([]byte(s), 0)[0] }

// GoString returns a copy of a C string, which may be nil.
func GoString(p *byte) string {
	var text []byte
	for ; p != nil && *p != 0; p = (*byte)(unsafe.Add(unsafe.Pointer(p), 1)) {
		text = append(text, *p)
	}
	return string(text)
}
