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
	source  *ir.Func
	backend Backend
	options compile.Options
	overlap *record.Checker

	common   Program
	variants atomic.Pointer[[]variant] // replaced, never changed
	known    [4]atomic.Pointer[knownOverlap]
	adding   sync.Mutex
}

// New compiles the common variant of source.
func New(source *ir.Func, backend Backend, o compile.Options) (*Kernel, error) {
	common, err := backend(source, o)
	if err != nil {
		return nil, err
	}
	k := &Kernel{source: source, backend: backend, options: o, common: common}
	k.overlap = record.NewChecker(source.Buffers, alias.Written(source))
	k.variants.Store(&[]variant{{program: common}})
	return k, nil
}

// Run calls the kernel on a call record. The record may be on the caller's
// stack, its address hidden from escape analysis, but what it points to must
// not be. The error is an *ir.Fault if the Go function would have panicked.
func (k *Kernel) Run(record unsafe.Pointer) error {
	if !k.overlap.IsClear(record) {
		return k.runOverlapping(record)
	}
	err := k.common.Run(record)
	if isGuard(err) {
		return k.runVariant(nil, true, record)
	}
	return err
}

func isGuard(err error) bool { return err != nil && errors.Is(err, ir.ErrGuard) }

func (k *Kernel) runOverlapping(call unsafe.Pointer) error {
	var spare [16]record.Sharing
	overlap := k.overlapOf(call, spare[:0])
	err := k.runVariant(overlap, false, call)
	if isGuard(err) {
		return k.runVariant(overlap, true, call)
	}
	return err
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
	o := k.options
	o.Assume = assume
	program, err := k.backend(k.source, o)
	if err != nil {
		return nil, err
	}
	k.variants.Store(new(append(slices.Clip(variants), variant{assume, program})))
	return program, nil
}
