package dlpack

// This file runs a call on the GPU, if any of its tensors is there.

import (
	"sync"
	"unsafe"

	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/record"
)

// gpuTurn keeps one call's tensors from being taken for another's.
var gpuTurn sync.Mutex

// runOnGPU makes a call of which the given arrays lie there.
func (k *kernel) runOnGPU(call unsafe.Pointer, arrays []record.Array) error {
	code, err := k.cuda()
	if err != nil {
		return err
	}
	device, _ := host.Open("cuda") // it has compiled the kernel
	gpuTurn.Lock()
	defer gpuTurn.Unlock()
	return device.WithForeign(arrays, func() error { return code.Run(call) })
}

// extent returns the memory of a tensor with count numbers, from its lowest row to its highest.
func (f *Form) extent(t *Tensor, count int) record.Array {
	n, stride := f.rows(t, count)
	last := (n - 1) * stride
	return record.Array{Start: t.start() + uint64(min(last, 0)), Bytes: uint64(max(last, -last) + count/n*f.numberBytes())}
}
