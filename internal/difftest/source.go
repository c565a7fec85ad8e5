package difftest

import (
	"errors"
	"slices"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest/gorun"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/difftest/portable"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// Load returns the kernels of a Go file, each with the inputs that its
// //test:inputs comments describe. None has a Go function yet.
func Load(source string) ([]*Kernel, error) {
	translated, err := portable.Translate(source)
	if err != nil {
		return nil, err
	}
	var kernels []*Kernel
	for _, k := range translated {
		kernel, err := New(k)
		if err != nil {
			return nil, err
		}
		kernels = append(kernels, kernel)
	}
	return kernels, nil
}

// New returns a translated kernel as Load does.
func New(k *portable.Kernel) (*Kernel, error) {
	spec, err := inputs.Parse(k.Spec)
	return &Kernel{IR: k.IR.Func, Signature: k.Signature(), Spec: spec, Origin: k.Go, adapt: k.Adapter()}, err
}

// StartGo gives kernels from Load their Go functions, which work until stop is called.
func StartGo(kernels []*Kernel) (stop func(), err error) {
	var funcs []gorun.Func
	for _, k := range kernels {
		funcs = append(funcs, k.Origin)
	}
	process, err := gorun.Launch(funcs, gorun.Plain)
	if err != nil {
		return nil, err
	}
	for i, k := range kernels {
		k.Go = process.Func(i)
	}
	return func() {
		_ = process.Close() // a call that it failed has said so
	}, nil
}

// LoadRandom returns the kernels of a random program, without any schedule
// directive that the compiler refuses.
func LoadRandom(source string) ([]*Kernel, error) {
	kernels, err := Load(source)
	for _, k := range kernels {
		for len(k.IR.Directives) > 0 {
			_, err := compile.Run(k.IR, compile.Options{Machine: machine.AVX2, Through: compile.Middle})
			refusal, ok := errors.AsType[*ir.Error](err)
			i := slices.IndexFunc(k.IR.Directives, func(d ir.Directive) bool { return ok && d.Pos.Line == refusal.Pos.Line })
			if i < 0 {
				break
			}
			k.IR.Directives = slices.Delete(k.IR.Directives, i, i+1)
		}
	}
	return kernels, err
}
