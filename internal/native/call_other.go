//go:build !amd64 && !arm64

package native

import "unsafe"

// Start leaves it all to e.Finish, as no back end makes code for this processor.
func Start(e *Entry, record unsafe.Pointer) error { return e.Finish(record, nil, NotStarted) }

// CallBrief is never reached here.
func CallBrief(uintptr, unsafe.Pointer, unsafe.Pointer) uint64 { panic("native: no back end") }

// CallLong is never reached here either.
func CallLong(uintptr, unsafe.Pointer, unsafe.Pointer) uint64 { panic("native: no back end") }

// Pause does nothing.
func Pause() {}
