//go:build linux && (amd64 || arm64)

package library

import (
	"slices"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A linkMap is the public start of the loader's struct link_map.
type linkMap struct {
	base    unsafe.Pointer
	_       *byte
	dynamic *dynamicEntry
}

// A dynamicEntry is an Elf64_Dyn. A section of them ends with tag 0.
type dynamicEntry struct{ tag, value uint64 }

func (m *linkMap) lookUp(tag uint64) uint64 {
	for e := m.dynamic; e.tag != 0; e = (*dynamicEntry)(unsafe.Add(unsafe.Pointer(e), unsafe.Sizeof(*e))) {
		if e.tag == tag {
			return e.value
		}
	}
	return 0
}

// RunExitHandlers runs a library's destructors and what it has given to atexit, as C's
// exit would and Go's does not. The library must not be called afterwards.
//
// dlclose would not do: it leaves a preloaded library alone, and unmaps others under their threads.
func RunExitHandlers(file string) error {
	const (
		wantLinkMap    = 2  // RTLD_DI_LINKMAP
		finiArray      = 26 // DT_FINI_ARRAY
		finiArrayBytes = 28 // DT_FINI_ARRAYSZ
	)
	var dlinfo Func
	if err := Load("libdl.so.2", map[string]*Func{"dlinfo": &dlinfo}); err != nil {
		return err
	}
	handle, err := purego.Dlopen(file, purego.RTLD_NOW)
	if err != nil {
		return err
	}
	var loaded *linkMap
	dlinfo.Call(handle, wantLinkMap, uintptr(unsafe.Pointer(&loaded))) // it fails only for other requests
	first := (*Func)(unsafe.Add(loaded.base, loaded.lookUp(finiArray)))
	for _, f := range slices.Backward(unsafe.Slice(first, loaded.lookUp(finiArrayBytes)/8)) {
		f.Call()
	}
	return nil
}
