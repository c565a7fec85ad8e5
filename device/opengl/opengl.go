// Package opengl lets kernels run as OpenGL compute shaders. Link it with
//
//	import _ "github.com/weft-go/weft/device/opengl"
//
// and set WEFT_DEVICE=opengl. It needs libEGL.so.1 but no display, and uses the
// first device that has OpenGL 4.3 and 64-bit integers.
package opengl

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/gpu/clike"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/ir"
)

func init() { host.Register("opengl", open) }

// A driver has a context and a thread of its own. Moving a context between
// threads is slow, and would displace any that the program draws with.
type driver struct {
	api
	jobs chan func() error
	errs chan error

	name       string
	gl         clike.OpenGL
	iterations uint32 // that a thread gets, if gl.EndsLoops
	segments   [clike.Segments]segment
	maxSegment uint64
	transit    uint32 // the buffer that copies go through
}

func open() (host.Driver, error) {
	d := &driver{jobs: make(chan func() error), errs: make(chan error)}
	go func() {
		runtime.LockOSThread() // for good, so the thread ends with the goroutine
		for job := range d.jobs {
			d.errs <- job()
		}
	}()
	if err := d.Do(func() error { return library.KeepingSignals(d.start) }); err != nil {
		close(d.jobs)
		return nil, err
	}
	return d, nil
}

func (d *driver) start() (err error) {
	for _, step := range []func() error{d.load, d.enter, d.startMemory} {
		if err := step(); err != nil {
			return err
		}
	}
	d.gl, d.iterations, err = d.measure()
	d.name = d.text(rendererName) + ", OpenGL " + d.text(versionName)
	if d.gl.Atomics64 {
		d.name += ", 64-bit atomics"
	}
	if d.gl.EndsLoops {
		d.name += fmt.Sprintf(", %d iterations a thread", d.iterations)
	}
	return err
}

func (d *driver) String() string { return d.name }

func (d *driver) Dialect() gpu.Dialect { return d.gl.Dialect() }

func (d *driver) Do(f func() error) error {
	d.jobs <- f
	return <-d.errs
}

func (d *driver) Wait() error {
	d.finish.Call()
	return d.check("running kernels")
}

func (d *driver) compile(text string) (program uintptr, err error) {
	source := library.String(text)
	program = uintptr(uint32(d.newProgram.Call(computeShader, 1, uintptr(unsafe.Pointer(&source)))))
	var linked int32
	d.programStatus.Call(program, linkStatus, uintptr(unsafe.Pointer(&linked)))
	if err := d.check("compiling"); err != nil || linked != 0 {
		return program, err
	}
	log := make([]byte, 4096)
	d.programLog.Call(program, uintptr(len(log)), 0, uintptr(unsafe.Pointer(&log[0])))
	d.deleteProgram.Call(program)
	return 0, errors.New(strings.TrimSpace(library.GoString(&log[0])))
}

type function struct {
	*driver
	pos                            ir.Pos
	program, arguments, firstGroup uintptr
	maxGroups                      int // in a dispatch
	mayGiveUp                      bool
}

func (d *driver) Load(task *ir.Func, text string) (host.Function, error) {
	f := &function{driver: d, pos: task.Pos, maxGroups: 1<<16 - 1, mayGiveUp: d.gl.MayGiveUp(task)}
	if d.gl.EndsLoops && d.gl.Locks(task) {
		f.maxGroups = 1 // waiting for another group's lock could use up a thread's iterations
	}
	err := library.KeepingSignals(func() (err error) {
		f.program, err = d.compile(text)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%v: the driver cannot compile this code: %w", f.pos, err)
	}
	// A uniform that is not used has the location -1, and setting that does nothing.
	find := func(name string) uintptr {
		return d.findUniform.Call(f.program, uintptr(unsafe.Pointer(library.String(name))))
	}
	f.arguments, f.firstGroup = find("arguments"), find("firstGroup")
	return f, nil
}

func (f *function) Launch(groups, _ int, args []uint64) error {
	f.use.Call(f.program)
	f.setPairs.Call(f.arguments, uintptr(len(args)), uintptr(unsafe.Pointer(&args[0])))
	for first := 0; first < groups; first += f.maxGroups {
		f.setWord.Call(f.firstGroup, uintptr(first))
		f.run.Call(uintptr(min(groups-first, f.maxGroups)), 1, 1)
		f.barrier.Call(allBarriers)
	}
	f.flush.Call() // so that the GPU starts now, and a watchdog times each launch alone
	if err := f.check("launching"); err != nil || !f.mayGiveUp {
		return err
	}
	return f.checkThreads()
}

// checkThreads waits for the launch, since what follows it must not use half a result.
func (f *function) checkThreads() error {
	var reason [4]byte
	if err := f.Download(reason[:], reserved); err != nil || reason[0] == 0 {
		return err
	}
	cause := fmt.Sprintf("a thread of this code needs more than the %d loop iterations that the driver allows it", f.iterations)
	if reason[0] == clike.LockBusy && !f.gl.EndsLoops {
		cause = "the driver has no 64-bit atomic operations for this code, and too many threads wait for one lock"
	}
	return errors.Join(fmt.Errorf("%v: %w: %s", f.pos, errors.ErrUnsupported, cause), f.Clear(reserved, clike.ReservedBytes))
}

func (f *function) Unload() error {
	f.deleteProgram.Call(f.program)
	return f.check("unloading")
}
