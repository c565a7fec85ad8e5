package main

// This file is the process that does the checking. Faulty native code ends it,
// so it says what it is about to do before each step.

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
)

// A job is some programs, and how to check them.
type job struct {
	Programs []program
	Configs  []string
	Limits   inputs.Limits
	Deadline time.Time
}

func (j job) withGo() bool { return slices.Contains(j.Configs, "go") }

func (j job) open() ([]difftest.Config, error) {
	return difftest.Named(slices.DeleteFunc(slices.Clone(j.Configs), func(name string) bool { return name == "go" })...)
}

// A message is from a worker. With neither a step nor a report, it ends the job.
type message struct {
	Program int
	Step    string
	Report  *report
}

// A report is the outcome of one program.
type report struct {
	Failure              *failure
	Calls, Panics        int
	Vectorized, Threaded bool
}

type worker struct {
	out     *json.Encoder
	program int
}

func work() error {
	debug.SetGCPercent(600) // or collecting takes a third of the time
	jobs, w := json.NewDecoder(os.Stdin), &worker{out: json.NewEncoder(os.Stdout)}
	for {
		var j job
		if err := jobs.Decode(&j); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := w.do(j); err != nil {
			return err
		}
		w.send(message{})
	}
}

func (w *worker) send(m message) {
	if m.Program = w.program; w.out.Encode(m) != nil {
		os.Exit(1) // nobody is listening
	}
}

const goStep = "go build"

func (w *worker) do(j job) (err error) {
	configs, err := j.open()
	if err != nil {
		return err
	}
	loaded := make([][]*difftest.Kernel, len(j.Programs))
	for i, p := range j.Programs {
		w.program = i
		w.send(message{Step: "frontend"})
		if loaded[i], err = difftest.LoadRandom(p.source()); err != nil {
			w.send(message{Report: &report{Failure: &failure{Config: "frontend", Text: err.Error()}}})
		}
	}
	if kernels := slices.Concat(loaded...); j.withGo() && kernels != nil {
		w.send(message{Step: goStep})
		stop, err := difftest.StartGo(kernels)
		if err != nil {
			return err
		}
		defer stop()
	}
	for i, kernels := range loaded {
		if w.program = i; kernels != nil && !j.expired() {
			j.Limits.Seed = j.Programs[i].Seed
			w.send(message{Report: w.check(kernels, configs, j.Limits)})
		}
	}
	return nil
}

func (w *worker) check(kernels []*difftest.Kernel, configs []difftest.Config, limits inputs.Limits) *report {
	r := &report{}
	configs = slices.Clone(configs)
	for i := range configs {
		configs[i].Backend, configs[i].Options.After = w.announce(configs[i]), r.observe
	}
	for _, k := range kernels {
		w.send(message{Step: "oracle"})
		checker, err := difftest.NewChecker(k, configs)
		for input := range k.Spec.Calls(k.Signature, limits) {
			if err != nil {
				break
			}
			w.send(message{Step: "oracle"})
			outcome, failed := checker.Check(input)
			if r.Calls, err = r.Calls+1, failed; err == nil && outcome.Panic != nil {
				r.Panics++
			}
		}
		if f, ok := errors.AsType[*difftest.Failure](err); ok {
			r.Failure = &failure{Config: f.Config, Pass: f.Pass, Call: f.Call, Text: f.Err.Error()}
			break
		}
	}
	return r
}

// observe notes what the passes make of a kernel.
func (r *report) observe(pass string, f *ir.Func, _ time.Duration) {
	if r.Threaded = r.Threaded || f.Tasks != nil; pass != "vectorize" {
		return
	}
	for _, part := range append([]*ir.Func{f}, f.Tasks...) {
		for op := range part.Body.All() {
			r.Vectorized = r.Vectorized || slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return v.Type.IsVector() })
		}
	}
}

// announce makes a back end say when it compiles and when it runs.
func (w *worker) announce(c difftest.Config) engine.Backend {
	return func(source *ir.Func, o compile.Options) (engine.Program, error) {
		w.send(message{Step: c.Name})
		p, err := c.Backend(source, o)
		return programFunc(func(record unsafe.Pointer) error {
			w.send(message{Step: c.Name})
			return p.Run(record)
		}), err
	}
}

type programFunc func(record unsafe.Pointer) error

func (f programFunc) Run(record unsafe.Pointer) error { return f(record) }
