// Package native maps machine code and calls it. It holds all of Weft's assembly.
//
// Code is entered with one register pointing to a frame, and returns a status.
// It may use every register that Go's assembly may, but not the stack.
package native

import (
	"runtime"
	"unsafe"
)

// The start of a frame, which CallBrief fills in and reads.
const (
	FrameRecord  = 0  // the address of the call record
	FrameBrief   = 8  // 1 in CallBrief; whoever uses Call leaves it 0
	FrameDetails = 16 // what goes with a status other than zero
	FrameHeader  = FrameDetails + int(unsafe.Sizeof(Details{}))
)

const (
	// FrameAlign is the alignment of a frame.
	FrameAlign = 64
	// BriefFrameSize is the size of the frame that CallBrief provides.
	BriefFrameSize = 8192
)

// Details are the words at FrameDetails.
type Details = [8]uint64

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
