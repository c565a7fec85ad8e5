// Package jit compiles kernels from Go source at run time.
//
// The source is one file, in which kernels are marked //weft:kernel as usual.
// [Func] returns one as a typed function, and [Module.Call] calls one with
// arguments that are checked on each call. Source that imports a package, even
// math, needs that package's source on the machine.
package jit

import (
	"cmp"
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/invoke"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/schedule"
)

// The file names in positions.
const (
	sourceName   = "source.go"
	scheduleName = "schedule"
)

// An Error is a mistake in the source or in a schedule. Its file name is
// "source.go" or "schedule".
type Error struct {
	Pos token.Position
	Msg string
}

// Error returns the position, then the message.
func (e *Error) Error() string { return fmt.Sprintf("%v: %s", e.Pos, e.Msg) }

// ErrClosed is the error of a call after Close.
var ErrClosed = errors.New("jit: the module is closed")

// A Module is the compiled kernels of one source. It is safe for concurrent use.
// Its code is released by the first garbage collection after it is closed, or
// after it and its functions have become unreachable.
type Module struct {
	kernels map[string][]*instance // by the name of the Go function
}

type instance struct {
	layout   *invoke.Layout
	code     atomic.Pointer[engine.Kernel] // nil once closed
	accepted atomic.Pointer[[]reflect.Type]
}

// An Option changes how Compile works.
type Option func(*settings)

type settings struct {
	device    string
	schedules map[string][]ir.Directive
}

// Device compiles for a device, named as in WEFT_DEVICE, which is the default.
// The device go cannot run source text.
func Device(name string) Option { return func(s *settings) { s.device = name } }

// Schedule gives a kernel a schedule, in place of those that the source has for
// the same target. The text is what would follow //weft:schedule.
func Schedule(kernel, text string) Option {
	d := ir.Directive{Name: "schedule", Text: text, Pos: ir.Pos{File: scheduleName, Line: 1, Col: 1}}
	return func(s *settings) { s.schedules[kernel] = append(s.schedules[kernel], d) }
}

// Compile compiles every kernel of source. The error joins an *Error for each mistake.
func Compile(source string, options ...Option) (*Module, error) {
	s := settings{schedules: map[string][]ir.Directive{}}
	for _, option := range options {
		option(&s)
	}
	if s.device = cmp.Or(s.device, os.Getenv("WEFT_DEVICE"), "cpu"); s.device == "go" {
		return nil, errors.New("jit: the device go cannot run source text")
	}
	backend, err := engine.Open(s.device)
	if err != nil {
		return nil, fmt.Errorf("jit: %w", err)
	}
	m, err := build(source, backend, s.schedules)
	if err != nil {
		return nil, placed(err)
	}
	return m, nil
}

func build(source string, backend engine.Backend, schedules map[string][]ir.Directive) (*Module, error) {
	pkg, err := frontend.NewLoader().Source(sourceName, source)
	if err != nil {
		return nil, err
	}
	kernels, err := frontend.Compile(pkg)
	if err != nil {
		return nil, err
	} else if len(kernels) == 0 {
		return nil, errors.New("jit: no function is marked //weft:kernel")
	}
	m := &Module{kernels: map[string][]*instance{}}
	for _, k := range kernels {
		for _, translated := range k.Instances {
			err = errors.Join(err, m.add(k, translated, pkg.Fset, backend, schedules[k.Object.Name()]))
		}
	}
	for name := range schedules {
		if err == nil {
			_, err = m.find(name)
		}
	}
	return m, err
}

func (m *Module) add(k *frontend.Kernel, translated *frontend.Instance, fset *token.FileSet, backend engine.Backend, schedules []ir.Directive) error {
	in := new(instance)
	described, err := invoke.Describe(k, translated)
	if err == nil {
		in.layout, err = described.Settled()
	}
	if err != nil {
		return &Error{fset.Position(k.Decl.Name.Pos()), err.Error()}
	}
	f := translated.Func
	for _, target := range []string{"cpu", "gpu"} {
		if isFor := func(d ir.Directive) bool { return schedule.IsFor(d, target) }; slices.ContainsFunc(schedules, isFor) {
			f.Directives = slices.DeleteFunc(slices.Clone(f.Directives), isFor)
		}
	}
	f.Directives = slices.Concat(f.Directives, schedules)
	code, err := engine.New(f, backend, compile.Options{})
	in.code.Store(code)
	m.kernels[described.Name] = append(m.kernels[described.Name], in)
	return err
}

// placed turns the errors of each stage into *Error.
func placed(err error) error {
	var list []error
	switch err := err.(type) { //nolint:errorlint // the stages join errors, but do not wrap them
	case *frontend.Error:
		return &Error{err.Pos, err.Msg}
	case types.Error:
		return &Error{err.Fset.Position(err.Pos), err.Msg}
	case *ir.Error:
		return &Error{token.Position{Filename: err.Pos.File, Line: err.Pos.Line, Column: err.Pos.Col}, err.Msg}
	case scanner.ErrorList:
		return &Error{err[0].Pos, err[0].Msg}
	case interface{ Unwrap() []error }:
		for _, part := range err.Unwrap() {
			list = append(list, placed(part))
		}
		return errors.Join(list...)
	}
	return err
}

// Close lets go of m's code. Calls in progress finish, and later ones fail with ErrClosed.
func (m *Module) Close() {
	for _, instances := range m.kernels {
		for _, in := range instances {
			in.code.Store(nil)
		}
	}
}
