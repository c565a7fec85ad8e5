//go:build linux && (amd64 || arm64)

package stress

import (
	"bytes"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weft-go/weft/jit"
)

const conditionalStores = `package p

//weft:kernel
func clamp(a, _ []uint8) {
	for i, v := range a {
		if v > 100 {
			a[i] = 100
		}
	}
}

//weft:kernel
func mark(a, wanted []uint8) {
	for i := range a {
		if wanted[i] != 0 {
			a[i] = 100
		}
	}
}`

// The second page is read-only, so a store to it ends the process. Only a kernel
// that reads an element may write it back, and only in a vector that changes.
func TestUnchangedElementsAreNotStored(t *testing.T) {
	module, err := jit.Compile(conditionalStores)
	if err != nil {
		t.Fatal(err)
	}
	page := unix.Getpagesize()
	for name, changed := range map[string]int{"clamp": page - 200, "mark": page} {
		kernel, err := jit.Func[func(a, wanted []uint8)](module, name)
		if err != nil {
			t.Fatal(err)
		}
		memory := sparse[uint8](t, 2*page+window)[:2*page]
		copy(memory, bytes.Repeat([]byte{200}, changed))
		if err := unix.Mprotect(memory[page:], unix.PROT_READ); err != nil {
			t.Fatal(err)
		}
		kernel(memory[5:], bytes.Clone(memory[5:]))
		if got := bytes.Count(memory, []byte{100}); got != changed-5 {
			t.Errorf("%s has changed %d elements, want %d", name, got, changed-5)
		}
	}
}
