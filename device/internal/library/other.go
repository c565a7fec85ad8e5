//go:build !(linux && (amd64 || arm64))

package library

import (
	"fmt"
	"runtime"
)

// Load fails on this platform.
func Load(file string, _ map[string]*Func) error {
	return fmt.Errorf("cannot load %s on %s/%s: drivers work on linux/amd64 and linux/arm64", file, runtime.GOOS, runtime.GOARCH)
}

// Share fails on this platform.
func Share(file string) error { return Load(file, nil) }

// RunExitHandlers fails on this platform.
func RunExitHandlers(file string) error { return Load(file, nil) }

// Call is never reached, as no Func can be loaded.
func (Func) Call(...uintptr) uintptr { panic("library: no function is loaded") }

// KeepingSignals runs f.
func KeepingSignals(f func() error) error { return f() }
