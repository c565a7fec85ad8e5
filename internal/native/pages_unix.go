//go:build unix

package native

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

func mapExecutable(text []byte) (start uintptr, release func(), err error) {
	pages, err := unix.Mmap(-1, 0, len(text), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return 0, nil, fmt.Errorf("mmap: %w", err)
	}
	release = func() { _ = unix.Munmap(pages) } // it fails only on a range that was not mapped
	copy(pages, text)
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		release()
		return 0, nil, fmt.Errorf("mprotect: %w", err)
	}
	start = uintptr(unsafe.Pointer(&pages[0]))
	flushInstructions(start, len(text))
	return start, release, nil
}
