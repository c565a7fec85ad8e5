package native

// A profile cannot name native code, but it does record the labels of the
// goroutine that runs it. Package pprof can set those and cannot read them, so
// it could not put a caller's back. The runtime promises to keep these two functions.

import (
	"context"
	"runtime/pprof"
	"unsafe"
)

// Labels is a set of profiler labels. The zero value has none.
type Labels struct{ set unsafe.Pointer }

//go:linkname getLabels runtime/pprof.runtime_getProfLabel
func getLabels() unsafe.Pointer

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(unsafe.Pointer)

// NewLabels returns a set of one label.
func NewLabels(key, value string) Labels {
	defer CurrentLabels().Apply()
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels(key, value)))
	return CurrentLabels()
}

// CurrentLabels returns those of this goroutine.
func CurrentLabels() Labels { return Labels{getLabels()} }

// Apply makes l the labels of this goroutine.
func (l Labels) Apply() { setLabels(l.set) }
