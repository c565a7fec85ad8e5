package engine

// This file serves the requests of native code: see package cpu.

import (
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/native"
	"github.com/weft-go/weft/internal/workers"
)

// A state is the bytes of a frame, on the stack or in the heap.
type state []byte

func (s state) word(offset int) *uint64 { return (*uint64)(unsafe.Pointer(&s[offset])) }

func (s state) details() *cpu.Details { return (*cpu.Details)(unsafe.Pointer(&s[cpu.FrameDetails])) }

func (s state) resumeAt() uintptr { return uintptr(*s.word(cpu.FrameResume)) }

// outcome returns the error for an exit that ends a call.
func (s state) outcome(exit *cpu.Exit) error {
	switch exit.Kind {
	case cpu.Done:
		return nil
	case cpu.GuardFailed:
		return ir.ErrGuard
	case cpu.OtherTrips:
		return errOtherTrips
	}
	fault := exit.Fault
	for i, d := range exit.Details {
		fault.Details[i] = d.Type.Normalize(s.details()[i])
	}
	return &fault
}

// provideFresh returns the array, for the caller to keep alive. If it were inlined,
// Go would put a small one on the stack, which the kernel's result outlives.
//
//go:noinline
func (s state) provideFresh(exit *cpu.Exit, size int) []byte {
	array := make([]byte, max(size, 16)) // smaller arrays may be unaligned
	*s.word(exit.Slot) = ir.AddressOf(array)
	return array
}

// A frame is the state of one thread that runs a program, in the heap.
type frame struct {
	state
	program  *nativeProgram
	pool     *framePool
	isLong   bool              // it counts as a system call
	advisors []workers.Advisor // by task
	launch   *launch
	seat     *workers.Seat

	// The collector cannot see pointers in the state, so these keep arrays alive.
	scratch   map[int][]byte // by slot; kept from call to call
	fresh     [][]byte
	spare     [][]byte // fresh ones that the call has done with
	madeBytes int      // since the last pruning

	scratchBytes, idleCollections int
}

// alignedBytes returns zeroed memory that starts and ends on a cache line.
func alignedBytes(n int) []byte {
	n = (n + native.FrameAlign) &^ (native.FrameAlign - 1)
	b := make([]byte, n+native.FrameAlign)
	return b[-ir.AddressOf(b)%native.FrameAlign:][:n]
}

func (p *nativeProgram) frameFrom(pool *framePool) *frame {
	if f := pool.get(); f != nil {
		return f
	}
	return &frame{
		state: alignedBytes(p.frameSize), program: p, pool: pool, launch: new(launch),
		advisors: make([]workers.Advisor, len(p.tasks)), scratch: map[int][]byte{},
	}
}

func (f *frame) release() {
	clear(f.fresh)
	f.fresh, f.spare, f.madeBytes, f.isLong = f.fresh[:0], nil, 0, false
	f.pool.put(f)
}

// run calls the code at an address, and resumes it until it ends. The record may
// be on the stack, so it is never stored.
func (f *frame) run(address uintptr, record unsafe.Pointer) error {
	return f.resume(f.call(address, record), record)
}

func (f *frame) call(address uintptr, record unsafe.Pointer) *cpu.Exit {
	if f.isLong {
		return f.program.exits[native.CallLong(address, unsafe.Pointer(&f.state[0]), record)]
	}
	return f.program.exits[native.CallBrief(address, unsafe.Pointer(&f.state[0]), record)]
}

func (f *frame) resume(exit *cpu.Exit, record unsafe.Pointer) (err error) {
	for !exit.Kind.EndsCall() {
		next := f.resumeAt()
		switch details := f.details(); {
		case exit.Kind == cpu.NotBrief:
			return f.runLong(f.program.start, record)
		case exit.Kind == cpu.Overdue && !f.isLong:
			return f.runLong(next, record)
		case exit.Kind == cpu.NeedsThreads:
			err = f.launch.run(f, exit.Task, record)
		case exit.Kind == cpu.NeedsServer:
			details[0], err = ir.Serve(nil, int64(exit.Task), details[:])
		case exit.Kind == cpu.NeedsMemory && !machine.Grants(details[0]):
			return f.outcome(exit)
		case exit.Kind == cpu.NeedsMemory:
			f.provide(exit, int(details[0]), record)
		}
		if err != nil {
			return err
		}
		exit = f.call(next, record)
	}
	return f.outcome(exit)
}

func (f *frame) runLong(address uintptr, record unsafe.Pointer) error {
	if none := (native.Labels{}); native.CurrentLabels() == none { // the caller's own come first
		f.program.labels.Apply()
		defer none.Apply()
	}
	f.seat, f.isLong = gate.Enter(f.seat), true
	defer gate.Leave(f.seat)
	return f.run(address, record)
}

func (f *frame) provide(exit *cpu.Exit, size int, record unsafe.Pointer) {
	if exit.Fresh {
		f.prune(record)
		array := f.provideSpare(exit, size)
		f.fresh, f.madeBytes = append(f.fresh, array), f.madeBytes+len(array)
		return
	}
	array := alignedBytes(max(size, len(f.scratch[exit.Slot])*5/4))
	f.scratchBytes += len(array) - len(f.scratch[exit.Slot])
	f.scratch[exit.Slot] = array
	*f.word(exit.Slot), *f.word(exit.Slot + 8) = ir.AddressOf(array), uint64(len(array))
}

// provideSpare is provideFresh, but takes the latest spare array if that has the size.
// It is then still in the cache, and the collector has nothing to do.
func (f *frame) provideSpare(exit *cpu.Exit, size int) []byte {
	last := len(f.spare) - 1
	if last < 0 || len(f.spare[last]) != size {
		f.spare = nil
		return f.provideFresh(exit, size)
	}
	array := f.spare[last]
	f.spare = f.spare[:last]
	clear(array)
	*f.word(exit.Slot) = ir.AddressOf(array)
	return array
}

// prune lets go of the fresh arrays that the code no longer points into, so
// that a loop that makes one in each iteration does not keep them all.
func (f *frame) prune(record unsafe.Pointer) {
	const worthwhile = 128 // bytes made for each one of the frame that is searched
	if f.madeBytes < worthwhile*len(f.state) {
		return
	}
	pointers := slices.Clone(unsafe.Slice(f.word(0), len(f.state)/8))
	if record != nil {
		pointers = append(pointers, unsafe.Slice((*uint64)(record), f.program.recordSize/8)...)
	}
	slices.Sort(pointers)
	f.fresh = slices.DeleteFunc(f.fresh, func(array []byte) bool {
		i, _ := slices.BinarySearch(pointers, ir.AddressOf(array))
		dead := i == len(pointers) || pointers[i] > ir.AddressOf(array)+uint64(len(array))
		if dead {
			f.spare = append(f.spare, array)
		}
		return dead
	})
	f.madeBytes = 0
}
