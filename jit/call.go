package jit

// This file matches the caller's types with a kernel's, and makes calls.

import (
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
// The function panics if the Go function would, or if the module is closed.
func Func[F any](m *Module, name string) (f F, err error) {
	t := reflect.TypeFor[F]()
	if t.Kind() != reflect.Func {
		return f, fmt.Errorf("jit: %v is not a function type", t)
	}
	outs := slices.Collect(t.Outs())
	in, err := m.choose(name, func(l *invoke.Layout) error {
		if err := match("argument", l.Inputs, slices.Collect(t.Ins())); err != nil {
			return err
		}
		return match("result", l.Results, outs)
	})
	if err != nil {
		return f, err
	}
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		results, err := in.call(args)
		if raised, ok := err.(*invoke.Panic); ok { //nolint:errorlint // Call does not wrap it
			panic(raised.Value)
		} else if err != nil {
			panic(err)
		}
		for i, result := range results {
			if result.Type() != outs[i] {
				results[i] = reflect.NewAt(outs[i], result.Addr().UnsafePointer()).Elem()
			}
		}
		return results
	}).Interface().(F), nil
}

// Call calls the named kernel. Arguments match as for Func, and nothing is
// converted. Where the Go function would panic, Call returns an error.
func (m *Module) Call(name string, args ...any) ([]any, error) {
	values, types := make([]reflect.Value, len(args)), make([]reflect.Type, len(args))
	for i, arg := range args {
		values[i], types[i] = reflect.ValueOf(arg), reflect.TypeOf(arg)
	}
	in, err := m.choose(name, func(l *invoke.Layout) error { return match("argument", l.Inputs, types) })
	if err != nil {
		return nil, err
	}
	returned, err := in.call(values)
	var results []any
	for _, v := range returned {
		results = append(results, v.Interface())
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
	if m.kernels[name] == nil {
		return nil, fmt.Errorf("jit: no kernel is called %s: the source has %s", name, strings.Join(slices.Sorted(maps.Keys(m.kernels)), ", "))
	}
	return m.kernels[name], nil
}

// choose returns the one instance that fits.
func (m *Module) choose(name string, fits func(*invoke.Layout) error) (chosen *instance, err error) {
	instances, err := m.find(name)
	if err != nil {
		return nil, err
	}
	for _, in := range instances {
		if mismatch := fits(in.layout); mismatch != nil {
			err = fmt.Errorf("jit: kernel %s: %w", name, mismatch)
		} else if chosen != nil {
			return nil, fmt.Errorf("jit: several kernels called %s take types of this structure", name)
		} else {
			chosen = in
		}
	}
	if chosen == nil {
		return nil, err
	}
	return chosen, nil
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
