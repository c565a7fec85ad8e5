//go:build amd64 || arm64

package native

import "unsafe"

// Call runs the code at entry on a frame in the heap. It counts as a system
// call, so the collector and the scheduler do not wait for it.
//
//go:noescape
func Call(entry uintptr, frame unsafe.Pointer) (status uint64)

// CallBrief runs the code at entry on a frame on the stack. It is several times
// cheaper than Call, but nothing can preempt it. It fills in the details
// unless the status is zero.
//
//go:noescape
func CallBrief(entry uintptr, record unsafe.Pointer, details *Details) (status uint64)

// Pause tells the processor that the caller is spinning.
func Pause()
