package main

import (
	"fmt"
	"strings"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// A target is a machine to compile for, and a way to print the result.
type target struct {
	name    string
	machine machine.Machine
	through compile.Phase
	print   func(*ir.Func) (string, error)
}

var targets = []target{
	{"ir", machine.AVX2, compile.Middle, listing},
	{"amd64", machine.AVX2, compile.Back, listing},
}

func listing(f *ir.Func) (string, error) { return f.Listing(), nil }

func targetNames() string {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.name
	}
	return strings.Join(names, ", ")
}

func findTarget(name string) (target, error) {
	for _, t := range targets {
		if t.name == name {
			return t, nil
		}
	}
	return target{}, fmt.Errorf("unknown target %q: want one of %s", name, targetNames())
}

func (t target) options() compile.Options {
	return compile.Options{Machine: t.machine, Through: t.through, Verify: true}
}
