package opencl

// This file binds OpenCL.

import (
	"fmt"

	"github.com/weft-go/weft/device/internal/library"
	"github.com/weft-go/weft/internal/host"
)

// Constants of cl.h.
const (
	anyDevice = 0xffffffff
	gpuDevice = 1 << 2

	deviceType       = 0x1000
	computeUnits     = 0x1002
	maxGroupSize     = 0x1004
	addressBits      = 0x100d
	maxAllocation    = 0x1010
	singleFloats     = 0x101b
	globalMemorySize = 0x101f
	littleEndian     = 0x1026
	available        = 0x1027
	hasCompiler      = 0x1028
	deviceName       = 0x102b
	extensions       = 0x1030
	sharedMemory     = 0x1053 // CL_DEVICE_SVM_CAPABILITIES

	nvidiaMajor = 0x4000 // CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV
	nvidiaMinor = 0x4001

	subnormals     = 1 << 0 // among singleFloats
	exactQuotients = 1 << 7

	allocationFailure = -4

	readWrite        = 1
	inPinnedMemory   = 1 << 4 // CL_MEM_ALLOC_HOST_PTR
	mapReadWrite     = 3
	buildLog         = 0x1183
	indirectPointers = 0x11b6 // CL_KERNEL_EXEC_INFO_SVM_PTRS
)

// api holds the functions of OpenCL 2.0 that the driver needs.
type api struct {
	platforms, devices, deviceInfo, newContext, newQueue, flush, finish library.Func
	alloc, free, fill, copy, newBuffer, mapBuffer, releaseBuffer        library.Func
	newProgram, build, buildInfo, releaseProgram                        library.Func
	newKernel, releaseKernel, setArg, setPointer, setInfo, run          library.Func

	setenv library.Func // the C library's, which the loader links
}

func (a *api) load() error {
	return library.Load("libOpenCL.so.1", map[string]*library.Func{
		"setenv":                    &a.setenv,
		"clGetPlatformIDs":          &a.platforms,
		"clGetDeviceIDs":            &a.devices,
		"clGetDeviceInfo":           &a.deviceInfo,
		"clCreateContext":           &a.newContext,
		"clCreateCommandQueue":      &a.newQueue,
		"clFlush":                   &a.flush,
		"clReleaseMemObject":        &a.releaseBuffer,
		"clFinish":                  &a.finish,
		"clCreateBuffer":            &a.newBuffer,
		"clEnqueueMapBuffer":        &a.mapBuffer,
		"clSVMAlloc":                &a.alloc,
		"clSVMFree":                 &a.free,
		"clEnqueueSVMMemFill":       &a.fill,
		"clEnqueueSVMMemcpy":        &a.copy,
		"clCreateProgramWithSource": &a.newProgram,
		"clBuildProgram":            &a.build,
		"clGetProgramBuildInfo":     &a.buildInfo,
		"clReleaseProgram":          &a.releaseProgram,
		"clCreateKernel":            &a.newKernel,
		"clReleaseKernel":           &a.releaseKernel,
		"clSetKernelArg":            &a.setArg,
		"clSetKernelArgSVMPointer":  &a.setPointer,
		"clSetKernelExecInfo":       &a.setInfo,
		"clEnqueueNDRangeKernel":    &a.run,
	})
}

var errorTexts = map[int32]string{
	-2: "the device is not available", -3: "the driver has no compiler",
	-5: "out of resources", -6: "out of host memory", -11: "the build failed",
}

// check turns a status into an error.
func check[Status uintptr | int32](doing string, status Status) error {
	code := int32(status)
	if code == 0 {
		return nil
	}
	if code == allocationFailure {
		return fmt.Errorf("%s: %w", doing, host.ErrOutOfMemory)
	}
	if text := errorTexts[code]; text != "" {
		doing += ": " + text
	}
	return fmt.Errorf("%s (OpenCL error %d)", doing, code)
}
