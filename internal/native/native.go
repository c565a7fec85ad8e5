// Package native maps machine code and calls it. It holds all of Weft's assembly.
//
// Code is entered with one register pointing to a frame, and returns a status.
// It may use every register that Go's assembly may, but not the stack.
package native

import (
	"runtime"
	"unsafe"
)

// The start of a frame, which each call fills in.
const (
	FrameRecord = 0 // the address of the call record
	FrameBrief  = 8 // 0 in CallLong, and otherwise 1
	FrameHeader = 16
)

// FrameAlign is the alignment of a frame.
const FrameAlign = 64

// A StackFrame is the frame that Start provides. It moves with the stack.
type StackFrame [8192]byte

// An Entry is a way into a kernel, for Start.
type Entry struct {
	Address uintptr // of the code; if it is zero, the status is NotStarted
	// Finish takes over when the code has stopped short. It must not keep either pointer.
	Finish func(record unsafe.Pointer, frame *StackFrame, status uint64) error
}

// NotStarted is the status for an Entry without code.
const NotStarted = 0

// Code is executable memory. It is unmapped once it is unreachable, so keep it
// alive during a call.
type Code struct{ start uintptr }

// Load copies machine code to fresh pages, which are never writable and
// executable at once.
func Load(text []byte) (*Code, error) {
	start, release, err := mapExecutable(text)
	if err != nil {
		return nil, err
	}
	code := &Code{start}
	runtime.AddCleanup(code, func(release func()) { release() }, release)
	return code, nil
}

// At returns the address of an offset in the code.
func (c *Code) At(offset int) uintptr { return c.start + uintptr(offset) }
