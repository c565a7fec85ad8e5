//go:build !amd64 && !arm64

package native

import "unsafe"

// Call is never reached here, as no back end makes code for this processor.
func Call(uintptr, unsafe.Pointer) uint64 { panic("native: no back end") }

// CallBrief is never reached here either.
func CallBrief(uintptr, unsafe.Pointer, *Details) uint64 { panic("native: no back end") }

// Pause does nothing.
func Pause() {}
