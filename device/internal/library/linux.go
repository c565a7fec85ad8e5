//go:build linux && (amd64 || arm64)

package library

import (
	"fmt"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Load opens a shared library and sets each Func to the function of that name.
func Load(file string, funcs map[string]*Func) error {
	handle, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return fmt.Errorf("no driver is installed: %w", err)
	}
	for name, f := range funcs {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return fmt.Errorf("the driver is too old: %w", err)
		}
		*f = Func(address)
	}
	return nil
}

// Share opens a library so that its own plug-ins can see its symbols. Load then finds it open.
func Share(file string) error {
	_, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	return err
}

// Call calls f. A pointer stays valid if it is converted within the call's arguments.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return result
}

// KeepingSignals runs f and then undoes what it did to the process's signal
// handlers. Drivers install their own, and Go's are what turn a nil
// dereference into a panic and deliver signals to the program.
func KeepingSignals(f func() error) error {
	const (
		lastSignal = 64
		maskBytes  = 8
	)
	var saved [lastSignal + 1][4]uint64 // the kernel's struct sigaction
	action := func(signal int, set, old *[4]uint64) {
		// It fails only for signals that cannot have a handler.
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal),
			uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), maskBytes, 0, 0)
	}
	for signal := range saved {
		action(signal, nil, &saved[signal])
	}
	defer func() {
		for signal := range saved {
			if signal != 32 && signal != 33 { // the C library's threads need these
				action(signal, &saved[signal], nil)
			}
		}
	}()
	return f()
}
