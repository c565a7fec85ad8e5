package main

// This file times the interfaces that other programs use.

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

const (
	home       = "./bench/interfaces/"
	flatFile   = home + "kernels/flat.go"
	otherFile  = home + "kernels/other.go"
	invertFile = home + "testdata/invert.go"
)

// programs is the folder that holds them.
type programs string

func (p programs) path(name string) string { return filepath.Join(string(p), name) }

func run(args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "PYTHONPATH=examples/python", "PYTHONDONTWRITEBYTECODE=1"), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}

func (p programs) has(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

func (p programs) build() error {
	steps := [][]string{
		{"go", "build", "-o", p.path("weft"), "./cmd/weft"},
		{"go", "build", "-o", p.path("plain"), home + "plain"},
		{p.path("weft"), "build", "-o", p.path("invert"), invertFile, "invert"},
	}
	if _, err := exec.LookPath("cc"); err == nil {
		steps = append(steps,
			[]string{p.path("weft"), "build", "-o", p.path("libkernels.so"), "-lib", flatFile},
			[]string{"go", "build", "-o", p.path("libfloor.so"), "-buildmode=c-shared", home + "testdata/floor"},
			[]string{"cc", "-O2", "-o", p.path("caller"), "-I", string(p), home + "testdata/caller.c", "-ldl"})
	}
	for _, step := range steps {
		if p.has(filepath.Base(step[3])) {
			continue
		} else if _, err := run(step...); err != nil {
			return err
		}
	}
	return nil
}

var hasNumPy = sync.OnceValue(func() bool { return exec.Command("python3", "-c", "import numpy").Run() == nil })

// call reports the time of a function in a library, from each language that is here.
func (p programs) call(report func(row string, took float64), library, function string, n, numbers int, result reflect.Type) error {
	code := "0"
	if result.Kind() == reflect.Float32 {
		code = "2"
	}
	args := []string{p.path(library), "weft_" + function, fmt.Sprint(n), fmt.Sprint(numbers), code, fmt.Sprint(result.Bits())}
	for _, caller := range []struct {
		row     string
		present bool
		command []string
	}{
		{"library from C", true, []string{p.path("caller")}},
		{"library from Python", hasNumPy(), []string{"python3", home + "testdata/caller.py"}},
	} {
		if !caller.present || !p.has("caller") {
			continue
		}
		out, err := run(append(caller.command, args...)...)
		if err != nil {
			return err
		}
		took, _ := strconv.ParseFloat(out, 64) // the callers print nothing else
		report(caller.row, took)
	}
	return nil
}

func (p programs) printFloors() error {
	report := func(row string, took float64) { fmt.Printf("an empty Go function in a %s: %.0f ns\n", row, took) }
	return p.call(report, "libfloor.so", "empty", 1, 1, reflect.TypeFor[int]())
}

// timeCommands times whole processes that read a file, invert it and write another.
func (p programs) timeCommands(t *table, n int) error {
	side := int(math.Sqrt(float64(n)))
	shape := fmt.Sprintf("%dx%[1]d", side)
	for _, format := range []string{"npy", "png"} {
		in, out := p.path("in."+format), p.path("out."+format)
		_, err := run(p.path("invert"), "-o", in, "random:"+shape, "zeros:"+shape)
		timeOf := func(args ...string) float64 {
			return shortest(math.MaxInt32, func() {
				if err == nil {
					_, err = run(args...)
				}
			})
		}
		inGo := timeOf(p.path("plain"), in, out)
		t.add("weft run, "+format, "invert", n, timeOf(p.path("weft"), "run", "-o", out, invertFile, "invert", in, "zeros:"+shape), inGo)
		t.add("executable, "+format, "invert", n, timeOf(p.path("invert"), "-o", out, in, "zeros:"+shape), inGo)
		if err != nil {
			return err
		}
	}
	return nil
}
