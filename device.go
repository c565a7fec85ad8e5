package weft

// This file opens devices.

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"weak"

	"github.com/weft-go/weft/internal/host"
)

// ErrClosed is wrapped by the error for a use of a closed [Buffer].
var ErrClosed = errors.New("the buffer is closed")

// ErrOutOfMemory is wrapped by the error for a buffer or a call that a device has no room for.
var ErrOutOfMemory = host.ErrOutOfMemory

// A Device runs kernels and holds their data: a GPU, or the CPU. Calls on one
// device take effect in the order in which they are made. It is safe for
// concurrent use, and stays usable after an error.
type Device struct {
	name string
	gpu  host.Space // nil if the device works on Go's memory

	owning sync.Mutex
	owned  map[weak.Pointer[memory]]uint64 // the address that each must give back
}

var devices sync.Map // name to *Device

// Open returns the device with the given name: cpu, go, or a GPU whose driver
// package the program imports, such as cuda. The name "" stands for the device
// that WEFT_DEVICE picks. There is one Device for each name, and it is never closed.
func Open(name string) (*Device, error) {
	d := &Device{name: cmp.Or(name, os.Getenv("WEFT_DEVICE"), "cpu"), owned: map[weak.Pointer[memory]]uint64{}}
	if d.name != "cpu" && d.name != "go" {
		var err error
		if d.gpu, err = host.OpenSpace(d.name); err != nil {
			return nil, prefixed(err)
		}
	}
	first, _ := devices.LoadOrStore(d.name, d)
	return first.(*Device), nil
}

// Name returns the name that opens d.
func (d *Device) Name() string { return d.name }

// String describes the hardware, for people to read.
func (d *Device) String() string {
	switch {
	case d.gpu != nil:
		return d.gpu.String()
	case d.name == "go":
		return "the original Go functions"
	}
	return host.DescribeCPU()
}

// Wait returns when all calls so far are over. Downloads wait by themselves, so
// Wait is mostly for timing.
func (d *Device) Wait() error {
	if d.gpu == nil {
		return nil
	}
	return prefixed(d.gpu.Wait())
}

func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("weft: %w", err)
}
