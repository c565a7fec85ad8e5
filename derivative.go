package weft

// This file makes the derivatives of a kernel, each when it is first called.

import (
	"errors"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
)

// ErrNoDerivative is what a derivative panics with when it was not generated
// for the call's type arguments: it has no Go function to run instead.
var ErrNoDerivative = errors.New("weft: no derivative was generated for these type arguments: run go generate")

// Grad returns the kernel that FGrad calls, for a kernel F with //weft:grad.
// Compile it to do the work of FGrad's first call early.
func (k *Kernel) Grad() *Kernel { return k.derivative(compile.Grad) }

// Tangent returns the kernel that FTangent calls.
func (k *Kernel) Tangent() *Kernel { return k.derivative(compile.Tangent) }

// Hessian returns the kernel that FHessian calls.
func (k *Kernel) Hessian() *Kernel { return k.derivative(compile.Hessian) }

func (k *Kernel) derivative(kind compile.Derivative) *Kernel {
	known := &k.derivatives[kind]
	if known.Load() == nil {
		known.CompareAndSwap(nil, &Kernel{Name: k.Name, Package: k.Package, Stamps: k.Stamps, Starts: k.Starts, IR: k.IR, derived: new(kind)})
	}
	return known.Load()
}

// buildDerivative interprets where the Go function would otherwise run.
func (k *Kernel) buildDerivative(env environment) (*engine.Kernel, error) {
	strict := env.strict
	env.strict = true // there is no Go function to run if it is stale
	if env.device != "go" {
		compiled, err := k.buildFor(env)
		if !errors.Is(err, engine.ErrNoNativeCode) || strict {
			return compiled, err
		}
	}
	return k.buildOn(engine.Interpreter(compile.Meaning), env)
}
