//go:build amd64 || arm64

package native

import "unsafe"

// Start runs the code of e on a frame on the stack, and e.Finish unless the status
// is zero. Nothing can preempt the code, so it must be brief.
//
//go:noescape
func Start(e *Entry, record unsafe.Pointer) error

// finish is for Start to call.
func finish(e *Entry, record unsafe.Pointer, frame *StackFrame, status uint64) error { //nolint:unused // assembly calls it
	return e.Finish(record, frame, status)
}

// CallBrief runs the code at an address on the given frame. It must be brief too.
//
//go:noescape
func CallBrief(address uintptr, frame, record unsafe.Pointer) (status uint64)

// CallLong counts as a system call, so the collector and the scheduler do not
// wait for it. It costs several times as much as CallBrief.
//
//go:noescape
func CallLong(address uintptr, frame, record unsafe.Pointer) (status uint64)

// Pause tells the processor that the caller is spinning.
func Pause()
