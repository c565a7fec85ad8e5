//go:build unix && !arm64

package native

// flushInstructions has nothing to do on x86, whose caches are coherent.
func flushInstructions(uintptr, int) {}
