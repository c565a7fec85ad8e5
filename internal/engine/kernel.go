// Package engine runs kernels. It compiles a variant when a call first needs
// it, and picks among the variants on every call.
package engine

import (
	"encoding/binary"
	"maps"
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
	variants atomic.Pointer[map[string]Program] // the others; replaced, never changed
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
	k.variants.Store(&map[string]Program{})
	return k, nil
}

// Run calls the kernel on a call record. The record may be on the caller's
// stack, its address hidden from escape analysis, but what it points to must
// not be. The error is an *ir.Fault if the Go function would have panicked.
func (k *Kernel) Run(record unsafe.Pointer) error {
	var assume compile.Assumptions
	var err error
	if assume.Overlap = k.overlap.Check(record); assume.Overlap == nil {
		err = k.common.Run(record)
	} else {
		err = k.runVariant(assume, record)
	}
	if err != nil && err == ir.ErrGuard { //nolint:errorlint // never wrapped, and this is the hot path
		assume.Nothing = true
		return k.runVariant(assume, record)
	}
	return err
}

func (k *Kernel) runVariant(assume compile.Assumptions, record unsafe.Pointer) error {
	key := appendKey(make([]byte, 0, 64), assume)
	program := (*k.variants.Load())[string(key)]
	if program == nil {
		var err error
		if program, err = k.addVariant(string(key), assume); err != nil {
			return err
		}
	}
	return program.Run(record)
}

func appendKey(key []byte, assume compile.Assumptions) []byte {
	for _, sharing := range assume.Overlap {
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(sharing.Class)), uint64(sharing.SameAs))
	}
	if assume.Nothing {
		key = append(key, 0)
	}
	return key
}

func (k *Kernel) addVariant(key string, assume compile.Assumptions) (Program, error) {
	k.adding.Lock()
	defer k.adding.Unlock()
	old := *k.variants.Load()
	if program := old[key]; program != nil {
		return program, nil
	}
	o := k.options
	o.Assume = assume
	program, err := k.backend(k.source, o)
	if err != nil {
		return nil, err
	}
	variants := maps.Clone(old)
	variants[key] = program
	k.variants.Store(&variants)
	return program, nil
}
