//go:build unix && !linux

package host

func systemGrants(bytes int) bool { return canMap(bytes) }
