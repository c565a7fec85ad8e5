package jit

// This file matches the caller's types with a kernel's, and makes calls.

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/invoke"
)

// Func returns the named kernel as a function of type F.
//
// A type of the caller's stands for one of the source's if it has the same
// structure, whatever the names. A method takes its receiver first. F picks the
// instance of a generic kernel, or among methods of one name.
//
// A call costs about 10 ns more than one of a generated function, and allocates
// nothing. It goes through reflection, which takes ten times as long, if the kernel
// has a very long signature, a large array in it, or several results with pointers.
//
// The function panics if the Go function would, or if the module is closed.
func Func[F any](m *Module, name string) (f F, err error) {
	t := reflect.TypeFor[F]()
	if t.Kind() != reflect.Func {
		return f, fmt.Errorf("jit: %v is not a function type", t)
	}
	outs := slices.Collect(t.Outs())
	in, err := m.choose(name, func(in *instance) error {
		return cmp.Or(in.accept(slices.Collect(t.Ins())), match("result", in.layout.Results, outs))
	})
	if err != nil {
		return f, err
	}
	if f, ok := direct[F](in); ok {
		return f, nil
	}
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		results, err := in.call(args)
		if err != nil {
			raise(err)
		}
		for i, result := range results {
			if result.Type() != outs[i] {
				results[i] = reflect.NewAt(outs[i], result.Addr().UnsafePointer()).Elem()
			}
		}
		return results
	}).Interface().(F), nil
}

// raise panics as the Go function would have.
func raise(err error) {
	if raised, ok := errors.AsType[*invoke.Panic](err); ok {
		panic(raised.Value)
	}
	panic(err)
}

// Call calls the named kernel. Arguments match as for Func, and nothing is
// converted. Where the Go function would panic, Call returns an error. It works by
// reflection, in about 0.2 µs, so prefer Func for many small calls.
func (m *Module) Call(name string, args ...any) ([]any, error) {
	values, types := make([]reflect.Value, 0, 8), make([]reflect.Type, 0, 8) // on the stack, as a rule
	for _, arg := range args {
		values, types = append(values, reflect.ValueOf(arg)), append(types, reflect.TypeOf(arg))
	}
	in, err := m.choose(name, func(in *instance) error { return in.accept(types) })
	if err != nil {
		return nil, err
	}
	returned, err := in.call(values)
	if len(returned) == 0 {
		return nil, err
	}
	results := make([]any, len(returned))
	for i, v := range returned {
		results[i] = v.Interface()
	}
	return results, err
}

func (in *instance) call(args []reflect.Value) ([]reflect.Value, error) {
	code := in.code.Load()
	if code == nil {
		return nil, ErrClosed
	}
	return in.layout.Call(code, args)
}

func (m *Module) find(name string) ([]*instance, error) {
	if instances := m.kernels[name]; instances != nil {
		return instances, nil
	}
	return nil, fmt.Errorf("jit: no kernel is called %s: the source has %s", name, strings.Join(slices.Sorted(maps.Keys(m.kernels)), ", "))
}

// choose returns the one instance that fits.
func (m *Module) choose(name string, fits func(*instance) error) (chosen *instance, err error) {
	instances, err := m.find(name)
	if err != nil {
		return nil, err
	}
	for _, in := range instances {
		if mismatch := fits(in); mismatch != nil {
			err = mismatch
		} else if chosen != nil {
			return nil, fmt.Errorf("jit: several kernels called %s take types of this structure", name)
		} else {
			chosen = in
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("jit: kernel %s: %w", name, err)
	}
	return chosen, nil
}

// accept remembers the last types that fit, as comparing structs takes longer than a call.
func (in *instance) accept(types []reflect.Type) error {
	if last := in.accepted.Load(); last != nil && slices.Equal(*last, types) {
		return nil
	}
	err := match("argument", in.layout.Inputs, types)
	if err == nil {
		in.accepted.Store(new(append([]reflect.Type(nil), types...)))
	}
	return err
}

func match(what string, slots []invoke.Slot, types []reflect.Type) error {
	if len(types) != len(slots) {
		return fmt.Errorf("got %d %ss, want %d", len(types), what, len(slots))
	}
	for i, slot := range slots {
		if types[i] == nil || !sameStructure(types[i], slot.Type) {
			return fmt.Errorf("%s %s is %v, want %s", what, slot.Name, types[i], slot.Spelling)
		}
	}
	return nil
}

// sameStructure ends, as the kernel's type does not refer to itself.
func sameStructure(t, want reflect.Type) bool {
	if t == want || t.Kind() != want.Kind() || t.Size() != want.Size() {
		return t == want
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Pointer, reflect.Array:
		return sameStructure(t.Elem(), want.Elem())
	case reflect.Struct:
		return slices.EqualFunc(slices.Collect(t.Fields()), slices.Collect(want.Fields()), func(f, g reflect.StructField) bool {
			return sameStructure(f.Type, g.Type)
		})
	}
	return t.Kind() != reflect.Interface
}
