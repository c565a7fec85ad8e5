package host

// This file finds a device's memory by its name, for buffers.

import (
	"fmt"
	"sync"
)

// A Space is memory that Go code cannot reach: a [Device]'s, or one that is spread
// over processes. Its methods are as a Device's.
type Space interface {
	fmt.Stringer
	Alloc(bytes uint64) (start uint64, err error)
	Mirror(data []byte) error
	Free(start uint64) error
	Clear(start uint64, bytes int) error
	Upload(start uint64, from []byte) error
	Download(to []byte, start uint64) error
	Wait() error
}

var spaces sync.Map // name to Space

// RegisterSpace makes known to OpenSpace one that has no Driver.
func RegisterSpace(name string, s Space) { spaces.Store(name, s) }

// OpenSpace returns the memory of the device with the given name.
func OpenSpace(name string) (Space, error) {
	if s, ok := spaces.Load(name); ok {
		return s.(Space), nil
	}
	d, err := Open(name)
	if err != nil {
		return nil, err
	}
	return d, nil
}
