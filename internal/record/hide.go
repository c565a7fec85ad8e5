package record

import "unsafe"

// Hide lets a call record stay on the stack, by hiding its address from escape
// analysis. Pass the result on at once: where Hide is inlined it is a mere number,
// which a move of the stack would leave behind. The race detector and checkptr add
// calls that may move the stack, so the directives keep those out, and Hide out of line.
//
//go:norace
//go:nocheckptr
func Hide(record unsafe.Pointer) unsafe.Pointer {
	word := uintptr(record)
	return *(*unsafe.Pointer)(unsafe.Pointer(&word))
}
