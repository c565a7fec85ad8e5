package weft

// This file is the path of a call, and what the first call decides.

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/record"
)

// A Kernel is a marked function as weft gen stores it. Generated files fill in
// the fields with constants, so a program does nothing for it until the first
// call. It is safe for concurrent use.
type Kernel struct {
	Name    string // of the original function
	Package *Package
	Stamps  []Stamp
	Starts  []Start
	IR      string

	compiled atomic.Pointer[engine.Kernel] // nil until then, and while the Go function runs
	once     sync.Once
	err      error

	onDevices    atomic.Pointer[deviceCode]
	addingDevice sync.Mutex

	derivatives [3]atomic.Pointer[Kernel]
	derived     *compile.Derivative // which of the original's this is, or nil

	leaks bool // never true; see hide
	sink  unsafe.Pointer
}

// A PanicValue makes the value of a kernel's nth call of panic, from the
// scalars that compiled code passed out.
type PanicValue func(n int, details []uint64) any

// Call is for generated code. It runs the kernel on a call record, a struct of
// its arguments and results, or returns false if the Go function must run
// instead. It panics if the Go function would, or if Compile fails.
func (k *Kernel) Call(record unsafe.Pointer, value PanicValue) bool {
	compiled := k.compiled.Load()
	if compiled == nil {
		if compiled = k.mustCompile(); compiled == nil {
			return false
		}
	}
	if err := compiled.Run(k.hide(record)); err != nil {
		panic(k.panicValue(err, value))
	}
	return true
}

// hide lets a call record stay on the stack. Other threads read the arguments,
// so those must not be there, as a stack may move; escape analysis is told so.
func (k *Kernel) hide(call unsafe.Pointer) unsafe.Pointer {
	if k.leaks {
		k.sink = *(*unsafe.Pointer)(call)
	}
	return record.Hide(call)
}

func (k *Kernel) panicValue(err error, value PanicValue) any {
	fault, ok := errors.AsType[*ir.Fault](err)
	switch {
	case !ok:
		return kernelError(k.Name, err)
	case fault.Kind >= ir.FirstPanic:
		return value(int(fault.Kind-ir.FirstPanic), fault.Details[:])
	}
	placed := *fault
	placed.Pos.File, placed.Pos.Line = k.Package.program().Follow(k.Starts, fault.Pos.File, fault.Pos.Line)
	return &placed
}

func kernelError(name string, err error) error { return fmt.Errorf("weft: kernel %s: %w", name, err) }

func (k *Kernel) mustCompile() *engine.Kernel {
	if err := k.Compile(); err != nil {
		panic(err)
	}
	return k.compiled.Load()
}

// Compile does now what the first call would do: it checks that the kernel is
// not stale, opens the device and generates code. The error is what every call
// will panic with.
func (k *Kernel) Compile() error {
	k.once.Do(func() {
		k.err = errors.New("weft: the compiler has crashed") // stays if build panics
		var compiled *engine.Kernel
		env, err := readEnvironment()
		if err == nil {
			compiled, err = k.build(env)
		}
		k.compiled.Store(compiled)
		if k.err = nil; err != nil {
			k.err = kernelError(k.Name, err)
		}
	})
	return k.err
}

// build returns no kernel and no error in the three cases where the Go function runs.
func (k *Kernel) build(env environment) (*engine.Kernel, error) {
	if k.derived != nil {
		return k.buildDerivative(env)
	}
	if env.device == "go" {
		return nil, nil
	}
	compiled, err := k.buildFor(env)
	if errors.Is(err, engine.ErrNoNativeCode) && !env.strict {
		return nil, nil
	}
	return compiled, err
}

func (k *Kernel) buildFor(env environment) (*engine.Kernel, error) {
	backend, err := engine.Open(env.device)
	if err != nil {
		return nil, err
	}
	return k.buildOn(backend, env)
}

func (k *Kernel) buildOn(backend engine.Backend, env environment) (*engine.Kernel, error) {
	if cause := k.Package.check(k.Stamps); cause != nil {
		return nil, k.Package.stale(k.Name, cause, env)
	}
	source, err := ir.Parse(k.IR)
	if err != nil {
		return nil, fmt.Errorf("its generated file is damaged (%w): run go generate", err)
	}
	if k.derived != nil {
		return engine.NewDerivative(source, *k.derived, backend, compile.Options{})
	}
	return engine.New(source, backend, compile.Options{})
}

type environment struct {
	device string
	strict bool
}

func readEnvironment() (environment, error) {
	text := cmp.Or(os.Getenv("WEFT_STRICT"), "0")
	strict, err := strconv.ParseBool(text)
	if err != nil {
		return environment{}, fmt.Errorf("WEFT_STRICT is %q: want 0 or 1", text)
	}
	return environment{cmp.Or(os.Getenv("WEFT_DEVICE"), "cpu"), strict}, nil
}
