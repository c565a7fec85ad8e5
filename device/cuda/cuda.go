// Package cuda lets kernels run on an NVIDIA GPU. Link it with
//
//	import _ "github.com/weft-go/weft/device/cuda"
//
// and set WEFT_DEVICE=cuda. It needs only the driver's libcuda.so.1, and uses
// the first GPU that CUDA_VISIBLE_DEVICES leaves.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
	"github.com/weft-go/weft/device/internal/staging"
	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/ir"
)

func init() { host.Register("cuda", open) }

// A driver commands the default stream of the device's primary context, which
// other libraries in the process share.
type driver struct {
	api
	copier   staging.Copier
	lanes    map[*byte]uintptr // a stream for each piece of pinned memory
	batch    batch
	name     string
	context  uintptr
	dialect  gpu.Dialect
	capacity uint64
}

func open() (host.Driver, error) {
	d := &driver{lanes: map[*byte]uintptr{}}
	d.copier.Bus = d
	return d, library.KeepingSignals(func() error {
		if err := d.load(); err != nil {
			return err
		}
		if err := d.check("starting the driver", d.init.Call(0)); err != nil {
			return err
		}
		var device int32
		if err := d.check("finding a GPU", d.deviceGet.Call(uintptr(unsafe.Pointer(&device)), 0)); err != nil {
			return err
		}
		if err := d.describe(uintptr(device)); err != nil {
			return err
		}
		return d.check("opening the GPU", d.retainContext.Call(uintptr(unsafe.Pointer(&d.context)), uintptr(device)))
	})
}

func (d *driver) describe(device uintptr) error {
	var major, minor, processors, threads int32
	for attribute, value := range map[uintptr]*int32{
		capabilityMajor: &major, capabilityMinor: &minor, multiprocessorCount: &processors, threadsPerMultiprocessor: &threads,
	} {
		if err := d.check("asking about the GPU", d.attribute.Call(uintptr(unsafe.Pointer(value)), attribute, device)); err != nil {
			return err
		}
	}
	capability := ptx.Capability(10*major + minor)
	if capability < ptx.Pascal {
		return fmt.Errorf("the GPU has compute capability %d.%d, and Weft needs 6.0", major, minor)
	}
	var name [256]byte
	if err := d.check("asking about the GPU", d.deviceName.Call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), device)); err != nil {
		return err
	}
	d.name = fmt.Sprintf("%s, compute capability %d.%d", library.GoString(&name[0]), major, minor)
	d.dialect = ptx.Dialect(capability, int(processors*threads))
	return d.check("asking about the GPU", d.totalMemory.Call(uintptr(unsafe.Pointer(&d.capacity)), device))
}

func (d *driver) String() string { return d.name }

func (d *driver) Dialect() gpu.Dialect { return d.dialect }

func (d *driver) Capacity() uint64 { return d.capacity }

func (d *driver) Do(f func() error) error {
	return d.inContext(func() error {
		d.batch.launches = 0
		return errors.Join(f(), d.flush())
	})
}

// inContext checks each time that the context is current: it belongs to a thread,
// and goroutines move. A thread that another library has given a context gets it back.
func (d *driver) inContext(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var current uintptr
	status := d.getContext.Call(uintptr(unsafe.Pointer(&current)))
	if current != d.context {
		status = d.setContext.Call(d.context)
		if current != 0 {
			defer d.setContext.Call(current)
		}
	}
	if err := d.check("entering the context", status); err != nil {
		return err
	}
	return f()
}

func (d *driver) Alloc(bytes uint64) (address uint64, err error) {
	err = d.check("cuMemAlloc", d.alloc.Call(uintptr(unsafe.Pointer(&address)), uintptr(bytes)))
	return address, err
}

func (d *driver) Free(address uint64) error {
	return d.check("freeing memory", d.free.Call(uintptr(address)))
}

func (d *driver) Clear(address, bytes uint64) error {
	return errors.Join(d.flush(), d.check("clearing memory", d.fill.Call(uintptr(address), 0, uintptr(bytes), 0)))
}

func (d *driver) Copy(to, from, bytes uint64) error {
	return errors.Join(d.flush(), d.check("copying", d.copy.Call(uintptr(to), uintptr(from), uintptr(bytes), 0)))
}

func (d *driver) Upload(address uint64, from []byte) error {
	return errors.Join(d.flush(), d.copier.Upload(address, from))
}

func (d *driver) Download(to []byte, address uint64) error {
	return errors.Join(d.flush(), d.copier.Download(to, address))
}

// Pin also makes a stream, so that copies overlap. It is not tied to the default
// stream, since each one that is makes every launch slower.
func (d *driver) Pin(bytes int) (pinned []byte, err error) {
	err = d.inContext(func() error {
		var start *byte
		var stream uintptr
		if err := d.check("making a stream", d.newStream.Call(uintptr(unsafe.Pointer(&stream)), nonBlocking)); err != nil {
			return err
		}
		if err := d.check("pinning memory", d.allocPinned.Call(uintptr(unsafe.Pointer(&start)), uintptr(bytes))); err != nil {
			d.dropStream.Call(stream)
			return err
		}
		pinned, d.lanes[start] = unsafe.Slice(start, bytes), stream
		return nil
	})
	return pinned, err
}

func (d *driver) ToDevice(address uint64, from []byte) error {
	return d.transfer("uploading", &from[0], func(stream uintptr) uintptr {
		if stream == 0 {
			return d.uploadNow.Call(uintptr(address), uintptr(unsafe.Pointer(&from[0])), uintptr(len(from)))
		}
		return d.upload.Call(uintptr(address), uintptr(unsafe.Pointer(&from[0])), uintptr(len(from)), stream)
	})
}

func (d *driver) FromDevice(to []byte, address uint64) error {
	return d.transfer("downloading", &to[0], func(stream uintptr) uintptr {
		if stream == 0 {
			return d.downloadNow.Call(uintptr(unsafe.Pointer(&to[0])), uintptr(address), uintptr(len(to)))
		}
		return d.download.Call(uintptr(unsafe.Pointer(&to[0])), uintptr(address), uintptr(len(to)), stream)
	})
}

// transfer makes a copy follow the default stream's commands. Pinned memory goes
// by its own stream, and any other by a call that is done with it on return.
func (d *driver) transfer(doing string, memory *byte, start func(stream uintptr) uintptr) error {
	return d.inContext(func() error {
		stream := d.lanes[memory]
		if stream == 0 {
			return d.check(doing, start(0))
		}
		if err := d.check("running kernels", d.synchronize.Call(0)); err != nil {
			return err
		}
		return cmp.Or(d.check(doing, start(stream)), d.check(doing, d.synchronize.Call(stream)))
	})
}

func (d *driver) Wait() error {
	return errors.Join(d.flush(), d.check("running kernels", d.synchronize.Call(0)))
}

type function struct {
	*driver
	module, handle uintptr
}

func (d *driver) Load(task *ir.Func, text string) (host.Function, error) {
	f, log := &function{driver: d}, make([]byte, 4096)
	options := [...]int32{errorLog, errorLogSize}
	values := struct {
		log  *byte
		size uintptr
	}{&log[0], uintptr(len(log))}
	err := library.KeepingSignals(func() error {
		return d.check("compiling "+task.Name, d.loadModule.Call(uintptr(unsafe.Pointer(&f.module)), uintptr(unsafe.Pointer(library.String(text))),
			uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values))))
	})
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, library.GoString(&log[0]))
	}
	name := library.String(gpu.EntryName(task))
	if err := d.check("finding "+task.Name, d.getFunction.Call(uintptr(unsafe.Pointer(&f.handle)), f.module, uintptr(unsafe.Pointer(name)))); err != nil {
		d.unloadModule.Call(f.module)
		return nil, err
	}
	return f, nil
}

func (f *function) Unload() error {
	if err := errors.Join(f.Wait(), f.forgetGraphs()); err != nil {
		return err
	}
	return f.check("unloading", f.unloadModule.Call(f.module))
}
