package engine

import (
	"errors"
	"fmt"
	"sync"
)

// ErrNoNativeCode means that this platform has no CPU back end, or refuses
// executable pages. It is the one error after which the Go function may run.
var ErrNoNativeCode = errors.New("no native code on this platform")

var drivers sync.Map // name to func() (Backend, error)

// Register makes a device known to Open. A driver package calls it from init.
// Open runs at most once.
func Register(name string, open func() (Backend, error)) { drivers.Store(name, sync.OnceValues(open)) }

// Open returns the back end of a device, named as in WEFT_DEVICE.
func Open(name string) (Backend, error) {
	if open, ok := drivers.Load(name); ok {
		return open.(func() (Backend, error))()
	}
	switch name {
	case "cuda", "opencl", "opengl":
		return nil, fmt.Errorf("device %s is not linked into this program: add import _ \"github.com/weft-go/weft/device/%[1]s\"", name)
	}
	return nil, fmt.Errorf("unknown device %q: want cpu, go, cuda, opencl or opengl", name)
}
