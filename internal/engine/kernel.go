// Package engine runs kernels. It compiles a variant when a call first needs
// it, and picks among the variants on every call.
package engine

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/native"
	"github.com/weft-go/weft/internal/record"
)

// A Backend compiles kernels for one device. It fills in the options' Machine.
type Backend func(source *ir.Func, o compile.Options) (Program, error)

// A Program is one compiled variant of a kernel, safe for concurrent use.
type Program interface {
	// Run makes one call. It does not keep record, which may be on the
	// caller's stack: see Kernel.Run. The error may be ir.ErrGuard.
	Run(record unsafe.Pointer) error
}

// A Kernel is safe for concurrent use.
type Kernel struct {
	entry atomic.Pointer[native.Entry] // where every call starts

	source  *ir.Func
	backend Backend
	options compile.Options
	overlap *record.Checker

	// Variants that confirm their overlap, and so can be tried blindly: the
	// common one, then the first for a call in place.
	direct   [2]atomic.Pointer[cpuVariant]
	refused  falseStarts
	variants atomic.Pointer[[]variant] // replaced, never changed
	known    [4]atomic.Pointer[knownOverlap]
	adding   sync.Mutex
}

// newKernel compiles the common variant of source.
func newKernel(source *ir.Func, backend Backend, o compile.Options) (*Kernel, error) {
	k := &Kernel{source: source, backend: backend, options: o, overlap: record.NewChecker(source.Buffers, alias.Written(source))}
	k.variants.Store(new([]variant))
	k.startWith(k.dispatch)
	if _, err := k.add(o.Assume); err != nil {
		return nil, err
	}
	return k, nil
}

// Run calls the kernel on a call record. The record may be on the caller's
// stack, its address hidden from escape analysis, but what it points to must
// not be. The error is an *ir.Fault if the Go function would have panicked.
func (k *Kernel) Run(record unsafe.Pointer) error { return native.Start(k.entry.Load(), record) }

// startWith has calls go straight to run.
func (k *Kernel) startWith(run func(record unsafe.Pointer) error) {
	k.entry.Store(&native.Entry{Finish: func(record unsafe.Pointer, _ *native.StackFrame, _ uint64) error { return run(record) }})
}

// startIn has calls go straight into the code of a direct variant.
func (k *Kernel) startIn(v *cpuVariant) {
	p := v.first.Load()
	if p.direct.Load() == nil {
		p.direct.Store(&native.Entry{Address: p.entry.Address, Finish: func(record unsafe.Pointer, stack *native.StackFrame, status uint64) error {
			if err := p.finish(record, stack, status); err != nil {
				return k.retry(v, p, err, record)
			}
			return nil
		}})
	}
	k.entry.Store(p.direct.Load())
}

// retry finds another program for a call that p, of variant v, may have refused.
func (k *Kernel) retry(v *cpuVariant, p *nativeProgram, err error, record unsafe.Pointer) error {
	if err = v.passOn(p, err, record); v.first.Load() != p {
		k.startIn(v)
	}
	for i := 0; i < len(k.direct) && isGuard(err); i++ {
		if other := k.direct[i].Load(); other != nil && other != v {
			if err = other.Run(record); err == nil && k.refused.callForChange() {
				k.startIn(other)
			}
		}
	}
	if isGuard(err) {
		return k.dispatch(record)
	}
	return err
}

func isGuard(err error) bool { return errors.Is(err, ir.ErrGuard) }

// dispatch runs a call that the direct variants have refused.
func (k *Kernel) dispatch(call unsafe.Pointer) error {
	var spare [16]record.Sharing
	overlap := k.overlapOf(call, spare[:0])
	if overlap != nil || k.direct[0].Load() == nil {
		if err := k.runVariant(overlap, false, call); !isGuard(err) {
			return err
		}
	}
	return k.runVariant(overlap, true, call)
}

// A knownOverlap saves working out again how the arguments of a like call overlap.
type knownOverlap struct {
	pattern uint64
	overlap record.Overlap
}

func (k *Kernel) overlapOf(call unsafe.Pointer, spare record.Overlap) record.Overlap {
	pattern := k.overlap.Pattern(call)
	for i := 0; i < len(k.known) && pattern != 0; i++ {
		known := k.known[i].Load()
		if known == nil {
			known = &knownOverlap{pattern, k.overlap.Check(call, nil)}
			k.known[i].Store(known)
		}
		if known.pattern == pattern {
			return known.overlap
		}
	}
	return k.overlap.Check(call, spare)
}

// A variant is a program with what it assumes.
type variant struct {
	assume  compile.Assumptions
	program Program
}

func (k *Kernel) find(overlap record.Overlap, unguarded bool) Program {
	for _, v := range *k.variants.Load() {
		if v.assume.Nothing == unguarded && slices.Equal(v.assume.Overlap, overlap) {
			return v.program
		}
	}
	return nil
}

func (k *Kernel) runVariant(overlap record.Overlap, unguarded bool, call unsafe.Pointer) error {
	program := k.find(overlap, unguarded)
	if program == nil {
		var err error
		if program, err = k.add(compile.Assumptions{Overlap: slices.Clone(overlap), Nothing: unguarded}); err != nil {
			return err
		}
	}
	return program.Run(call)
}

// maxVariants bounds the code that a kernel keeps. Past it, every new overlap
// gets the one variant in which anything may overlap.
const maxVariants = 32

func (k *Kernel) add(assume compile.Assumptions) (Program, error) {
	k.adding.Lock()
	defer k.adding.Unlock()
	variants := *k.variants.Load()
	if len(variants) >= maxVariants {
		for i := range assume.Overlap {
			assume.Overlap[i] = record.Sharing{Class: 1, SameAs: i}
		}
	}
	if program := k.find(assume.Overlap, assume.Nothing); program != nil {
		return program, nil
	}
	direct := &k.direct[min(len(assume.Overlap), 1)]
	if !assume.Nothing && direct.Load() == nil && k.overlap.CanGuard(assume.Overlap) {
		assume.Confirm = k.overlap
	}
	o := k.options
	o.Assume = assume
	program, err := k.backend(k.source, o)
	if err != nil {
		return nil, err
	}
	if v, ok := program.(*cpuVariant); ok && assume.Confirm != nil {
		if direct.Store(v); assume.Overlap == nil {
			k.startIn(v)
		}
	}
	k.variants.Store(new(append(slices.Clip(variants), variant{assume, program})))
	return program, nil
}
