package main

import (
	"fmt"
	"strings"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/cpu/listing"
	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/gpu/clike"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// A target is a machine to compile for, and a way to print the result.
type target struct {
	name    string
	machine machine.Machine
	through compile.Phase
	print   printer
}

// A printer compiles a kernel and returns its code.
type printer func(source *ir.Func, o compile.Options) (string, error)

var (
	cuda   = ptx.Typical()
	openCL = clike.OpenCL(1<<16, 256)
)

var targets = []target{
	{"ir", machine.AVX2, compile.Middle, printIR},
	{"amd64", machine.AVX2, compile.Back, listing.Of},
	{"avx512", machine.AVX512, compile.Back, listing.Of},
	{"host", cuda.Machine, compile.Back, printIR},
	{"ptx", cuda.Machine, compile.Back, printTasks(cuda)},
	{"opencl", openCL.Machine, compile.Back, printTasks(openCL)},
}

func printIR(source *ir.Func, o compile.Options) (string, error) {
	f, err := compile.Run(source, o)
	if err != nil {
		return "", err
	}
	return f.Listing(), nil
}

func printTasks(dialect gpu.Dialect) printer {
	return func(source *ir.Func, o compile.Options) (string, error) {
		host, err := compile.Run(source, o)
		if err != nil {
			return "", err
		}
		texts, err := compile.DeviceText(host, dialect)
		return strings.Join(texts, "\n"), err
	}
}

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
	return compile.Options{Machine: t.machine, Through: t.through}
}
