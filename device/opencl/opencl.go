// Package opencl lets kernels run on an OpenCL device. Link it with
//
//	import _ "github.com/weft-go/weft/device/opencl"
//
// and set WEFT_DEVICE=opencl. It needs libOpenCL.so.1, and uses the first GPU
// that can give Go's results, or failing that the first such device of any kind.
package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
	"github.com/weft-go/weft/device/internal/staging"
	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/gpu/clike"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/ir"
)

func init() { host.Register("opencl", open) }

// A driver keeps data in shared virtual memory, the only kind that may hold pointers.
type driver struct {
	api
	staging.Copier
	device, context, queue uintptr

	language  gpu.Dialect
	capacity  uint64
	allocated map[uint64]bool
	none      uint64 // an address that stands for nil; see clike.OpenCL
}

func open() (host.Driver, error) {
	d := &driver{allocated: map[uint64]bool{}}
	d.Bus = d
	return d, library.KeepingSignals(func() (err error) {
		if err := d.load(); err != nil {
			return err
		}
		d.avoidPoCLVectors()
		if d.device, err = d.choose(); err != nil {
			return err
		}
		d.language, d.capacity = d.dialect(d.device), d.number(d.device, globalMemorySize)
		var status int32
		d.context = d.newContext.Call(0, 1, uintptr(unsafe.Pointer(&d.device)), 0, 0, uintptr(unsafe.Pointer(&status)))
		if status == 0 {
			d.queue = d.newQueue.Call(d.context, d.device, 0, uintptr(unsafe.Pointer(&status)))
		}
		if status != 0 {
			return check("opening the device", status)
		}
		d.none, err = d.Alloc(1)
		return err
	})
}

// avoidPoCLVectors stops PoCL from vectorising work-items, unless the user has
// chosen a method. In version 3.1, with LLVM 15, it then stores a boolean that
// lives across a barrier as a bit and loads it as a byte, and results are wrong.
func (d *driver) avoidPoCLVectors() {
	const overwrite = 0
	d.setenv.Call(uintptr(unsafe.Pointer(library.String("POCL_WORK_GROUP_METHOD"))), uintptr(unsafe.Pointer(library.String("loops"))), overwrite)
}

func (d *driver) String() string { return d.text(d.device, deviceName) }

func (d *driver) Dialect() gpu.Dialect { return d.language }

func (d *driver) Capacity() uint64 { return d.capacity }

// Do flushes, or a driver need not start a launch that nobody waits for.
// NVIDIA's starts it anyway, and takes microseconds to flush.
func (d *driver) Do(f func() error) error {
	if d.language.Machine.Warp > 0 {
		return f()
	}
	return errors.Join(f(), check("launching", d.flush.Call(d.queue)))
}

func (d *driver) Alloc(bytes uint64) (uint64, error) {
	address := uint64(d.alloc.Call(d.context, readWrite, uintptr(bytes), 0))
	if address == 0 {
		if most := d.number(d.device, maxAllocation); bytes > most {
			return 0, fmt.Errorf("%w: the driver allows an array at most %d bytes", host.ErrOutOfMemory, most)
		}
		return 0, host.ErrOutOfMemory
	}
	d.allocated[address] = true
	return address, nil
}

func (d *driver) Free(address uint64) error {
	delete(d.allocated, address)
	d.free.Call(d.context, uintptr(address))
	return nil
}

func (d *driver) Clear(address, bytes uint64) error {
	var zeros [16]byte // a block has room to spare for this many
	size := uintptr(len(zeros))
	return check("clearing memory", d.fill.Call(d.queue, uintptr(address), uintptr(unsafe.Pointer(&zeros)), size, (uintptr(bytes)+size-1)/size*size, 0, 0, 0))
}

const blocking = 1

func (d *driver) Copy(to, from, bytes uint64) error {
	return check("copying", d.copy.Call(d.queue, 0, uintptr(to), uintptr(from), uintptr(bytes), 0, 0, 0))
}

// Pin maps a buffer, which is how OpenCL gives out pinned memory.
func (d *driver) Pin(bytes int) ([]byte, error) {
	if d.number(d.device, deviceType)&gpuDevice == 0 {
		return nil, errors.ErrUnsupported // there is no bus to cross
	}
	var status int32
	buffer := d.newBuffer.Call(d.context, readWrite|inPinnedMemory, uintptr(bytes), 0, uintptr(unsafe.Pointer(&status)))
	if status != 0 {
		return nil, check("pinning memory", status)
	}
	start := d.mapBuffer.Call(d.queue, buffer, blocking, mapReadWrite, 0, uintptr(bytes), 0, 0, 0, uintptr(unsafe.Pointer(&status)))
	if status != 0 {
		d.releaseBuffer.Call(buffer)
		return nil, check("pinning memory", status)
	}
	return unsafe.Slice((*byte)(ir.Pointer(uint64(start))), bytes), nil
}

func (d *driver) ToDevice(address uint64, from []byte) error {
	return check("uploading", d.copy.Call(d.queue, blocking, uintptr(address), uintptr(unsafe.Pointer(&from[0])), uintptr(len(from)), 0, 0, 0))
}

func (d *driver) FromDevice(to []byte, address uint64) error {
	return check("downloading", d.copy.Call(d.queue, blocking, uintptr(unsafe.Pointer(&to[0])), uintptr(address), uintptr(len(to)), 0, 0, 0))
}

func (d *driver) Wait() error { return check("running kernels", d.finish.Call(d.queue)) }

type function struct {
	*driver
	program, kernel uintptr
	params          []*ir.Op
	last            []uint64 // the arguments that the kernel object has
	loadsPointers   bool
}

func (d *driver) Load(task *ir.Func, text string) (host.Function, error) {
	f := &function{driver: d, params: clike.Params(task)}
	f.loadsPointers = task.Body.Contains(func(op *ir.Op) bool { return op.Code == ir.Load && op.Result().Type == ir.Ptr })
	var status int32
	source := library.String(text)
	f.program = d.newProgram.Call(d.context, 1, uintptr(unsafe.Pointer(&source)), 0, uintptr(unsafe.Pointer(&status)))
	if status != 0 {
		return nil, check("compiling "+task.Name, status)
	}
	if err := library.KeepingSignals(f.compile); err != nil {
		d.releaseProgram.Call(f.program)
		return nil, fmt.Errorf("%s: %w", task.Name, err)
	}
	f.kernel = d.newKernel.Call(f.program, uintptr(unsafe.Pointer(library.String(gpu.EntryName(task)))), uintptr(unsafe.Pointer(&status)))
	if status != 0 {
		d.releaseProgram.Call(f.program)
		return nil, check("finding "+task.Name, status)
	}
	return f, check("setting an argument", d.setPointer.Call(f.kernel, uintptr(len(f.params)), uintptr(d.none)))
}

func (f *function) compile() error {
	options := library.String("-w -cl-fp32-correctly-rounded-divide-sqrt")
	err := check("compiling", f.build.Call(f.program, 0, 0, uintptr(unsafe.Pointer(options)), 0, 0))
	if err != nil {
		return fmt.Errorf("%w\n%s", err, textOf(func(size uintptr, text *byte, needed *uintptr) {
			f.buildInfo.Call(f.program, f.device, buildLog, size, uintptr(unsafe.Pointer(text)), uintptr(unsafe.Pointer(needed)))
		}))
	}
	return nil
}

func (f *function) Launch(groups, threads int, args []uint64) error {
	last := f.last
	f.last = nil
	for i, param := range f.params {
		t, arg := param.Result().Type, &args[param.Imm/8]
		if t != ir.Ptr && len(last) > 0 && *arg == last[param.Imm/8] { // an address may be a new allocation's
			continue
		}
		var status uintptr
		if t == ir.Ptr {
			status = f.setPointer.Call(f.kernel, uintptr(i), uintptr(cmp.Or(*arg, f.none)))
		} else {
			status = f.setArg.Call(f.kernel, uintptr(i), uintptr(t.Size()), uintptr(unsafe.Pointer(arg)))
		}
		if err := check("setting an argument", status); err != nil {
			return err
		}
	}
	f.last = append(last[:0], args...)
	if f.loadsPointers {
		all := slices.Collect(maps.Keys(f.allocated))
		if err := check("sharing memory", f.setInfo.Call(f.kernel, indirectPointers, uintptr(8*len(all)), uintptr(unsafe.Pointer(&all[0])))); err != nil {
			return err
		}
	}
	global, local := uintptr(groups*threads), uintptr(threads)
	return check("launching", f.run.Call(f.queue, f.kernel, 1, 0, uintptr(unsafe.Pointer(&global)), uintptr(unsafe.Pointer(&local)), 0, 0, 0))
}

func (f *function) Unload() error {
	return errors.Join(check("unloading", f.releaseKernel.Call(f.kernel)), check("unloading", f.releaseProgram.Call(f.program)))
}
