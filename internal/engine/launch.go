package engine

import (
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/native"
	"github.com/weft-go/weft/internal/workers"
)

var (
	pool workers.Pool
	gate workers.Gate
)

// The first arguments of a task: see package threads.
const (
	argLo = cpu.FrameTaskArgs + 8*iota
	argHi
	argGrain
	argCycles
)

// A launch is a task being run on the workers.
type launch struct {
	program *nativeProgram
	entry   uintptr
	args    []byte
	labels  native.Labels

	// The Go function would have stopped at the earliest fault, so that one is kept.
	faultAt atomic.Int64
	fault   error
	failing sync.Mutex
}

func (l *launch) run(host *frame, task int, record unsafe.Pointer) (err error) {
	p := host.program
	arg := func(offset int) int64 { return int64(*host.word(offset)) }
	if l.entry != p.tasks[task] || l.fault != nil { // an idle write would take the line from the workers' caches
		l.program, l.entry, l.args = p, p.tasks[task], host.state[cpu.FrameTaskArgs:][:p.argsSize]
		l.fault = nil
		l.faultAt.Store(math.MaxInt64)
	}
	if labels := native.CurrentLabels(); l.labels != labels {
		l.labels = labels
	}
	cycles := arg(argCycles)
	host.advisors[task].Run(cycles, func(threads bool) (helped bool) {
		if threads || p.eager {
			if taken, helped := pool.Run(l, arg(argLo), arg(argHi), arg(argGrain), cycles, p.threads); taken {
				err = l.fault
				return helped
			}
		}
		err = host.run(l.entry, record) // a task's slots lie apart from the host part's
		return false
	})
	return err
}

func (l *launch) Work(claims *workers.Claims) {
	l.labels.Apply() // a worker keeps them while it spins for the next job
	f := l.program.frameFrom(&l.program.workerFrames)
	defer f.release()
	f.isLong = true
	copy(f.state[cpu.FrameTaskArgs:], l.args)
	for lo, hi, ok := claims.Next(); ok; lo, hi, ok = claims.Next() {
		if lo > l.faultAt.Load() {
			continue
		}
		*f.word(argLo), *f.word(argHi) = uint64(lo), uint64(hi)
		if err := f.run(l.entry, nil); err != nil {
			l.fail(lo, err)
		}
	}
}

func (l *launch) fail(at int64, err error) {
	l.failing.Lock()
	defer l.failing.Unlock()
	if at < l.faultAt.Load() {
		l.faultAt.Store(at)
		l.fault = err
	}
}
