//go:build !unix

package host

func systemGrants(int) bool { return true }
