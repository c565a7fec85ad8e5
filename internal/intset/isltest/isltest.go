//go:build linux && (amd64 || arm64)

// Package isltest lets tests consult isl, the integer set library, if it is installed.
package isltest

import (
	"testing"

	"github.com/ebitengine/purego"
)

// A Library is a loaded isl, with a context.
type Library struct {
	handle, context uintptr
}

// Open loads isl, or skips the test.
func Open(t testing.TB) Library {
	t.Helper()
	handle, err := purego.Dlopen("libisl.so.23", purego.RTLD_NOW)
	if err != nil {
		t.Skip("isl is not installed: ", err)
	}
	var newContext func() uintptr
	purego.RegisterLibFunc(&newContext, handle, "isl_ctx_alloc")
	return Library{handle, newContext()}
}

// Emptiness returns a function that reads an object of the given kind, such as
// "set" or "union_map", and reports whether it is empty. It fails if isl cannot read it.
func (l Library) Emptiness(kind string) func(text string) (empty, ok bool) {
	var (
		read    func(uintptr, string) uintptr
		isEmpty func(uintptr) int32
		free    func(uintptr) uintptr
	)
	purego.RegisterLibFunc(&read, l.handle, "isl_"+kind+"_read_from_str")
	purego.RegisterLibFunc(&isEmpty, l.handle, "isl_"+kind+"_is_empty")
	purego.RegisterLibFunc(&free, l.handle, "isl_"+kind+"_free")
	return func(text string) (empty, ok bool) {
		object := read(l.context, text)
		defer free(object)
		answer := isEmpty(object)
		return answer == 1, answer >= 0
	}
}
