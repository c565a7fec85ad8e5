package opencl

// This file picks a device, and the dialect that suits it.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/gpu/clike"
	"github.com/weft-go/weft/internal/gpu/ptx"
)

// maxListed bounds the platforms, and the devices of each, that are looked at.
const maxListed = 64

// choose returns the first device that can give Go's results, a GPU if possible.
func (a *api) choose() (device uintptr, err error) {
	var devices []uintptr
	for _, platform := range list(func(ids *[maxListed]uintptr, n *uint32) {
		a.platforms.Call(maxListed, uintptr(unsafe.Pointer(ids)), uintptr(unsafe.Pointer(n)))
	}) {
		devices = append(devices, list(func(ids *[maxListed]uintptr, n *uint32) {
			a.devices.Call(platform, anyDevice, maxListed, uintptr(unsafe.Pointer(ids)), uintptr(unsafe.Pointer(n)))
		})...)
	}
	slices.SortStableFunc(devices, func(x, y uintptr) int {
		return cmp.Compare(a.number(y, deviceType)&gpuDevice, a.number(x, deviceType)&gpuDevice)
	})
	var refusals []string
	for _, device := range devices {
		lacks := a.lacks(device)
		if lacks == "" {
			return device, nil
		}
		refusals = append(refusals, fmt.Sprintf("%s lacks %s", a.text(device, deviceName), lacks))
	}
	if refusals == nil {
		return 0, errors.New("no driver is installed: the loader finds no device")
	}
	return 0, errors.New(strings.Join(refusals, "; "))
}

// list returns what get finds. A failure is one way to say that there is nothing.
func list(get func(ids *[maxListed]uintptr, n *uint32)) []uintptr {
	var ids [maxListed]uintptr
	var n uint32
	get(&ids, &n)
	return ids[:min(n, maxListed)]
}

// number returns a property of a device, or zero if it has none.
func (a *api) number(device, property uintptr) (n uint64) {
	a.deviceInfo.Call(device, property, unsafe.Sizeof(n), uintptr(unsafe.Pointer(&n)), 0)
	return n
}

func (a *api) text(device, property uintptr) string {
	return textOf(func(size uintptr, text *byte, needed *uintptr) {
		a.deviceInfo.Call(device, property, size, uintptr(unsafe.Pointer(text)), uintptr(unsafe.Pointer(needed)))
	})
}

// textOf asks for a text's size first, since a driver gives none of one that does not fit.
func textOf(get func(size uintptr, text *byte, needed *uintptr)) string {
	var size uintptr
	get(0, nil, &size)
	text := make([]byte, size+1)
	get(size, &text[0], nil)
	return library.GoString(&text[0])
}

const minGroupSize = 256

func (a *api) lacks(device uintptr) string {
	has := strings.Fields(a.text(device, extensions))
	for _, extension := range []string{"cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"} {
		if !slices.Contains(has, extension) {
			return extension
		}
	}
	switch floats := a.number(device, singleFloats); {
	case a.number(device, available) == 0 || a.number(device, hasCompiler) == 0:
		return "a driver that can compile for it now"
	case a.number(device, littleEndian) == 0 || a.number(device, addressBits) != 64:
		return "little-endian memory with 64-bit addresses"
	case floats&subnormals == 0 || floats&exactQuotients == 0:
		return "IEEE arithmetic for float32"
	case a.number(device, sharedMemory) == 0:
		return "shared virtual memory"
	case a.number(device, maxGroupSize) < minGroupSize:
		return fmt.Sprintf("groups of %d work-items", minGroupSize)
	}
	return ""
}

func (a *api) dialect(device uintptr) gpu.Dialect {
	threadsPerUnit := minGroupSize
	if a.number(device, deviceType)&gpuDevice != 0 {
		threadsPerUnit = 2048
	}
	// A kernel that needs many registers may not get the largest groups that the device names.
	threads := threadsPerUnit * int(a.number(device, computeUnits))
	if slices.Contains(strings.Fields(a.text(device, extensions)), "cl_nv_device_attribute_query") {
		if c := ptx.Capability(10*a.number(device, nvidiaMajor) + a.number(device, nvidiaMinor)); c >= ptx.Volta {
			return clike.OpenCLWithWarps(c, threads, minGroupSize)
		}
	}
	return clike.OpenCL(threads, minGroupSize)
}
