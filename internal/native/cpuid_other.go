//go:build !amd64

package native

// DataCaches knows no sizes here.
func DataCaches() (levels [3]int) { return levels }

// IsIntel is false here.
func IsIntel() bool { return false }
