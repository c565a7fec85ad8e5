//go:build !linux && !darwin

package call

// newRegion has no unreadable pages here. The spare byte keeps a pointer to the
// region's end within its allocation.
func newRegion(size int) region { return make(region, size, size+1) }
