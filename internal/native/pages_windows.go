package native

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

var flushInstructionCache = windows.NewLazySystemDLL("kernel32.dll").NewProc("FlushInstructionCache")

func mapExecutable(text []byte) (start uintptr, release func(), err error) {
	size := uintptr(len(text))
	start, err = windows.VirtualAlloc(0, size, windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return 0, nil, fmt.Errorf("VirtualAlloc: %w", err)
	}
	release = func() { _ = windows.VirtualFree(start, 0, windows.MEM_RELEASE) } // it fails only on a range that was not allocated
	copy(unsafe.Slice(*(**byte)(unsafe.Pointer(&start)), size), text)
	var old uint32
	if err := windows.VirtualProtect(start, size, windows.PAGE_EXECUTE_READ, &old); err != nil {
		release()
		return 0, nil, fmt.Errorf("VirtualProtect: %w", err)
	}
	if ok, _, err := flushInstructionCache.Call(uintptr(windows.CurrentProcess()), start, size); ok == 0 {
		release()
		return 0, nil, fmt.Errorf("FlushInstructionCache: %w", err)
	}
	return start, release, nil
}
