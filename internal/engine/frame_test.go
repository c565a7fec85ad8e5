package engine

import (
	"slices"
	"testing"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

func TestDroppedArraysAreLetGo(t *testing.T) {
	const size, latest, first = 1 << 19, 128, 256
	p := &nativeProgram{frameSize: 512}
	f := p.frameFrom(&p.hostFrames)
	request := &cpu.Exit{Slot: latest, Fresh: true}
	f.provide(request, size, nil)
	kept := ir.AddressOf(f.fresh[0])
	*f.word(first) = kept + size/2
	for range 100 {
		if f.provide(request, size, nil); len(f.fresh) > 8 {
			t.Fatalf("%d arrays are kept, and the code points into two", len(f.fresh))
		}
	}
	if !slices.ContainsFunc(f.fresh, func(array []byte) bool { return ir.AddressOf(array) == kept }) {
		t.Error("an array that the code points into was let go")
	}
}
