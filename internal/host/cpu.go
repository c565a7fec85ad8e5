package host

// This file is the little that the CPU needs to pass for a device.

import (
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"github.com/weft-go/weft/internal/machine"
)

// DescribeCPU is [Device.String] for the CPU.
func DescribeCPU() string {
	switch m, err := machine.Host(); {
	case err != nil:
		return err.Error()
	case m.Name == "":
		return fmt.Sprintf("%s/%s with no back end, so the Go functions run", runtime.GOOS, runtime.GOARCH)
	default:
		return fmt.Sprintf("%s, %d-bit vectors, %d threads", m.Name, 8*m.VectorBytes, m.Threads)
	}
}

// AllocInGo returns zeroed memory that the collector owns. Go's own allocator
// ends the program if the system refuses it, so large requests are tried first.
func AllocInGo(bytes uint64) (unsafe.Pointer, error) {
	const large, beyondGo = 1 << 28, min(1<<46, math.MaxInt/2)
	if bytes > beyondGo || bytes > large && !systemGrants(int(bytes)) {
		return nil, fmt.Errorf("%w: the system refuses %d bytes", ErrOutOfMemory, bytes)
	}
	return unsafe.Pointer(unsafe.SliceData(alignedBytes(bytes))), nil
}
