package cuda

// This file binds the CUDA driver API.

import (
	"fmt"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
	"github.com/weft-go/weft/internal/host"
)

// Constants of cuda.h.
const (
	multiprocessorCount      = 16 // CUdevice_attribute
	threadsPerMultiprocessor = 39
	capabilityMajor          = 75
	capabilityMinor          = 76

	outOfMemory = 2 // CUresult

	nonBlocking    = 1 // CUstream_flags
	relaxedCapture = 2 // CUstreamCaptureMode

	errorLog     = 5 // CUjit_option
	errorLogSize = 6
)

// api holds the functions of the driver API.
type api struct {
	init, errorString, deviceGet, attribute, totalMemory        library.Func
	retainContext, getContext, setContext, synchronize          library.Func
	alloc, free, fill, copy, upload, download                   library.Func
	loadModule, unloadModule, getFunction, launch               library.Func
	deviceName, allocPinned, dropStream, uploadNow, downloadNow library.Func

	newStream, beginCapture, endCapture, instantiate, launchGraph, dropGraph, dropInstance library.Func
}

func (a *api) load() error {
	return library.Load("libcuda.so.1", map[string]*library.Func{
		"cuInit":                   &a.init,
		"cuGetErrorString":         &a.errorString,
		"cuDeviceGet":              &a.deviceGet,
		"cuDeviceGetName":          &a.deviceName,
		"cuMemAllocHost_v2":        &a.allocPinned,
		"cuDeviceGetAttribute":     &a.attribute,
		"cuDeviceTotalMem_v2":      &a.totalMemory,
		"cuDevicePrimaryCtxRetain": &a.retainContext,
		"cuCtxGetCurrent":          &a.getContext,
		"cuCtxSetCurrent":          &a.setContext,
		"cuStreamSynchronize":      &a.synchronize,
		"cuMemAlloc_v2":            &a.alloc,
		"cuMemFree_v2":             &a.free,
		"cuMemsetD8Async":          &a.fill,
		"cuMemcpyDtoDAsync_v2":     &a.copy,
		"cuMemcpyHtoDAsync_v2":     &a.upload,
		"cuMemcpyDtoHAsync_v2":     &a.download,
		"cuMemcpyHtoD_v2":          &a.uploadNow,
		"cuMemcpyDtoH_v2":          &a.downloadNow,
		"cuModuleLoadDataEx":       &a.loadModule,
		"cuModuleUnload":           &a.unloadModule,
		"cuModuleGetFunction":      &a.getFunction,
		"cuStreamCreate":           &a.newStream,
		"cuStreamDestroy_v2":       &a.dropStream,
		"cuStreamBeginCapture_v2":  &a.beginCapture,
		"cuStreamEndCapture":       &a.endCapture,
		"cuGraphInstantiate_v2":    &a.instantiate,
		"cuGraphLaunch":            &a.launchGraph,
		"cuGraphDestroy":           &a.dropGraph,
		"cuGraphExecDestroy":       &a.dropInstance,
		"cuLaunchKernel":           &a.launch,
	})
}

// check turns a CUresult into an error.
func (a *api) check(doing string, result uintptr) error {
	code := int32(result)
	switch code {
	case 0:
		return nil
	case outOfMemory:
		return fmt.Errorf("%s: %w", doing, host.ErrOutOfMemory)
	}
	var text *byte
	a.errorString.Call(uintptr(code), uintptr(unsafe.Pointer(&text)))
	return fmt.Errorf("%s: %s (CUDA error %d)", doing, library.GoString(text), code)
}
