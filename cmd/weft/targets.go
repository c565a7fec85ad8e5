package main

import (
	"cmp"
	"fmt"
	"slices"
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
	openGL = clike.TypicalOpenGL().Dialect()
)

var targets = []target{
	{"ir", machine.AVX2, compile.Middle, printIR},
	{"amd64", machine.AVX2, compile.Back, listing.Of},
	{"avx512", machine.AVX512, compile.Back, listing.Of},
	{"arm64", machine.NEON, compile.Back, listing.Of},
	{"host", cuda.Machine, compile.Back, printIR},
	{"ptx", cuda.Machine, compile.Back, printTasks(cuda)},
	{"opencl", openCL.Machine, compile.Back, printTasks(openCL)},
	{"glsl", openGL.Machine, compile.Back, printTasks(openGL)},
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

// findTarget takes "" for this machine's code. Where a target is for this
// machine, it gets this machine's caches and cores, which schedules depend on.
func findTarget(name string) (target, error) {
	host, err := machine.Host()
	name = cmp.Or(name, host.Name, machine.AVX2.Name)
	i := slices.IndexFunc(targets, func(t target) bool { return t.name == name })
	if i < 0 {
		return target{}, fmt.Errorf("unknown target %q: want one of %s", name, targetNames())
	}
	t := targets[i]
	if name == host.Name || name == "ir" && host.Name != "" {
		t.machine = host
	}
	return t, err
}

func (t target) options() compile.Options {
	return compile.Options{Machine: t.machine, Through: t.through}
}
