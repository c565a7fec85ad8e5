package engine

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/native"
)

func init() {
	Register("cpu", func() (Backend, error) {
		m, err := machine.Host()
		if err != nil {
			return nil, err
		}
		if m.Name == "" {
			return nil, fmt.Errorf("%w: %s/%s, a processor without AVX2, or WEFT_ISA", ErrNoNativeCode, runtime.GOOS, runtime.GOARCH)
		}
		return CPU(m), nil
	})
}

func loadNative(source *ir.Func, o compile.Options) (*nativeProgram, error) {
	lowered, image, err := compile.MachineCode(source, o)
	if err != nil {
		return nil, err
	}
	code, err := native.Load(image.Bytes)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoNativeCode, err)
	}
	p := &nativeProgram{
		code: code, start: code.At(image.Entries[0]), exits: lowered.Exits,
		threads: o.Machine.Threads, eager: o.EagerThreads, metered: lowered.Metered, labels: native.NewLabels("weft_kernel", source.Name),
		frameSize: lowered.FrameSize, argsSize: lowered.ArgsSize, recordSize: int(source.RecordSize),
	}
	if p.entry.Finish = p.finish; lowered.FrameSize <= len(native.StackFrame{}) && (!lowered.Metered || !lowered.Pinned) {
		p.entry.Address = p.start
	}
	for _, offset := range image.Entries[1:] {
		p.tasks = append(p.tasks, code.At(offset))
	}
	return p, nil
}

// A nativeProgram is machine code, with the frames that it runs on.
type nativeProgram struct {
	entry   native.Entry                 // it has no address if calls must start on a frame in the heap
	direct  atomic.Pointer[native.Entry] // the same for a Kernel to start in: see startIn
	code    *native.Code
	start   uintptr // of the host part
	tasks   []uintptr
	exits   []*cpu.Exit
	threads int
	eager   bool // see compile.Options.EagerThreads
	metered bool
	labels  native.Labels

	frameSize, argsSize, recordSize int
	hostFrames, workerFrames        framePool
}

// finish takes over a call that has not come to its end on the stack.
func (p *nativeProgram) finish(record unsafe.Pointer, stack *native.StackFrame, status uint64) error {
	if status != native.NotStarted {
		const mostArrays = 8
		return p.serveOnStack(p.exits[status], record, stack, mostArrays)
	}
	f := p.frameFrom(&p.hostFrames)
	defer f.release()
	return f.run(p.start, record)
}

// serveOnStack makes up to so many fresh arrays, and moves the frame to the heap for anything else.
func (p *nativeProgram) serveOnStack(exit *cpu.Exit, record unsafe.Pointer, stack *native.StackFrame, arrays int) error {
	state := state(stack[:])
	switch size := state.details()[0]; {
	case exit.Kind.EndsCall():
		return state.outcome(exit)
	case exit.Kind != cpu.NotBrief && !p.metered:
		return errors.New("internal error: a call of known length has asked for the engine")
	case exit.Fresh && arrays > 0 && machine.Grants(size):
		array := state.provideFresh(exit, int(size))
		exit = p.exits[native.CallBrief(state.resumeAt(), unsafe.Pointer(stack), record)]
		err := p.serveOnStack(exit, record, stack, arrays-1)
		runtime.KeepAlive(array)
		return err
	}
	f := p.frameFrom(&p.hostFrames)
	defer f.release()
	if exit.Kind != cpu.NotBrief {
		copy(f.state, state)
	}
	return f.resume(exit, record)
}
