package weft

// This file picks the instance of a generic kernel that fits a call.

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
)

// A Generic is a marked generic function, or a method of a generic type, as
// weft gen stores it: a kernel for each list of type arguments that it knew of.
// It is safe for concurrent use.
type Generic struct {
	Name      string // of the original function
	Package   *Package
	Stamps    []Stamp // for all the instances
	Starts    []Start
	Instances []Instance

	found atomic.Pointer[[]match] // replaced, never changed
}

// An Instance is a generic kernel with concrete types.
type Instance struct {
	Types any  // the type arguments A, B, ... in the form (*func(A, B, ...))(nil)
	Exact bool // it does not serve other types with the same underlying ones
	IR    string

	kernel atomic.Pointer[Kernel]
}

type match struct {
	types  any
	index  int
	kernel *Kernel
}

// Find is for generated code. It returns the instance for the type arguments,
// which have the form of Instance.Types, and its index. If there is none, the
// generated file is stale, and the index is -1.
func (g *Generic) Find(types any) (int, *Kernel) {
	old := g.found.Load()
	var known []match
	if old != nil {
		known = *old
	}
	for i := range known {
		if m := &known[i]; m.types == types {
			return m.index, m.kernel
		}
	}
	m := g.match(types)
	g.found.CompareAndSwap(old, new(append(slices.Clip(known), m))) // the loser of a race matches again next time
	return m.index, m.kernel
}

func (g *Generic) match(types any) match {
	wanted := typeArguments(types)
	best := -1
	for i := range g.Instances {
		instance := &g.Instances[i]
		if instance.Types == types || best < 0 && !instance.Exact && slices.EqualFunc(typeArguments(instance.Types), wanted, underlies) {
			best = i
		}
	}
	if best >= 0 {
		return match{types, best, g.kernel(best)}
	}
	env, err := readEnvironment()
	if err == nil && env.device != "go" {
		list := strings.TrimPrefix(fmt.Sprintf("%T", types), "*func")
		err = g.Package.stale(g.Name, fmt.Errorf("it has no instance for %s, which its own package must mention", list), env)
	}
	if err != nil {
		panic(kernelError(g.Name, err))
	}
	return match{types, -1, nil}
}

func typeArguments(types any) []reflect.Type {
	return slices.Collect(reflect.TypeOf(types).Elem().Ins())
}

// underlies reports whether a is b or its underlying type. Such a type has no
// methods, so the kernel calls none, and the same code serves b.
func underlies(a, b reflect.Type) bool {
	return a == b || a.PkgPath() == "" && a.NumMethod() == 0 && a.Kind() == b.Kind() && a.ConvertibleTo(b)
}

func (g *Generic) kernel(i int) *Kernel {
	instance := &g.Instances[i]
	instance.kernel.CompareAndSwap(nil, &Kernel{Name: g.Name, Package: g.Package, Stamps: g.Stamps, Starts: g.Starts, IR: instance.IR})
	return instance.kernel.Load()
}

// Compile is [Kernel.Compile] for every instance.
func (g *Generic) Compile() error {
	var errs []error
	for i := range g.Instances {
		errs = append(errs, g.kernel(i).Compile())
	}
	return errors.Join(errs...)
}
