// Package mpi runs kernels across the ranks of an MPI job. It loads the installed
// MPI without cgo; without a launcher, the program is one rank and needs none.
//
// A kernel names the loop that ranks share:
//
//	//weft:kernel
//	//weft:schedule mpi distribute(i)
//	func smooth(out, in []float64, n int)
//
// The [World] is then a device like any other, whose buffers are distributed:
//
//	err := mpi.Run(func(world *mpi.World) error {
//		in, err := mpi.NewSlice[float64](world, n, n)
//		...
//		return SmoothOn(world.Device, out.Buffer, in.Buffer, n)
//	})
//
// All ranks must make the same calls in the same order. docs/mpi.md has the details.
package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/weft-go/weft"
	"github.com/weft-go/weft/device/internal/ranks"
	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/host"
)

const deviceName = "mpi"

// A World is the ranks of a job, as one of them sees it.
type World struct {
	// Device runs kernels on all ranks together. Its Wait is a barrier.
	Device *weft.Device

	ranks   *ranks.World
	network ranks.Network
}

// Rank returns this process's number, from 0 up to Size.
func (w *World) Rank() int { return w.network.Rank() }

// Size returns the number of ranks.
func (w *World) Size() int { return w.network.Size() }

// Sent returns how many bytes of slices, halos and accumulators this rank has sent so far.
func (w *World) Sent() int64 { return w.ranks.Sent() }

var (
	alone  = sync.OnceValues(func() (*World, error) { return newWorld(ranks.Alone{}) })
	joined atomic.Bool
)

// Run starts MPI, calls program, and shuts MPI down.
//
// Under a launcher, it may be called once. If program panics or returns an error,
// or one of its calls has failed, Run prints the rank's message and ends the whole
// job with status 1. It returns an error only if MPI cannot be started or ended.
// Once it has returned, calls that need other ranks fail.
//
// Without a launcher, it returns what program returns.
func Run(program func(*World) error) error {
	launcher, launched := findLauncher(os.Getenv)
	if !launched {
		w, err := alone()
		if err != nil {
			return prefixed(err)
		}
		return program(w)
	}
	if joined.Swap(true) {
		return prefixed(errors.New("this is a second call of Run, and MPI cannot start twice"))
	}
	runtime.LockOSThread() // the thread that starts MPI must also end it
	defer runtime.UnlockOSThread()
	network, err := join(launcher, os.Getenv("WEFT_MPI"))
	if err != nil {
		return prefixed(err)
	}
	supervise(network, program)
	return prefixed(network.leave())
}

// supervise returns only if all ranks have come to the end of program.
func supervise(network *network, program func(*World) error) {
	err := errors.New("its goroutine has exited")
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n\n%s", value, debug.Stack())
		}
		if err != nil {
			network.abort(err)
		}
	}()
	shareCores(network)
	w, failure := newWorld(network)
	if failure == nil {
		failure = program(w)
	}
	if failure == nil {
		failure = w.ranks.Finish()
	}
	err = failure
}

func newWorld(network ranks.Network) (*World, error) {
	local, err := openLocal()
	if err != nil {
		return nil, err
	}
	w := &World{ranks: ranks.NewWorld(network, local), network: network}
	host.RegisterSpace(deviceName, w.ranks)
	engine.Register(deviceName, func() (engine.Backend, error) { return w.ranks.Compile, nil })
	w.Device, err = weft.Open(deviceName)
	return w, err
}

// openLocal opens the device that WEFT_DEVICE picks. A Go function cannot be cut
// into shares, so where that would run, the interpreter does.
func openLocal() (local ranks.Local, err error) {
	name := cmp.Or(os.Getenv("WEFT_DEVICE"), "cpu")
	strict, _ := strconv.ParseBool(os.Getenv("WEFT_STRICT")) // a kernel's first call reports a bad value
	local.Threads = runtime.GOMAXPROCS(0)
	local.CPU, err = engine.Open("cpu")
	if name == "go" || errors.Is(err, engine.ErrNoNativeCode) && !strict {
		local.CPU, err = engine.Interpreter(compile.Meaning), nil
	}
	if err == nil && name != "cpu" && name != "go" {
		local.GPU, err = host.Open(name)
	}
	return local, err
}

func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("mpi: %w", err)
}
