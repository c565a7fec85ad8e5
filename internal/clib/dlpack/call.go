package dlpack

// This file makes one call. Tensors go straight into a call record on the stack,
// so a call on numbers and flat slices allocates nothing.

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/record"
)

// A call holds the Go memory that a record refers to, unseen by the collector.
type call struct{ held []unsafe.Pointer }

func (k *kernel) call(tensors []*Tensor) error {
	if len(tensors) != len(k.parameters) {
		return fmt.Errorf("got %d tensors, want %d", len(tensors), len(k.parameters))
	}
	var room [32]uint64
	var c call
	arguments := unsafe.Pointer(&room)
	if size := k.layout.Size(); size > unsafe.Sizeof(room) || slices.ContainsFunc(tensors, (*Tensor).isOnGPU) {
		arguments = c.allocate(size)
	}
	k.layout.Preset(arguments)
	var onGPU []record.Array
	for i, t := range tensors {
		p := &k.parameters[i]
		count, err := p.Form.check(t)
		if err != nil {
			return fmt.Errorf("argument %s: %w", p.Name, err)
		}
		if c.put(unsafe.Add(arguments, p.Offset), p, t, count); t.isOnGPU() && count > 0 {
			onGPU = append(onGPU, p.Form.extent(t, count))
		}
	}
	if err := k.run(arguments, onGPU); err != nil {
		return k.layout.Explain(err)
	}
	err := k.takeResults(arguments, tensors)
	runtime.KeepAlive(c.held)
	return err
}

func (k *kernel) run(call unsafe.Pointer, onGPU []record.Array) error {
	if onGPU != nil {
		return k.runOnGPU(record.Hide(call), onGPU) // it is not on the stack
	}
	code, err := k.cpu()
	if err != nil {
		return err
	}
	return code.Run(record.Hide(call))
}

func (c *call) allocate(bytes uintptr) unsafe.Pointer {
	start := unsafe.Pointer(unsafe.SliceData(make([]uint64, (bytes+7)/8)))
	c.held = append(c.held, start)
	return start
}

// A header is a slice whose elements are not Go's.
type header struct {
	start    uint64
	len, cap int
}

// put enters a checked tensor of count numbers. A large value goes by the address
// of a copy, as the kernel may change its parameter.
func (c *call) put(at unsafe.Pointer, p *Parameter, t *Tensor, count int) {
	if p.ByAddress {
		copied := c.allocate(p.Type.Size())
		*(*uint64)(at), at = ir.Address(copied), copied
	}
	switch f := &p.Form; {
	case p.IsResult:
	case f.slices == 0:
		copy(f.bytesAt(at), f.bytesAt(ir.Pointer(t.start())))
	case f.slices == 1:
		*(*header)(at) = f.slice(t.start(), count)
	default:
		n, stride := f.rows(t, count)
		start := c.allocate(uintptr(n) * unsafe.Sizeof(header{}))
		for i := range n {
			unsafe.Slice((*header)(start), n)[i] = f.slice(t.start()+uint64(i*stride), count/n)
		}
		*(*header)(at) = header{ir.Address(start), n, n}
	}
}

func (k *kernel) takeResults(call unsafe.Pointer, tensors []*Tensor) (err error) {
	outputs := len(k.layout.Inputs)
	for i := range k.layout.Results {
		slot := &k.layout.Results[i]
		if slot.IsError() {
			err = cmp.Or(k.layout.ErrorIn(call, slot), err)
			continue
		}
		f := &k.parameters[outputs].Form
		copy(f.bytesAt(ir.Pointer(tensors[outputs].start())), f.bytesAt(slot.In(call)))
		outputs++
	}
	return err
}
