package weft

// This file keeps track of the memory that devices give out.

import (
	"cmp"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/ir"
)

// A memory is one allocation, which the slices of a Buffer share. It goes back
// to the device when it is closed and the last call that uses it has returned.
// On the CPU the collector sees to that, so calls are counted only on a GPU.
type memory struct {
	device         *Device
	address, bytes uint64
	mirror         bool

	start unsafe.Pointer // read atomically, and nil once closed; on a GPU, Go must not follow it
	users atomic.Int64   // the calls, less one once it is closed
	freed atomic.Bool
}

func (d *Device) newMemory(start unsafe.Pointer, bytes uint64) *memory {
	return &memory{device: d, address: ir.Address(start), bytes: bytes, start: start}
}

// allocate returns memory that holds anything on a GPU, and zeros on the CPU.
func (d *Device) allocate(bytes uint64) (*memory, error) {
	if d.gpu == nil {
		start, err := host.AllocInGo(bytes)
		return d.newMemory(start, bytes), err
	}
	address, err := d.gpu.Alloc(bytes)
	if errors.Is(err, ErrOutOfMemory) {
		d.reclaimForgotten()
		address, err = d.gpu.Alloc(bytes)
	}
	if err != nil {
		return nil, err
	}
	m := d.newMemory(ir.Pointer(address), bytes)
	d.owning.Lock()
	defer d.owning.Unlock()
	d.owned[weak.Make(m)] = address
	runtime.AddCleanup(m, func(owner weak.Pointer[memory]) {
		go func() { _ = d.reclaim(owner) }() // nobody is left to hear of an error
	}, weak.Make(m))
	return m, nil
}

func (d *Device) reclaim(owner weak.Pointer[memory]) error {
	d.owning.Lock()
	defer d.owning.Unlock()
	address, ok := d.owned[owner]
	if !ok {
		return nil
	}
	delete(d.owned, owner)
	return d.gpu.Free(address)
}

// reclaimForgotten frees at once the buffers that were dropped but not closed.
// The collector cannot see that a GPU is full, and may not have run.
func (d *Device) reclaimForgotten() {
	runtime.GC()
	d.owning.Lock()
	owners := slices.Collect(maps.Keys(d.owned))
	d.owning.Unlock()
	for _, owner := range owners {
		if owner.Value() == nil {
			_ = d.reclaim(owner) // the allocation that follows reports a broken device
		}
	}
}

// acquire keeps m allocated until release, unless it fails.
func (m *memory) acquire() (unsafe.Pointer, error) {
	if m.device.gpu != nil {
		m.users.Add(1)
	}
	start := atomic.LoadPointer(&m.start)
	if start == nil {
		return nil, cmp.Or(m.release(), ErrClosed)
	}
	return start, nil
}

func (m *memory) release() error {
	switch {
	case m.device.gpu == nil || m.users.Add(-1) >= 0 || m.freed.Swap(true):
		return nil
	case m.mirror:
		return m.device.gpu.Free(m.address)
	}
	return m.device.reclaim(weak.Make(m))
}

func (m *memory) close() error {
	if atomic.SwapPointer(&m.start, nil) == nil {
		return nil
	}
	return m.release()
}
