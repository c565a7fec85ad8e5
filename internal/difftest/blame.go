package difftest

// This file finds the pass that broke a kernel. It compiles the failing
// configuration again, and interprets the IR as each pass leaves it.

import (
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest/call"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
)

// blame says where in the pipeline a call stops giving the wanted outcome.
func (k *Kernel) blame(config Config, input *call.Call, want *call.Outcome) string {
	o := config.Options
	o.Through = compile.Middle
	for _, pass := range compile.Passes(o)[len(compile.Passes(compile.Options{Through: compile.Meaning})):] {
		compiled, err := engine.New(k.IR, interpretAfter(pass, config.Backend), config.Options)
		if err != nil {
			return ""
		}
		if k.agrees(compiled, input, want) != nil {
			return "pass " + pass
		}
	}
	return "back end"
}

// interpretAfter returns a back end that interprets what backend has after a
// pass, or in a variant that skips it, after the last one before it.
func interpretAfter(pass string, backend engine.Backend) engine.Backend {
	order := compile.Passes(compile.Options{Through: compile.Middle})
	wanted := order[:slices.Index(order, pass)+1]
	return func(source *ir.Func, o compile.Options) (engine.Program, error) {
		var p snapshot
		o.After = func(name string, f *ir.Func, _ time.Duration) {
			if slices.Contains(wanted, name) {
				p.f = f.Clone()
			}
		}
		_, err := backend(source, o)
		if err == nil && p.f == nil {
			err = errors.New("the back end runs no passes")
		}
		return p, err
	}
}

type snapshot struct{ f *ir.Func }

func (s snapshot) Run(record unsafe.Pointer) error { return ir.Interpret(s.f, record) }
